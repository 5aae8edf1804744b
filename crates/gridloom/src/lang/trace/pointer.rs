//! Places in memory, and the checks on the way to them.

use gridloom_ir::{Address, Memory, Op, Scalar, SiteId, SiteKind, Stmt, Type};

use super::num::Num;
use super::tracer::{self, build};

/// One `ty` in memory, or a slice or view of them.
#[derive(Clone, PartialEq)]
pub struct Pointer {
    pub memory: Memory,
    pub ty: Type,
    /// The length of a slice or the shape of a view; otherwise empty.
    extents: Vec<Num>,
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
        Self { memory, ty, extents, offset: 0, steps: Vec::new(), guard: true.into(), site: None }
    }

    /// What lies `offset` bytes further on.
    pub fn part(&self, ty: &Type, offset: usize) -> Self {
        let Self { memory, guard, site, .. } = *self;
        let (offset, steps) = (self.offset + offset, self.steps.clone());
        Self { memory, ty: ty.clone(), extents: Vec::new(), offset, steps, guard, site }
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
    pub fn index(&self, indices: &[Num], checked: bool) -> Option<Self> {
        let (element, extents) = self.elements()?;
        let mut pointer = self.part(element, 0);
        let mut position = None;
        for (axis, (&index, &extent)) in indices.iter().zip(&extents).enumerate() {
            let site = self.site((extents.len() > 1).then_some(axis));
            pointer.site = Some(site);
            if checked {
                pointer.bound(index.lt(extent), site, [index, extent]);
            }
            position = Some(position.map_or(index, |outer: Num| outer * extent + index));
        }
        pointer.steps.push((position?, element.size()));
        Some(pointer)
    }

    /// The elements from `start` up to `end`.
    pub fn slice(&self, start: Num, end: Num, checked: bool) -> Option<Self> {
        let (element, extents) = self.elements()?;
        let mut pointer = self.part(element, 0);
        if checked {
            let site = self.site(None);
            pointer.bound(end.le(extents[0]), site, [end, extents[0]]);
            pointer.bound(start.le(end), site, [start, end]);
        }
        pointer.steps.push((start, element.size()));
        pointer.extents = vec![end - start];
        Some(pointer)
    }

    fn site(&self, axis: Option<usize>) -> SiteId {
        let name = build(|builder| builder.kernel().memory_name(self.memory).to_owned());
        let name = axis.map_or_else(|| name.clone(), |axis| format!("{name} (axis {axis})"));
        tracer::site(SiteKind::Index(name))
    }

    fn bound(&mut self, holds: Num, site: SiteId, details: [Num; 2]) {
        holds.check(site, Some(details));
        self.guard = self.guard & holds;
    }

    /// The scalar pointed at, with its type.
    pub fn address(&self) -> Option<(Address, Scalar)> {
        let Type::Scalar(scalar) = self.ty else { return None };
        let steps = self.steps.iter().map(|&(index, stride)| match stride / scalar.size() {
            1 => index,
            stride => index * Num::from(stride),
        });
        let offset = (self.offset > 0).then(|| Num::from(self.offset / scalar.size()));
        let index = steps.chain(offset).reduce(|a, b| a + b).unwrap_or(0usize.into()).value()?;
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
