//! The three ways of running an algorithm.

use gridloom::Api;
use gridloom::prelude::*;

use super::{Algorithm, GROUP, Problem, by_hand, input};
use crate::bench::measure::{Fallible, Job, Trial, spot_check};
use crate::bench::workload::Workload;

/// How many calls a check makes. The second shows whether the first one's output was read.
const CHECKED_CALLS: usize = 2;

pub fn rows<A: Algorithm>() -> [Workload; 3] {
    [
        row::<A, _>("", as_kernel::<A>),
        row::<A, _>("/by_hand", in_c::<A>),
        row::<A, _>("/rayon", with_rayon::<A>),
    ]
}

/// An algorithm with its inputs and its output in place.
trait Way: 'static {
    fn call(&mut self) -> Fallible<()>;

    fn zero_output(&mut self) -> Fallible<()>;

    fn output_at(&self, position: usize) -> Fallible<f64>;
}

fn row<A: Algorithm, W: Way>(
    suffix: &str,
    prepare: fn(&Device, &Problem) -> Fallible<Option<W>>,
) -> Workload {
    Workload::optional(format!("{}{suffix}", A::NAME), move |device, sizes| {
        if device.limits().group_size() < GROUP {
            return Ok(None);
        }
        let problem = A::problem(sizes);
        let Some(way) = prepare(device, &problem)? else { return Ok(None) };
        let (read, len) = (problem.inputs.iter().map(|it| len(it)), len(&problem.output));
        let written = len * size_of::<A::Output>() * if A::ACCUMULATES { 2 } else { 1 };
        let calls = if A::ACCUMULATES { CHECKED_CALLS as f64 } else { 1.0 };
        let once = A::reference(problem.size);
        let job = Checked { way, len, reference: move |position| calls * once(position) };
        Ok(Some(Trial::of(read.sum::<usize>() * size_of::<f32>() + written, job)))
    })
}

fn len(shape: &[usize]) -> usize {
    shape.iter().product()
}

struct Checked<W, Reference> {
    way: W,
    len: usize,
    reference: Reference,
}

impl<W: Way, Reference: Fn(usize) -> f64> Job for Checked<W, Reference> {
    fn call(&mut self) -> Fallible<()> {
        self.way.call()
    }

    fn check(&mut self) -> Fallible<()> {
        self.way.zero_output()?;
        (0..CHECKED_CALLS).try_for_each(|_| self.way.call())?;
        spot_check(self.len, |position| self.way.output_at(position), &self.reference)
    }
}

type Launch<T> = Box<dyn Fn(&[Array<f32>], &mut Array<T>) -> gridloom::Result<()>>;

struct OnDevice<T: Real> {
    inputs: Vec<Array<f32>>,
    output: Array<T>,
    launch: Launch<T>,
}

impl<T: Real> OnDevice<T> {
    fn new(device: &Device, problem: &Problem, launch: Launch<T>) -> Fallible<Self> {
        let output = Array::zeros(device, problem.output.as_slice())?;
        Ok(Self { inputs: inputs(device, problem)?, output, launch })
    }
}

fn inputs(device: &Device, problem: &Problem) -> gridloom::Result<Vec<Array<f32>>> {
    problem.inputs.iter().enumerate().map(|(which, shape)| input(which).on(device, shape)).collect()
}

impl<T: Real> Way for OnDevice<T> {
    fn call(&mut self) -> Fallible<()> {
        Ok((self.launch)(&self.inputs, &mut self.output)?)
    }

    fn zero_output(&mut self) -> Fallible<()> {
        Ok(self.output.assign(T::ZERO)?)
    }

    fn output_at(&self, position: usize) -> Fallible<f64> {
        Ok(self.output.flatten().slice(s![position]).item()?.to_f64())
    }
}

fn as_kernel<A: Algorithm>(
    device: &Device,
    problem: &Problem,
) -> Fallible<Option<OnDevice<A::Output>>> {
    let grid = problem.grid;
    let launch = Box::new(move |inputs: &_, output: &mut _| A::launch(inputs, output, grid));
    OnDevice::new(device, problem, launch).map(Some)
}

fn in_c<A: Algorithm>(device: &Device, problem: &Problem) -> Fallible<Option<OnDevice<A::Output>>> {
    let Some(kernel) = by_hand::build(device, A::NAME, A::C)? else { return Ok(None) };
    let (grid, size) = (problem.grid, i32::try_from(problem.size)?);
    let launch = Box::new(move |inputs: &[Array<f32>], output: &mut Array<A::Output>| {
        let call = inputs.iter().fold(kernel.call(), |call, input| call.arg(input));
        // SAFETY: these are the arguments and the grid that `Algorithm::C` is written for.
        unsafe { call.arg(output).arg(size).launch(grid) }
    });
    OnDevice::new(device, problem, launch).map(Some)
}

struct OnHost<A: Algorithm> {
    size: usize,
    inputs: Vec<Vec<f32>>,
    output: Vec<A::Output>,
}

impl<A: Algorithm> Way for OnHost<A> {
    fn call(&mut self) -> Fallible<()> {
        A::with_rayon(self.size, &self.inputs, &mut self.output);
        Ok(())
    }

    fn zero_output(&mut self) -> Fallible<()> {
        self.output.fill(A::Output::ZERO);
        Ok(())
    }

    fn output_at(&self, position: usize) -> Fallible<f64> {
        Ok(self.output[position].to_f64())
    }
}

fn with_rayon<A: Algorithm>(device: &Device, problem: &Problem) -> Fallible<Option<OnHost<A>>> {
    if device.info().api() != Api::Cpu {
        return Ok(None);
    }
    let inputs = inputs(device, problem)?.iter().map(|it| it.to_vec()).collect::<Result<_, _>>()?;
    let output = vec![A::Output::ZERO; len(&problem.output)];
    Ok(Some(OnHost { size: problem.size, inputs, output }))
}
