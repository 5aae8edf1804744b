//! Gives each value a register, in one pass over the blocks.
//!
//! When registers run out, the value whose next use is farthest goes to memory. A block starts with
//! the registers of its most likely predecessor, and the other edges to it move their values to
//! match (`edges`). So cold code may use every register, and costs the rest nothing.

mod edges;
mod homes;
mod liveness;
mod registers;

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use self::homes::Homes;
use self::liveness::{Liveness, immediate};
use self::registers::{CLASSES, Physical, Registers, Set, class_of};
use crate::machine::{Function, Inst, Kind, Op, Reg, Source};
use crate::target::{Place, Target};

#[derive(Clone, Copy)]
pub struct Move {
    pub kind: Kind,
    pub to: Place,
    pub from: Place,
}

pub enum Step {
    Move(Move),
    Run(Inst<Place>),
}

/// The counterpart of a [`Block`](crate::machine::Block).
#[derive(Default)]
pub struct Placed {
    pub steps: Vec<Step>,
    pub test: Option<Inst<Place>>,
    /// For each edge, moves that all read before any writes.
    pub moves: [Vec<Move>; 2],
}

pub struct Allocation {
    pub blocks: Vec<Placed>,
    pub constants: Vec<u8>,
    /// The bytes above the frame's address that are in use.
    pub frame_bytes: usize,
    /// A slot with room for a vector, which no value has.
    pub spare: Place,
}

/// An edge whose moves wait for the block that it leads to.
struct Arrival {
    from: usize,
    edge: usize,
    registers: Registers,
}

struct OpenLoop {
    head: usize,
    span: RangeInclusive<u32>,
    /// As each iteration starts.
    registers: Registers,
}

struct Allocator<'a> {
    function: &'a Function,
    target: &'a dyn Target,
    usable: [Set; CLASSES],
    liveness: Liveness,
    homes: Homes<'a>,
    blocks: Vec<Placed>,
    arrivals: Vec<Vec<Arrival>>,
    loops: Vec<OpenLoop>,
    block: usize,
    position: u32,
    registers: Registers,
    /// For each value, the register that it was last put in.
    latest: Vec<Option<Physical>>,
    /// For each value, a parameter that it is passed to.
    passed_to: Vec<Option<Reg>>,
    /// For each parameter, the register that it has or is likely to get.
    wanted: Vec<Option<Physical>>,
}

pub fn run(function: &Function, target: &dyn Target) -> Allocation {
    let values = function.kinds.len();
    let mut this = Allocator {
        function,
        target,
        usable: std::array::from_fn(|class| Set::of(class, target.registers()[class])),
        liveness: Liveness::of(function, target),
        homes: Homes::new(function, target.vector_bytes()),
        blocks: function.blocks.iter().map(|_| Placed::default()).collect(),
        arrivals: function.blocks.iter().map(|_| Vec::new()).collect(),
        loops: Vec::new(),
        block: 0,
        position: 0,
        registers: Registers::default(),
        latest: vec![None; values],
        passed_to: vec![None; values],
        wanted: vec![None; values],
    };
    for edge in function.blocks.iter().flat_map(|block| &block.exit.edges) {
        for (arg, &param) in edge.args.iter().zip(&function.blocks[edge.to].params) {
            this.passed_to[arg.0 as usize] = Some(param);
        }
    }
    for (number, block) in function.blocks.iter().enumerate() {
        (this.block, this.position) = (number, *this.liveness.span(number, number).start());
        if number > 0 && !this.enter() {
            continue;
        }
        for inst in &block.insts {
            let inst = this.instruction(inst);
            this.blocks[number].steps.push(Step::Run(inst));
        }
        this.blocks[number].test = block.exit.test.as_ref().map(|test| this.instruction(test));
        this.leave();
    }
    let spare = Place::Frame(this.homes.new_slot(Kind::Vector));
    let Homes { constants, frame_bytes, .. } = this.homes;
    Allocation { blocks: this.blocks, constants, frame_bytes: frame_bytes as usize, spare }
}

impl Allocator<'_> {
    fn find(&self, reg: Reg) -> Option<Physical> {
        self.latest[reg.0 as usize].filter(|&physical| self.registers.holds(physical, reg))
    }

    fn put(&mut self, physical: Physical, reg: Reg, is_saved: bool) {
        self.registers.put(physical, reg, is_saved);
        self.latest[reg.0 as usize] = Some(physical);
    }

    fn free(&self, reg: Reg) -> Set {
        self.usable[class_of(self.function.kind(reg))].without(self.registers.taken)
    }

    fn next_use(&self, reg: Reg) -> Option<u32> {
        self.liveness.next_use(reg, self.position, self.function.blocks[self.block].is_cold)
    }

    fn instruction(&mut self, inst: &Inst) -> Inst<Place> {
        self.position += 1;
        let (op, ty, mut args) = (inst.op, inst.ty, inst.args.clone());
        // Only the second operand can stay in memory.
        if op.commutes() && self.find(args[0]).is_none() && self.find(args[1]).is_some() {
            args.swap(0, 1);
        }
        let mut busy = Set::default();
        args.iter().filter_map(|&arg| self.find(arg)).for_each(|physical| busy.insert(physical));
        let mut places = SmallVec::<[Place; 4]>::new();
        for (position, &arg) in args.iter().enumerate() {
            let may_read_memory = !places.iter().any(|place| place.is_memory());
            let accepts = |place: Place| {
                (may_read_memory || !place.is_memory())
                    && self.target.accepts(op, ty, position, place)
            };
            places.push(self.operand(arg, accepts, &mut busy));
        }

        // An operand that ends here can give its register to the result.
        let ending = args.iter().filter(|&&arg| self.liveness.end(arg) <= self.position);
        let mut ending: SmallVec<[Physical; 4]> =
            ending.filter_map(|&arg| self.find(arg)).collect();
        if matches!(op, Op::MulAdd | Op::Choose(_)) {
            ending.reverse();
        }
        let overlaps = !matches!(op, Op::Gather(_));
        ending
            .iter()
            .filter(|_| overlaps)
            .for_each(|&physical| self.registers.taken.remove(physical));
        if op == Op::Call {
            self.registers.taken.iter().for_each(|physical| self.evict(physical));
        }
        let out = inst.out.map(|out| {
            let mut liked = self.wanted_by(out).into_iter().chain(ending.iter().copied());
            let physical = liked.find(|&physical| self.free(out).contains(physical));
            (out, physical.unwrap_or_else(|| self.make_room(out, busy)))
        });
        ending.iter().for_each(|&physical| self.registers.taken.remove(physical));
        if let Some((out, physical)) =
            out.filter(|&(out, _)| self.liveness.end(out) > self.position)
        {
            self.put(physical, out, false);
        }
        Inst { op, ty, out: out.map(|(_, physical)| physical.place()), args: places }
    }

    fn operand(&mut self, reg: Reg, accepts: impl Fn(Place) -> bool, busy: &mut Set) -> Place {
        if *self.function.source(reg) == Source::Frame {
            return Place::General(self.target.frame());
        }
        if let Some(place) = immediate(self.function, reg).filter(|&place| accepts(place)) {
            return place;
        }
        if let Some(physical) = self.find(reg) {
            return physical.place();
        }
        let home = self.homes.find(reg);
        let end = self.loops.last().map_or(u32::MAX, |open| *open.span.end());
        let is_worth_keeping =
            self.free(reg).len() > 1 && self.next_use(reg).is_some_and(|next| next <= end);
        if let Some(home) = home.filter(|&home| !is_worth_keeping && accepts(home)) {
            return home;
        }
        let physical = self.make_room(reg, *busy);
        home.into_iter().for_each(|from| self.copy(reg, physical.place(), from));
        self.put(physical, reg, true);
        busy.insert(physical);
        physical.place()
    }

    fn copy(&mut self, reg: Reg, to: Place, from: Place) {
        self.blocks[self.block].steps.push(Step::Move(Move {
            kind: self.function.kind(reg),
            to,
            from,
        }));
    }

    /// The register of the parameter that a value becomes, by however many steps.
    fn wanted_by(&self, reg: Reg) -> Option<Physical> {
        let params = std::iter::successors(Some(reg), |reg| self.passed_to[reg.0 as usize]);
        params.take(8).find_map(|param| self.wanted[param.0 as usize])
    }

    /// A register for a value, which is none of the `busy` ones unless that is free.
    fn make_room(&mut self, reg: Reg, busy: Set) -> Physical {
        let free = self.free(reg);
        let at_head = self.loops.last().and_then(|open| open.registers.find(reg));
        if let Some(physical) = at_head.filter(|&physical| free.contains(physical)).or(free.first())
        {
            return physical;
        }
        let candidates = self.usable[class_of(self.function.kind(reg))].without(busy).iter();
        let farthest =
            candidates.max_by_key(|&it| (self.needed_at(it), self.registers.saved.contains(it)));
        let physical =
            farthest.expect("an instruction has fewer operands than there are registers");
        self.evict(physical);
        physical
    }

    /// When the value in a register must next be in one.
    fn needed_at(&self, physical: Physical) -> u32 {
        let reg = self.registers.value(physical);
        let next = self.next_use(reg).unwrap_or(u32::MAX);
        match self.loops.last() {
            Some(open)
                if open.registers.holds(physical, reg)
                    && self.liveness.start(reg) < *open.span.start() =>
            {
                next.min(*open.span.end() + 1)
            }
            _ => next,
        }
    }

    fn evict(&mut self, physical: Physical) {
        let reg = self.registers.value(physical);
        if !self.registers.saved.contains(physical) {
            let home = self.home_for(reg);
            self.copy(reg, home, physical.place());
        }
        self.registers.taken.remove(physical);
    }

    fn home_for(&mut self, reg: Reg) -> Place {
        // The next iteration of a loop writes its parameters, after their last use.
        let head = self.loops.iter().find(|open| *open.span.start() == self.liveness.start(reg));
        let until = self.liveness.end(reg).max(head.map_or(0, |open| *open.span.end()));
        self.homes.find_or_take(reg, self.position, until)
    }
}
