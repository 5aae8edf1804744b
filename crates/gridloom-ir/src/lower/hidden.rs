//! The parameters that lowering appends.

use crate::rewrite::{Edit, rewrite};
use crate::{
    Access, Builder, Hidden, Kernel, Memory, Op, Param, ParamId, ParamKind, Scalar, Stmt, Value,
};

/// Appends a hidden parameter.
pub(super) fn declare(kernel: &mut Kernel, hidden: Hidden, kind: ParamKind) -> ParamId {
    let name = match hidden {
        Hidden::Offset(id) => format!("{}_offset", kernel.param(id).name),
        Hidden::Len(id) => format!("{}_len", kernel.param(id).name),
        Hidden::Dim(id, axis) => format!("{}_dim{axis}", kernel.param(id).name),
        Hidden::Range(axis) => format!("range{axis}"),
        Hidden::GridOffset(axis) => format!("grid_offset{axis}"),
        Hidden::FirstGroup(axis) => format!("first_group{axis}"),
        Hidden::GroupCount(axis) => format!("group_count{axis}"),
        Hidden::PassGroups(axis) => format!("pass_groups{axis}"),
        Hidden::LocalSize(axis) => format!("local_size{axis}"),
        Hidden::Scratch => "scratch".into(),
        Hidden::Faults => "faults".into(),
        Hidden::FaultSlot => "fault_slot".into(),
    };
    kernel.params.push(Param { name, kind, hidden: Some(hidden) });
    ParamId(kernel.params.len() as u32 - 1)
}

/// Appends the buffer of fault records.
pub(super) fn declare_faults(kernel: &mut Kernel) -> ParamId {
    let (element, access) = (Scalar::U64.into(), Access::ReadWrite);
    let buffer = ParamKind::Buffer { element, access, rank: None, windowed: false };
    declare(kernel, Hidden::Faults, buffer)
}

/// The hidden `u64` parameters that a pass has asked for.
#[derive(Default)]
pub(super) struct HiddenNumbers(rustc_hash::FxHashMap<Hidden, ParamId>);

impl HiddenNumbers {
    pub(super) fn read(&mut self, builder: &mut Builder, hidden: Hidden) -> Value {
        let kind = ParamKind::Value(Scalar::U64.into());
        let id =
            *self.0.entry(hidden).or_insert_with(|| declare(builder.kernel_mut(), hidden, kind));
        builder.define(Scalar::U64, Op::Param(id, 0))
    }
}

/// Drops the hidden parameters that simplification left unused. Scratch memory stays, so that
/// limits bind alike on every device.
pub(super) fn drop_unused(kernel: &mut Kernel) {
    let stays = |param: &Param| matches!(param.hidden, None | Some(Hidden::Scratch));
    let mut used: Vec<bool> = kernel.params.iter().map(stays).collect();
    visit_params(kernel, |id| used[id.0 as usize] = true);
    let position = |kept: &mut u32, &used| Some(std::mem::replace(kept, *kept + u32::from(used)));
    let positions: Vec<u32> = used.iter().scan(0, position).collect();
    visit_params(kernel, |id| id.0 = positions[id.0 as usize]);
    let mut used = used.into_iter();
    kernel.params.retain(|_| used.next() == Some(true));
}

pub(super) fn visit_params(kernel: &mut Kernel, mut visit: impl FnMut(&mut ParamId)) {
    rewrite(kernel, |_, statement| {
        if let Stmt::Let(_, Op::Param(id, _)) = statement {
            visit(id);
        } else if let Some(Memory::Param(id)) = statement.address_mut().map(|at| &mut at.memory) {
            visit(id);
        }
        Edit::Keep
    });
}
