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
        let (size, mut text) = read_text(from)?;
        blank_long_suffixes(&mut text);
        spell_out_byte_order(&mut text);
        let readable = String::from_utf8_lossy(&text);
        let wrong_type = |found: &str| {
            let message = format!("it holds {found}, not {}", describe(wanted));
            Error::new(ErrorKind::InvalidInput, message)
        };
        if let Some(found) = other_than_numbers(&readable) {
            return Err(wrong_type(found));
        }
        check(&readable)?;
        let start = [b"\x93NUMPY\x02\x00".as_slice(), &(text.len() as u32).to_le_bytes()].concat();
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
        Ok(Self { shape, order: header.order(), endianness, size })
    }
}

/// The size of the whole header, and its text.
fn read_text(from: &mut dyn Read) -> Result<(usize, Vec<u8>)> {
    let start = read_up_to(from, PREAMBLE)?;
    let length_bytes = match start.strip_prefix(b"\x93NUMPY") {
        Some([1, _]) => 2,
        Some([2 | 3, _]) => 4,
        Some([major, _]) => {
            return Err(io_error(format!(
                "it is in version {major} of the .npy format, which is unknown"
            )));
        }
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
    Ok((PREAMBLE + length_bytes + text.len(), text))
}

/// Under Python 2, NumPy could write a shape as `(2L, 3L)`.
fn blank_long_suffixes(text: &mut [u8]) {
    for i in 1..text.len() {
        if text[i - 1].is_ascii_digit() && matches!(text[i..], [b'L', b',' | b')', ..]) {
            text[i] = b' ';
        }
    }
}

/// NumPy takes `=f4`, `|f4` and `f4` to be in the machine's byte order. npyz takes none of them.
fn spell_out_byte_order(text: &mut Vec<u8>) {
    let Some(key) = text.windows(5).position(|word| word == b"descr") else { return };
    let mut after = text.iter().enumerate().skip(key + 6);
    let Some((quote, b'\'' | b'"')) = after.find(|(_, byte)| !b": ".contains(byte)) else { return };
    let given = match text[quote + 1..] {
        [b'=' | b'|', ..] => 1,
        [b'<' | b'>', ..] => return,
        _ => 0,
    };
    if matches!(text[quote + 1 + given..], [b'b' | b'i' | b'u' | b'f' | b'c', b'0'..=b'9', ..]) {
        text.splice(quote + 1..quote + 1 + given, Endianness::of_machine().to_str().bytes());
    }
}

/// The type, if it is one such as records or dates. npyz would call some of those damaged.
fn other_than_numbers(text: &str) -> Option<&str> {
    let (found, _) = text.strip_prefix("{'descr': ")?.rsplit_once(", 'fortran_order'")?;
    let kind = found.trim_start_matches(['\'', '"', '<', '>', '|']);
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
