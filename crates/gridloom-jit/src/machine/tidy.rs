//! Removes the instructions and parameters that no effect needs, and blocks that only jump.

use std::mem;

use super::{Block, Function, Reg};

pub fn run(function: &mut Function) {
    let needed = find_needed(function);
    let is_needed = |reg: &Reg| needed[reg.0 as usize];
    let kept: Vec<Vec<bool>> =
        function.blocks.iter().map(|block| block.params.iter().map(is_needed).collect()).collect();
    for block in &mut function.blocks {
        block.params.retain(is_needed);
        block.insts.retain(|inst| inst.op.has_effect() || inst.out.as_ref().is_some_and(is_needed));
        for edge in &mut block.exit.edges {
            let mut kept = kept[edge.to].iter();
            edge.args.retain(|_| kept.next() == Some(&true));
        }
    }
    shorten_jumps(&mut function.blocks);
}

fn find_needed(function: &Function) -> Vec<bool> {
    /// What defines a register: a block, and a position among its instructions or parameters.
    #[derive(Clone, Copy)]
    enum Origin {
        Inst(usize, usize),
        Param(usize, usize),
    }
    let mut origins = vec![None; function.kinds.len()];
    let mut incoming = vec![Vec::new(); function.blocks.len()];
    let mut pending = Vec::new();
    for (number, block) in function.blocks.iter().enumerate() {
        for (position, param) in block.params.iter().enumerate() {
            origins[param.0 as usize] = Some(Origin::Param(number, position));
        }
        for (position, inst) in block.insts.iter().enumerate() {
            if inst.op.has_effect() {
                pending.extend_from_slice(&inst.args);
            } else if let Some(out) = inst.out {
                origins[out.0 as usize] = Some(Origin::Inst(number, position));
            }
        }
        pending.extend(block.exit.test.iter().flat_map(|test| &test.args));
        block.exit.edges.iter().for_each(|edge| incoming[edge.to].push(edge));
    }
    let mut needed = vec![false; origins.len()];
    while let Some(Reg(reg)) = pending.pop() {
        match origins[reg as usize] {
            _ if mem::replace(&mut needed[reg as usize], true) => {}
            Some(Origin::Inst(block, at)) => {
                pending.extend_from_slice(&function.blocks[block].insts[at].args)
            }
            Some(Origin::Param(block, at)) => {
                pending.extend(incoming[block].iter().map(|edge| edge.args[at]))
            }
            None => {}
        }
    }
    needed
}

/// Sends each edge past the blocks that only jump, and empties those that are then not reached.
fn shorten_jumps(blocks: &mut [Block]) {
    for from in (0..blocks.len()).rev() {
        for position in 0..blocks[from].exit.edges.len() {
            let to = blocks[from].exit.edges[position].to;
            let Block { params, insts, exit, loop_end, .. } = &blocks[to];
            if let ([], [], [onward], None) = (&params[..], &insts[..], &exit.edges[..], loop_end) {
                blocks[from].exit.edges[position] = onward.clone();
            }
        }
    }
    let mut is_reached = vec![false; blocks.len()];
    is_reached[0] = true;
    for (number, block) in blocks.iter_mut().enumerate() {
        if !is_reached[number] {
            *block = Block::default();
        }
        block.exit.edges.iter().for_each(|edge| is_reached[edge.to] = true);
    }
}
