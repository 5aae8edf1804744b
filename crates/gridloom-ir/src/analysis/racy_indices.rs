//! Finds the loads that must happen exactly once for a kernel to stay in bounds.
//!
//! In `table[tile[i]]`, the index is loaded, checked and then used. A C compiler assumes that there
//! is no race and that memory is written before it is read. So it may load `tile[i]` again for the
//! use, and get a number that was never checked. The same goes for an integer divisor.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Graph, Node};
use crate::rewrite::Table;
use crate::{Access, BinaryOp, Kernel, Memory, Op, ParamKind, Space, Stmt, Value, walk};

/// The results of the loads from racy memory on which an index or an integer divisor depends.
pub(crate) fn racy_index_loads(kernel: &Kernel) -> FxHashSet<Value> {
    let definitions = Table::definitions(&kernel.body);
    let mut graph = Graph::new(kernel);
    let (mut racy_loads, mut checked) = (Vec::new(), Vec::<Node>::new());
    // A compiler sees through a store and a load of memory that only one item touches.
    let mut contents = FxHashMap::default();
    let mut contents_of =
        |graph: &mut Graph, memory| *contents.entry(memory).or_insert_with(|| graph.add_node());

    walk(&kernel.body, &mut |statement| {
        checked.extend(statement.access(kernel).map(|(address, _)| Node::from(address.index)));
        for &result in statement.results() {
            graph.depend(result, statement.operands());
        }
        match *statement {
            Stmt::Let(value, Op::Load(at)) if is_racy(kernel, at.memory) => racy_loads.push(value),
            Stmt::Let(value, Op::Load(at)) => {
                let contents = contents_of(&mut graph, at.memory);
                graph.depend(value, [contents]);
            }
            Stmt::Store(at, value) => {
                let contents = contents_of(&mut graph, at.memory);
                graph.depend(contents, [value]);
            }
            Stmt::LoadVector(ref values, at) if !is_racy(kernel, at.memory) => {
                let contents = contents_of(&mut graph, at.memory);
                values.iter().for_each(|&value| graph.depend(value, [contents]));
            }
            Stmt::StoreVector(at, ref values) => {
                let contents = contents_of(&mut graph, at.memory);
                graph.depend(contents, values.iter().copied());
            }
            Stmt::Let(value, Op::Get(variable)) => graph.depend(value, [graph.variable(variable)]),
            Stmt::Set(variable, value) => graph.depend(graph.variable(variable), [value]),
            Stmt::Let(value, Op::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor))
                if kernel.type_of(value).is_integer() =>
            {
                checked.push(divisor.into());
            }
            // Whatever an index is compared with may be the bound that keeps it safe.
            Stmt::Let(_, Op::Compare(_, a, b))
                if definitions.constant(a).or(definitions.constant(b)).is_none() =>
            {
                graph.depend(a, [b]);
                graph.depend(b, [a]);
            }
            _ => {}
        }
    });
    let inputs = graph.inputs_of(checked);
    racy_loads.into_iter().filter(|&value| inputs.contains(value.into())).collect()
}

/// Whether another item may write the memory, or it may not have been written at all.
fn is_racy(kernel: &Kernel, memory: Memory) -> bool {
    match memory {
        Memory::Param(id) => matches!(
            kernel.param(id).kind,
            ParamKind::Local { .. } | ParamKind::Buffer { access: Access::ReadWrite, .. }
        ),
        Memory::Region(id) => kernel.region(id).space == Space::Local,
    }
}
