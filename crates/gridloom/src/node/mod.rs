//! The untyped graph behind an expression.

pub(crate) mod checks;
pub(crate) mod deferred;
pub(crate) mod element_fn;
pub(crate) mod element_type;
pub(crate) mod shape;
pub(crate) mod strided;

use std::mem;
use std::panic::Location;
use std::sync::{Arc, OnceLock};

use gridloom_backends::ValueBytes;
use gridloom_ir::BinaryOp;
use smallvec::{SmallVec, smallvec};

use self::checks::Checks;
use self::deferred::Deferred;
use self::element_fn::{LOAD_COST, Operation};
use self::element_type::ElementType;
use self::shape::{AxisSet, broadcast_together, checked_len, row_major_strides};
use self::strided::Strided;
use crate::Result;
use crate::device::{Device, Shape, Tensor, copy_of};

pub(crate) type Inputs = SmallVec<[Arc<Node>; 2]>;

/// An immutable array, stored or described. Its elements are numbered in row-major order.
pub(crate) struct Node {
    pub(crate) kind: Kind,
    pub(crate) inputs: Inputs,
    pub(crate) element: ElementType,
    pub(crate) shape: Shape,
    pub(crate) len: usize,
    /// `None` for what is made of host scalars alone.
    pub(crate) device: Option<Device>,
    /// The longest chain of inputs beneath this node.
    pub(crate) depth: u32,
    /// A guess at the time to compute one element from stored data, in additions.
    pub(crate) cost: u32,
    /// Whether computing an element, inputs included, can fault.
    pub(crate) can_fault: bool,
    /// The longest chain of views between this node and work that can fault.
    pub(crate) views_over_fault: u8,
    /// Whether it is a view that shows every element of its input, or a copy of it.
    pub(crate) covers_input: bool,
    /// The axis along which its elements stream from memory, if they do.
    pub(crate) streaming_axis: Option<usize>,
    /// Set once something moves the elements of a node that can fault.
    pub(crate) apart: OnceLock<Box<Apart>>,
}

/// A node that can fault, as two of its shape that cannot.
pub(crate) struct Apart {
    pub(crate) values: Arc<Node>,
    /// The check that fails for each element, if one does.
    pub(crate) failures: Arc<Node>,
    /// The operations that turn those back into faults.
    pub(crate) replays: Vec<Map>,
}

pub(crate) enum Kind {
    Data(Tensor),
    Deferred(Box<Deferred>),
    /// One value, which reaches a kernel as a parameter and so never causes a compilation.
    Scalar(ValueBytes),
    /// Each element is its own number, or some bits of it, as a `u32` or a `u64`.
    Position(Bits),
    /// Applies an operation to inputs that have this node's shape, or one element.
    Map(Map),
    /// Picks elements of its input.
    View(Strided),
    /// Picks elements of its first input, at the `u32` or `u64` positions in its second, all in bounds.
    /// The first cannot fault.
    Gather,
    Reduce(Reduction),
    /// Running totals of its first input. If it is split, each chunk starts from its second.
    Scan(Scan),
    /// Work that does not fuse.
    Opaque(Box<Algorithm>),
}

/// A part of a position, for work that runs of elements share, such as a block of random bits.
///
/// The fuser gives each item whole runs where it can, so that such work is done once a run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Bits {
    All,
    /// The position divided by this power of two.
    Run(usize),
    /// The remainder of that.
    WithinRun(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Map {
    pub(crate) operation: Operation,
    /// Where to report the faults that happen inside the library's own code, if there can be any.
    pub(crate) blame: Option<&'static Location<'static>>,
    pub(crate) checks: Checks,
}

/// Combines the elements along some axes, none of them empty.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Reduction {
    pub(crate) reducer: Reducer,
    pub(crate) axes: AxisSet,
    /// Whether a whole group works on each result, or a single item.
    pub(crate) cooperative: bool,
    /// Set for the first stage of a reduction that is too long to take at once.
    pub(crate) split: Option<Split>,
}

/// Gives a result for each run of `chunk` elements, along an extra axis.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Split {
    pub(crate) chunk: usize,
    /// The place of the extra axis in the result.
    pub(crate) axis: usize,
}

/// Accumulates along an axis of more than one element.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Scan {
    pub(crate) running: Running,
    pub(crate) axis: usize,
    /// As in a [`Reduction`].
    pub(crate) cooperative: bool,
    pub(crate) split: Option<Split>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Running {
    /// Applied to each scalar of the element.
    pub(crate) op: BinaryOp,
    /// Whether a total leaves out the element in its own place.
    pub(crate) exclusive: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Reducer {
    /// Applies an associative operator to each scalar of the element.
    Fold(BinaryOp),
    /// Of `(value, position)` pairs, keeps the first NaN, else the first least value.
    First(Extreme),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Extreme {
    Least,
    Greatest,
}

/// Computes a node from its stored inputs, with kernels of its own. It writes every element of the
/// output, which is not empty.
type Algorithm = dyn Fn(&[Tensor], &Tensor, &'static Location<'static>) -> Result<()> + Send + Sync;

impl Node {
    pub(crate) fn data(tensor: Tensor, element: ElementType) -> Arc<Self> {
        let (shape, device) = (copy_of(tensor.shape()), tensor.device().clone());
        let streaming_axis = shape.iter().rposition(|&extent| extent > 1);
        let mut node = Self::leaf(Kind::Data(tensor), element, shape, Some(device));
        (node.cost, node.streaming_axis) = (LOAD_COST, streaming_axis);
        Arc::new(node)
    }

    /// Data of this node's type and shape.
    pub(crate) fn deferred(&self, data: Deferred) -> Arc<Self> {
        let kind = Kind::Deferred(Box::new(data));
        let mut node = Self::leaf(kind, self.element, self.shape.clone(), self.device.clone());
        (node.cost, node.streaming_axis) = (self.cost, self.streaming_axis);
        Arc::new(node)
    }

    pub(crate) fn scalar(
        bytes: ValueBytes,
        element: ElementType,
        on: Option<&Device>,
    ) -> Arc<Self> {
        Arc::new(Self::leaf(Kind::Scalar(bytes), element, Shape::new(), on.cloned()))
    }

    pub(crate) fn position(
        device: Option<&Device>,
        shape: &[usize],
        element: ElementType,
    ) -> Result<Arc<Self>> {
        Self::position_bits(Bits::All, device, shape, element)
    }

    pub(crate) fn position_bits(
        bits: Bits,
        device: Option<&Device>,
        shape: &[usize],
        element: ElementType,
    ) -> Result<Arc<Self>> {
        checked_len(shape)?;
        Ok(Arc::new(Self::leaf(Kind::Position(bits), element, shape.into(), device.cloned())))
    }

    /// Broadcasts the inputs together.
    #[inline]
    pub(crate) fn map(map: Map, mut inputs: Inputs, element: ElementType) -> Result<Arc<Self>> {
        let all = inputs.as_mut_slice();
        let (shape, len) = common_shape(all)?;
        let mut streaming_axis = None;
        for input in all.iter_mut() {
            if input.len != len && input.len != 1 {
                *input = input.viewed(|view| view.broadcast(&shape))?;
            }
            if let (None, Some(axis)) = (streaming_axis, input.streaming_axis) {
                streaming_axis = Some(axis + shape.len() - input.shape.len());
            }
        }
        let Inherited { device, depth, cost, can_fault, views_over_fault } =
            Inherited::of(all, len)?;
        Ok(Arc::new(Self {
            device: device.cloned(),
            kind: Kind::Map(map),
            inputs,
            element,
            shape,
            len,
            depth,
            cost: cost.saturating_add(map.operation.cost),
            can_fault: can_fault || map.operation.can_fault,
            views_over_fault,
            covers_input: false,
            streaming_axis,
            apart: OnceLock::new(),
        }))
    }

    /// Rearranges this node. A view of a view becomes one view.
    pub(crate) fn viewed(
        self: &Arc<Self>,
        rearrange: impl FnOnce(&Strided) -> Result<Strided>,
    ) -> Result<Arc<Self>> {
        self.viewed_discarding(true, rearrange)
    }

    /// As [`viewed`](Self::viewed). Unless it `may_discard`, the view leaves out only copies of
    /// elements that it shows.
    pub(crate) fn viewed_discarding(
        self: &Arc<Self>,
        may_discard: bool,
        rearrange: impl FnOnce(&Strided) -> Result<Strided>,
    ) -> Result<Arc<Self>> {
        let Kind::View(earlier) = &self.kind else {
            return self.pick(rearrange(&Strided::dense(&self.shape))?, !may_discard);
        };
        let view = rearrange(earlier)?;
        let shows_as_much = !may_discard || view.reach() == earlier.reach();
        self.inputs[0].pick(view, self.covers_input && shows_as_much)
    }

    /// Picks elements by their row-major numbers in this node.
    pub(crate) fn view(self: &Arc<Self>, view: Strided) -> Result<Arc<Self>> {
        self.pick(view, false)
    }

    fn pick(self: &Arc<Self>, view: Strided, known_to_cover: bool) -> Result<Arc<Self>> {
        if view.shape == self.shape && view.is_contiguous() {
            return Ok(self.clone());
        }
        let covers_input = known_to_cover || view.reach() == self.len;
        let (shape, streaming_axis) = (view.shape.clone(), self.streaming_axis_in(&view));
        let mut node =
            Self::derived(Kind::View(view), smallvec![self.clone()], self.element, shape)?;
        (node.covers_input, node.streaming_axis) = (covers_input, streaming_axis);
        node.views_over_fault = self.views_over_fault.saturating_add(self.can_fault.into());
        Ok(Arc::new(node))
    }

    fn streaming_axis_in(&self, view: &Strided) -> Option<usize> {
        /// A repeated run shorter than this is served by caches, whichever way it is walked.
        const SHORTEST_REPEATED_STREAM: usize = 32;

        let unit = row_major_strides(&self.shape)[self.streaming_axis?];
        let moving =
            view.axes().enumerate().filter(|(_, (extent, step))| *extent > 1 && *step != 0);
        let (axis, (extent, _)) =
            moving.min_by_key(|(_, (_, step))| (step.abs() < unit, step.abs()))?;
        let repeats = view.axes().any(|(extent, step)| extent > 1 && step == 0);
        (!repeats || extent >= SHORTEST_REPEATED_STREAM).then_some(axis)
    }

    pub(crate) fn gather(source: Arc<Self>, positions: Arc<Self>) -> Result<Arc<Self>> {
        let (element, shape) = (source.element, positions.shape.clone());
        let mut node = Self::derived(Kind::Gather, smallvec![source, positions], element, shape)?;
        node.streaming_axis = node.shape.iter().rposition(|&extent| extent > 1);
        Ok(Arc::new(node))
    }

    pub(crate) fn reduce(input: Arc<Self>, reduction: Reduction) -> Result<Arc<Self>> {
        let (reduced, mut shape) = reduction.axes.partition(&input.shape);
        if let Some(Split { chunk, axis }) = reduction.split {
            shape.insert(axis, reduced.iter().product::<usize>().div_ceil(chunk));
        }
        let (element, streams) = (input.element, input.streaming_axis.is_some());
        let mut node = Self::derived(Kind::Reduce(reduction), smallvec![input], element, shape)?;
        let repeats = reduced.iter().product::<usize>().try_into().unwrap_or(u32::MAX);
        node.cost = node.cost.saturating_add(1).saturating_mul(repeats);
        if streams || reduction.split.is_some() {
            node.streaming_axis = node.shape.iter().rposition(|&extent| extent > 1);
        }
        Ok(Arc::new(node))
    }

    pub(crate) fn opaque(
        inputs: Inputs,
        element: ElementType,
        shape: &[usize],
        algorithm: Box<Algorithm>,
    ) -> Result<Arc<Self>> {
        Self::standalone(Kind::Opaque(algorithm), inputs, element, shape)
    }

    pub(crate) fn scan(
        scan: Scan,
        input: Arc<Self>,
        starts: Option<Arc<Self>>,
    ) -> Result<Arc<Self>> {
        let (element, shape) = (input.element, input.shape.clone());
        Self::standalone(
            Kind::Scan(scan),
            [input].into_iter().chain(starts).collect(),
            element,
            &shape,
        )
    }

    /// Whether it is always computed whole into storage of its own, from all of its inputs.
    pub(crate) fn is_standalone(&self) -> bool {
        matches!(self.kind, Kind::Scan(_) | Kind::Opaque(_))
    }

    fn standalone(
        kind: Kind,
        inputs: Inputs,
        element: ElementType,
        shape: &[usize],
    ) -> Result<Arc<Self>> {
        let mut node = Self::derived(kind, inputs, element, shape.into())?;
        // To its users it is like data.
        (node.cost, node.can_fault, node.views_over_fault) = (LOAD_COST, false, 0);
        node.streaming_axis = shape.iter().rposition(|&extent| extent > 1);
        Ok(Arc::new(node))
    }

    /// Inlined, so that a node is built where it will lie.
    #[inline(always)]
    fn leaf(kind: Kind, element: ElementType, shape: Shape, device: Option<Device>) -> Self {
        let (inputs, len) = (Inputs::new(), shape.iter().product());
        let (depth, cost, can_fault, streaming_axis) = (0, 0, false, None);
        Self {
            kind,
            inputs,
            element,
            shape,
            len,
            device,
            depth,
            cost,
            can_fault,
            views_over_fault: 0,
            covers_input: false,
            streaming_axis,
            apart: OnceLock::new(),
        }
    }

    fn derived(kind: Kind, inputs: Inputs, element: ElementType, shape: Shape) -> Result<Self> {
        checked_len(&shape)?;
        let mut node = Self::leaf(kind, element, shape, None);
        let Inherited { device, depth, cost, can_fault, views_over_fault } =
            Inherited::of(&inputs, node.len)?;
        (node.device, node.depth, node.views_over_fault) =
            (device.cloned(), depth, views_over_fault);
        (node.cost, node.can_fault, node.inputs) = (cost, can_fault, inputs);
        Ok(node)
    }

    /// Fails if this is deferred data that cannot be made now.
    #[inline]
    pub(crate) fn check_data(&self) -> Result<()> {
        match &self.kind {
            Kind::Deferred(data) => data.get().map(drop),
            _ => Ok(()),
        }
    }

    #[inline]
    pub(crate) fn tensor(&self) -> Option<&Tensor> {
        match &self.kind {
            Kind::Data(tensor) => Some(tensor),
            Kind::Deferred(data) => Some(data.get_or_stand_in()),
            _ => None,
        }
    }
}

/// What a node takes from its inputs.
#[derive(Default)]
struct Inherited<'a> {
    device: Option<&'a Device>,
    depth: u32,
    cost: u32,
    can_fault: bool,
    views_over_fault: u8,
}

impl<'a> Inherited<'a> {
    #[inline(always)]
    fn of(inputs: &'a [Arc<Node>], len: usize) -> Result<Self> {
        let mut so_far = Self::default();
        for input in inputs {
            if let Some(theirs) = &input.device {
                so_far.device.get_or_insert(theirs).expect_same(theirs)?;
            }
            // A repeated input is stored or hoisted if it is dear, so it costs at most a load.
            let cost = if input.len < len { input.cost.min(LOAD_COST) } else { input.cost };
            so_far.cost = so_far.cost.saturating_add(cost);
            so_far.depth = so_far.depth.max(input.depth.saturating_add(1));
            so_far.can_fault |= input.can_fault;
            so_far.views_over_fault = so_far.views_over_fault.max(input.views_over_fault);
        }
        Ok(so_far)
    }
}

/// The shape that the inputs broadcast to, and its length.
#[inline(always)]
fn common_shape(inputs: &[Arc<Node>]) -> Result<(Shape, usize)> {
    let (mut widest, mut len): (&[usize], _) = (&[], 1);
    for input in inputs {
        let shape = input.shape.as_slice();
        if widest.is_empty() {
            (widest, len) = (shape, input.len);
        } else if !shape.is_empty() && !shape.iter().eq(widest) {
            let together =
                |so_far: Shape, input: &Arc<Node>| broadcast_together(&so_far, &input.shape);
            let shape = inputs.iter().try_fold(Shape::new(), together)?;
            return checked_len(&shape).map(|len| (shape, len));
        }
    }
    Ok((copy_of(widest), len))
}

impl Drop for Node {
    /// Unlinks in a loop, since a recursive drop of a long chain would overflow the stack.
    #[inline]
    fn drop(&mut self) {
        const SAFE_DEPTH: u32 = 32;
        if self.depth > SAFE_DEPTH {
            unlink(mem::take(&mut self.inputs).into_vec());
        }
    }
}

fn unlink(mut orphans: Vec<Arc<Node>>) {
    while let Some(orphan) = orphans.pop() {
        if let Some(mut node) = Arc::into_inner(orphan) {
            orphans.extend(mem::take(&mut node.inputs));
            node.depth = 0;
        }
    }
}
