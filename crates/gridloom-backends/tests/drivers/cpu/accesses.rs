//! Loads and stores, with each form of index and guard that a code generator may treat specially.
//!
//! The items whose guard holds touch the very first and the very last element of an array. The
//! others have whatever index their id gives, which is often out of bounds.

use fastrand::Rng;
use gridloom_ir::{
    Access, Address, BinaryOp, Builder, CompareOp, Constant, Memory, NativeQuery, Op, Region,
    Scalar, Space, Stmt, Type, Value,
};

use super::{Launch, SCALARS, devices};
use crate::harness::{Device, id};

const LENGTHS: [usize; 16] = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 63, 64, 65, 100];

/// An index as a function of the id, before it is moved so that the least one is zero.
#[derive(Clone, Copy, Debug)]
enum Index {
    Times(i128),
    Quotient(i128),
    Remainder(i128),
    /// `min(id + 1, last id)`
    Min,
    /// `max(id, 2)`
    Max,
    /// `if id < last id { id + 1 } else { 0 }`
    Select,
    /// `min(max(id - 1, 0), last id - 2)`, in signed integers.
    Clamp,
}

#[derive(Clone, Copy, Debug)]
enum Guard {
    None,
    Prefix,
    Suffix,
    Random,
}

#[derive(Clone, Debug)]
struct Trial {
    scalar: Scalar,
    /// `None` for a buffer.
    space: Option<Space>,
    index: Index,
    index_type: Scalar,
    /// Whether the numbers in the index and the guard are parameters, and not constants.
    has_parameters: bool,
    guard: Guard,
    items: usize,
    /// The scalars in one access.
    width: usize,
}

fn indices() -> impl Iterator<Item = Index> {
    let steps = (-3..=9).chain([16, 17]).map(Index::Times);
    let divided = [1, 2, 3, 8, 20].map(|by| [Index::Quotient(by), Index::Remainder(by)]);
    let clamped = [Index::Min, Index::Max, Index::Select, Index::Clamp];
    steps.chain(divided.into_iter().flatten()).chain(clamped)
}

impl Trial {
    fn number(&self, launch: &mut Launch, scalar: Scalar, number: i128) -> Value {
        let number = Constant::of(scalar, number);
        if self.has_parameters { launch.parameter(number) } else { launch.b.constant(number) }
    }

    /// The index in the kernel, and in each item.
    fn index(&self, launch: &mut Launch, id: Value) -> (Value, Vec<i128>) {
        let last = self.items as i128 - 1;
        let with = |launch: &mut Launch, op, a, number| {
            let number = self.number(launch, launch.b.type_of(a), number);
            launch.b.binary(op, a, number)
        };
        let each = |index: &dyn Fn(i128) -> i128| (0..=last).map(index).collect();
        match self.index {
            Index::Times(step) => (with(launch, BinaryOp::Mul, id, step), each(&|id| id * step)),
            Index::Quotient(by) => (with(launch, BinaryOp::Div, id, by), each(&|id| id / by)),
            Index::Remainder(by) => (with(launch, BinaryOp::Rem, id, by), each(&|id| id % by)),
            Index::Min => {
                let next = launch.b.binary_with(BinaryOp::Add, id, 1);
                (with(launch, BinaryOp::Min, next, last), each(&|id| (id + 1).min(last)))
            }
            Index::Max => (with(launch, BinaryOp::Max, id, 2), each(&|id| id.max(2))),
            Index::Select => {
                let (end, b) = (self.number(launch, self.index_type, last), &mut launch.b);
                let (next, zero) = (b.binary_with(BinaryOp::Add, id, 1), b.constant_like(id, 0));
                let is_inside = b.compare(CompareOp::Lt, id, end);
                (b.select(is_inside, next, zero), each(&|id| (id + 1) % (last + 1)))
            }
            Index::Clamp => {
                let signed = if self.index_type == Scalar::U32 { Scalar::I32 } else { Scalar::I64 };
                let id = launch.b.cast(id, signed);
                let before = launch.b.binary_with(BinaryOp::Sub, id, 1);
                let raised = launch.b.binary_with(BinaryOp::Max, before, 0);
                let clamped = with(launch, BinaryOp::Min, raised, last - 2);
                (launch.b.cast(clamped, self.index_type), each(&|id| (id - 1).max(0).min(last - 2)))
            }
        }
    }

    /// The guard in the kernel, and the items in which it holds. There may be none.
    fn guard(&self, launch: &mut Launch, id: Value, rng: &mut Rng) -> (Option<Value>, Vec<usize>) {
        let (all, edge) = (0..self.items, rng.usize(..=self.items));
        let bound = self.number(launch, self.index_type, edge as i128);
        let (guard, holds) = match self.guard {
            Guard::None => return (None, all.collect()),
            Guard::Prefix => (launch.b.compare(CompareOp::Lt, id, bound), (0..edge).collect()),
            Guard::Suffix => (launch.b.compare(CompareOp::Le, bound, id), all.skip(edge).collect()),
            Guard::Random => {
                let flags: Vec<_> = all.clone().map(|_| rng.bool()).collect();
                let input =
                    launch.buffer(Access::Read, flags.iter().map(|&it| it.into()).collect());
                (launch.b.load(Scalar::Bool, input, id), all.filter(|&item| flags[item]).collect())
            }
        };
        (Some(guard), holds)
    }

    /// Each item loads from `source` into `loaded`, and stores its `values` in `target`.
    fn check(&self, devices: &[Device], rng: &mut Rng) {
        let Self { scalar, items, width, .. } = *self;
        let launch = &mut Launch::new("accesses");
        let item = id(&mut launch.b, NativeQuery::GlobalId);
        let id = launch.b.cast(item, self.index_type);
        let (mut index, unmoved) = self.index(launch, id);
        let (guard, holds) = self.guard(launch, id, rng);
        let least = holds.iter().map(|&item| unmoved[item]).min().unwrap_or(-1000);
        if least != 0 {
            let base = self.number(launch, self.index_type, -least);
            index = launch.b.binary(BinaryOp::Add, base, index);
        }
        if width > 1 {
            index = launch.b.binary_with(BinaryOp::Mul, index, width as i128);
        }
        let first_of = |item: usize| (unmoved[item] - least) as usize * width;
        let len = holds.iter().map(|&item| first_of(item)).max().unwrap_or(0) + width;

        let is_private = self.space == Some(Space::Private);
        let copies = if is_private { items } else { 1 };
        let mut random = |len| -> Vec<_> {
            (0..len).map(|_| Constant::from_bits(scalar, rng.u64(..))).collect()
        };
        let [source, before, new] = [len; 3].map(&mut random);
        let [mut values, unloaded] = [items * width; 2].map(random);
        let mut loaded = vec![Constant::of(scalar, 0); items * width];
        let mut target = before.repeat(copies);
        for &item in &holds {
            let (own, first) = (item * width..(item + 1) * width, first_of(item));
            loaded[own.clone()].copy_from_slice(&source[first..][..width]);
            // Items that share an index store the same value, so their order does not matter.
            values[own].copy_from_slice(&new[first..][..width]);
            target[item % copies * len + first..][..width].copy_from_slice(&new[first..][..width]);
        }

        let is_disjoint = matches!(self.index, Index::Times(step) if step != 0) && rng.bool();
        let buffers = [
            (if rng.bool() { Access::Read } else { Access::ReadWrite }, source),
            (if is_disjoint { Access::Disjoint } else { Access::ReadWrite }, before.repeat(copies)),
            (Access::Read, values),
            (Access::Disjoint, unloaded),
            (Access::Read, before),
        ];
        // Buffers take turns to have their guard page at the end, and each should get both sides.
        if rng.bool() {
            launch.buffer(Access::Read, new);
        }
        let buffers = buffers.map(|(access, elements)| launch.buffer(access, elements));
        self.build(&mut launch.b, buffers, item, (index, guard), len);
        for device in devices {
            let results = launch.run(device, 1, [items, 1, 1]);
            for (verb, buffer, expected) in
                [("loaded", buffers[3], &loaded), ("stored", buffers[1], &target)]
            {
                let (name, kernel) = (&device.0.info().name, launch.b.kernel());
                for (at, (seen, expected)) in results.bits(buffer).iter().zip(expected).enumerate()
                {
                    assert_eq!(*seen, expected.bits(), "{verb} {at} on {name}: {self:?}\n{kernel}");
                }
            }
        }
    }

    fn build(
        &self,
        b: &mut Builder,
        [source, target, values, loaded, before]: [Memory; 5],
        item: Value,
        (index, guard): (Value, Option<Value>),
        len: usize,
    ) {
        let [from, to] = match &self.space {
            Some(space) => [source, before].map(|buffer| self.copy(b, buffer, space, item, len)),
            None => [source, target],
        };
        let [from_at, to_at] =
            [from, to].map(|memory| Address { memory, index, guard, site: None });
        let first = b.binary_with(BinaryOp::Mul, item, self.width as i128);
        let own: Vec<_> =
            (0..self.width).map(|at| b.binary_with(BinaryOp::Add, first, at as i128)).collect();
        let stored: Vec<_> = own.iter().map(|&at| b.load(self.scalar, values, at)).collect();
        let seen: Vec<_> = own.iter().map(|_| b.fresh_value(self.scalar)).collect();
        if self.width == 1 {
            b.push(Stmt::Let(seen[0], Op::Load(from_at)));
            b.push(Stmt::Store(to_at, stored[0]));
        } else {
            b.push(Stmt::LoadVector(seen.clone().into(), from_at));
            b.push(Stmt::StoreVector(to_at, stored.into()));
        }
        own.iter().zip(seen).for_each(|(&at, value)| b.store(loaded, at, value));
        if self.space.is_some() {
            let copy = if self.space == Some(Space::Private) { len } else { 0 };
            let first = b.binary_with(BinaryOp::Mul, item, copy as i128);
            self.each_element(b, item, len, |b, at| {
                let (value, at) = (b.load(self.scalar, to, at), b.binary(BinaryOp::Add, first, at));
                b.store(target, at, value);
            });
        }
    }

    /// A copy of a buffer in local or private memory.
    fn copy(
        &self,
        b: &mut Builder,
        buffer: Memory,
        space: &Space,
        item: Value,
        len: usize,
    ) -> Memory {
        let ty = Type::Array(Type::from(self.scalar).into(), len);
        let copy =
            Memory::Region(b.region(Region { name: "copy".into(), ty, space: space.clone() }));
        self.each_element(b, item, len, |b, at| {
            let value = b.load(self.scalar, buffer, at);
            b.store(copy, at, value);
        });
        copy
    }

    /// Visits a whole private array, or the item's share of a local one between barriers.
    fn each_element(
        &self,
        b: &mut Builder,
        item: Value,
        len: usize,
        visit: impl FnOnce(&mut Builder, Value),
    ) {
        let is_local = self.space == Some(Space::Local);
        let (start, step) = if is_local { (item, self.items) } else { (b.constant(0u64), 1) };
        let [end, step] = [len, step].map(|number| b.constant(number));
        let (label, counter) = (b.fresh_label(), b.fresh_value(Scalar::U64));
        let body = b.block(|b| visit(b, counter));
        let each = Stmt::For { label, counter, start, end, step, unroll: false, body };
        let statements =
            if is_local { vec![Stmt::Barrier, each, Stmt::Barrier] } else { vec![each] };
        statements.into_iter().for_each(|statement| b.push(statement));
    }
}

/// Tries every type, index and guard `times` times. The rest of each trial is drawn at random.
fn check_all(space: Option<Space>, widths: &[usize], times: usize) {
    let (devices, mut rng) = (devices(), Rng::with_seed(1));
    for scalar in SCALARS {
        let widths: Vec<_> = widths.iter().filter(|&width| width * scalar.size() <= 16).collect();
        for index in indices() {
            for guard in [Guard::None, Guard::Prefix, Guard::Suffix, Guard::Random] {
                for time in 0..times {
                    let trial = Trial {
                        scalar,
                        space: space.clone(),
                        index,
                        index_type: if rng.bool() { Scalar::U32 } else { Scalar::U64 },
                        has_parameters: if times == 1 { rng.bool() } else { time % 2 == 1 },
                        guard,
                        items: rng.choice(LENGTHS).unwrap(),
                        width: **rng.choice(&widths).unwrap(),
                    };
                    // With `--nocapture`, this names the trial that hits a guard page.
                    println!("{trial:?}");
                    trial.check(&devices, &mut rng);
                }
            }
        }
    }
}

#[test]
fn accesses_to_buffers() {
    check_all(None, &[1], 8);
}

#[test]
fn accesses_to_vectors_in_buffers() {
    check_all(None, &[2, 4, 8, 16], 1);
}

#[test]
fn accesses_to_local_memory() {
    check_all(Some(Space::Local), &[1], 2);
}

#[test]
fn accesses_to_private_memory() {
    check_all(Some(Space::Private), &[1], 1);
}
