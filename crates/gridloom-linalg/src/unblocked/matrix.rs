//! Where a matrix lies while it is factorised.

use gridloom::prelude::*;

use super::Team;

#[device_fn]
pub trait Matrix<T: Number> {
    fn rows(&self) -> usize;
    fn columns(&self) -> usize;
    fn at(&self, row: usize, column: usize) -> T;
    fn set(&mut self, row: usize, column: usize, value: T);

    /// `lower >= upper`, and may depend on the data.
    fn swap_rows(&mut self, team: Team, upper: usize, lower: usize);
}

/// A matrix that stays in registers once the loops over it are unrolled.
#[device_fn]
impl<T: Number, const M: usize, const N: usize> Matrix<T> for [[T; N]; M] {
    fn rows(&self) -> usize {
        M
    }

    fn columns(&self) -> usize {
        N
    }

    fn at(&self, row: usize, column: usize) -> T {
        self[row][column]
    }

    fn set(&mut self, row: usize, column: usize, value: T) {
        self[row][column] = value;
    }

    fn swap_rows(&mut self, _: Team, upper: usize, lower: usize) {
        // Indexing by `lower` would put the whole matrix in memory.
        #[unroll]
        for row in 1..M {
            if row == lower {
                (self[upper], self[row]) = (self[row], self[upper]);
            }
        }
    }
}

/// Memory to cut matrices from. A team has every `step`th element, from `first` on.
pub struct Scratch<'a, T> {
    pub data: &'a mut [T],
    pub first: usize,
    pub step: usize,
}

/// A column-major matrix in a [`Scratch`].
pub struct InScratch<'a, T> {
    memory: Scratch<'a, T>,
    rows: usize,
    columns: usize,
}

#[device_fn]
impl<'a, T: Number> Scratch<'a, T> {
    /// An odd distance between columns spreads each row over the banks of local memory.
    pub fn words(rows: usize, columns: usize) -> usize {
        (rows | 1) * columns
    }

    /// A matrix with unspecified elements, and the memory after it.
    pub fn cut(self, rows: usize, columns: usize) -> (InScratch<'a, T>, Self) {
        let (first, step) = (self.first, self.step);
        let (data, rest) = self.data.split_at_mut(Self::words(rows, columns) * step);
        let matrix = InScratch { memory: Self { data, first, step }, rows, columns };
        (matrix, Self { data: rest, first, step })
    }

    fn position(&self, rows: usize, row: usize, column: usize) -> usize {
        self.first + row * self.step + column * ((rows | 1) * self.step)
    }
}

#[device_fn]
impl<T: Number> Matrix<T> for InScratch<'_, T> {
    fn rows(&self) -> usize {
        self.rows
    }

    fn columns(&self) -> usize {
        self.columns
    }

    fn at(&self, row: usize, column: usize) -> T {
        self.memory.data[self.memory.position(self.rows, row, column)]
    }

    fn set(&mut self, row: usize, column: usize, value: T) {
        let position = self.memory.position(self.rows, row, column);
        self.memory.data[position] = value;
    }

    fn swap_rows(&mut self, team: Team, upper: usize, lower: usize) {
        team.share(0, self.columns, |column| {
            let (above, below) = (Self::at(self, upper, column), Self::at(self, lower, column));
            Self::set(self, upper, column, below);
            Self::set(self, lower, column, above);
        });
    }
}

/// Visits each row and column. Neighbours in a group take neighbours in a row.
#[device_fn]
pub fn for_each_element(
    team: Team,
    [rows, columns]: [usize; 2],
    mut visit: impl FnMut(usize, usize),
) {
    if team.is_group {
        // A GPU divides 32-bit numbers several times faster.
        let width = (columns as u32).max(1);
        team.share(0, rows * columns, |at| {
            visit((at as u32 / width) as usize, (at as u32 % width) as usize)
        });
    } else {
        for row in 0..rows {
            for column in 0..columns {
                visit(row, column);
            }
        }
    }
}

#[device_fn]
pub fn fill<T: Number, A: Matrix<T>>(team: Team, a: &mut A, element: impl Fn(usize, usize) -> T) {
    let shape = [a.rows(), a.columns()];
    for_each_element(team, shape, |row, column| a.set(row, column, element(row, column)));
    team.sync();
}

#[device_fn]
pub fn set_identity<T: Number, A: Matrix<T>>(team: Team, a: &mut A) {
    fill(team, a, |row, column| if row == column { T::ONE } else { T::ZERO });
}
