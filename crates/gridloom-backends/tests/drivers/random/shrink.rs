//! Cuts a failing case down until it can be read.

use std::ops::Range;
use std::time::{Duration, Instant};

use gridloom_ir::analysis::{Stage, check_uniformity, verify};
use gridloom_ir::{Block, Constant, Kernel, Op, Stmt, simplify, walk};

use super::case::Case;

/// Applies each cut after which the case is well formed and `still_fails`, until `time` is up.
///
/// A driver takes long over each try, so the largest cuts come first, and the simplifier removes
/// whatever a cut leaves unused.
pub fn shrink(mut case: Case, time: Duration, mut still_fails: impl FnMut(&Case) -> bool) -> Case {
    let deadline = Instant::now() + time;
    let mut try_cut = |case: &mut Case, cut: &dyn Fn(&mut Case)| {
        if Instant::now() > deadline {
            return false;
        }
        let mut smaller = case.clone();
        cut(&mut smaller);
        if smaller == *case || !is_well_formed(&smaller.kernel) {
            return false;
        }
        simplify(&mut smaller.kernel);
        let is_kept = smaller != *case && still_fails(&smaller);
        if is_kept {
            *case = smaller;
        }
        is_kept
    };
    // Drivers' bugs seldom depend on the data.
    [4, 32].into_iter().any(|period| try_cut(&mut case, &|case| repeat_arguments(case, period)));

    let mut run = count(&case.kernel.body);
    while run > 1 {
        run = run.min(count(&case.kernel.body)).div_ceil(2);
        let mut end = count(&case.kernel.body);
        while end > 0 {
            let span = end.saturating_sub(run)..end;
            try_cut(&mut case, &|case| remove_effects(&mut case.kernel.body, &span, &mut 0));
            end = span.start.min(count(&case.kernel.body));
        }
    }
    let mut progress = true;
    while std::mem::take(&mut progress) {
        let mut position = 0;
        while let Some(statement) = statement_at(&mut case, position) {
            let mut cuts = replacements(&case.kernel, &statement).into_iter();
            if cuts.any(|cut| try_cut(&mut case, &|case| replace(case, position, cut.clone()))) {
                progress = true;
            } else {
                position += 1;
            }
        }
    }
    case
}

fn is_well_formed(kernel: &Kernel) -> bool {
    verify(kernel, Stage::Source).is_ok() && check_uniformity(kernel).is_ok()
}

fn count(block: &[Stmt]) -> usize {
    let mut count = 0;
    walk(block, &mut |_| count += 1);
    count
}

/// Makes each argument repeat its first `period` elements, which takes little room to store.
fn repeat_arguments(case: &mut Case, period: usize) {
    for elements in &mut case.arguments {
        (period..elements.len()).for_each(|at| elements[at] = elements[at - period]);
    }
}

/// Removes the statements that lie wholly in `span`, but for those that define a value. Positions
/// count in program order, and `position` is that of the block's start.
fn remove_effects(block: &mut Block, span: &Range<usize>, position: &mut usize) {
    block.retain_mut(|statement| {
        let (start, end) = (*position, *position + count(std::slice::from_ref(statement)));
        *position += 1;
        statement.blocks_mut().for_each(|inner| remove_effects(inner, span, position));
        matches!(statement, Stmt::Let(..)) || start < span.start || span.end < end
    });
}

fn replace(case: &mut Case, mut position: usize, replacement: Block) {
    let (block, at) = nth(&mut case.kernel.body, &mut position).expect("the statement is there");
    block.splice(at..=at, replacement);
}

fn statement_at(case: &mut Case, mut position: usize) -> Option<Stmt> {
    nth(&mut case.kernel.body, &mut position).map(|(block, at)| block[at].clone())
}

/// The block and the place in it of a statement. They count from the end, so that uses are cut
/// before what they use, and each comes before those inside it.
fn nth<'a>(block: &'a mut Block, position: &mut usize) -> Option<(&'a mut Block, usize)> {
    for at in (0..block.len()).rev() {
        let size = count(&block[at..=at]);
        if *position >= size {
            *position -= size;
        } else if *position == 0 {
            return Some((block, at));
        } else {
            *position -= 1;
            return block[at].blocks_mut().find_map(|inner| nth(inner, position));
        }
    }
    None
}

fn replacements(kernel: &Kernel, statement: &Stmt) -> Vec<Block> {
    let mut all = vec![Block::new()];
    match *statement {
        Stmt::Let(_, Op::Constant(_) | Op::Len(_)) => {}
        Stmt::Let(value, _) => {
            all.push(vec![Stmt::Let(value, Op::Constant(Constant::of(kernel.type_of(value), 1)))]);
            let operands = statement.operands().into_iter();
            all.extend(operands.map(|operand| vec![Stmt::Let(value, Op::Cast(operand))]));
        }
        _ => all.extend(statement.blocks().cloned()),
    }
    all
}
