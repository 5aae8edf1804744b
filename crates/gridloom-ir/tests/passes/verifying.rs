use gridloom_ir::analysis::{Stage, verify};

use super::*;

#[track_caller]
fn assert_breaks(rule: &str, body: impl FnOnce(&mut Builder)) {
    let message = verify(&kernel(body), Stage::Source).unwrap_err().to_string();
    assert!(message.contains(rule), "{message}");
}

#[test]
fn each_broken_invariant_is_named() {
    assert_breaks("outside its scope", |b| {
        let mut inner = None;
        b.repeat(|b, _| inner = Some(b.n()));
        b.unary(UnaryOp::Not, inner.unwrap());
    });
    assert_breaks("not fresh", |b| {
        let n = b.n();
        b.push(Stmt::Let(n, Op::Len(INPUT)));
    });
    assert_breaks("outside its label", |b| {
        let label = b.fresh_label();
        b.push(Stmt::Break(label));
    });
    assert_breaks("types do not match", |b| {
        let (wide, narrow) = (b.n(), b.constant(1u32));
        b.binary(BinaryOp::Add, wide, narrow);
    });
    assert_breaks("read-only", |b| {
        let zero = b.constant(0u32);
        b.store(Memory::Param(INPUT), zero, zero);
    });
    assert_breaks("the other stage", |b| {
        b.define(Scalar::U64, Op::Native(NativeQuery::LocalId, 0));
    });
}
