//! The loops that a wrong value could keep going, and where such a value could come from.
//!
//! In `while at < n { at += step[i] }`, a zero in `step` would never let the loop end. So `step`
//! *decides* the loop, as does anything that `at`, `n` or `i` is computed from.

use rustc_hash::FxHashMap;

use super::{Graph, Node};
use crate::rewrite::{Table, ends_in_break};
use crate::{
    BinaryOp, CompareOp, Kernel, Label, Memory, Op, ParamId, ParamKind, Space, Stmt, walk,
};

/// A loop of at most this many iterations ends soon enough by itself.
const SHORT_LOOP: i128 = 1024;

/// The buffers whose contents decide how long some loop of a source kernel runs.
pub fn buffers_deciding_loops(kernel: &Kernel) -> Vec<ParamId> {
    let LongLoops { graph, loops, memories, .. } = LongLoops::of(kernel);
    let deciding = graph.inputs_of(loops.iter().map(|long| long.steps));
    let decides = |&id: &ParamId| {
        matches!(kernel.param(id).kind, ParamKind::Buffer { .. })
            && memories.get(&Memory::Param(id)).is_some_and(|&memory| deciding.contains(memory))
    };
    (0..kernel.params.len() as u32).map(ParamId).filter(decides).collect()
}

/// A loop that is not known to be short.
pub(crate) struct LongLoop {
    pub label: Label,
    /// Stands for its number of iterations.
    steps: Node,
}

pub(crate) struct LongLoops<'a> {
    kernel: &'a Kernel,
    definitions: Table<Op>,
    graph: Graph,
    pub loops: Vec<LongLoop>,
    memories: FxHashMap<Memory, Node>,
    /// For each label, whether it is left. All control flow inside it depends on that.
    exits: FxHashMap<Label, Node>,
    /// Stands for all that one item hands to another.
    other_items: Node,
}

impl<'a> LongLoops<'a> {
    pub(crate) fn of(kernel: &'a Kernel) -> Self {
        let (mut graph, definitions) = (Graph::new(kernel), Table::definitions(&kernel.body));
        let [entry, other_items] = [(); 2].map(|()| graph.add_node());
        let (loops, memories, exits) = Default::default();
        let mut this = Self { kernel, definitions, graph, loops, memories, exits, other_items };
        this.block(&kernel.body, entry);
        this
    }

    /// The long loops that another item decides, through memory or a collective.
    pub(crate) fn decided_by_other_items(&self) -> Vec<Label> {
        let decided = self.graph.users_of([self.other_items]);
        let loops = self.loops.iter().filter(|long| decided.contains(long.steps));
        loops.map(|long| long.label).collect()
    }

    fn block(&mut self, block: &[Stmt], control: Node) {
        for statement in block {
            // Stands for all that the statement does.
            let effect = self.graph.add_node();
            self.graph.depend(effect, statement.operands());
            statement.results().iter().for_each(|&value| self.graph.depend(value, [effect]));
            self.access(statement, effect, control);
            match *statement {
                Stmt::Let(_, Op::Get(variable)) => {
                    self.graph.depend(effect, [self.graph.variable(variable)]);
                }
                Stmt::Set(variable, _) => {
                    self.graph.depend(self.graph.variable(variable), [effect, control]);
                }
                Stmt::Break(label) => self.graph.depend(self.exits[&label], [control]),
                _ if statement.sync_scope().is_some() => {
                    self.graph.depend(effect, [self.other_items])
                }
                _ if statement.blocks().next().is_some() => self.nested(statement, effect, control),
                _ => {}
            }
        }
    }

    fn access(&mut self, statement: &Stmt, effect: Node, control: Node) {
        let Some((address, _)) = statement.access(self.kernel) else { return };
        let memory = *self.memories.entry(address.memory).or_insert_with(|| self.graph.add_node());
        if !statement.results().is_empty() {
            self.graph.depend(effect, [memory]);
        }
        if statement.results().is_empty() || statement.is_atomic() {
            let is_private = matches!(address.memory, Memory::Region(id)
                if self.kernel.region(id).space == Space::Private);
            self.graph.depend(memory, [effect, control]);
            self.graph.depend(memory, (!is_private).then_some(self.other_items));
        }
    }

    fn nested(&mut self, statement: &Stmt, operands: Node, control: Node) {
        let [inside, left, steps] = [(); 3].map(|()| self.graph.add_node());
        self.graph.depend(inside, [operands, control, left]);
        self.exits.extend(statement.label().map(|label| (label, left)));
        statement.blocks().for_each(|block| self.block(block, inside));
        let is_long = |_: &Label| statement.is_loop() && !is_short(statement, &self.definitions);
        let Some(label) = statement.label().filter(is_long) else { return };
        self.loops.push(LongLoop { label, steps });
        self.graph.depend(steps, [operands]);
        // A jump to a label that is not inside the loop leaves it.
        let mut inner = Vec::new();
        walk(statement.blocks().next().map_or(&[], Vec::as_slice), &mut |each| match *each {
            Stmt::Break(to) if !inner.contains(&to) => self.graph.depend(steps, [self.exits[&to]]),
            _ => inner.extend(each.label()),
        });
    }
}

fn is_short(statement: &Stmt, definitions: &Table<Op>) -> bool {
    match statement {
        Stmt::For { start, end, step, .. } => {
            match [*start, *end, *step].map(|bound| definitions.integer(bound)) {
                [Some(start), Some(end), Some(step)] => end - start <= SHORT_LOOP * step,
                _ => false,
            }
        }
        Stmt::Loop { body, .. } => halves_to_zero(body, definitions).is_some(),
        _ => false,
    }
}

/// Recognises `while stride > 0 { ..; stride /= 2 }`, so that a tree reduction needs no vote.
fn halves_to_zero(body: &[Stmt], definitions: &Table<Op>) -> Option<()> {
    let test = body.iter().position(|statement| !matches!(statement, Stmt::Let(..)))?;
    let Stmt::If { condition, then, otherwise } = &body[test] else { return None };
    let (Op::Compare(CompareOp::Lt, floor, stride) | Op::Compare(CompareOp::Ne, stride, floor)) =
        definitions.get(*condition)?
    else {
        return None;
    };
    let variable = body[..test].iter().find_map(|statement| match *statement {
        Stmt::Let(value, Op::Get(variable)) if value == stride => Some(variable),
        _ => None,
    })?;
    let halves = |statement: &Stmt| {
        matches!(*statement, Stmt::Set(target, value) if target == variable
            && matches!(definitions.get(value), Some(Op::Binary(BinaryOp::Shr, of, by))
                if of == stride && matches!(definitions.integer(by), Some(1..8))))
    };
    let mut assignments = 0;
    walk(body, &mut |statement| {
        assignments +=
            usize::from(matches!(*statement, Stmt::Set(target, _) if target == variable));
    });
    let floor = definitions.constant(floor)?;
    let ends_at_zero = floor.bits() == 0 && !floor.scalar().is_signed() && ends_in_break(otherwise);
    (ends_at_zero && assignments == 1 && body.iter().chain(then).any(halves)).then_some(())
}
