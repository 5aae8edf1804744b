//! One array: a header, and then the elements' bytes.

use std::io::{Read, Write};

use npyz::{DType, Order, WriteOptions, WriterBuilder};

use super::dtype::{NpyElement, describe, type_of};
use super::header::Header;
use super::{io_error, read_up_to};
use crate::device::Tensor;
use crate::lang::bytes;
use crate::node::shape::checked_len;
use crate::{Array, Device, Result};

pub(super) fn save<T: NpyElement>(to: &mut dyn Write, shape: &[usize], values: &[T]) -> Result<()> {
    let shape: Vec<u64> = shape.iter().map(|&extent| extent as u64).collect();
    let options = WriteOptions::new_header_only().dtype(DType::Plain(type_of::<T>())).shape(&shape);
    to.write_all(&options.writer(Vec::new()).write_header_only()?)?;
    Ok(to.write_all(&bytes::of_slice(values)?)?)
}

/// `size` is how many bytes `from` is said to have, if that is known.
#[track_caller]
pub(super) fn load<T: NpyElement>(
    device: &Device,
    from: &mut dyn Read,
    size: Option<u64>,
) -> Result<Array<T>> {
    let dtype = type_of::<T>();
    let Header { mut shape, order, endianness, size: header_bytes } = Header::read(from, &dtype)?;
    let wanted = checked_len(&shape)?.saturating_mul(size_of::<T>());
    let truncated = |held| {
        let dtype = describe(&dtype);
        io_error(format!(
            "it is cut short: {shape:?} of {dtype} is {wanted} bytes, but it has {held}"
        ))
    };
    let held = size.map(|size| (size as usize).saturating_sub(header_bytes));
    if let Some(held) = held.filter(|&held| held < wanted) {
        return Err(truncated(held));
    }
    Tensor::check_size(device, &shape, size_of::<T>())?;
    let mut data = read_up_to(from, wanted)?;
    if data.len() < wanted {
        return Err(truncated(data.len()));
    }

    if T::KIND == 'b' {
        data.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    } else if endianness != dtype.endianness() {
        let parts = if T::KIND == 'c' { 2 } else { 1 };
        data.chunks_exact_mut(size_of::<T>() / parts).for_each(<[u8]>::reverse);
    }
    if order == Order::C {
        return Tensor::upload(device, &shape, size_of::<T>(), &data).map(Array::new);
    }
    shape.reverse();
    Array::<T>::new(Tensor::upload(device, &shape, size_of::<T>(), &data)?).t().eval()
}
