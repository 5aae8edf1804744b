//! Cuts a failing case down until it can be read.

use gridloom_ir::analysis::{Stage, check_uniformity, verify};
use gridloom_ir::{Block, Constant, Kernel, Op, Stmt};

use super::case::Case;

/// Applies each cut after which the case is well formed and `still_fails`.
pub fn shrink(mut case: Case, still_fails: impl Fn(&Case) -> bool) -> Case {
    let mut progress = true;
    while std::mem::take(&mut progress) {
        let mut position = 0;
        while let Some(statement) =
            nth(&mut case.kernel.body, &mut { position }).map(|(b, at)| b[at].clone())
        {
            let cut = |replacement| {
                let mut smaller = case.clone();
                let (block, at) = nth(&mut smaller.kernel.body, &mut { position })?;
                block.splice(at..=at, replacement);
                let kernel = &smaller.kernel;
                let sound =
                    verify(kernel, Stage::Source).is_ok() && check_uniformity(kernel).is_ok();
                (sound && still_fails(&smaller)).then_some(smaller)
            };
            match replacements(&case.kernel, &statement).into_iter().find_map(cut) {
                Some(smaller) => (case, progress) = (smaller, true),
                None => position += 1,
            }
        }
    }
    case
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
