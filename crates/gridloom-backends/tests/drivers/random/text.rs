//! A case as text, which can be stored and read back whatever becomes of the generator.
//!
//! The notation is prefix: a variant's name and then its fields, such as `Let %3 Binary Add %1 %2`.
//! Lists are in brackets, and `-` is `None`. It covers what a random source kernel can hold.

use std::panic::Location;

use gridloom_ir::*;

use smallvec::SmallVec;

use super::case::{Case, Grid};

pub fn write(case: &Case) -> String {
    let mut out = Writer::default();
    case.write(&mut out);
    out.text.trim_start().to_owned() + "\n"
}

/// Panics at the first word that does not fit.
pub fn read(text: &str) -> Case {
    let mut words = Reader(text);
    let case = words.read();
    assert_eq!(words.0.trim(), "", "there is text after the case");
    case
}

#[derive(Default)]
struct Writer {
    text: String,
    depth: usize,
}

impl Writer {
    fn word(&mut self, word: impl ToString) {
        if !self.text.ends_with([' ', '\n']) {
            self.text.push(' ');
        }
        self.text += &word.to_string();
    }

    fn new_line(&mut self) {
        self.text += &format!("\n{}", "  ".repeat(self.depth));
    }
}

struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn word(&mut self) -> &'a str {
        let rest = self.0.trim_start();
        let end = match rest.strip_prefix('"') {
            Some(quoted) => quoted.find('"').expect("a string has no end") + 2,
            None => rest.find(char::is_whitespace).unwrap_or(rest.len()),
        };
        assert!(end > 0, "the case is cut short");
        self.0 = &rest[end..];
        &rest[..end]
    }

    /// Takes the next word if it is this one.
    fn skip(&mut self, word: &str) -> bool {
        Reader(self.0).word() == word && self.word() == word
    }

    fn expect(&mut self, word: &str) {
        assert_eq!(self.word(), word);
    }

    fn read<T: Text>(&mut self) -> T {
        T::read(self)
    }
}

trait Text: Sized {
    /// Whether a list of these has a line for each.
    const TAKES_A_LINE: bool = false;

    fn write(&self, out: &mut Writer);

    fn read(words: &mut Reader<'_>) -> Self;
}

/// Types that are one word: how each is spelled, and how the rest of the word after a prefix is read.
macro_rules! words {
    ($($ty:ty: $prefix:literal, $inner:expr, $wrap:expr;)*) => {$(
        impl Text for $ty {
            fn write(&self, out: &mut Writer) {
                let inner: fn(&Self) -> _ = $inner;
                out.word(format!("{}{}", $prefix, inner(self)));
            }

            fn read(words: &mut Reader<'_>) -> Self {
                let word = words.word();
                let parsed = word.strip_prefix($prefix).and_then(|rest| rest.parse().ok());
                parsed.map($wrap).unwrap_or_else(|| panic!("`{word}` is no {}", stringify!($ty)))
            }
        }
    )*};
}

words! {
    bool: "", |it| *it, |it| it;
    u8: "", |it| *it, |it| it;
    u32: "", |it| *it, |it| it;
    u64: "", |it| *it, |it| it;
    usize: "", |it| *it, |it| it;
    String: "", |it| format!("\"{it}\""), |it: String| it.trim_matches('"').to_owned();
    Value: "%", |it| it.0, Value;
    Variable: "$", |it| it.0, Variable;
    Label: "'", |it| it.0, Label;
    ParamId: "p", |it| it.0, ParamId;
    RegionId: "r", |it| it.0, RegionId;
    SiteId: "s", |it| it.0, SiteId;
}

macro_rules! enums {
    ($($ty:ident $($line:literal)? {
        $($variant:ident $(($($item:ident),*))? $({$($field:ident),*})?),*
    })*) => {$(
        impl Text for $ty {
            $(const TAKES_A_LINE: bool = $line;)?

            #[allow(unreachable_patterns)]
            fn write(&self, out: &mut Writer) {
                match self {
                    $(Self::$variant $(($($item),*))? $({$($field),*})? => {
                        out.word(stringify!($variant));
                        $($($item.write(out);)*)?
                        $($($field.write(out);)*)?
                    })*
                    other => panic!("{other:?} has no notation yet"),
                }
            }

            fn read(words: &mut Reader<'_>) -> Self {
                match words.word() {
                    $(stringify!($variant) => {
                        $($(let $item = words.read();)*)?
                        Self::$variant $(($($item),*))? $({$($field: words.read()),*})?
                    })*
                    other => panic!("`{other}` is no {}", stringify!($ty)),
                }
            }
        }
    )*};
}

enums! {
    Scalar { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64 }
    Type { Scalar(scalar), Array(element, length) }
    Access { Read, ReadWrite, Disjoint }
    ParamKind { Value(ty), Buffer { element, access, rank, windowed }, Local { element } }
    Space { Local, Private, Constant(bits) }
    SiteKind { Index(name), NegativeIndex(name), Assertion(message) }
    Memory { Param(id), Region(id) }
    UnaryOp {
        Neg, Not, Abs, CountOnes, LeadingZeros, TrailingZeros, Sqrt, Floor, Ceil, Trunc, Round,
        RoundTiesEven
    }
    BinaryOp {
        Add, Sub, Mul, MulHigh, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max, Minimum, Maximum,
        CopySign
    }
    CompareOp { Eq, Ne, Lt, Le }
    AtomicOp { Load, Swap, Add, Sub, Min, Max, And, Or, Xor }
    Scope { Group, Subgroup }
    Collective { Reduce(op), InclusiveScan(op), ExclusiveScan(op) }
    GridQuery { GlobalId, LocalId, GroupId, LocalSize, GroupCount, Range, Offset }
    SubgroupQuery { LaneId, Id, Size, Count }
    Op {
        Constant(constant), Param(id, offset), Get(variable), Unary(op, a), Binary(op, a, b),
        Compare(op, a, b), MulAdd(a, b, c), Select(condition, a, b), Cast(a), Bitcast(a),
        Load(address), Atomic(op, address, a), CompareExchange(address, old, new),
        Collective(scope, collective, a), Broadcast(a, item), Shuffle(a, lane), Ballot(vote),
        Grid(query, axis), InRange, ItemNumber, Subgroup(query), Len(id), Dim(id, axis)
    }
    Stmt true {
        Let(value, op), Set(variable, value), Store(address, value),
        If { condition, then, otherwise }, Scope { label, body }, Loop { label, body },
        For { label, counter, start, end, step, unroll, body }, Break(label), Barrier,
        Check { holds, site, details }
    }
}

/// A struct that takes a line writes its fields in order. A `named` one gives each field a line.
macro_rules! structs {
    ($($ty:ident (line: $line:literal, named: $named:literal) {
        $($field:ident),* $(; $other:ident: $default:expr)?
    })*) => {$(
        impl Text for $ty {
            const TAKES_A_LINE: bool = $line;

            fn write(&self, out: &mut Writer) {
                $(
                    if $named {
                        out.new_line();
                        out.word(stringify!($field));
                    }
                    self.$field.write(out);
                )*
            }

            fn read(words: &mut Reader<'_>) -> Self {
                $(
                    if $named {
                        words.expect(stringify!($field));
                    }
                    let $field = words.read();
                )*
                Self { $($field,)* $($other: $default)? }
            }
        }
    )*};
}

structs! {
    Address (line: false, named: false) { memory, index, guard, site }
    Param (line: true, named: false) { name, kind; hidden: None }
    Region (line: true, named: false) { name, ty, space }
    Site (line: true, named: false) { kind; at: Location::caller().into() }
    Argument (line: true, named: false) { len, scalar, cycle }
    Grid (line: false, named: true) { range, group, offset, padded, split }
    Kernel (line: false, named: true) {
        name, params, regions, sites, values, variables, labels, required_group, fast_math, body
    }
}

impl Text for Constant {
    fn write(&self, out: &mut Writer) {
        self.scalar().write(out);
        self.bits().write(out);
    }

    fn read(words: &mut Reader<'_>) -> Self {
        Self::from_bits(words.read(), words.read())
    }
}

impl<T: Text> Text for Box<T> {
    fn write(&self, out: &mut Writer) {
        T::write(self, out);
    }

    fn read(words: &mut Reader<'_>) -> Self {
        Self::new(words.read())
    }
}

/// The details of a check: two values, or none.
impl Text for SmallVec<[Value; 2]> {
    fn write(&self, out: &mut Writer) {
        if self.is_empty() {
            out.word("-");
        }
        self.iter().for_each(|value| value.write(out));
    }

    fn read(words: &mut Reader<'_>) -> Self {
        if words.skip("-") { Self::new() } else { [words.read(), words.read()].into() }
    }
}

impl<T: Text> Text for Option<T> {
    fn write(&self, out: &mut Writer) {
        match self {
            Some(inner) => inner.write(out),
            None => out.word("-"),
        }
    }

    fn read(words: &mut Reader<'_>) -> Self {
        (!words.skip("-")).then(|| words.read())
    }
}

impl<T: Text> Text for Vec<T> {
    fn write(&self, out: &mut Writer) {
        out.word("[");
        out.depth += 1;
        for (position, item) in self.iter().enumerate() {
            if T::TAKES_A_LINE || position % 24 == 23 {
                out.new_line();
            }
            item.write(out);
        }
        out.depth -= 1;
        if T::TAKES_A_LINE && !self.is_empty() {
            out.new_line();
        }
        out.word("]");
    }

    fn read(words: &mut Reader<'_>) -> Self {
        words.expect("[");
        std::iter::from_fn(|| (!words.skip("]")).then(|| words.read())).collect()
    }
}

/// An argument's elements: the bit patterns of `cycle`, repeated up to `len`.
struct Argument {
    len: usize,
    scalar: Scalar,
    cycle: Vec<u64>,
}

impl Text for Case {
    fn write(&self, out: &mut Writer) {
        let shorten = |elements: &Vec<Constant>| {
            let len = elements.len();
            let period = (1..len).find(|&n| elements[n..] == elements[..len - n]).unwrap_or(len);
            let cycle = elements[..period].iter().map(|element| element.bits()).collect();
            Argument { len, scalar: elements[0].scalar(), cycle }
        };
        self.grid.write(out);
        self.kernel.write(out);
        out.new_line();
        out.word("arguments");
        Vec::from_iter(self.arguments.iter().map(shorten)).write(out);
    }

    fn read(words: &mut Reader<'_>) -> Self {
        let expand = |Argument { len, scalar, cycle }| {
            cycle.iter().cycle().take(len).map(|&bits| Constant::from_bits(scalar, bits)).collect()
        };
        let (grid, kernel) = (words.read(), words.read());
        words.expect("arguments");
        Self { kernel, grid, arguments: Vec::read(words).into_iter().map(expand).collect() }
    }
}

#[test]
fn a_case_reads_back_as_it_was_written() {
    for seed in 0..40 {
        let case = super::author::write(seed, super::Style::Mixed);
        let mut copy = read(&write(&case));
        // The text leaves out where in the generator each check was made.
        copy.kernel.sites.iter_mut().zip(&case.kernel.sites).for_each(|(a, b)| a.at = b.at);
        assert!(copy == case, "seed {seed}");
    }
}
