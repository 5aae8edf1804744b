//! Lays the blocks out with the cold ones last, and puts the moves of each edge in order.

use crate::allocate::{Allocation, Move, Placed, Step};
use crate::machine::Function;
use crate::target::{Assembler, Place, Target};

/// Gives the constants followed by the code, and if it `lists`, the code as text.
pub fn run(
    function: &Function,
    allocation: Allocation,
    target: &dyn Target,
    lists: bool,
) -> crate::Result<(Vec<u8>, String)> {
    let (blocks, Allocation { blocks: all, constants, spare, .. }) = (&function.blocks, allocation);
    let mut is_reached = vec![false; blocks.len()];
    blocks.iter().flat_map(|block| &block.exit.edges).for_each(|edge| is_reached[edge.to] = true);
    let mut order: Vec<_> =
        (0..blocks.len()).filter(|&number| number == 0 || is_reached[number]).collect();
    order.sort_by_key(|&number| blocks[number].is_cold);

    let steps =
        all.iter().map(|it| it.steps.len() + it.moves[0].len() + it.moves[1].len() + 3).sum();
    let mut assembler = target.assembler(constants, 2 * blocks.len(), steps, lists);
    let mut detours = Vec::new();
    for (position, &number) in order.iter().enumerate() {
        let (placed, edges, next) =
            (&all[number], &blocks[number].exit.edges, order.get(position + 1));
        assembler.bind(number);
        for step in &placed.steps {
            match step {
                &Step::Move(Move { kind, to, from }) => assembler.copy(kind, to, from),
                Step::Run(inst) => assembler.instruction(inst),
            }
        }
        // One edge has its moves placed inline: a back edge with moves, or else the fall-through.
        let rank = |&edge: &usize| {
            let to = edges[edge].to;
            (to <= number && !placed.moves[edge].is_empty(), Some(&to) == next, !blocks[to].is_cold)
        };
        let Some(near) = (0..edges.len()).max_by_key(rank) else {
            assembler.leave();
            continue;
        };
        if let Some(test) = &placed.test {
            let (far, mut label) = (1 - near, edges[1 - near].to);
            if !placed.moves[far].is_empty() {
                detours.push((blocks.len() + number, &placed.moves[far], label));
                label = blocks.len() + number;
            }
            assembler.branch(test, far == 0, label);
        }
        move_together(&mut *assembler, &placed.moves[near], spare);
        let mut to = edges[near].to;
        // A loop that tests at its head tests again here, which saves a jump in each iteration.
        if let Placed { steps, test: Some(test), moves } = &all[to]
            && to <= number
            && steps.is_empty()
            && moves.iter().all(Vec::is_empty)
        {
            let [yes, no] = [0, 1].map(|edge| blocks[to].exit.edges[edge].to);
            assembler.branch(test, yes < no, yes.min(no));
            to = yes.max(no);
        }
        if Some(&to) != next {
            assembler.jump(to);
        }
    }
    for (label, moves, to) in detours {
        assembler.bind(label);
        move_together(&mut *assembler, moves, spare);
        assembler.jump(to);
    }
    assembler.finish()
}

/// Makes moves as if all read before any wrote.
fn move_together(assembler: &mut dyn Assembler, moves: &[Move], spare: Place) {
    let mut left = moves.to_vec();
    while !left.is_empty() {
        if let Some(ready) = left.iter().position(|it| left.iter().all(|other| other.from != it.to))
        {
            let Move { kind, to, from } = left.remove(ready);
            assembler.copy(kind, to, from);
            continue;
        }
        // Only cycles are left. Setting one value aside makes a chain of its cycle.
        let Move { kind, from, .. } = left[0];
        let needs_scratch = left.iter().any(|it| it.to.is_memory() && it.from.is_memory());
        let aside = if needs_scratch { spare } else { assembler.scratch(kind) };
        assembler.copy(kind, aside, from);
        left[0].from = aside;
    }
}
