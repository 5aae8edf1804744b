//! Printing from a kernel.

use super::emitter::Emitter;
use super::text::format_text;
use crate::{Piece, Scalar, Value};

/// CUDA's `printf` takes no more arguments than this.
const MOST_ARGUMENTS: usize = 32;

impl Emitter<'_> {
    /// Uses as few calls as it can, since the output of different items mixes between calls.
    pub fn print(&mut self, pieces: &[Piece]) {
        let (mut format, mut arguments) = (String::new(), Vec::new());
        for piece in pieces {
            match piece {
                Piece::Text(text) => format += &format_text(text),
                Piece::Value(value, decimals) => {
                    if arguments.len() == MOST_ARGUMENTS {
                        self.printf(&std::mem::take(&mut format), &std::mem::take(&mut arguments));
                    }
                    let (conversion, argument) = self.conversion(*value, *decimals);
                    format += &conversion;
                    arguments.push(format!(", {argument}"));
                }
            }
        }
        self.printf(&format, &arguments);
    }

    fn printf(&mut self, format: &str, arguments: &[String]) {
        self.line(format!("printf(\"{format}\"{});", arguments.concat()));
    }

    fn conversion(&self, value: Value, decimals: Option<u8>) -> (String, String) {
        let (scalar, operand) = (self.kernel.type_of(value), self.value(value));
        let long = self.dialect.long_suffix().to_lowercase();
        match (scalar, decimals) {
            (Scalar::Bool, _) => ("%s".into(), format!("{operand} ? \"true\" : \"false\"")),
            (Scalar::F32 | Scalar::F64, Some(decimals)) => (format!("%.{decimals}f"), operand),
            // Enough digits to tell any two floats apart.
            (Scalar::F32, None) => ("%.9g".into(), operand),
            (Scalar::F64, None) => ("%.17g".into(), operand),
            (Scalar::I64, _) => (format!("%{long}d"), operand),
            (Scalar::U64, _) => (format!("%{long}u"), operand),
            _ if scalar.is_signed() => ("%d".into(), self.value_as(value, Scalar::I32)),
            _ => ("%u".into(), self.value_as(value, Scalar::U32)),
        }
    }
}
