//! Running a linear system over a long signal in parallel.
//!
//! Each item takes a chunk of the signal twice. First it starts from rest, and keeps only the state
//! that it ends in. The state that chunk `c + 1` really starts in is that, plus what the chunk's
//! length makes of the state that chunk `c` starts in. This rule is a linear system too, over a far
//! shorter signal, and is run in the same way. Then each item starts from its true state, and writes.

use std::array::from_fn;
use std::marker::PhantomData;

use gridloom::Result;
use gridloom::extend::Operation;
use gridloom::prelude::*;

use super::lines;
use super::section::Cascade;

pub const STATES: usize = 8;
pub type State<T> = [T; STATES];

/// Not a power of two, so that the chunks of neighbouring items do not compete for a cache's sets.
const SAMPLES_IN_A_CHUNK: usize = 272;
const STATES_IN_A_CHUNK: usize = 17;

/// Takes inputs of type `I` one at a time, and gives an output for each.
#[device_fn]
pub trait System<T, I>: Element {
    fn step(&self, state: &mut State<T>, input: I) -> I;
}

/// The state-transition matrix of some steps with no input. Row `k` is what unit state `k` becomes.
#[derive(Clone, Copy, Element)]
struct Transition<T>([State<T>; STATES]);

#[device_fn]
impl<T: Float> Transition<T> {
    fn applied_to(&self, state: State<T>, mut sums: State<T>) -> State<T> {
        for (part, outcome) in state.into_iter().zip(self.0) {
            // An unstable filter's transition overflows, and zero times infinity would be NaN.
            if part != T::ZERO {
                sums = from_fn(|k| part.mul_add(outcome[k], sums[k]));
            }
        }
        sums
    }
}

/// Its inputs are the states that chunks end in from rest, and its outputs those that they start in.
#[device_fn]
impl<T: Float> System<T, State<T>> for Transition<T> {
    fn step(&self, state: &mut State<T>, input: State<T>) -> State<T> {
        let start = *state;
        *state = self.applied_to(start, input);
        start
    }
}

impl Transition<f64> {
    fn of_one_step(cascade: Cascade<f64>) -> Self {
        Self(from_fn(|part| {
            let mut state = from_fn(|k| f64::from(k == part));
            cascade.step(&mut state, 0.0);
            state
        }))
    }

    fn repeated(self, times: usize) -> Self {
        let twice = |first: Self, then: Self| {
            Self(first.0.map(|state| then.applied_to(state, [0.0; STATES])))
        };
        (0..times.ilog2()).rev().fold(self, |so_far, bit| {
            let doubled = twice(so_far, so_far);
            if times >> bit & 1 == 1 { twice(doubled, self) } else { doubled }
        })
    }
}

/// One cascade along one axis of a signal of `T`, with a state of `S`.
pub struct Filter<T, S> {
    axis: usize,
    cascade: Cascade<f64>,
    element: PhantomData<(T, S)>,
}

impl<T, S> Filter<T, S> {
    pub fn new(axis: usize, cascade: Cascade<f64>) -> Self {
        Self { axis, cascade, element: PhantomData }
    }
}

impl<T: Float, S: ComplexPart> Operation for Filter<T, S> {
    const NAME: &str = "sosfilt";
    type Inputs = Array<T>;
    type Outputs = Array<T>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![inputs[0].to_vec()])
    }

    fn run(&self, signal: Array<T>) -> Result<Array<T>> {
        let shape = lines(signal.shape(), self.axis);
        let one_step = Transition::of_one_step(self.cascade);
        run::<S, T, _, SAMPLES_IN_A_CHUNK>(self.cascade.cast::<S>(), one_step, &signal, shape)
    }
}

/// Runs `system` along the middle axis of `[outer, len, inner]`. `one_step` is the system's
/// transition for one step with no input.
fn run<T: ComplexPart, I: Element, S: System<T, I>, const CHUNK: usize>(
    system: S,
    one_step: Transition<f64>,
    inputs: &Array<I>,
    [outer, len, inner]: [usize; 3],
) -> Result<Array<I>> {
    let (device, chunks) = (inputs.device(), len.div_ceil(CHUNK));
    let (system, layout) = (Array::from_slice(device, &[system])?, Layout { len, inner, chunks });
    let items = outer * chunks * inner;
    let mut starts = Array::uninit(device, [if chunks > 1 { items } else { 0 }])?;
    if chunks > 1 {
        end_states::<T, I, S, CHUNK>(&system, layout, inputs, &mut starts).launch(items)?;
        let one_chunk = one_step.repeated(CHUNK);
        let rounded = Transition(one_chunk.0.map(|outcome| outcome.map(T::of)));
        starts =
            run::<T, _, _, STATES_IN_A_CHUNK>(rounded, one_chunk, &starts, [outer, chunks, inner])?;
    }
    let mut outputs = Array::uninit(device, inputs.shape())?;
    write_outputs::<T, I, S, CHUNK>(&system, layout, &starts, inputs, &mut outputs)
        .launch(items)?;
    Ok(outputs)
}

/// Signals of `len` samples that lie `inner` elements apart, each cut into `chunks`.
#[derive(Clone, Copy, Element)]
struct Layout {
    len: usize,
    inner: usize,
    chunks: usize,
}

#[device_fn]
impl Layout {
    /// Visits the position of each sample in this item's chunk.
    fn for_each_sample<const CHUNK: usize>(self, mut visit: impl FnMut(usize)) {
        let (row, column) = (global_id(0) / self.inner, global_id(0) % self.inner);
        let (signal, start) = (row / self.chunks, row % self.chunks * CHUNK);
        let first = (signal * self.len + start) * self.inner + column;
        for k in 0..CHUNK {
            if start + k < self.len {
                visit(first + k * self.inner);
            }
        }
    }
}

#[kernel]
fn end_states<T: Float, I: Element, S: System<T, I>, const CHUNK: usize>(
    system: &[S],
    layout: Layout,
    inputs: &[I],
    ends: &mut [State<T>],
) {
    let (system, mut state) = (system[0], [T::ZERO; STATES]);
    layout.for_each_sample::<CHUNK>(|at| _ = system.step(&mut state, inputs[at]));
    ends[global_id(0)] = state;
}

/// With no `starts`, every chunk starts from rest.
#[kernel]
fn write_outputs<T: Float, I: Element, S: System<T, I>, const CHUNK: usize>(
    system: &[S],
    layout: Layout,
    starts: &[State<T>],
    inputs: &[I],
    outputs: &mut [I],
) {
    let system = system[0];
    let mut state = starts.get(global_id(0)).copied().unwrap_or([T::ZERO; STATES]);
    layout.for_each_sample::<CHUNK>(|at| outputs[at] = system.step(&mut state, inputs[at]));
}
