//! Transforms of real numbers along one axis.
//!
//! An even length costs half of a complex transform. The even samples become real parts and the odd
//! ones imaginary parts. The transform of real numbers is its own conjugate mirror image, so the two
//! halves can be told apart afterwards, in a step that fuses with whatever follows.

use gridloom::lang::{Complex, ComplexPart, device_fn};
use gridloom::{Expr, Padding, Result, Slice};

use super::transform::roots::root_of_unity;

/// The first `len / 2 + 1` frequencies.
pub(super) fn forward<T: ComplexPart>(samples: &Expr<T>, axis: usize) -> Result<Expr<Complex<T>>> {
    let shape = samples.shape()?;
    let len = shape[axis];
    let Some(device) = samples.device()?.filter(|_| len.is_multiple_of(2)) else {
        return Ok(samples.cast::<Complex<T>>().fftn([axis]).slice_axis(axis, 0..len / 2 + 1));
    };
    let [even, odd] = [0, 1].map(|first| samples.slice_axis(axis, Slice::from(first..).step_by(2)));
    let mixed = Expr::complex(even, odd).fftn([axis]).pad_axis(axis, (0, 1), Padding::Wrap);
    let frequencies = along(Expr::arange(device, len / 2 + 1), axis, shape.len());
    let is_end = frequencies.eq(0) | frequencies.eq(len / 2);
    let roots = root_of_unity::map::<T>(frequencies, len, false);
    Ok(separate::map(&mixed, mixed.flip(axis), roots, is_end))
}

/// The `len` samples that have these `len / 2 + 1` frequencies.
pub(super) fn inverse<T: ComplexPart>(
    half: &Expr<Complex<T>>,
    axis: usize,
    len: usize,
) -> Result<Expr<T>> {
    let Some(device) = half.device()?.filter(|_| len.is_multiple_of(2)) else {
        let paired = half.slice_axis(axis, 1..len.div_ceil(2));
        // The first frequency, and the last of an even length, are their own mirror images.
        let [first, last] =
            [0..1, len.div_ceil(2)..len / 2 + 1].map(|it| half.slice_axis(axis, it).re().cast());
        let whole =
            Expr::concatenate(axis, [first, paired.clone(), last, paired.flip(axis).conj()]);
        return Ok(whole.ifftn([axis]).re());
    };
    let mut shape = half.shape()?.to_vec();
    let frequencies = along(Expr::arange(device, len / 2), axis, shape.len());
    let [own, mirrored] = [half.clone(), half.flip(axis)].map(|it| it.slice_axis(axis, 0..len / 2));
    let roots = root_of_unity::map::<T>(&frequencies, len, true);
    let pairs = mix::map(own, mirrored, roots, frequencies.eq(0)).ifftn([axis]);
    shape[axis] = len;
    Ok(Expr::stack(axis + 1, [pairs.re(), pairs.im()]).reshape(shape))
}

/// A vector that broadcasts along `axis` of `rank` axes.
fn along(vector: Expr<usize>, axis: usize, rank: usize) -> Expr<usize> {
    (axis + 1..rank).fold(vector, |it, _| it.insert_axis(1))
}

/// One frequency of the real signal, from the transform of its packed even and odd samples.
///
/// Frequencies 0 and `len / 2` are the sum and the difference of the even and the odd samples'
/// totals. The general formula would turn an infinite total into NaN.
#[device_fn]
fn separate<T: ComplexPart>(
    own: Complex<T>,
    mirrored: Complex<T>,
    root: Complex<T>,
    is_end: bool,
) -> Complex<T> {
    let between = butterfly_of_halves(own, mirrored, Complex::new(root.im, -root.re));
    if is_end { Complex::new(own.re + own.im * root.re, T::ZERO) } else { between }
}

/// Undoes [`separate`]. No real signal has an imaginary part at the ends, so those are ignored.
#[device_fn]
fn mix<T: ComplexPart>(
    own: Complex<T>,
    mirrored: Complex<T>,
    root: Complex<T>,
    is_end: bool,
) -> Complex<T> {
    let own = Complex::new(own.re, if is_end { T::ZERO } else { own.im });
    let mirrored = Complex::new(mirrored.re, if is_end { T::ZERO } else { mirrored.im });
    butterfly_of_halves(own, mirrored, Complex::new(-root.im, root.re))
}

/// The part of `own` that is the conjugate of its mirror image, plus the rest times `turn`.
#[device_fn]
fn butterfly_of_halves<T: ComplexPart>(
    own: Complex<T>,
    mirrored: Complex<T>,
    turn: Complex<T>,
) -> Complex<T> {
    let half = T::of(0.5);
    let (a, b) = (own.scale(half), mirrored.conj().scale(half));
    a + b + (a - b) * turn
}
