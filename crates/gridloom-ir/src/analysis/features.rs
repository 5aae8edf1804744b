//! What a kernel needs of a device and of a grid.

use crate::rewrite::contains;
use crate::{Kernel, Op, ParamKind, Scalar, Space, Stmt, Type, walk};

/// What a simplified source kernel uses that a device or a grid may lack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features {
    /// It takes, declares or computes an `f64`.
    pub f64: bool,
    /// It has 64-bit atomics.
    pub atomics_64: bool,
    /// It prints.
    pub prints: bool,
    /// The least rank of a grid that has every axis that it asks about.
    pub axes: usize,
    /// Bytes of its constant tables.
    pub constant_bytes: usize,
    /// Bytes of each item's private arrays.
    pub private_bytes: usize,
}

impl Features {
    /// Looks through a kernel.
    pub fn of(kernel: &Kernel) -> Self {
        let params = kernel.params.iter().map(|param| match &param.kind {
            ParamKind::Value(element)
            | ParamKind::Buffer { element, .. }
            | ParamKind::Local { element } => element,
        });
        let mut types = params.chain(kernel.regions.iter().map(|region| &region.ty));
        let tables = kernel.regions.iter().filter(|r| matches!(r.space, Space::Constant(_)));
        let mut features = Self {
            f64: kernel.values.contains(&Scalar::F64) || types.any(holds_f64),
            constant_bytes: tables.map(|table| table.ty.size()).sum(),
            private_bytes: kernel.private_bytes(),
            ..Self::default()
        };
        walk(&kernel.body, &mut |statement| match *statement {
            Stmt::Print(_) => features.prints = true,
            Stmt::Let(_, Op::Grid(_, axis)) => {
                features.axes = features.axes.max(usize::from(axis) + 1);
            }
            Stmt::Let(value, _) if statement.is_atomic() => {
                features.atomics_64 |= kernel.type_of(value).size() == 8;
            }
            _ => {}
        });
        features
    }
}

fn holds_f64(ty: &Type) -> bool {
    match ty {
        Type::Scalar(scalar) => *scalar == Scalar::F64,
        Type::Array(element, _) => holds_f64(element),
        Type::Struct { fields, .. } => fields.iter().any(|field| holds_f64(&field.ty)),
    }
}

/// Whether a source kernel's items work together, so that it must run in whole groups.
pub fn cooperates(kernel: &Kernel) -> bool {
    kernel.params.iter().any(|param| matches!(param.kind, ParamKind::Local { .. }))
        || kernel.regions.iter().any(|region| region.space == Space::Local)
        || contains(&kernel.body, |statement| {
            statement.sync_scope().is_some() || matches!(statement, Stmt::Let(_, Op::Subgroup(_)))
        })
}
