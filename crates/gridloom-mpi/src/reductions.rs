//! Reductions over all ranks.
//!
//! Devices do the arithmetic, not MPI, whose operations know neither half types nor gridloom's
//! rules for NaN and overflow, and need not give each rank the same bits.

use gridloom::lang::{Element, Number, Real};
use gridloom::{Array, Error, ErrorKind, Expr, Operand, Result};

use crate::agreement::Call;
use crate::split::Split;
use crate::staging::prepare_upload;
use crate::team::{AnyRows, Team, shape_of};

impl Team {
    /// Combines the ranks' `source`s element by element, and gives all the same result. Collective.
    ///
    /// Each rank works out one share of the elements. Its `reduce` gets that share from every rank,
    /// as the rows of a matrix in the order of the ranks, and reduces axis 0.
    ///
    /// ```no_run
    /// # use gridloom::{Array, Result};
    /// # fn example(team: &gridloom_mpi::Team, counts: &Array<u32>) -> Result<()> {
    /// let totals = team.all_reduce(counts, |ranks| ranks.sum_axis(0))?;
    /// let seen = team.all_reduce(counts.gt(0), |ranks| ranks.any_axis(0))?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// `Shape` if `reduce` does not just remove axis 0, or as [any collective](crate#errors).
    pub fn all_reduce<T: Element, U: Element>(
        &self,
        source: impl Operand<T>,
        reduce: impl FnOnce(&Expr<T>) -> Expr<U>,
    ) -> Result<Array<U>> {
        let source = &source.into_expr();
        self.combine(&Call::on::<T>("all_reduce", shape_of(source)), source, reduce)
    }

    /// The [sum](Expr::sum) of all elements of every rank's `part`. Collective.
    ///
    /// The parts may differ in their number of rows. A sum of floats is the same on every rank, but
    /// may differ with the number of ranks.
    ///
    /// # Errors
    /// As [any collective](crate#errors).
    pub fn sum<T: Number>(&self, part: impl Operand<T>) -> Result<T::Sum> {
        let part = &part.into_expr();
        // Half types are rounded once, at the end, as on one device.
        let partial = part.cast::<T::Working>().sum();
        let call = Call::on::<T>("sum", AnyRows(shape_of(part)));
        self.combine(&call, &partial, |ranks| ranks.sum_axis(0).cast())?.item()
    }

    /// As [`sum`](Self::sum), for the least element, or NaN if any is.
    ///
    /// # Errors
    /// `Shape` if every part is empty, or as [any collective](crate#errors).
    pub fn min<T: Real>(&self, part: impl Operand<T>) -> Result<T> {
        self.extreme("min", &part.into_expr(), T::of(f32::INFINITY), Expr::min_axis)
    }

    /// As [`sum`](Self::sum), for the greatest element, or NaN if any is.
    ///
    /// # Errors
    /// `Shape` if every part is empty, or as [any collective](crate#errors).
    pub fn max<T: Real>(&self, part: impl Operand<T>) -> Result<T> {
        self.extreme("max", &part.into_expr(), T::of(f32::NEG_INFINITY), Expr::max_axis)
    }

    fn extreme<T: Real>(
        &self,
        name: &str,
        part: &Expr<T>,
        never_wins: T,
        along: fn(&Expr<T>, usize) -> Expr<T>,
    ) -> Result<T> {
        let is_empty = part.is_empty().unwrap_or(false);
        let partial = match is_empty {
            true => Expr::full(self.device(), [], never_wins),
            false => along(&part.flatten(), 0),
        };
        let call = Call::on::<T>(name, AnyRows(shape_of(part)));
        let extreme = self.combine(&call, &partial, |ranks| along(ranks, 0))?;
        if !self.member.any(!is_empty) {
            let message = format!("there is no {name} of nothing, and every rank's part is empty");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        extreme.item()
    }

    fn combine<T: Element, U: Element>(
        &self,
        call: &Call,
        source: &Expr<T>,
        reduce: impl FnOnce(&Expr<T>) -> Expr<U>,
    ) -> Result<Array<U>> {
        let shares = Split::even(source.len().unwrap_or(0), self.size());
        let share = shares.rows_of(self.rank()).len();

        let stage = |ours| {
            let mut stacked = Array::<T>::zeros(self.device(), [self.size(), share])?;
            Ok((ours, prepare_upload(&mut stacked)?, stacked))
        };
        let (ours, mut theirs, mut stacked) =
            self.agree_on(call, source.to_bytes().and_then(stage))?;
        let rows = Split::even(self.size(), self.size());
        self.link().transfer(shares.cut(&ours), rows.cut_mut(&mut theirs));
        drop(ours);

        let stage = move || {
            stacked.copy_from_bytes(&theirs)?;
            let reduced = reduce(&stacked);
            expect_columns(reduced.shape()?, stacked.shape())?;
            let mut result = Array::zeros(self.device(), source.shape()?)?;
            Ok((reduced.to_bytes()?, prepare_upload(&mut result)?, result))
        };
        let call = Call::on::<U>("the result of a reduction", shape_of(source));
        let (reduced, mut bytes, mut result) = self.agree_on(&call, stage())?;
        self.link()
            .transfer((0..self.size()).map(|to| (to, &reduced[..])), shares.cut_mut(&mut bytes));
        result.copy_from_bytes(&bytes).map(|()| result)
    }
}

fn expect_columns(reduced: &[usize], stacked: &[usize]) -> Result<()> {
    if reduced == &stacked[1..] {
        return Ok(());
    }
    let message = format!("`reduce` must remove axis 0 of shape {stacked:?}, but gave {reduced:?}");
    Err(Error::new(ErrorKind::Shape, message))
}
