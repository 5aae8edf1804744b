//! What gridloom adds to the driver's own cost, on work so small that the host sets the pace.

use gridloom::prelude::*;
use gridloom_ir::BinaryOp::{Add, Mul, Sub};

use super::bare::{Driver, Launches};
use super::{Figure, batches_of, race};
use crate::bench::graphs::{self, KERNELS, blend, blend_many};
use crate::bench::inputs::Sizes;
use crate::bench::measure::Fallible;

const ROUNDS: usize = 21;

/// So few that a kernel is over at once, even on the CPU device.
const ITEMS: usize = 32;

/// Calls between two synchronisations, for work of this many kernels.
fn calls(sizes: &Sizes, kernels: usize) -> u32 {
    (sizes.vector >> 10).min(4096).div_ceil(kernels) as u32
}

/// [`blend`] as it would be written by hand, with no checks.
fn bare_blends(driver: &Driver, count: usize, items: usize) -> Fallible<Launches<'_>> {
    driver.launches(count, items, |b, [keep, add], [x]| {
        let kept = b.binary(Mul, keep, x);
        b.binary(Add, kept, add)
    })
}

pub fn of_launches_and_expressions(device: &Device, sizes: &Sizes) -> Fallible<Vec<Figure>> {
    let driver = Driver::open(device)?;
    let zeros = || Array::<f32>::zeros(device, [ITEMS]);
    let (x, y, mut blended) = (zeros()?, zeros()?, zeros()?);
    let launch = &mut batches_of(device, || blend(0.5, 0.5, &mut blended).launch(ITEMS));
    let bare_launch = bare_blends(&driver, 1, ITEMS)?;

    // Two arrays, two scalars and six operations.
    let expression = &mut batches_of(device, || (((&x * 0.5 + &y) * (&x - &y) + 0.5) * &y).eval());
    let bare_expression = driver.launches(1, ITEMS, |b, [scale, add], [x, y, _]| {
        let scaled = b.binary(Mul, x, scale);
        let (sum, difference) = (b.binary(Add, scaled, y), b.binary(Sub, x, y));
        let product = b.binary(Mul, sum, difference);
        let shifted = b.binary(Add, product, add);
        b.binary(Mul, shifted, y)
    })?;

    let mut figures = Vec::new();
    let pairs: [(_, super::Batch, _); 2] =
        [("launch", launch, bare_launch), ("expression", expression, bare_expression)];
    for (name, ours, bare) in pairs {
        let [ours, bare] = race(calls(sizes, 1), ROUNDS, [ours, &mut |times| bare.submit(times)])?;
        figures.push(Figure::microseconds(format!("host_cost/{name}"), ours - bare));
        figures.push(Figure::microseconds(format!("host_cost/{name}/driver"), bare));
    }
    Ok(figures)
}

/// A graph in which one scalar changes on each run, against replaying one that never changes.
pub fn of_a_graph(device: &Device, sizes: &Sizes) -> Fallible<Vec<Figure>> {
    let driver = Driver::open(device)?;
    let bare = bare_blends(&driver, KERNELS, graphs::ITEMS)?;
    let Some(mut replay) = bare.recorded()? else { return Ok(Vec::new()) };
    let (graph, mut x, mut start) =
        (Graph::new(device), Array::zeros(device, [graphs::ITEMS])?, 0.0);
    let ours = &mut batches_of(device, || {
        start += 1.0;
        graph.run(|| blend_many(start, &mut x))
    });
    let [ours, bare] = race(calls(sizes, KERNELS), ROUNDS, [ours, &mut replay])?;
    Ok(vec![
        Figure::new("graph_replay", ours / bare, "x"),
        Figure::microseconds("graph_replay/gridloom", ours),
        Figure::microseconds("graph_replay/driver", bare),
    ])
}
