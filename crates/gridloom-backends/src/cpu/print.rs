//! The step that prints.

use std::io::{self, Write as _};

use gridloom_ir::{Constant, Kernel, Piece, Value};

use super::machine::{Slot, Step};

pub fn print(kernel: &Kernel, pieces: &[Piece], slot_of: impl Fn(Value) -> Slot) -> Step {
    let source = |value| (slot_of(value), kernel.type_of(value));
    let pieces: Vec<_> = pieces.iter().map(|it| (it.clone(), it.value().map(source))).collect();
    Box::new(move |machine| {
        let mut output = String::new();
        for lane in machine.active.lanes() {
            for (piece, source) in &pieces {
                piece.show(&mut output, |_| {
                    let (slot, scalar) = source.expect("the piece has a value");
                    Constant::from_bits(
                        scalar,
                        machine.lane(machine.get(slot), scalar.size(), lane),
                    )
                });
            }
        }
        // As on a GPU, a closed output is not the kernel's failure.
        let _ = io::stdout().write_all(output.as_bytes());
    })
}
