//! Factorisations on the CPU device, by faer.

use std::sync::{Mutex, PoisonError};

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::lu::partial_pivoting::factor as lu;
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self as structured, BlockStructure};
use faer::linalg::svd::{self, ComputeSvdVectors, SvdParams};
use faer::linalg::{householder, triangular_solve};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::traits::ComplexField;
use faer::{Accum, Auto, ColMut, Conj, MatMut, MatRef, Par};
use gridloom::extend::HostCall;
use gridloom::prelude::*;
use gridloom::{Api, Error, ErrorKind, Result};

use super::checks::is_svd_of;
use super::{Library, Spectrum, column_major, polar};
use crate::dense::batch::{block, lower_with_real_diagonal};
use crate::dense::plan::is_cpu;
use crate::scalar::{conjugate, largest_part, phase, real_part};
use crate::{LinearAlgebra, Scalar, Triangle};

/// Smaller matrices gain nothing from several threads each.
const WORTH_THREADS: usize = 128 * 128;

/// How many reflections are applied as one product.
const QR_BLOCK: usize = 64;

pub struct Faer;

pub fn runs_on(device: &Device) -> bool {
    device.info().api() == Api::Cpu && is_cpu(device)
}

impl<T: Scalar + ComplexField> Library<T> for Faer {
    fn lu(&self, a: &Expr<T>) -> Result<Option<(Expr<T>, Expr<u32>)>> {
        let (m, n, mut a) = column_major(a)?;
        let (device, count) = (a.device().clone(), a.shape()[0]);
        let mut orders = Array::<u32>::zeros(&device, [count, 2, m])?;
        let call = host_call(&device, "faer lu");
        let jobs = call.writes(&mut a)?.chunks_mut(m * n);
        let jobs = jobs.zip(call.writes(&mut orders)?.chunks_mut(2 * m));
        let scratch = |par| lu::lu_in_place_scratch::<u32, T>(m, n, par, Default::default());
        let failed = for_each(&call, m * n, jobs, scratch, |(a, orders), par, stack| {
            let ((forward, inverse), mut a) = (orders.split_at_mut(m), matrix(a, m));
            lu::lu_in_place(a.rb_mut(), forward, inverse, par, stack, Default::default());
            (0..m.min(n)).all(|k| has_reciprocal(a[(k, k)]))
        })?;
        Ok((!failed.contains(&true)).then(|| (a.matrix_transpose(), orders.slice(s![.., 0]))))
    }

    fn cholesky(&self, a: &Expr<T>) -> Result<(Expr<T>, Expr<bool>)> {
        let (_, n, mut a) = column_major(a)?;
        let device = a.device().clone();
        let call = host_call(&device, "faer cholesky");
        let jobs = call.writes(&mut a)?.chunks_mut(n * n);
        let scratch = |par| llt::cholesky_in_place_scratch::<T>(n, par, Default::default());
        let failed = for_each(&call, n * n, jobs, scratch, |a, par, stack| {
            llt::cholesky_in_place(matrix(a, n), Default::default(), par, stack, Default::default())
                .is_ok()
        })?;
        Ok((
            lower_with_real_diagonal(&a.matrix_transpose()),
            Array::from_slice(&device, &failed)?.into(),
        ))
    }

    fn qr(&self, a: &Expr<T>) -> Result<(Expr<T>, Expr<T>)> {
        let (m, n, mut a) = column_major(a)?;
        let (device, count, width) = (a.device().clone(), a.shape()[0], QR_BLOCK.min(n));
        let identity = Expr::eye(&device, m).slice(s![..n]);
        let mut q = identity.broadcast([count, n, m]).eval()?;
        let mut factors = Array::zeros(&device, [count, n, width])?;
        let call = host_call(&device, "faer qr");
        let jobs = call.writes(&mut a)?.chunks_mut(m * n);
        let jobs = jobs.zip(call.writes(&mut q)?.chunks_mut(m * n));
        let jobs = jobs.zip(call.writes(&mut factors)?.chunks_mut(n * width));
        let scratch = |_| faer::linalg::temp_mat_scratch::<T>(width, n);
        for_each(&call, m * n, jobs, scratch, |((a, q), factors), par, stack| {
            qr(matrix(a, m), matrix(q, m), matrix(factors, width), par, stack);
            true
        })?;
        let (q, r) = (q.matrix_transpose(), block(&a.matrix_transpose(), ..n, ..).triu(0));
        Ok(if T::IS_COMPLEX { with_real_diagonal(&q, &r) } else { (q, r) })
    }

    fn eigh(&self, a: &Expr<T>, wants_vectors: bool) -> Result<Spectrum<T>> {
        let (_, n, a) = column_major(a)?;
        let (device, count, kept) = (a.device(), a.shape()[0], if wants_vectors { n } else { 0 });
        let mut values = Array::<T>::zeros(device, [count, n])?;
        let mut vectors = Array::zeros(device, [count, kept, n])?;
        let call = host_call(device, "faer eigh");
        let jobs = call.reads(&a)?.chunks(n * n).zip(call.writes(&mut values)?.chunks_mut(n));
        let jobs = jobs.zip(wanted(call.writes(&mut vectors)?, count, n));
        let which = if wants_vectors { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
        let scratch = |par| evd::self_adjoint_evd_scratch::<T>(n, which, par, Default::default());
        let failed =
            for_each(&call, n * n, jobs, scratch, |((a, values), vectors), par, stack| {
                let a = MatRef::from_column_major_slice(a, n, n);
                let values = ColMut::from_slice_mut(values).as_diagonal_mut();
                evd::self_adjoint_evd(a, values, vectors, par, stack, Default::default()).is_ok()
            })?;
        let failed = Array::from_slice(device, &failed)?.into();
        let vectors = vec![vectors.matrix_transpose()];
        Ok(Spectrum { values: real_part::map(values), vectors, failed })
    }

    fn svd(&self, input: &Expr<T>, wants_vectors: bool) -> Result<Spectrum<T>> {
        // faer's divide and conquer is fast, but may give false or unsorted values where many are
        // equal. Only its vectors can show that, and values alone are as fast without it.
        let usual: SvdParams = Auto::<T>::auto();
        let recursion_threshold =
            if wants_vectors { usual.recursion_threshold } else { usize::MAX };
        let params = SvdParams { recursion_threshold, ..usual };
        let (m, n, a) = column_major(input)?;
        let (device, count, kept) = (a.device(), a.shape()[0], if wants_vectors { n } else { 0 });
        let mut values = Array::<T>::zeros(device, [count, n])?;
        let mut u = Array::zeros(device, [count, kept, m])?;
        let mut v = Array::zeros(device, [count, kept, n])?;
        let call = host_call(device, "faer svd");
        let jobs = call.reads(&a)?.chunks(m * n).zip(call.writes(&mut values)?.chunks_mut(n));
        let vectors = wanted(call.writes(&mut u)?, count, m);
        let jobs = jobs.zip(vectors.zip(wanted(call.writes(&mut v)?, count, n)));
        let which = if wants_vectors { ComputeSvdVectors::Thin } else { ComputeSvdVectors::No };
        let scratch = |par| svd::svd_scratch::<T>(m, n, which, which, par, params.into());
        let failed = for_each(&call, m * n, jobs, scratch, |((a, values), (u, v)), par, stack| {
            let a = MatRef::from_column_major_slice(a, m, n);
            let values = ColMut::from_slice_mut(values).as_diagonal_mut();
            svd::svd(a, values, u, v, par, stack, params.into()).is_ok()
        })?;
        let failed = Array::from_slice(device, &failed)?.into();
        let vectors = vec![u.matrix_transpose(), conjugate::map(v)];
        let found = Spectrum { values: real_part::map(values), vectors, failed };
        drop(call);
        if n < recursion_threshold || (is_svd_of(input, &found)? & !&found.failed).all().item()? {
            Ok(found)
        } else {
            polar::svd(input, true)
        }
    }

    fn solve_triangular(&self, triangle: Triangle, a: &Array<T>, x: &mut Array<T>) -> Result<bool> {
        let (n, sides) = (x.shape()[1], x.shape()[2]);
        let call = host_call(a.device(), "faer solve_triangular");
        let mut pivots = call.reads(a)?.chunks(n * n).flat_map(|a| a.iter().step_by(n + 1));
        if !triangle.is_unit() && !pivots.all(|&pivot| has_reciprocal(pivot)) {
            return Ok(false);
        }
        let jobs = call.reads(a)?.chunks(n * n).zip(call.writes(x)?.chunks_mut(n * sides));
        let solve = match triangle {
            Triangle::Lower => triangular_solve::solve_lower_triangular_in_place,
            Triangle::Upper => triangular_solve::solve_upper_triangular_in_place,
            Triangle::UnitLower => triangular_solve::solve_unit_lower_triangular_in_place,
            Triangle::UnitUpper => triangular_solve::solve_unit_upper_triangular_in_place,
        };
        for_each(
            &call,
            n * sides,
            jobs,
            |_| StackReq::EMPTY,
            |(a, x), par, _| {
                solve(MatRef::from_row_major_slice(a, n, n), matrix(x, sides).transpose_mut(), par);
                true
            },
        )?;
        Ok(true)
    }
}

/// faer multiplies by the reciprocal of a pivot, even where that is infinite.
fn has_reciprocal<T: Scalar>(pivot: T) -> bool {
    largest_part(pivot) >= T::Real::MIN_POSITIVE
}

fn host_call<'a>(device: &'a Device, name: &'a str) -> HostCall<'a> {
    HostCall::new(device, name).expect("faer is only given arrays of the CPU device")
}

fn matrix<T>(column_major: &mut [T], rows: usize) -> MatMut<'_, T> {
    let columns = column_major.len() / rows;
    MatMut::from_column_major_slice_mut(column_major, rows, columns)
}

/// Each of `count` matrices of vectors, or `None` for each if there are no elements.
fn wanted<T>(
    vectors: &mut [T],
    count: usize,
    rows: usize,
) -> impl ExactSizeIterator<Item = Option<MatMut<'_, T>>> {
    let mut matrices = vectors.chunks_mut((vectors.len() / count).max(1));
    (0..count).map(move |_| matrices.next().map(|elements| matrix(elements, rows)))
}

/// Does the `work` of each matrix, and says of each whether it has failed.
///
/// The device's threads share many matrices. A few large ones each get faer's threads in turn.
fn for_each<J: Send>(
    call: &HostCall<'_>,
    elements: usize,
    jobs: impl ExactSizeIterator<Item = J> + Send,
    scratch: impl Fn(Par) -> StackReq + Sync,
    work: impl Fn(J, Par, &mut MemStack) -> bool + Sync,
) -> Result<Vec<bool>> {
    let (count, threads) = (jobs.len(), call.threads());
    let one_by_one = elements > WORTH_THREADS && count < threads;
    let (workers, par) =
        if one_by_one { (1, Par::rayon(threads)) } else { (threads.min(count), Par::Seq) };
    let no_room = |_| Error::new(ErrorKind::OutOfMemory, "there is no room for faer's workspace");
    let buffers = (0..workers).map(|_| MemBuffer::try_new(scratch(par)).map_err(no_room));
    let buffers = buffers.collect::<Result<Vec<_>>>()?;

    let mut failed = vec![false; count];
    let jobs = Mutex::new(jobs.zip(&mut failed));
    let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
    call.for_each(buffers, |mut buffer| {
        while let Some((job, failed)) = next() {
            *failed = !work(job, par, MemStack::new(&mut buffer));
        }
    });
    drop(jobs);
    Ok(failed)
}

/// Overwrites `a` with R and the reflections, and turns `q` from the identity into Q.
///
/// faer's own QR takes a column for zero once under `16 m` epsilons of it are left, which is all of
/// a column of a million `f32`s. This uses its reflections, and drops nothing.
fn qr<T: Scalar + ComplexField>(
    mut a: MatMut<'_, T>,
    mut q: MatMut<'_, T>,
    mut factors: MatMut<'_, T>,
    par: Par,
    stack: &mut MemStack,
) {
    let (n, width) = (a.ncols(), factors.nrows());
    let panels = (0..n).step_by(width).map(|first| (first, width.min(n - first)));
    for (first, width) in panels.clone() {
        let (mut panel, rest) = a.rb_mut().get_mut(first.., first..).split_at_col_mut(width);
        let mut factor = factors.rb_mut().submatrix_mut(0, first, width, width);
        reflect_panel(panel.rb_mut(), factor.rb_mut(), par, stack);
        apply_adjoint(panel.rb(), factor.rb(), rest, par, stack);
    }
    for (first, width) in panels.rev() {
        householder::apply_block_householder_on_the_left_in_place_with_conj(
            a.rb().get(first.., first..first + width),
            factors.rb().submatrix(0, first, width, width),
            Conj::No,
            q.rb_mut().get_mut(first.., first..),
            par,
            stack,
        );
    }
}

/// Triangularises a panel, half by half. In faer's form, `factor` is `VᴴV` above its diagonal.
fn reflect_panel<T: Scalar + ComplexField>(
    panel: MatMut<'_, T>,
    factor: MatMut<'_, T>,
    par: Par,
    stack: &mut MemStack,
) {
    let (n, h) = (panel.ncols(), panel.ncols() / 2);
    if n == 1 {
        let (head, tail) = panel.col_mut(0).split_at_row_mut(1);
        let tau = householder::make_householder_in_place(head.get_mut(0), tail).tau;
        *factor.get_mut(0, 0) = T::from_real_impl(&tau);
        return;
    }
    let (mut left, mut right) = panel.split_at_col_mut(h);
    let (mut first, mut overlap, _, second) = factor.split_at_mut(h, h);
    reflect_panel(left.rb_mut(), first.rb_mut(), par, stack);
    apply_adjoint(left.rb(), first.rb(), right.rb_mut(), par, stack);
    reflect_panel(right.rb_mut().get_mut(h.., ..), second, par, stack);

    let (left, right) = (left.rb(), right.rb());
    structured::matmul(
        overlap.rb_mut(),
        BlockStructure::Rectangular,
        Accum::Replace,
        left.get(h..n, ..).adjoint(),
        BlockStructure::Rectangular,
        right.get(h..n, ..),
        BlockStructure::UnitTriangularLower,
        T::ONE,
        par,
    );
    matmul(overlap, Accum::Add, left.get(n.., ..).adjoint(), right.get(n.., ..), T::ONE, par);
}

fn apply_adjoint<T: ComplexField>(
    reflections: MatRef<'_, T>,
    factor: MatRef<'_, T>,
    to: MatMut<'_, T>,
    par: Par,
    stack: &mut MemStack,
) {
    householder::apply_block_householder_transpose_on_the_left_in_place_with_conj(
        reflections,
        factor,
        Conj::Yes,
        to,
        par,
        stack,
    );
}

/// Moves the phases of R's diagonal into Q, as LAPACK's reflections do.
fn with_real_diagonal<T: Scalar>(q: &Expr<T>, r: &Expr<T>) -> (Expr<T>, Expr<T>) {
    let diagonal = r.diagonal(0);
    let phases = diagonal.eq(T::ZERO).select(T::ONE, phase::map(&diagonal));
    let r = r * conjugate::map(phases.insert_axis(2));
    (q * phases.insert_axis(1), lower_with_real_diagonal(&r.matrix_transpose()).matrix_transpose())
}
