//! Runs a source kernel as it is written, with no simplifying and no lowering.
//!
//! The items of a group take each statement in turn, so barriers need nothing done.

use std::collections::{HashMap, HashSet};

use gridloom_ir::analysis::cooperates;
use gridloom_ir::{
    Address, AtomicOp, BinaryOp, Collective, Constant, FaultRecord, GridQuery, Label, Memory, Op,
    ParamKind, Scalar, Scope, Space, Stmt, SubgroupQuery, Value, evaluate,
};

use super::case::Case;

/// No loop that the author writes comes near this.
const MAX_ITERATIONS: usize = 16;

/// What a device must make of a case.
pub struct Expected {
    /// Each parameter's elements, but for those that a fault leaves unspecified.
    pub arguments: Vec<Vec<Option<Constant>>>,
    /// Each item's first fault. A device reports any one of them.
    pub faults: Vec<FaultRecord>,
}

/// Gives nothing if the kernel reads what it never wrote, leaves its arrays, or does not end.
pub fn run(case: &Case, subgroup_width: usize) -> Option<Expected> {
    let Case { kernel, grid, arguments } = case;
    let in_range = |place: &[usize]| place.iter().zip(&grid.range).all(|(at, range)| at < range);
    let (real, padding): (Vec<_>, Vec<_>) = places(&grid.extents()).partition(|at| in_range(at));
    let numbers: HashMap<_, _> = real.into_iter().chain(padding).zip(0..).collect();

    let (mut global, mut faults, mut unspecified) = (arguments.clone(), Vec::new(), HashSet::new());
    for group_id in places(&grid.groups()) {
        let item = |local_id: Vec<usize>| {
            let along = |axis: usize| group_id[axis] * grid.group[axis] + local_id[axis];
            let place: Vec<_> = (0..local_id.len()).map(along).collect();
            Item {
                in_range: in_range(&place),
                number: numbers[&place],
                place,
                values: vec![false.into(); kernel.values.len()],
                variables: kernel.variables.iter().map(|&ty| Constant::of(ty, 0)).collect(),
                ..Item::default()
            }
        };
        let items = places(&grid.group).map(item).filter(|item| item.in_range || grid.padded);
        let (items, local) = (items.collect(), HashMap::new());
        let mut group = Group { case, subgroup_width, items, local, global: &mut global };
        group.block(&kernel.body, &(0..group.items.len()).collect::<Vec<_>>())?;

        let all_astray = cooperates(kernel) && group.items.iter().any(|item| item.astray);
        for item in group.items {
            faults.extend(item.fault);
            unspecified.extend(item.written.into_iter().filter(|_| item.astray || all_astray));
        }
    }
    let specified = |(param, elements): (usize, Vec<_>)| {
        let element =
            |(index, element)| (!unspecified.contains(&(param, index))).then_some(element);
        elements.into_iter().enumerate().map(element).collect()
    };
    Some(Expected { arguments: global.into_iter().enumerate().map(specified).collect(), faults })
}

/// Every index of an array of this shape, in row-major order.
fn places(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..shape.iter().product()).map(move |number: usize| {
        let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>();
        (0..shape.len()).map(|axis| number / stride(axis) % shape[axis]).collect()
    })
}

type Cells = HashMap<(Memory, usize), Constant>;

#[derive(Default)]
struct Item {
    /// The global id without the offset.
    place: Vec<usize>,
    number: usize,
    in_range: bool,
    values: Vec<Constant>,
    variables: Vec<Constant>,
    private: Cells,
    /// Where it is breaking to.
    leaving: Option<Label>,
    fault: Option<FaultRecord>,
    /// It began an iteration after its fault, which a device may or may not do.
    astray: bool,
    /// The parameter and index of each write to global memory.
    written: HashSet<(usize, usize)>,
}

struct Group<'a> {
    case: &'a Case,
    subgroup_width: usize,
    items: Vec<Item>,
    local: Cells,
    global: &'a mut [Vec<Constant>],
}

impl Group<'_> {
    fn get(&self, item: usize, value: Value) -> Constant {
        self.items[item].values[value.0 as usize]
    }

    fn integer(&self, item: usize, value: Value) -> i128 {
        self.get(item, value).as_integer().unwrap()
    }

    fn block(&mut self, block: &[Stmt], active: &[usize]) -> Option<()> {
        let mut active = active.to_vec();
        for statement in block {
            self.statement(statement, &active)?;
            active.retain(|&item| self.items[item].leaving.is_none());
        }
        Some(())
    }

    fn statement(&mut self, statement: &Stmt, active: &[usize]) -> Option<()> {
        let label = match *statement {
            Stmt::If { condition, ref then, ref otherwise } => {
                let (yes, no): (Vec<_>, Vec<_>) =
                    active.iter().partition(|&&item| self.integer(item, condition) != 0);
                return self.block(then, &yes).and(self.block(otherwise, &no));
            }
            Stmt::Scope { label, ref body } => self.block(body, active).map(|()| label)?,
            Stmt::Loop { label, ref body } | Stmt::For { label, ref body, .. } => {
                self.repeat(statement, body, active).map(|()| label)?
            }
            _ => return active.iter().try_for_each(|&item| self.step(statement, item)),
        };
        for &item in active {
            self.items[item].leaving.take_if(|target| *target == label);
        }
        Some(())
    }

    fn repeat(&mut self, statement: &Stmt, body: &[Stmt], active: &[usize]) -> Option<()> {
        let mut active = active.to_vec();
        for iteration in 0..MAX_ITERATIONS as i128 {
            active.retain(|&item| self.items[item].leaving.is_none());
            if let Stmt::For { counter, start, end, step, .. } = *statement {
                active.retain(|&item| {
                    let count = self.integer(item, start) + iteration * self.integer(item, step);
                    let scalar = self.case.kernel.type_of(counter);
                    self.items[item].values[counter.0 as usize] = Constant::of(scalar, count);
                    count < self.integer(item, end)
                });
            }
            if active.is_empty() {
                return Some(());
            }
            for &item in &active {
                self.items[item].astray |= self.items[item].fault.is_some();
            }
            self.block(body, &active)?;
        }
        None
    }

    fn step(&mut self, statement: &Stmt, item: usize) -> Option<()> {
        match *statement {
            Stmt::Let(value, op) => {
                let result = self.evaluate(item, op, self.case.kernel.type_of(value))?;
                self.items[item].values[value.0 as usize] = result;
            }
            Stmt::Set(variable, value) => {
                self.items[item].variables[variable.0 as usize] = self.get(item, value);
            }
            Stmt::Store(address, value) => self.store(item, address, self.get(item, value))?,
            Stmt::Break(label) => self.items[item].leaving = Some(label),
            Stmt::Check { holds, site, ref details } if self.integer(item, holds) == 0 => {
                let details = std::array::from_fn(|k| {
                    details.get(k).map_or(0, |&it| self.get(item, it).bits())
                });
                let (offset, item) = (&self.case.grid.offset, &mut self.items[item]);
                let id = |axis| offset.get(axis).map_or(0, |first| first + item.place[axis]) as u64;
                item.fault.get_or_insert(FaultRecord {
                    site,
                    item: std::array::from_fn(id),
                    details,
                });
            }
            Stmt::Check { .. } | Stmt::Barrier => {}
            _ => unreachable!("{statement:?} is not generated"),
        }
        Some(())
    }

    /// The index, unless the guard is false.
    fn index(&self, item: usize, address: Address) -> Option<usize> {
        let allowed = address.guard.is_none_or(|guard| self.integer(item, guard) != 0);
        allowed.then(|| self.integer(item, address.index) as usize)
    }

    /// The parameter, if it is a buffer.
    fn buffer(&self, memory: Memory) -> Option<usize> {
        let Memory::Param(id) = memory else { return None };
        matches!(self.case.kernel.param(id).kind, ParamKind::Buffer { .. }).then_some(id.0 as usize)
    }

    fn space(&self, memory: Memory) -> &Space {
        match memory {
            Memory::Region(id) => &self.case.kernel.region(id).space,
            Memory::Param(_) => &Space::Local,
        }
    }

    fn load(&self, item: usize, address: Address, scalar: Scalar) -> Option<Constant> {
        let Some(index) = self.index(item, address) else { return Some(Constant::of(scalar, 0)) };
        match (self.buffer(address.memory), self.space(address.memory)) {
            (Some(param), _) => self.global[param].get(index).copied(),
            (_, Space::Constant(bits)) => Some(Constant::from_bits(scalar, *bits.get(index)?)),
            (_, Space::Private) => self.items[item].private.get(&(address.memory, index)).copied(),
            (_, Space::Local) => self.local.get(&(address.memory, index)).copied(),
        }
    }

    fn store(&mut self, item: usize, address: Address, value: Constant) -> Option<()> {
        let Some(index) = self.index(item, address) else { return Some(()) };
        if let Some(param) = self.buffer(address.memory) {
            *self.global[param].get_mut(index)? = value;
            self.items[item].written.insert((param, index));
        } else if *self.space(address.memory) == Space::Private {
            self.items[item].private.insert((address.memory, index), value);
        } else {
            self.local.insert((address.memory, index), value);
        }
        Some(())
    }

    fn evaluate(&mut self, item: usize, op: Op, scalar: Scalar) -> Option<Constant> {
        let (own, width, items) = (&self.items[item], self.subgroup_width, self.items.len());
        let first = item / width * width;
        let subgroup = first..items.min(first + width);
        Some(match op {
            Op::Constant(constant) => constant,
            Op::Param(id, _) => self.global[id.0 as usize][0],
            Op::Len(id) => self.global[id.0 as usize].len().into(),
            Op::Get(variable) => own.variables[variable.0 as usize],
            Op::InRange => own.in_range.into(),
            Op::ItemNumber => own.number.into(),
            Op::Grid(query, axis) => self.grid(own, query, axis.into()).into(),
            Op::Subgroup(SubgroupQuery::LaneId) => (item - first).into(),
            Op::Subgroup(SubgroupQuery::Id) => (item / width).into(),
            Op::Subgroup(SubgroupQuery::Size) => subgroup.len().into(),
            Op::Subgroup(SubgroupQuery::Count) => items.div_ceil(width).into(),
            Op::Select(holds, x, y) => {
                self.get(item, if self.integer(item, holds) != 0 { x } else { y })
            }
            Op::Load(address) => self.load(item, address, scalar)?,
            Op::Atomic(op, address, operand) => {
                let held = self.load(item, address, scalar)?;
                self.store(item, address, combine(operator(op), held, self.get(item, operand)))?;
                held
            }
            Op::Broadcast(x, from) => self.get(self.integer(item, from) as usize % items, x),
            Op::Shuffle(x, lane) => {
                self.get({ subgroup }.nth(self.integer(item, lane) as usize).unwrap_or(item), x)
            }
            Op::Ballot(vote) => subgroup
                .map(|peer| self.get(peer, vote).bits() << (peer - first))
                .sum::<u64>()
                .into(),
            Op::Collective(scope, collective, x) => {
                let all = if scope == Scope::Group { 0..items } else { subgroup };
                let (op, peers) = match collective {
                    Collective::Reduce(op) => (op, all),
                    Collective::InclusiveScan(op) => (op, all.start..item + 1),
                    Collective::ExclusiveScan(op) => (op, all.start..item),
                };
                peers
                    .fold(identity(op, scalar), |total, peer| combine(op, total, self.get(peer, x)))
            }
            _ => evaluate(scalar, op, |value| Some(self.get(item, value))).unwrap(),
        })
    }

    fn grid(&self, item: &Item, query: GridQuery, axis: usize) -> usize {
        let (grid, place) = (&self.case.grid, item.place[axis]);
        match query {
            GridQuery::GlobalId => grid.offset[axis] + place,
            GridQuery::LocalId => place % grid.group[axis],
            GridQuery::GroupId => place / grid.group[axis],
            GridQuery::LocalSize => grid.group[axis],
            GridQuery::GroupCount => grid.groups()[axis],
            GridQuery::Range => grid.range[axis],
            GridQuery::Offset => grid.offset[axis],
        }
    }
}

fn combine(op: BinaryOp, x: Constant, y: Constant) -> Constant {
    let known = |Value(position)| Some([x, y][position as usize]);
    evaluate(x.scalar(), Op::Binary(op, Value(0), Value(1)), known).unwrap()
}

fn identity(op: BinaryOp, scalar: Scalar) -> Constant {
    match op {
        BinaryOp::Min => Constant::highest(scalar),
        BinaryOp::Max => Constant::lowest(scalar),
        BinaryOp::And => Constant::of(scalar, -1),
        _ => Constant::of(scalar, (op == BinaryOp::Mul).into()),
    }
}

fn operator(op: AtomicOp) -> BinaryOp {
    match op {
        AtomicOp::Add => BinaryOp::Add,
        AtomicOp::Sub => BinaryOp::Sub,
        AtomicOp::Min => BinaryOp::Min,
        AtomicOp::Max => BinaryOp::Max,
        AtomicOp::And => BinaryOp::And,
        AtomicOp::Or => BinaryOp::Or,
        AtomicOp::Xor => BinaryOp::Xor,
        AtomicOp::Load | AtomicOp::Swap => unreachable!("{op:?} is not generated"),
    }
}
