//! Internal to gridloom: compiles lowered kernels to machine code for the CPU device.
//!
//! Consecutive items of a row run as the lanes of one or more vectors, and are called a *strip*.
//! Where vectors would not pay, a strip is one item, and its code is scalar.
//!
//! A [`Program`] holds a kernel as a `tree`. The first launch of each `shape` compiles that to a
//! routine, by the passes that `translate` and `compile` list. Each form between them can be printed.
//!
//! Results do not depend on the instruction set or on the width of a strip, but for the payload of
//! a NaN and the order in which items race.

#[cfg(target_arch = "aarch64")]
mod aarch64;
mod allocate;
mod assemble;
mod executable;
mod inspect;
mod isa;
mod machine;
mod prepare;
mod program;
mod routine;
mod runtime;
mod shape;
mod target;
#[cfg(test)]
mod tests;
mod tree;
mod vectorise;
#[cfg(target_arch = "x86_64")]
mod x86;

use gridloom_ir::{Constant, Kernel, ParamId, Scalar};

use self::executable::Executable;
pub use self::executable::check_executable_memory;
use self::inspect::Listing;
pub use self::isa::Isa;
use self::machine::Function;
pub use self::program::{Job, Launch, Program, Running};
use self::routine::{Interface, Routine};
pub use self::shape::SUBGROUP_WIDTH;
use self::shape::Shape;
use self::target::Target;
use self::tree::regions::{self, Regions};
use self::tree::{Memories, Tree, interleave};
use self::vectorise::Plan;

/// Why a kernel has no code.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system gives no memory that can be executed.
    #[error("the system refuses executable memory: {0}")]
    Refused(#[from] region::Error),
    /// The instruction set cannot express the code, which is a bug in this crate.
    #[error("cannot encode {0}")]
    Encoding(String),
}

type Result<T> = std::result::Result<T, Error>;

/// What the passes know besides the tree.
#[derive(Clone, Copy)]
struct Context<'a> {
    /// Without its body.
    kernel: &'a Kernel,
    memories: &'a Memories,
    shape: &'a Shape,
    target: &'static dyn Target,
    /// The integer at an offset in an argument, if it is small enough to be a vector stride. Asking
    /// specialises the routine, which then serves only the launches that give the same answer.
    specialised_argument: &'a dyn Fn(ParamId, usize, Scalar) -> Option<Constant>,
}

/// Runs the passes from a tree to machine code. Also gives the width of each region's strips.
fn translate(
    context: &Context<'_>,
    tree: &Tree,
    listing: &mut Listing<'_>,
) -> (Function, Interface, Vec<usize>) {
    let Regions { mut regions, memories, next } = regions::split(context, tree);
    let context = &Context { memories: &memories, ..*context };
    let group = context.shape.group().filter(|_| regions.len() > 1);
    regions.iter_mut().for_each(|region| interleave::run(&mut region.tree, &memories, group));
    let plans: Vec<_> = regions.into_iter().map(|region| Plan::new(context, region)).collect();
    for (number, Plan { region, forms, lanes }) in plans.iter().enumerate() {
        listing
            .add(format_args!("region {number}, in strips of {lanes}"), || region.tree.text(forms));
    }

    let (mut function, interface) = vectorise::generate(context, &plans, next);
    machine::tidy::run(&mut function);
    listing.add(format_args!("before register allocation"), || function.to_string());
    (function, interface, plans.iter().map(|plan| plan.lanes).collect())
}

/// Runs all the passes that depend on a launch.
fn compile(context: &Context<'_>, tree: &Tree) -> Result<Routine> {
    let mut listing = Listing::new(context);
    let (function, interface, widths) = translate(context, tree, &mut listing);
    let allocation = allocate::run(&function, context.target);
    let (array_bytes, frame_bytes, start) =
        (function.array_bytes, allocation.frame_bytes, allocation.constants.len());
    let (bytes, assembly) =
        assemble::run(&function, allocation, context.target, listing.is_wanted())?;
    listing.add(format_args!("assembly"), || assembly);

    let code = Executable::new(&bytes, start)?;
    listing.save(&code);
    Ok(Routine { code, interface, array_bytes, frame_bytes, lanes: widths[0] })
}
