//! Chooses what the registers hold as a block starts, and makes each edge to it agree.

use std::cmp::Reverse;
use std::mem;

use super::liveness::operands_in_registers;
use super::registers::{CLASSES, Registers, class_of};
use super::{Allocator, Arrival, Move, OpenLoop};
use crate::machine::{Block, Edge, Reg, Source};
use crate::target::Place;

impl Allocator<'_> {
    /// Starts the current block, if anything leads to it.
    pub(super) fn enter(&mut self) -> bool {
        let (function, arrivals) = (self.function, mem::take(&mut self.arrivals[self.block]));
        let Some(likeliest) = arrivals.iter().min_by_key(|it| function.blocks[it.from].is_cold)
        else {
            return false;
        };
        let block = &function.blocks[self.block];
        self.loops.retain(|open| open.span.contains(&self.position));
        self.registers = likeliest.registers.clone();
        for physical in self.registers.taken.iter() {
            if !self.is_live_into(self.block, self.registers.value(physical)) {
                self.registers.taken.remove(physical);
            }
        }
        let newcomers =
            block.loop_end.map(|last| self.keep_what_a_loop_needs(last)).unwrap_or_default();

        // First each parameter takes its argument's register, if that is free. Then the rest choose.
        let args = &function.blocks[likeliest.from].exit.edges[likeliest.edge].args;
        let mut others = Vec::new();
        for (&param, &arg) in block.params.iter().zip(args) {
            match likeliest
                .registers
                .find(arg)
                .filter(|&physical| self.free(param).contains(physical))
            {
                Some(physical) => self.registers.put(physical, param, false),
                None => others.push(param),
            }
        }
        for (reg, is_saved) in others
            .into_iter()
            .map(|it| (it, false))
            .chain(newcomers.into_iter().map(|it| (it, true)))
        {
            let free = self.free(reg);
            if let Some(physical) =
                self.wanted_by(reg).filter(|&it| free.contains(it)).or(free.first())
            {
                self.registers.put(physical, reg, is_saved);
            }
        }
        for physical in self.registers.taken.iter() {
            self.latest[self.registers.value(physical).0 as usize] = Some(physical);
        }
        let registers = self.registers.clone();
        if let Some(last) = block.loop_end {
            block
                .params
                .iter()
                .for_each(|&param| self.wanted[param.0 as usize] = registers.find(param));
            let span = self.liveness.span(self.block, last);
            self.loops.push(OpenLoop { head: self.block, span, registers: registers.clone() });
        }
        arrivals.iter().for_each(|arrival| self.connect(arrival, &registers));
        true
    }

    /// Ends the current block.
    pub(super) fn leave(&mut self) {
        for (position, edge) in self.function.blocks[self.block].exit.edges.iter().enumerate() {
            let arrival =
                Arrival { from: self.block, edge: position, registers: self.registers.clone() };
            if let Some(open) = self.loops.iter().find(|open| open.head == edge.to) {
                self.connect(&arrival, &open.registers.clone());
                continue;
            }
            for (param, &arg) in self.function.blocks[edge.to].params.iter().zip(&edge.args) {
                self.wanted[param.0 as usize] = self.wanted_by(*param).or(self.find(arg));
            }
            self.arrivals[edge.to].push(arrival);
        }
    }

    fn is_live_into(&self, block: usize, reg: Reg) -> bool {
        let position = *self.liveness.span(block, block).start();
        self.liveness.start(reg) < position && position < self.liveness.end(reg)
    }

    /// Reserves registers for the values that the loop starting here defines. The rest go to the
    /// older values that it uses most. Returns those older values that must be loaded first.
    fn keep_what_a_loop_needs(&mut self, last: usize) -> Vec<Reg> {
        let (function, span) = (self.function, self.liveness.span(self.block, last));
        let hot = || function.blocks[self.block..=last].iter().filter(|block| !block.is_cold);
        let insts = hot().flat_map(|block| block.insts.iter().chain(&block.exit.test));
        let used = insts.flat_map(|inst| operands_in_registers(inst, function, self.target));
        let held = self.registers.taken.iter().map(|physical| self.registers.value(physical));
        let mut older: Vec<_> =
            used.chain(held).filter(|&reg| self.liveness.start(reg) < self.position).collect();
        older.sort_unstable();
        older.dedup();
        older.sort_by_cached_key(|&reg| Reverse(self.liveness.weight(reg, &span)));

        let pressure = self.pressure(hot(), last);
        let mut room: [_; CLASSES] =
            std::array::from_fn(|class| self.usable[class].len().saturating_sub(pressure[class]));
        for (class, room) in room.iter_mut().enumerate() {
            // Those that stay in memory need a register now and then.
            let of_class = older.iter().filter(|&&reg| class_of(function.kind(reg)) == class);
            *room = room.saturating_sub(usize::from(of_class.count() > *room));
        }
        older.retain(|&reg| {
            let (room, held) = (&mut room[class_of(function.kind(reg))], self.registers.find(reg));
            let stays = mem::replace(room, room.saturating_sub(1)) > 0;
            held.into_iter()
                .filter(|_| !stays)
                .for_each(|physical| self.registers.taken.remove(physical));
            stays && held.is_none()
        });
        older
    }

    /// For each class, the most values that some blocks of this loop define and that are live at once.
    fn pressure<'b>(
        &self,
        blocks: impl Iterator<Item = &'b Block>,
        last: usize,
    ) -> [usize; CLASSES] {
        let length = (self.liveness.span(self.block, last).end() - self.position) as usize + 1;
        let mut changes = vec![[0isize; CLASSES]; length + 1];
        for block in blocks {
            for reg in
                block.params.iter().copied().chain(block.insts.iter().filter_map(|inst| inst.out))
            {
                let class = class_of(self.function.kind(reg));
                changes[(self.liveness.start(reg) - self.position) as usize][class] += 1;
                changes[length.min((self.liveness.end(reg) - self.position) as usize)][class] -= 1;
            }
        }
        std::array::from_fn(|class| {
            let live = changes
                .iter()
                .scan(0, |live, change| Some(mem::replace(live, *live + change[class])));
            live.max().unwrap_or(0) as usize
        })
    }

    /// Finds the moves that take an edge's values to where its block expects them.
    fn connect(&mut self, Arrival { from, edge, registers: before }: &Arrival, after: &Registers) {
        let (function, mut moves) = (self.function, Vec::new());
        let Edge { to: block, args } = &function.blocks[*from].exit.edges[*edge];
        let params = &function.blocks[*block].params;
        for physical in before.taken.without(before.saved).iter() {
            let reg = before.value(physical);
            let stays = if after.holds(physical, reg) { Some(physical) } else { after.find(reg) };
            if self.is_live_into(*block, reg) && stays.is_none_or(|it| after.saved.contains(it)) {
                moves.push(Move {
                    kind: function.kind(reg),
                    to: self.home_for(reg),
                    from: physical.place(),
                });
            }
        }
        let mut pass = |this: &mut Self, reg: Reg, to, arg: Reg| {
            // A value with no place is undefined, or is not defined on this way and never used.
            let from = match function.source(arg) {
                Source::Frame => Some(Place::General(this.target.frame())),
                _ => before
                    .find(arg)
                    .map(|physical| physical.place())
                    .or_else(|| this.homes.find(arg)),
            };
            moves.extend(from.filter(|&from| from != to).map(|from| Move {
                kind: function.kind(reg),
                to,
                from,
            }));
        };
        for physical in after.taken.iter() {
            let reg = after.value(physical);
            if !before.holds(physical, reg) && !params.contains(&reg) {
                pass(self, reg, physical.place(), reg);
            }
        }
        for (&param, &arg) in params.iter().zip(args) {
            let to =
                after.find(param).map_or_else(|| self.home_for(param), |physical| physical.place());
            pass(self, param, to, arg);
        }
        self.blocks[*from].moves[*edge] = moves;
    }
}
