//! One head of attention, with an item for each query. The softmax is online: an item passes over the
//! keys once, and rescales its sums as the largest score grows.

use gridloom::Result;
use gridloom::prelude::*;

use crate::bench::inputs::Scale;
use crate::bench::twins::{Twins, is_close, randoms};

/// The features of a query, a key or a value.
const WIDTH: usize = 64;

#[device_fn]
fn attend(queries: &[f32], keys: &[f32], values: &[f32], token: usize) -> [f32; WIDTH] {
    let mut query = [0.0f32; WIDTH];
    for feature in 0..WIDTH {
        query[feature] = queries[token * WIDTH + feature] / (WIDTH as f32).sqrt();
    }
    let (mut largest, mut total, mut sums) = (f32::NEG_INFINITY, 0.0f32, [0.0f32; WIDTH]);
    for other in 0..keys.len() / WIDTH {
        let mut score = 0.0f32;
        for feature in 0..WIDTH {
            score += query[feature] * keys[other * WIDTH + feature];
        }
        let new_largest = largest.max(score);
        let (rescale, weight) = ((largest - new_largest).exp(), (score - new_largest).exp());
        (largest, total) = (new_largest, total * rescale + weight);
        for feature in 0..WIDTH {
            sums[feature] = sums[feature] * rescale + weight * values[other * WIDTH + feature];
        }
    }
    for feature in 0..WIDTH {
        sums[feature] /= total;
    }
    sums
}

#[kernel]
fn attention(queries: &[f32], keys: &[f32], values: &[f32], output: &mut [f32]) {
    let token = global_id(0);
    let mixed = attend(queries, keys, values, token);
    for feature in 0..WIDTH {
        output[token * WIDTH + feature] = mixed[feature];
    }
}

pub fn twins(device: &Device, scale: Scale) -> Result<Twins<f32>> {
    let tokens = scale.choose(24, 512, 8192);
    let centred = |seed| randoms(tokens * WIDTH, seed).iter().map(|it| 4.0 * it - 2.0).collect();
    let [queries, keys, values]: [Vec<f32>; 3] = [6, 7, 8].map(centred);
    let upload = |input: &[f32]| Array::from_slice(device, input);
    let inputs = (upload(&queries)?, upload(&keys)?, upload(&values)?);
    let twins = Twins::new(
        3 * size_of_val(&*queries),
        Array::zeros(device, [tokens * WIDTH])?,
        move |output| attention(&inputs.0, &inputs.1, &inputs.2, output).launch(tokens),
        move |output| {
            for (token, mixed) in output.as_chunks_mut().0.iter_mut().enumerate() {
                *mixed = attend(&queries, &keys, &values, token);
            }
        },
    );
    // A device's `exp` is not the host's.
    Ok(twins.roughly(is_close, 0))
}
