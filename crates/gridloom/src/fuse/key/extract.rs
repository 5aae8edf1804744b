//! Separates a laid-out kernel into its recipe and the values that one launch passes.

use smallvec::{SmallVec, smallvec};

use super::{Access, Level, Number, Recipe, Step, StepId};
use crate::device::Use;
use crate::fuse::layout::elementwise::{Axes, extent_of};
use crate::fuse::layout::{self, Layout};
use crate::fuse::lower::{LoweredNode, Op, ScalarSource};
use crate::fuse::schedule::budget::{Budget, POINTER_BYTES, scalar_bytes};
use crate::fuse::schedule::expand::Definition;
use crate::fuse::schedule::index::{Affine, Origin, Terms, Var, Vars};
use crate::fuse::schedule::kernel::{Draft, Transfer};
use crate::node::Bits;
use crate::node::element_type::ElementType;

/// The largest index that is held in 32 bits: 2³¹, less room for a tile or chunk that overhangs.
const LARGEST_NARROW: usize = (1 << 31) - (1 << 24);

/// What a launch passes besides buffers.
#[derive(Default)]
pub(crate) struct Values {
    pub(crate) scalars: SmallVec<[ScalarSource; 4]>,
    /// Negative ones wrap, as index arithmetic does.
    pub(crate) numbers: SmallVec<[u64; 8]>,
}

pub(crate) fn distil(
    draft: &Draft<'_>,
    vars: &Vars,
    layout: &Layout,
    space: Budget,
) -> (Recipe, Values) {
    let instances = draft.expansion.instances.len();
    let mut steps = Vec::with_capacity(instances + 8);
    steps.resize(instances, Step::Unused);
    let recipe = Recipe {
        wide: needs_wide_indices(draft),
        buffers: draft.buffers.iter().map(|b| (b.element, b.usage != Use::Read)).collect(),
        steps,
        store_level: layout.store_level,
        ..Recipe::default()
    };
    let in_vectors = |level: &layout::Level| level.role.tile().is_some_and(|tile| tile.vector > 1);
    let vector_levels = layout.levels.iter().enumerate().filter(|(_, level)| in_vectors(level));
    let vector_axes =
        vector_levels.filter_map(|(number, level)| Some((level.axes.last()?.0, number))).collect();
    let (values, var_steps, sums) = Default::default();
    let mut still = Still { vars, vector_axes, recipe, values, var_steps, sums };

    still.add_levels(draft, layout);
    still.add_instances(draft);
    for store in &draft.stores {
        let access = still.access(store, draft.writes_part);
        still.recipe.stores.push((access, store.instance));
    }

    let Still { mut recipe, values, .. } = still;
    recipe.numbers = values.numbers.len();
    recipe.spilled = !fits(&recipe, &values, space);
    (recipe, values)
}

fn needs_wide_indices(draft: &Draft<'_>) -> bool {
    // A struct is addressed by its scalars, of which it has at most one a byte.
    let too_far = |end: usize, element: ElementType| {
        end.saturating_mul(element.size()) > LARGEST_NARROW
            && end.saturating_mul(element.size() / smallest_scalar(element)) > LARGEST_NARROW
    };
    let offset_of =
        |node: &LoweredNode| if let Op::Data { offset, .. } = node.op { offset } else { 0 };
    let mut nodes = (0..draft.expansion.instances.len()).map(|instance| draft.node_of(instance));
    too_far(draft.target_end, draft.node_of(0).element)
        || nodes.any(|node| too_far(offset_of(node) + node.len, node.element))
}

fn smallest_scalar(element: ElementType) -> usize {
    element.layout().leaves().iter().map(|leaf| leaf.scalar.size()).min().unwrap_or(1)
}

fn fits(recipe: &Recipe, values: &Values, space: Budget) -> bool {
    let bytes_of = |step: &Step| {
        if let Step::Scalar(element) = step { scalar_bytes(element.size()) } else { 0 }
    };
    let scalars: usize = recipe.steps.iter().map(bytes_of).sum();
    let numbers = if recipe.wide { 4 + 8 * recipe.numbers } else { 4 * recipe.numbers };
    POINTER_BYTES * recipe.buffers.len() + scalars + numbers <= space.bytes
        && recipe.buffers.len() + values.scalars.len() + recipe.numbers <= space.count
}

/// Step `i` is instance `i`; the index arithmetic comes after those.
struct Still<'v> {
    vars: &'v Vars,
    /// The axes that are walked in vectors, with their levels.
    vector_axes: SmallVec<[(Var, usize); 2]>,
    recipe: Recipe,
    values: Values,
    var_steps: SmallVec<[(Var, StepId); 4]>,
    sums: SmallVec<[(Terms, StepId); 4]>,
}

impl Still<'_> {
    fn step(&mut self, step: Step) -> StepId {
        self.recipe.steps.push(step);
        self.recipe.steps.len() - 1
    }

    fn number(&mut self, number: i64) -> Number {
        self.values.numbers.push(number as u64);
        Number(self.values.numbers.len() - 1)
    }

    fn add_levels(&mut self, draft: &Draft<'_>, layout: &Layout) {
        for (number, level) in layout.levels.iter().enumerate() {
            let extent = self.number(extent_of(&level.axes) as i64);
            self.recipe.levels.push(Level { role: level.role, extent, chunk: None });
            let counter = self.step(Step::Counter(number));
            self.bind_axes(&level.axes, counter);
        }
        for (number, sweep) in draft.expansion.sweeps.iter().enumerate() {
            if let Some((length, which)) = &sweep.chunk {
                let chunk = (self.number(*length as i64), self.index(which, false));
                self.recipe.levels[number].chunk = Some(chunk);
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

    fn add_instances(&mut self, draft: &Draft<'_>) {
        for (id, instance) in draft.expansion.instances.iter().enumerate() {
            let node = draft.node_of(id);
            self.recipe.steps[id] = match (&instance.definition, &node.op) {
                (Definition::Map(inputs), Op::Map(map)) => Step::Map(*map, inputs.clone()),
                (&Definition::Same(input), _) => Step::Same(input, None),
                (&Definition::Picked { value, position }, _) => Step::Same(value, Some(position)),
                (&Definition::Reduce { sweep, input }, Op::Reduce(reduction)) => Step::Reduce {
                    reducer: reduction.reducer,
                    element: node.element,
                    level: sweep,
                    input,
                },
                (&Definition::Scan { input, start }, Op::Scan(scan)) => {
                    Step::Scan { running: scan.running, input, start }
                }
                (_, Op::Scalar(source)) => {
                    self.values.scalars.push(source.clone());
                    Step::Scalar(node.element)
                }
                (_, &Op::Position(bits)) => {
                    let vector_level =
                        self.vector_level(&instance.index).filter(|_| bits != Bits::All);
                    Step::AsElement {
                        index: self.index(&instance.index, false),
                        bits,
                        element: node.element,
                        vector_level,
                    }
                }
                _ => continue,
            };
        }
        for load in &draft.loads {
            self.recipe.steps[load.instance] = Step::Load(self.access(load, false));
        }
    }

    /// The tiling has made sure that each index which streams along such a level is aligned.
    fn vector_level(&self, index: &Affine) -> Option<usize> {
        self.vector_axes
            .iter()
            .find(|(axis, _)| index.coefficient(*axis) == 1)
            .map(|&(_, level)| level)
    }

    fn access(&mut self, transfer: &Transfer, offset_moves: bool) -> Access {
        let vector_level = self.vector_level(&transfer.address);
        Access {
            buffer: transfer.buffer,
            address: self.index(&transfer.address, offset_moves),
            vector_level,
        }
    }

    fn index(&mut self, index: &Affine, offset_moves: bool) -> StepId {
        let sum = self.sum(&index.terms);
        if index.offset == 0 && !offset_moves {
            return sum;
        }
        let offset = self.number(index.offset);
        self.step(Step::Offset(sum, offset))
    }

    fn sum(&mut self, terms: &Terms) -> StepId {
        if let Some(known) = self.sums.iter().find(|known| known.0 == *terms) {
            return known.1;
        }
        let mut parts = SmallVec::new();
        for &(var, coefficient) in terms {
            if let Some(step) = self.variable(var) {
                parts.push((step, (coefficient != 1).then(|| self.number(coefficient))));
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
                let last = clamped.then(|| self.number(vars[var].extent as i64 - 1));
                self.step(Step::AsIndex(instance, last))
            }
            Origin::Digit { of, divisor, .. } => {
                let whole = self.index(of, false);
                let shifted = if *divisor == 1 { whole } else { self.quotient(whole, *divisor) };
                self.divide(shifted, vars[var].extent).1
            }
        };
        self.var_steps.push((var, step));
        Some(step)
    }

    fn divide(&mut self, dividend: StepId, divisor: usize) -> (StepId, StepId) {
        let quotient = self.quotient(dividend, divisor);
        let minus_divisor = self.number(-(divisor as i64));
        (
            quotient,
            self.step(Step::Sum(smallvec![(dividend, None), (quotient, Some(minus_divisor))])),
        )
    }

    fn quotient(&mut self, dividend: StepId, divisor: usize) -> StepId {
        if self.recipe.wide {
            let divisor = self.number(divisor as i64);
            return self.step(Step::Quotient(dividend, divisor));
        }
        let (multiplier, shift) = reciprocal(divisor as u32);
        let multiplier = self.number(multiplier.into());
        self.number(shift.into());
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
