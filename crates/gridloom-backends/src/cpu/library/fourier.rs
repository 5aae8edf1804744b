//! Fourier transforms by rustfft.

use std::slice;
use std::sync::{Arc, Mutex};

use rustfft::num_complex::Complex;
use rustfft::num_traits::Zero;
use rustfft::{Fft, FftDirection, FftNum};

use super::element;
use crate::cpu::engine::Engine;
use crate::library::Planner;
use crate::native::lock;
use crate::recent::Recent;
use crate::{Fourier, Place, Precision};

/// Fewer elements than this are transformed sooner than they are shared.
const WORTH_SHARING: usize = 1 << 13;

/// How many neighbouring lines are gathered at once, so that whole cache lines are used.
const BUNDLE: usize = 16;

/// By length and direction.
type Cache<T> = Mutex<Recent<(usize, FftDirection), Arc<dyn Fft<T>>>>;

#[derive(Default)]
pub struct Plans {
    single: Cache<f32>,
    double: Cache<f64>,
}

impl Plans {
    /// # Safety
    /// As for [`Backend::call_library`](crate::Backend::call_library).
    pub unsafe fn run(&self, engine: &mut Engine, task: &Fourier, places: &[Place]) {
        // SAFETY: the caller's promise.
        unsafe {
            match task.precision {
                Precision::Single(new) => {
                    transform(engine, &*plan(&self.single, new, task), task, places)
                }
                Precision::Double(new) => {
                    transform(engine, &*plan(&self.double, new, task), task, places)
                }
            }
        }
    }
}

fn plan<T: FftNum>(cache: &Cache<T>, new: Planner<T>, task: &Fourier) -> Arc<dyn Fft<T>> {
    let direction = if task.inverse { FftDirection::Inverse } else { FftDirection::Forward };
    lock(cache).get_or_make((task.len, direction), || new(task.len, direction)).clone()
}

/// # Safety
/// As for [`Plans::run`], and the elements are of type `Complex<T>`.
unsafe fn transform<T: FftNum>(
    engine: &mut Engine,
    fft: &dyn Fft<T>,
    &Fourier { outer, len, inner, .. }: &Fourier,
    places: &[Place],
) {
    let zeros = |count| vec![Complex::<T>::zero(); count];
    let (from, to) = (|at| element::<Complex<T>>(&places[0], at), |at| element(&places[1], at));
    if inner == 1 {
        return engine.share_items(outer, WORTH_SHARING.div_ceil(len), &|lines| {
            let mut scratch = zeros(fft.get_inplace_scratch_len());
            for start in lines.map(|line| line * len) {
                // SAFETY: the line lies inside both places, and only this thread has it.
                let line = unsafe {
                    from(start).copy_to_nonoverlapping(to(start), len);
                    slice::from_raw_parts_mut(to(start), len)
                };
                fft.process_with_scratch(line, &mut scratch);
            }
        });
    }

    let (most, across) = (BUNDLE.min(inner), inner.div_ceil(BUNDLE));
    engine.share_items(outer * across, WORTH_SHARING.div_ceil(most * len), &|bundles| {
        let (mut lines, mut scratch) = (zeros(most * len), zeros(fft.get_inplace_scratch_len()));
        for bundle in bundles {
            let first = bundle % across * BUNDLE;
            let (start, width) = (bundle / across * len * inner + first, most.min(inner - first));
            for step in 0..len {
                // SAFETY: the bundle lies inside the input, which nothing is writing to.
                let row = unsafe { slice::from_raw_parts(from(start + step * inner), width) };
                row.iter().enumerate().for_each(|(line, value)| lines[line * len + step] = *value);
            }
            fft.process_with_scratch(&mut lines[..width * len], &mut scratch);
            for step in 0..len {
                // SAFETY: the bundle lies inside the output, and only this thread has it.
                let row = unsafe { slice::from_raw_parts_mut(to(start + step * inner), width) };
                row.iter_mut().enumerate().for_each(|(line, to)| *to = lines[line * len + step]);
            }
        }
    });
}
