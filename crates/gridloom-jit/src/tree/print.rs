//! A tree as text, for people to read.

use std::fmt::Write as _;

use gridloom_ir::Value;

use super::{Forms, Node, Tree};

impl Tree {
    /// With the form of each value.
    pub fn text(&self, forms: &Forms) -> String {
        let mut text = String::new();
        for block in [&self.prologue, &self.body] {
            self.print_block(forms, block, "", &mut text);
        }
        text
    }

    fn print_block(&self, forms: &Forms, block: &[Node], indent: &str, text: &mut String) {
        let list = |values: &[Value], name: &dyn Fn(Value) -> String| {
            values.iter().map(|&value| name(value)).collect::<Vec<_>>().join(", ")
        };
        for node in block {
            let operands = list(&node.operands(), &|value| value.to_string());
            let results = list(node.results(), &|it| {
                format!("{it}: {} {:?}", self.type_of(it), forms.form(it))
            });
            let line = match node {
                Node::Let(_, op) => format!("{results} = {op:?}"),
                Node::Store(address, _) => format!("store {:?} {operands}", address.memory),
                Node::Print(_) => format!("print {operands}"),
                Node::If { .. } => format!("if {operands}"),
                Node::Scope { label, .. } if forms.is_divergent(*label) => {
                    format!("'{} divergently gives {results}", label.0)
                }
                Node::Scope { label, .. } => format!("'{} gives {results}", label.0),
                Node::Loop { label, .. } => {
                    format!("'{} loops with {results} from {operands}", label.0)
                }
                Node::Jump(label, _) => format!("jump '{} ({operands})", label.0),
                Node::Barrier(number, _) => format!("{results} = barrier {number} {operands}"),
            };
            _ = writeln!(text, "{indent}{line}");
            for (position, inner) in node.blocks().enumerate() {
                if position > 0 && !inner.is_empty() {
                    _ = writeln!(text, "{indent}else");
                }
                self.print_block(forms, inner, &format!("{indent}  "), text);
            }
        }
    }
}
