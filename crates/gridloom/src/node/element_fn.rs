//! A device function as an element-wise operation, with what the fuser needs to know about it.

use std::any::TypeId;
use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use gridloom_ir::{BinaryOp, Builder, Kernel, Op, ParamKind, Site, Stmt, UnaryOp, Value, walk};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::element_type::ElementType;
use crate::Result;
use crate::lang::Function;

/// The cost of reading one element from memory, in additions.
pub(crate) const LOAD_COST: u32 = 8;
const MATHS_COST: u32 = 10;
const LOOP_COST: u32 = 256;

#[derive(Clone, Copy)]
pub(crate) struct Operation {
    /// Each function has one address for the life of the process.
    pub(crate) function: &'static Function,
    /// A guess at the time that one call takes, in additions.
    pub(crate) cost: u32,
    /// How much code a call is, in statements.
    pub(crate) size: u32,
    pub(crate) can_fault: bool,
    /// Whether a fault could point into gridloom's own source, which would tell a user nothing.
    pub(crate) faults_in_library: bool,
}

type Operations = FxHashMap<TypeId, Operation>;

/// What the process has studied.
static KNOWN: Mutex<Operations> = Mutex::new(Operations::with_hasher(FxBuildHasher));

thread_local! {
    /// What this thread has met, so that it takes no lock.
    static MET: RefCell<Operations> = const { RefCell::new(Operations::with_hasher(FxBuildHasher)) };
}

impl Operation {
    /// Traces `function` the first time that this thread meets it.
    #[inline]
    pub(crate) fn of(
        function: &Function,
        inputs: impl Iterator<Item = ElementType>,
    ) -> Result<Self> {
        // The table is gone while a thread's destructors run, which is merely slower.
        match MET.try_with(|met| met.borrow().get(&function.id).copied()) {
            Ok(Some(met)) => Ok(met),
            _ => Self::meet(function, inputs),
        }
    }

    #[cold]
    fn meet(function: &Function, inputs: impl Iterator<Item = ElementType>) -> Result<Self> {
        let kernel = trace(*function, inputs)?;
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let study = || Self::study(Box::leak(Box::new(*function)), &kernel);
        let operation = *known.entry(function.id).or_insert_with(study);
        MET.try_with(|met| met.borrow_mut().insert(function.id, operation)).ok();
        Ok(operation)
    }

    /// Every place in it that can fault.
    pub(crate) fn sites(&self, inputs: impl Iterator<Item = ElementType>) -> Result<Vec<Site>> {
        let (kernel, mut sites) = (trace(*self.function, inputs)?, Vec::new());
        walk(&kernel.body, &mut |statement| {
            if let Stmt::Check { site, .. } = *statement
                && !sites.contains(kernel.site(site))
            {
                sites.push(kernel.site(site).clone());
            }
        });
        Ok(sites)
    }

    fn study(function: &'static Function, kernel: &Kernel) -> Self {
        let mut operation =
            Self { function, cost: 0, size: 0, can_fault: false, faults_in_library: false };
        walk(&kernel.body, &mut |statement| {
            let cost = cost_of(statement);
            operation.cost += cost;
            operation.size += cost.min(1);
            if let Stmt::Check { site, .. } = statement {
                operation.can_fault = true;
                operation.faults_in_library |= is_in_library(kernel.site(*site));
            }
        });
        operation
    }
}

fn trace(function: Function, inputs: impl Iterator<Item = ElementType>) -> Result<Kernel> {
    let mut builder = Builder::new(function.name);
    let mut leaves: Vec<Value> = Vec::new();
    for layout in inputs.map(ElementType::layout) {
        let param = builder.param("input", ParamKind::Value(layout.clone()));
        for leaf in layout.leaves() {
            leaves.push(builder.define(leaf.scalar, Op::Param(param, leaf.offset)));
        }
    }
    (function.inline)(&mut builder, &leaves)?;
    Ok(builder.finish())
}

pub(crate) fn is_in_library(site: &Site) -> bool {
    let sources = Path::new(file!()).ancestors().nth(2);
    sources.is_some_and(|sources| Path::new(site.at.file).starts_with(sources))
}

fn cost_of(statement: &Stmt) -> u32 {
    use BinaryOp::{Atan2, Div, Hypot, Pow, Rem};
    use UnaryOp::{Abs, Ceil, Floor, Neg, Not, Round, RoundTiesEven, Sqrt, Trunc};
    match statement {
        Stmt::Let(_, Op::Constant(_) | Op::Param(..) | Op::Get(_)) => 0,
        Stmt::Set(..) | Stmt::Scope { .. } | Stmt::Break(_) | Stmt::Mark(_) => 0,
        Stmt::Let(
            _,
            Op::Unary(Neg | Not | Abs | Floor | Ceil | Trunc | Round | RoundTiesEven, _),
        ) => 1,
        Stmt::Let(_, Op::Unary(Sqrt, _) | Op::Binary(Div | Rem, ..)) => MATHS_COST / 2,
        Stmt::Let(_, Op::Unary(..) | Op::Binary(Pow | Atan2 | Hypot, ..)) => MATHS_COST,
        Stmt::Loop { .. } | Stmt::For { .. } => LOOP_COST,
        _ => 1,
    }
}

impl PartialEq for Operation {
    fn eq(&self, other: &Self) -> bool {
        self.function.id == other.function.id
    }
}

impl Eq for Operation {}

impl Hash for Operation {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.function.id.hash(state);
    }
}
