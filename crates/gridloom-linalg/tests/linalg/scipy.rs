//! Saves operands and results, for `reference.py` to compare with SciPy's.

use std::path::Path;
use std::process::Command;

use gridloom::prelude::*;
use gridloom::{Operand, Result};
use gridloom_linalg::matrix_market::{load_dense, load_sparse, save_dense, save_sparse};
use gridloom_linalg::prelude::*;

use crate::common::each_device;
use crate::dense::{CLEAR_RANK, Case, LARGER, QUICK, case};
use crate::host::Matrix;
use crate::iterative::{plate, side};
use crate::matrices::{ALL, REGULAR};
use crate::sparse::Triplets;
use crate::{each_handle, each_type};

/// Runs one function of `reference.py` in a folder.
#[track_caller]
fn reference(function: &str, folder: &Path) {
    let mut python = Command::new("python3");
    python.args(["-c", include_str!("reference.py"), function]).current_dir(folder);
    let output = python.output().expect("python3 is on the path");
    print!("{}", String::from_utf8_lossy(&output.stdout));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Saves an array's bytes, under a name that has its type and shape. A dependency on gridloom's `npy`
/// would slow the build of every example in the workspace.
fn save<T: Element>(folder: &Path, name: &str, array: impl Operand<T>) -> Result<()> {
    let (array, element) = (array.into_expr(), std::any::type_name::<T>());
    let part = element.trim_end_matches('>').rsplit('<').next().unwrap();
    let kind = if element.contains("Complex") { "c" } else { &part[..1] };
    let shape: String = array.shape()?.iter().map(|extent| format!(".{extent}")).collect();
    std::fs::create_dir_all(folder)?;
    let path = folder.join(format!("{name}.{kind}{}{shape}", size_of::<T>()));
    Ok(std::fs::write(path, array.to_bytes()?)?)
}

/// Saves named arrays in a folder of their own.
macro_rules! save {
    ($folder:expr, $group:expr, $($name:ident = $array:expr),* $(,)?) => {{
        $(save(&$folder.join($group.to_string()), stringify!($name), $array)?;)*
    }};
}

fn dense<T: Scalar>(device: &Device, cases: &[Case]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    for (k, case) in cases.iter().enumerate() {
        let upload = |batch: Vec<Matrix>| Matrix::upload::<T>(device, &batch);
        let (a, b) = (upload(case.general::<T>(&ALL))?, upload(case.sides::<T>(2))?);
        let (lu, (q, r), (u, s, vh)) = (a.lu(), a.qr(), a.svd());
        save!(
            folder,
            format!("general-{k}"),
            a = &a,
            rows = lu.rows(),
            lower = lu.lower(),
            upper = lu.upper(),
            q = q,
            r = r,
            u = u,
            s = s,
            vh = vh
        );

        let a = upload(case.general::<T>(&CLEAR_RANK))?;
        save!(
            folder,
            format!("deficient-{k}"),
            a = &a,
            b = &b,
            rank = a.matrix_rank(),
            pinv = a.pinv(),
            lstsq = a.lstsq(&b)
        );
        if case.rows != case.columns {
            continue;
        }
        let (a, h) =
            (upload(case.general::<T>(&REGULAR))?, upload(case.hermitian::<T>(&ALL, false))?);
        let definite = upload(case.hermitian::<T>(&REGULAR, true))?;
        let (lower, (sign, logarithm), (w, v)) = (definite.cholesky(), a.slogdet(), h.eigh());
        save!(
            folder,
            format!("square-{k}"),
            a = &a,
            b = &b,
            solve = a.solve(&b),
            inv = a.inv(),
            lu_solve = a.lu().solve(&b),
            det = a.det(),
            sign = sign,
            logarithm = logarithm,
            definite = &definite,
            cholesky = &lower,
            cholesky_solve = lower.cholesky_solve(&b),
            solve_triangular = lower.solve_triangular(Triangle::Lower, &b),
            h = &h,
            w = w,
            v = v
        );
    }
    reference("dense", folder);
    Ok(())
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn thorough_dense_functions_agree() {
    each_handle(|device| each_type!(dense(device, &QUICK)));
}

#[test]
#[ignore = "needs NumPy and SciPy, and minutes in a debug build"]
fn needs_time_for_larger_matrices_of_every_kind() {
    let cases = [&LARGER[..], &[case(10, 160, 160)]].concat();
    each_handle(|device| each_type!(dense(device, &cases)));
}

fn norms<T: Scalar>(device: &Device) -> Result<()> {
    use MatrixNorm::*;

    let folder = tempfile::tempdir()?;
    for (k, case) in QUICK.iter().enumerate().filter(|(_, it)| it.rows * it.columns > 0).step_by(2)
    {
        let a = Matrix::upload::<T>(device, &case.general::<T>(&ALL))?;
        let kinds = [Frobenius, Nuclear, One, Two, Infinity, MinusOne, MinusTwo, MinusInfinity];
        let matrix = Expr::stack(0, kinds.map(|kind| a.matrix_norm(kind)));
        let orders = [0.0, 1.0, 2.0, 3.5, 0.5, -1.0, f64::INFINITY, f64::NEG_INFINITY];
        save!(
            folder.path(),
            k,
            a = &a,
            matrix = matrix,
            entrywise = a.matrix_norm(Entrywise { p: 3.0, q: 1.0 }),
            whole = Expr::stack(0, orders.map(|order| a.vector_norm(order))),
            along = Expr::stack(0, orders.map(|order| a.vector_norm_axis(1, order))),
            over = Expr::stack(0, orders.map(|order| a.vector_norm_axes([2, 1], order)))
        );
    }
    reference("norms", folder.path());
    Ok(())
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn norms_agree() {
    each_device(|device| each_type!(norms(device)));
}

fn sparse<T: Scalar>(device: &Device) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (folder, t) = (folder.path(), Triplets::<T>::new([300; 2], |row| 400 / (1 + row)));
    let (a, x) = (t.upload(device)?, side::<T>(device, 300)?);
    let transposed = a.transpose()?;
    let (sum, product) = (a.add(&transposed)?, a.matmul_sparse(&transposed)?);
    for (name, it) in [("a", &a), ("transposed", &transposed), ("sum", &sum), ("product", &product)]
    {
        save!(folder, name, indptr = it.starts(), indices = it.columns(), data = it.values());
    }
    let (calm, windy) = (plate::<T>(device, 10, 0.0)?, plate::<T>(device, 10, 0.4)?);
    let b = side::<T>(device, 100)?;
    let solutions = [
        Cg::new().solve(&calm, &b)?,
        BiCgStab::new().solve(&windy, &b)?,
        Gmres::new().solve(&windy, &b)?,
    ];
    save!(
        folder,
        "rest",
        rows = Array::from_slice(device, &t.rows)?,
        columns = Array::from_slice(device, &t.columns)?,
        values = Array::from_slice(device, &t.values)?,
        x = &x,
        image = a.matmul(&x),
        diagonal = a.diagonal(),
        calm = calm.to_dense(),
        windy = windy.to_dense(),
        b = &b,
        solutions = Expr::stack(0, solutions.iter().map(|it| it.x())),
        steps = Array::from_slice(device, &solutions.each_ref().map(|it| it.iterations() as u64))?,
        largest = Lanczos::new(1, Which::Largest).solve(&calm, device, 100)?.values()
    );
    reference("sparse", folder);
    Ok(())
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn sparse_functions_agree() {
    each_device(|device| each_type!(sparse(device)));
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn files_pass_both_ways() -> Result<()> {
    let (device, folder) = (&Device::cpu(), tempfile::tempdir()?);
    let (folder, formats) = (folder.path(), crate::files::formats(device)?);
    for (k, (format, a)) in formats.iter().enumerate() {
        save!(folder, k, a = a);
        save_dense(folder.join(format!("{k}-dense.mtx")), a, *format)?;
        save_sparse(folder.join(format!("{k}-sparse.mtx")), &Csr::from_dense(a)?, *format)?;
    }
    reference("files", folder);
    for (k, (_, a)) in formats.iter().enumerate() {
        let dense =
            load_dense::<Complex<f64>>(device, folder.join(format!("{k}-dense-again.mtx")))?;
        let sparse =
            load_sparse::<Complex<f64>>(device, folder.join(format!("{k}-sparse-again.mtx")))?;
        assert_eq!([dense.to_vec()?, sparse.to_dense().to_vec()?], [a.to_vec()?, a.to_vec()?]);
    }
    Ok(())
}

#[test]
#[ignore = "needs NumPy, SciPy and the data of statsmodels"]
fn longleys_regression_is_as_accurate_as_scipys() {
    each_handle(|device| {
        if device.limits().has_f64() {
            let folder = tempfile::tempdir()?;
            reference("longley", folder.path());
            let data = load_dense::<f64>(device, folder.path().join("longley.mtx"))?;
            let x = data.slice(s![.., 1..]).lstsq(data.slice(s![.., 0]));
            save!(folder.path(), "solution", x = x);
            reference("longley_digits", folder.path());
        }
        Ok(())
    });
}
