//! Kernels of shapes that random ones do not take.

use gridloom_ir::{
    Access, Address, BinaryOp, CompareOp, Constant, Hidden, Memory, NativeQuery, Op, Scalar, Stmt,
    Value,
};

use super::{Launch, devices};
use crate::harness::id;

const ITEMS: usize = 128;

/// A launch with the global id, and a buffer of one `u64` for each item.
fn start(name: &str) -> (Launch, Value, Memory) {
    let mut launch = Launch::new(name);
    let out = launch.buffer(Access::Disjoint, vec![Constant::from(7u64); ITEMS]);
    let item = id(&mut launch.b, NativeQuery::GlobalId);
    (launch, item, out)
}

fn check(launch: &Launch, out: Memory, expected: impl Fn(u64) -> u64) {
    let expected: Vec<_> = (0..ITEMS as u64).map(expected).collect();
    for device in devices() {
        let seen = launch.run(&device, 1, [ITEMS, 1, 1]).bits(out);
        assert_eq!(seen, expected, "on {}", device.0.info().name);
    }
}

/// `if rare { assert!(false); if odd { return } }`, once the assertion has been folded.
#[test]
fn items_can_leave_from_an_arm_that_reports_a_fault() {
    let (mut launch, item, out) = start("leaves_after_fault");
    let faults = launch.buffer(Access::ReadWrite, vec![0u32.into()]);
    launch.b.kernel_mut().params[super::position(faults)].hidden = Some(Hidden::Faults);
    let numbers = launch.buffer(Access::Read, (0..ITEMS as u32).map(Constant::from).collect());
    let b = &mut launch.b;
    let (number, exit) = (b.load(Scalar::U32, numbers, item), b.fresh_label());
    let body = b.block(|b| {
        let is_rare = b.compare_with(CompareOp::Lt, number, 4);
        b.when(is_rare, |b| {
            let (free, claim) = (b.constant(0u32), b.constant(1u32));
            let record = Address { memory: faults, index: free, guard: None, site: None };
            b.define(Scalar::U32, Op::CompareExchange(record, free, claim));
            let leaves = b.compare_with(CompareOp::Lt, number, 2);
            b.break_if(leaves, exit);
        });
        // Enough work for vectors to pay.
        let work = (0..100).fold(number, |sum, _| b.binary(BinaryOp::Add, sum, number));
        let work = b.cast(work, Scalar::U64);
        b.store(out, item, work);
    });
    b.push(Stmt::Scope { label: exit, body });
    check(&launch, out, |item| if item < 2 { 7 } else { 101 * item });
}

#[test]
fn an_id_can_be_multiplied_by_the_sign_bit() {
    let (mut launch, item, out) = start("sign_bit");
    let product = launch.b.binary_with(BinaryOp::Mul, item, 1 << 63);
    launch.b.store(out, item, product);
    check(&launch, out, |item| item << 63);
}

/// Two `bool`s that are true, and that the generator knows only to be the same for all items.
fn loaded_truths(launch: &mut Launch) -> [Value; 2] {
    let flags = launch.buffer(Access::Read, vec![true.into(); 2]);
    [0u64, 1].map(|index| {
        let index = launch.b.constant(index);
        launch.b.load(Scalar::Bool, flags, index)
    })
}

#[test]
fn a_branch_on_a_condition_with_shared_terms_compiles_in_linear_time() {
    let (mut launch, item, out) = start("shared_terms");
    let ([x, y], b) = (loaded_truths(&mut launch), &mut launch.b);
    let mut state = b.binary(BinaryOp::Or, x, y);
    for _ in 0..64 {
        let [left, right] = [x, y].map(|it| b.binary(BinaryOp::And, state, it));
        state = b.binary(BinaryOp::Or, left, right);
    }
    b.when(state, |b| b.store(out, item, item));
    check(&launch, out, |item| item);
}

#[test]
fn a_guard_with_shared_terms_compiles_in_linear_time() {
    let (mut launch, item, out) = start("shared_guard");
    let ([x, y], b) = (loaded_truths(&mut launch), &mut launch.b);
    let mut guard = b.binary(BinaryOp::Or, x, y);
    for _ in 0..28 {
        let [left, right] = [x, y].map(|it| b.binary(BinaryOp::And, guard, it));
        guard = b.binary(BinaryOp::And, left, right);
        b.push(Stmt::Store(
            Address { memory: out, index: item, guard: Some(guard), site: None },
            item,
        ));
    }
    check(&launch, out, |item| item);
}

/// In a group of one strip the condition is a constant, so the copy for mixed strips is unreachable.
#[test]
fn unreachable_code_compiles_in_linear_time() {
    let (mut launch, item, out) = start("unreachable");
    let b = &mut launch.b;
    let local = id(b, NativeQuery::LocalId);
    let half = b.binary_with(BinaryOp::Shr, local, 6);
    let power = (0..30).fold(half, |power, _| b.binary(BinaryOp::Mul, power, power));
    let is_zero = b.compare_with(CompareOp::Eq, power, 0);
    b.when(is_zero, |b| b.store(out, item, item));
    for device in devices() {
        let seen = launch.run(&device, ITEMS / 16, [16, 1, 1]).bits(out);
        assert_eq!(seen, Vec::from_iter(0..ITEMS as u64));
    }
}

#[test]
fn an_index_can_be_a_very_long_sum() {
    let (mut launch, item, out) = start("long_sum");
    let zero = launch.parameter(0u64.into());
    let index = (0..50_000).fold(item, |sum, _| launch.b.binary(BinaryOp::Add, sum, zero));
    launch.b.store(out, index, item);
    check(&launch, out, |item| item);
}
