//! Lays the items' copies of each private scalar side by side, so that an index which they share
//! makes one vector access.
//!
//! Without barriers only one strip is alive at a time, and needs copies for its lanes alone.

use std::mem;

use gridloom_ir::{BinaryOp, NativeQuery, Op, Scalar, SubgroupQuery, Value};

use super::{Area, Memories, Node, Tree};

/// The copies of each scalar, for a group with barriers. A collective may write a vector too many.
pub fn slots_per_scalar(group: [usize; 3]) -> usize {
    group.iter().product::<usize>().next_multiple_of(16) + 16
}

/// `group` is given if the kernel has barriers.
pub fn run(tree: &mut Tree, memories: &Memories, group: Option<[usize; 3]>) {
    if memories.private_bytes() == 0 {
        return;
    }
    let (mut body, rest) = (Vec::new(), mem::take(&mut tree.body));
    let mut define = |op| tree.define(&mut body, Scalar::U64, op);
    let [copies, item] = match group {
        None => {
            [SubgroupQuery::Size, SubgroupQuery::LaneId].map(|query| define(Op::Subgroup(query)))
        }
        Some(group) => {
            let mut item = define(Op::Constant(0u64.into()));
            for dimension in (0..3).rev() {
                let size = define(Op::Constant(group[usize::from(dimension)].into()));
                let (before, id) = (
                    define(Op::Binary(BinaryOp::Mul, item, size)),
                    define(Op::Native(NativeQuery::LocalId, dimension)),
                );
                item = define(Op::Binary(BinaryOp::Add, before, id));
            }
            [define(Op::Constant(slots_per_scalar(group).into())), item]
        }
    };
    append(tree, memories, [copies, item], rest, &mut body);
    tree.body = body;
}

fn append(
    tree: &mut Tree,
    memories: &Memories,
    [copies, item]: [Value; 2],
    block: Vec<Node>,
    out: &mut Vec<Node>,
) {
    for mut node in block {
        for inner in node.blocks_mut() {
            append(tree, memories, [copies, item], mem::take(inner), inner);
        }
        if let Node::Let(_, Op::Load(address)) | Node::Store(address, _) = &mut node
            && let Area::Private(_) = memories.area(address.memory)
        {
            let index = tree.define(out, Scalar::U64, Op::Cast(address.index));
            let first = tree.define(out, Scalar::U64, Op::Binary(BinaryOp::Mul, index, copies));
            address.index = tree.define(out, Scalar::U64, Op::Binary(BinaryOp::Add, first, item));
        }
        out.push(node);
    }
}
