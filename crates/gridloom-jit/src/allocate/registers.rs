//! What the processor's registers hold at one point. A live value that is in none is in memory.

use std::iter;

use crate::machine::{Kind, Reg};
use crate::target::Place;

/// The general, the vector and the mask registers.
pub const CLASSES: usize = 3;

pub fn class_of(kind: Kind) -> usize {
    match kind {
        Kind::Integer => 0,
        Kind::Float | Kind::Vector => 1,
        Kind::Mask => 2,
    }
}

/// One of the processor's registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Physical(u8);

impl Physical {
    pub fn place(self) -> Place {
        [Place::General, Place::Vector, Place::Mask][usize::from(self.0 / 32)](self.0 % 32)
    }

    fn bit(self) -> u128 {
        1 << self.0
    }
}

/// Some of the processor's registers.
#[derive(Clone, Copy, Default)]
pub struct Set(u128);

impl Set {
    /// From a bit for each register of a class.
    pub fn of(class: usize, bits: u32) -> Self {
        Self(u128::from(bits) << (32 * class))
    }

    pub fn contains(self, physical: Physical) -> bool {
        self.0 & physical.bit() != 0
    }

    pub fn insert(&mut self, physical: Physical) {
        self.0 |= physical.bit();
    }

    pub fn remove(&mut self, physical: Physical) {
        self.0 &= !physical.bit();
    }

    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn first(self) -> Option<Physical> {
        (self.0 != 0).then(|| Physical(self.0.trailing_zeros() as u8))
    }

    pub fn iter(mut self) -> impl Iterator<Item = Physical> {
        iter::from_fn(move || self.first().inspect(|&first| self.remove(first)))
    }
}

#[derive(Clone)]
pub struct Registers {
    values: [Reg; 32 * CLASSES],
    pub taken: Set,
    /// Those whose value is in memory too, and so can be given up at no cost.
    pub saved: Set,
}

impl Default for Registers {
    fn default() -> Self {
        Self { values: [Reg(0); 32 * CLASSES], taken: Set::default(), saved: Set::default() }
    }
}

impl Registers {
    pub fn value(&self, physical: Physical) -> Reg {
        self.values[usize::from(physical.0)]
    }

    /// Checks a guess at where a value is.
    pub fn holds(&self, physical: Physical, reg: Reg) -> bool {
        self.taken.contains(physical) && self.value(physical) == reg
    }

    pub fn find(&self, reg: Reg) -> Option<Physical> {
        self.taken.iter().find(|&physical| self.value(physical) == reg)
    }

    pub fn put(&mut self, physical: Physical, reg: Reg, is_saved: bool) {
        self.values[usize::from(physical.0)] = reg;
        self.taken.insert(physical);
        if is_saved { self.saved.insert(physical) } else { self.saved.remove(physical) }
    }
}
