//! An array whose rows are split among the ranks.

use std::fmt;
use std::ops::Range;

use gridloom::lang::Element;
use gridloom::{Array, Error, ErrorKind, Expr, Operand, Result, WindowMut, s};

use crate::agreement::Call;
use crate::split::{Boundary, Split};
use crate::staging::prepare_upload;
use crate::team::{AnyRows, Team, shape_of};

/// An array split along axis 0, so that each rank of a [`Team`] has a run of its rows, or none.
///
/// A rank keeps its rows on its device between two *halos* of `halo` rows each. They start as
/// zeros, and [`exchange_halos`](Self::exchange_halos) fills them with the rows before and after.
/// Local work is ordinary expressions and kernels on [`local`](Self::local) or
/// [`padded`](Self::padded).
#[derive(Clone)]
pub struct Sharded<T: Element> {
    team: Team,
    shape: Vec<usize>,
    split: Split,
    halo: usize,
    padded: Array<T>,
}

impl<T: Element> Sharded<T> {
    /// Splits `whole` as evenly as can be, with any spare rows on the first ranks. Collective.
    ///
    /// Every rank builds the same expression on the team's device, and computes only its own rows
    /// of it. So a random array is the same whatever the number of ranks, and need not fit on one.
    ///
    /// # Errors
    /// `Shape` if `whole` has no axes, or as [any collective](crate#errors).
    pub fn from_whole(team: &Team, whole: impl Operand<T>, halo: usize) -> Result<Self> {
        let whole = &whole.into_expr();
        let call = Call::on::<T>(format_args!("from_whole with a halo of {halo}"), shape_of(whole));
        let stage = |rows| {
            let split = Split::even(rows, team.size());
            Ok((pad(team, &whole.slice(s![split.rows_of(team.rank())]), halo)?, split))
        };
        let (padded, split) = team.agree_on(&call, row_count(whole).and_then(stage))?;
        Ok(Self::new(team, split, halo, padded))
    }

    /// Joins the ranks' `local` rows, of which each has as many as it likes. Collective.
    ///
    /// # Errors
    /// `Shape` if `local` has no axes; `Limit` if there are too many rows to count; or as
    /// [any collective](crate#errors).
    pub fn from_local(team: &Team, local: impl Operand<T>, halo: usize) -> Result<Self> {
        let local = &local.into_expr();
        let shape = AnyRows(shape_of(local));
        let call = Call::on::<T>(format_args!("from_local with a halo of {halo}"), shape);
        let padded = team.agree_on(&call, pad(team, local, halo))?;
        let counts = team.link().all_gather(row_count(local)?);
        let split = Split::of_counts(&counts).ok_or_else(|| {
            Error::new(ErrorKind::Limit, format!("the ranks have over {} rows", isize::MAX))
        })?;
        Ok(Self::new(team, split, halo, padded))
    }

    fn new(team: &Team, split: Split, halo: usize, padded: Array<T>) -> Self {
        let shape = with_rows(split.total(), padded.shape());
        Self { team: team.clone(), shape, split, halo, padded }
    }

    /// The shape of the whole array.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Which rows of the whole array this rank has.
    pub fn rows(&self) -> Range<usize> {
        self.split.rows_of(self.team.rank())
    }

    /// The number of rows in each of the two halos.
    pub fn halo(&self) -> usize {
        self.halo
    }

    /// This rank's rows, without a copy. Writing to the shard while they are held copies it.
    ///
    /// # Errors
    /// As [`Array::window`].
    pub fn local(&self) -> Result<Array<T>> {
        self.padded.window(s![self.own_rows()])
    }

    /// This rank's rows, for kernels and assignments to write in place.
    ///
    /// # Errors
    /// As [`Array::window_mut`].
    pub fn local_mut(&mut self) -> Result<WindowMut<'_, T>> {
        self.padded.window_mut(s![self.own_rows()])
    }

    /// This rank's rows between their halos: row `i` stands for row `rows().start - halo() + i`.
    pub fn padded(&self) -> &Array<T> {
        &self.padded
    }

    /// As [`padded`](Self::padded), to write in place, such as the values beyond an open boundary.
    ///
    /// # Errors
    /// As [`Array::window_mut`].
    pub fn padded_mut(&mut self) -> Result<WindowMut<'_, T>> {
        self.padded.window_mut(s![..])
    }

    /// Replaces the rows of every rank with those of `whole` on rank `root`. Collective.
    ///
    /// The other ranks' `whole` is ignored, and may be `None`. The halos stay as they are.
    ///
    /// # Errors
    /// `InvalidInput` if the root has no `whole`; `Shape` unless that has this array's shape; or as
    /// [any collective](crate#errors).
    pub fn scatter(&mut self, whole: Option<&Expr<T>>, root: usize) -> Result<()> {
        let (team, is_root) = (self.team.clone(), self.team.rank() == root);
        let call = self.call(format_args!("scatter from rank {root}"));
        let stage = |()| {
            let all = if is_root { self.expect_whole(whole)?.to_bytes()? } else { Vec::new() };
            Ok((all, prepare_upload(&mut *self.local_mut()?)?))
        };
        let (all, mut ours) = team.agree_on(&call, team.expect_rank(root).and_then(stage))?;
        team.link().transfer(self.split.cut(&all), [(root, &mut ours[..])]);
        self.local_mut()?.copy_from_bytes(&ours)
    }

    /// The whole array on the device of rank `root`, and `None` on the others. Collective.
    ///
    /// # Errors
    /// As [any collective](crate#errors).
    pub fn gather(&self, root: usize) -> Result<Option<Array<T>>> {
        let (team, call) = (&self.team, self.call(format_args!("gather to rank {root}")));
        let stage = |()| {
            let allocate = || Array::zeros(team.device(), &self.shape);
            let mut whole = (team.rank() == root).then(allocate).transpose()?;
            let all = whole.as_mut().map_or(Ok(Vec::new()), prepare_upload)?;
            Ok((self.local()?.to_bytes()?, all, whole))
        };
        let (ours, mut all, whole) =
            team.agree_on(&call, team.expect_rank(root).and_then(stage))?;
        team.link().transfer([(root, &ours[..])], self.split.cut_mut(&mut all));
        whole.map(|mut whole| whole.copy_from_bytes(&all).map(|()| whole)).transpose()
    }

    /// Fills each rank's halos with the rows before and after its own. Collective.
    ///
    /// Only those rows leave or reach a device. They come from as many ranks as it takes.
    ///
    /// # Errors
    /// As [any collective](crate#errors).
    pub fn exchange_halos(&mut self, boundary: Boundary) -> Result<()> {
        let (team, halo) = (self.team.clone(), self.halo);
        let call = self.call(format_args!("exchange_halos of {halo} rows, {boundary:?}"));
        let has_bytes = T::device_size() > 0 && !self.shape.contains(&0);
        let moved_rows = if has_bytes { halo } else { 0 };
        let deliveries_to = |rank| self.split.deliveries_to(rank, moved_rows, boundary);

        let mut stage = || {
            let mut sent = Vec::new();
            for to in 0..team.size() {
                for delivery in deliveries_to(to).into_iter().filter(|it| it.owner == team.rank()) {
                    sent.push((to, self.padded.window(s![delivery.from])?.to_bytes()?));
                }
            }
            if sent.is_empty() {
                // Reading no rows is enough to find a fault.
                self.padded.window(s![..0])?.to_vec()?;
            }
            let mut awaited = Vec::new();
            for delivery in deliveries_to(team.rank()) {
                let bytes = prepare_upload(&mut *self.padded.window_mut(s![delivery.to.clone()])?)?;
                awaited.push((delivery, bytes));
            }
            Ok((sent, awaited))
        };
        let (sent, mut awaited) = team.agree_on(&call, stage())?;
        team.link().transfer(
            sent.iter().map(|(to, bytes)| (*to, &bytes[..])),
            awaited.iter_mut().map(|(delivery, bytes)| (delivery.owner, &mut bytes[..])),
        );
        awaited.into_iter().try_for_each(|(delivery, bytes)| {
            self.padded.window_mut(s![delivery.to])?.copy_from_bytes(&bytes)
        })
    }

    /// Where this rank's rows lie in `padded`.
    fn own_rows(&self) -> Range<usize> {
        self.halo..self.halo + self.rows().len()
    }

    /// The split is part of it, because ranks could pass different arrays of one shape.
    fn call(&self, action: fmt::Arguments<'_>) -> Call {
        let counts: Vec<_> = self.split.counts().collect();
        Call::on::<T>(action, format_args!("{:?} in shards of {counts:?} rows", self.shape))
    }

    fn expect_whole<'a>(&self, whole: Option<&'a Expr<T>>) -> Result<&'a Expr<T>> {
        let missing = || Error::new(ErrorKind::InvalidInput, "the root has nothing to scatter");
        let whole = whole.ok_or_else(missing)?;
        let (given, own) = (whole.shape()?, self.shape());
        if given == own {
            return Ok(whole);
        }
        Err(Error::new(
            ErrorKind::Shape,
            format!("cannot scatter shape {given:?} into shape {own:?}"),
        ))
    }
}

fn row_count<T: Element>(expr: &Expr<T>) -> Result<usize> {
    let no_axes = || Error::new(ErrorKind::Shape, "shape [] has no rows to shard");
    expr.shape()?.first().copied().ok_or_else(no_axes)
}

fn with_rows(rows: usize, shape: &[usize]) -> Vec<usize> {
    [&[rows], &shape[1..]].concat()
}

/// Stores `local` between halos of zeros.
fn pad<T: Element>(team: &Team, local: &Expr<T>, halo: usize) -> Result<Array<T>> {
    let end = row_count(local)?.saturating_add(halo);
    let mut padded =
        Array::zeros(team.device(), with_rows(end.saturating_add(halo), local.shape()?))?;
    padded.assign_slice(s![halo..end], local)?;
    Ok(padded)
}

impl<T: Element> fmt::Debug for Sharded<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { team, shape, halo, .. } = self;
        write!(f, "rows {:?} of shape {shape:?} with a halo of {halo}, {team:?}", self.rows())
    }
}
