//! An orthonormal basis of a Krylov space, which Arnoldi's method grows.

use gridloom::Result;
use gridloom::prelude::*;

use crate::Scalar;
use crate::scalar::{conjugated, divided, epsilon, norm};

/// Up to this many epsilons of an image may be rounding errors alone.
const NOISE: f64 = 64.0;

pub struct Basis<T> {
    /// One in each row.
    vectors: Array<T>,
    /// Row `j` has the image of vector `j`, as a combination of the vectors up to `j + 1`.
    images: Array<T>,
    /// How many vectors have had their image taken. There is one more vector than that.
    steps: usize,
    random: Generator,
}

impl<T: Scalar> Basis<T> {
    /// With room for `most_steps`. It must be given a first vector by [`restart`](Self::restart).
    pub fn new(device: &Device, len: usize, most_steps: usize) -> Result<Self> {
        let vectors = Array::zeros(device, [most_steps + 1, len])?;
        let images = Array::zeros(device, [most_steps, most_steps + 1])?;
        Ok(Self { vectors, images, steps: 0, random: Generator::seeded(0) })
    }

    pub fn steps(&self) -> usize {
        self.steps
    }

    /// The vector whose image comes next.
    pub fn newest(&self) -> Result<Array<T>> {
        // Arithmetic makes a copy, where a view would have the next write copy the whole basis.
        (self.vectors.slice(s![self.steps]) * T::ONE).eval()
    }

    /// Takes the `image` of the newest vector, and adds what is new in it. It does not wait.
    pub fn extend(&mut self, image: &Array<T>) -> Result<()> {
        let (along, rest) = self.split(self.steps + 1, image)?;
        // If nothing is new, the space holds its own images, and any other direction will do next.
        let is_new = norm(&rest).gt(norm(image) * T::Real::of(NOISE * epsilon::<T>())).eval()?;
        let rest = is_new.select(rest, self.noise()).eval()?;
        // Rounding leaves a little of `rest` along the basis, so it is split a second time.
        let (more, rest) = self.split(self.steps + 1, &rest)?;
        let length = norm(&rest).eval()?;

        let kept = |part: Expr<T>| is_new.select(part, T::ZERO);
        let row = [along + kept(more.into()), kept(length.cast().insert_axis(0))];
        self.images.assign_slice(s![self.steps, ..self.steps + 2], Expr::concatenate(0, row))?;
        self.steps += 1;
        self.vectors.assign_slice(s![self.steps], divided::map(rest, length))
    }

    /// Starts again from the orthonormal rows of `kept`, and then the unit vector `next`, which is
    /// orthogonal to them. `None` stands for a random one.
    pub fn restart(&mut self, kept: &Array<T>, next: Option<Array<T>>) -> Result<()> {
        self.steps = kept.shape()[0];
        self.vectors.assign_slice(s![..self.steps], kept)?;
        self.images.assign(T::ZERO)?;
        let next = match next {
            Some(next) => next.into(),
            None => {
                let noise = self.noise().eval()?;
                let (_, rest) = self.split(self.steps, &self.split(self.steps, &noise)?.1)?;
                divided::map(&rest, norm(&rest))
            }
        };
        self.vectors.assign_slice(s![self.steps], next)
    }

    /// Waits for the rows of [`images`](Self::images) so far, each with `steps + 1` elements.
    pub fn read_images(&self) -> Result<Vec<T>> {
        self.images.slice(s![..self.steps, ..self.steps + 1]).to_vec()
    }

    /// Combinations of the first vectors. The last axis of `weights` runs over them.
    pub fn combine(&self, weights: &Array<T>) -> Expr<T> {
        let count = weights.shape().last().copied().unwrap_or(0);
        weights.matmul(self.vectors.slice(s![..count]))
    }

    /// The coordinates of `x` along the first `count` vectors, and the rest of it.
    fn split(&self, count: usize, x: &Array<T>) -> Result<(Array<T>, Array<T>)> {
        let along = conjugated(&self.vectors.slice(s![..count])).matmul(x).eval()?;
        let rest = (x - self.combine(&along)).eval()?;
        Ok((along, rest))
    }

    fn noise(&mut self) -> Expr<T> {
        let uniform = self.random.uniform::<f32>(self.vectors.device(), &self.vectors.shape()[1..]);
        (uniform - 0.5).cast()
    }
}
