//! Moves elements to and from a device's bytes, never reading padding or making an invalid value.

use std::borrow::Cow;
use std::ops::Range;
use std::slice;

use gridloom_backends::ValueBytes;
use gridloom_ir::{Constant, Leaf, Scalar, Type};

use super::element::{Data, Element};
use crate::{Error, ErrorKind, Result};

/// Writes one value in a device's layout.
pub struct Encoder<'a> {
    layout: &'a Type,
    bytes: &'a mut [u8],
    variant: usize,
}

/// Reads one value in a device's layout.
#[derive(Clone, Copy)]
pub struct Decoder<'a> {
    layout: &'a Type,
    bytes: &'a [u8],
    variant: usize,
}

/// The layout and the bytes of an array's item, a struct's field, or a field of an enum's variant.
#[inline]
fn locate(layout: &Type, variant: usize, position: usize) -> (&Type, Range<usize>) {
    let (part, start) = match layout {
        Type::Scalar(_) => (layout, 0),
        Type::Array(element, _) => (&**element, position * element.size()),
        Type::Struct { fields, variants, .. } => {
            let field = &fields[variants.get(variant).map_or(position, |it| it.fields[position].1)];
            (&field.ty, field.offset)
        }
    };
    (part, start..start + part.size())
}

/// The size of an enum's tag, and its last variant.
fn tag_of(layout: &Type) -> (usize, usize) {
    let Type::Struct { fields, variants, .. } = layout else { return (0, 0) };
    (fields[0].ty.size(), variants.len() - 1)
}

impl Encoder<'_> {
    #[inline]
    pub(super) fn scalar<const N: usize>(self, bytes: [u8; N]) {
        self.bytes[..N].copy_from_slice(&bytes);
    }

    /// Writes an enum's tag. The parts are then the fields of that variant.
    pub fn select(&mut self, variant: usize) {
        let (size, _) = tag_of(self.layout);
        self.bytes[..size].copy_from_slice(&variant.to_le_bytes()[..size]);
        self.variant = variant;
    }

    /// Writes an item or a field.
    pub fn part<T: Data>(&mut self, position: usize, value: &T) {
        let (layout, range) = locate(self.layout, self.variant, position);
        encode(value, layout, &mut self.bytes[range]);
    }
}

impl Decoder<'_> {
    #[inline]
    pub(super) fn scalar<const N: usize>(self) -> [u8; N] {
        std::array::from_fn(|position| self.bytes[position])
    }

    /// Reads an enum's tag, as a variant that exists. The parts are then its fields.
    pub fn select(&mut self) -> usize {
        let (size, last) = tag_of(self.layout);
        self.variant = (word(&self.bytes[..size]) as usize).min(last);
        self.variant
    }

    /// Reads an item or a field.
    pub fn part<T: Data>(&self, position: usize) -> T {
        let (layout, range) = locate(self.layout, self.variant, position);
        decode(layout, &self.bytes[range])
    }
}

fn encode<T: Data>(value: &T, layout: &Type, bytes: &mut [u8]) {
    T::encode_element(value, Encoder { layout, bytes, variant: 0 });
}

fn decode<T: Data>(layout: &Type, bytes: &[u8]) -> T {
    T::decode_element(Decoder { layout, bytes, variant: 0 })
}

fn word(low_bytes: &[u8]) -> u64 {
    low_bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte))
}

/// The value whose scalars are all zero, but for the tag of an enum, which is `variant`.
pub(super) fn blank<T: Data>(variant: usize) -> T {
    let layout = T::layout();
    let mut bytes = vec![0; layout.size()];
    if variant > 0 {
        Encoder { layout: &layout, bytes: &mut bytes, variant: 0 }.select(variant);
    }
    decode(&layout, &bytes)
}

/// The bytes of `values`, with zeros for padding.
pub(crate) fn of_slice<T: Element>(values: &[T]) -> Result<Cow<'_, [u8]>> {
    if let Some(bytes) = in_place(values) {
        return Ok(bytes.into());
    }
    let layout = T::layout();
    let fill = |bytes: &mut [u8]| {
        let elements = bytes.chunks_exact_mut(layout.size());
        values.iter().zip(elements).for_each(|(value, bytes)| encode(value, &layout, bytes));
        Ok(())
    };
    collect(values.len().saturating_mul(layout.size()), fill).map(Cow::Owned)
}

/// The bytes of a kernel's argument.
pub(crate) fn of_value<T: Element>(value: &T) -> ValueBytes {
    in_place(slice::from_ref(value)).map_or_else(|| encoded(value), ValueBytes::from_slice)
}

fn encoded<T: Data>(value: &T) -> ValueBytes {
    let layout = T::layout();
    let mut bytes = ValueBytes::from_elem(0, layout.size());
    encode(value, &layout, &mut bytes);
    bytes
}

/// The bytes of `values`, if they have no padding and need no conversion.
fn in_place<T: Element>(values: &[T]) -> Option<&[u8]> {
    let filled = || T::layout().leaves().iter().map(|leaf| leaf.scalar.size()).sum::<usize>();
    if !T::HAS_HOST_LAYOUT {
        return (T::device_size() == 0).then_some(&[]);
    }
    // SAFETY: scalars fill `T`, so every byte is initialised; an element has no cells.
    (T::PLAIN || filled() == size_of::<T>())
        .then(|| unsafe { slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) })
}

/// The scalars of `value`, in the order of its layout's leaves.
pub(super) fn constants<T: Data>(value: &T) -> Vec<Constant> {
    leaves(&T::layout(), &encoded(value))
}

fn leaves(layout: &Type, bytes: &[u8]) -> Vec<Constant> {
    let constant = |Leaf { offset, scalar }| {
        Constant::from_bits(scalar, word(&bytes[offset..][..scalar.size()]))
    };
    layout.leaves().into_iter().map(constant).collect()
}

/// The `len` elements whose bytes `fill` writes.
pub(crate) fn collect<T: Element>(
    len: usize,
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Vec<T>> {
    if T::HAS_HOST_LAYOUT {
        return collect_in_place(len, fill);
    }
    let (layout, mut values) = (T::layout(), Vec::new());
    let size = layout.size();
    let bytes = collect_in_place::<u8>(len.saturating_mul(size), fill)?;
    values.try_reserve_exact(len).map_err(|_| no_room::<T>(len))?;
    values.extend((0..len).map(|position| decode::<T>(&layout, &bytes[position * size..][..size])));
    Ok(values)
}

fn collect_in_place<T: Element>(
    len: usize,
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Vec<T>> {
    assert!(T::HAS_HOST_LAYOUT, "an enum is decoded");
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
    // SAFETY: every leaf now holds a valid scalar, which is enough for a type with the host's layout.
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
