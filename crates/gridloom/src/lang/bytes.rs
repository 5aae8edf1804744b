//! Moves elements to and from bytes, never reading padding or making an invalid `bool`.

use std::borrow::Cow;
use std::slice;

use gridloom_backends::ValueBytes;
use gridloom_ir::{Constant, Leaf, Scalar};

use super::element::{Data, Element};
use crate::{Error, ErrorKind, Result};

/// The bytes of `values`, with zeros for padding.
pub(crate) fn of_slice<T: Element>(values: &[T]) -> Result<Cow<'_, [u8]>> {
    if let Some(bytes) = in_place(values) {
        return Ok(bytes.into());
    }
    let fill = |bytes: &mut [u8]| {
        copy_scalars(values, bytes);
        Ok(())
    };
    collect(size_of_val(values), fill).map(Cow::Owned)
}

/// The bytes of a kernel's argument.
pub(crate) fn of_value<T: Element>(value: &T) -> ValueBytes {
    in_place(slice::from_ref(value)).map(ValueBytes::from_slice).unwrap_or_else(|| {
        let mut bytes = ValueBytes::from_elem(0, size_of::<T>());
        copy_scalars(slice::from_ref(value), &mut bytes);
        bytes
    })
}

/// The bytes of `values`, if they have no padding.
fn in_place<T: Element>(values: &[T]) -> Option<&[u8]> {
    let filled = || T::layout().leaves().iter().map(|leaf| leaf.scalar.size()).sum::<usize>();
    // SAFETY: scalars fill `T`, so every byte is initialised; an element has no cells.
    (T::PLAIN || filled() == size_of::<T>())
        .then(|| unsafe { slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) })
}

fn copy_scalars<T: Element>(values: &[T], bytes: &mut [u8]) {
    let leaves = T::layout().leaves();
    for (value, bytes) in values.iter().zip(bytes.chunks_exact_mut(size_of::<T>())) {
        for &leaf in &leaves {
            // SAFETY: the leaf is one of `T`'s.
            let source = unsafe { of_leaf(value, leaf) };
            bytes[leaf.offset..][..source.len()].copy_from_slice(source);
        }
    }
}

/// The scalars of `value`, in the order of its layout's leaves.
pub(super) fn constants<T: Data>(value: &T) -> Vec<Constant> {
    let constant = |leaf: Leaf| {
        let mut bits = [0; 8];
        // SAFETY: the leaf is one of `T`'s.
        bits[..leaf.scalar.size()].copy_from_slice(unsafe { of_leaf(value, leaf) });
        Constant::from_bits(leaf.scalar, u64::from_le_bytes(bits))
    };
    T::layout().leaves().into_iter().map(constant).collect()
}

/// # Safety
///
/// `leaf` must be a leaf of `T::layout()`.
unsafe fn of_leaf<T: Data>(value: &T, leaf: Leaf) -> &[u8] {
    // SAFETY: `Data` promises an initialised scalar at each leaf.
    unsafe {
        slice::from_raw_parts((&raw const *value).cast::<u8>().add(leaf.offset), leaf.scalar.size())
    }
}

/// The `len` elements whose bytes `fill` writes.
pub(crate) fn collect<T: Element>(
    len: usize,
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Vec<T>> {
    let mut storage = bytemuck::try_zeroed_slice_box::<std::mem::MaybeUninit<T>>(len)
        .map_err(|()| no_room::<T>(len))?;
    // SAFETY: the storage has this many bytes, all zeroed, and `MaybeUninit` takes any others.
    let bytes =
        unsafe { slice::from_raw_parts_mut(storage.as_mut_ptr().cast(), size_of_val(&*storage)) };
    fill(bytes)?;
    if !T::PLAIN && !bytes.is_empty() {
        for leaf in T::layout().leaves().into_iter().filter(|leaf| leaf.scalar == Scalar::Bool) {
            for byte in bytes[leaf.offset..].iter_mut().step_by(size_of::<T>()) {
                *byte = u8::from(*byte != 0);
            }
        }
    }
    // SAFETY: every leaf now holds a valid scalar, which `Data` promises is enough.
    Ok(unsafe { storage.assume_init() }.into_vec())
}

pub(crate) fn no_room<T: Element>(len: usize) -> Error {
    Error::new(ErrorKind::OutOfMemory, format!("the host has no room for {len} x {}", T::layout()))
}

/// Replaces `values` with the elements whose bytes `fill` writes.
pub(crate) fn overwrite<T: Element>(
    values: &mut [T],
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<()> {
    if !T::PLAIN {
        return collect(values.len(), fill).map(|read| values.copy_from_slice(&read));
    }
    // SAFETY: every byte of a plain type is initialised, and any bytes make a valid one.
    fill(unsafe { slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values)) })
}
