//! The ways in which a block holds one value for each of its lanes.

use gridloom_ir::Scalar;

use super::mask::Span;

/// A value across the lanes of a block.
///
/// It is meaningful in the lanes that were active when it was made.
#[derive(Clone, Copy)]
pub enum Form {
    /// The same bits in every lane, extended with zeros.
    Uniform(u64),
    /// An integer that grows steadily from lane to lane.
    Affine(Affine),
    /// A `bool` that holds in these lanes and no others.
    Run(Span),
    /// Anything else.
    Lanes(Lanes),
}

/// Consecutive lanes in memory. All the chunks that held an active lane can be read.
#[derive(Clone, Copy)]
pub struct Lanes {
    /// Where lane 0 is, or would be.
    pub origin: *const u8,
    /// The register that they are in, unless they lie in one of the kernel's buffers.
    pub register: Option<u32>,
}

/// `base + lane * step + row * skip`, wrapping in the value's type.
///
/// The rows are those of a block that is a rectangle of a grid. With no `skip` it is *linear*.
#[derive(Clone, Copy)]
pub struct Affine {
    pub base: u64,
    pub step: u64,
    pub skip: u64,
}

/// The lanes of a block, as rows of equal width.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub width: usize,
    pub rows: usize,
}

/// The numbers that an [`Affine`] stands for in a span where it does not wrap.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub least: i128,
    pub most: i128,
    /// What it is in lane 0, or would be if it did not wrap.
    pub base: i128,
    pub step: i64,
    pub skip: i64,
}

/// Keeps the bits that an integer type has.
pub fn truncate(bits: u64, scalar: Scalar) -> u64 {
    bits & (u64::MAX >> (64 - scalar.bits()))
}

fn extend_sign(bits: u64, scalar: Scalar) -> i64 {
    let unused = 64 - scalar.bits();
    (bits << unused) as i64 >> unused
}

/// The number that an integer's bits stand for.
pub fn number(bits: u64, scalar: Scalar) -> i128 {
    if scalar.is_signed() {
        extend_sign(bits, scalar).into()
    } else {
        truncate(bits, scalar).into()
    }
}

impl Form {
    /// An integer as an [`Affine`], if it is one or is uniform.
    #[inline(always)]
    pub fn affine(self) -> Option<Affine> {
        match self {
            Self::Uniform(base) => Some(Affine { base, step: 0, skip: 0 }),
            Self::Affine(affine) => Some(affine),
            _ => None,
        }
    }

    /// The `bool` that holds in `run`, as simply as it can be put for the lanes of `active`.
    pub fn run(run: Span, active: Span) -> Self {
        match run.intersection(active) {
            run if run.len() == 0 => Self::Uniform(0),
            run if run == active => Self::Uniform(1),
            run => Self::Run(run),
        }
    }
}

impl Affine {
    /// The simplest form of this, as a `scalar`.
    #[inline(always)]
    pub fn form(self, scalar: Scalar) -> Form {
        if self.step | self.skip == 0 {
            Form::Uniform(truncate(self.base, scalar))
        } else {
            Form::Affine(self)
        }
    }

    /// Combines two term by term.
    #[inline(always)]
    pub fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            base: combine(self.base, other.base),
            step: combine(self.step, other.step),
            skip: combine(self.skip, other.skip),
        }
    }

    #[inline(always)]
    pub fn times(self, factor: u64) -> Self {
        self.zip(self, |term, _| term.wrapping_mul(factor))
    }

    /// The value in a lane of a row, before truncation.
    #[inline(always)]
    pub fn at(self, lane: usize, row: usize) -> u64 {
        let along = self.step.wrapping_mul(lane as u64);
        self.base.wrapping_add(along).wrapping_add(self.skip.wrapping_mul(row as u64))
    }

    /// Cuts `span` into linear pieces, and gives each with the value in its first lane.
    #[inline(always)]
    pub fn pieces(self, span: Span, shape: Shape, mut visit: impl FnMut(Span, u64)) {
        let (mut row, width) = match self.skip {
            0 => (0, span.end),
            _ => (span.start / shape.width, shape.width),
        };
        let mut start = span.start;
        while start < span.end {
            let end = span.end.min((row + 1) * width);
            visit(Span { start, end }, self.at(start, row));
            (start, row) = (end, row + 1);
        }
    }

    /// Its bounds in `span`, which is not empty, unless it may wrap there.
    #[inline(always)]
    pub fn bounds(self, scalar: Scalar, span: Span, shape: Shape) -> Option<Bounds> {
        let (step, skip) = (extend_sign(self.step, scalar), extend_sign(self.skip, scalar));
        if step | skip == 0 {
            let base = number(self.base, scalar);
            return Some(Bounds { least: base, most: base, base, step, skip });
        }
        let times = |step: i64, count: usize| i128::from(step) * i128::from(count as i64);
        // Rows are bounded as a whole block, which spares finding those of the span.
        let (start, along, down) = if skip == 0 {
            (span.start, times(step, span.len() - 1), 0)
        } else {
            let down = times(step, shape.width * (shape.rows - 1)) + times(skip, shape.rows - 1);
            (0, times(step, shape.width - 1), down)
        };
        let first = number(self.at(start, 0), scalar);
        let least = first + along.min(0) + down.min(0);
        let most = first + along.max(0) + down.max(0);
        let fits = |value: i128| number(value as u64, scalar) == value;
        let base = first - times(step, start);
        (fits(least) && fits(most)).then_some(Bounds { least, most, base, step, skip })
    }
}

impl Bounds {
    /// The same numbers, in any integer type that holds them.
    pub fn affine(self) -> Affine {
        Affine { base: self.base as u64, step: self.step as u64, skip: self.skip as u64 }
    }
}
