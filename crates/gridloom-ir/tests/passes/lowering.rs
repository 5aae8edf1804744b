use gridloom_ir::analysis::{Stage, verify};
use gridloom_ir::lower::{ExecutionModel, Instructions, Lowering, Scratch, Target, Variant};

use super::*;

pub const PLAIN: Target = Target {
    subgroup_width: 1,
    native_collectives: false,
    instructions: Instructions::Portable,
    execution: ExecutionModel::Threads,
    bugs: DriverBugs::NONE,
};
pub const LINE_OF_ITEMS: Variant =
    Variant { rank: 1, ragged: [false; _], padded: false, offset: false, several_passes: false };

pub fn lower(source: &Kernel, target: Target, variant: Variant) -> Kernel {
    let lowered = Lowering::new(source.clone(), target).finish(variant);
    verify(&lowered, Stage::Lowered).unwrap();
    lowered
}

fn hidden(kernel: &Kernel) -> Vec<Hidden> {
    kernel.params.iter().filter_map(|param| param.hidden).collect()
}

fn write_ids(b: &mut Builder) {
    let i = b.grid(GridQuery::GlobalId);
    b.write(i, i);
}

#[test]
fn a_checked_store_on_a_ragged_grid() {
    let variant =
        Variant { rank: 2, ragged: std::array::from_fn(|axis| axis == 0), ..LINE_OF_ITEMS };
    insta::assert_snapshot!(lower(&simplified(write_ids), PLAIN, variant));
}

#[test]
fn only_the_hidden_parameters_in_use_are_passed() {
    let source = simplified(|b| {
        let (i, zero) = (b.grid(GridQuery::GlobalId), b.constant(0u32));
        b.store(Memory::Param(OUTPUT), i, zero);
    });
    let window = Hidden::Offset(OUTPUT);
    let passed = |variant| hidden(&lower(&source, PLAIN, variant));
    let ragged = Variant { ragged: std::array::from_fn(|axis| axis == 0), ..LINE_OF_ITEMS };
    assert_eq!(passed(LINE_OF_ITEMS), [window]);
    assert_eq!(passed(ragged), [Hidden::Range(0), window]);
    assert_eq!(passed(Variant { padded: true, ..ragged }), [window]);
    assert_eq!(passed(Variant { offset: true, ..LINE_OF_ITEMS }), [Hidden::GridOffset(0), window]);
    let split = Variant { several_passes: true, ..LINE_OF_ITEMS };
    assert_eq!(passed(split), [Hidden::FirstGroup(0), window]);
}

#[test]
fn scratch_memory_is_the_same_on_every_platform() {
    let source = simplified(|b| {
        let i = b.grid(GridQuery::GlobalId);
        let sum = Op::Collective(Scope::Group, Collective::Reduce(BinaryOp::Add), i);
        let sum = b.define(Scalar::U64, sum);
        b.write(i, sum);
    });
    let native = Target { native_collectives: true, ..PLAIN };
    for (target, flat) in
        [(PLAIN, false), (native, false), (Target { subgroup_width: 32, ..PLAIN }, true)]
    {
        let lowering = Lowering::new(source.clone(), target);
        let expected = Scratch { element: Scalar::U64.into(), per_item: true };
        assert_eq!((lowering.scratch(), lowering.is_flat()), (Some(&expected), flat));
        assert!(hidden(&lower(&source, target, LINE_OF_ITEMS)).contains(&Hidden::Scratch));
    }
}

fn votes(body: impl FnOnce(&mut Builder)) -> usize {
    let target = Target { native_collectives: true, ..PLAIN };
    let lowered = lower(&simplified(body), target, LINE_OF_ITEMS);
    count(&lowered, |statement| matches!(statement, Stmt::Let(_, Op::Collective(..))))
}

#[test]
fn a_loop_votes_only_if_leaving_it_alone_could_miss_a_barrier() {
    let then_barriers = |depends_on_loop: bool| {
        votes(|b| {
            let (n, last) = (b.n(), b.variable(Scalar::U64));
            b.count_to(n, |b, i, _| {
                write_ids(b);
                b.set(last, i);
            });
            let bound = if depends_on_loop { b.get(last) } else { n };
            let test = b.compare_with(CompareOp::Lt, bound, 5);
            b.when(test, Builder::barrier);
        })
    };
    assert_eq!([then_barriers(false), then_barriers(true)], [0, 1]);
}

#[test]
fn a_loop_with_a_barrier_votes_unless_it_is_short_or_cannot_fault() {
    let counting = |end: fn(&mut Builder) -> Value, work: fn(&mut Builder)| {
        votes(|b| {
            let end = end(b);
            b.count_to(end, |b, _, _| {
                b.barrier();
                work(b);
            });
        })
    };
    assert_eq!(counting(|b| b.n(), write_ids), 1);
    assert_eq!(counting(|b| b.constant(16u64), write_ids), 0);
    assert_eq!(counting(|b| b.n(), |_| {}), 0);

    let while_positive = |op| {
        votes(|b| {
            let n = b.n();
            let stride = b.variable_holding(n);
            b.repeat(|b, done| {
                let (zero, current) = (b.constant(0u64), b.get(stride));
                let positive = b.compare(CompareOp::Lt, zero, current);
                let finished = b.unary(UnaryOp::Not, positive);
                b.break_if(finished, done);
                b.barrier();
                write_ids(b);
                let next = b.binary_with(op, current, 2);
                b.set(stride, next);
            });
        })
    };
    assert_eq!([while_positive(BinaryOp::Div), while_positive(BinaryOp::Sub)], [0, 1]);
}

#[test]
fn a_driver_with_fragile_barriers_gets_none_under_a_condition() {
    let source = simplified(|b| {
        let n = b.n();
        let is_short = b.compare_with(CompareOp::Lt, n, 100);
        b.when(is_short, |b| {
            b.count_to(n, |b, i, done| {
                let is_early = b.compare_with(CompareOp::Lt, i, 5);
                b.when(is_early, Builder::barrier);
                b.break_if(is_early, done);
                write_ids(b);
                b.barrier();
            });
        });
    });
    let barriers_in = |block: &[Stmt]| {
        let mut barriers = 0;
        walk(block, &mut |statement| barriers += usize::from(*statement == Stmt::Barrier));
        barriers
    };
    let branches_with_barriers = |fragile_barriers| {
        let bugs = if fragile_barriers {
            DriverBugs::NONE.with(DriverBug::ConditionalBarriers)
        } else {
            DriverBugs::NONE
        };
        let lowered = lower(&source, Target { bugs, ..PLAIN }, LINE_OF_ITEMS);
        assert!(barriers_in(&lowered.body) >= 2);
        count(&lowered, |statement| {
            matches!(statement, Stmt::If { .. }) && statement.blocks().any(|it| barriers_in(it) > 0)
        })
    };
    assert_ne!(branches_with_barriers(false), 0);
    assert_eq!(branches_with_barriers(true), 0);
}

#[test]
fn a_loop_with_two_conditions_has_two_exits_for_a_compiler() {
    let source = simplified(|b| {
        let (n, item) = (b.n(), b.grid(GridQuery::GlobalId));
        let steps = b.variable_holding(item);
        b.repeat(|b, done| {
            let so_far = b.get(steps);
            let early = b.compare_with(CompareOp::Lt, so_far, 256);
            let square = b.binary(BinaryOp::Mul, so_far, so_far);
            let small = b.compare(CompareOp::Lt, square, n);
            let condition = b.binary(BinaryOp::And, early, small);
            b.push(Stmt::If { condition, then: Vec::new(), otherwise: vec![Stmt::Break(done)] });
            let next = b.binary_with(BinaryOp::Add, so_far, 1);
            b.set(steps, next);
        });
        let steps = b.get(steps);
        b.write(item, steps);
    });
    let exits = |execution| {
        let lowered = lower(&source, Target { execution, ..PLAIN }, LINE_OF_ITEMS);
        count(&lowered, |statement| matches!(statement, Stmt::Break(_)))
    };
    assert_eq!([exits(ExecutionModel::Threads), exits(ExecutionModel::LockStep)], [2, 1]);
}

#[test]
fn a_float_atomic_retries_on_its_bits() {
    let source = simplified(|b| {
        let (index, one) = (b.constant(0u32), b.constant(1.0f32));
        let address = Address { memory: Memory::Param(OUTPUT), index, guard: None, site: None };
        b.define(Scalar::F32, Op::Atomic(AtomicOp::Add, address, one));
    });
    insta::assert_snapshot!(lower(&source, PLAIN, LINE_OF_ITEMS));
}

#[test]
fn a_loop_has_a_copy_without_the_checks_that_can_be_foretold() {
    let unguarded_loads = |index: fn(&mut Builder, Value) -> Value| {
        let source = simplified(|b| {
            let (n, item) = (b.n(), b.grid(GridQuery::GlobalId));
            b.count_to(n, |b, counter, _| {
                let index = index(b, counter);
                let value = b.read(INPUT, index);
                b.write(item, value);
            });
        });
        count(&lower(&source, PLAIN, LINE_OF_ITEMS), |statement| {
            matches!(statement, Stmt::Let(_, Op::Load(Address { guard: None, .. })))
        })
    };
    assert_eq!(unguarded_loads(|b, counter| b.binary_with(BinaryOp::Mul, counter, 3)), 1);
    assert_eq!(unguarded_loads(|b, counter| b.binary_with(BinaryOp::Xor, counter, 3)), 0);
}
