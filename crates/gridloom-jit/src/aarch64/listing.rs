//! Finished code as assembly text.

use std::fmt::Write as _;

use yaxpeax_arch::{Decoder as _, U8Reader};
use yaxpeax_arm::armv8::a64::InstDecoder;

/// Decodes the `bytes` from `start` on. The `jumps` are in order, each with its place and its label.
pub fn text(
    bytes: &[u8],
    start: usize,
    labels: &[Option<usize>],
    jumps: &[(usize, usize)],
) -> String {
    let mut labels: Vec<_> =
        labels.iter().enumerate().filter_map(|(label, &at)| Some((at?, label))).collect();
    labels.sort_unstable();
    let (mut labels, mut jumps) = (labels.iter().peekable(), jumps.iter().peekable());
    let mut text = String::new();
    for at in (start..bytes.len()).step_by(4) {
        while let Some((_, label)) = labels.next_if(|label| label.0 == at) {
            _ = writeln!(text, "block{label}:");
        }
        let mut line = match InstDecoder::default().decode(&mut U8Reader::new(&bytes[at..])) {
            Ok(instruction) => instruction.to_string(),
            Err(error) => format!("({error})"),
        };
        if let Some((_, label)) = jumps.next_if(|jump| jump.0 == at) {
            line.truncate(line.rfind(' ').unwrap_or(0));
            _ = write!(line, " block{label}");
        }
        _ = writeln!(text, "{at:6x}  {line}");
    }
    text
}
