//! Loops and sub-groups.

use gridloom_backends::Info;
use gridloom_ir::{BinaryOp, Builder, CompareOp, NativeQuery, Op, Scalar, Stmt};

use crate::harness::{each_device, each_device_with, id, output_row};

#[test]
#[ignore = "needs a driver"]
fn breaks_leave_loops_and_scopes_at_any_depth() {
    // 'outer: loop { for i in 0..4 { 'body: { if i == 1 { break 'body } n += 1;
    //                                         if n > id { break 'outer } } } laps += 1 }
    let mut b = Builder::new("breaks");
    let item = id(&mut b, NativeQuery::GlobalId);
    let [n, laps] = [(); 2].map(|()| b.variable(Scalar::U64));
    let increment = |b: &mut Builder, variable| {
        let old = b.get(variable);
        let new = b.binary_with(BinaryOp::Add, old, 1);
        b.set(variable, new);
        new
    };
    b.repeat(|b, outer| {
        let [start, end, step] = [0, 4, 1].map(|number: i32| b.constant(number));
        let (counter, label, scope) =
            (b.fresh_value(Scalar::I32), b.fresh_label(), b.fresh_label());
        let body = b.block(|b| {
            let skip = b.compare_with(CompareOp::Eq, counter, 1);
            b.break_if(skip, scope);
            let n = increment(b, n);
            let done = b.compare(CompareOp::Lt, item, n);
            b.break_if(done, outer);
        });
        let body = vec![Stmt::Scope { label: scope, body }];
        b.push(Stmt::For { label, counter, start, end, step, unroll: true, body });
        increment(b, laps);
    });
    let row = [b.get(n), b.get(laps)];
    output_row(&mut b, &row);
    let kernel = b.finish();
    let expected: Vec<u64> = (0..8).flat_map(|item| [item + 1, item / 3]).collect();
    each_device(|device| assert_eq!(device.run(&kernel, vec![], [1, 8], &[0u64; 16]), expected));
}

#[test]
#[ignore = "needs a driver with sub-groups"]
fn needs_subgroups_shuffles_and_ballots_work_in_a_partial_subgroup() {
    let has_subgroups = |info: &Info| info.limits.subgroup_width > 1;
    each_device_with("sub-groups", has_subgroups, |device| {
        let width = device.0.info().limits.subgroup_width;
        let mut b = Builder::new("lanes");
        let item = id(&mut b, NativeQuery::LocalId);
        let item = b.cast(item, Scalar::U32);
        let lane = b.binary_with(BinaryOp::Rem, item, width as i128);
        let neighbour = b.binary_with(BinaryOp::Xor, lane, 1);
        let third = b.binary_with(BinaryOp::Rem, item, 3);
        let vote = b.compare_with(CompareOp::Eq, third, 0);
        let shuffled = b.define(Scalar::U32, Op::Shuffle(item, neighbour));
        let ballot = b.define(Scalar::U64, Op::Ballot(vote));
        output_row(&mut b, &[shuffled, ballot]);

        let group = width + 6;
        let row = |item: usize| {
            let peers = (0..group).filter(|peer| peer / width == item / width && peer % 3 == 0);
            [item as u64 ^ 1, peers.map(|peer| 1u64 << (peer % width)).sum()]
        };
        let expected = (0..group).flat_map(row).collect::<Vec<_>>().repeat(2);
        assert_eq!(device.run(&b.finish(), vec![], [2, group], &vec![0u64; 4 * group]), expected);
    });
}
