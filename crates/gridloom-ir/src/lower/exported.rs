//! Lowers a kernel for launchers other than gridloom's own.
//!
//! Their calling convention is permanent. So the hidden parameters follow from the signature and
//! the rank alone, whatever the optimiser has left of their uses.

use super::hidden::{declare, declare_faults, visit_params};
use super::{Lowering, Scratch, Target, Variant};
use crate::rewrite::{Edit, rewrite};
use crate::{Hidden, Kernel, Op, ParamId, ParamKind, Scalar, SiteKind, Stmt, simplify};

/// The kernel for one pass over any range of `rank` axes, and its scratch memory.
///
/// After the source's parameters come the length or the extents of each array, the range, one fault
/// record, and the scratch memory if there is any. `source` is as for [`Lowering::new`], and
/// sub-groups are one item wide unless the rank is 1.
pub fn for_export(
    mut source: Kernel,
    target: Target,
    rank: u8,
    padded: bool,
) -> (Kernel, Option<Scratch>) {
    let mut numbers = Vec::new();
    for (id, param) in (0..).map(ParamId).zip(&mut source.params) {
        if let ParamKind::Buffer { windowed, .. } = &mut param.kind {
            *windowed = false;
        }
        match param.kind {
            ParamKind::Value(_) => {}
            ParamKind::Buffer { rank: Some(axes), .. } => {
                numbers.extend((0..axes).map(|axis| Hidden::Dim(id, axis)));
            }
            ParamKind::Buffer { .. } | ParamKind::Local { .. } => numbers.push(Hidden::Len(id)),
        }
    }
    numbers.extend((0..rank).map(Hidden::Range));

    drop_values_of_messages(&mut source);

    let own = source.params.len();
    let lowering = Lowering::new(source, target);
    let mut kernel =
        lowering.finish(Variant { rank, ragged: [true; _], padded, ..Variant::default() });
    use_first_record(&mut kernel);

    let used = kernel.params.split_off(own);
    for hidden in numbers {
        declare(&mut kernel, hidden, ParamKind::Value(Scalar::U64.into()));
    }
    declare_faults(&mut kernel);
    kernel.params.extend(used.iter().find(|param| param.hidden == Some(Hidden::Scratch)).cloned());

    let order: Vec<_> = kernel.params.iter().map(|param| param.hidden).collect();
    visit_params(&mut kernel, |id| {
        if let Some(index) = (id.0 as usize).checked_sub(own) {
            let position = order.iter().position(|&hidden| hidden == used[index].hidden);
            id.0 = position.expect("this variant needs no other hidden parameter") as u32;
        }
    });
    (kernel, lowering.scratch)
}

/// The convention's record has details only for an index.
fn drop_values_of_messages(kernel: &mut Kernel) {
    rewrite(kernel, |b, statement| {
        if let Stmt::Check { site, details, .. } = statement
            && matches!(b.kernel().site(*site).kind, SiteKind::Formatted(..))
        {
            details.clear();
        }
        Edit::Keep
    });
}

fn use_first_record(kernel: &mut Kernel) {
    rewrite(kernel, |b, statement| match *statement {
        Stmt::Let(_, Op::Param(id, _))
            if b.kernel().param(id).hidden == Some(Hidden::FaultSlot) =>
        {
            Edit::Replace(b.constant(0u32))
        }
        _ => Edit::Keep,
    });
    simplify(kernel);
}
