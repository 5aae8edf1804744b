//! Gives a loop its own copy of each variable that it changes and that is read outside it.
//!
//! A lane hands its value back as it leaves. The loop then need not keep the values of the lanes
//! that have left, which would take a blend for each assignment, and a count stays uniform.

use std::mem;

use gridloom_ir::{Block, Builder, Label, Op, Stmt, Variable, walk};
use rustc_hash::FxHashMap;

/// The most assignments that are added to the exits of one loop.
const MOST_ASSIGNMENTS: usize = 32;

/// How many statements read each variable.
pub struct Reads(FxHashMap<Variable, usize>);

impl Reads {
    pub fn of(block: &[Stmt]) -> Self {
        let mut reads = FxHashMap::default();
        walk(block, &mut |statement| {
            if let Stmt::Let(_, Op::Get(variable)) = *statement {
                *reads.entry(variable).or_default() += 1;
            }
        });
        Self(reads)
    }

    fn count(&self, variable: Variable) -> usize {
        self.0.get(&variable).copied().unwrap_or(0)
    }
}

/// Rewrites the body of a loop that is about to be appended. `reads` are the whole kernel's.
pub fn separate(builder: &mut Builder, body: &mut Block, reads: &mut Reads) {
    let (inside, mut labels, mut exits) = (Reads::of(body), Vec::new(), 0);
    walk(body, &mut |statement| match *statement {
        Stmt::Break(label) => exits += usize::from(!labels.contains(&label)),
        _ => labels.extend(statement.label()),
    });
    let mut copies: Vec<[Variable; 2]> = Vec::new();
    for statement in body.iter() {
        if let Stmt::Set(variable, _) = *statement
            && reads.count(variable) > inside.count(variable)
            && copies.iter().all(|[outer, _]| *outer != variable)
            && (copies.len() + 1) * exits <= MOST_ASSIGNMENTS
        {
            let value = builder.get(variable);
            copies.push([variable, builder.variable_holding(value)]);
            reads.0.insert(variable, reads.count(variable) - inside.count(variable) + 1);
        }
    }
    if !copies.is_empty() {
        redirect(builder, body, &copies, &labels);
    }
}

/// `labels` are those inside the loop.
fn redirect(builder: &mut Builder, block: &mut Block, copies: &[[Variable; 2]], labels: &[Label]) {
    *block = builder.block(|builder| {
        for mut statement in mem::take(block) {
            match &mut statement {
                Stmt::Let(_, Op::Get(variable)) | Stmt::Set(variable, _) => {
                    let copy = copies.iter().find(|[outer, _]| outer == variable);
                    *variable = copy.map_or(*variable, |[_, inner]| *inner);
                }
                Stmt::Break(label) if !labels.contains(label) => {
                    for &[outer, inner] in copies {
                        let value = builder.get(inner);
                        builder.set(outer, value);
                    }
                }
                other => other.blocks_mut().for_each(|it| redirect(builder, it, copies, labels)),
            }
            builder.push(statement);
        }
    });
}
