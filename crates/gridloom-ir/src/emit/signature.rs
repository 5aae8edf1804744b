//! The kernel's parameters.

use super::dialect::AddressSpace;
use super::emitter::Emitter;
use super::memory::cell;
use crate::{Access, Memory, ParamId, ParamKind, Type, native_extents};

impl Emitter<'_> {
    pub fn signature(&self, entry: &str) -> String {
        let required_group = self.kernel.required_group.as_deref().map(native_extents);
        let ids = (0..self.kernel.params.len() as u32).map(ParamId);
        let params: Vec<_> = ids.map(|id| format!("\n    {}", self.parameter(id))).collect();
        let head = self.dialect.entry(required_group, self.uses_subgroups);
        format!("{head} {entry}({})", params.join(","))
    }

    fn parameter(&self, id: ParamId) -> String {
        let name = self.memory_name(Memory::Param(id));
        match &self.kernel.param(id).kind {
            ParamKind::Value(Type::Scalar(scalar)) => format!("const {} {name}", scalar.stored()),
            // C has no empty struct, so a back end passes one byte.
            ParamKind::Value(ty) if ty.size() == 0 => format!("const u8 {name}"),
            ParamKind::Value(ty) => {
                self.define_once(format!("typedef struct {{{} }} Value{};", members(ty), id.0));
                format!("const Value{} {name}", id.0)
            }
            ParamKind::Buffer { element, access, .. } => {
                let space = self.dialect.qualifier(AddressSpace::Global);
                let constant = if *access == Access::Read { "const " } else { "" };
                // `restrict` would let a compiler carry a load across a barrier.
                let shared = *access == Access::ReadWrite && self.has_barrier;
                let restrict = if shared { "" } else { self.dialect.restrict() };
                format!("{space}{constant}{} *{restrict} {name}", cell(element))
            }
            ParamKind::Local { .. } if self.dialect.local_arena().is_some() => {
                format!("const u32 start{}", id.0)
            }
            ParamKind::Local { element } => {
                format!("{}{} *{name}", self.dialect.qualifier(AddressSpace::Local), cell(element))
            }
        }
    }

    /// The scalar at a byte offset in a value parameter.
    pub fn parameter_leaf(&self, id: ParamId, offset: usize) -> String {
        let name = self.memory_name(Memory::Param(id));
        match self.kernel.param(id).kind {
            ParamKind::Value(Type::Scalar(_)) => name,
            _ => format!("{name}.at{offset}"),
        }
    }
}

/// The members of a struct with the layout of `ty`: its leaves, named by offset, and padding.
fn members(ty: &Type) -> String {
    let padding = |from: usize, to: usize| match to - from {
        0 => String::new(),
        bytes => format!(" u8 padding{from}[{bytes}];"),
    };
    let mut leaves = ty.leaves();
    leaves.sort_by_key(|leaf| leaf.offset);
    let (mut members, mut end) = (String::new(), 0);
    for leaf in leaves {
        members += &padding(end, leaf.offset);
        members += &format!(" {} at{};", leaf.scalar.stored(), leaf.offset);
        end = leaf.offset + leaf.scalar.size();
    }
    members + &padding(end, ty.size())
}
