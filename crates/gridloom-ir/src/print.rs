//! A kernel as text, for people to read.

use std::fmt::{self, Display, Formatter};

use crate::{Address, Kernel, Op, ParamKind, Piece, SiteKind, Space, Stmt, Value};

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "kernel {}(", self.name)?;
        for param in &self.params {
            let hidden = if param.hidden.is_some() { "hidden " } else { "" };
            let kind = match &param.kind {
                ParamKind::Value(ty) => ty.to_string(),
                ParamKind::Buffer { element, access, .. } => {
                    format!("{} [{element}]", word(access))
                }
                ParamKind::Local { element } => format!("local [{element}]"),
            };
            writeln!(f, "  {hidden}{}: {kind},", param.name)?;
        }
        f.write_str(")")?;
        if let Some(group) = &self.required_group {
            write!(f, " group {group:?}")?;
        }
        writeln!(f, "{} {{", if self.fast_math { " fast_math" } else { "" })?;
        for region in &self.regions {
            let space = match region.space {
                Space::Local => "local",
                Space::Private => "private",
                Space::Constant(_) => "constant",
            };
            writeln!(f, "  {space} {}: {}", region.name, region.ty)?;
        }
        self.print_block(f, &self.body, "  ")?;
        f.write_str("}")
    }
}

impl Kernel {
    fn print_block(&self, f: &mut Formatter<'_>, block: &[Stmt], indent: &str) -> fmt::Result {
        for statement in block {
            write!(f, "{indent}{}", self.statement_text(statement))?;
            for (position, inner) in statement.blocks().enumerate() {
                if position == 0 || !inner.is_empty() {
                    writeln!(f, "{} {{", if position == 0 { "" } else { " else" })?;
                    self.print_block(f, inner, &format!("{indent}  "))?;
                    write!(f, "{indent}}}")?;
                }
            }
            writeln!(f)?;
        }
        Ok(())
    }

    /// A statement without its blocks.
    pub(crate) fn statement_text(&self, statement: &Stmt) -> String {
        match statement {
            Stmt::Let(value, op) => {
                format!("{value}: {} = {}", self.type_of(*value), self.op_text(*op))
            }
            Stmt::Set(variable, value) => format!("${} = {value}", variable.0),
            Stmt::Store(to, value) => format!("{} = {value}", self.address_text(to)),
            Stmt::LoadVector(values, from) => {
                format!("{} = {}", list(values), self.address_text(from))
            }
            Stmt::StoreVector(to, values) => {
                format!("{} = {}", self.address_text(to), list(values))
            }
            Stmt::If { condition, .. } => format!("if {condition}"),
            Stmt::Scope { label, .. } => format!("'{}:", label.0),
            Stmt::Loop { label, .. } => format!("'{}: loop", label.0),
            Stmt::For { label, counter, start, end, step, unroll, .. } => {
                let unroll = if *unroll { " unroll" } else { "" };
                format!("'{}: for {counter} in {start}..{end} by {step}{unroll}", label.0)
            }
            Stmt::Break(label) => format!("break '{}", label.0),
            Stmt::Barrier => "barrier".into(),
            Stmt::Mark(line) => format!("// {line}"),
            Stmt::Check { holds, site, .. } => match &self.site(*site).kind {
                SiteKind::Index(name) | SiteKind::NegativeIndex(name) => {
                    format!("check {holds} for an index of {name}")
                }
                assertion => format!("check {holds} for {:?}", assertion.text()),
            },
            Stmt::Print(pieces) => {
                let text = |piece: &Piece| match piece {
                    Piece::Text(text) => format!("{text:?}"),
                    Piece::Value(value, _) | Piece::Debug(value) => value.to_string(),
                };
                format!("print {}", list(pieces.iter().map(text)))
            }
        }
    }

    fn op_text(&self, op: Op) -> String {
        let name = match op {
            Op::Constant(constant) => return constant.to_string(),
            Op::Param(id, 0) => return self.param(id).name.clone(),
            Op::Param(id, offset) => return format!("{} at byte {offset}", self.param(id).name),
            Op::Get(variable) => return format!("${}", variable.0),
            Op::Load(from) => return self.address_text(&from),
            Op::Atomic(op, at, value) => {
                return format!("atomic_{} {}, {value}", word(op), self.address_text(&at));
            }
            Op::CompareExchange(at, old, new) => {
                return format!("compare_exchange {}, {old}, {new}", self.address_text(&at));
            }
            Op::Grid(query, axis) => return format!("{}({axis})", word(query)),
            Op::Native(query, dimension) => return format!("native_{}({dimension})", word(query)),
            Op::Subgroup(query) => return format!("subgroup_{}", word(query)),
            Op::Len(id) => return format!("len({})", self.param(id).name),
            Op::Dim(id, axis) => return format!("dim({}, {axis})", self.param(id).name),
            Op::Unary(op, _) => word(op),
            Op::Binary(op, ..) => word(op),
            Op::Compare(op, ..) => word(op),
            Op::Collective(scope, collective, _) => format!("{}_{}", word(scope), word(collective)),
            other => word(other).split('(').take(1).collect(),
        };
        format!("{name} {}", list(op.operands())).trim_end().into()
    }

    fn address_text(&self, address: &Address) -> String {
        let guard = address.guard.map(|guard| format!(" if {guard}")).unwrap_or_default();
        format!("{}[{}{guard}]", self.memory_name(address.memory), address.index)
    }
}

/// The name of an enum's variant, in snake case.
fn word(variant: impl fmt::Debug) -> String {
    let mut word = String::new();
    for letter in format!("{variant:?}").chars() {
        if letter.is_ascii_uppercase() && word.ends_with(char::is_alphanumeric) {
            word.push('_');
        }
        word.push(letter.to_ascii_lowercase());
    }
    word
}

fn list(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
