//! A short tour of the whole API.

use gridloom::ErrorKind;
use gridloom::prelude::*;
use gridloom_linalg::prelude::*;

fn near(got: Expr<f64>, want: impl gridloom::Operand<f64>) -> gridloom::Result<()> {
    let error = (got - want).abs().max().item()?;
    assert!(error < 1e-9, "off by {error}");
    Ok(())
}

#[test]
fn the_tour_passes() {
    crate::common::each_device(|device| {
        let without_libraries = device.limited_to(&device.limits().with_group_size(256));
        [device, &without_libraries]
            .into_iter()
            .filter(|it| it.limits().has_f64())
            .try_for_each(tour)
    });
}

fn tour(device: &Device) -> gridloom::Result<()> {
    let a = Array::from_shape(device, [2, 2], &[4.0f64, 2.0, 2.0, 3.0])?;
    let b = Array::from_slice(device, &[8.0, 8.0])?;

    near(a.solve(&b), Array::from_slice(device, &[1.0, 2.0])?)?;
    near(a.inv().matmul(&a), Expr::eye(device, 2))?;
    near(a.det(), 8.0)?;
    let lower = a.cholesky();
    near(lower.matmul(lower.t()), &a)?;

    // Outputs that are evaluated together share one factorisation.
    let (values, vectors) = eval(a.eigh())?; // ascending, with a vector in each column
    near(a.matmul(&vectors), &vectors * &values)?;
    let tall = Generator::seeded(1).normal::<f64>(device, [50, 4]).eval()?;
    let (q, r) = eval(tall.qr())?; // thin
    near(q.matmul(&r), &tall)?;
    let (u, singular, vh) = eval(tall.svd())?; // thin, descending
    near((&u * &singular).matmul(&vh), &tall)?;
    let weights = Expr::<f64>::arange(device, 4);
    near(tall.lstsq(tall.matmul(&weights)), &weights)?;

    // Ten thousand small systems at once. A singular one is a fault that names it.
    let mut many = (Generator::seeded(2).uniform::<f64>(device, [10_000, 3, 3])
        + Expr::eye(device, 3) * 3.0)
        .eval()?;
    near(many.matmul(many.inv()), Expr::eye(device, 3))?;
    many.assign_slice(s![4321], 1.0)?;
    let error = many.inv().to_vec().unwrap_err();
    assert!(error.kind() == ErrorKind::Fault && error.to_string().contains("4321"), "{error}");

    // Triplets come in any order, and repeats add up.
    let rows = Array::from_slice(device, &[1u32, 0, 0, 1, 0])?;
    let columns = Array::from_slice(device, &[1u32, 0, 1, 0, 0])?;
    let entries = Array::from_slice(device, &[3.0f64, 1.0, 2.0, 2.0, 3.0])?;
    let sparse = Csr::from_triplets([2, 2], &rows, &columns, &entries)?;
    assert_eq!(sparse.nnz(), 4);
    near(sparse.to_dense(), &a)?;
    near(sparse.matmul(&b), a.matmul(&b))?;

    // Not converging is an `Err`. The operator may also be a dense matrix or a function.
    let solution = Cg::new().tolerance(1e-12).solve(&sparse, &b)?;
    assert!(solution.iterations() <= 3);
    near(a.solve(&b), solution.x())
}
