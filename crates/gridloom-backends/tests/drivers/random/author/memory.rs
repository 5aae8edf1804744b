//! Arrays in every space, and accesses to them that cannot race.

use gridloom_ir::{
    Access, Address, AtomicOp, BinaryOp, CompareOp, Constant, GridQuery, Memory, Op, ParamKind,
    Region, Scalar, Site, SiteKind, Space, Stmt, Type, Value,
};

use super::{Author, INTEGERS, Level, Style};
use crate::random::case::Grid;

/// An array, or a group's part of one.
#[derive(Clone, Copy)]
pub(super) struct Array {
    memory: Memory,
    scalar: Scalar,
    start: Option<Value>,
    len: Value,
    /// An index that no other item has, where the array is shared.
    own: Option<Value>,
}

const COMMUTING: [AtomicOp; 7] = {
    use AtomicOp::{Add, And, Max, Min, Or, Sub, Xor};
    [Add, Sub, Min, Max, And, Or, Xor]
};

impl Author {
    pub(super) fn declare_arrays(&mut self, grid: &Grid) {
        let place = self.position(GridQuery::GlobalId, &grid.extents());
        let items = grid.extents().iter().product();
        self.values.push((place, Level::Item));
        for access in [Access::Disjoint, Access::ReadWrite] {
            let output = self.global("out", access, Scalar::U32, items);
            let own = Some(self.maybe_reversed(place, items));
            self.outputs.push(Array { own, ..output });
            self.mix_into(Array { own, ..output }, place);
        }

        let [first, second, third] = [(); 3].map(|()| self.number_type());
        let bits = (0..5).map(|_| self.number(first).bits()).collect();
        self.inputs = vec![
            self.region("table", Space::Constant(bits), first, 5),
            self.global("in", Access::Read, second, 1500),
        ];
        let private = self.region("private", Space::Private, third, 3);
        self.private.push(private);
        let tally =
            (self.global("tally", Access::ReadWrite, Scalar::I32, 3), self.pick(&COMMUTING));
        self.tallies.push(tally);
        for index in 0..3u64 {
            let (index, value) = (self.b.constant(index), self.b.cast(place, third));
            self.b.store(private.memory, index, value);
            let address = self.address(tally.0, index, None);
            self.update(tally, address);
        }

        if self.cooperates {
            (0..2).for_each(|_| self.declare_tile(grid));
            self.b.push(Stmt::Barrier);
        }
    }

    fn declare_tile(&mut self, grid: &Grid) {
        let (scalar, items) = (self.pick(&INTEGERS), grid.group_items());
        let tile = match self.rng.u8(..3) {
            0 => self.region("tile", Space::Local, scalar, items),
            1 => {
                let kind = ParamKind::Local { element: scalar.into() };
                let id = self.param("tile", kind, vec![Constant::of(scalar, 0); items]);
                let len = self.b.define(Scalar::U64, Op::Len(id));
                Array { memory: Memory::Param(id), scalar, start: None, len, own: None }
            }
            _ => {
                let all = grid.extents().iter().product();
                let tiles = self.global("tiles", Access::ReadWrite, scalar, all);
                let group = self.position(GridQuery::GroupId, &grid.groups());
                let start = Some(self.b.binary_with(BinaryOp::Mul, group, items as i128));
                Array { start, len: self.b.constant(items), ..tiles }
            }
        };
        let place = self.position(GridQuery::LocalId, &grid.group);
        let tile = Array { own: Some(self.maybe_reversed(place, items)), ..tile };
        let value = self.value(Level::Item, scalar);
        self.store_own(tile, value);
        self.tiles.push(tile);
    }

    fn global(&mut self, name: &str, access: Access, scalar: Scalar, len: usize) -> Array {
        let elements = (0..len).map(|_| self.number(scalar)).collect();
        let id = self.buffer(name, access, elements);
        let len = self.b.define(Scalar::U64, Op::Len(id));
        Array { memory: Memory::Param(id), scalar, start: None, len, own: None }
    }

    fn region(&mut self, name: &str, space: Space, scalar: Scalar, len: usize) -> Array {
        let ty = Type::Array(Type::from(scalar).into(), len);
        let memory = Memory::Region(self.b.region(Region { name: name.into(), ty, space }));
        Array { memory, scalar, start: None, len: self.b.constant(len), own: None }
    }

    fn maybe_reversed(&mut self, place: Value, len: usize) -> Value {
        if !self.one_in(4) {
            return place;
        }
        let last = self.b.constant(len - 1);
        self.b.binary(BinaryOp::Sub, last, place)
    }

    fn address(&mut self, array: Array, index: Value, guard: Option<Value>) -> Address {
        let index = array.start.map_or(index, |start| {
            let index = self.b.cast(index, Scalar::U64);
            self.b.binary(BinaryOp::Add, start, index)
        });
        Address { memory: array.memory, index, guard, site: None }
    }

    /// A guarded index, which may be out of bounds. It is checked too unless that would fault.
    fn anywhere(&mut self, level: Level, array: Array) -> Address {
        let scalar = self.pick(&[Scalar::U32, Scalar::U64]);
        let (mut index, len) = (self.value(level, scalar), self.b.cast(array.len, scalar));
        let is_linear = self.style == Style::Linear && level == Level::Item && !self.one_in(4);
        if is_linear {
            index = self.linear_index(len);
        }
        let in_bounds = if is_linear { self.one_in(4) } else { self.rng.bool() };
        if in_bounds {
            let last = self.b.binary_with(BinaryOp::Sub, len, 1);
            let (op, bound) =
                self.pick(&[(BinaryOp::Rem, len), (BinaryOp::Min, last), (BinaryOp::And, last)]);
            index = self.b.binary(op, index, bound);
        }
        let holds = self.b.compare(CompareOp::Lt, index, len);
        if in_bounds || (self.may_fault && self.one_in(3)) {
            let details = [self.b.cast(index, Scalar::U64), array.len];
            self.check(holds, SiteKind::Index("array".into()), Some(details));
        }
        self.address(array, index, Some(holds))
    }

    /// `base + step * id`, summed over the axes. It is likely to cross an end of `0..len`.
    fn linear_index(&mut self, len: Value) -> Value {
        let (scalar, near) = (self.b.type_of(len), self.pick(&[0, 0, 1, -1, -5, -40, 70]));
        let mut index = match self.rng.u8(..5) {
            0 => self.value(Level::Group, scalar),
            1 | 2 => self.b.binary_with(BinaryOp::Add, len, near - 1),
            _ => self.b.constant_like(len, near),
        };
        for axis in 0..self.rank {
            let query = self.pick(&[GridQuery::GlobalId, GridQuery::GlobalId, GridQuery::LocalId]);
            let id = self.b.define(Scalar::U64, Op::Grid(query, axis));
            let id = self.b.cast(id, scalar);
            let step = match self.one_in(8) {
                true => self.value(Level::Group, scalar),
                false => {
                    let step = self.pick(&[1, 1, 1, 1, -1, -1, 0, 2, 3, 4, -2, 17, 200]);
                    self.b.constant_like(id, step)
                }
            };
            let along = self.b.binary(BinaryOp::Mul, id, step);
            index = self.b.binary(BinaryOp::Add, index, along);
        }
        index
    }

    pub(super) fn check(&mut self, holds: Value, kind: SiteKind, details: Option<[Value; 2]>) {
        let site = self.b.site(Site { kind, at: std::panic::Location::caller().into() });
        self.b.push(Stmt::Check { holds, site, details: details.into_iter().flatten().collect() });
    }

    pub(super) fn load(&mut self, level: Level) -> Value {
        let mut arrays = self.inputs.clone();
        if level == Level::Item {
            arrays.extend(self.private.iter().chain(&self.tiles));
        }
        let array = self.pick(&arrays);
        let address = self.anywhere(level, array);
        self.b.define(array.scalar, Op::Load(address))
    }

    pub(super) fn store_privately(&mut self) {
        let array = self.private[0];
        let (address, value) =
            (self.anywhere(Level::Item, array), self.value(Level::Item, array.scalar));
        self.b.push(Stmt::Store(address, value));
    }

    fn store_own(&mut self, array: Array, value: Value) {
        let address = self.address(array, array.own.unwrap(), None);
        self.b.push(Stmt::Store(address, value));
    }

    pub(super) fn tally(&mut self) {
        let address = self.anywhere(Level::Item, self.tallies[0].0);
        self.update(self.tallies[0], address);
    }

    fn update(&mut self, (array, op): (Array, AtomicOp), address: Address) {
        let operand = self.operand(Level::Item, array.scalar);
        self.b.define(array.scalar, Op::Atomic(op, address, operand));
    }

    /// Changes a tile between two barriers, so that it may be read everywhere else.
    pub(super) fn exchange(&mut self) {
        let tile = self.pick(&self.tiles.clone());
        self.b.push(Stmt::Barrier);
        let condition = self.condition(Level::Item);
        let skipped = self.rng.bool();
        if skipped {
            self.b.open_block();
        }
        if tile.scalar.size() == 4 && self.rng.bool() {
            let (address, op) = (self.anywhere(Level::Item, tile), self.pick(&COMMUTING));
            self.update((tile, op), address);
        } else {
            let value = self.value(Level::Item, tile.scalar);
            self.store_own(tile, value);
        }
        if skipped {
            let then = self.b.close_block();
            self.b.push(Stmt::If { condition, then, otherwise: Vec::new() });
        }
        self.b.push(Stmt::Barrier);
    }

    /// Makes a value show in the results.
    pub(super) fn record(&mut self, value: Value) {
        let output = self.pick(&self.outputs.clone());
        self.mix_into(output, value);
    }

    fn mix_into(&mut self, output: Array, value: Value) {
        let b = &mut self.b;
        let wide = b.cast(value, Scalar::I64);
        let high = b.binary_with(BinaryOp::Shr, wide, 31);
        let folded = b.binary(BinaryOp::Add, wide, high);
        let folded = b.cast(folded, Scalar::U32);
        let held = b.load(Scalar::U32, output.memory, output.own.unwrap());
        let scaled = b.binary_with(BinaryOp::Mul, held, 31);
        let mixed = b.binary(BinaryOp::Add, scaled, folded);
        self.store_own(output, mixed);
    }
}
