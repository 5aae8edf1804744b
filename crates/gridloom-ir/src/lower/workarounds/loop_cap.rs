//! Turns a driver's silent cap on loops into a fault.
//!
//! Such a driver has one budget of iterations for all the loops of the items that it runs
//! together, and once that is spent every loop ends after its first iteration. No item can count
//! what its neighbours spent, so each ends with a short loop of its own and sees whether it ran.

use crate::rewrite::{contains, rebuild};
use crate::{
    BinaryOp, CompareOp, Kernel, NativeQuery, Op, Scalar, Site, SiteKind, SourceLine, Stmt,
};

const MESSAGE: &str = "its loops took more steps than this driver allows, and were cut short";

pub(in crate::lower) fn run(kernel: &mut Kernel) {
    if !contains(&kernel.body, Stmt::is_loop) {
        return;
    }
    rebuild(kernel, |b, body| {
        b.kernel_mut().body = body;
        // Two or three steps: the driver's compiler would unroll a loop of known length.
        let group = b.define(Scalar::U64, Op::Native(NativeQuery::GroupId, 0));
        let group = b.cast(group, Scalar::U32);
        let parity = b.binary_with(BinaryOp::And, group, 1);
        let steps = b.binary_with(BinaryOp::Add, parity, 2);
        let (taken, sum) = (b.variable(Scalar::U32), b.variable(Scalar::U32));
        b.repeat(|b, done| {
            let (step, so_far) = (b.get(taken), b.get(sum));
            let finished = b.compare(CompareOp::Le, steps, step);
            b.break_if(finished, done);
            let step = b.binary_with(BinaryOp::Add, step, 1);
            let so_far = b.binary(BinaryOp::Add, so_far, step);
            b.set(taken, step);
            b.set(sum, so_far);
        });
        let sum = b.get(sum);
        let two_steps = b.constant(1u32 + 2);
        let holds = b.compare(CompareOp::Le, two_steps, sum);
        let kind = SiteKind::Assertion(MESSAGE.into());
        let site = b.site(Site { kind, at: SourceLine::NOWHERE });
        b.push(Stmt::Check { holds, site, details: Default::default() });
    });
}
