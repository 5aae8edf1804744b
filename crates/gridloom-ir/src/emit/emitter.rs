//! The state of one translation, and how it names values.

use std::cell::RefCell;

use rustc_hash::FxHashSet;

use super::TranslationUnit;
use super::dialect::Dialect;
use super::text::identifier;
use crate::analysis::{Uniformity, racy_index_loads};
use crate::{Constant, DriverBug, DriverBugs, Kernel, Op, Scalar, Stmt, Value, Variable, walk};

/// Writes one kernel.
///
/// A method that gives an *operand* gives something that needs no parentheses around it.
pub(super) struct Emitter<'a> {
    pub kernel: &'a Kernel,
    pub dialect: &'a dyn Dialect,
    pub bugs: DriverBugs,
    pub has_barrier: bool,
    pub uses_subgroups: bool,
    pub opaque_variables: FxHashSet<Variable>,
    /// The loads that must happen once, because what they give is checked and then relied on.
    pub pinned_loads: FxHashSet<Value>,
    /// Literals are written where they are used.
    constants: Vec<Option<Constant>>,
    /// What the function needs above it, in order of first use.
    definitions: RefCell<Vec<String>>,
    function: String,
    depth: usize,
}

impl<'a> Emitter<'a> {
    pub fn new(kernel: &'a Kernel, dialect: &'a dyn Dialect, bugs: DriverBugs) -> Self {
        let mut constants = vec![None; kernel.values.len()];
        let (mut has_barrier, mut uses_subgroups) = (false, false);
        walk(&kernel.body, &mut |statement| match statement {
            Stmt::Let(value, Op::Constant(constant)) => {
                constants[value.0 as usize] = Some(*constant);
            }
            Stmt::Let(_, Op::Shuffle(..) | Op::Ballot(_)) => uses_subgroups = true,
            Stmt::Barrier => has_barrier = true,
            _ => {}
        });
        let opaque_variables = if bugs.has(DriverBug::DivergentAssignments) {
            Uniformity::of(kernel).divergently_assigned()
        } else {
            FxHashSet::default()
        };
        let (definitions, function) = Default::default();
        Self {
            kernel,
            dialect,
            has_barrier,
            uses_subgroups,
            bugs,
            opaque_variables,
            pinned_loads: racy_index_loads(kernel),
            constants,
            definitions,
            function,
            depth: 0,
        }
    }

    pub fn emit(mut self) -> TranslationUnit {
        let entry = identifier("gridloom", &self.kernel.name);
        if self.uses_subgroups {
            let items = self.kernel.required_group.as_ref().map(|group| group.iter().product());
            self.define_once(self.dialect.subgroup_functions(items));
        }
        self.line(format!("{} {{", self.signature(&entry)));
        self.indented(|emitter| {
            emitter.declare_memory();
            emitter.declare_variables();
            emitter.block(&emitter.kernel.body, None);
        });
        self.line("}");

        let mut text = self.dialect.prelude(self.kernel.fast_math);
        text.extend(self.definitions.into_inner().into_iter().map(|definition| definition + "\n"));
        TranslationUnit {
            entry,
            text: text + "\n" + &self.function,
            uses_subgroups: self.uses_subgroups,
        }
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        self.function.extend(std::iter::repeat_n("    ", self.depth));
        self.function.extend([line.as_ref(), "\n"]);
    }

    pub fn indented(&mut self, write: impl FnOnce(&mut Self)) {
        self.depth += 1;
        write(self);
        self.depth -= 1;
    }

    /// Puts a definition above the function, unless it is there.
    pub fn define_once(&self, definition: String) {
        let mut definitions = self.definitions.borrow_mut();
        if !definitions.contains(&definition) {
            definitions.push(definition);
        }
    }

    pub fn constant(&self, value: Value) -> Option<Constant> {
        self.constants[value.0 as usize]
    }

    /// A value as an operand.
    pub fn value(&self, value: Value) -> String {
        match self.constant(value) {
            Some(known) => self.literal(known),
            // The `int` that C would promote it to.
            None if self.hides_extension(self.kernel.type_of(value)) => {
                format!("(((u8)v{} ^ 128) - 128)", value.0)
            }
            None => format!("v{}", value.0),
        }
    }

    /// An operand as an arm of `?:`, which promotes it, for a result that is bound to a `scalar`.
    pub fn arm(&self, operand: String, scalar: Scalar) -> String {
        if self.hides_extension(scalar) { format!("(u8){operand}") } else { operand }
    }

    fn hides_extension(&self, scalar: Scalar) -> bool {
        scalar == Scalar::I8 && self.bugs.has(DriverBug::ByteExtension)
    }

    /// A value converted by C's rules, as an operand.
    pub fn value_as(&self, value: Value, to: Scalar) -> String {
        match self.constant(value).and_then(Constant::as_integer) {
            Some(integer) if to.is_integer() => self.number(to, integer),
            _ => convert(self.value(value), self.kernel.type_of(value), to),
        }
    }

    /// `number as scalar`, as an operand.
    pub fn number(&self, scalar: Scalar, number: i128) -> String {
        self.literal(Constant::of(scalar, number))
    }

    /// An operand of exactly the constant's type and bits.
    pub fn literal(&self, constant: Constant) -> String {
        let scalar = constant.scalar();
        let long = if scalar.bits() == 64 { self.dialect.long_suffix() } else { "" };
        let literal = match (constant.as_integer(), constant.as_float()) {
            _ if scalar == Scalar::Bool => constant.to_string(),
            (Some(integer), _) if scalar.bits() < 32 => format!("({scalar}){integer}"),
            (Some(integer), _) if !scalar.is_signed() => format!("{integer}U{long}"),
            // C has no negative literals, and the least integer has no positive counterpart.
            (Some(integer), _) if constant == Constant::lowest(scalar) => {
                format!("{}{long} - 1", integer + 1)
            }
            (Some(integer), _) => format!("{integer}{long}"),
            // Rust prints the shortest decimal that reads back as the same float.
            (_, Some(float)) if float.is_finite() && scalar == Scalar::F64 => format!("{float:?}"),
            (_, Some(float)) if float.is_finite() => format!("{:?}f", float as f32),
            _ => self.dialect.bitcast(&format!("{:#x}U{long}", constant.bits()), scalar),
        };
        if literal.starts_with('-') { format!("({literal})") } else { literal }
    }
}

/// An operand converted by C's rules.
pub(super) fn convert(operand: String, from: Scalar, to: Scalar) -> String {
    if from == to { operand } else { format!("({to}){operand}") }
}
