//! Times a workload and checks what it computed.

use std::any::Any;
use std::error::Error;
use std::time::{Duration, Instant};

use gridloom::prelude::*;

const BATCHES: usize = 5;
/// How many elements of each result are compared with the reference.
const SPOT_CHECKS: usize = 64;
const TOLERANCE: f64 = 1e-4;

pub type Fallible<T> = Result<T, Box<dyn Error>>;

/// Work to time, wherever it runs and keeps its results.
pub trait Job {
    /// Does the work once, or queues it.
    fn call(&mut self) -> Fallible<()>;

    /// Waits for work that is queued anywhere but on the device's own queue.
    fn wait(&mut self) -> Fallible<()> {
        Ok(())
    }

    /// Does the work once, and gives the arrays that it makes on the device.
    fn results(&mut self) -> Fallible<Box<dyn Any>> {
        self.call().map(|()| Box::new(()) as _)
    }

    /// Fails unless the work computes the right result. See [`spot_check`].
    fn check(&mut self) -> Fallible<()>;

    /// A number that stands for the result, if peers are to check it.
    fn checksum(&mut self) -> Fallible<Option<f64>> {
        Ok(None)
    }
}

/// A workload whose inputs are in place.
pub struct Trial {
    job: Box<dyn Job>,
    /// The least that one call must move to or from memory, or zero if that is not known.
    bytes: usize,
    batch: Option<u32>,
}

pub struct Measurement {
    /// The median over the batches.
    pub per_call: Duration,
    /// Compilation included, unless the kernels were cached.
    pub first_call: Duration,
    pub bytes: usize,
    pub memory: Memory,
    pub checksum: Option<f64>,
}

/// Bytes on the device.
#[derive(Clone, Copy)]
pub struct Memory {
    /// For the inputs and the results.
    pub needed: usize,
    /// What one call takes from the driver beside those.
    pub extra: usize,
}

impl Trial {
    /// Array work. `call` builds the expressions and queues their evaluation, and `reference`
    /// gives the right value at a position of each result.
    pub fn new<T: Real, const RESULTS: usize>(
        bytes_moved: usize,
        call: impl Fn() -> gridloom::Result<[Array<T>; RESULTS]> + 'static,
        reference: impl Fn(usize) -> [f64; RESULTS] + 'static,
    ) -> Self {
        Self::of(bytes_moved, ArrayJob { call, reference })
    }

    pub fn of(bytes_moved: usize, job: impl Job + 'static) -> Self {
        Self { job: Box::new(job), bytes: bytes_moved, batch: None }
    }

    /// For a call so short that synchronising would swamp the usual batch.
    pub fn in_batches_of(self, calls: u32) -> Self {
        Self { batch: Some(calls), ..self }
    }

    pub fn measure(mut self, device: &Device, usual_batch: u32) -> Fallible<Measurement> {
        let first_call = self.time(device, 1)?;
        self.job.check()?;
        let (checksum, memory) = (self.job.checksum()?, self.memory(device)?);
        self.time(device, 2)?;
        let calls = self.batch.unwrap_or(usual_batch);
        let times = (0..BATCHES).map(|_| self.time(device, calls)).collect::<Fallible<_>>()?;
        Ok(Measurement { per_call: median(times), first_call, bytes: self.bytes, memory, checksum })
    }

    /// Once the results are dropped, an empty pool has come to hold all that a call allocated.
    fn memory(&mut self, device: &Device) -> Fallible<Memory> {
        device.trim_memory();
        let results = self.job.results()?;
        let needed = device.memory().in_use();
        drop(results);
        let after = device.memory();
        Ok(Memory { needed, extra: (after.in_use() + after.pooled()).saturating_sub(needed) })
    }

    /// The time of each call in one batch.
    fn time(&mut self, device: &Device, calls: u32) -> Fallible<Duration> {
        device.sync()?;
        let start = Instant::now();
        (0..calls).try_for_each(|_| self.job.call())?;
        self.job.wait()?;
        device.sync()?;
        Ok(start.elapsed() / calls)
    }
}

/// The middle one of some times.
pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

struct ArrayJob<Call, Reference> {
    call: Call,
    reference: Reference,
}

impl<T: Real, const RESULTS: usize, Call, Reference> Job for ArrayJob<Call, Reference>
where
    Call: Fn() -> gridloom::Result<[Array<T>; RESULTS]>,
    Reference: Fn(usize) -> [f64; RESULTS],
{
    fn call(&mut self) -> Fallible<()> {
        (self.call)()?;
        Ok(())
    }

    fn results(&mut self) -> Fallible<Box<dyn Any>> {
        Ok(Box::new((self.call)()?))
    }

    fn check(&mut self) -> Fallible<()> {
        (self.call)()?.iter().enumerate().try_for_each(|(which, result)| {
            let values = result.cast::<f32>().flatten();
            let got = |position| Ok(values.slice(s![position]).item()?.into());
            spot_check(result.len(), got, |position| (self.reference)(position)[which])
        })
    }
}

/// Compares evenly spaced elements of a result, the first and last among them, with a reference.
pub fn spot_check(
    len: usize,
    got: impl Fn(usize) -> Fallible<f64>,
    expected: impl Fn(usize) -> f64,
) -> Fallible<()> {
    let last = len - 1;
    let spots = last.min(SPOT_CHECKS);
    for position in (0..=spots).map(|spot| spot * last / spots.max(1)) {
        let (got, expected) = (got(position)?, expected(position));
        let is_close = (got - expected).abs() <= TOLERANCE * (expected.abs() + 0.05);
        if !is_close {
            return Err(format!("element {position} is {got}, but should be {expected}").into());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_result_is_not_timed() {
        let counting = || eval([Expr::<f32>::arange(&Device::cpu(), 9)]);
        let trial = Trial::new(36, counting, |position| [position.min(7) as f64]);
        let error = trial.measure(&Device::cpu(), 1).err().unwrap();
        assert_eq!(error.to_string(), "element 8 is 8, but should be 7");
    }
}
