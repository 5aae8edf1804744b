//! Internal to gridloom: the typed, structured kernel IR, its passes and the C emitter.
//!
//! A [`Kernel`] has two stages. The tracer and the fuser build a *source* kernel with a
//! [`Builder`]. Lowering turns it into a *lowered* kernel, which is all that a back end sees.
//! Operations that belong to one stage only say so.
//!
//! Invariants of both stages:
//! - Every [`Value`] is a scalar, defined once, and used only later in its own block or in blocks
//!   nested there. Structs, tuples and arrays are taken apart into scalars before they get here,
//!   so half and complex numbers are structs like any other.
//! - Every operation is total and means what release Rust means. Whatever can go wrong is an
//!   explicit [`Stmt::Check`] beside a guarded [`Address`].

#![forbid(unsafe_code)]

pub mod analysis;
mod axes;
mod builder;
mod constant;
mod driver_bugs;
pub mod emit;
mod fault;
mod kernel;
pub mod lower;
pub mod math;
mod ops;
mod print;
mod query;
pub mod rewrite;
mod simplify;
mod statement;
mod types;

pub use axes::{MAX_RANK, NATIVE_RANK, native_dimension, native_extents};
pub use builder::Builder;
pub use constant::Constant;
pub use driver_bugs::{DriverBug, DriverBugs};
pub use fault::FaultRecord;
pub use kernel::{
    Access, Hidden, Kernel, Param, ParamId, ParamKind, Region, RegionId, Site, SiteId, SiteKind,
    SourceLine, Space,
};
pub use ops::{
    AtomicOp, BinaryOp, Collective, CompareOp, GridQuery, NativeQuery, Scope, SubgroupQuery,
    UnaryOp,
};
pub use simplify::{evaluate, simplify};
pub use statement::{
    Address, Block, Label, Memory, Op, Piece, Stmt, VECTOR_BYTES, Value, Variable, walk,
};
pub use types::{EnumVariant, Field, Leaf, Scalar, Type};
