//! Writes random source kernels, rich in index arithmetic and divergence, whose results are
//! specified: they have no races, and their barriers are under uniform control flow.

mod expressions;
mod memory;
mod statements;

use fastrand::Rng;
use gridloom_ir::{
    Access, AtomicOp, BinaryOp, Builder, Constant, GridQuery, Label, Op, ParamId, ParamKind,
    Scalar, Value, Variable,
};

use self::memory::Array;
use super::case::{Case, Grid, pick};

const INTEGERS: [Scalar; 12] = {
    use Scalar::{I8, I16, I32, I64, U8, U16, U32, U64};
    [U64, U64, U64, U32, U32, U32, I32, I64, I16, U16, I8, U8]
};

/// The items that agree on a value, or that reach a statement together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Item,
    Subgroup,
    Group,
}

/// What a program is rich in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Style {
    #[default]
    Mixed,
    /// Long rows, and indices that are linear in the ids, which become vector accesses on a CPU.
    Linear,
}

#[derive(Default)]
struct Author {
    style: Style,
    rng: Rng,
    b: Builder,
    arguments: Vec<Vec<Constant>>,
    rank: u8,
    cooperates: bool,
    uses_floats: bool,
    may_fault: bool,

    /// What is in scope.
    values: Vec<(Value, Level)>,
    variables: Vec<(Variable, Level)>,
    labels: Vec<(Label, Level)>,

    /// Nothing writes these.
    inputs: Vec<Array>,
    /// Each item has one of its own.
    private: Vec<Array>,
    /// Each group has one of its own, with an element for each item.
    tiles: Vec<Array>,
    /// Each item has one element.
    outputs: Vec<Array>,
    /// All items update these, with an operation whose order does not matter.
    tallies: Vec<(Array, AtomicOp)>,
}

pub fn write(seed: u64, style: Style) -> Case {
    let mut rng = Rng::with_seed(seed);
    let (cooperates, uses_floats, may_fault) = (rng.bool(), rng.u8(..4) == 0, rng.u8(..3) == 0);
    let grid = match style {
        Style::Mixed => Grid::random(&mut rng, cooperates),
        Style::Linear => Grid::with_long_rows(&mut rng, cooperates),
    };
    let (b, rank) = (Builder::new("random"), grid.range.len() as u8);
    let mut author =
        Author { style, rng, b, rank, cooperates, uses_floats, may_fault, ..Author::default() };
    if author.one_in(4) {
        author.b.kernel_mut().required_group = Some(grid.group.clone());
    }
    author.declare_scalars();
    author.declare_arrays(&grid);
    let control = if cooperates { Level::Group } else { Level::Item };
    (0..12).for_each(|_| author.statement(control, 3));
    for (variable, _) in author.variables.clone() {
        let value = author.b.get(variable);
        author.record(value);
    }
    Case { kernel: author.b.finish(), grid, arguments: author.arguments }
}

impl Author {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        pick(&mut self.rng, choices)
    }

    fn one_in(&mut self, times: u8) -> bool {
        self.rng.u8(..times) == 0
    }

    fn level_up_to(&mut self, most: Level) -> Level {
        self.pick(&[Level::Item, Level::Item, Level::Subgroup, Level::Group, Level::Group])
            .min(most)
    }

    fn param(&mut self, name: &str, kind: ParamKind, elements: Vec<Constant>) -> ParamId {
        self.arguments.push(elements);
        self.b.param(name, kind)
    }

    fn buffer(&mut self, name: &str, access: Access, elements: Vec<Constant>) -> ParamId {
        let (element, windowed) = (elements[0].scalar().into(), self.one_in(3));
        self.param(name, ParamKind::Buffer { element, access, rank: None, windowed }, elements)
    }

    fn declare_scalars(&mut self) {
        for _ in 0..2 {
            let scalar = self.number_type();
            let argument = self.number(scalar);
            let id = self.param("n", ParamKind::Value(scalar.into()), vec![argument]);
            self.values.push((self.b.define(scalar, Op::Param(id, 0)), Level::Group));
        }
        for scalar in [Scalar::U32, Scalar::U64, Scalar::Bool] {
            self.variables.push((self.b.variable(scalar), Level::Item));
        }
        self.variables.push((self.b.variable(Scalar::I32), Level::Group));
    }

    /// Counts in row-major order through `extents`, by one kind of id.
    fn position(&mut self, id: GridQuery, extents: &[usize]) -> Value {
        let b = &mut self.b;
        (0..).zip(extents).fold(b.constant(0u64), |before, (axis, &extent)| {
            let mut along = b.define(Scalar::U64, Op::Grid(id, axis));
            if id == GridQuery::GlobalId {
                let first = b.define(Scalar::U64, Op::Grid(GridQuery::Offset, axis));
                along = b.binary(BinaryOp::Sub, along, first);
            }
            let rows = b.binary_with(BinaryOp::Mul, before, extent as i128);
            b.binary(BinaryOp::Add, rows, along)
        })
    }
}
