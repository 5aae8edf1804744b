//! Which values and which control flow are the same for all items of a group or a sub-group.
//!
//! Values, variables and stretches of control flow are nodes of one graph. Whatever depends on
//! something that differs between items is taken to differ too. A variable is uniform only if
//! every assignment to it is.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Graph, Node};
use crate::{
    Collective, GridQuery, Kernel, Label, NativeQuery, Op, Scope, SourceLine, Stmt, SubgroupQuery,
    Variable,
};

/// A barrier or collective that some items could miss.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Divergence {
    what: &'static str,
    scope: Scope,
    at: Option<SourceLine>,
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scope = if self.scope == Scope::Group { "group" } else { "sub-group" };
        write!(f, "{} that only some items of a {scope} may reach", self.what)?;
        if let Some(at) = self.at {
            write!(f, "\n  at {at}")?;
        }
        write!(
            f,
            "\n  each condition, loop bound and early exit that leads to it must be the same \
             for the whole {scope}"
        )
    }
}

/// Finds the first barrier or collective of a source kernel whose control flow is not uniform.
pub fn check_uniformity(kernel: &Kernel) -> Result<(), Divergence> {
    let Uniformity { graph, per_item, per_subgroup, sync_points, .. } = Uniformity::of(kernel);
    if sync_points.is_empty() {
        return Ok(());
    }
    let in_subgroup = graph.users_of([per_item]);
    let in_group = graph.users_of([per_item, per_subgroup]);
    let diverges = |(control, point): &(Node, Divergence)| match point.scope {
        Scope::Subgroup => in_subgroup.contains(*control),
        _ => in_group.contains(*control),
    };
    sync_points.into_iter().find(diverges).map_or(Ok(()), |(_, divergence)| Err(divergence))
}

pub(crate) struct Uniformity<'a> {
    kernel: &'a Kernel,
    graph: Graph,
    /// Stands for all that differs between any two items.
    per_item: Node,
    /// Stands for all that differs between sub-groups.
    per_subgroup: Node,
    /// Each barrier or collective, with the control flow that leads to it.
    sync_points: Vec<(Node, Divergence)>,
    /// The control flow at the top of each loop.
    loops: Vec<(Label, Node)>,
    /// The control flow that leads to each assignment.
    assignments: Vec<(Variable, Node)>,
    mark: Option<SourceLine>,
}

/// The labels that a block may break to, each with the control flow that decides whether it does.
type Exits = Vec<(Label, Node)>;

impl<'a> Uniformity<'a> {
    pub(crate) fn of(kernel: &'a Kernel) -> Self {
        let mut graph = Graph::new(kernel);
        let [per_item, per_subgroup, entry] = [(); 3].map(|()| graph.add_node());
        let (sync_points, loops, assignments, mark) = Default::default();
        let mut this =
            Self { kernel, graph, per_item, per_subgroup, sync_points, loops, assignments, mark };
        this.block(&kernel.body, entry);
        this
    }

    /// The loops that a whole group or sub-group must leave together, because they hold a barrier
    /// or a collective or because they decide whether one is reached.
    pub(crate) fn shared_loops(&self) -> FxHashMap<Label, Scope> {
        let mut shared = FxHashMap::default();
        for scope in [Scope::Subgroup, Scope::Group] {
            let sync_points = self.sync_points.iter().filter(|(_, point)| point.scope == scope);
            let deciding = self.graph.inputs_of(sync_points.map(|&(control, _)| control));
            let loops = self.loops.iter().filter(|&&(_, top)| deciding.contains(top));
            shared.extend(loops.map(|&(label, _)| (label, scope)));
        }
        shared
    }

    /// The variables with an assignment that only some items of a sub-group may reach.
    pub(crate) fn divergently_assigned(&self) -> FxHashSet<Variable> {
        let divergent = self.graph.users_of([self.per_item]);
        let partial = self.assignments.iter().filter(|&&(_, control)| divergent.contains(control));
        partial.map(|&(variable, _)| variable).collect()
    }

    fn block(&mut self, block: &[Stmt], mut control: Node) -> Exits {
        let mut exits = Exits::new();
        for statement in block {
            for (label, taken) in self.statement(statement, control) {
                // What follows is run only by the items that did not leave.
                control = self.join([control, taken]);
                exits.retain(|&(earlier, _)| earlier != label);
                exits.push((label, control));
            }
        }
        exits
    }

    fn statement(&mut self, statement: &Stmt, control: Node) -> Exits {
        if let Some(scope) = statement.sync_scope() {
            let what = if *statement == Stmt::Barrier { "a barrier" } else { "a collective" };
            self.sync_points.push((control, Divergence { what, scope, at: self.mark }));
        }
        match *statement {
            Stmt::Mark(line) => self.mark = Some(line),
            Stmt::Break(label) => return vec![(label, control)],
            Stmt::Let(value, op) => self.define(value.into(), op),
            Stmt::LoadVector(ref values, address) => {
                values.iter().for_each(|&value| self.define(value.into(), Op::Load(address)));
            }
            Stmt::Set(variable, value) => {
                self.graph.depend(self.graph.variable(variable), [value.into(), control]);
                self.assignments.push((variable, control));
            }
            Stmt::For { counter, start, step, .. } => self.graph.depend(counter, [start, step]),
            _ => {}
        }
        if statement.blocks().next().is_some() { self.nested(statement, control) } else { vec![] }
    }

    fn nested(&mut self, statement: &Stmt, control: Node) -> Exits {
        let inside = self.join([control]);
        self.graph.depend(inside, statement.operands());
        let mut exits: Exits = statement.blocks().flat_map(|b| self.block(b, inside)).collect();
        if let Some(label) = statement.label() {
            if statement.is_loop() {
                // An item that leaves misses all of the next iteration.
                self.graph.depend(inside, exits.iter().map(|&(_, taken)| taken));
                self.loops.push((label, inside));
            }
            exits.retain(|&(target, _)| target != label);
        }
        exits
    }

    fn define(&mut self, value: Node, op: Op) {
        let source = match op {
            Op::Collective(Scope::Group, Collective::Reduce(_), _) | Op::Broadcast(..) => return,
            Op::Get(variable) => self.graph.variable(variable),
            Op::Collective(Scope::Subgroup, Collective::Reduce(_), _)
            | Op::Ballot(_)
            | Op::Subgroup(SubgroupQuery::Id | SubgroupQuery::Size) => self.per_subgroup,
            Op::Grid(GridQuery::GlobalId | GridQuery::LocalId, _)
            | Op::Native(NativeQuery::GlobalId | NativeQuery::LocalId, _)
            | Op::InRange
            | Op::ItemNumber
            | Op::Subgroup(SubgroupQuery::LaneId) => self.per_item,
            _ if self.kernel.is_pure(op) => return self.graph.depend(value, op.operands()),
            _ => self.per_item,
        };
        self.graph.depend(value, [source]);
    }

    fn join<const N: usize>(&mut self, inputs: [Node; N]) -> Node {
        let node = self.graph.add_node();
        self.graph.depend(node, inputs);
        node
    }
}
