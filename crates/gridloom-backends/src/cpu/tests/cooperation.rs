//! Items that work together or get in each other's way: collectives, atomics and checked mode.

use gridloom_ir::{
    Access, Address, AtomicOp, BinaryOp, Builder, Collective, Kernel, Memory, NativeQuery, Op,
    Region, Scalar, Scope, Site, SiteKind, SourceLine, Space, Stmt, Type, Value,
};

use super::{Dice, buffer, devices, native, run};
use crate::Error;

#[test]
fn collectives_work_at_every_size_of_group() {
    let b = &mut Builder::new("collectives");
    let (input, id) = (buffer(b, "in", Access::Read), native(b, NativeQuery::GlobalId, 0));
    let value = b.load(Scalar::U32, input, id);
    for collective in [Collective::Reduce, Collective::InclusiveScan, Collective::ExclusiveScan] {
        let op = Op::Collective(Scope::Group, collective(BinaryOp::Add), value);
        let (out, result) = (buffer(b, "out", Access::Disjoint), b.define(Scalar::U32, op));
        b.store(out, id, result);
    }
    for cpu in devices(false) {
        for size in (1..70).chain([255, 513, 1023, 1024]) {
            let mut dice = Dice(size as u64);
            let input: Vec<_> = (0..2 * size).map(|_| dice.below(1000) as u32).collect();
            let contents = vec![input.clone(); 4];
            let seen = run(&cpu, b.kernel(), ([2, 1, 1], [size, 1, 1]), &contents).unwrap();
            let results = |item: usize| [1, 2, 3].map(|out| seen[out][item]);
            for item in 0..2 * size {
                let first = item / size * size;
                let ends = [first + size, item + 1, item];
                let sums = ends.map(|end| input[first..end].iter().sum::<u32>());
                assert_eq!(results(item), sums, "item {item} of {size}");
            }
        }
    }
}

#[test]
fn every_lane_of_an_atomic_gets_its_own_turn() {
    const ITEMS: usize = 1 << 17;
    // With one counter the index is uniform; with more it varies.
    for (op, counters) in
        [(AtomicOp::Add, 1), (AtomicOp::Add, 2), (AtomicOp::Sub, 1), (AtomicOp::Sub, 2)]
    {
        let b = &mut Builder::new("tickets");
        let (memory, out) =
            (buffer(b, "next", Access::ReadWrite), buffer(b, "out", Access::Disjoint));
        let id = native(b, NativeQuery::GlobalId, 0);
        let index = b.binary_with(BinaryOp::Rem, id, counters as i128);
        let amount = b.constant(if op == AtomicOp::Add { 1 } else { u32::MAX });
        let address = Address { memory, index, guard: None, site: None };
        let ticket = b.define(Scalar::U32, Op::Atomic(op, address, amount));
        b.store(out, id, ticket);
        for cpu in devices(false) {
            let launch = ([ITEMS / 64, 1, 1], [64, 1, 1]);
            let mut seen =
                run(&cpu, b.kernel(), launch, &[vec![0; counters], vec![0; ITEMS]]).unwrap();
            assert_eq!(seen[0], vec![(ITEMS / counters) as u32; counters]);
            seen[1].sort();
            assert!(
                seen[1].iter().enumerate().all(|(at, ticket)| *ticket as usize == at / counters)
            );
        }
    }
}

#[test]
fn an_atomic_load_reads_each_lanes_own_scalar() {
    // With one counter the index is uniform; with more it varies.
    for counters in [1, 100] {
        let b = &mut Builder::new("peek");
        let (memory, out) =
            (buffer(b, "counters", Access::ReadWrite), buffer(b, "out", Access::Disjoint));
        let (id, ignored) = (native(b, NativeQuery::GlobalId, 0), b.constant(0u32));
        let index = b.binary_with(BinaryOp::Rem, id, counters.into());
        let address = Address { memory, index, guard: None, site: None };
        let held = b.define(Scalar::U32, Op::Atomic(AtomicOp::Load, address, ignored));
        b.store(out, id, held);
        let expected: Vec<u32> = (0..100).map(|item| 7 + item % counters).collect();
        for cpu in devices(false) {
            let contents = [(7..7 + counters).collect(), vec![0; 100]];
            let seen = run(&cpu, b.kernel(), ([1; 3], [100, 1, 1]), &contents).unwrap();
            assert_eq!(seen[1], expected);
        }
    }
}

fn at_line(b: &mut Builder, memory: Memory, index: Value, line: u32) -> Address {
    let at = SourceLine { file: "k.rs", line, column: 1 };
    let site = Some(b.site(Site { kind: SiteKind::Index(String::new()), at }));
    Address { memory, index, guard: None, site }
}

/// Each item writes the slot of its local id on line 1, and reads `id ^ flip` on line 2.
fn exchange(local: bool, barrier: bool, flip: i128) -> Kernel {
    let b = &mut Builder::new("exchange");
    let mut memory = buffer(b, "data", Access::ReadWrite);
    if local {
        let ty = Type::Array(Type::from(Scalar::U32).into(), 8);
        memory = Memory::Region(b.region(Region { name: "tile".into(), ty, space: Space::Local }));
    }
    let id = native(b, NativeQuery::LocalId, 0);
    let (own, value) = (at_line(b, memory, id, 1), b.constant(7u32));
    b.push(Stmt::Store(own, value));
    if barrier {
        b.push(Stmt::Barrier);
    }
    let other = b.binary_with(BinaryOp::Xor, id, flip);
    let other = at_line(b, memory, other, 2);
    b.define(Scalar::U32, Op::Load(other));
    b.kernel().clone()
}

#[test]
fn checked_mode_names_what_is_wrong_and_nothing_else() {
    let cpu = devices(true).next().unwrap();
    let check = |kernel: Kernel, groups| match run(
        &cpu,
        &kernel,
        ([groups, 1, 1], [4, 1, 1]),
        &[vec![0; 8]],
    ) {
        Err(Error::Checked(report)) => report,
        outcome => outcome.map(|_| "clean".into()).unwrap(),
    };
    assert_eq!(
        check(exchange(true, false, 1), 1),
        "kernel `exchange` has a data race on `tile[1]`\n  item 1 writes it at k.rs:1:1\n  \
         item 0 reads it at k.rs:2:1\n  no barrier lies between them"
    );
    assert_eq!(
        check(exchange(false, true, 1), 2),
        "kernel `exchange` has a data race on `data[0]`\n  item 1 reads it at k.rs:2:1\n  \
         item 4 writes it at k.rs:1:1\n  they are in different groups, which nothing orders"
    );
    assert_eq!(
        check(exchange(true, true, 4), 1),
        "kernel `exchange` reads local memory `tile[4]` before anything writes it\n  \
         item 0 reads it at k.rs:2:1"
    );
    assert_eq!(check(exchange(true, true, 1), 3), "clean");
    assert_eq!(check(exchange(false, true, 1), 1), "clean");
    assert_eq!(check(exchange(false, false, 0), 1), "clean");
}
