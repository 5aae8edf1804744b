//! Small questions about statements and kernels, which several passes ask.

use crate::{
    Access, Address, Kernel, Label, Memory, Op, ParamKind, Scalar, Scope, Space, Stmt, Value,
};

impl Stmt {
    /// The memory that the statement touches, and the type that it touches it as.
    pub fn access(&self, kernel: &Kernel) -> Option<(Address, Scalar)> {
        let (address, value) = match self {
            Self::Let(value, Op::Load(address))
            | Self::Let(value, Op::Atomic(_, address, _) | Op::CompareExchange(address, ..))
            | Self::Store(address, value) => (address, value),
            Self::LoadVector(values, address) | Self::StoreVector(address, values) => {
                (address, values.first()?)
            }
            _ => return None,
        };
        Some((*address, kernel.type_of(*value)))
    }

    pub(crate) fn address_mut(&mut self) -> Option<&mut Address> {
        match self {
            Self::Let(_, Op::Load(address))
            | Self::Let(_, Op::Atomic(_, address, _) | Op::CompareExchange(address, ..))
            | Self::Store(address, _)
            | Self::LoadVector(_, address)
            | Self::StoreVector(address, _) => Some(address),
            _ => None,
        }
    }

    /// The values that the statement itself defines.
    pub fn results(&self) -> &[Value] {
        match self {
            Self::Let(value, _) | Self::For { counter: value, .. } => std::slice::from_ref(value),
            Self::LoadVector(values, _) => values,
            _ => &[],
        }
    }

    pub(crate) fn results_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Let(value, _) | Self::For { counter: value, .. } => std::slice::from_mut(value),
            Self::LoadVector(values, _) => values,
            _ => &mut [],
        }
    }

    /// Whether the statement is a barrier, or has one inside.
    pub(crate) fn holds_barrier(&self) -> bool {
        *self == Self::Barrier || self.blocks().flatten().any(Self::holds_barrier)
    }

    /// The label of a scope or a loop.
    pub fn label(&self) -> Option<Label> {
        match *self {
            Self::Scope { label, .. } | Self::Loop { label, .. } | Self::For { label, .. } => {
                Some(label)
            }
            _ => None,
        }
    }

    /// Whether it is a `Loop` or a `For`.
    pub fn is_loop(&self) -> bool {
        matches!(self, Self::Loop { .. } | Self::For { .. })
    }

    pub(crate) fn is_atomic(&self) -> bool {
        matches!(self, Self::Let(_, Op::Atomic(..) | Op::CompareExchange(..)))
    }

    /// For a barrier or a collective, the items that must reach it together.
    pub fn sync_scope(&self) -> Option<Scope> {
        match *self {
            Self::Let(_, Op::Shuffle(..) | Op::Ballot(_) | Op::Collective(Scope::Subgroup, ..)) => {
                Some(Scope::Subgroup)
            }
            Self::Barrier | Self::Let(_, Op::Broadcast(..) | Op::Collective(..)) => {
                Some(Scope::Group)
            }
            _ => None,
        }
    }
}

impl Kernel {
    /// Bytes of each item's private arrays.
    pub fn private_bytes(&self) -> usize {
        let private = self.regions.iter().filter(|region| region.space == Space::Private);
        private.map(|region| region.ty.size()).sum()
    }

    /// Whether nothing changes this memory while the kernel runs.
    pub fn is_read_only(&self, memory: Memory) -> bool {
        match memory {
            Memory::Param(id) => {
                matches!(self.param(id).kind, ParamKind::Buffer { access: Access::Read, .. })
            }
            Memory::Region(id) => matches!(self.region(id).space, Space::Constant(_)),
        }
    }

    /// Whether an operation gives the same result wherever its operands are the same.
    pub(crate) fn is_pure(&self, op: Op) -> bool {
        match op {
            Op::Load(address) => self.is_read_only(address.memory),
            Op::Get(_)
            | Op::Atomic(..)
            | Op::CompareExchange(..)
            | Op::Collective(..)
            | Op::Broadcast(..)
            | Op::Shuffle(..)
            | Op::Ballot(_) => false,
            _ => true,
        }
    }
}
