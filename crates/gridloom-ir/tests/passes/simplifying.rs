use gridloom_ir::analysis::Features;

use super::*;

fn checks(body: impl FnOnce(&mut Builder)) -> usize {
    count(&simplified(body), |statement| matches!(statement, Stmt::Check { .. }))
}

#[test]
fn an_inlined_helper_leaves_only_its_arithmetic() {
    let kernel = simplified(|b| {
        let i = b.grid(GridQuery::GlobalId);
        let (result, label) = (b.variable(Scalar::U32), b.fresh_label());
        let body = b.block(|b| {
            let (first, again) = (b.read(INPUT, i), b.read(INPUT, i));
            let sum = b.binary(BinaryOp::Add, first, again);
            let sixteen = b.constant(16u32);
            let eight = b.binary_with(BinaryOp::Div, sixteen, 2);
            let mean = b.binary(BinaryOp::Div, sum, eight);
            b.binary(BinaryOp::Mul, mean, mean);
            b.set(result, mean);
            b.push(Stmt::Break(label));
        });
        b.push(Stmt::Scope { label, body });
        let result = b.get(result);
        b.write(i, result);
    });
    insta::assert_snapshot!(kernel);
}

#[test]
fn writable_memory_is_loaded_each_time() {
    let kernel = simplified(|b| {
        let (i, n) = (b.grid(GridQuery::GlobalId), b.n());
        for _ in 0..2 {
            let value = b.read(OUTPUT, i);
            b.write(n, value);
        }
    });
    assert_eq!(count(&kernel, |statement| matches!(statement, Stmt::Let(_, Op::Load(_)))), 2);
}

#[test]
fn checks_go_only_where_they_cannot_fail() {
    let in_loop = |beyond| {
        checks(|b| {
            let len = b.define(Scalar::U64, Op::Len(OUTPUT));
            b.count_to(len, |b, i, _| {
                let index = b.binary_with(BinaryOp::Add, i, beyond);
                b.write(index, i);
            });
        })
    };
    assert_eq!([in_loop(0), in_loop(1)], [0, 1]);

    let after_return = |op| {
        checks(|b| {
            b.repeat(|b, done| {
                let (i, len) =
                    (b.grid(GridQuery::GlobalId), b.define(Scalar::U64, Op::Len(OUTPUT)));
                let outside = b.compare(op, len, i);
                b.break_if(outside, done);
                b.write(i, i);
            });
        })
    };
    assert_eq!([after_return(CompareOp::Le), after_return(CompareOp::Lt)], [0, 1]);

    let in_tile_of_64 = |group| {
        checks(|b| {
            b.kernel_mut().required_group = Some(vec![group]);
            let lane = b.grid(GridQuery::LocalId);
            let holds = b.compare_with(CompareOp::Lt, lane, 64);
            let site = b.site(Site { kind: SiteKind::Index("tile".into()), at: LINE });
            b.push(Stmt::Check { holds, site, details: Default::default() });
        })
    };
    assert_eq!([in_tile_of_64(64), in_tile_of_64(65)], [0, 1]);
}

#[test]
fn an_f64_literal_that_folds_away_needs_no_f64() {
    let needs_f64 = |operand: fn(&mut Builder) -> Value| {
        let kernel = simplified(|b| {
            let (i, operand) = (b.grid(GridQuery::GlobalId), operand(b));
            let wide = b.cast(operand, Scalar::F64);
            let root = b.unary(UnaryOp::Sqrt, wide);
            b.write(i, root);
        });
        Features::of(&kernel).f64
    };
    assert_eq!([needs_f64(|b| b.constant(2.0f64)), needs_f64(|b| b.n())], [false, true]);
}

#[test]
fn a_variable_that_only_shrinks_stays_within_its_start() {
    let after = |change| {
        checks(|b| {
            let start = b.constant(128u64);
            let stride = b.variable_holding(start);
            b.repeat(|b, _| {
                let held = b.get(stride);
                let holds = b.compare_with(CompareOp::Le, held, 128);
                let site = b.site(Site { kind: SiteKind::Assertion("small".into()), at: LINE });
                b.push(Stmt::Check { holds, site, details: Default::default() });
                let changed = b.binary_with(change, held, 1);
                b.set(stride, changed);
            });
        })
    };
    assert_eq!([BinaryOp::Shr, BinaryOp::Add].map(after), [0, 1]);
}
