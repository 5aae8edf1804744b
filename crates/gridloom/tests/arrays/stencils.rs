//! Stencils, borders and joins that are large enough to be written in pieces and tiles.

use fastrand::Rng;
use gridloom::prelude::*;
use gridloom::{ConvolveMode, Result, Slice};

use crate::common::each_device;
use crate::host::Host;
use crate::random_graphs::seeds;
use crate::{commands_of, varied};

type Twin = (Expr<i32>, Host<i32>);

fn field(device: &Device, shape: &[usize], rng: &mut Rng) -> Result<(Array<i32>, Host<i32>)> {
    let host = Host::from_fn(shape, |_| rng.i32(-99..100));
    Ok((Array::from_shape(device, shape, &host.values)?, host))
}

fn stretch((expr, host): &Twin, axis: usize, first: usize, len: usize) -> Twin {
    let slices = [vec![Slice::from(..); axis], vec![(first..first + len).into()]].concat();
    (expr.slice(slices), host.take(axis, &Vec::from_iter(first..first + len)))
}

/// Each element's neighbour some way along an axis, with any border.
fn shifted(twin: &Twin, rng: &mut Rng) -> Twin {
    let (expr, host) = twin;
    let (axis, reach) = (rng.usize(..host.shape.len()), rng.usize(1..3));
    let all =
        [Padding::Constant(7), Padding::Edge, Padding::Wrap, Padding::Reflect, Padding::Symmetric];
    let (mut widths, padding) = (vec![(0, 0); host.shape.len()], rng.choice(all).unwrap());
    widths[axis] = (reach, reach);
    let padded = (expr.pad(&widths, padding), host.pad(axis, widths[axis], padding));
    stretch(&padded, axis, rng.usize(..=2 * reach), host.shape[axis])
}

fn random_stencil(start: Twin, rng: &mut Rng) -> Twin {
    (0..rng.usize(1..3)).fold(start, |below, _| {
        (0..rng.i32(2..6)).fold(below.clone(), |(expr, host), weight| {
            let (more, reference) = shifted(&below, rng);
            (expr + more * weight, host.zip(&reference, |sum, x| sum + x * weight))
        })
    })
}

fn check_random_stencil(device: &Device, seed: u64) -> Result<()> {
    let rng = &mut Rng::with_seed(seed);
    let shape = match seed % 4 {
        0 => vec![rng.usize(16..60), rng.usize(4100..4200)],
        1 => vec![rng.usize(2000..2100), 4 * rng.usize(9..20)],
        2 => vec![rng.usize(16..24), rng.usize(30..40), rng.usize(140..150)],
        _ => vec![rng.usize(70_000..71_000)],
    };
    let ((mut a, first), (mut b, second)) =
        (field(device, &shape, rng)?, field(device, &shape, rng)?);
    let (expr, host) = random_stencil((Expr::clone(&a), first.clone()), rng);
    let (got, expected) = match rng.u8(..5) {
        0 => {
            let (other, reference) = random_stencil((Expr::clone(&a), first), rng);
            let (one, two) = eval((expr, other))?;
            ([one.to_vec()?, two.to_vec()?].concat(), [host.values, reference.values].concat())
        }
        1 => {
            b.assign(expr - &b)?;
            (b.to_vec()?, host.zip(&second, |x, y| x - y).values)
        }
        2 => {
            a.assign(expr)?;
            (a.to_vec()?, host.values)
        }
        3 => {
            b.assign_slice(s![..;-1], expr)?;
            (b.flip(0).to_vec()?, host.values)
        }
        _ => {
            let axis = rng.usize(..shape.len());
            let rest = stretch(&(Expr::clone(&b), second), axis, 0, shape[axis] - rng.usize(..2));
            let joined = Expr::concatenate(axis, [expr, rest.0]);
            (joined.to_vec()?, Host::concatenate(axis, &[host, rest.1]).values)
        }
    };
    assert!(got == expected, "seed {seed}, shape {shape:?}");
    Ok(())
}

#[test]
fn thorough_random_stencils_match_plain_rust() {
    each_device(|device| seeds(device, 4).try_for_each(|seed| check_random_stencil(device, seed)));
}

#[test]
fn a_stencil_of_a_stencil_is_one_kernel() {
    each_device(|device| {
        let laplacian = |u: &Expr<f32>| {
            let vertical = u.slice(s![2.., 1..-1]) + u.slice(s![..-2, 1..-1]);
            vertical + u.slice(s![1..-1, 2..]) + u.slice(s![1..-1, ..-2])
                - 4.0 * u.slice(s![1..-1, 1..-1])
        };
        let u = varied(device, &[30, 40])?;
        let (fused, commands) = commands_of(device, || laplacian(&laplacian(&u)).eval())?;
        assert_eq!(
            (fused.to_vec()?, commands),
            (laplacian(&laplacian(&u).eval()?.into()).to_vec()?, 1)
        );
        Ok(())
    });
}

#[test]
fn a_small_convolution_and_a_search_fuse_with_the_work_around_them() {
    each_device(|device| {
        let (x, taps) = (varied(device, &[30, 40])?, varied(device, &[2, 2])?);
        let blurred = (&x * 2.0).convolve(&taps, ConvolveMode::Same).sqrt();
        assert_eq!(commands_of(device, || blurred.eval())?.1, 1);
        let edges = Expr::linspace(device, 0.0, 3.0, 20).eval()?;
        assert_eq!(commands_of(device, || (edges.searchsorted(&x * 2.0) % 2).eval())?.1, 1);
        Ok(())
    });
}

#[test]
fn the_parts_of_a_join_are_computed_into_their_places() {
    each_device(|device| {
        let x = varied(device, &[50, 3])?;
        let powers = Expr::stack(2, (1..=6).map(|power| x.powf(power as f32)));
        let (_, profile) = device.profile(|| powers.eval())?;
        assert_eq!(profile.allocated_bytes(), 6 * 4 * x.len());
        Ok(())
    });
}

#[test]
fn thorough_reductions_of_broadcasts_reach_every_result() {
    each_device(|device| {
        let rng = &mut Rng::with_seed(1);
        for [rows, columns, depth] in [[301, 260, 17], [133, 515, 21], [18, 23, 700]] {
            let ((p, a), (q, b)) =
                (field(device, &[rows, depth], rng)?, field(device, &[columns, depth], rng)?);
            let distance = |at: &[usize]| {
                let pairs =
                    a.values[at[0] * depth..][..depth].iter().zip(&b.values[at[1] * depth..]);
                pairs.map(|(a, b)| (a - b).abs()).sum::<i32>() as f32
            };
            let distances = (p.insert_axis(1) - &q).abs().cast::<f32>().sum_axis(2);
            let expected = Host::from_fn(&[rows, columns], distance);
            assert!(distances.to_vec()? == expected.values, "{rows} by {columns}");
            let least = expected.reduce(&[1], |run| run.iter().copied().fold(f32::MAX, f32::min));
            let nearest = (p.insert_axis(1) - &q).abs().cast::<f32>().sum_axis(2).min_axis(1);
            assert_eq!(nearest.to_vec()?, least.values);
        }
        Ok(())
    });
}
