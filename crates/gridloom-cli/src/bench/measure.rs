//! Times a workload and checks what it computed.

use std::error::Error;
use std::time::{Duration, Instant};

use gridloom::prelude::*;

const BATCHES: usize = 5;
/// How many elements of each result are compared with the reference.
const SPOT_CHECKS: usize = 64;
const TOLERANCE: f64 = 1e-4;

/// A workload whose inputs are on the device.
pub struct Trial {
    /// Builds the expressions and queues their evaluation.
    call: Box<dyn Fn() -> gridloom::Result<Vec<Expr<f32>>>>,
    /// The right value at a position of each result.
    reference: Box<dyn Fn(usize) -> Vec<f64>>,
    /// The least that one call must move to or from memory.
    bytes: usize,
    batch: Option<u32>,
}

pub struct Measurement {
    /// The median over the batches.
    pub per_call: Duration,
    /// Compilation included, unless the kernels were cached.
    pub first_call: Duration,
    pub bytes: usize,
}

impl Trial {
    pub fn new<T: Real, const RESULTS: usize>(
        elements_moved: usize,
        call: impl Fn() -> gridloom::Result<[Array<T>; RESULTS]> + 'static,
        reference: impl Fn(usize) -> [f64; RESULTS] + 'static,
    ) -> Self {
        Self {
            call: Box::new(move || Ok(call()?.iter().map(|result| result.cast()).collect())),
            reference: Box::new(move |position| reference(position).to_vec()),
            bytes: elements_moved * size_of::<f32>(),
            batch: None,
        }
    }

    /// For a call so short that synchronising would swamp the usual batch.
    pub fn in_batches_of(self, calls: u32) -> Self {
        Self { batch: Some(calls), ..self }
    }

    pub fn measure(
        &self,
        device: &Device,
        usual_batch: u32,
    ) -> Result<Measurement, Box<dyn Error>> {
        let time = |calls: u32| {
            device.sync()?;
            let start = Instant::now();
            for _ in 0..calls {
                drop((self.call)()?);
            }
            device.sync().map(|()| start.elapsed() / calls)
        };
        let first_call = time(1)?;
        self.check()?;
        time(2)?;
        let batches = (0..BATCHES).map(|_| time(self.batch.unwrap_or(usual_batch)));
        let mut times = batches.collect::<gridloom::Result<Vec<_>>>()?;
        times.sort();
        Ok(Measurement { per_call: times[BATCHES / 2], first_call, bytes: self.bytes })
    }

    fn check(&self) -> Result<(), Box<dyn Error>> {
        for (which, result) in (self.call)()?.iter().enumerate() {
            let last = result.len()? - 1;
            let spots = last.min(SPOT_CHECKS);
            for position in (0..=spots).map(|spot| spot * last / spots.max(1)) {
                let got = f64::from(result.flatten().slice(s![position]).item()?);
                let expected = (self.reference)(position)[which];
                let is_close = (got - expected).abs() <= TOLERANCE * (expected.abs() + 0.05);
                if !is_close {
                    return Err(
                        format!("element {position} is {got}, but should be {expected}").into()
                    );
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_result_is_not_timed() {
        let counting = || eval([Expr::<f32>::arange(&Device::cpu(), 9)]);
        let trial = Trial::new(9, counting, |position| [position.min(7) as f64]);
        let error = trial.measure(&Device::cpu(), 1).err().unwrap();
        assert_eq!(error.to_string(), "element 8 is 8, but should be 7");
    }
}
