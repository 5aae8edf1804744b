//! The step that prints.

use std::fmt::Write as _;
use std::io::{self, Write as _};

use gridloom_ir::{Constant, Kernel, Piece, Value};

use super::machine::{Slot, Step};

pub fn print(kernel: &Kernel, pieces: &[Piece], slot_of: impl Fn(Value) -> Slot) -> Step {
    let pieces: Vec<_> = pieces
        .iter()
        .map(|piece| match *piece {
            Piece::Text(ref text) => (text.clone(), None),
            Piece::Value(value, decimals) => {
                (String::new(), Some((slot_of(value), kernel.type_of(value), decimals)))
            }
        })
        .collect();
    Box::new(move |machine| {
        let mut output = String::new();
        for lane in machine.active.lanes() {
            for (text, value) in &pieces {
                output.push_str(text);
                let Some((slot, scalar, decimals)) = *value else { continue };
                let bits = machine.lane(machine.get(slot), scalar.size(), lane);
                let value = Constant::from_bits(scalar, bits);
                let written = match decimals {
                    Some(decimals) => write!(output, "{value:.*}", decimals.into()),
                    None => write!(output, "{value}"),
                };
                written.expect("a string accepts any text");
            }
        }
        // As on a GPU, a closed output is not the kernel's failure.
        let _ = io::stdout().write_all(output.as_bytes());
    })
}
