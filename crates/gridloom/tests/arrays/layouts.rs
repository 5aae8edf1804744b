//! Shapes large enough to be laid out in each of the fuser's special ways, with ragged ends.

use gridloom::prelude::*;

use crate::common::each_device;
use crate::host::Host;
use crate::with_room_for;

fn table(device: &Device, shape: [usize; 2]) -> gridloom::Result<(Host<i32>, Array<i32>)> {
    let host = Host::from_fn(&shape, |at| ((at[0] * 7919 + at[1] * at[1] * 31) % 201) as i32 - 100);
    let array = Array::from_shape(device, shape, &host.values)?;
    Ok((host, array))
}

fn first_greatest(run: &[i32]) -> u64 {
    run.iter().position(|x| Some(x) == run.iter().max()).unwrap() as u64
}

fn check_reductions(device: &Device, shape: [usize; 2], axis: usize) -> gridloom::Result<()> {
    // A handle that has met other sizes might use a general kernel.
    let device = &with_room_for(device, (256 << 20) + shape[0]);
    let (host, mut x) = table(device, shape)?;
    let what = format!("along axis {axis} of {shape:?}");
    let sums = host.reduce(&[axis], |run| run.iter().map(|&x| i64::from(x)).sum::<i64>());
    let (total, place) = eval((x.sum_axis(axis), x.argmax_axis(axis)))?;
    assert_eq!(total.to_vec()?, sums.values, "sums {what}");
    assert_eq!(place.to_vec()?, host.reduce(&[axis], first_greatest).values, "argmax {what}");

    let mut kept = shape;
    kept[axis] = 1;
    let greatest = host.reduce(&[axis], |run| *run.iter().max().unwrap()).reshape(&kept);
    x.assign(&x - x.max_axis(axis).insert_axis(axis))?;
    assert_eq!(x.to_vec()?, host.zip(&greatest, |x, most| x - most).values, "in place {what}");
    Ok(())
}

#[test]
fn many_short_rows_are_reduced_apart() {
    each_device(|device| check_reductions(device, [261, 21], 1));
}

#[test]
fn thorough_rows_of_every_class_of_length_are_reduced_apart() {
    each_device(|device| {
        let shapes =
            [[1031, 3], [515, 4], [777, 7], [259, 100], [257, 1000], [3, 4099], [2, 50_257]];
        shapes.into_iter().try_for_each(|shape| check_reductions(device, shape, 1))
    });
}

#[test]
fn thorough_narrow_tables_are_reduced_down_their_columns() {
    each_device(|device| {
        let shapes = [[70_001, 3], [3001, 100], [41, 512], [1501, 1027]];
        shapes.into_iter().try_for_each(|shape| check_reductions(device, shape, 0))
    });
}

#[test]
fn thorough_unaligned_transposes_and_narrow_stencils_reach_every_element() {
    each_device(|device| {
        for [rows, columns] in [[271, 263], [701, 100], [61, 1201]] {
            let ((a, x), (b, y)) =
                (table(device, [rows, columns])?, table(device, [columns, rows])?);
            assert_eq!((&x + y.t()).to_vec()?, a.zip(&b.permute(&[1, 0]), |a, b| a + b).values);

            let slope = |at: &[usize]| a.at(|axis| at[axis] + 1) - a.at(|axis| at[axis]);
            let diagonal = x.slice(s![1.., 1..]) - x.slice(s![..-1, ..-1]);
            assert_eq!(diagonal.to_vec()?, Host::from_fn(&[rows - 1, columns - 1], slope).values);
        }
        Ok(())
    });
}

#[test]
fn thorough_channels_are_loaded_in_vectors_where_they_are_aligned() {
    each_device(|device| {
        for (pixels, channels, skipped) in [(65_536, 3, 0), (65_552, 6, 0), (65_537, 4, 1)] {
            let (host, x) = table(device, [pixels + skipped, channels])?;
            let weight = |channel: usize| channel as i32 + 1;
            let weighted = |run: &[i32]| run.iter().zip(0..).map(|(x, at)| x * weight(at)).sum();
            let wanted: Vec<i32> = host.reduce(&[1], weighted).values.split_off(skipped);
            let weights = Expr::<i32>::arange(device, channels) + 1;
            let bytes = x.cast::<i8>().eval()?;
            let sums = (bytes.slice(s![skipped..]).cast::<i32>() * weights).sum_axis(1);
            assert_eq!(sums.cast::<i32>().to_vec()?, wanted, "{pixels} of {channels} channels");
        }
        Ok(())
    });
}

#[test]
fn thorough_narrow_products_and_batches_of_small_ones_are_summed_in_blocks() {
    each_device(|device| {
        for [batch, rows, depth, columns] in
            [[521, 12, 16, 12], [1, 8209, 36, 8], [1, 9, 1100, 7300]]
        {
            let (left, a) = table(device, [batch * rows, depth])?;
            let (right, b) = table(device, [batch * depth, columns])?;
            let wanted = Host::from_fn(&[batch, rows, columns], |at| {
                let down = |k: usize| right.values[(at[0] * depth + k) * columns + at[2]];
                let row = &left.values[(at[0] * rows + at[1]) * depth..][..depth];
                row.iter().zip(0..).map(|(x, k)| x * down(k)).sum::<i32>()
            });
            let product =
                a.reshape([batch, rows, depth]).matmul(b.reshape([batch, depth, columns]));
            assert!(product.to_vec()? == wanted.values, "{batch} of {rows} x {depth} x {columns}");
        }
        Ok(())
    });
}
