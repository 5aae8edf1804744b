//! Separates a laid-out kernel into its key and the values that one launch passes.

use std::slice;

use gridloom_ir::Type;
use smallvec::{SmallVec, smallvec};

use super::{Access, AxisMapping, IndexParam, KernelKey, LoopAxis, Step, StepId};
use crate::device::AccessMode;
use crate::fuse::layout::tiler::{Axes, extent_of};
use crate::fuse::layout::{Layout, MappedAxes};
use crate::fuse::lower::{LoweredNode, Op, ScalarSource};
use crate::fuse::schedule::budget::{Budget, scalar_bytes};
use crate::fuse::schedule::expand::Definition;
use crate::fuse::schedule::index::{Affine, Origin, Terms, Var, Vars};
use crate::fuse::schedule::kernel::{FusedKernel, MemoryAccess};
use crate::launch::POINTER_BYTES;
use crate::node::Bits;
use crate::node::element_type::ElementType;

/// The largest index that is held in 32 bits: 2³¹, less room for a tile or chunk that overhangs.
const LARGEST_NARROW: usize = (1 << 31) - (1 << 24);

/// What a launch passes besides buffers.
#[derive(Default)]
pub(crate) struct Values {
    pub(crate) scalars: SmallVec<[ScalarSource; 4]>,
    /// Negative ones wrap, as index arithmetic does.
    pub(crate) index_params: SmallVec<[u64; 8]>,
}

pub(crate) fn extract_key(
    kernel: &FusedKernel<'_>,
    vars: &Vars,
    layout: &Layout,
    space: Budget,
) -> (KernelKey, Values) {
    let instances = kernel.expansion.instances.len();
    let mut steps = Vec::with_capacity(instances + 8);
    steps.resize(instances, Step::Unused);
    let key = KernelKey {
        wide: needs_wide_indices(kernel),
        buffers: kernel.buffers.iter().map(|b| (b.element, b.mode != AccessMode::Read)).collect(),
        steps,
        store_axis: layout.store_axis,
        ..KernelKey::default()
    };
    let in_vectors =
        |loop_axis: &MappedAxes| loop_axis.mapping.tile().is_some_and(|tile| tile.vector > 1);
    let vectorised =
        layout.loop_axes.iter().enumerate().filter(|(_, loop_axis)| in_vectors(loop_axis));
    let vector_axes = vectorised
        .filter_map(|(number, loop_axis)| Some((loop_axis.axes.last()?.0, number)))
        .collect();
    let (values, var_steps, sums, tests) = Default::default();
    let is_general = layout.is_general;
    let mut builder =
        KeyBuilder { vars, vector_axes, key, values, var_steps, sums, tests, is_general };

    builder.add_loop_axes(kernel, layout);
    builder.add_instances(kernel, layout);
    for store in &kernel.stores {
        let access = builder.access(store, kernel.writes_part || kernel.places > 1);
        builder.key.stores.push((access, store.instance));
    }

    let KeyBuilder { mut key, values, .. } = builder;
    key.index_params = values.index_params.len();
    key.spilled = !fits(&key, &values, space);
    (key, values)
}

fn needs_wide_indices(kernel: &FusedKernel<'_>) -> bool {
    // A struct is addressed by its scalars, of which it has at most one a byte.
    let too_far = |end: usize, element: ElementType| {
        end.saturating_mul(element.size()) > LARGEST_NARROW
            && end.saturating_mul(element.size() / smallest_scalar(element)) > LARGEST_NARROW
    };
    let end_of = |node: &LoweredNode| match node.op {
        Op::Data { offset, .. } => offset + node.len,
        // Its coordinates may run through a whole period before they are folded.
        Op::Extend(_) => node.len.saturating_mul(3),
        _ => node.len,
    };
    let mut nodes = (0..kernel.expansion.instances.len()).map(|instance| kernel.node_of(instance));
    too_far(kernel.target_end, kernel.node_of(0).element)
        || nodes.any(|node| too_far(end_of(node), node.element))
}

fn smallest_scalar(element: ElementType) -> usize {
    element.layout().leaves().iter().map(|leaf| leaf.scalar.size()).min().unwrap_or(1)
}

fn fits(key: &KernelKey, values: &Values, space: Budget) -> bool {
    let bytes_of = |step: &Step| {
        if let Step::Scalar(element) = step { scalar_bytes(element.size()) } else { 0 }
    };
    let scalars: usize = key.steps.iter().map(bytes_of).sum();
    let index_params = if key.wide { 4 + 8 * key.index_params } else { 4 * key.index_params };
    POINTER_BYTES * key.buffers.len() + scalars + index_params <= space.bytes
        && key.buffers.len() + values.scalars.len() + key.index_params <= space.count
}

/// Step `i` is instance `i`; the index arithmetic comes after those.
struct KeyBuilder<'v> {
    vars: &'v Vars,
    /// The axes that are walked in vectors, with their loop axes.
    vector_axes: SmallVec<[(Var, usize); 2]>,
    key: KernelKey,
    values: Values,
    var_steps: SmallVec<[(Var, StepId); 4]>,
    sums: SmallVec<[(Terms, StepId); 4]>,
    tests: Vec<(Affine, i64, StepId)>,
    /// In a general kernel even an offset of zero is a parameter, since the next launch's may differ.
    is_general: bool,
}

impl KeyBuilder<'_> {
    fn step(&mut self, step: Step) -> StepId {
        self.key.steps.push(step);
        self.key.steps.len() - 1
    }

    fn index_param(&mut self, number: i64) -> IndexParam {
        self.values.index_params.push(number as u64);
        IndexParam(self.values.index_params.len() - 1)
    }

    fn add_loop_axes(&mut self, kernel: &FusedKernel<'_>, layout: &Layout) {
        for (number, loop_axis) in layout.loop_axes.iter().enumerate() {
            let extent = self.index_param(extent_of(&loop_axis.axes) as i64);
            self.key.loop_axes.push(LoopAxis { mapping: loop_axis.mapping, extent, chunk: None });
            let counter = self.step(Step::Counter(number));
            self.bind_axes(&loop_axis.axes, counter);
        }
        for (number, reduction_loop) in kernel.expansion.loops.iter().enumerate() {
            if let Some((length, which)) = &reduction_loop.chunk {
                let chunk = (self.index_param(*length as i64), self.index(which, false));
                self.key.loop_axes[number].chunk = Some(chunk);
            }
        }
    }

    fn bind_axes(&mut self, axes: &Axes, mut counter: StepId) {
        let Some((first, rest)) = axes.split_first() else { return };
        for &(axis, extent) in rest.iter().rev() {
            let (quotient, remainder) = self.divide(counter, extent);
            self.var_steps.push((axis, remainder));
            counter = quotient;
        }
        self.var_steps.push((first.0, counter));
    }

    fn add_instances(&mut self, kernel: &FusedKernel<'_>, layout: &Layout) {
        for (id, instance) in kernel.expansion.instances.iter().enumerate() {
            let node = kernel.node_of(id);
            self.key.steps[id] = match (&instance.definition, &node.op) {
                (Definition::Map(inputs), Op::Map(map)) => Step::Map(*map, inputs.clone()),
                (&Definition::Alias(input), _) => Step::Alias(input, None),
                (&Definition::Picked { value, position }, _) => Step::Alias(value, Some(position)),
                (Definition::Joined { coordinate, parts }, _) => {
                    let mut chosen = parts[parts.len() - 1].0;
                    for &(part, end) in parts.iter().rev().skip(1) {
                        let is_before_end = self.is_below(coordinate, end);
                        chosen = self.step(Step::Select([is_before_end, part, chosen]));
                    }
                    Step::Alias(chosen, None)
                }
                (&Definition::Reduce { reduction_loop, input }, Op::Reduce(reduction)) => {
                    Step::Reduce {
                        reducer: reduction.reducer,
                        element: node.element,
                        loop_axis: reduction_loop,
                        input,
                    }
                }
                (Definition::Scan { input, bounds }, Op::Scan(scan)) => {
                    Step::Scan { running: scan.running, input: *input, bounds: bounds.clone() }
                }
                (_, Op::Scalar(source)) => {
                    self.values.scalars.push(source.clone());
                    Step::Scalar(node.element)
                }
                (_, &Op::Position(bits)) => {
                    let vector_axis =
                        self.vector_axis(&instance.index).filter(|_| bits != Bits::All);
                    Step::AsElement {
                        index: self.index(&instance.index, false),
                        bits,
                        element: node.element,
                        vector_axis,
                    }
                }
                _ => continue,
            };
        }
        for load in &kernel.loads {
            let mut access = self.access(load, false);
            if layout.loads_channels {
                access = self.across_channels(access, &load.address, layout).unwrap_or(access);
            }
            self.key.steps[load.instance] = Step::Load(access);
        }
    }

    /// The tiling has made sure that each index which streams along such a loop axis is aligned.
    fn vector_axis(&self, index: &Affine) -> Option<usize> {
        self.vector_axes
            .iter()
            .find(|(axis, _)| index.coefficient(*axis) == 1)
            .map(|&(_, loop_axis)| loop_axis)
    }

    fn access(&mut self, access: &MemoryAccess, offset_moves: bool) -> Access {
        let vector_axis = self.vector_axis(&access.address);
        let address = self.index(&access.address, offset_moves);
        let guard = access.guard.as_ref().map(|(index, limit)| self.is_below(index, *limit));
        Access { buffer: access.buffer, address, vector_axis, channel_axis: None, guard }
    }

    /// The same load in vectors across an unrolled axis, if it has one whose copies are aligned.
    fn across_channels(&self, load: Access, index: &Affine, layout: &Layout) -> Option<Access> {
        let (channel_axis, &(channel, channels)) =
            layout.loop_axes.iter().enumerate().find_map(|(number, it)| match &it.axes[..] {
                [axis] if axis.1 > 1 && it.mapping == AxisMapping::Unrolled(axis.1) => {
                    (index.coefficient(axis.0) == 1).then_some((number, axis))
                }
                _ => None,
            })?;
        let pixel = self.vector_axes.iter().find(|it| index.coefficient(it.0) == channels as i64);
        let wide =
            Access { vector_axis: pixel.map(|it| it.1), channel_axis: Some(channel_axis), ..load };
        let within: SmallVec<[Var; 2]> =
            pixel.map(|it| it.0).into_iter().chain([channel]).collect();
        let length = self.key.vector_length(wide);
        // Wider scalars already fill enough of each request to memory.
        let suits = length > 1
            && matches!(self.key.buffers[load.buffer].0.layout(), Type::Scalar(it) if it.size() <= 4)
            && self.vars.is_aligned(index, &within, length);
        suits.then_some(wide)
    }

    /// Equal tests share a step, since the many loads of a stencil meet few borders.
    fn is_below(&mut self, index: &Affine, limit: i64) -> StepId {
        if let Some(known) = self.tests.iter().find(|known| (&known.0, known.1) == (index, limit)) {
            return known.2;
        }
        let test = Step::IsBelow(self.index(index, false), self.index_param(limit));
        let test = self.step(test);
        self.tests.push((index.clone(), limit, test));
        test
    }

    fn index(&mut self, index: &Affine, offset_moves: bool) -> StepId {
        let sum = self.sum(&index.terms);
        if index.offset == 0 && !offset_moves && !self.is_general {
            return sum;
        }
        let offset = self.index_param(index.offset);
        self.step(Step::Offset(sum, offset))
    }

    fn sum(&mut self, terms: &Terms) -> StepId {
        if let Some(known) = self.sums.iter().find(|known| known.0 == *terms) {
            return known.1;
        }
        let mut parts = SmallVec::new();
        for &(var, coefficient) in terms {
            if let Some(step) = self.variable(var) {
                parts.push((step, (coefficient != 1).then(|| self.index_param(coefficient))));
            }
        }
        let sum = match parts[..] {
            [(only, None)] => only,
            _ => self.step(Step::Sum(parts)),
        };
        self.sums.push((terms.clone(), sum));
        sum
    }

    /// Gives `None` for an axis that was merged into another.
    fn variable(&mut self, var: Var) -> Option<StepId> {
        if let Some(known) = self.var_steps.iter().find(|known| known.0 == var) {
            return Some(known.1);
        }
        let vars = self.vars;
        let step = match &vars[var].origin {
            Origin::Axis => return None,
            &Origin::Gathered { instance, clamped, .. } => {
                let last = clamped.then(|| self.index_param(vars[var].extent as i64 - 1));
                self.step(Step::AsIndex(instance, last))
            }
            Origin::Digit { of, divisor, .. } => {
                let whole = self.index(of, false);
                let shifted = if *divisor == 1 { whole } else { self.quotient(whole, *divisor) };
                self.divide(shifted, vars[var].extent).1
            }
            &Origin::Folded { ref of, limit, slope, intercept } => {
                let (is_inside, inside) = (self.is_below(of, limit), self.index(of, false));
                let outside = Affine::weighted(intercept, slice::from_ref(of), &[slope]);
                let outside = self.index(&outside, false);
                self.step(Step::Select([is_inside, inside, outside]))
            }
        };
        self.var_steps.push((var, step));
        Some(step)
    }

    fn divide(&mut self, dividend: StepId, divisor: usize) -> (StepId, StepId) {
        let quotient = self.quotient(dividend, divisor);
        let minus_divisor = self.index_param(-(divisor as i64));
        (
            quotient,
            self.step(Step::Sum(smallvec![(dividend, None), (quotient, Some(minus_divisor))])),
        )
    }

    fn quotient(&mut self, dividend: StepId, divisor: usize) -> StepId {
        if self.key.wide {
            let divisor = self.index_param(divisor as i64);
            return self.step(Step::Quotient(dividend, divisor));
        }
        let (multiplier, shift) = reciprocal(divisor as u32);
        let multiplier = self.index_param(multiplier.into());
        self.index_param(shift.into());
        self.step(Step::Quotient(dividend, multiplier))
    }
}

/// Gives `(m, s)` such that `n / divisor == (high(n * m) + n) >> s` for every `n` below 2³¹.
fn reciprocal(divisor: u32) -> (u32, u32) {
    let shift = divisor.next_power_of_two().ilog2();
    let excess = (1u64 << shift) - u64::from(divisor);
    (((excess << 32) / u64::from(divisor) + 1) as u32, shift)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reciprocals_divide_exactly_around_every_kind_of_edge() {
        for divisor in [1, 2, 3, 7, 100, 641, 50_257, 1 << 20, (1 << 30) + 1, (1 << 31) - 1] {
            let (multiplier, shift) = reciprocal(divisor);
            let last_multiple = i32::MAX as u32 / divisor * divisor;
            for n in [0, divisor - 1, divisor, last_multiple - 1, last_multiple, i32::MAX as u32] {
                let high = ((u64::from(n) * u64::from(multiplier)) >> 32) as u32;
                assert_eq!((high + n) >> shift, n / divisor, "{n} / {divisor}");
            }
        }
    }
}
