//! Makes a failed check write a [`FaultRecord`].
//!
//! All of the work lies under a branch that is not taken, so a check that holds costs one
//! comparison and keeps no register busy.

use super::hidden::{declare, declare_faults};
use super::loop_exits::Faulted;
use crate::rewrite::{Edit, rewrite};
use crate::{
    Address, AtomicOp, BinaryOp, Builder, CompareOp, FaultRecord, GridQuery, Hidden, Kernel,
    Memory, Op, ParamId, ParamKind, Scalar, SiteId, Stmt, Value,
};

pub(super) fn run(kernel: &mut Kernel, faulted: Option<Faulted>, rank: u8) {
    let mut records = None;
    rewrite(kernel, |b, statement| match *statement {
        Stmt::Mark(_) => Edit::Remove,
        Stmt::Check { holds, site, ref details } => {
            let records = records.get_or_insert_with(|| Records::declare(b.kernel_mut()));
            let otherwise = b.block(|b| {
                records.report(b, site, details, rank);
                if let Some(faulted) = faulted {
                    let yes = b.constant(true);
                    b.set(faulted.item, yes);
                }
            });
            b.push(Stmt::If { condition: holds, then: Vec::new(), otherwise });
            Edit::Remove
        }
        Stmt::Let(_, Op::Get(variable)) if faulted.is_some_and(|it| it.launch == variable) => {
            let records = records.get_or_insert_with(|| Records::declare(b.kernel_mut()));
            Edit::Replace(records.is_claimed(b))
        }
        _ => Edit::Keep,
    });
}

struct Records {
    memory: Memory,
    slot: ParamId,
}

impl Records {
    fn declare(kernel: &mut Kernel) -> Self {
        Self {
            memory: Memory::Param(declare_faults(kernel)),
            slot: declare(kernel, Hidden::FaultSlot, ParamKind::Value(Scalar::U32.into())),
        }
    }

    /// Where the launch's record starts, counted in `scalar`s.
    fn start(&self, b: &mut Builder, scalar: Scalar) -> Address {
        let slot = b.define(Scalar::U32, Op::Param(self.slot, 0));
        let index =
            b.binary_with(BinaryOp::Mul, slot, (FaultRecord::BYTES / scalar.size()) as i128);
        Address { memory: self.memory, index, guard: None, site: None }
    }

    fn is_claimed(&self, b: &mut Builder) -> Value {
        let (address, free) = (self.start(b, Scalar::U32), b.constant(0u32));
        let site = b.define(Scalar::U32, Op::Atomic(AtomicOp::Load, address, free));
        b.compare(CompareOp::Ne, site, free)
    }

    fn report(&self, b: &mut Builder, site: SiteId, details: &[Value], rank: u8) {
        let address = self.start(b, Scalar::U32);
        let (free, claim) = (b.constant(0u32), b.constant(site.0 + 1));
        let found = b.define(Scalar::U32, Op::CompareExchange(address, free, claim));
        let claimed = b.compare(CompareOp::Eq, found, free);
        b.when(claimed, |b| {
            let record = self.start(b, Scalar::U64).index;
            let item: Vec<Value> = (0..rank)
                .map(|axis| b.define(Scalar::U64, Op::Grid(GridQuery::GlobalId, axis)))
                .collect();
            let details = FaultRecord::DETAILS.into_iter().zip(details.iter().copied());
            for (position, word) in FaultRecord::ITEM.into_iter().zip(item).chain(details) {
                let index = b.binary_with(BinaryOp::Add, record, position as i128);
                b.store(self.memory, index, word);
            }
        });
    }
}
