//! Checks the IR's invariants, so that a mistake in building a kernel never reaches a driver.

use crate::{
    Address, AtomicOp, BinaryOp, FaultRecord, Kernel, Label, Memory, Op, ParamId, ParamKind,
    Scalar, Scope, Stmt, UnaryOp, VECTOR_BYTES, Value,
};

/// Which operations a kernel may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Stage {
    Source,
    Lowered,
}

/// A broken invariant.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{rule}, in {statement}")]
pub struct Malformed {
    rule: &'static str,
    statement: String,
}

/// Checks definitions, labels, types, accesses and the operations that `stage` allows.
pub fn verify(kernel: &Kernel, stage: Stage) -> Result<(), Malformed> {
    let values = vec![Visibility::NotYet; kernel.values.len()];
    let labels = vec![Visibility::NotYet; kernel.labels as usize];
    Verifier { kernel, stage, values, labels }.block(&kernel.body)
}

#[derive(Clone, Copy, PartialEq)]
enum Visibility {
    NotYet,
    Visible,
    NoLonger,
}

struct Verifier<'a> {
    kernel: &'a Kernel,
    stage: Stage,
    values: Vec<Visibility>,
    labels: Vec<Visibility>,
}

type Verdict<T = ()> = Result<T, &'static str>;

fn require(holds: bool, rule: &'static str) -> Verdict {
    holds.then_some(()).ok_or(rule)
}

impl Verifier<'_> {
    fn block(&mut self, block: &[Stmt]) -> Result<(), Malformed> {
        for (position, statement) in block.iter().enumerate() {
            self.enter(statement, position + 1 == block.len()).map_err(|rule| {
                let mut flat = statement.clone();
                flat.blocks_mut().for_each(Vec::clear);
                Malformed { rule, statement: format!("{flat:?}") }
            })?;
            statement.blocks().try_for_each(|inner| self.block(inner))?;
            if let Some(Label(label)) = statement.label() {
                self.labels[label as usize] = Visibility::NoLonger;
                self.hide(statement);
            }
        }
        block.iter().for_each(|statement| self.hide(statement));
        Ok(())
    }

    fn hide(&mut self, statement: &Stmt) {
        for value in statement.results() {
            self.values[value.0 as usize] = Visibility::NoLonger;
        }
    }

    fn enter(&mut self, statement: &Stmt, is_last: bool) -> Verdict {
        let visible =
            |table: &[Visibility], id| table.get(id as usize) == Some(&Visibility::Visible);
        let introduce = |table: &mut [Visibility], id| {
            let entry = table.get_mut(id as usize).filter(|entry| **entry == Visibility::NotYet);
            entry.map(|entry| *entry = Visibility::Visible).ok_or("a name is not fresh")
        };
        for Value(value) in statement.operands() {
            require(visible(&self.values, value), "a value is used outside its scope")?;
        }
        statement.results().iter().try_for_each(|value| introduce(&mut self.values, value.0))?;
        if let Some(Label(label)) = statement.label() {
            introduce(&mut self.labels, label)?;
        }
        if let Stmt::Break(Label(label)) = *statement {
            require(visible(&self.labels, label), "a break is outside its label")?;
            require(is_last, "a break is not last in its block")?;
        }
        if let Some((address, _)) = statement.access(self.kernel) {
            let loads = matches!(statement, Stmt::Let(_, Op::Load(_)) | Stmt::LoadVector(..));
            self.address(address, !loads)?;
        }
        require(self.is_well_typed(statement)?, "types do not match")?;
        require(self.suits_stage(statement), "an operation belongs to the other stage")
    }

    fn param(&self, id: ParamId) -> Verdict<&ParamKind> {
        self.kernel.params.get(id.0 as usize).map(|param| &param.kind).ok_or("no such parameter")
    }

    fn address(&self, address: Address, writes: bool) -> Verdict {
        let is_memory = match address.memory {
            Memory::Param(id) => !matches!(self.param(id)?, ParamKind::Value(_)),
            Memory::Region(id) => (id.0 as usize) < self.kernel.regions.len(),
        };
        require(is_memory, "no such memory")?;
        require(!writes || !self.kernel.is_read_only(address.memory), "memory is read-only")?;
        let index = self.kernel.type_of(address.index);
        require(matches!(index, Scalar::U32 | Scalar::U64), "an index is not a u32 or a u64")?;
        require(self.all_are(Scalar::Bool, address.guard), "a guard is not a bool")
    }

    fn all_are(&self, ty: Scalar, values: impl IntoIterator<Item = Value>) -> bool {
        values.into_iter().all(|value| self.kernel.type_of(value) == ty)
    }

    fn is_well_typed(&self, statement: &Stmt) -> Verdict<bool> {
        let kernel = self.kernel;
        Ok(match *statement {
            Stmt::Let(value, op) => self.gives(op, kernel.type_of(value))?,
            Stmt::Set(variable, value) => self.gives(Op::Get(variable), kernel.type_of(value))?,
            Stmt::LoadVector(ref values, _) | Stmt::StoreVector(_, ref values) => {
                require(matches!(values.len(), 2 | 4 | 8 | 16), "no vector has this length")?;
                let ty = kernel.type_of(values[0]);
                ty.size() * values.len() <= VECTOR_BYTES && self.all_are(ty, values.iter().copied())
            }
            Stmt::If { condition, .. } => self.all_are(Scalar::Bool, [condition]),
            Stmt::For { counter, start, end, step, .. } => {
                let ty = kernel.type_of(counter);
                ty.is_integer() && self.all_are(ty, [start, end, step])
            }
            Stmt::Check { holds, site, ref details } => {
                require((site.0 as usize) < kernel.sites.len(), "no such site")?;
                self.all_are(Scalar::Bool, [holds])
                    && details.len() <= FaultRecord::MAX_DETAILS
                    && self.all_are(Scalar::U64, details.iter().copied())
            }
            _ => true,
        })
    }

    /// Whether an operation suits its operands and has a result of type `ty`.
    fn gives(&self, op: Op, ty: Scalar) -> Verdict<bool> {
        let type_of = |value| self.kernel.type_of(value);
        let closed = self.all_are(ty, op.operands());
        Ok(match op {
            Op::Constant(constant) => constant.scalar() == ty,
            Op::Param(id, offset) => matches!(self.param(id)?, ParamKind::Value(whole)
                if offset % ty.size() == 0 && offset + ty.size() <= whole.size()),
            Op::Get(variable) => self.kernel.variables.get(variable.0 as usize) == Some(&ty),
            Op::Unary(op, _) => closed && unary_takes(op, ty),
            Op::Collective(_, collective, _) => closed && binary_takes(collective.operator(), ty),
            Op::Binary(op, ..) => closed && binary_takes(op, ty),
            Op::Compare(_, a, b) => ty == Scalar::Bool && type_of(a) == type_of(b),
            Op::MulAdd(..) | Op::FastMulAdd(..) => closed && ty.is_float(),
            Op::Select(test, a, b) => type_of(test) == Scalar::Bool && self.all_are(ty, [a, b]),
            Op::Cast(_) | Op::Load(_) => true,
            Op::Bitcast(a) => ty != Scalar::Bool && type_of(a).size() == ty.size(),
            Op::Atomic(op, _, a) => {
                let bitwise = matches!(op, AtomicOp::And | AtomicOp::Or | AtomicOp::Xor);
                ty.size() >= 4 && type_of(a) == ty && !(bitwise && ty.is_float())
            }
            Op::CompareExchange(_, a, b) => ty.size() >= 4 && self.all_are(ty, [a, b]),
            Op::Broadcast(a, from) => type_of(a) == ty && type_of(from) == Scalar::U64,
            Op::Shuffle(a, from) => type_of(a) == ty && type_of(from) == Scalar::U32,
            Op::Ballot(a) => ty == Scalar::U64 && type_of(a) == Scalar::Bool,
            Op::InRange => ty == Scalar::Bool,
            Op::ItemNumber => ty == Scalar::U64,
            Op::Grid(..) | Op::Subgroup(_) | Op::Native(..) => ty == Scalar::U64,
            Op::Len(id) => ty == Scalar::U64 && !matches!(self.param(id)?, ParamKind::Value(_)),
            Op::Dim(id, axis) => {
                ty == Scalar::U64
                    && matches!(*self.param(id)?, ParamKind::Buffer { rank: Some(rank), .. } if axis < rank)
            }
        })
    }

    fn suits_stage(&self, statement: &Stmt) -> bool {
        let source_only = match *statement {
            Stmt::Let(_, Op::Native(..)) => return self.stage == Stage::Lowered,
            Stmt::Let(value, Op::Shuffle(..)) => self.kernel.type_of(value) != Scalar::U32,
            Stmt::Let(
                _,
                Op::Grid(..) | Op::InRange | Op::ItemNumber | Op::Len(_) | Op::Dim(..),
            )
            | Stmt::Let(_, Op::Subgroup(_) | Op::Collective(Scope::Subgroup, ..))
            | Stmt::Let(_, Op::FastMulAdd(..))
            | Stmt::Mark(_)
            | Stmt::Check { .. } => true,
            _ => false,
        };
        !source_only || self.stage == Stage::Source
    }
}

fn unary_takes(op: UnaryOp, ty: Scalar) -> bool {
    match op {
        UnaryOp::Neg => ty != Scalar::Bool,
        UnaryOp::Not => !ty.is_float(),
        UnaryOp::Abs => ty.is_float() || ty.is_signed(),
        UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros => ty.is_integer(),
        UnaryOp::HalfToSingle | UnaryOp::SingleToHalf => ty == Scalar::U32,
        _ => ty.is_float(),
    }
}

fn binary_takes(op: BinaryOp, ty: Scalar) -> bool {
    use BinaryOp::*;
    match op {
        Add | Sub | Mul | Div | Rem => ty != Scalar::Bool,
        Min | Max => true,
        MulHigh => matches!(ty, Scalar::U32 | Scalar::U64),
        And | Or | Xor => !ty.is_float(),
        Shl | Shr => ty.is_integer(),
        Minimum | Maximum | CopySign | Pow | Atan2 | Hypot => ty.is_float(),
    }
}
