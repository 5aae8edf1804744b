use gridloom_ir::analysis::check_uniformity;

use super::*;

type Source = fn(&mut Builder) -> Value;

const UNIFORM: [Source; 4] = [
    |b| b.n(),
    |b| b.grid(GridQuery::GroupId),
    |b| {
        let n = b.n();
        b.read(INPUT, n)
    },
    |b| {
        let lane = b.grid(GridQuery::LocalId);
        b.define(Scalar::U64, Op::Collective(Scope::Group, Collective::Reduce(BinaryOp::Add), lane))
    },
];

const DIVERGENT: [Source; 5] = [
    |b| b.grid(GridQuery::LocalId),
    |b| b.define(Scalar::U64, Op::Subgroup(SubgroupQuery::Id)),
    |b| {
        let n = b.n();
        b.read(OUTPUT, n)
    },
    |b| {
        let i = b.grid(GridQuery::GlobalId);
        b.read(INPUT, i)
    },
    |b| {
        let (variable, n) = (b.variable(Scalar::U64), b.n());
        let real = b.define(Scalar::Bool, Op::InRange);
        b.when(real, |b| b.set(variable, n));
        b.get(variable)
    },
];

/// Ways for a value to decide whether a barrier is reached.
const SHAPES: [fn(&mut Builder, Value, Value); 4] = [
    |b, _, test| b.when(test, Builder::barrier),
    |b, value, _| b.count_to(value, |b, _, _| b.barrier()),
    |b, _, test| {
        b.repeat(|b, done| {
            b.barrier();
            b.break_if(test, done);
        });
    },
    |b, value, _| {
        let (steps, n) = (b.variable(Scalar::U64), b.n());
        b.count_to(value, |b, _, _| b.set(steps, n));
        let steps = b.get(steps);
        b.count_to(steps, |b, _, _| b.barrier());
    },
];

fn with_value(source: Source, then: impl FnOnce(&mut Builder, Value, Value)) -> Kernel {
    kernel(|b| {
        let value = source(b);
        let test = b.compare_with(CompareOp::Lt, value, 3);
        then(b, value, test);
    })
}

#[test]
fn a_barrier_may_depend_on_uniform_values_only() {
    for shape in SHAPES {
        for source in UNIFORM {
            assert_eq!(check_uniformity(&with_value(source, shape)), Ok(()));
        }
        for source in DIVERGENT {
            let message = check_uniformity(&with_value(source, shape)).unwrap_err().to_string();
            assert!(message.starts_with("a barrier") && message.contains("kernel.rs:7:5"));
        }
    }
}

#[test]
fn an_early_exit_affects_only_the_rest_of_its_scope() {
    let accepts = |barrier_at: usize| {
        let kernel = with_value(DIVERGENT[0], |b, _, test| {
            let label = b.fresh_label();
            let mut body = b.block(|b| b.break_if(test, label));
            if barrier_at < 2 {
                body.insert(barrier_at, Stmt::Barrier);
            }
            b.push(Stmt::Scope { label, body });
            b.barrier();
        });
        check_uniformity(&kernel).is_ok()
    };
    assert_eq!([0, 1, 2].map(accepts), [true, false, true]);
}

#[test]
fn a_sub_group_operation_needs_only_its_sub_group_to_agree() {
    let accepts = |source| {
        let ballot = |b: &mut Builder, _, test| {
            b.when(test, |b| _ = b.define(Scalar::U64, Op::Ballot(test)));
        };
        check_uniformity(&with_value(source, ballot)).is_ok()
    };
    assert_eq!([DIVERGENT[0], DIVERGENT[1]].map(accepts), [false, true]);
}
