//! One array: a header, which npyz reads and writes, then the elements' bytes.

use std::io::{Read, Write};

use npyz::{DType, Endianness, NpyHeader, Order, TypeStr, WriteOptions, WriterBuilder};

use super::dtype::{NpyElement, describe, type_of};
use super::io_error;
use crate::array::shape::checked_len;
use crate::device::Tensor;
use crate::lang::bytes;
use crate::{Array, Device, Error, ErrorKind, Result};

/// NumPy's own limit.
const LONGEST_HEADER: usize = 10_000;
/// The time to parse a header doubles with each level of brackets.
const DEEPEST_HEADER: i32 = 6;

pub(super) fn save<T: NpyElement>(to: &mut dyn Write, shape: &[usize], values: &[T]) -> Result<()> {
    let shape: Vec<u64> = shape.iter().map(|&extent| extent as u64).collect();
    let options = WriteOptions::new_header_only().dtype(DType::Plain(type_of::<T>())).shape(&shape);
    to.write_all(&options.writer(Vec::new()).write_header_only()?)?;
    Ok(to.write_all(&bytes::of_slice(values))?)
}

/// `size` is how many bytes `from` is said to have, if that is known.
#[track_caller]
pub(super) fn load<T: NpyElement>(
    device: &Device,
    from: &mut dyn Read,
    size: Option<u64>,
) -> Result<Array<T>> {
    let (header, header_bytes) = read_header(from)?;
    let is_swapped = byte_order(&header.dtype(), type_of::<T>())? != Endianness::of_machine();
    let mut shape: Vec<usize> = header.shape().iter().map(|&extent| extent as usize).collect();
    let wanted = checked_len(&shape)?.saturating_mul(size_of::<T>());
    let truncated = |held| {
        let dtype = describe(&header.dtype());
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
    } else if is_swapped {
        data.chunks_exact_mut(align_of::<T>()).for_each(<[u8]>::reverse);
    }
    if header.order() == Order::C {
        return Tensor::upload(device, &shape, size_of::<T>(), &data).map(Array::new);
    }
    shape.reverse();
    Array::<T>::new(Tensor::upload(device, &shape, size_of::<T>(), &data)?).t().eval()
}

/// The memory grows only as bytes arrive, so a false length costs nothing.
fn read_up_to(from: &mut dyn Read, most: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    from.take(most as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Refuses any type but `wanted`.
fn byte_order(found: &DType, wanted: TypeStr) -> Result<Endianness> {
    let kind = |plain: &TypeStr| (plain.type_char(), plain.size_field());
    match found {
        DType::Plain(found) if kind(found) == kind(&wanted) => Ok(found.endianness()),
        _ => {
            let (found, wanted) = (describe(found), describe(&DType::Plain(wanted)));
            Err(Error::new(ErrorKind::InvalidInput, format!("it holds {found}, not {wanted}")))
        }
    }
}

/// The header and its size. npyz trusts a header's length and numbers, so they are checked first.
fn read_header(from: &mut dyn Read) -> Result<(NpyHeader, usize)> {
    let start = read_up_to(from, 8)?;
    let length_bytes = match start.strip_prefix(b"\x93NUMPY") {
        Some([1, _]) => 2,
        Some([_, _]) => 4,
        _ => return Err(io_error("it is not in NumPy's .npy format")),
    };
    let mut next = |count| match read_up_to(from, count)? {
        bytes if bytes.len() == count => Ok(bytes),
        _ => Err(io_error("it is cut short in its header")),
    };
    let length = next(length_bytes)?;
    let text = match length.iter().rfold(0, |total, &byte| total << 8 | usize::from(byte)) {
        count @ ..=LONGEST_HEADER => next(count)?,
        count => {
            let message = format!("its header claims {count} bytes; the most is {LONGEST_HEADER}");
            return Err(io_error(message));
        }
    };
    check_header(&String::from_utf8_lossy(&text))?;
    let whole = [start, length, text].concat();
    let header = NpyHeader::from_reader(whole.as_slice());
    Ok((header.map_err(|error| io_error(format!("its header is damaged: {error}")))?, whole.len()))
}

fn check_header(text: &str) -> Result<()> {
    let mut depths = text.chars().scan(0, |depth, letter| {
        *depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
        Some(*depth)
    });
    if depths.any(|depth| !(0..=DEEPEST_HEADER).contains(&depth)) {
        return Err(io_error("its header is damaged: the brackets are too deep or do not match"));
    }
    let words = text.split(|letter| "()[]{},:".contains(letter)).map(str::trim);
    let mut numbers =
        words.filter(|word| word.starts_with(|first| matches!(first, '0'..='9' | '+' | '-')));
    match numbers.try_fold(1u64, |all, word| all.checked_mul(word.parse::<u64>().ok()?.max(1))) {
        Some(_) => Ok(()),
        None => Err(io_error(format!("its header has an impossible shape: {}", text.trim()))),
    }
}
