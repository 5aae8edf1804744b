//! The awkward shapes, views and element types in which the fusion workloads are also run.

use gridloom::Result;
use gridloom::prelude::*;
use serde::Serialize;

use crate::bench::inputs::{Noise, Sizes};

/// The extents of a fusion workload's inputs, and how they lie in memory.
#[derive(Clone, Copy, Serialize)]
pub struct Shapes {
    pub vector: usize,
    pub options: usize,
    /// For reductions along `axis`.
    pub table: [usize; 2],
    pub axis: usize,
    /// For the stencil and the transpose.
    pub field: [usize; 2],
    pub points: usize,
    pub centres: usize,
    pub wide: usize,
    pub small: usize,
    view: View,
}

/// How an input is taken from its array, along the last axis.
#[derive(Clone, Copy, Serialize)]
enum View {
    Whole,
    AllButFirst,
    Reversed,
}

#[derive(Clone, Copy)]
pub enum Variant {
    Plain,
    /// Every extent is the greatest prime below the usual one.
    Prime,
    Offset,
    Reversed,
    OtherAxis,
    /// As many elements as usual, in rows of this length.
    Columns(usize),
    MillionRowsOfSeven,
}

impl Variant {
    pub fn shapes(self, sizes: &Sizes) -> Shapes {
        let plain = Shapes {
            vector: sizes.vector,
            options: sizes.vector / 4,
            table: [sizes.rows, sizes.columns],
            axis: 1,
            field: [sizes.side; 2],
            points: sizes.points,
            centres: 64,
            wide: sizes.wide,
            small: 4096,
            view: View::Whole,
        };
        let elements = sizes.rows * sizes.columns;
        let in_rows =
            |rows, columns| Shapes { table: [rows, columns], field: [rows, columns], ..plain };
        match self {
            Self::Plain => plain,
            Self::Prime => Shapes {
                vector: prime_below(plain.vector),
                options: prime_below(plain.options),
                table: plain.table.map(prime_below),
                field: plain.field.map(prime_below),
                points: prime_below(plain.points),
                centres: prime_below(plain.centres),
                wide: prime_below(plain.wide),
                small: prime_below(plain.small),
                ..plain
            },
            Self::Offset => Shapes { view: View::AllButFirst, ..plain },
            Self::Reversed => Shapes { view: View::Reversed, ..plain },
            Self::OtherAxis => Shapes { axis: 0, ..plain },
            Self::Columns(columns) => in_rows((elements / columns).max(3), columns),
            Self::MillionRowsOfSeven => in_rows(elements.min(1_000_000), 7),
        }
    }
}

fn prime_below(limit: usize) -> usize {
    let is_prime = |&n: &usize| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
    (2..limit).rfind(is_prime).unwrap_or(2)
}

impl Shapes {
    /// A view with the elements of [`Sample::at`], whichever way they are stored.
    pub fn input<T: Sample>(
        &self,
        device: &Device,
        noise: Noise,
        shape: &[usize],
    ) -> Result<Expr<T>> {
        let elements = (noise.expression(device, shape) * T::SCALE).cast::<T>();
        let last = shape.len() - 1;
        Ok(match self.view {
            View::Whole => Expr::clone(&*elements.eval()?),
            View::Reversed => elements.flip(last).eval()?.flip(last),
            View::AllButFirst => {
                let (mut widths, mut part) = (vec![(0, 0); last], vec![s![..][0]; last]);
                widths.push((1, 0));
                part.extend(s![1..]);
                elements.pad(widths, Padding::Edge).eval()?.slice(part)
            }
        })
    }
}

/// An element type of the fusion workloads.
pub trait Sample: Real {
    /// What noise is multiplied by.
    const SCALE: f32 = 1.0;

    /// An exact result, as the type holds it.
    fn held(exact: f64) -> f64 {
        exact
    }

    fn quarter(x: Expr<Self>) -> Expr<Self> {
        x * Self::of(0.25)
    }

    fn at(noise: Noise, position: usize) -> f64 {
        Self::held(noise.at(position) * f64::from(Self::SCALE))
    }
}

impl Sample for f32 {}

impl Sample for f64 {}

impl Sample for u8 {
    /// Small enough that squares do not wrap.
    const SCALE: f32 = 8.0;

    fn held(exact: f64) -> f64 {
        exact.floor() % 256.0
    }

    fn quarter(x: Expr<Self>) -> Expr<Self> {
        x >> 2
    }
}
