//! Cuts a failing case down until it can be read.

use gridloom_ir::analysis::{Stage, check_uniformity, verify};
use gridloom_ir::{Block, Constant, Kernel, Op, Stmt};

use super::case::Case;

/// Applies each cut after which the case is well formed and `still_fails`.
pub fn shrink(mut case: Case, mut still_fails: impl FnMut(&Case) -> bool) -> Case {
    // A driver takes long over each trial, so whole runs of statements go first.
    for run in [256, 64, 16, 4] {
        let mut position = 0;
        while statement_at(&mut case, position).is_some() {
            let (smaller, kept) = without_run(&case, position, run);
            if kept < run && still_fails(&smaller) {
                (case, position) = (smaller, position + kept);
            } else {
                position += run;
            }
        }
    }
    let mut progress = true;
    while std::mem::take(&mut progress) {
        let mut position = 0;
        while let Some(statement) = statement_at(&mut case, position) {
            let cuts = replacements(&case.kernel, &statement).into_iter();
            match cuts.filter_map(|cut| replaced(&case, position, cut)).find(&mut still_fails) {
                Some(smaller) => (case, progress) = (smaller, true),
                None => position += 1,
            }
        }
    }
    case
}

/// Removes those of `run` statements that nothing needs, and counts the others.
fn without_run(case: &Case, position: usize, run: usize) -> (Case, usize) {
    (0..run).fold((case.clone(), 0), |(case, kept), _| {
        match replaced(&case, position + kept, Block::new()) {
            Some(smaller) => (smaller, kept),
            None => (case, kept + 1),
        }
    })
}

/// Gives nothing unless the case is still well formed.
fn replaced(case: &Case, mut position: usize, replacement: Block) -> Option<Case> {
    let mut case = case.clone();
    let (block, at) = nth(&mut case.kernel.body, &mut position)?;
    block.splice(at..=at, replacement);
    let is_well_formed =
        verify(&case.kernel, Stage::Source).is_ok() && check_uniformity(&case.kernel).is_ok();
    is_well_formed.then_some(case)
}

fn statement_at(case: &mut Case, mut position: usize) -> Option<Stmt> {
    nth(&mut case.kernel.body, &mut position).map(|(block, at)| block[at].clone())
}

/// The block and the place in it of a statement. They count from the end, so that uses are cut
/// before what they use, and each comes before those inside it.
fn nth<'a>(block: &'a mut Block, position: &mut usize) -> Option<(&'a mut Block, usize)> {
    for at in (0..block.len()).rev() {
        let mut size = 0;
        gridloom_ir::walk(&block[at..=at], &mut |_| size += 1);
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
        }
        _ => all.extend(statement.blocks().cloned()),
    }
    all
}
