//! The fixed-size helpers give what batches give, in a kernel and on the host.

use gridloom::Result;
use gridloom::prelude::*;
use gridloom_linalg::prelude::*;

use crate::common::each_device;
use crate::dense::Case;
use crate::each_type;
use crate::host::{Matrix, assert_small};
use crate::matrices::Kind;

type Square<T> = [[T; 3]; 3];
type Tall<T> = [[T; 3]; 4];

#[derive(Clone, Copy, Element)]
struct Results<T: Scalar> {
    x: [T; 3],
    det: [T; 1],
    inverse: Square<T>,
    lower: Square<T>,
    eigenvalues: [T; 3],
    eigenvectors: Square<T>,
    q: Tall<T>,
    r: Square<T>,
    u: Tall<T>,
    singular: [T; 3],
    vh: Square<T>,
}

#[device_fn]
fn everything<T: Scalar>(definite: Square<T>, tall: Tall<T>) -> Results<T> {
    let square = [tall[0], tall[1], tall[2]];
    let ((values, eigenvectors), (q, r)) = (small::eigh(definite).unwrap(), small::qr(tall));
    let (u, singular, vh) = small::svd(tall).unwrap();
    Results {
        x: small::solve(square, tall[3]).unwrap(),
        det: [small::det(square)],
        inverse: small::inv(square).unwrap(),
        lower: small::cholesky(definite).unwrap(),
        eigenvalues: values.map(|value| T::of(value)),
        eigenvectors,
        q,
        r,
        u,
        singular: singular.map(|value| T::of(value)),
        vh,
    }
}

fn agree_with_batches<T: Scalar>(device: &Device) -> Result<()> {
    let case = Case { count: 40, rows: 3, columns: 3 };
    let definite = Matrix::upload::<T>(device, &case.hermitian::<T>(&[Kind::Random], true))?;
    let tall =
        Matrix::upload::<T>(device, &Case { rows: 4, ..case }.general::<T>(&[Kind::Random]))?;
    let (square, side) = (tall.slice(s![.., ..3]), tall.slice(s![.., 3]).insert_axis(2));
    let ((values, vectors), (q, r), (u, singular, vh)) = (definite.eigh(), tall.qr(), tall.svd());
    let batches = [
        square.solve(side),
        square.det(),
        square.inv(),
        definite.cholesky(),
        values.cast(),
        vectors,
        q,
        r,
        u,
        singular.cast(),
        vh,
    ];
    let rows = batches
        .iter()
        .map(|it| Ok(it.reshape([40, 1, it.len()? / 40])))
        .collect::<Result<Vec<_>>>()?;
    let expected = Matrix::read(&Expr::concatenate(2, rows))?;

    let definite = Array::<Square<T>>::from_scalars(&definite.reshape([40, 9]).eval()?)?;
    let tall = Array::<Tall<T>>::from_scalars(&tall.reshape([40, 12]).eval()?)?;
    let on_host = definite.to_vec()?.into_iter().zip(tall.to_vec()?).map(|(a, b)| everything(a, b));
    for results in [everything::map(&definite, &tall).to_vec()?, on_host.collect()] {
        for (it, expected) in results.iter().zip(&expected) {
            let [inverse, lower, vectors, r, vh] =
                [it.inverse, it.lower, it.eigenvectors, it.r, it.vh].map(|a| a.concat());
            let (q, u) = (it.q.concat(), it.u.concat());
            let all = [
                &it.x[..],
                &it.det,
                &inverse,
                &lower,
                &it.eigenvalues,
                &vectors,
                &q,
                &r,
                &u,
                &it.singular,
                &vh,
            ];
            let all = all.concat();
            let got = Matrix::from_fn(1, all.len(), |_, k| crate::host::widen(all[k]));
            assert_small::<T>("a helper", (&got - expected).norm(), expected.norm());
        }
    }
    Ok(())
}

#[test]
fn helpers_agree_with_batches() {
    each_device(|device| each_type!(agree_with_batches(device)));
}

#[device_fn]
fn succeeds(a: [[f32; 2]; 2]) -> [bool; 5] {
    let (solved, inverted) = (small::solve(a, [1.0, 1.0]).is_some(), small::inv(a).is_some());
    [
        solved,
        inverted,
        small::cholesky(a).is_some(),
        small::eigh(a).is_some(),
        small::svd(a).is_some(),
    ]
}

#[test]
fn a_helper_gives_none_where_a_batch_would_fault() {
    each_device(|device| {
        let matrices =
            [[[1.0, 2.0], [2.0, 4.0]], [[0.0, 1.0], [1.0, 0.0]], [[1.0, 0.0], [f32::NAN, 1.0]]];
        let expected = [
            [false, false, false, true, true],
            [true, true, false, true, true],
            [true, true, false, false, false],
        ];
        assert_eq!(succeeds::map(Array::from_slice(device, &matrices)?).to_vec()?, expected);
        Ok(())
    });
}
