//! Batches in which an operand repeats along some axes and not along others.
//!
//! No one stride steps through such a batch, and storing it would copy each matrix many times. So
//! an axis along which only the left matrices differ joins their rows, and likewise on the right:
//! `[32, 1, 16, 4096]` by `[1, 32, 4096, 16]` is one product of `[512, 4096]` by `[4096, 512]`.

use super::Sizes;
use crate::lang::Number;
use crate::{Expr, Slice};

/// Multiplies operands that are already broadcast to the whole batch. Gives `None` if the product
/// is thin, or if neither operand repeats along only some of the batch's axes.
pub(super) fn multiply<T: Number>(
    left: &Expr<T>,
    right: &Expr<T>,
    sizes: &Sizes,
) -> Option<Expr<T>> {
    let (batch, rank) = (&sizes.batch, sizes.batch.len());
    let differs = [left, right].map(|operand| {
        let view = operand.node().ok().and_then(|node| node.as_view());
        Vec::from_iter((0..rank).map(|axis| view.as_ref().is_none_or(|it| it.1.strides[axis] != 0)))
    });
    let is_uneven = |differs: &Vec<bool>| {
        let along = |wanted| (0..rank).any(|axis| batch[axis] > 1 && differs[axis] == wanted);
        along(true) && along(false)
    };
    if sizes.is_thin() || !differs.iter().any(is_uneven) {
        return None;
    }

    let [both, only_left, only_right, neither] =
        [[true, true], [true, false], [false, true], [false, false]].map(|wanted| {
            Vec::from_iter((0..rank).filter(|&axis| [differs[0][axis], differs[1][axis]] == wanted))
        });
    let count = |axes: &[usize]| axes.iter().map(|&axis| batch[axis]).product::<usize>();
    let (rows, columns) = (count(&only_left) * sizes.rows, count(&only_right) * sizes.columns);
    let joined = Sizes { batch: [count(&both)][..].into(), rows, columns, depth: sizes.depth };
    let arranged = |operand: &Expr<T>, differs: &[bool], order: &[&[usize]], shape| {
        let once =
            differs.iter().map(|&differs| if differs { Slice::from(..) } else { (..1).into() });
        operand.slice(Vec::from_iter(once)).permuted_axes(order.concat()).reshape(shape)
    };
    let (first, second) = (&[rank][..], &[rank + 1][..]);
    let order = [&both, &only_left, first, &only_right, &neither, second];
    let left = arranged(left, &differs[0], &order, joined.batched(rows, sizes.depth));
    let right = arranged(right, &differs[1], &order, joined.batched(sizes.depth, columns));

    let (order, shape) = (order.concat(), sizes.batched(sizes.rows, sizes.columns));
    let extents = order.iter().map(|axis| if neither.contains(axis) { 1 } else { shape[*axis] });
    let mut back = Vec::from_iter(0..order.len());
    back.sort_by_key(|&place| order[place]);
    let products = super::multiply(&left, &right, &joined).reshape(Vec::from_iter(extents));
    Some(products.permuted_axes(back).broadcast(shape))
}
