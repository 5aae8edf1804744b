//! Random numbers: their permanent values, their streams and their distributions.

use std::collections::HashSet;

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::each_device;
use crate::support::{assert_error, output, with_f64};

#[device_fn]
fn block(seed: u64, stream: u64, position: u64) -> [u32; 4] {
    let mut rng = Rng::new(seed, stream);
    rng.seek(position);
    [rng.bits(), rng.bits(), rng.bits(), rng.bits()]
}

#[test]
fn philox_gives_its_authors_known_answers() {
    let seeds = [0, u64::MAX, 0x299f31d0_a4093822];
    let streams = [0, u64::MAX, 0x85a308d3_243f6a88];
    let positions = [0, u64::MAX, 0x03707344_13198a2e];
    let answers = [
        [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
        [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ];
    assert_eq!([0, 1, 2].map(|i| block(seeds[i], streams[i], positions[i])), answers);
    each_device(|device| {
        let [seeds, streams, positions] =
            [seeds, streams, positions].map(|column| Array::from_slice(device, &column));
        assert_eq!(block::map(seeds?, streams?, positions?).to_vec()?, answers);
        Ok(())
    });
}

/// These follow from the first known answer by the rules in docs/random.md, and must never change.
#[test]
fn the_mapping_is_permanent() {
    let start = || Rng::new(0, 0);
    assert_eq!(start().bits::<u8>(), 0xd5);
    assert_eq!(start().bits::<u64>(), 0xe169c58d_6627e8d5);
    assert_eq!(start().uniform::<f32>(), 0x6627e8 as f32 / 2f32.powi(24));
    assert_eq!(start().uniform::<f64>(), (0xe169c58d_6627e8d5u64 >> 11) as f64 / 2f64.powi(53));
    assert_eq!(start().range(-500, 500), -101);
    assert_eq!(start().range(0u64, 1_000_000), 880_520);
    assert!((start().exponential::<f32>() - 0.50924).abs() < 1e-5);
    let (x, y) = start().normal_pair::<f32>();
    assert!((x - 0.73793).abs() < 1e-5 && (y + 0.68843).abs() < 1e-5, "{x} {y}");
    let [low, high, ..] = block(5, 9, u64::MAX).map(u64::from);
    assert_eq!(Generator::restored(5, 77).fork(9), Generator::seeded(high << 32 | low));
}

/// Computed apart from this crate, by the rules in docs/random.md. They must never change.
#[test]
fn a_seed_gives_the_numbers_of_the_first_release() {
    #[kernel]
    fn second_words(out: &mut [u32], rng: &mut Rng) {
        let _first: u32 = rng.bits();
        out[global_id(0)] = rng.bits();
    }

    each_device(|device| {
        let mut generator = Generator::seeded(2026);
        assert_eq!(
            generator.bits::<u32>(device, [5]).to_vec()?,
            [0x6e5b28e3, 0x85b7be5b, 0xb3ceb6b8, 0x4be9bf2c, 0xb487a20c]
        );
        assert_eq!(
            generator.bits::<u64>(device, [3]).to_vec()?,
            [0x594f0d6afcfff50e, 0xd17e97247012bd01, 0x8026b0e9e03eae8f]
        );
        let steps = generator.uniform::<f32>(device, [5]) * 2f32.powi(24);
        assert_eq!(steps.to_vec()?, [11646394.0, 12069851.0, 15650081.0, 15152801.0, 2064414.0]);
        assert_eq!(generator.range(device, [5], -1000, 1000).to_vec()?, [467, 842, 300, 796, -487]);

        let mut words = Array::zeros(device, [3])?;
        second_words(&mut words, &mut generator).launch(3)?;
        assert_eq!(words.to_vec()?, [0x27bbdda2, 0x1609d32e, 0xf5737172]);
        assert_eq!(generator.fork(3).bits::<u32>(device, [2]).to_vec()?, [0xc8a7acf, 0x86a3b0a3]);
        Ok(())
    });
}

#[test]
fn distant_seeds_streams_and_positions_share_no_block() {
    let far = [0, 1 << 32, 1 << 34];
    each_device(|device| {
        let mut seen = HashSet::new();
        for seed in [1, 1 + (1 << 32)] {
            for (stream, position) in
                far.iter().flat_map(|&stream| far.map(|position| (stream, position)))
            {
                seen.extend(
                    block::map(seed, stream, Expr::<u64>::arange(device, 256) + position)
                        .to_vec()?,
                );
            }
        }
        assert_eq!(seen.len(), 2 * 9 * 256);
        Ok(())
    });
}

#[test]
fn items_take_streams_in_row_major_order_with_padding_last() {
    #[kernel]
    fn draw(out: &mut [u64], rng: &mut Rng) {
        let width = group_count(1) * local_size(1);
        rng.bits::<u32>();
        out[global_id(0) * width + global_id(1)] = rng.range(5, u64::MAX / 3 * 2);
    }
    let expected = |stream| {
        let mut rng = Rng::new(7, stream);
        rng.bits::<u32>();
        rng.range(5, u64::MAX / 3 * 2)
    };
    each_device(|device| {
        let (mut generator, mut out) = (Generator::restored(7, 100), Array::zeros(device, [16])?);
        let grid = Grid::new([3, 3]).group([2, 2]).padded();
        draw(&mut out, &mut generator).plan(grid)?;
        draw(&mut out, &mut generator).launch(Grid::new([3, 3]).group([0, 1])).unwrap_err();
        assert_eq!(generator.next_stream(), 100);

        draw(&mut out, &mut generator).launch(grid)?;
        let streams = [0, 1, 2, 9, 3, 4, 5, 10, 6, 7, 8, 11, 12, 13, 14, 15];
        assert_eq!(out.to_vec()?, streams.map(|stream| expected(100 + stream)));
        assert_eq!(generator.next_stream(), 116);

        draw(&mut out, &mut generator).launch(Grid::new([4, 4]).group([1, 4]))?;
        assert_eq!(out.to_vec()?, (116..132).map(expected).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn a_kernel_draws_what_the_host_draws() {
    #[device_fn]
    fn draws(rng: &mut Rng) -> [u64; 3] {
        let mut sum = 0;
        for _ in 0..rng.range(0u8, 9) {
            sum += u64::from(rng.uniform::<f32>().to_bits());
        }
        [sum, rng.bits(), rng.range(i32::MIN, 1 << 30) as u64]
    }
    #[kernel]
    fn draw(out: &mut [[u64; 3]]) {
        out[global_id(0)] = draws(&mut Rng::new(3, global_id(0) as u64));
    }
    each_device(|device| {
        let expected: Vec<_> = (0..50).map(|stream| draws(&mut Rng::new(3, stream))).collect();
        assert_eq!(output(device, 50, 50, draw)?, expected);
        Ok(())
    });
}

/// The first 11 draws of stream `stream` of seed 7.
fn drawn<T>(stream: u64, mut draw: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::new(7, stream);
    (0..11).map(|_| draw(&mut rng)).collect()
}

fn check_float_expressions<T: Float>(device: &Device) -> Result<()> {
    let close = |a: Vec<T>, b: Vec<T>| {
        a.iter().zip(&b).all(|(&a, &b)| (a - b).abs() < T::EPSILON * T::of(64))
    };
    let mut generator = Generator::seeded(7);
    assert_eq!(generator.uniform::<T>(device, [11]).to_vec()?, drawn(0, Rng::uniform));
    assert!(close(generator.exponential(device, [11]).to_vec()?, drawn(1, Rng::exponential)));
    let normals = drawn(2, Rng::normal_pair).into_iter().flat_map(|(x, y)| [x, y]).collect();
    assert!(close(generator.normal(device, [3, 7]).to_vec()?, normals));
    Ok(())
}

#[test]
fn an_expression_is_one_stream_in_order() {
    each_device(|device| {
        let mut generator = Generator::seeded(7);
        let (narrow, wide) =
            (generator.bits::<i16>(device, [11]), generator.bits::<u64>(device, [11]));
        assert_eq!(wide.to_vec()?, drawn(1, Rng::bits::<u64>));
        assert_eq!(narrow.slice(s![5..]).to_vec()?, drawn(0, Rng::bits::<i16>)[5..]);
        assert_eq!(
            generator.range(device, [11], -3, 4).to_vec()?,
            drawn(2, |rng| rng.range(-3, 4))
        );
        check_float_expressions::<f32>(device)?;
        with_f64(device, || check_float_expressions::<f64>(device))
    });
}

#[test]
fn a_rejected_element_draws_again_from_a_distant_block() {
    // A quarter of all draws are rejected for this span.
    const SPAN: u64 = 3 << 30;
    let element = |i: u64| {
        let scaled =
            (0..).map(|retry| u64::from(block(7, 0, i / 4 + (retry << 56))[i as usize % 4]) * SPAN);
        let mut accepted = scaled.filter(|product| product % (1 << 32) >= (1 << 32) % SPAN);
        (accepted.next().unwrap() >> 32) as u32
    };
    each_device(|device| {
        let drawn = Generator::seeded(7).range(device, [64], 0, SPAN as u32).to_vec()?;
        assert_eq!(drawn, (0..64).map(element).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn a_bad_request_is_an_error_and_takes_no_stream() {
    let (device, mut generator) = (Device::cpu(), Generator::seeded(1));
    assert_error(
        generator.range(&device, [2], 3, 3).to_vec(),
        ErrorKind::InvalidInput,
        &["3..3", "random.rs"],
    );
    assert_error(
        generator.uniform::<f32>(&device, [1 << 40, 1 << 40]).to_vec(),
        ErrorKind::Limit,
        &[],
    );
    assert_eq!(generator.next_stream(), 0);
    let mut spent = Generator::restored(1, u64::MAX);
    assert_error(spent.bits::<u8>(&device, [1]).to_vec(), ErrorKind::Limit, &["no streams"]);
}

const SAMPLES: usize = 65_536;

/// The Kolmogorov–Smirnov test at the 0.1% level, and correlations at short lags.
#[track_caller]
fn assert_distributed<T: Float>(samples: Vec<T>, cdf: fn(f64) -> f64) {
    let mut samples: Vec<_> = samples.into_iter().map(T::to_f64).collect();
    let n = samples.len() as f64;
    let mean = samples.iter().sum::<f64>() / n;
    let covariance = |lag| {
        samples.iter().zip(&samples[lag..]).map(|(a, b)| (a - mean) * (b - mean)).sum::<f64>()
    };
    for lag in 1..=4 {
        assert!((covariance(lag) / covariance(0)).abs() < 0.02, "at lag {lag}");
    }
    samples.sort_by(f64::total_cmp);
    let gaps = samples.iter().enumerate().map(|(i, &x)| (cdf(x) - (i as f64 + 0.5) / n).abs());
    assert!(gaps.fold(0.0, f64::max) < 1.95 / n.sqrt());
    samples.dedup();
    assert!(samples.len() as f64 > 0.99 * n);
}

fn normal_cdf(x: f64) -> f64 {
    Float::erfc(-x / f64::SQRT_2) / 2.0
}

fn check_distributions<T: Float>(device: &Device) -> Result<()> {
    #[kernel]
    fn normals<T: Float>(out: &mut [T], rng: &mut Rng) {
        out[global_id(0)] = rng.normal();
    }
    let mut generator = Generator::seeded(11);
    assert_distributed(generator.uniform::<T>(device, [SAMPLES]).to_vec()?, |x| x);
    assert_distributed(generator.exponential::<T>(device, [SAMPLES]).to_vec()?, |x| {
        1.0 - (-x).exp()
    });
    assert_distributed(generator.normal::<T>(device, [SAMPLES]).to_vec()?, normal_cdf);
    let mut across_streams = Array::<T>::zeros(device, [SAMPLES])?;
    normals(&mut across_streams, &mut generator.fork(0)).launch(SAMPLES)?;
    assert_distributed(across_streams.to_vec()?, normal_cdf);
    Ok(())
}

#[test]
fn thorough_floats_follow_their_distributions() {
    each_device(|device| {
        check_distributions::<f32>(device)?;
        with_f64(device, || check_distributions::<f64>(device))
    });
}

#[test]
fn thorough_ranges_have_no_bias() {
    each_device(|device| {
        // Without rejection, half of these would be multiples of 3.
        let values = Generator::seeded(11).range(device, [SAMPLES], 0u64, 3 << 62).to_vec()?;
        let mut counts = [0.0; 9];
        values.iter().for_each(|value| counts[(value % 3 * 3 + (value >> 62)) as usize] += 1.0);
        let expected = SAMPLES as f64 / 9.0;
        let chi_squared: f64 =
            counts.iter().map(|count| (count - expected).powi(2) / expected).sum();
        assert!(chi_squared < 26.1, "{counts:?} fails at the 0.1% level");
        Ok(())
    });
}
