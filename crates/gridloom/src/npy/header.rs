//! Reading the header of one array. npyz parses it, but trusts its length and its numbers.

use std::io::Read;

use npyz::{DType, Endianness, NpyHeader, Order, TypeStr};

use super::dtype::describe;
use super::{io_error, read_up_to};
use crate::{Error, ErrorKind, Result};

/// NumPy's own limit.
const LONGEST_HEADER: usize = 10_000;
/// The time to parse a header doubles with each level of brackets.
const DEEPEST_HEADER: i32 = 6;

/// The magic string and the version.
const PREAMBLE: usize = 8;

pub(super) struct Header {
    pub(super) shape: Vec<usize>,
    pub(super) order: Order,
    pub(super) endianness: Endianness,
    /// The bytes that come before the elements.
    pub(super) size: usize,
}

impl Header {
    /// Refuses any type but `wanted`, in either byte order.
    pub(super) fn read(from: &mut dyn Read, wanted: &TypeStr) -> Result<Self> {
        let (start, mut text) = read_parts(from)?;
        blank_long_suffixes(&mut text);
        let readable = String::from_utf8_lossy(&text);
        let wrong_type = |found: &str| {
            let message = format!("it holds {found}, not {}", describe(wanted));
            Error::new(ErrorKind::InvalidInput, message)
        };
        if let Some(found) = other_than_numbers(&readable) {
            return Err(wrong_type(found));
        }
        check(&readable)?;
        let header = NpyHeader::from_reader(start.as_slice().chain(text.as_slice()))
            .map_err(|error| io_error(format!("its header is damaged: {error}")))?;

        let kind = |plain: &TypeStr| (plain.type_char(), plain.size_field());
        let endianness = match header.dtype() {
            DType::Plain(found) if kind(&found) == kind(wanted) => found.endianness(),
            DType::Plain(found) => return Err(wrong_type(&describe(&found))),
            found => return Err(wrong_type(&found.descr())),
        };
        let extent = |&extent: &u64| usize::try_from(extent).unwrap_or(usize::MAX);
        let shape = header.shape().iter().map(extent).collect();
        Ok(Self { shape, order: header.order(), endianness, size: start.len() + text.len() })
    }
}

/// What comes before the header's text, and the text.
fn read_parts(from: &mut dyn Read) -> Result<(Vec<u8>, Vec<u8>)> {
    let start = read_up_to(from, PREAMBLE)?;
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
    Ok(([start, length].concat(), text))
}

/// Under Python 2, NumPy could write a shape as `(2L, 3L)`.
fn blank_long_suffixes(text: &mut [u8]) {
    for i in 1..text.len() {
        if text[i - 1].is_ascii_digit() && matches!(text[i..], [b'L', b',' | b')', ..]) {
            text[i] = b' ';
        }
    }
}

/// The type, if it is one such as records or dates. npyz would call some of those damaged.
fn other_than_numbers(text: &str) -> Option<&str> {
    let (found, _) = text.strip_prefix("{'descr': ")?.rsplit_once(", 'fortran_order'")?;
    let kind = found.trim_start_matches(['\'', '<', '>', '|']);
    (!kind.starts_with(['b', 'i', 'u', 'f', 'c'])).then_some(found)
}

fn check(text: &str) -> Result<()> {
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
