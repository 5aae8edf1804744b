//! Factorisations by cuSOLVER, which comes with the CUDA toolkit and may be missing.
//!
//! # Safety
//!
//! Each `unsafe` call below hands the library one matrix of each array that the call was given, with
//! that matrix's own extents, and a workspace of the size that the library asked for.

mod api;

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use gridloom::foreign::{Handles, NativeCall};
use gridloom::prelude::*;
use gridloom::{Result, extend};

use self::api::{Api, Context, LOWER, PLAIN, Pointer, RIGHT, TRANSPOSED, Typed, UPPER, check};
use super::{Library, Spectrum, column_major, polar};
use crate::dense::batch::block;
use crate::failure::{Failure, fail_where};
use crate::scalar::largest_part;
use crate::{LinearAlgebra, Scalar, Triangle};

/// By device id. Like a device's stream, each lasts as long as the process.
static LOADED: Mutex<BTreeMap<String, Option<&'static Cusolver>>> = Mutex::new(BTreeMap::new());

pub struct Cusolver {
    api: Api,
    context: Mutex<Context>,
}

impl Cusolver {
    pub fn of(device: &Device) -> Option<&'static Self> {
        let release = extend::cuda_release(device)?;
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = loaded.get(device.info().id()) {
            return *known;
        }
        let Ok(api) =
            Api::load(release).inspect_err(|error| tracing::debug!(%error, "no cuSOLVER"))
        else {
            return *loaded.entry(device.info().id().into()).or_default();
        };
        let call = NativeCall::new(device, "starting cuSOLVER");
        // SAFETY: the work touches no array, and the call makes the device's context current.
        let context = unsafe { call.run(|handles| api.context(handles.queue())) }.flatten();
        // This may be a passing lack of memory, so it is tried again.
        let context = context.inspect_err(|error| tracing::debug!(%error, "no handle")).ok()?;
        let library = Box::leak(Box::new(Self { api, context: Mutex::new(context) }));
        *loaded.entry(device.info().id().into()).or_insert(Some(library))
    }

    fn typed<T: Scalar>(&self) -> &Typed {
        let is_double = size_of::<T::Real>() == size_of::<f64>();
        &self.api.typed[2 * usize::from(T::IS_COMPLEX) + usize::from(is_double)]
    }

    /// Calls `work` for each matrix of a batch, and stops at the first status that is not zero.
    ///
    /// # Safety
    /// As [`NativeCall::run`].
    unsafe fn for_each(
        &self,
        call: NativeCall<'_>,
        count: usize,
        mut work: impl FnMut(Context, Turn<'_>) -> c_int,
    ) -> Result<()> {
        let context = self.context.lock().unwrap_or_else(PoisonError::into_inner);
        let all = |handles: &Handles| {
            (0..count).try_for_each(|matrix| check(work(*context, Turn { handles, matrix })))
        };
        // SAFETY: the caller's promise. The handles put their work on the device's stream.
        unsafe { call.run(all) }?
    }

    /// Allocates as many elements as `ask` writes to its second argument.
    fn workspace<T: Scalar>(
        &self,
        device: &Device,
        ask: impl Fn(Pointer, &mut c_int) -> c_int,
    ) -> Result<(Array<T>, c_int)> {
        let (call, mut len) = (NativeCall::new(device, "sizing cuSOLVER's workspace"), 0);
        // SAFETY: asking for a size touches no array.
        unsafe { self.for_each(call, 1, |it, _| ask(it.solver, &mut len)) }?;
        Ok((Array::uninit(device, [len as u32 as usize])?, len))
    }
}

/// One matrix of a native call.
struct Turn<'a> {
    handles: &'a Handles,
    matrix: usize,
}

impl Turn<'_> {
    /// Where this matrix's part of an array starts, if each matrix has `len` elements of it.
    fn part<T>(&self, array: usize, len: usize) -> Pointer {
        let start = self.handles.offset(array) + self.matrix * len;
        self.handles.buffer(array).wrapping_byte_add(start * size_of::<T>())
    }
}

impl<T: Scalar> Library<T> for Cusolver {
    fn lu(&self, input: &Expr<T>) -> Result<Option<(Expr<T>, Expr<u32>)>> {
        let (rows, columns, mut a) = column_major(input)?;
        let (device, count, order) = (&a.device().clone(), a.shape()[0], rows.min(columns));
        let (api, m, n) = (self.typed::<T>(), rows as c_int, columns as c_int);
        // SAFETY: see the module's note.
        let ask =
            |solver, len: &mut _| unsafe { (api.getrf_size)(solver, m, n, null_mut(), m, len) };
        let (mut work, _) = self.workspace::<T>(device, ask)?;
        let mut swaps = Array::<u32>::zeros(device, [count, order])?;
        let mut info = Array::<i32>::uninit(device, [1])?;
        let call = NativeCall::new(device, "cuSOLVER getrf").writes(&mut a);
        let call = call.writes(&mut work).writes(&mut swaps).writes(&mut info);
        // SAFETY: see the module's note.
        unsafe {
            self.for_each(call, count, |it, turn| {
                let (a, work) = (turn.part::<T>(0, rows * columns), turn.part::<T>(1, 0));
                let (swaps, info) = (turn.part::<u32>(2, order), turn.part::<i32>(3, 0));
                (api.getrf)(it.solver, m, n, a, m, work, swaps, info)
            })
        }?;
        let mut sources = Array::uninit(device, [count, rows])?;
        follow_swaps(&swaps, &mut sources).launch([count, rows])?;
        Ok(Some((spread_nan(input, &a), sources.into())))
    }

    fn cholesky(&self, a: &Expr<T>) -> Result<(Expr<T>, Expr<bool>)> {
        let (_, order, mut a) = column_major(a)?;
        let (device, count) = (&a.device().clone(), a.shape()[0]);
        let (api, n) = (self.typed::<T>(), order as c_int);
        // SAFETY: see the module's note.
        let ask =
            |solver, len: &mut _| unsafe { (api.potrf_size)(solver, LOWER, n, null_mut(), n, len) };
        let (mut work, len) = self.workspace::<T>(device, ask)?;
        let mut info = Array::<i32>::uninit(device, [count])?;
        let call = NativeCall::new(device, "cuSOLVER potrf");
        let call = call.writes(&mut a).writes(&mut work).writes(&mut info);
        // SAFETY: see the module's note.
        unsafe {
            self.for_each(call, count, |it, turn| {
                let (a, work) = (turn.part::<T>(0, order * order), turn.part::<T>(1, 0));
                (api.potrf)(it.solver, LOWER, n, a, n, work, len, turn.part::<i32>(2, 1))
            })
        }?;
        Ok((a.matrix_transpose().tril(0), info.ne(0) | has_non_finite(&a.diagonal(0))))
    }

    fn qr(&self, input: &Expr<T>) -> Result<(Expr<T>, Expr<T>)> {
        let (rows, columns, mut a) = column_major(input)?;
        let (device, count) = (&a.device().clone(), a.shape()[0]);
        let (api, m, n) = (self.typed::<T>(), rows as c_int, columns as c_int);
        let mut taus = Array::<T>::uninit(device, [count, columns])?;
        let mut info = Array::<i32>::uninit(device, [1])?;
        let mut step = |a: &mut Array<T>, forms_q: bool| {
            // SAFETY: see the module's note.
            let (mut work, len) = self.workspace::<T>(device, |solver, len| unsafe {
                match forms_q {
                    true => (api.orgqr_size)(solver, m, n, n, null_mut(), m, null_mut(), len),
                    false => (api.geqrf_size)(solver, m, n, null_mut(), m, len),
                }
            })?;
            let name = if forms_q { "cuSOLVER orgqr" } else { "cuSOLVER geqrf" };
            let call = NativeCall::new(device, name).writes(a);
            let call = call.writes(&mut taus).writes(&mut work).writes(&mut info);
            // SAFETY: see the module's note.
            unsafe {
                self.for_each(call, count, |it, turn| {
                    let (a, taus) = (turn.part::<T>(0, rows * columns), turn.part::<T>(1, columns));
                    let (work, info) = (turn.part::<T>(2, 0), turn.part::<i32>(3, 0));
                    match forms_q {
                        true => (api.orgqr)(it.solver, m, n, n, a, m, taus, work, len, info),
                        false => (api.geqrf)(it.solver, m, n, a, m, taus, work, len, info),
                    }
                })
            }
        };
        step(&mut a, false)?;
        let r = block(&spread_nan(input, &a), ..columns, ..).triu(0).eval()?;
        step(&mut a, true)?;
        Ok((a.matrix_transpose(), r.into()))
    }

    fn eigh(&self, a: &Expr<T>, wants_vectors: bool) -> Result<Spectrum<T>> {
        let (_, order, mut a) = column_major(a)?;
        let (device, count) = (&a.device().clone(), a.shape()[0]);
        let (api, n, job) = (self.typed::<T>(), order as c_int, c_int::from(wants_vectors));
        // SAFETY: see the module's note.
        let (mut work, len) = self.workspace::<T>(device, |solver, len| unsafe {
            (api.syevd_size)(solver, job, LOWER, n, null_mut(), n, null_mut(), len)
        })?;
        let mut values = Array::<T::Real>::uninit(device, [count, order])?;
        let mut info = Array::<i32>::uninit(device, [count])?;
        let call = NativeCall::new(device, "cuSOLVER syevd").writes(&mut a);
        let call = call.writes(&mut values).writes(&mut work).writes(&mut info);
        // SAFETY: see the module's note.
        unsafe {
            self.for_each(call, count, |it, turn| {
                let (a, values) =
                    (turn.part::<T>(0, order * order), turn.part::<T::Real>(1, order));
                let (work, info) = (turn.part::<T>(2, 0), turn.part::<i32>(3, 1));
                (api.syevd)(it.solver, job, LOWER, n, a, n, values, work, len, info)
            })
        }?;
        let vectors = block(&a, ..if wants_vectors { order } else { 0 }, ..).matrix_transpose();
        let failed = info.ne(0) | has_non_finite(&values);
        Ok(Spectrum { values: values.into(), vectors: vec![vectors], failed })
    }

    /// cuSOLVER's SVDs are slow, except `gesvdp`, which is inaccurate on ill-conditioned matrices.
    fn svd(&self, a: &Expr<T>, wants_vectors: bool) -> Result<Spectrum<T>> {
        polar::svd(a, wants_vectors)
    }

    /// cuBLAS sees a row-major matrix as its transpose, and so solves `xᵀ aᵀ = bᵀ`.
    fn solve_triangular(&self, triangle: Triangle, a: &Array<T>, x: &mut Array<T>) -> Result<bool> {
        let (count, order, sides) = (x.shape()[0], x.shape()[1], x.shape()[2]);
        let (api, n, k) = (self.typed::<T>(), order as c_int, sides as c_int);
        let (half, unit) =
            (if triangle.is_upper() { LOWER } else { UPPER }, triangle.is_unit().into());
        // cuBLAS reads a complex number as a vector type, which is aligned to its whole size.
        #[repr(align(16))]
        struct Aligned<T>(T);
        let one = Aligned(T::ONE);
        let call = NativeCall::new(a.device(), "cuBLAS trsm").reads(a).writes(x);
        // SAFETY: see the module's note. `one` is read before the call returns.
        unsafe {
            self.for_each(call, count, |it, turn| {
                let (a, x) = (turn.part::<T>(0, order * order), turn.part::<T>(1, order * sides));
                let one = (&raw const one.0).cast();
                match sides {
                    1 => (api.trsv)(it.blas, half, TRANSPOSED, unit, n, a, n, x, 1),
                    _ => (api.trsm)(it.blas, RIGHT, half, PLAIN, unit, k, n, one, a, n, x, k),
                }
            })
        }?;
        if !triangle.is_unit() {
            fail_where(&a.diagonal(0).eq(T::ZERO).any_axis(1), Failure::Singular, x)?;
        }
        Ok(true)
    }
}

/// Transposes packed factors, and makes them NaN where the `input` is not finite. cuSOLVER may lose a
/// NaN on the way, and the determinant would then look sound.
fn spread_nan<T: Scalar>(input: &Expr<T>, packed: &Array<T>) -> Expr<T> {
    let is_spoiled = largest_part::map(input).is_infinite().any_axes([1, 2]);
    is_spoiled.insert_axis(1).insert_axis(2).select(T::of(f32::NAN), packed.matrix_transpose())
}

/// Whether each row has a NaN or an infinity.
fn has_non_finite<T: Scalar>(rows: &Expr<T>) -> Expr<bool> {
    largest_part::map(rows).is_infinite().any_axis(1)
}

/// Turns LAPACK's swaps, which count from 1, into the row that each row came from.
#[kernel]
fn follow_swaps(swaps: &View<u32, 2>, sources: &mut View<u32, 2>) {
    let (matrix, row) = (global_id(0), global_id(1));
    let mut source = row as u32;
    for step in (0..swaps.dim(1)).rev() {
        let (upper, lower) = (step as u32, swaps[[matrix, step]].wrapping_sub(1));
        source = if source == upper {
            lower
        } else if source == lower {
            upper
        } else {
            source
        };
    }
    sources[[matrix, row]] = source;
}
