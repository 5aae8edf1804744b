//! A device function as an element-wise operation, with what the fuser needs to know about it.

use std::any::TypeId;
use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::sync::{Mutex, PoisonError};

use gridloom_ir::{BinaryOp, Builder, Kernel, Op, ParamKind, Site, Stmt, UnaryOp, Value, walk};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::element_type::ElementType;
use crate::Result;
use crate::lang::{Function, MAP_CALLER};

/// The cost of reading one element from memory, in additions.
pub(crate) const LOAD_COST: u32 = 8;
/// The cost of a function such as `cos`.
pub(crate) const MATHS_COST: u32 = 10;
const LOOP_COST: u32 = 256;

#[derive(Clone, Copy)]
pub(crate) struct ElementFn {
    /// Each function has one address for the life of the process.
    pub(crate) function: &'static Function,
    /// A guess at the time that one call takes, in additions.
    pub(crate) cost: u32,
    /// How much code a call is, in statements.
    pub(crate) size: u32,
    pub(crate) can_fault: bool,
    /// Whether it reports some fault at the line that maps it, as `#[track_caller]` asks.
    pub(crate) blames_caller: bool,
}

type ElementFns = FxHashMap<TypeId, ElementFn>;

/// Every function that the process has traced.
static KNOWN: Mutex<ElementFns> = Mutex::new(ElementFns::with_hasher(FxBuildHasher));

thread_local! {
    /// This thread's copy of those that it has used, so that a lookup takes no lock.
    static USED: RefCell<ElementFns> = const { RefCell::new(ElementFns::with_hasher(FxBuildHasher)) };
}

impl ElementFn {
    /// Traces `function` the first time that this thread uses it.
    #[inline]
    pub(crate) fn of(
        function: &Function,
        inputs: impl Iterator<Item = ElementType>,
    ) -> Result<Self> {
        // The table is gone while a thread's destructors run, which is merely slower.
        match USED.try_with(|used| used.borrow().get(&function.id).copied()) {
            Ok(Some(known)) => Ok(known),
            _ => Self::first_use(function, inputs),
        }
    }

    #[cold]
    fn first_use(function: &Function, inputs: impl Iterator<Item = ElementType>) -> Result<Self> {
        let kernel = trace(*function, inputs)?;
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let measure = || Self::measure(Box::leak(Box::new(*function)), &kernel);
        let measured = *known.entry(function.id).or_insert_with(measure);
        USED.try_with(|used| used.borrow_mut().insert(function.id, measured)).ok();
        Ok(measured)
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

    fn measure(function: &'static Function, kernel: &Kernel) -> Self {
        let mut measured =
            Self { function, cost: 0, size: 0, can_fault: false, blames_caller: false };
        walk(&kernel.body, &mut |statement| {
            let cost = cost_of(statement);
            measured.cost += cost;
            measured.size += cost.min(1);
            if let Stmt::Check { site, .. } = statement {
                measured.can_fault = true;
                measured.blames_caller |= kernel.site(*site).at == MAP_CALLER;
            }
        });
        measured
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

impl PartialEq for ElementFn {
    fn eq(&self, other: &Self) -> bool {
        self.function.id == other.function.id
    }
}

impl Eq for ElementFn {}

impl Hash for ElementFn {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.function.id.hash(state);
    }
}
