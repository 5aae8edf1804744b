//! Array operations that do not fuse, written as kernels in the public kernel language.
//!
//! Each file adds its own methods to [`Expr`](crate::Expr).
