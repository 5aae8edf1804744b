//! Which loads the C makes `volatile`, so that an index is not loaded again after its check.

use gridloom_ir::emit::{Cuda, OpenCl};
use gridloom_ir::{
    Access, BinaryOp, Builder, CompareOp, Memory, NativeQuery, Op, ParamKind, Region, Scalar,
    Space, Type, Value,
};

fn buffer(access: Access) -> ParamKind {
    ParamKind::Buffer { element: Scalar::U32.into(), access, rank: None, windowed: false }
}

/// How many loads are pinned in `output[index] = loaded`, where `loaded` comes from `source`, and
/// `index` makes the index of it and of the item's id.
fn pinned(source: ParamKind, index: fn(&mut Builder, Value, Value) -> Value) -> usize {
    let mut b = Builder::new("test");
    let source = Memory::Param(b.param("source", source));
    let output = Memory::Param(b.param("output", buffer(Access::ReadWrite)));
    let item = b.define(Scalar::U64, Op::Native(NativeQuery::GlobalId, 0));
    let item = b.cast(item, Scalar::U32);
    let loaded = b.load(Scalar::U32, source, item);
    let index = index(&mut b, loaded, item);
    b.store(output, index, loaded);
    let kernel = b.finish();
    let [opencl, cuda] = [OpenCl::default().emit(&kernel), Cuda.emit(&kernel)]
        .map(|code| code.text.matches("volatile").count());
    assert_eq!(opencl, cuda);
    opencl
}

#[test]
fn an_index_is_pinned_only_if_its_memory_may_change_or_be_unwritten() {
    let local = ParamKind::Local { element: Scalar::U32.into() };
    let sources =
        [local, buffer(Access::ReadWrite), buffer(Access::Read), buffer(Access::Disjoint)];
    assert_eq!(sources.map(|source| pinned(source, |_, loaded, _| loaded)), [1, 1, 0, 0]);
}

#[test]
fn mere_data_is_not_pinned() {
    assert_eq!(pinned(buffer(Access::ReadWrite), |_, _, item| item), 0);
}

#[test]
fn an_index_is_followed_through_variables_and_private_arrays() {
    let index = |b: &mut Builder, loaded, item| {
        let ty = Type::Array(Box::new(Scalar::U32.into()), 4);
        let own =
            Memory::Region(b.region(Region { name: "own".into(), ty, space: Space::Private }));
        let variable = b.variable_holding(loaded);
        let held = b.get(variable);
        b.store(own, item, held);
        b.load(Scalar::U32, own, item)
    };
    assert_eq!(pinned(buffer(Access::ReadWrite), index), 1);
}

#[test]
fn bounds_and_divisors_are_pinned() {
    let bound = |b: &mut Builder, loaded, item| {
        b.compare(CompareOp::Lt, item, loaded);
        item
    };
    let divisor = |b: &mut Builder, loaded, item| {
        b.binary(BinaryOp::Div, item, loaded);
        item
    };
    assert_eq!(pinned(buffer(Access::ReadWrite), bound), 1);
    assert_eq!(pinned(buffer(Access::ReadWrite), divisor), 1);
}
