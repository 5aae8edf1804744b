//! Collectives with every operator and type, in groups of many sizes. On the CPU device the order
//! in which floats combine is fixed, and so is the zero that a minimum picks.

use fastrand::Rng;
use gridloom_ir::{
    Access, BinaryOp, Builder, Collective, Constant, Memory, NativeQuery, Op, Scalar, Scope, Value,
    evaluate,
};

use super::{Launch, SCALARS, devices, float, is_nan, is_same};

const GROUPS: usize = 2;
const SUBGROUP: usize = 32;

fn shapes() -> impl Iterator<Item = [usize; 3]> {
    let sizes = (1..=18).chain([31, 32, 33, 47, 63, 64, 65, 100, 128, 257, 1024]);
    sizes.map(|size| [size, 1, 1]).chain([[1, 7, 1], [16, 16, 1], [5, 3, 4]])
}

fn operators(scalar: Scalar) -> &'static [BinaryOp] {
    use BinaryOp::*;
    match scalar {
        Scalar::Bool => &[And, Or, Min, Max],
        Scalar::F32 | Scalar::F64 => &[Add, Mul, Min, Max, Minimum, Maximum],
        _ => &[Add, Mul, Min, Max, And, Or],
    }
}

fn combine(op: BinaryOp, a: Constant, b: Constant) -> Constant {
    let (x, y) = (a.as_float(), b.as_float());
    let is_first = match op {
        BinaryOp::Min if x.is_some() => !(is_nan(a) || y < x),
        BinaryOp::Max if x.is_some() => !(is_nan(a) || y > x),
        BinaryOp::Minimum => is_nan(a) || x < y,
        BinaryOp::Maximum => is_nan(a) || x > y,
        _ => {
            let operand = |value: Value| Some([a, b][value.0 as usize]);
            return evaluate(a.scalar(), Op::Binary(op, Value(0), Value(1)), operand).unwrap();
        }
    };
    if is_first { a } else { b }
}

fn total(op: BinaryOp, items: &[Constant]) -> Constant {
    let (mut a, mut half) = (items.to_vec(), items.len().next_power_of_two() / 2);
    while half > 0 {
        for i in 0..half {
            if i + half < a.len() {
                a[i] = combine(op, a[i], a[i + half]);
            }
        }
        a.truncate(half);
        half /= 2;
    }
    a[0]
}

fn running_totals(op: BinaryOp, items: &[Constant]) -> Vec<Constant> {
    let mut a = items.to_vec();
    for half in (0..).map(|level| 1 << level).take_while(|&half| half < items.len()) {
        for i in (0..a.len()).filter(|i| i & half != 0) {
            a[i] = combine(op, a[(i & !(half - 1)) - 1], a[i]);
        }
    }
    a
}

/// An item's value, of a kind that keeps the total of `size` of them from settling early.
fn draw(rng: &mut Rng, op: BinaryOp, scalar: Scalar, size: usize, group: usize) -> Constant {
    let is_rare = rng.usize(..size) == 0;
    if scalar.is_float() {
        let value = match op {
            BinaryOp::Add => (rng.f64() - 0.5) * 1000.0,
            BinaryOp::Mul => 0.9 + rng.f64() / 5.0,
            _ if group == 0 => rng.f64() - 0.5,
            _ if is_rare => f64::NAN,
            _ => rng.choice([0.0, -0.0]).unwrap(),
        };
        return float(scalar, value);
    }
    let one_bit = u64::from(is_rare || scalar != Scalar::Bool && rng.usize(..size) < 4);
    let one_bit = one_bit << if scalar == Scalar::Bool { 0 } else { rng.u32(..scalar.bits()) };
    let bits = match (op, scalar) {
        (BinaryOp::And, _) | (BinaryOp::Min, Scalar::Bool) => !one_bit,
        (BinaryOp::Or, _) | (BinaryOp::Max, Scalar::Bool) => one_bit,
        (BinaryOp::Mul, _) => rng.u64(..) | 1,
        _ => rng.u64(..),
    };
    Constant::from_bits(scalar, bits)
}

/// A kernel whose items each load inputs and store results at their own position.
struct Exchange {
    launch: Launch,
    shape: [usize; 3],
    item: Value,
    results: Vec<(Op, Memory, Vec<Constant>)>,
}

impl Exchange {
    fn new(shape: [usize; 3]) -> Self {
        let mut launch = Launch::new("collectives");
        let native = |b: &mut Builder, query, d| b.define(Scalar::U64, Op::Native(query, d));
        let mut item = native(&mut launch.b, NativeQuery::GroupId, 0);
        for dimension in [2, 1, 0] {
            let before = launch.b.binary_with(BinaryOp::Mul, item, shape[dimension] as i128);
            let along = native(&mut launch.b, NativeQuery::LocalId, dimension as u8);
            item = launch.b.binary(BinaryOp::Add, before, along);
        }
        Self { launch, shape, item, results: Vec::new() }
    }

    fn input(&mut self, elements: &[Constant]) -> Value {
        let input = self.launch.buffer(Access::Read, elements.to_vec());
        self.launch.b.load(elements[0].scalar(), input, self.item)
    }

    fn expect(&mut self, op: Op, expected: impl Iterator<Item = Constant>) {
        let expected: Vec<_> = expected.collect();
        let scalar = expected[0].scalar();
        let unlike = expected.iter().map(|it| Constant::from_bits(scalar, !it.bits())).collect();
        let output = self.launch.buffer(Access::Disjoint, unlike);
        let result = self.launch.b.define(scalar, op);
        self.launch.b.store(output, self.item, result);
        self.results.push((op, output, expected));
    }

    fn check(&self) {
        for device in devices() {
            let results = self.launch.run(&device, GROUPS, self.shape);
            for (op, output, expected) in &self.results {
                for (item, (seen, &expected)) in
                    results.bits(*output).iter().zip(expected).enumerate()
                {
                    assert!(
                        is_same(*seen, expected),
                        "{op:?} in item {item} of {:?} on {} is {seen:#x}, not {expected:x?}",
                        self.shape,
                        device.0.info().name,
                    );
                }
            }
        }
    }
}

#[test]
fn reductions_and_scans_combine_in_a_fixed_order() {
    let mut rng = Rng::with_seed(1);
    for (scalar, shape) in SCALARS.into_iter().flat_map(|it| shapes().map(move |shape| (it, shape)))
    {
        let (mut exchange, size) = (Exchange::new(shape), shape.iter().product());
        for &op in operators(scalar) {
            let draw = |item| draw(&mut rng, op, scalar, size, item / size);
            let items: Vec<_> = (0..GROUPS * size).map(draw).collect();
            let value = exchange.input(&items);
            let of = |collective: fn(_) -> _| Op::Collective(Scope::Group, collective(op), value);
            let totals = items.chunks(size).flat_map(|group| vec![total(op, group); size]);
            let scans: Vec<_> = items.chunks(size).map(|group| running_totals(op, group)).collect();
            let shifted = |scan: &Vec<_>| [&[op.identity(scalar)], &scan[..size - 1]].concat();
            exchange.expect(of(Collective::Reduce), totals);
            exchange.expect(of(Collective::InclusiveScan), scans.concat().into_iter());
            exchange.expect(of(Collective::ExclusiveScan), scans.iter().flat_map(shifted));
        }
        exchange.check();
    }
}

#[test]
fn broadcasts_shuffles_and_ballots_reach_the_right_items() {
    let mut rng = Rng::with_seed(2);
    for shape in shapes() {
        let (mut exchange, size) = (Exchange::new(shape), shape.iter().product::<usize>());
        let mut random = |scalar| -> Vec<_> {
            (0..GROUPS * size).map(|_| Constant::from_bits(scalar, rng.u64(..))).collect()
        };
        for scalar in SCALARS {
            let (items, position) = (random(scalar), random(Scalar::U64)[0]);
            let op = Op::Broadcast(exchange.input(&items), exchange.launch.parameter(position));
            let from = (position.bits() % size as u64) as usize;
            exchange.expect(op, items.chunks(size).flat_map(|group| vec![group[from]; size]));
        }

        // Lowering makes the group flat in a kernel that has sub-groups.
        if shape[0] < size {
            exchange.check();
            continue;
        }
        let (items, votes) = (random(Scalar::U32), random(Scalar::Bool));
        let subgroups = |all: &[Constant]| -> Vec<Vec<_>> {
            all.chunks(size).flat_map(|group| group.chunks(SUBGROUP)).map(<[_]>::to_vec).collect()
        };
        let (mut lanes, mut shuffled) = (Vec::new(), Vec::new());
        for subgroup in subgroups(&items) {
            for lane in subgroup.iter().map(|_| rng.usize(..subgroup.len())) {
                lanes.push((lane as u32).into());
                shuffled.push(subgroup[lane]);
            }
        }
        let op = Op::Shuffle(exchange.input(&items), exchange.input(&lanes));
        exchange.expect(op, shuffled.into_iter());

        let ballots = subgroups(&votes).into_iter().flat_map(|votes| {
            let ballot = votes.iter().rfold(0, |ballot, vote| ballot << 1 | vote.bits());
            vec![ballot.into(); votes.len()]
        });
        let op = Op::Ballot(exchange.input(&votes));
        exchange.expect(op, ballots);
        exchange.check();
    }
}
