//! Finds how long each value and variable must keep its slot.
//!
//! Positions count statements from 1, each before those inside it. The end of a loop's body has a
//! position of its own.

use gridloom_ir::{Kernel, Memory, Op, Stmt, Value, Variable};
use rustc_hash::FxHashMap;

/// When a value or a variable is in use.
#[derive(Clone, Copy, Default)]
struct Life {
    first: u32,
    last: u32,
    /// The outermost loop that uses it but does not define it, of those that use it last.
    carried_by: Option<usize>,
}

#[derive(Clone, Default)]
struct VariableUse {
    life: Life,
    /// The block that sets it before anything reads it, and outside which nothing uses it.
    home: Option<usize>,
    /// The position and the block of each assignment.
    sets: Vec<(u32, usize)>,
}

/// The lives of a kernel's values and variables.
pub struct Liveness {
    values: Vec<Life>,
    uses: Vec<u32>,
    variables: Vec<VariableUse>,
    /// The variable whose slot each value can share.
    aliases: Vec<Option<Variable>>,
    /// For each memory that is written, whether an item may write to it more than once.
    rewritten: FxHashMap<Memory, bool>,
    /// The last position of each block. Block 0 is the kernel's body.
    block_ends: Vec<u32>,
}

/// What is known part of the way through a kernel.
#[derive(Default)]
struct Progress {
    position: u32,
    /// The position and the block of each enclosing loop, outermost first.
    loops: Vec<(u32, usize)>,
    gets: Vec<(Value, Variable)>,
}

impl Progress {
    fn touch(&self, life: &mut Life) {
        life.last = self.position;
        let carrier = self.loops.iter().find(|(start, _)| *start > life.first);
        life.carried_by = carrier.map(|(_, block)| *block).or(life.carried_by);
    }
}

impl Liveness {
    pub fn of(kernel: &Kernel) -> Self {
        let mut liveness = Self {
            values: vec![Life::default(); kernel.values.len()],
            uses: vec![0; kernel.values.len()],
            variables: vec![VariableUse::default(); kernel.variables.len()],
            aliases: vec![None; kernel.values.len()],
            rewritten: FxHashMap::default(),
            block_ends: Vec::new(),
        };
        let mut progress = Progress::default();
        liveness.visit(&kernel.body, &mut progress);
        liveness.settle(&progress.gets);
        liveness
    }

    fn visit(&mut self, statements: &[Stmt], progress: &mut Progress) {
        let block = self.block_ends.len();
        self.block_ends.push(0);
        for statement in statements {
            progress.position += 1;
            let position = progress.position;
            let born = Life { first: position, last: position, carried_by: None };
            self.use_values(&statement.operands(), progress);
            if let Stmt::Store(address, _)
            | Stmt::Let(_, Op::Atomic(_, address, _) | Op::CompareExchange(address, ..)) =
                statement
            {
                let rewritten = self.rewritten.entry(address.memory);
                rewritten.and_modify(|again| *again = true).or_insert(!progress.loops.is_empty());
            }
            match *statement {
                Stmt::Let(value, op) => {
                    self.values[value.0 as usize] = born;
                    if let Op::Get(variable) = op {
                        progress.touch(&mut self.variables[variable.0 as usize].life);
                        progress.gets.push((value, variable));
                    }
                }
                Stmt::Set(variable, _) => {
                    let variable = &mut self.variables[variable.0 as usize];
                    if variable.life.last == 0 {
                        (variable.life, variable.home) = (born, Some(block));
                    }
                    progress.touch(&mut variable.life);
                    variable.sets.push((position, block));
                }
                Stmt::Loop { ref body, .. } => self.visit_loop(body, progress),
                Stmt::For { counter, end, step, ref body, .. } => {
                    self.values[counter.0 as usize] = born;
                    self.visit_loop(body, progress);
                    self.use_values(&[counter, end, step], progress);
                }
                _ => statement.blocks().for_each(|inner| self.visit(inner, progress)),
            }
        }
        self.block_ends[block] = progress.position;
    }

    fn visit_loop(&mut self, body: &[Stmt], progress: &mut Progress) {
        let block = self.block_ends.len();
        progress.loops.push((progress.position, block));
        self.visit(body, progress);
        progress.loops.pop();
        progress.position += 1;
        self.block_ends[block] = progress.position;
    }

    fn use_values(&mut self, values: &[Value], progress: &Progress) {
        for value in values {
            self.uses[value.0 as usize] += 1;
            progress.touch(&mut self.values[value.0 as usize]);
        }
    }

    fn settle(&mut self, gets: &[(Value, Variable)]) {
        let ends = &self.block_ends;
        let variables = self.variables.iter_mut().map(|variable| {
            variable.home = variable.home.filter(|home| variable.life.last <= ends[*home]);
            if variable.home.is_none() && variable.life.last > 0 {
                variable.life.last = u32::MAX;
            }
            &mut variable.life
        });
        for life in variables.chain(&mut self.values) {
            life.last = life.last.max(life.carried_by.map_or(0, |block| ends[block]));
        }
        for &(value, variable) in gets {
            let Life { first, last, .. } = self.values[value.0 as usize];
            let usage = &mut self.variables[variable.0 as usize];
            let next_set = usage.sets.partition_point(|(position, _)| *position < first);
            if usage.sets.get(next_set).is_none_or(|(position, _)| *position >= last) {
                self.aliases[value.0 as usize] = Some(variable);
                usage.life.last = usage.life.last.max(last);
            }
        }
    }

    pub fn last_use(&self, value: Value) -> u32 {
        self.values[value.0 as usize].last
    }

    pub fn uses(&self, value: Value) -> u32 {
        self.uses[value.0 as usize]
    }

    /// The variable that a value was read from, if it does not change while the value is live.
    pub fn alias(&self, value: Value) -> Option<Variable> {
        self.aliases[value.0 as usize]
    }

    /// Whether what a store leaves in this memory stays there until the item ends.
    pub fn is_written_once(&self, memory: Memory) -> bool {
        self.rewritten.get(&memory) == Some(&false)
    }

    pub fn last_access(&self, variable: Variable) -> u32 {
        self.variables[variable.0 as usize].life.last
    }

    /// Whether some lane might read the variable before setting it.
    pub fn needs_zeroing(&self, variable: Variable) -> bool {
        self.last_access(variable) == u32::MAX
    }

    /// Whether the lanes that skip the assignment at `position` never read the variable's value.
    pub fn is_set_for_all(&self, variable: Variable, position: u32) -> bool {
        let VariableUse { life, home, sets } = &self.variables[variable.0 as usize];
        let (_, block) = sets[sets.partition_point(|(earlier, _)| *earlier < position)];
        // Lanes that skip part of a block next run beyond its end.
        block == home.unwrap_or(0) || life.last <= self.block_ends[block]
    }
}
