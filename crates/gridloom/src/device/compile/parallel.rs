//! Compiling several kernels at once.

use std::sync::Mutex;
use std::{panic, thread};

use crate::Result;
use crate::device::profile::collect;
use crate::device::{Device, lock};

/// Each compiler that runs takes a good deal of memory.
const MOST_THREADS: usize = 8;

impl Device {
    /// Calls `compile` on each kernel, side by side where a driver makes that slow. The calling
    /// thread's profiles count every compilation.
    pub(crate) fn compile_each<K: Sync>(
        &self,
        kernels: &[K],
        compile: impl Fn(&K) -> Result<()> + Sync,
    ) -> Result<()> {
        if kernels.len() < 2 || !self.backend_info().compiles_slowly {
            return kernels.iter().try_for_each(compile);
        }
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let (hardware, remaining) = (self.hardware().id, Mutex::new(kernels.iter()));
        let work = || std::iter::from_fn(|| lock(&remaining).next()).try_for_each(&compile);
        let help = || collect::with_compilations(hardware, work);
        thread::scope(|scope| {
            // A thread that cannot start leaves its kernels to the others.
            let helpers: Vec<_> = (1..kernels.len().min(cores).min(MOST_THREADS))
                .filter_map(|_| thread::Builder::new().spawn_scoped(scope, help).ok())
                .collect();
            helpers.into_iter().fold(work(), |so_far, helper| {
                let (outcome, compilations) =
                    helper.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
                collect::adopt_compilations(hardware, &compilations);
                so_far.and(outcome)
            })
        })
    }
}
