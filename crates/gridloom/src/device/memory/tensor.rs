//! Untyped data on a device.

use std::panic::Location;
use std::sync::Arc;

use gridloom_backends::{Buffer, Command};
use smallvec::SmallVec;

use super::storage::Storage;
use crate::device::Device;
use crate::device::profile::CommandKind;
use crate::device::profile::collect::CommandLabel;
use crate::device::queue::fault_log::{AccessMode, FaultState, FaultStatus, TensorAccess};
use crate::device::queue::read_later::PendingBytes;
use crate::device::queue::{ByteRange, Queue};
use crate::user_line::user_line;
use crate::{Error, ErrorKind, Result};

/// The extent of each axis.
pub(crate) type Shape = SmallVec<[usize; 4]>;

/// Copies a shape. A short one is copied at a fixed length, which avoids a call of `memcpy`.
#[inline(always)]
pub(crate) fn copy_shape(shape: &[usize]) -> Shape {
    if shape.len() > 4 {
        return Shape::from_slice(shape);
    }
    let extents = std::array::from_fn(|axis| shape.get(axis).copied().unwrap_or(0));
    Shape::from_buf_and_len(extents, shape.len())
}

/// A dense, row-major window of some storage.
///
/// Clones share the storage, and nothing here copies on write: that is up to the caller.
pub struct Tensor {
    storage: Arc<Storage>,
    /// Overrides the storage's fault state. It is `None` for nearly every tensor.
    own_fault_state: Option<Arc<FaultState>>,
    shape: Shape,
    offset: usize,
    len: usize,
    element_size: usize,
}

impl Clone for Tensor {
    /// A derived clone would copy the shape one extent at a time.
    #[inline]
    fn clone(&self) -> Self {
        let (storage, own_fault_state) = (self.storage.clone(), self.own_fault_state.clone());
        Self { storage, own_fault_state, shape: copy_shape(&self.shape), ..*self }
    }
}

impl Tensor {
    /// A tensor with unspecified contents.
    pub(crate) fn uninit(device: &Device, shape: &[usize], element_size: usize) -> Result<Self> {
        Self::in_storage(device, shape, element_size, |bytes| Storage::new(device, bytes))
    }

    /// A tensor that fills the storage that `allocate` makes, given its size in bytes.
    #[inline]
    pub(in crate::device) fn in_storage(
        device: &Device,
        shape: &[usize],
        element_size: usize,
        allocate: impl Fn(usize) -> Result<Storage>,
    ) -> Result<Self> {
        let len = Self::check_size(device, shape, element_size)?;
        let allocate = || allocate(len * element_size);
        let storage = Arc::new(match allocate() {
            Err(error) if error.kind() == ErrorKind::OutOfMemory && device.reclaim() => allocate()?,
            outcome => outcome?,
        });
        Ok(Self {
            storage,
            own_fault_state: None,
            shape: copy_shape(shape),
            offset: 0,
            len,
            element_size,
        })
    }

    /// The number of elements, if `device` allows an array so large.
    pub(crate) fn check_size(
        device: &Device,
        shape: &[usize],
        element_size: usize,
    ) -> Result<usize> {
        let limit = device.limits().allocation_bytes();
        let sizes =
            element_count(shape).and_then(|len| Some((len, len.checked_mul(element_size)?)));
        let Some((len, _)) = sizes.filter(|(_, bytes)| *bytes <= limit) else {
            let needs = sizes.map_or("more bytes than can be counted".into(), |(_, bytes)| {
                format!("{bytes} bytes")
            });
            let message = format!(
                "an array of shape {shape:?} with {element_size}-byte elements needs {needs}, \
                 but {device} allows {limit} for one array"
            );
            return Err(Error::new(ErrorKind::Limit, message));
        };
        Ok(len)
    }

    #[track_caller]
    pub(crate) fn zeros(device: &Device, shape: &[usize], element_size: usize) -> Result<Self> {
        let tensor = Self::uninit(device, shape, element_size)?;
        tensor.fill_with_zeros().map(|()| tensor)
    }

    #[track_caller]
    pub(crate) fn fill_with_zeros(&self) -> Result<()> {
        let Some(ByteRange { buffer, offset, bytes }) = self.byte_range() else { return Ok(()) };
        let command = Command::Zero { buffer: buffer.clone(), offset, bytes };
        let label = self.label("zeros", CommandKind::Fill);
        self.queue().enqueue(label, command, &[self.access(AccessMode::Overwrite)])
    }

    #[track_caller]
    pub(crate) fn upload(
        device: &Device,
        shape: &[usize],
        element_size: usize,
        bytes: &[u8],
    ) -> Result<Self> {
        let tensor = Self::uninit(device, shape, element_size)?;
        tensor.write(bytes)?;
        Ok(tensor)
    }

    /// Waits for the data, and copies it to the host. Returns its fault, if it has one.
    pub(crate) fn read(&self, into: &mut [u8], at: &'static Location<'static>) -> Result<()> {
        self.expect_bytes(into.len())?;
        let label = CommandLabel { at, ..self.label("download", CommandKind::Download) };
        self.queue().read(label, self.byte_range(), self.fault_state(), into)
    }

    /// Submits the commands that are captured, and returns the data's fault, if it has one.
    pub(crate) fn settle(&self) -> Result<()> {
        self.queue().settle(self.fault_state())
    }

    /// Starts copying the data, as it is now, to the host.
    #[track_caller]
    pub(crate) fn read_later(&self) -> Result<PendingBytes> {
        let label = self.label("download", CommandKind::Download);
        let download = self.queue().read_later(label, self.byte_range(), self.fault_state())?;
        Ok(PendingBytes::new(self.device().clone(), download))
    }

    #[track_caller]
    pub(crate) fn write(&self, bytes: &[u8]) -> Result<()> {
        self.expect_bytes(bytes.len())?;
        let label = self.label("upload", CommandKind::Upload);
        self.queue().write(label, self.byte_range(), self.access(AccessMode::Overwrite), bytes)
    }

    /// Copies in a tensor of the same size in bytes, along with any fault that it has.
    #[track_caller]
    pub(crate) fn copy_from(&self, from: &Self) -> Result<()> {
        self.device().expect_same(from.device())?;
        self.expect_bytes(from.bytes())?;
        let overlaps = self.shares_storage_with(from)
            && self.byte_offset().abs_diff(from.byte_offset()) < self.bytes();
        if overlaps { self.copy("copy", &from.duplicate()?) } else { self.copy("copy", from) }
    }

    /// A copy in storage of its own, for a writer that found this storage shared.
    #[track_caller]
    pub(crate) fn duplicate(&self) -> Result<Self> {
        self.duplicate_as("copy on write")
    }

    /// The tensor, or a copy of it if its elements do not start at the start of its buffer.
    #[track_caller]
    pub(crate) fn at_start(&self) -> Result<Self> {
        if self.offset == 0 { Ok(self.clone()) } else { self.duplicate_as("copy of a window") }
    }

    #[track_caller]
    fn duplicate_as(&self, name: &'static str) -> Result<Self> {
        let copy = Self::uninit(self.device(), &self.shape, self.element_size)?;
        copy.copy(name, self)?;
        Ok(copy)
    }

    #[track_caller]
    fn copy(&self, name: &'static str, from: &Self) -> Result<()> {
        let accesses = [from.access(AccessMode::Read), self.access(AccessMode::Overwrite)];
        let Some(ByteRange { buffer, offset, bytes }) = self.byte_range() else {
            return self.queue().track(&accesses);
        };
        let command = Command::Copy {
            from: from.buffer().clone(),
            from_offset: from.byte_offset(),
            to: buffer.clone(),
            to_offset: offset,
            bytes,
        };
        self.queue().enqueue(self.label(name, CommandKind::Copy), command, &accesses)
    }

    /// The part that starts `offset` elements in, with another shape.
    ///
    /// # Panics
    /// If that part is not inside this tensor.
    pub(crate) fn window(&self, offset: usize, shape: &[usize]) -> Self {
        let inside = |len: &usize| *len == 0 || (offset <= self.len && *len <= self.len - offset);
        let len = element_count(shape).filter(inside).expect("a window lies inside its tensor");
        Self {
            storage: self.storage.clone(),
            own_fault_state: self.own_fault_state.clone(),
            shape: Shape::from_slice(shape),
            offset: self.offset + offset.min(self.len),
            len,
            element_size: self.element_size,
        }
    }

    /// The same bytes as elements of another size, which `shape` must fill exactly. They are
    /// copied only if they do not start at a multiple of that size.
    #[track_caller]
    pub(crate) fn regrouped(&self, shape: &[usize], element_size: usize) -> Result<Self> {
        if !self.byte_offset().is_multiple_of(element_size) {
            return self.duplicate()?.regrouped(shape, element_size);
        }
        let (offset, len) = (self.byte_offset() / element_size, shape.iter().product::<usize>());
        self.expect_bytes(len * element_size)?;
        Ok(Self { shape: shape.into(), offset, len, element_size, ..self.clone() })
    }

    pub(crate) fn device(&self) -> &Device {
        &self.storage.device
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Elements from the start of the buffer.
    pub(crate) fn offset(&self) -> usize {
        self.offset
    }

    pub(crate) fn buffer(&self) -> &Buffer {
        self.storage.buffer()
    }

    /// How many tensors share its storage, itself included.
    pub(crate) fn sharers(&self) -> usize {
        Arc::strong_count(&self.storage)
    }

    pub(crate) fn shares_storage_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage)
    }

    /// Whether both are the same elements of the same storage, with the same faults.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.fault_state(), other.fault_state())
            && (self.offset, self.len) == (other.offset, other.len)
    }

    /// The same data, but with no fault, and with faults of its own from now on.
    pub(crate) fn with_own_fault_state(&self) -> Self {
        Self { own_fault_state: Some(Arc::default()), ..self.clone() }
    }

    pub(crate) fn fault_status(&self) -> FaultStatus {
        self.fault_state().status()
    }

    fn fault_state(&self) -> &Arc<FaultState> {
        self.own_fault_state.as_ref().unwrap_or(&self.storage.fault_state)
    }

    /// Whether it covers all of its storage.
    pub(crate) fn is_whole(&self) -> bool {
        self.bytes() == self.storage.bytes
    }

    /// Waits to learn whether the storage has a fault, and clears it.
    pub(crate) fn take_fault(&self) -> Option<Error> {
        self.queue().take_fault(self.fault_state())
    }

    /// Makes reads of the storage, and of anything computed from it, fail with `error`.
    pub(crate) fn poison(&self, error: Error) {
        self.queue().poison(self.fault_state(), error);
    }

    pub(in crate::device) fn access(&self, mode: AccessMode) -> TensorAccess<'_> {
        // A fault belongs to the whole storage, so overwriting a part must not clear it.
        let mode = if mode == AccessMode::Overwrite && !self.is_whole() {
            AccessMode::Write
        } else {
            mode
        };
        (self.fault_state(), mode)
    }

    fn queue(&self) -> std::sync::MutexGuard<'_, Queue> {
        self.device().hardware().queue()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len * self.element_size
    }

    pub(in crate::device) fn byte_offset(&self) -> usize {
        self.offset * self.element_size
    }

    /// `None` for an empty tensor, since no driver accepts a command on zero bytes.
    fn byte_range(&self) -> Option<ByteRange<'_>> {
        let (offset, bytes) = (self.byte_offset(), self.bytes());
        (bytes > 0).then(|| ByteRange { buffer: self.buffer(), offset, bytes })
    }

    #[track_caller]
    fn label(&self, name: &'static str, kind: CommandKind) -> CommandLabel<'static> {
        CommandLabel { name, kind, at: user_line(), bytes: Some(self.bytes()) }
    }

    fn expect_bytes(&self, bytes: usize) -> Result<()> {
        if bytes == self.bytes() {
            return Ok(());
        }
        let (shape, own) = (self.shape(), self.bytes());
        let message = format!("an array of shape {shape:?} has {own} bytes, not {bytes}");
        Err(Error::new(ErrorKind::Shape, message))
    }
}

/// `None` if the product of the non-zero extents overflows. Zeros are left out of that product so
/// that no stride can overflow either.
fn element_count(shape: &[usize]) -> Option<usize> {
    let bound = shape.iter().try_fold(1usize, |count, &extent| count.checked_mul(extent.max(1)))?;
    Some(if shape.contains(&0) { 0 } else { bound })
}
