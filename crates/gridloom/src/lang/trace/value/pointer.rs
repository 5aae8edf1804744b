//! Places in memory, and the checks on the way to them.

use std::ops::Mul;

use gridloom_ir::{
    Address, Memory, Op, Piece, Scalar, SiteId, SiteKind, Stmt, Type, Value, Variable,
};

use super::num::Num;
use super::storage;
use crate::lang::trace::tracer::{self, build};

/// What happens where an index is out of bounds.
#[derive(Clone, Copy, PartialEq)]
pub enum Bounds {
    /// The item faults, and no memory is accessed.
    Checked,
    /// No memory is accessed, and there is no fault. The caller has its own test.
    Guarded,
    /// Nothing is tested: the caller promises that the index is in bounds.
    Unchecked,
}

impl Bounds {
    /// What the user's indices get in this kernel.
    pub fn usual() -> Self {
        if tracer::is_checked() { Self::Checked } else { Self::Unchecked }
    }
}

/// One `ty` in memory, or a slice or view of them.
#[derive(Clone, PartialEq)]
pub struct Pointer {
    pub memory: Memory,
    pub ty: Type,
    /// The length of a slice or the shape of a view; otherwise empty.
    extents: Vec<Num>,
    /// For a view that is not dense, the elements from one index to the next along each axis. They
    /// wrap where the axis runs backwards.
    strides: Vec<Num>,
    /// The constant part of the position, in bytes.
    offset: usize,
    /// The rest of the position: indices, each with its stride in bytes.
    steps: Vec<(Num, usize)>,
    /// Whether every index on the way here was in bounds.
    guard: Num,
    site: Option<SiteId>,
}

impl Pointer {
    /// The start of `memory`.
    pub fn new(memory: Memory, ty: Type, extents: Vec<Num>) -> Self {
        let (strides, steps) = (Vec::new(), Vec::new());
        Self { memory, ty, extents, strides, offset: 0, steps, guard: true.into(), site: None }
    }

    /// The view of these elements that starts at `first`.
    pub fn strided(mut self, first: Num, strides: Vec<Num>) -> Self {
        self.steps.push((first, self.ty.size()));
        Self { strides, ..self }
    }

    /// What lies `offset` bytes further on.
    pub fn part(&self, ty: &Type, offset: usize) -> Self {
        let Self { memory, guard, site, .. } = *self;
        let (offset, steps) = (self.offset + offset, self.steps.clone());
        Self { offset, steps, guard, site, ..Self::new(memory, ty.clone(), Vec::new()) }
    }

    /// The same place, where a slice of a constant length counts as an array.
    pub fn as_sized(&self) -> Option<Self> {
        match self.extents[..] {
            [] => Some(self.clone()),
            [length] => Some(self.as_array(length.integer()? as usize)),
            _ => None,
        }
    }

    /// The first `length` elements of a slice, as an array.
    pub fn as_array(&self, length: usize) -> Self {
        let element = self.elements().map_or(&self.ty, |(element, _)| element);
        self.part(&Type::Array(Box::new(element.clone()), length), 0)
    }

    /// The same place, touched only where `holds`.
    pub fn guarded(self, holds: Num) -> Self {
        Self { guard: self.guard & holds, ..self }
    }

    pub fn field(&self, name: &str) -> Option<Self> {
        let Type::Struct { fields, .. } = &self.ty else { return None };
        let field = fields.iter().find(|field| field.name == name)?;
        Some(self.part(&field.ty, field.offset))
    }

    /// The element type and extents of an array, a slice or a view.
    pub fn elements(&self) -> Option<(&Type, Vec<Num>)> {
        match &self.ty {
            element if !self.extents.is_empty() => Some((element, self.extents.clone())),
            Type::Array(element, length) => Some((element, vec![(*length).into()])),
            _ => None,
        }
    }

    /// The element at `indices`, one for each axis.
    pub fn index(&self, indices: &[Num], bounds: Bounds) -> Option<Self> {
        let (element, extents) = self.elements()?;
        let mut pointer = self.part(element, 0);
        let mut position = None;
        for (axis, (&index, &extent)) in indices.iter().zip(&extents).enumerate() {
            let site = self.site((extents.len() > 1).then_some(axis));
            pointer.site = Some(site);
            if bounds != Bounds::Unchecked {
                pointer.bound(bounds, index.lt(extent), site, [index, extent]);
            }
            position = Some(match (position, self.strides.get(axis)) {
                (None, None) => index,
                (None, Some(&stride)) => index * stride,
                (Some(outer), None) => Num::mul(outer, extent) + index,
                (Some(outer), Some(&stride)) => outer + index * stride,
            });
        }
        pointer.steps.push((position?, element.size()));
        Some(pointer)
    }

    /// The `length` elements from `start` up to `end`.
    pub fn slice(&self, [start, end, length]: [Num; 3], bounds: Bounds) -> Option<Self> {
        let (element, extents) = self.elements()?;
        let mut pointer = self.part(element, 0);
        if bounds != Bounds::Unchecked {
            let site = self.site(None);
            pointer.bound(bounds, end.le(extents[0]), site, [end, extents[0]]);
            // A range with no end of its own starts beyond the length.
            let site = if end == extents[0] { site } else { backward_range() };
            pointer.bound(bounds, start.le(end), site, [start, end]);
        }
        pointer.steps.push((start, element.size()));
        pointer.extents = vec![length];
        Some(pointer)
    }

    fn site(&self, axis: Option<usize>) -> SiteId {
        let name = build(|builder| builder.kernel().memory_name(self.memory).to_owned());
        let name = axis.map_or_else(|| name.clone(), |axis| format!("{name} (axis {axis})"));
        tracer::site(SiteKind::Index(name))
    }

    fn bound(&mut self, bounds: Bounds, holds: Num, site: SiteId, details: [Num; 2]) {
        if bounds == Bounds::Checked {
            holds.check(site, &details);
        }
        self.guard = self.guard & holds;
    }

    /// How far it is from the start of its memory, in units that divide every step.
    fn position(&self, unit: usize) -> Num {
        let steps = self.steps.iter().map(|&(index, stride)| match stride / unit {
            1 => index,
            stride => index * Num::from(stride),
        });
        let offset = (self.offset > 0).then(|| Num::from(self.offset / unit));
        steps.chain(offset).reduce(|a, b| a + b).unwrap_or(0usize.into())
    }

    /// The scalar pointed at, with its type.
    pub fn address(&self) -> Option<(Address, Scalar)> {
        let Type::Scalar(scalar) = self.ty else { return None };
        let index = self.position(scalar.size()).value()?;
        let guard = if self.guard == true.into() { None } else { Some(self.guard.value()?) };
        Some((Address { memory: self.memory, index, guard, site: self.site }, scalar))
    }

    pub fn load(&self) -> Num {
        self.address()
            .map_or(Num::Never, |(address, scalar)| Num::define(scalar, [], |[]| Op::Load(address)))
    }

    pub fn store(&self, num: Num) {
        if let Some(((address, _), value)) = self.address().zip(num.value()) {
            tracer::push(Stmt::Store(address, value));
        }
    }
}

fn backward_range() -> SiteId {
    let shown = |text: &str, detail| [Piece::Text(text.into()), Piece::Value(Value(detail), None)];
    let pieces = [shown("a slice starts at ", 0), shown(" but ends at ", 1)].concat();
    tracer::site(SiteKind::Formatted(pieces, vec![Scalar::U64; 2]))
}

/// Variables that can point at anything of one type in one piece of memory.
pub struct PointerVariables {
    like: Pointer,
    /// The bytes that the position counts in. An index of whole elements is often narrow enough for
    /// one register, and lets their fields be loaded together.
    unit: usize,
    /// One for each of [`Pointer::numbers`].
    variables: Vec<Variable>,
}

impl Pointer {
    /// All that is not known until the kernel runs: the guard, position, extents and strides.
    fn numbers(&self, unit: usize) -> Vec<Num> {
        [&[self.guard, self.position(unit)], &*self.extents, &*self.strides].concat()
    }

    fn is_at_multiple_of(&self, unit: usize) -> bool {
        let strides = self.steps.iter().map(|&(_, stride)| stride);
        unit > 0 && strides.chain([self.offset]).all(|bytes| bytes.is_multiple_of(unit))
    }
}

impl PointerVariables {
    pub fn new(pointer: &Pointer) -> Self {
        let hold = |number: Num| {
            let scalar = number.scalar();
            let variable = build(|builder| builder.variable(scalar));
            storage::set(variable, number);
            variable
        };
        let ty = &pointer.ty;
        let unit = if pointer.is_at_multiple_of(ty.size()) { ty.size() } else { ty.align() };
        let variables = pointer.numbers(unit).into_iter().map(hold).collect();
        Self { like: pointer.clone(), unit, variables }
    }

    /// Points at `pointer`'s place, if they can.
    pub fn try_set(&self, pointer: &Pointer) -> bool {
        let form = |it: &Pointer| (it.memory, it.extents.len(), it.strides.len());
        let fits = form(&self.like) == form(pointer)
            && self.like.ty == pointer.ty
            && pointer.is_at_multiple_of(self.unit);
        if fits {
            let pairs = self.variables.iter().zip(pointer.numbers(self.unit));
            pairs.for_each(|(&variable, number)| storage::set(variable, number));
        }
        fits
    }

    pub fn get(&self) -> Pointer {
        let numbers: Vec<Num> = self.variables.iter().copied().map(storage::get).collect();
        let (extents, strides) = numbers[2..].split_at(self.like.extents.len());
        Pointer {
            guard: numbers[0],
            steps: vec![(numbers[1], self.unit)],
            offset: 0,
            extents: extents.to_vec(),
            strides: strides.to_vec(),
            ..self.like.clone()
        }
    }
}
