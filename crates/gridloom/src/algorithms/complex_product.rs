//! Products of complex numbers, whose parts the fuser cannot reduce one by one.

use crate::Expr;
use crate::lang::{Complex, ComplexPart};

impl<T: ComplexPart> Expr<Complex<T>> {
    /// The product of the elements: one if there are none.
    #[track_caller]
    pub fn product(&self) -> Self {
        self.flatten().product_axis(0)
    }

    /// As [`product`](Self::product), along one axis, which is removed.
    #[track_caller]
    pub fn product_axis(&self, axis: usize) -> Self {
        self.product_axes([axis])
    }

    /// As [`product`](Self::product), along some axes, which are removed.
    #[track_caller]
    pub fn product_axes(&self, axes: impl AsRef<[usize]>) -> Self {
        match self.is_empty() {
            Ok(true) => self.re().product_axes(axes).cast(),
            _ => self.reduce_axes_with(axes, |a, b| a * b),
        }
    }
}
