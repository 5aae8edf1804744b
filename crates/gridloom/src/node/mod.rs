//! The untyped graph behind expressions.
//!
//! A [`Node`] says what is computed, and leaves how to the fuser. Its shape and its elements never
//! change, but its [`Definition`] may, under the graph's [`lock`]: it can [`remember`] a value that
//! has been computed, and data that an array [`overwrites`](Node::overwrite) becomes an expression.

pub(crate) mod dag;
pub(crate) mod element_fn;
pub(crate) mod element_type;
mod kind;
pub(crate) mod lock;
pub(crate) mod needed;
pub(crate) mod remember;
pub(crate) mod shape;
pub(crate) mod strided;

use std::mem;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gridloom_backends::ValueBytes;
use smallvec::{SmallVec, smallvec};

use self::element_type::ElementType;
pub(crate) use self::kind::*;
use self::lock::{Guarded, Locked};
use self::remember::Remembered;
use self::shape::{broadcast_together, checked_len};
use self::strided::Strided;
use crate::Result;
use crate::device::{Device, Shape, Tensor, copy_shape};

pub(crate) type Inputs = SmallVec<[Arc<Node>; 2]>;

/// An array, stored or described. Its elements are numbered in row-major order.
pub(crate) struct Node {
    pub(crate) element: ElementType,
    pub(crate) shape: Shape,
    pub(crate) len: usize,
    /// `None` for what is made of host scalars alone.
    pub(crate) device: Option<Device>,
    /// The longest chain of inputs that was beneath this node when it was built.
    depth: u32,
    /// Whether an evaluation has computed any of its elements.
    was_computed: AtomicBool,
    definition: Guarded<Definition>,
}

struct Definition {
    kind: Kind,
    inputs: Inputs,
    remembered: Option<Box<Remembered>>,
}

impl Node {
    pub(crate) fn data(tensor: Tensor, element: ElementType) -> Arc<Self> {
        let (shape, device) = (copy_shape(tensor.shape()), tensor.device().clone());
        Self::leaf(Kind::Data(tensor), element, shape, Some(device))
    }

    pub(crate) fn scalar(
        bytes: ValueBytes,
        element: ElementType,
        device: Option<&Device>,
    ) -> Arc<Self> {
        Self::leaf(Kind::Scalar(bytes), element, Shape::new(), device.cloned())
    }

    pub(crate) fn position(
        bits: Bits,
        device: Option<&Device>,
        shape: &[usize],
        element: ElementType,
    ) -> Result<Arc<Self>> {
        checked_len(shape)?;
        Ok(Self::leaf(Kind::Position(bits), element, shape.into(), device.cloned()))
    }

    /// A node whose inputs are broadcast together to give its shape.
    #[inline]
    pub(crate) fn elementwise(
        kind: Kind,
        mut inputs: Inputs,
        element: ElementType,
    ) -> Result<Arc<Self>> {
        let (shape, len) = common_shape(&inputs)?;
        for input in inputs.iter_mut().filter(|input| input.len != len && input.len != 1) {
            *input = input.viewed(|view| view.broadcast(&shape))?;
        }
        Self::with_len(kind, inputs, element, shape, len)
    }

    /// Fails if the shape is too large, or the inputs are on two devices.
    pub(crate) fn new(
        kind: Kind,
        inputs: Inputs,
        element: ElementType,
        shape: &[usize],
    ) -> Result<Arc<Self>> {
        Self::with_len(kind, inputs, element, copy_shape(shape), checked_len(shape)?)
    }

    /// Rearranges this node. A view of a view becomes one view.
    pub(crate) fn viewed(
        self: &Arc<Self>,
        rearrange: impl FnOnce(&Strided) -> Result<Strided>,
    ) -> Result<Arc<Self>> {
        let (source, earlier) =
            self.as_view().unwrap_or_else(|| (self.clone(), Strided::dense(&self.shape)));
        source.view(rearrange(&earlier)?)
    }

    /// Picks elements by their row-major positions in this node.
    pub(crate) fn view(self: &Arc<Self>, view: Strided) -> Result<Arc<Self>> {
        if view.shape == self.shape && view.is_contiguous() {
            return Ok(self.clone());
        }
        let shape = view.shape.clone();
        Self::new(Kind::View(view), smallvec![self.clone()], self.element, &shape)
    }

    /// What this node views and how, if it is a view with no value of its own.
    pub(crate) fn as_view(&self) -> Option<(Arc<Self>, Strided)> {
        match self.definition.get(&lock::read()) {
            Definition { kind: Kind::View(view), inputs, remembered: None } => {
                Some((inputs[0].clone(), view.clone()))
            }
            _ => None,
        }
    }

    /// The call that this node is an output of, and its inputs, unless that has a value already.
    pub(crate) fn as_call(&self) -> Option<(Arc<Call>, Inputs)> {
        let locked = lock::read();
        let Definition { kind: Kind::Output(_), inputs, .. } = self.definition.get(&locked) else {
            return None;
        };
        match inputs[0].definition.get(&locked) {
            Definition { kind: Kind::Call(call), inputs, remembered: None } => {
                Some((call.clone(), inputs.clone()))
            }
            _ => None,
        }
    }

    pub(crate) fn as_scalar(&self) -> Option<ValueBytes> {
        match &self.definition.get(&lock::read()).kind {
            Kind::Scalar(bytes) => Some(bytes.clone()),
            _ => None,
        }
    }

    /// Its elements, if they are stored.
    #[inline(always)]
    pub(crate) fn stored<'a>(&'a self, locked: &'a Locked) -> Option<&'a Tensor> {
        let definition = self.definition.get(locked);
        match &definition.kind {
            Kind::Data(tensor) => Some(tensor),
            Kind::Call(_) => None,
            Kind::Output(number) => {
                Some(&definition.inputs[0].definition.get(locked).value()?[*number])
            }
            _ => Some(&definition.value()?[0]),
        }
    }

    /// Redefines this data as [`Kind::Overwritten`], so that its storage can be written. Does
    /// nothing and gives false unless `is_unread`, which is asked while no evaluation can start.
    pub(crate) fn overwrite(
        &self,
        count: &UndoCount,
        inputs: [Arc<Self>; 3],
        is_unread: impl FnOnce() -> bool,
    ) -> bool {
        let kind = Kind::Overwritten(count.clone());
        let mut definition =
            Definition { kind, inputs: inputs.into_iter().collect(), remembered: None };
        let mut locked = lock::write();
        let is_unread = is_unread();
        if is_unread {
            mem::swap(self.definition.get_mut(&mut locked), &mut definition);
        }
        drop(locked);
        is_unread
    }

    #[inline(always)]
    fn leaf(kind: Kind, element: ElementType, shape: Shape, device: Option<Device>) -> Arc<Self> {
        let definition = Guarded::new(Definition { kind, inputs: Inputs::new(), remembered: None });
        let (len, was_computed) = (shape.iter().product(), AtomicBool::new(false));
        Arc::new(Self { element, shape, len, device, depth: 0, was_computed, definition })
    }

    /// Inlined, so that a node is built in its final place and not copied there.
    #[inline(always)]
    fn with_len(
        kind: Kind,
        inputs: Inputs,
        element: ElementType,
        shape: Shape,
        len: usize,
    ) -> Result<Arc<Self>> {
        let (mut device, mut depth) = (None, 0);
        for input in &inputs {
            if let Some(theirs) = &input.device {
                device.get_or_insert(theirs).expect_same(theirs)?;
            }
            depth = input.depth.saturating_add(1).max(depth);
        }
        let (device, was_computed) = (device.cloned(), AtomicBool::new(false));
        let definition = Guarded::new(Definition { kind, inputs, remembered: None });
        Ok(Arc::new(Self { element, shape, len, device, depth, was_computed, definition }))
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
    Ok((copy_shape(widest), len))
}

impl Drop for Node {
    /// Unlinks in a loop, since a recursive drop of a long chain would overflow the stack.
    #[inline]
    fn drop(&mut self) {
        const SAFE_DEPTH: u32 = 32;
        if self.depth > SAFE_DEPTH {
            unlink(mem::take(&mut self.definition.owned().inputs).into_vec());
        }
    }
}

fn unlink(mut orphans: Vec<Arc<Node>>) {
    while let Some(orphan) = orphans.pop() {
        if let Some(node) = &mut Arc::into_inner(orphan) {
            let inputs = &mut node.definition.owned().inputs;
            while let Some(input) = inputs.pop() {
                orphans.push(input);
            }
            node.depth = 0;
        }
    }
}
