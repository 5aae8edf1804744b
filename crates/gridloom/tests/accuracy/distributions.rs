//! Half-precision normals and exponentials are those of `f32`, rounded, and so have their tails.

use gridloom::Result;
use gridloom::prelude::*;

use crate::common::each_device;

#[kernel]
fn draw<T: Float>(normals: &mut [T], exponentials: &mut [T], rng: &mut Rng) {
    normals[global_id(0)] = rng.normal::<T>();
    exponentials[global_id(0)] = rng.exponential::<T>();
}

/// Normals and exponentials, from expressions and then from a kernel.
fn samples<T: Float>(device: &Device) -> Result<Expr<T>> {
    let (mut generator, shape) = (Generator::seeded(5), [4000]);
    let lazy = [generator.normal::<T>(device, shape), generator.exponential(device, shape)];
    let (mut normals, mut exponentials) =
        (Array::zeros(device, shape)?, Array::zeros(device, shape)?);
    draw(&mut normals, &mut exponentials, &mut generator).launch(shape)?;
    Ok(Expr::stack(0, [&lazy[0], &lazy[1], &normals, &exponentials]))
}

#[test]
fn halves_are_drawn_in_single_precision() {
    each_device(|device| {
        let singles = samples::<f32>(device)?.eval()?;
        assert!(samples::<f16>(device)?.eq(singles.cast()).all().item()?);
        assert!(samples::<bf16>(device)?.eq(singles.cast()).all().item()?);
        Ok(())
    });
}
