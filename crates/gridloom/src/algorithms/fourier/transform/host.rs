//! Transforms by rustfft, on the CPU device's memory and threads.

use std::any::{Any, TypeId};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{hint, slice};

use gridloom::extend::HostCall;
use gridloom::lang::{Complex, ComplexPart};
use gridloom::{Array, Error, ErrorKind, Result};
use rustfft::{Fft, FftDirection, FftNum, FftPlanner};

use super::recent::Recent;
use super::stockham;

/// Fewer elements than this are transformed sooner than they are shared.
const WORTH_SHARING: usize = 1 << 13;

/// How many neighbouring lines are gathered at once, so that whole cache lines are used.
const BUNDLE: usize = 16;

/// Transforms the middle one of three axes.
pub(super) fn transform<T: ComplexPart>(
    call: &HostCall<'_>,
    input: &Array<Complex<T>>,
    inverse: bool,
) -> Result<Array<Complex<T>>> {
    let mut output = Array::uninit(input.device(), input.shape())?;
    let direction = if inverse { FftDirection::Inverse } else { FftDirection::Forward };
    // rustfft is slow to compile, and a constant condition compiles it for one type only.
    if const { size_of::<T>() == size_of::<f64>() } {
        transform_as::<f64>(call, input, &mut output, direction)?;
    } else {
        transform_as::<f32>(call, input, &mut output, direction)?;
    }
    Ok(output)
}

fn transform_as<T: ComplexPart + FftNum>(
    call: &HostCall<'_>,
    input: &dyn Any,
    output: &mut dyn Any,
    direction: FftDirection,
) -> Result<()> {
    let arrays = input.downcast_ref::<Array<Complex<T>>>().zip(output.downcast_mut());
    let (input, output) = arrays.expect("a complex number's parts are f32 or f64");
    let (fft, inner) = (plan(input.shape()[1], direction)?, input.shape()[2]);
    let (from, to) = (call.reads(input)?, call.writes(output)?);
    match inner {
        1 => transform_rows(call, &*fft, from, to),
        _ => transform_columns(call, &*fft, inner, from, to),
    }
}

/// Plans are cached here, because a planner that was kept would never forget a length.
fn plan<T: FftNum>(len: usize, direction: FftDirection) -> Result<Arc<dyn Fft<T>>> {
    type Plans = Recent<(TypeId, usize, FftDirection), Box<dyn Any + Send>>;
    static PLANS: Mutex<Plans> = Mutex::new(Recent::new());

    let key = (TypeId::of::<T>(), len, direction);
    let mut plans = PLANS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(plan) = plans.get(&key).and_then(|plan| plan.downcast_ref()) {
        return Ok(Arc::clone(plan));
    }
    // rustfft aborts if it is refused memory, so first ask for as much as its tables can take. A
    // length with a large prime factor needs several transforms of up to four times its own.
    let tables = if stockham::radices(len).is_some() { 2 } else { 16 };
    drop(hint::black_box(room_for::<T>(len.saturating_mul(tables))?));
    let plan = FftPlanner::new().plan_fft(len, direction);
    plans.insert(key, Box::new(plan.clone()));
    Ok(plan)
}

/// How many of `count` pieces of `elements` each a thread takes at a time.
fn share(call: &HostCall<'_>, count: usize, elements: usize) -> usize {
    WORTH_SHARING.div_ceil(elements).max(count / (8 * call.threads()))
}

fn room_for<T>(count: usize) -> Result<Vec<Complex<T>>> {
    let mut room = Vec::new();
    room.try_reserve_exact(count).map(|()| room).map_err(|_| {
        let message = format!("the host has no room for {count} complex numbers for an FFT");
        Error::new(ErrorKind::OutOfMemory, message)
    })
}

/// Shares out `items`, giving the work on each this many elements of scratch memory.
fn with_scratch<T: FftNum, I: Iterator + Send>(
    call: &HostCall<'_>,
    items: I,
    len: usize,
    work: impl Fn(I::Item, &mut [Complex<T>]) + Sync,
) -> Result<()> {
    let failure = OnceLock::new();
    call.for_each(items, |item| match room_for(len) {
        Ok(mut scratch) => {
            scratch.resize(len, Complex::new(T::zero(), T::zero()));
            work(item, &mut scratch);
        }
        Err(error) => drop(failure.set(error)),
    });
    failure.into_inner().map_or(Ok(()), Err)
}

fn transform_rows<T: FftNum>(
    call: &HostCall<'_>,
    fft: &dyn Fft<T>,
    from: &[Complex<T>],
    to: &mut [Complex<T>],
) -> Result<()> {
    let len = fft.len();
    let chunk = len * share(call, from.len() / len, len);
    let chunks = from.chunks(chunk).zip(to.chunks_mut(chunk));
    with_scratch(call, chunks, fft.get_inplace_scratch_len(), |(from, to), scratch| {
        for (from, to) in from.chunks(len).zip(to.chunks_mut(len)) {
            to.copy_from_slice(from);
            fft.process_with_scratch(to, scratch);
        }
    })
}

/// Transforms each column of some matrices that are `inner` wide.
fn transform_columns<T: FftNum>(
    call: &HostCall<'_>,
    fft: &dyn Fft<T>,
    inner: usize,
    from: &[Complex<T>],
    to: &mut [Complex<T>],
) -> Result<()> {
    assert_eq!(from.len(), to.len());
    let (len, widest, across) = (fft.len(), BUNDLE.min(inner), inner.div_ceil(BUNDLE));
    let bundles = from.len() / (len * inner) * across;
    let (chunk, to) = (share(call, bundles, widest * len), AtomicPtr::new(to.as_mut_ptr()));
    let room = widest * len + fft.get_inplace_scratch_len();
    with_scratch(call, (0..bundles).step_by(chunk), room, |first_bundle, room| {
        let (lines, scratch) = room.split_at_mut(widest * len);
        let to = to.load(Relaxed);
        for bundle in first_bundle..bundles.min(first_bundle + chunk) {
            let column = bundle % across * BUNDLE;
            let (start, width) =
                (bundle / across * len * inner + column, widest.min(inner - column));
            for step in 0..len {
                let row = &from[start + step * inner..][..width];
                row.iter().enumerate().for_each(|(line, value)| lines[line * len + step] = *value);
            }
            fft.process_with_scratch(&mut lines[..width * len], scratch);
            for step in 0..len {
                // SAFETY: the same part of `from` was in bounds, and no other bundle has it.
                let row = unsafe { slice::from_raw_parts_mut(to.add(start + step * inner), width) };
                row.iter_mut().enumerate().for_each(|(line, to)| *to = lines[line * len + step]);
            }
        }
    })
}
