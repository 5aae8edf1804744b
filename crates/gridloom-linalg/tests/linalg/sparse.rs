//! Sparse matrices, against their dense forms.

use gridloom::ErrorKind::{Device as WrongDevice, InvalidInput, Limit, Shape};
use gridloom::prelude::*;
use gridloom::{Limits, Result};
use gridloom_linalg::prelude::*;

use crate::common::each_device;
use crate::failures::assert_error;
use crate::host::narrow;
use crate::{each_handle, each_type};

/// Entries that are small whole numbers, so that every sum is exact.
pub struct Triplets<T> {
    pub shape: [usize; 2],
    pub rows: Vec<u32>,
    pub columns: Vec<u32>,
    pub values: Vec<T>,
}

pub fn whole<T: Scalar>(random: &mut fastrand::Rng) -> T {
    narrow(Complex::new(random.i8(-3..4).into(), random.i8(-3..4).into()))
}

impl<T: Scalar> Triplets<T> {
    /// In random order and with repeats, given how many each row has.
    pub fn new(shape: [usize; 2], in_row: impl Fn(usize) -> usize) -> Self {
        let mut random = fastrand::Rng::with_seed((shape[0] + 7 * shape[1]) as u64);
        let mut rows: Vec<_> =
            (0..shape[0]).flat_map(|row| vec![row as u32; in_row(row)]).collect();
        random.shuffle(&mut rows);
        let columns = rows.iter().map(|_| random.u32(..shape[1] as u32)).collect();
        let values = rows.iter().map(|_| whole(&mut random)).collect();
        Self { shape, rows, columns, values }
    }

    pub fn upload(&self, device: &Device) -> Result<Csr<T>> {
        let (rows, columns) =
            (Array::from_slice(device, &self.rows)?, Array::from_slice(device, &self.columns)?);
        Csr::from_triplets(self.shape, rows, columns, Array::from_slice(device, &self.values)?)
    }

    fn times(&self, x: &[T], width: usize) -> Vec<T> {
        let mut y = vec![T::ZERO; self.shape[0] * width];
        for ((&row, &column), &value) in self.rows.iter().zip(&self.columns).zip(&self.values) {
            for side in 0..width {
                y[row as usize * width + side] += value * x[column as usize * width + side];
            }
        }
        y
    }
}

fn products<T: Scalar>(device: &Device) -> Result<()> {
    let cases = [
        Triplets::<T>::new([0, 0], |_| 0),
        Triplets::new([0, 5], |_| 0),
        Triplets::new([5, 0], |_| 0),
        Triplets::new([1, 1], |_| 3),
        Triplets::new([5000, 7], |_| 0),
        Triplets::new([1500, 1200], |_| 5),
        Triplets::new([60, 900], |row| row * 3),
        // Rows that span many tiles, with thousands of empty ones between them.
        Triplets::new([7000, 40_000], |row| {
            [9000, 0, 2047, 1].get(row % 3400).copied().unwrap_or(0)
        }),
        Triplets::new([3000, 30_000], |row| 6000 / (1 + row * 77 % 3000)),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for triplets in cases {
        let (a, [rows, columns]) = (triplets.upload(device)?, triplets.shape);
        for last in [&[][..], &[0], &[3]] {
            let width = last.iter().product();
            let x: Vec<T> = (0..columns * width).map(|_| whole(&mut random)).collect();
            let y = a.matmul(Array::from_shape(device, [&[columns], last].concat(), &x)?);
            assert_eq!(y.shape()?, [&[rows], last].concat());
            assert!(y.to_vec()? == triplets.times(&x, width), "{a:?} by {last:?}");
        }
    }
    Ok(())
}

#[test]
fn products_are_exact_for_even_and_uneven_rows() {
    each_handle(products::<f32>);
}

#[test]
fn thorough_products_are_exact_in_every_type_and_under_every_limit_profile() -> Result<()> {
    each_handle(|device| each_type!(products(device)));
    Limits::profile_names().try_for_each(|name| {
        products::<Complex<f32>>(&Device::cpu().limited_to(&Limits::profile(name)?))
    })
}

#[track_caller]
fn assert_holds<T: Scalar>(sparse: &Csr<T>, dense: Expr<T>) -> Result<()> {
    assert_eq!(
        (&sparse.shape()[..], sparse.to_dense().to_vec()?),
        (dense.shape()?, dense.to_vec()?)
    );
    let places: Vec<_> =
        sparse.rows().to_vec()?.into_iter().zip(sparse.columns().to_vec()?).collect();
    assert!(places.is_sorted_by(|a, b| a < b), "the entries are out of order, or repeat");
    Ok(())
}

fn arithmetic<T: Scalar>(device: &Device) -> Result<()> {
    for (shape @ [rows, columns], most) in
        [([0, 3], 1), ([3, 0], 1), ([4, 4], 1), ([30, 45], 9), ([45, 1], 2)]
    {
        let triplets = Triplets::<T>::new(shape, |row| row % most);
        let (a, b) = (
            triplets.upload(device)?,
            Triplets::<T>::new(shape, |row| (row + 1) % most).upload(device)?,
        );
        let identity = Expr::<T>::eye(device, columns).to_vec()?;
        let dense = Array::from_shape(device, shape, &triplets.times(&identity, columns))?;
        assert_holds(&a, dense.clone().into())?;

        let trimmed = Csr::from_dense(&dense)?;
        assert_holds(&trimmed, dense.clone().into())?;
        assert_eq!(trimmed.nnz() as u64, dense.count().item()?);
        assert_holds(
            &Csr::from_parts(shape, a.starts(), a.columns(), a.values())?,
            dense.clone().into(),
        )?;
        assert_holds(&a.to_device(&Device::cpu())?, dense.clone().into())?;

        assert_holds(&a.transpose()?, dense.t())?;
        assert_holds(&a.adjoint()?, dense.adjoint())?;
        assert_holds(&a.add(&b)?, &dense + b.to_dense())?;
        assert_holds(&a.sub(&b)?, &dense - b.to_dense())?;
        assert_holds(&a.scale(T::of(3))?, &dense * T::of(3))?;
        let weights = Expr::<T>::arange(device, rows);
        assert_holds(&a.scale(weights.take(a.rows()))?, &dense * weights.insert_axis(1))?;
        assert_holds(&a.matmul_sparse(&b.transpose()?)?, dense.matmul(b.to_dense().t()))?;
        assert_eq!(a.diagonal().to_vec()?, dense.diagonal(0).to_vec()?);
        let batch = Expr::<T>::arange(device, 12 * columns).reshape([2, 3, columns, 2]);
        assert_eq!(a.matmul(&batch).to_vec()?, dense.matmul(&batch).to_vec()?);
    }
    Ok(())
}

#[test]
fn arithmetic_agrees_with_dense_matrices() {
    each_device(arithmetic::<Complex<f32>>);
}

#[test]
fn thorough_arithmetic_agrees_in_every_type() {
    each_handle(|device| each_type!(arithmetic(device)));
}

#[test]
fn parts_may_be_out_of_order_and_repeat() {
    each_device(|device| {
        let (starts, columns) =
            (Array::from_slice(device, &[0i64, 3, 4])?, Array::from_slice(device, &[2, 0, 2, 1])?);
        let a = Csr::from_parts([2, 3], starts, columns, 1.0f32)?;
        assert_holds(&a, Array::from_shape(device, [2, 3], &[1.0, 0.0, 2.0, 0.0, 1.0, 0.0])?.into())
    });
}

#[test]
fn parts_that_are_in_order_take_a_scalar_for_their_values() {
    each_device(|device| {
        let steps = |len| Expr::<u32>::arange(device, len);
        assert_holds(&Csr::from_parts([2, 2], steps(3), steps(2), 1.0f32)?, Expr::eye(device, 2))
    });
}

#[test]
fn a_nan_reaches_only_the_rows_that_meet_it() {
    each_handle(|device| {
        let all = Expr::<u32>::arange(device, 5000);
        let a = Csr::from_triplets([5000; 2], &all, &all, 2.0f32)?;
        let y = a.matmul(all.eq(0).select(f32::NAN, 1.0));
        assert_eq!(y.ne(2.0).nonzero()?.to_vec()?, [0]);
        Ok(())
    });
}

#[test]
fn what_is_not_a_sparse_matrix_is_an_error() {
    each_device(|device| {
        let list = |values: &[i64]| Array::from_slice(device, values).unwrap();
        let parts = |starts: &[i64], columns: &[i64]| {
            Csr::from_parts([3, 4], list(starts), list(columns), 1.0f32).err()
        };
        assert_error(parts(&[0, 1, 2], &[0, 1]), Shape, "`starts` must have shape [4], not [3]");
        assert_error(parts(&[1, 1, 2, 2], &[0, 1]), InvalidInput, "go from 1 to 2");
        assert_error(parts(&[0, 1, 2, 3], &[0, 1]), InvalidInput, "from 0 to the 2 entries");
        assert_error(
            parts(&[0, 1 << 32, 1, 2], &[0, 1]),
            InvalidInput,
            "row 1 ends before it starts",
        );
        assert_error(parts(&[0, -1, 1, 2], &[0, 1]), InvalidInput, "row 0 ends before it starts");
        assert_error(
            parts(&[0, 1, 1, 2], &[0, 4]),
            InvalidInput,
            "entry 1 is in column 4, but there are 4",
        );

        let triplets = |shape, rows: &[i64], columns: &[i64]| {
            Csr::from_triplets(shape, list(rows), list(columns), Expr::<f32>::ones(device, [2]))
                .err()
        };
        assert_error(triplets([3, 4], &[0, -1], &[0, 0]), InvalidInput, "entry 1 is in row -1");
        assert_error(triplets([3, 4], &[0, 0], &[1 << 32, 0]), InvalidInput, "column 4294967296");
        assert_error(triplets([3, 4], &[0, 0], &[0]), Shape, "`columns` must have shape [2]");
        assert_error(triplets([3, 4], &[0], &[0]), Shape, "`values` must have shape [1]");
        assert_error(triplets([usize::MAX, 4], &[0, 0], &[0, 0]), Limit, "at most 2147483648");
        assert_error(Csr::from_dense(Expr::<f32>::ones(device, [3])).err(), Shape, "two axes");

        let a = Csr::from_dense(Expr::<f32>::ones(device, [2, 3]))?;
        assert_error(a.add(&a.transpose()?).err(), Shape, "[2, 3] and [3, 2]");
        assert_error(a.matmul_sparse(&a).err(), Shape, "the left has 3 columns");
        assert_error(a.matmul(Expr::ones(device, [2])).eval().err(), Shape, "the right has 2 rows");
        assert_error(a.matmul(2.0).eval().err(), Shape, "a scalar is not a matrix");
        let other = device.limited_to(&device.limits().with_group_size(8));
        assert_error(a.matmul(Expr::ones(&other, [3])).eval().err(), WrongDevice, "");
        assert_error(a.with_values(Expr::<f32>::ones(&other, [6])).err(), WrongDevice, "");
        Ok(())
    });
}
