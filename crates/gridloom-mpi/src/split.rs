//! Which rank has which rows, and where the rows of its halos come from.

use std::ops::Range;

/// What lies beyond the first and last rows of a [`Sharded`](crate::Sharded) array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Boundary {
    /// Nothing: an exchange leaves the halo rows there as they are.
    Open,
    /// The array again, so that its last row comes before its first.
    Periodic,
}

/// Consecutive runs of rows, one for each rank. Any may be empty.
#[derive(Clone)]
pub(crate) struct Split {
    /// Where each run starts, and then where the last ends.
    bounds: Vec<usize>,
}

/// Rows that go from one shard to a halo. Positions count from the start of each upper halo.
pub(crate) struct Delivery {
    pub(crate) owner: usize,
    pub(crate) from: Range<usize>,
    pub(crate) to: Range<usize>,
}

impl Split {
    /// The first ranks have one row more, if the rows do not divide.
    pub(crate) fn even(rows: usize, ranks: usize) -> Self {
        let start = |rank| rank * (rows / ranks) + usize::min(rank, rows % ranks);
        Self { bounds: (0..=ranks).map(start).collect() }
    }

    /// Nothing if the total is more than an axis can have.
    pub(crate) fn of_counts(counts: &[usize]) -> Option<Self> {
        let mut bounds = vec![0];
        for &count in counts {
            bounds.push(count.checked_add(bounds[bounds.len() - 1])?);
        }
        Some(Self { bounds }).filter(|split| isize::try_from(split.total()).is_ok())
    }

    pub(crate) fn total(&self) -> usize {
        self.bounds[self.bounds.len() - 1]
    }

    pub(crate) fn rows_of(&self, rank: usize) -> Range<usize> {
        self.bounds[rank]..self.bounds[rank + 1]
    }

    pub(crate) fn counts(&self) -> impl Iterator<Item = usize> {
        self.bounds.windows(2).map(|pair| pair[1] - pair[0])
    }

    /// Each rank, with its part of the bytes of all the rows.
    pub(crate) fn cut<'a>(&self, mut bytes: &'a [u8]) -> impl Iterator<Item = (usize, &'a [u8])> {
        self.sizes(bytes.len()).map_while(move |size| bytes.split_off(..size)).enumerate()
    }

    pub(crate) fn cut_mut<'a>(
        &self,
        mut bytes: &'a mut [u8],
    ) -> impl Iterator<Item = (usize, &'a mut [u8])> {
        self.sizes(bytes.len()).map_while(move |size| bytes.split_off_mut(..size)).enumerate()
    }

    fn sizes(&self, total_bytes: usize) -> impl Iterator<Item = usize> {
        let row_bytes = total_bytes.checked_div(self.total()).unwrap_or(0);
        self.counts().map(move |count| count * row_bytes)
    }

    /// What fills the halos of `rank`. A halo may span many shards, or the array many times over.
    pub(crate) fn deliveries_to(
        &self,
        rank: usize,
        halo: usize,
        boundary: Boundary,
    ) -> Vec<Delivery> {
        let (own, total) = (self.rows_of(rank), self.total() as i128);
        let first_row = own.start as i128 - halo as i128;
        let mut deliveries = Vec::new();
        for start in [first_row, own.end as i128] {
            let (mut row, mut end) = (start, start + halo as i128);
            if boundary == Boundary::Open || total == 0 {
                (row, end) = (row.max(0), end.min(total));
            }
            while row < end {
                let source = row.rem_euclid(total) as usize;
                let owner = self.bounds.partition_point(|&bound| bound <= source) - 1;
                let theirs = self.rows_of(owner);
                let count = (theirs.end - source).min((end - row) as usize);
                let (from, to) = (halo + source - theirs.start, (row - first_row) as usize);
                deliveries.push(Delivery { owner, from: from..from + count, to: to..to + count });
                row += count as i128;
            }
        }
        deliveries
    }
}
