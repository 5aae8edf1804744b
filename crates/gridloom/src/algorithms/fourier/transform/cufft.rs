//! Transforms by cuFFT, which comes with the CUDA toolkit and may be missing.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::mem;
use std::sync::{Mutex, PoisonError};

use gridloom::extend;
use gridloom::foreign::{Handles, NativeCall};
use gridloom::lang::{Complex, ComplexPart};
use gridloom::{Array, Device, Error, ErrorKind, Result};

use super::recent::Recent;

/// By device id. A plan runs on one stream and has one work area, so the lock is held while it is
/// queued.
static LIBRARIES: Mutex<BTreeMap<String, Option<Cufft>>> = Mutex::new(BTreeMap::new());

/// Transforms the middle one of three axes. Gives `None` if cuFFT is missing or cannot plan that.
pub(super) fn transform<T: ComplexPart>(
    release: u32,
    input: &Array<Complex<T>>,
    inverse: bool,
) -> Result<Option<Array<Complex<T>>>> {
    let (device, size) = (input.device(), size_of::<Complex<T>>());
    extend::on_shortage(device, drop_plans);
    let mut output = Array::uninit(device, input.shape())?;
    let mut libraries = LIBRARIES.lock().unwrap_or_else(PoisonError::into_inner);
    let library = libraries.entry(device.info().id().into()).or_insert_with(|| {
        Cufft::load(release).inspect_err(|error| tracing::debug!(%error, "no cuFFT")).ok()
    });
    let Some(cufft) = library else { return Ok(None) };

    let batches = Batches::of(input.shape(), size_of::<T>() == size_of::<f64>());
    let call = NativeCall::new(device, "cuFFT").reads(input).writes(&mut output);
    let work = |handles: &Handles| {
        let Some(plan) = cufft.plan(handles, batches.lines)? else { return Ok(false) };
        for start in (0..batches.calls).map(|call| call * batches.step) {
            let [from, to] = [0, 1].map(|array| {
                handles.buffer(array).wrapping_byte_add((handles.offset(array) + start) * size)
            });
            let (run, sign) = (cufft.run[usize::from(batches.lines.double)], [-1, 1]);
            // SAFETY: the lines lie inside both arrays, which are apart.
            check(unsafe { run(plan, from, to, sign[usize::from(inverse)]) })?;
        }
        Ok::<_, Error>(true)
    };
    // SAFETY: the plans use the device's stream, and a complex transform leaves its input alone.
    Ok(unsafe { call.run(work) }??.then_some(output))
}

/// Each plan has a work area, which may be as large as its arrays.
fn drop_plans(device: &Device) -> bool {
    let mut libraries = LIBRARIES.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(Some(cufft)) = libraries.get_mut(device.info().id()) else { return false };
    let (plans, call) = (cufft.plans.take_all(), NativeCall::new(device, "freeing cuFFT's plans"));
    // SAFETY: the work touches no array.
    !plans.is_empty() && unsafe { call.run(|handles| cufft.destroy(handles, &plans)) }.is_ok()
}

/// The complex sequences that one plan transforms. Distances are in elements.
#[derive(Clone, Copy, PartialEq)]
struct Lines {
    double: bool,
    count: usize,
    /// From the start of one to the start of the next.
    distance: usize,
    len: usize,
    /// From one element to the next.
    stride: usize,
}

/// A plan's batch has one axis, so it takes the longer of the two and is called along the other.
struct Batches {
    lines: Lines,
    calls: usize,
    /// The elements from one call to the next.
    step: usize,
}

impl Batches {
    fn of(shape: &[usize], double: bool) -> Self {
        let (outer, len, inner) = (shape[0], shape[1], shape[2]);
        let lines = |count, distance| Lines { double, count, distance, len, stride: inner };
        match outer >= inner {
            true => Self { lines: lines(outer, len * inner), calls: inner, step: 1 },
            false => Self { lines: lines(inner, 1), calls: outer, step: len * inner },
        }
    }
}

type Plan = c_int;

/// The functions of `cufft.h`, and the plans for one device.
struct Cufft {
    create: unsafe extern "C" fn(*mut Plan) -> c_int,
    destroy: unsafe extern "C" fn(Plan) -> c_int,
    make_plan: MakePlan,
    set_stream: unsafe extern "C" fn(Plan, *mut c_void) -> c_int,
    /// In single and in double precision.
    run: [unsafe extern "C" fn(Plan, *mut c_void, *mut c_void, c_int) -> c_int; 2],
    plans: Recent<Lines, Plan>,
}

#[rustfmt::skip]
type MakePlan = unsafe extern "C" fn(
    plan: Plan, rank: c_int, extents: *mut i64,
    input_extents: *mut i64, input_stride: i64, input_distance: i64,
    output_extents: *mut i64, output_stride: i64, output_distance: i64,
    kind: c_int, batch: i64, work_bytes: *mut usize,
) -> c_int;

impl Cufft {
    fn load(release: u32) -> Result<Self, libloading::Error> {
        // CUDA 12 has cuFFT 11, and CUDA 13 has cuFFT 12.
        let file = match cfg!(windows) {
            true => format!("cufft64_{}.dll", release - 1),
            false => format!("libcufft.so.{}", release - 1),
        };
        // SAFETY: the library's initialisers are sound to run at any time, each signature is that
        // of its header, and it is never unloaded.
        unsafe {
            let library = mem::ManuallyDrop::new(libloading::Library::new(file)?);
            Ok(Self {
                create: *library.get("cufftCreate")?,
                destroy: *library.get("cufftDestroy")?,
                make_plan: *library.get("cufftMakePlanMany64")?,
                set_stream: *library.get("cufftSetStream")?,
                run: [*library.get("cufftExecC2C")?, *library.get("cufftExecZ2Z")?],
                plans: Recent::new(),
            })
        }
    }

    fn plan(&mut self, handles: &Handles, lines: Lines) -> Result<Option<Plan>> {
        if let Some(&plan) = self.plans.get(&lines) {
            return Ok(Some(plan));
        }
        let made = self.make(handles, lines);
        let Ok(plan) = made.inspect_err(|error| tracing::debug!(%error, "no plan")) else {
            return Ok(None);
        };
        if let Some(oldest) = self.plans.insert(lines, plan) {
            self.destroy(handles, &[oldest])?;
        }
        Ok(Some(plan))
    }

    fn destroy(&self, handles: &Handles, plans: &[Plan]) -> Result<()> {
        handles.wait()?;
        // SAFETY: they have left the cache, and no work is using them.
        plans.iter().try_for_each(|&plan| check(unsafe { (self.destroy)(plan) }))
    }

    fn make(&self, handles: &Handles, lines: Lines) -> Result<Plan> {
        const CUFFT_C2C: c_int = 0x29;
        const CUFFT_Z2Z: c_int = 0x69;
        let Lines { double, count, distance, len, stride } = lines;
        let [count, distance, mut len, stride] = [count, distance, len, stride].map(|n| n as i64);
        let (kind, n) = (if double { CUFFT_Z2Z } else { CUFFT_C2C }, &raw mut len);
        let (mut plan, work) = (0, &mut 0);
        // SAFETY: the context is current, each pointer is to one value, as a rank of 1 needs, and a
        // device's stream lasts as long as the process.
        unsafe {
            check((self.create)(&raw mut plan))?;
            let make = self.make_plan;
            check(make(plan, 1, n, n, stride, distance, n, stride, distance, kind, count, work))
                .and_then(|()| check((self.set_stream)(plan, handles.queue())))
                .inspect_err(|_| _ = (self.destroy)(plan))?;
        }
        Ok(plan)
    }
}

/// cuFFT has no function that names a code.
fn check(code: c_int) -> Result<()> {
    let name = match code {
        0 => return Ok(()),
        1 => "CUFFT_INVALID_PLAN",
        2 => "CUFFT_ALLOC_FAILED",
        4 => "CUFFT_INVALID_VALUE",
        5 => "CUFFT_INTERNAL_ERROR",
        6 => "CUFFT_EXEC_FAILED",
        7 => "CUFFT_SETUP_FAILED",
        8 => "CUFFT_INVALID_SIZE",
        16 => "CUFFT_NOT_SUPPORTED",
        17 => "CUFFT_MISSING_DEPENDENCY",
        _ => "an unknown error",
    };
    Err(Error::new(ErrorKind::Device, format!("cuFFT failed with {name} (code {code})")))
}
