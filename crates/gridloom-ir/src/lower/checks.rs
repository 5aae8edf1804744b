//! Makes a failed check write a [`FaultRecord`].
//!
//! All of the work lies under a branch that is not taken, so a check that holds costs one
//! comparison and keeps no register busy.

use super::hidden::{declare, declare_faults};
use crate::rewrite::{Edit, rewrite};
use crate::{
    Address, BinaryOp, Builder, CompareOp, FaultRecord, GridQuery, Hidden, Kernel, Memory, Op,
    ParamId, ParamKind, Scalar, SiteId, Stmt, Value, Variable,
};

pub(super) fn run(kernel: &mut Kernel, faulted: Option<Variable>, rank: u8) {
    let mut records = None;
    rewrite(kernel, |b, statement| match *statement {
        Stmt::Mark(_) => Edit::Remove,
        Stmt::Check { holds, site, details } => {
            let records = records.get_or_insert_with(|| Records::declare(b.kernel_mut()));
            let otherwise = b.block(|b| {
                records.report(b, site, details, rank);
                if let Some(faulted) = faulted {
                    let yes = b.constant(true);
                    b.set(faulted, yes);
                }
            });
            b.push(Stmt::If { condition: holds, then: Vec::new(), otherwise });
            Edit::Remove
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

    fn report(&self, b: &mut Builder, site: SiteId, details: Option<[Value; 2]>, rank: u8) {
        let slot = b.define(Scalar::U32, Op::Param(self.slot, 0));
        let start = |b: &mut Builder, scalar: Scalar| {
            b.binary_with(BinaryOp::Mul, slot, (FaultRecord::BYTES / scalar.size()) as i128)
        };
        let index = start(b, Scalar::U32);
        let address = Address { memory: self.memory, index, guard: None, site: None };
        let (free, claim) = (b.constant(0u32), b.constant(site.0 + 1));
        let found = b.define(Scalar::U32, Op::CompareExchange(address, free, claim));
        let claimed = b.compare(CompareOp::Eq, found, free);
        b.when(claimed, |b| {
            let record = start(b, Scalar::U64);
            let item: Vec<Value> = (0..rank)
                .map(|axis| b.define(Scalar::U64, Op::Grid(GridQuery::GlobalId, axis)))
                .collect();
            let details = (FaultRecord::DETAILS..).zip(details.into_iter().flatten());
            for (position, word) in (FaultRecord::ITEM..).zip(item).chain(details) {
                let index = b.binary_with(BinaryOp::Add, record, position as i128);
                b.store(self.memory, index, word);
            }
        });
    }
}
