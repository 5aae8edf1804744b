//! Printing from a kernel.
//!
//! Formats use neither `%s`, which aborts rusticl 22.3, nor `%%`, which it prints as two signs.

use super::emitter::Emitter;
use super::text::escaped;
use crate::{Piece, Scalar, Value};

/// CUDA's `printf` takes no more arguments than this.
const MOST_ARGUMENTS: usize = 32;

/// A `printf` call, or part of one.
#[derive(Default)]
struct PrintfCall {
    format: String,
    arguments: Vec<String>,
}

impl Emitter<'_> {
    /// Uses as few calls as it can, since the output of different items mixes between calls.
    pub fn print(&mut self, pieces: &[Piece]) {
        let parts = pieces.iter().flat_map(|piece| match piece {
            Piece::Text(text) => text.bytes().map(text_part).collect(),
            Piece::Value(value, decimals) => vec![self.value_part(*value, *decimals)],
            Piece::Debug(value) => vec![self.value_part(*value, None)],
        });
        let mut calls: Vec<PrintfCall> = Vec::new();
        for part in parts {
            match calls.last_mut() {
                Some(call) if call.arguments.len() + part.arguments.len() <= MOST_ARGUMENTS => {
                    call.format += &part.format;
                    call.arguments.extend(part.arguments);
                }
                _ => calls.push(part),
            }
        }
        for PrintfCall { format, arguments } in calls {
            let arguments: String = arguments.iter().flat_map(|it| [", ", it]).collect();
            self.line(format!("printf(\"{format}\"{arguments});"));
        }
    }

    fn value_part(&self, value: Value, decimals: Option<u8>) -> PrintfCall {
        let (scalar, operand) = (self.kernel.type_of(value), self.value(value));
        let long = self.dialect.long_suffix().to_lowercase();
        let (format, argument) = match (scalar, decimals) {
            (Scalar::Bool, _) => return bool_part(&operand),
            (Scalar::F32 | Scalar::F64, Some(decimals)) => (format!("%.{decimals}f"), operand),
            // Enough digits to tell any two floats apart.
            (Scalar::F32, None) => ("%.9g".into(), operand),
            (Scalar::F64, None) => ("%.17g".into(), operand),
            (Scalar::I64, _) => (format!("%{long}d"), operand),
            (Scalar::U64, _) => (format!("%{long}u"), operand),
            _ if scalar.is_signed() => ("%d".into(), self.value_as(value, Scalar::I32)),
            _ => ("%u".into(), self.value_as(value, Scalar::U32)),
        };
        PrintfCall { format, arguments: vec![argument] }
    }
}

fn text_part(byte: u8) -> PrintfCall {
    match byte {
        b'%' => PrintfCall { format: "%c".into(), arguments: vec!["'%'".into()] },
        _ => PrintfCall { format: escaped(byte), arguments: Vec::new() },
    }
}

/// `true` or `false`. With no digits asked for, zero prints as nothing and fifteen as `f`.
fn bool_part(operand: &str) -> PrintfCall {
    let choices = ["0U : 15U", "'t' : 'a'", "'r' : 'l'", "'u' : 's'"];
    let arguments = choices.map(|choice| format!("{operand} ? {choice}")).into();
    PrintfCall { format: "%.0x%c%c%ce".into(), arguments }
}
