//! Arrays in plain Rust, written for obviousness, to check the devices against.

use gridloom::Padding;

#[derive(Clone, Debug)]
pub struct Host<T> {
    pub shape: Vec<usize>,
    pub values: Vec<T>,
}

impl<T: Copy> Host<T> {
    pub fn from_fn(shape: &[usize], mut element: impl FnMut(&[usize]) -> T) -> Self {
        let mut at = vec![0; shape.len()];
        let next = |_| {
            let value = element(&at);
            for (coordinate, &extent) in at.iter_mut().zip(shape).rev() {
                *coordinate = (*coordinate + 1) % extent;
                if *coordinate != 0 {
                    break;
                }
            }
            value
        };
        Self { shape: shape.to_vec(), values: (0..shape.iter().product()).map(next).collect() }
    }

    /// The element whose coordinate on each axis `coordinate` gives.
    pub fn at(&self, coordinate: impl Fn(usize) -> usize) -> T {
        let axes = self.shape.iter().enumerate();
        self.values[axes.fold(0, |position, (axis, extent)| position * extent + coordinate(axis))]
    }

    pub fn map<U>(&self, apply: impl FnMut(T) -> U) -> Host<U> {
        Host { shape: self.shape.clone(), values: self.values.iter().copied().map(apply).collect() }
    }

    /// `other` must broadcast to this shape.
    pub fn zip<U: Copy, V>(&self, other: &Host<U>, apply: impl Fn(T, U) -> V) -> Host<V> {
        let pairs = self.values.iter().zip(other.broadcast(&self.shape).values);
        Host { shape: self.shape.clone(), values: pairs.map(|(&a, b)| apply(a, b)).collect() }
    }

    pub fn broadcast(&self, shape: &[usize]) -> Self {
        let added = shape.len() - self.shape.len();
        Self::from_fn(shape, |at| self.at(|axis| at[added + axis] % self.shape[axis]))
    }

    pub fn reshape(&self, shape: &[usize]) -> Self {
        Self { shape: shape.to_vec(), values: self.values.clone() }
    }

    pub fn permute(&self, order: &[usize]) -> Self {
        let shape: Vec<usize> = order.iter().map(|&axis| self.shape[axis]).collect();
        let place = |axis| order.iter().position(|&other| other == axis).unwrap();
        Self::from_fn(&shape, |at| self.at(|axis| at[place(axis)]))
    }

    /// Keeps these coordinates of one axis.
    pub fn take(&self, along: usize, picks: &[usize]) -> Self {
        let mut shape = self.shape.clone();
        shape[along] = picks.len();
        Self::from_fn(&shape, |at| {
            self.at(|axis| if axis == along { picks[at[axis]] } else { at[axis] })
        })
    }

    pub fn roll(&self, axis: usize, shift: isize) -> Self {
        let extent = self.shape[axis] as isize;
        self.take(
            axis,
            &Vec::from_iter((0..extent).map(|i| (i - shift).rem_euclid(extent) as usize)),
        )
    }

    /// Pads one axis, which is not empty.
    pub fn pad(&self, along: usize, (before, after): (usize, usize), padding: Padding<T>) -> Self {
        let (mut shape, n) = (self.shape.clone(), self.shape[along] as isize);
        shape[along] += before + after;
        let mirrored = |i: isize, gap: isize| {
            let period = (2 * (n - 1 + gap)).max(1);
            i.rem_euclid(period).min(period - gap - i.rem_euclid(period))
        };
        Self::from_fn(&shape, |at| {
            let i = at[along] as isize - before as isize;
            let source = match padding {
                Padding::Constant(value) if !(0..n).contains(&i) => return value,
                Padding::Wrap => i.rem_euclid(n),
                Padding::Reflect => mirrored(i, 0),
                Padding::Symmetric => mirrored(i, 1),
                _ => i.clamp(0, n - 1),
            };
            self.at(|axis| if axis == along { source as usize } else { at[axis] })
        })
    }

    pub fn concatenate(along: usize, parts: &[Self]) -> Self {
        let mut shape = parts[0].shape.clone();
        let slices = parts.iter().flat_map(|part| (0..part.shape[along]).map(move |i| (part, i)));
        let slices: Vec<_> = slices.collect();
        shape[along] = slices.len();
        Self::from_fn(&shape, |at| {
            let (part, i) = slices[at[along]];
            part.at(|axis| if axis == along { i } else { at[axis] })
        })
    }

    /// Replaces each element by `combine` of the result before it along `axis` and itself.
    pub fn accumulate(&self, axis: usize, combine: impl Fn(T, T) -> T) -> Self {
        let (mut totals, stride) = (self.clone(), self.shape[axis + 1..].iter().product::<usize>());
        for at in (0..totals.values.len()).filter(|at| at / stride % self.shape[axis] > 0) {
            totals.values[at] = combine(totals.values[at - stride], totals.values[at]);
        }
        totals
    }

    /// Gives `reduce` the elements along `axes`, which are sorted, in row-major order.
    pub fn reduce<U>(&self, axes: &[usize], reduce: impl Fn(&[T]) -> U) -> Host<U> {
        let kept: Vec<usize> = (0..self.shape.len()).filter(|axis| !axes.contains(axis)).collect();
        let runs = self.permute(&[&kept, axes].concat());
        let (shape, reduced) = runs.shape.split_at(kept.len());
        let run: usize = reduced.iter().product();
        let values =
            (0..shape.iter().product()).map(|i: usize| reduce(&runs.values[i * run..][..run]));
        Host { shape: shape.to_vec(), values: values.collect() }
    }
}
