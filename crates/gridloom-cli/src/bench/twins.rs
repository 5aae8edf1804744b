//! Programs that are each written twice: with kernels, and in plain Rust on one thread.

use std::fmt::Debug;

use gridloom::prelude::*;
use gridloom::{Api, Departure, Result};

use super::inputs::Scale;
use super::measure::{Fallible, Job, Trial};
use super::workload::Workload;

/// The most items that any of the programs puts in a group.
const LARGEST_GROUP: usize = 256;

type Kernels<T> = Box<dyn Fn(&mut Array<T>) -> Result<()>>;
type Plain<T> = Box<dyn Fn(&mut Vec<T>)>;

/// Both forms of a program, with their inputs in place. Each updates an output, or replaces it.
pub struct Twins<T: Element> {
    input_bytes: usize,
    /// The output before the first call.
    start: Array<T>,
    kernels: Kernels<T>,
    plain: Plain<T>,
    agree: fn(&T, &T) -> bool,
    /// How many elements of the outputs may disagree.
    outliers: usize,
}

impl<T: Element + PartialEq> Twins<T> {
    /// Twins whose outputs must be equal.
    pub fn new(
        input_bytes: usize,
        start: Array<T>,
        kernels: impl Fn(&mut Array<T>) -> Result<()> + 'static,
        plain: impl Fn(&mut Vec<T>) + 'static,
    ) -> Self {
        let (kernels, plain) = (Box::new(kernels), Box::new(plain));
        Self { input_bytes, start, kernels, plain, agree: T::eq, outliers: 0 }
    }

    /// Asks only that the outputs `agree` in all but `outliers` elements.
    pub fn roughly(self, agree: fn(&T, &T) -> bool, outliers: usize) -> Self {
        Self { agree, outliers, ..self }
    }

    /// Like [`roughly`](Self::roughly), but only on a device that rounds unlike the host.
    pub fn roughly_if_inexact(self, agree: fn(&T, &T) -> bool, outliers: usize) -> Self {
        let departures = self.start.device().info().departures();
        let inexact = [Departure::InexactDivision, Departure::RoundsTowardZero];
        if inexact.iter().any(|it| departures.contains(it)) {
            self.roughly(agree, outliers)
        } else {
            self
        }
    }
}

/// The rows `name` and, on the CPU device, `name/plain`.
pub fn rows<T: Element + Debug>(
    name: &str,
    prepare: fn(&Device, Scale) -> Result<Twins<T>>,
) -> [Workload; 2] {
    [("", false), ("/plain", true)].map(|(suffix, is_plain)| {
        Workload::optional(format!("{name}{suffix}"), move |device, sizes| {
            let is_cpu = device.info().api() == Api::Cpu;
            if (is_plain && !is_cpu) || device.limits().group_size() < LARGEST_GROUP {
                return Ok(None);
            }
            let twins = prepare(device, sizes.scale)?;
            let bytes = twins.input_bytes + twins.start.len() * size_of::<T>();
            Ok(Some(Trial::of(bytes, Timed::new(twins, is_plain)?)))
        })
    })
}

/// Times one of the twins, and checks it against the other.
struct Timed<T: Element> {
    twins: Twins<T>,
    is_plain: bool,
    on_device: Array<T>,
    on_host: Vec<T>,
}

impl<T: Element> Timed<T> {
    fn new(twins: Twins<T>, is_plain: bool) -> Result<Self> {
        Ok(Self { on_device: twins.start.clone(), on_host: twins.start.to_vec()?, twins, is_plain })
    }
}

impl<T: Element + Debug> Job for Timed<T> {
    fn call(&mut self) -> Fallible<()> {
        if self.is_plain {
            (self.twins.plain)(&mut self.on_host);
        } else {
            (self.twins.kernels)(&mut self.on_device)?;
        }
        Ok(())
    }

    fn check(&mut self) -> Fallible<()> {
        let Twins { start, kernels, plain, agree, outliers, .. } = &self.twins;
        let (mut got, mut expected) = (start.clone(), start.to_vec()?);
        kernels(&mut got)?;
        plain(&mut expected);
        let got = got.to_vec()?;
        assert_eq!(got.len(), expected.len(), "twins have outputs of one length");
        let mut wrong = (0..got.len()).filter(|&at| !agree(&got[at], &expected[at]));
        let Some(position) = wrong.nth(*outliers) else { return Ok(()) };
        let (got, expected) = (got[position], expected[position]);
        Err(format!("element {position} is {got:?}, but plain Rust gives {expected:?}").into())
    }
}

pub fn is_close(a: &f32, b: &f32) -> bool {
    (a - b).abs() <= 1e-3 * (b.abs() + 0.05)
}

/// Random numbers in `0..1`.
pub fn randoms(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.f32()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twins_may_disagree_only_in_their_outliers() {
        let check = |outliers| {
            let start = Array::<u32>::zeros(&Device::cpu(), [3]).unwrap();
            let twins = Twins::new(0, start, |_| Ok(()), |output| output[1] = 7);
            Timed::new(twins.roughly(u32::eq, outliers), false).unwrap().check()
        };
        assert_eq!(check(0).unwrap_err().to_string(), "element 1 is 0, but plain Rust gives 7");
        assert!(check(1).is_ok());
    }
}
