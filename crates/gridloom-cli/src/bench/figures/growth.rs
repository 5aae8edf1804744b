//! How many times longer an expression takes with ten times the elements, or ten times the nodes.

use gridloom::prelude::*;

use super::{Figure, affordable, batches_of, race};
use crate::bench::inputs::{Noise, Sizes};
use crate::bench::measure::Fallible;

pub fn measure(device: &Device, sizes: &Sizes) -> Fallible<Vec<Figure>> {
    let growth = |name: &str, calls, work: &dyn Fn(usize) -> Expr<f32>| -> Fallible<Figure> {
        let [mut small, mut large] =
            [1, 10].map(|factor| batches_of(device, move || work(factor).eval()));
        let [small, large] = race(calls, 5, [&mut small, &mut large])?;
        Ok(Figure::new(format!("growth/{name}"), large / small, "x"))
    };

    // Even the short arrays must be too much for the caches.
    let len = affordable(device, 5 * sizes.vector, 4) / 10;
    let input = |seed| Noise::around_one(seed).on(device, &[10 * len]);
    let (x, y) = (input(1)?, input(2)?);
    let first = |array: &Array<f32>, factor: usize| array.slice(s![..factor * len]);
    let triad = |factor| first(&x, factor) + 3.0 * first(&y, factor);
    let distance = |factor| (first(&x, factor) - first(&y, factor)).square().sum();

    let short = Noise::around_one(1).on(device, &[256])?;
    let chain =
        |nodes: usize| (0..nodes / 3).fold(Expr::clone(&short), |so_far, _| 0.5 * so_far + &short);
    let nodes = (sizes.vector >> 6).min(1000);
    Ok(vec![
        growth("elements/elementwise", sizes.batch, &triad)?,
        growth("elements/reduction", sizes.batch, &distance)?,
        growth("nodes/from_100", 10 * sizes.batch, &|factor| chain(factor * nodes / 10))?,
        growth("nodes/from_1000", sizes.batch, &|factor| chain(factor * nodes))?,
    ])
}
