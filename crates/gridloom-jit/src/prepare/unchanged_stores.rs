//! Drops the store of a value to where it was loaded from, as when a struct is read whole, changed
//! in part and written back.

use gridloom_ir::rewrite::Table;
use gridloom_ir::{Address, BinaryOp, Block, Kernel, Op, Stmt, Value, walk};

/// The most loads that are remembered, and the most terms that an index is split into.
const REACH: usize = 64;

pub fn run(kernel: &mut Kernel) {
    let (definitions, mut body) =
        (Table::definitions(&kernel.body), std::mem::take(&mut kernel.body));
    sweep(kernel, &definitions, &mut body);
    kernel.body = body;
}

fn sweep(kernel: &Kernel, definitions: &Table<Op>, block: &mut Block) {
    // The loads whose memory still holds what they gave.
    let mut loads: Vec<(Address, Value)> = Vec::new();
    block.retain_mut(|statement| {
        statement.blocks_mut().for_each(|inner| sweep(kernel, definitions, inner));
        match *statement {
            Stmt::Let(value, Op::Load(from))
                if loads.len() < REACH && !kernel.is_read_only(from.memory) =>
            {
                loads.push((from, value))
            }
            Stmt::Store(to, value)
                if loads.iter().any(|&(from, loaded)| {
                    loaded == value && Address { site: to.site, ..from } == to
                }) =>
            {
                return false;
            }
            _ if loads.is_empty() => {}
            _ => walk(std::slice::from_ref(statement), &mut |inner| match inner.access(kernel) {
                _ if inner.sync_scope().is_some() => loads.clear(),
                Some((to, scalar)) if !matches!(inner, Stmt::Let(_, Op::Load(_))) => {
                    loads.retain(|&(from, loaded)| {
                        let are_alike = kernel.type_of(loaded).size() == scalar.size()
                            && kernel.type_of(from.index) == kernel.type_of(to.index);
                        from.memory != to.memory
                            || (are_alike && differ(definitions, from.index, to.index))
                    })
                }
                _ => {}
            }),
        }
        true
    });
}

/// Whether two indices are sums of the same terms, but for different constants.
fn differ(definitions: &Table<Op>, a: Value, b: Value) -> bool {
    let [(a_terms, a_constant), (b_terms, b_constant)] = [a, b].map(|index| {
        let (mut pending, mut terms, mut constant) = (vec![index], Vec::new(), 0u32);
        while let Some(term) = pending.pop() {
            match definitions.get(term) {
                Some(Op::Constant(known)) => constant = constant.wrapping_add(known.bits() as u32),
                Some(Op::Binary(BinaryOp::Add, x, y)) if pending.len() + terms.len() < REACH => {
                    pending.extend([x, y])
                }
                _ => terms.push(term),
            }
        }
        terms.sort_unstable();
        (terms, constant)
    });
    a_terms == b_terms && a_constant != b_constant
}
