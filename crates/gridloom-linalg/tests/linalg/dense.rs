//! Residuals and orthogonality, scaled as LAPACK's tests scale them.

use std::f64::consts::PI;

use gridloom::prelude::*;
use gridloom::{CommandKind, Limits, Result};
use gridloom_linalg::prelude::*;

use crate::common::each_device;
use crate::host::{C, Matrix, assert_small};
use crate::matrices::{ALL, Kind, Maker, REGULAR};
use crate::{compiles_slowly, each_handle, each_type};

/// A batch of matrices. Each kind in turn fills it.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub count: usize,
    pub rows: usize,
    pub columns: usize,
}

pub const fn case(count: usize, rows: usize, columns: usize) -> Case {
    Case { count, rows, columns }
}

/// Empty, tiny, and on both sides of where an item gives way to a group and a kernel to a library.
pub const QUICK: [Case; 14] = [
    case(2, 0, 0),
    case(2, 0, 3),
    case(2, 3, 0),
    case(10, 1, 1),
    case(10, 1, 4),
    case(10, 4, 1),
    case(150, 3, 3),
    case(10, 7, 7),
    case(10, 8, 8),
    case(7, 9, 9),
    case(10, 5, 12),
    case(10, 13, 6),
    case(1, 40, 40),
    case(1, 70, 5),
];

/// On both sides of the largest small and medium matrices, and large enough to be halved twice.
pub const LARGER: [Case; 11] = [
    case(10, 32, 32),
    case(10, 33, 33),
    case(2, 65, 65),
    case(1, 80, 66),
    case(4, 128, 128),
    case(1, 129, 129),
    case(10, 60, 41),
    case(10, 41, 60),
    case(2, 150, 70),
    case(2, 70, 150),
    case(10, 400, 3),
];

impl Case {
    pub fn matrices(self, kinds: &[Kind], mut make: impl FnMut(Kind) -> Matrix) -> Vec<Matrix> {
        println!("{self:?}");
        kinds.iter().cycle().take(self.count).map(|&kind| make(kind)).collect()
    }

    pub fn maker<T: Scalar>(self) -> Maker {
        Maker::new::<T>(self.rows * 1000 + self.columns)
    }

    pub fn general<T: Scalar>(self, kinds: &[Kind]) -> Vec<Matrix> {
        let mut maker = self.maker::<T>();
        self.matrices(kinds, |kind| maker.general(kind, self.rows, self.columns))
    }

    pub fn hermitian<T: Scalar>(self, kinds: &[Kind], is_definite: bool) -> Vec<Matrix> {
        let mut maker = self.maker::<T>();
        self.matrices(kinds, |kind| maker.hermitian(kind, self.rows, is_definite))
    }

    pub fn sides<T: Scalar>(self, width: usize) -> Vec<Matrix> {
        let mut maker = Maker::new::<T>(width);
        (0..self.count).map(|_| maker.random(self.rows, width)).collect()
    }
}

fn squares(cases: &[Case]) -> impl Iterator<Item = &Case> {
    cases.iter().filter(|case| case.rows == case.columns)
}

/// With NaN in the half that must not be read.
fn lower_half<T: Scalar>(device: &Device, batch: &[Matrix]) -> Result<Array<T>> {
    let spoil = |a: &Matrix| a.map(|i, j, z| if j > i { f64::NAN.into() } else { z });
    Matrix::upload(device, &batch.iter().map(spoil).collect::<Vec<_>>())
}

fn lu<T: Scalar>(device: &Device, cases: &[Case]) -> Result<()> {
    for case in cases {
        let batch = case.general::<T>(&ALL);
        let lu = Matrix::upload::<T>(device, &batch)?.lu();
        let (lower, upper) = (Matrix::read(&lu.lower())?, Matrix::read(&lu.upper())?);
        let rows = lu.rows().to_vec()?;
        for (k, a) in batch.iter().enumerate() {
            let rows = &rows[k * a.rows..][..a.rows];
            assert!((0..a.rows as u32).all(|row| rows.contains(&row)), "{rows:?}");
            assert!(upper[k].is_upper() && lower[k].adjoint().is_upper());
            // A complex pivot is chosen by the sizes of its parts.
            assert!(
                lower[k].elements.iter().all(|z| z.norm() <= 1.42),
                "matrix {k} was not pivoted"
            );
            let permuted = a.map(|i, j, _| a.at(rows[i] as usize, j));
            permuted.assert_rebuilt_by::<T>(&format!("L U of {k}"), &(&lower[k] * &upper[k]));
        }
    }
    Ok(())
}

fn solve<T: Scalar>(device: &Device, cases: &[Case]) -> Result<()> {
    for case in squares(cases) {
        let batch = case.general::<T>(&REGULAR);
        let a = Matrix::upload::<T>(device, &batch)?;
        let (lu, inverses) = (a.lu().eval()?, Matrix::read(&a.inv())?);
        for (k, a) in batch.iter().enumerate() {
            a.assert_solved::<T>(&format!("inv of {k}"), &inverses[k], &Matrix::identity(a.rows));
        }
        for width in [0, 1, 3, 40] {
            let sides = case.sides::<T>(width);
            let b = Matrix::upload::<T>(device, &sides)?;
            for (name, x) in [("solve", a.solve(&b)), ("Lu::solve", lu.solve(&b))] {
                for (k, x) in Matrix::read(&x)?.iter().enumerate() {
                    batch[k].assert_solved::<T>(&format!("{name} of {k}"), x, &sides[k]);
                }
            }
        }
    }
    Ok(())
}

fn solve_triangular<T: Scalar>(device: &Device, cases: &[Case]) -> Result<()> {
    use Triangle::*;

    for (case, width) in squares(cases).flat_map(|case| [(case, 1), (case, 5)]) {
        // A random triangle's inverse grows exponentially, unless its diagonal is heavy.
        let tamed = |a: &Matrix| a.map(|i, j, z| if i == j { z + 2.0 } else { z / 16.0 });
        let a = Matrix::upload::<T>(
            device,
            &case.general::<T>(&[Kind::Random]).iter().map(tamed).collect::<Vec<_>>(),
        )?;
        let sides = case.sides::<T>(width);
        for triangle in [Lower, Upper, UnitLower, UnitUpper] {
            let x = Matrix::read(&a.solve_triangular(triangle, Matrix::upload(device, &sides)?))?;
            for (k, whole) in Matrix::read(&a)?.iter().enumerate() {
                let half = whole.map(|i, j, z| match triangle {
                    UnitLower | UnitUpper if i == j => C::ONE,
                    Lower | UnitLower if i < j => C::ZERO,
                    Upper | UnitUpper if i > j => C::ZERO,
                    _ => z,
                });
                half.assert_solved::<T>(&format!("{triangle:?} of {k}"), &x[k], &sides[k]);
            }
        }
    }
    Ok(())
}

fn cholesky<T: Scalar>(device: &Device, cases: &[Case]) -> Result<()> {
    for case in squares(cases) {
        let (batch, sides) = (case.hermitian::<T>(&REGULAR, true), case.sides::<T>(2));
        let factors = lower_half::<T>(device, &batch)?.cholesky();
        let x = Matrix::read(&factors.cholesky_solve(Matrix::upload(device, &sides)?))?;
        for (k, lower) in Matrix::read(&factors)?.iter().enumerate() {
            assert!(lower.adjoint().is_upper());
            assert!((0..lower.rows).all(|i| lower.at(i, i).re > 0.0 && lower.at(i, i).im == 0.0));
            batch[k].assert_rebuilt_by::<T>(&format!("L Lᴴ of {k}"), &(lower * &lower.adjoint()));
            batch[k].assert_solved::<T>(&format!("cholesky_solve of {k}"), &x[k], &sides[k]);
        }
    }
    Ok(())
}

fn qr<T: Scalar>(device: &Device, cases: &[Case]) -> Result<()> {
    for case in cases {
        let batch = case.general::<T>(&ALL);
        let (q, r) = Matrix::upload::<T>(device, &batch)?.qr();
        for (k, (q, r)) in Matrix::read(&q)?.iter().zip(Matrix::read(&r)?).enumerate() {
            assert!(r.is_upper() && r.rows == case.rows.min(case.columns));
            assert!((0..r.rows).all(|i| r.at(i, i).im == 0.0));
            q.assert_orthonormal::<T>(&format!("Q of {k}"));
            batch[k].assert_rebuilt_by::<T>(&format!("Q R of {k}"), &(q * &r));
        }
    }
    Ok(())
}

#[track_caller]
fn assert_same_values<T: Scalar>(a: &Matrix, values: &[C], others: &[C]) {
    let error = (&Matrix::diagonal(values) - &Matrix::diagonal(others)).norm();
    assert_small::<T>("the values without vectors", error / a.longest().max(1.0), a.norm());
}

fn eigh<T: Scalar>(device: &Device, cases: &[Case]) -> Result<()> {
    for case in squares(cases) {
        let batch = case.hermitian::<T>(&ALL, false);
        let a = lower_half::<T>(device, &batch)?;
        let (values, vectors) = a.eigh();
        let (values, alone) = (Matrix::read_rows(&values)?, Matrix::read_rows(&a.eigvalsh())?);
        for (k, v) in Matrix::read(&vectors)?.iter().enumerate() {
            assert!(values[k].is_sorted_by_key(|z| z.re), "{:?}", values[k]);
            v.assert_orthonormal::<T>(&format!("the eigenvectors of {k}"));
            let product = &(v * &Matrix::diagonal(&values[k])) * &v.adjoint();
            batch[k].assert_rebuilt_by::<T>(&format!("V Λ Vᴴ of {k}"), &product);
            assert_same_values::<T>(&batch[k], &values[k], &alone[k]);
        }
    }
    Ok(())
}

fn svd<T: Scalar>(device: &Device, cases: &[Case]) -> Result<()> {
    for case in cases {
        let batch = case.general::<T>(&ALL);
        let a = Matrix::upload::<T>(device, &batch)?;
        let (u, values, vh) = a.svd();
        let (values, alone) = (Matrix::read_rows(&values)?, Matrix::read_rows(&a.svdvals())?);
        for (k, (u, vh)) in Matrix::read(&u)?.iter().zip(Matrix::read(&vh)?).enumerate() {
            assert!(values[k].is_sorted_by_key(|z| -z.re), "{:?}", values[k]);
            assert!(values[k].iter().all(|z| z.re >= 0.0));
            u.assert_orthonormal::<T>(&format!("U of {k}"));
            vh.adjoint().assert_orthonormal::<T>(&format!("V of {k}"));
            let product = &(u * &Matrix::diagonal(&values[k])) * &vh;
            batch[k].assert_rebuilt_by::<T>(&format!("U Σ Vᴴ of {k}"), &product);
            assert_same_values::<T>(&batch[k], &values[k], &alone[k]);
        }
    }
    Ok(())
}

/// The kinds whose rank is beyond doubt.
pub const CLEAR_RANK: [Kind; 4] = [Kind::Repeated, Kind::HalfRank, Kind::Ones, Kind::Zero];

fn pinv<T: Scalar>(device: &Device, cases: &[Case]) -> Result<()> {
    for case in cases {
        let (batch, sides) = (case.general::<T>(&CLEAR_RANK), case.sides::<T>(2));
        let a = Matrix::upload::<T>(device, &batch)?;
        let order = case.rows.min(case.columns) as u64;
        let ranks = [order, order / 2, order.min(1), 0].into_iter().cycle().take(case.count);
        assert_eq!(a.matrix_rank().to_vec()?, ranks.collect::<Vec<_>>());

        let x = Matrix::read(&a.lstsq(Matrix::upload(device, &sides)?))?;
        for (k, (a, p)) in batch.iter().zip(Matrix::read(&a.pinv())?).enumerate() {
            // Penrose's four conditions.
            let (left, right) = (a * &p, &p * a);
            a.assert_rebuilt_by::<T>(&format!("A A⁺ A of {k}"), &(&left * a));
            p.assert_rebuilt_by::<T>(&format!("A⁺ A A⁺ of {k}"), &(&right * &p));
            for product in [left, right] {
                let error = (&product - &product.adjoint()).norm();
                assert_small::<T>(
                    &format!("a projection of {k}"),
                    error,
                    a.longest() * a.norm() * p.norm(),
                );
            }
            let error = (&x[k] - &(&p * &sides[k])).norm();
            assert_small::<T>(&format!("lstsq of {k}"), error, p.norm() * sides[k].norm());
        }
    }
    Ok(())
}

macro_rules! checks {
    ($($check:ident)*) => {
        $(
            mod $check {
                use super::*;

                #[test]
                fn of_small_and_awkward_shapes() {
                    each_handle(|device| each_type!($check(device, &QUICK)));
                }

                #[test]
                fn thorough_of_larger_matrices() {
                    each_handle(|device| {
                        $check::<Complex<f32>>(device, &LARGER[..4])?;
                        if compiles_slowly(device) { Ok(()) } else { $check::<f32>(device, &LARGER) }
                    });
                }
            }
        )*

        #[test]
        fn thorough_everything_works_under_every_limit_profile() -> Result<()> {
            for name in Limits::profile_names() {
                let device = &Device::cpu().limited_to(&Limits::profile(name)?);
                let cases = [case(10, 3, 3), case(4, 18, 18), case(1, 36, 36), case(1, 60, 34)];
                println!("on {device}");
                $($check::<Complex<f32>>(device, &cases)?;)*
            }
            Ok(())
        }
    };
}

checks!(lu solve solve_triangular cholesky qr eigh svd pinv);

#[test]
fn views_give_what_their_copies_give() {
    each_handle(|device| {
        for order in [4, 40] {
            let wide =
                Generator::seeded(3).normal::<f32>(device, [3, 2 * order, order + 2]).eval()?;
            let view = wide.slice(s![..;2, ..;-2, 1..-1]).matrix_transpose();
            let results = |a: &Expr<f32>| {
                let b = a.slice(s![0, .., 1]);
                let all =
                    [a.solve(&b), a.inv(), a.det(), a.qr().0, a.eigh().1, a.svd().2, a.lstsq(&b)];
                all.iter().map(Expr::to_vec).collect::<Result<Vec<_>>>()
            };
            for (got, want) in
                results(&view)?.concat().iter().zip(results(&view.eval()?.into())?.concat())
            {
                assert!(*got == want || (got - want).abs() <= 1e-4 * want.abs().max(1.0));
            }
        }
        Ok(())
    });
}

#[test]
fn sides_broadcast_with_the_batch_as_in_numpy() {
    each_device(|device| {
        let mut random = Generator::seeded(5);
        let shapes: [(&[usize], &[usize], &[usize]); 6] = [
            (&[3, 3], &[3], &[3]),
            (&[3, 3, 3], &[3], &[3, 3]),
            (&[3, 3], &[5, 2, 3, 4], &[5, 2, 3, 4]),
            (&[2, 1, 3, 3], &[5, 3, 1], &[2, 5, 3, 1]),
            (&[1, 1, 3, 3], &[5, 3, 2], &[1, 5, 3, 2]),
            (&[0, 3, 3], &[3, 2], &[0, 3, 2]),
        ];
        for (of_a, of_b, of_x) in shapes {
            let a = (random.uniform::<f32>(device, of_a).tril(0) + Expr::eye(device, 3) * 2.0)
                .eval()?;
            let b = random.uniform::<f32>(device, of_b).eval()?;
            let squared = a.matmul(a.adjoint());
            for (a, x) in [
                (&*a, a.solve(&b)),
                (&a, a.lu().solve(&b)),
                (&a, a.solve_triangular(Triangle::Lower, &b)),
                (&a, a.lstsq(&b)),
                (&squared, a.cholesky_solve(&b)),
            ] {
                assert_eq!(x.shape()?, of_x);
                let as_matrices = |it: &Expr<f32>, axes| {
                    if of_b.len() == 1 { it.insert_axis(axes) } else { it.clone() }
                };
                let residual = a.matmul(as_matrices(&x, of_x.len())) - as_matrices(&b, 1);
                assert!(residual.vector_norm(f64::INFINITY).item()? < 1e-5);
            }
        }
        Ok(())
    });
}

#[test]
fn determinants_have_their_sign_and_stay_in_range() {
    each_handle(|device| {
        for order in [0, 1, 2, 3, 4, 5, 6, 37, 70, 100] {
            let reversal = Expr::<f32>::eye(device, order).flip(0);
            let sign = if order % 4 < 2 { 1.0 } else { -1.0 };
            assert_eq!(reversal.det().item()?, sign);
            let (of_large, logarithm) = (&reversal * 1e10).slogdet();
            assert_eq!(of_large.item()?, sign);
            assert!((logarithm.item()? - order as f32 * 1e10f32.ln()).abs() < 1e-2);
        }
        let spread =
            Expr::eye(device, 4) * Array::from_slice(device, &[1e30f32, 1e30, 1e-30, 2e-30])?;
        assert!((spread.det().item()? - 2.0).abs() < 1e-5);
        let turned = Expr::eye(device, 3) * Complex::new(0.0f32, 2.0);
        assert_eq!(turned.det().item()?, Complex::new(0.0, -8.0));
        assert_eq!(turned.slogdet().0.item()?, Complex::new(0.0, -1.0));
        Ok(())
    });
}

/// An intercept beside a feature that varies little, as a year or a temperature in kelvins does.
#[test]
fn thorough_a_very_tall_matrix_loses_no_column() {
    each_handle(|device| {
        let feature = 1.0 + 0.1 * Generator::seeded(7).uniform::<f32>(device, [300_000]);
        let a = Expr::stack(1, [Expr::ones(device, [300_000]), feature]).eval()?;
        let (q, r) = eval(a.qr())?;
        assert!((q.matmul(&r) - &a).abs().max().item()? < 1e-3);
        let weights = Array::from_slice(device, &[2.0f32, -3.0])?;
        assert!((a.lstsq(a.matmul(&weights)) - &weights).abs().max().item()? < 1e-2);
        Ok(())
    });
}

#[test]
fn a_line_through_the_years_keeps_its_intercept() {
    each_device(|device| {
        let age = Expr::<f32>::arange(device, 21);
        let a = Expr::stack(1, [Expr::ones(device, [21]), &age + 2000.0]);
        let line = a.lstsq(age).to_vec()?;
        assert!((line[0] + 2000.0).abs() < 1.0 && (line[1] - 1.0).abs() < 1e-3, "{line:?}");
        Ok(())
    });
}

#[test]
fn thorough_equal_columns_have_rank_one_however_tall() {
    each_handle(|device| {
        let a = Expr::<f32>::ones(device, [3_000_001, 2]).eval()?;
        assert_eq!(a.matrix_rank().item()?, 1);
        assert!((a.lstsq(a.slice(s![.., 0])) - 0.5).abs().max().item()? < 1e-4);
        Ok(())
    });
}

/// Its singular values fall smoothly to nothing, which an iteration with long steps loses digits on.
#[test]
fn thorough_a_gaussian_kernel_is_rebuilt_to_full_precision() {
    each_device(|device| {
        if device.limits().has_f64() && !compiles_slowly(device) {
            let x = Expr::<f64>::linspace(device, 0.0, 7.0, 130);
            // In a batch with the chessboard, it too comes by the polar decomposition on the CPU device.
            let i = Expr::<f64>::arange(device, 130);
            let a = Expr::stack(
                0,
                [(-(x.insert_axis(1) - &x).square()).exp(), (i.insert_axis(1) + &i) % 2.0],
            );
            let (u, values, vh) = a.svd();
            let rebuilt = Matrix::read(&(u * values.insert_axis(1)).matmul(vh))?;
            Matrix::read(&a)?[0].assert_rebuilt_by::<f64>("U Σ Vᴴ", &rebuilt[0]);
        }
        Ok(())
    });
}

/// Divide and conquer gets these wrong unless it deflates with care.
#[test]
fn thorough_many_equal_singular_values_are_found_in_order() {
    each_device(|device| {
        if device.limits().has_f64() && !compiles_slowly(device) {
            let i = Expr::<f64>::arange(device, 140);
            let waves =
                ((&i + 1.0).insert_axis(1) * (&i + 1.0) * (PI / 141.0)).sin() / 70.5f64.sqrt();
            let projector = (&waves * (&i % 2.0)).matmul(&waves);
            let chessboard = (i.insert_axis(1) + &i) % 2.0 / 70.0;
            for (a, rank) in [(projector, 70.0), (chessboard, 2.0)] {
                for values in [a.svdvals(), a.svd().1] {
                    assert!((values - i.lt(rank).cast::<f64>()).abs().max().item()? < 1e-12);
                }
            }
        }
        Ok(())
    });
}

#[test]
fn large_matrices_of_subnormal_numbers_are_taken() -> Result<()> {
    let device = &Device::cpu();
    let plain = Generator::seeded(1).uniform::<f64>(device, [40, 40]) + Expr::eye(device, 40) * 4.0;
    let a = (plain * 1e-309).eval()?;
    let (q, r) = a.qr();
    assert!((q.matmul(r) - &a).abs().max().item()? < 1e-320);
    assert!((a.solve(a.sum_axis(1)) - 1.0).abs().max().item()? < 1e-10);
    Ok(())
}

#[test]
fn a_cutoff_drops_small_singular_values() {
    each_device(|device| {
        let a = Expr::eye(device, 3) * Array::from_slice(device, &[4.0f32, 0.5, 0.01])?;
        assert_eq!(a.matrix_rank().item()?, 3);
        assert_eq!(a.matrix_rank_with_cutoff(0.01).item()?, 2);
        assert_eq!(a.pinv_with_cutoff(0.2).diagonal(0).to_vec()?, [0.25, 0.0, 0.0]);
        assert_eq!(a.lstsq_with_cutoff(Expr::ones(device, [3]), 0.01).to_vec()?, [0.25, 2.0, 0.0]);
        Ok(())
    });
}

#[test]
fn a_batch_of_small_matrices_is_one_kernel_that_all_outputs_share() {
    each_handle(|device| {
        let a = Generator::seeded(9).normal::<f32>(device, [100, 6, 6]).eval()?;
        let (_, profile) =
            device.profile(|| Ok((eval(a.svd())?, eval(a.eigh())?, eval(a.qr())?)))?;
        let names: Vec<_> = profile.commands().iter().map(|command| command.name()).collect();
        assert_eq!(names, ["svd", "eigh", "qr"]);
        Ok(())
    });
}

#[test]
fn without_a_library_the_profile_shows_what_the_host_did() -> Result<()> {
    let device = &Device::cpu().limited_to(&Limits::profile("mali-g610")?);
    let a = Generator::seeded(9).normal::<f32>(device, [70, 70]).eval()?;
    let spd = (a.matmul(a.t()) + Expr::eye(device, 70)).eval()?;
    let (_, profile) = device.profile(|| eval((a.svdvals(), a.eigvalsh())))?;
    for name in ["svd on the host", "eigh on the host"] {
        assert!(profile.commands().iter().any(|command| command.name() == name), "{profile}");
    }
    let (_, profile) = device.profile(|| eval((a.inv(), a.qr(), spd.cholesky())))?;
    assert!(profile.commands().iter().all(|it| it.kind() != CommandKind::Download), "{profile}");
    Ok(())
}
