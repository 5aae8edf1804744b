//! Prices call options twice: `cargo run --release --example option_pricing`.
//!
//! Monte Carlo simulation should agree with the Black-Scholes formula, to within a few standard
//! errors. Its random numbers and its table of payoffs are never stored: they fuse into the means.

use std::f32::consts::FRAC_1_SQRT_2;

use gridloom::prelude::*;

const SPOT: f32 = 100.0;
const RATE: f32 = 0.03;
const VOLATILITY: f32 = 0.25;
const YEARS: f32 = 1.0;
const STRIKES: [f32; 5] = [80.0, 90.0, 100.0, 110.0, 120.0];
const PATHS: usize = 1 << 18;

fn black_scholes(strikes: &Expr<f32>) -> Expr<f32> {
    let normal_cdf = |x: &Expr<f32>| 0.5 * (-FRAC_1_SQRT_2 * x).erfc();
    let spread = VOLATILITY * YEARS.sqrt();
    let discounted = strikes * (-RATE * YEARS).exp();
    let d1 = (SPOT / &discounted).ln() / spread + spread / 2.0;
    SPOT * normal_cdf(&d1) - discounted * normal_cdf(&(d1 - spread))
}

/// The mean payoff at each strike, and its standard error.
fn monte_carlo(strikes: &Array<f32>) -> [Expr<f32>; 2] {
    let shocks = Generator::seeded(1).normal::<f32>(strikes.device(), [PATHS]);
    let drift = (RATE - VOLATILITY * VOLATILITY / 2.0) * YEARS;
    let prices = SPOT * (drift + VOLATILITY * YEARS.sqrt() * shocks).exp();
    let payoffs = (prices - strikes.insert_axis(1)).maximum(0.0) * (-RATE * YEARS).exp();
    let mean = payoffs.mean_axis(1);
    let variance = payoffs.square().mean_axis(1) - mean.square();
    [mean, (variance / PATHS as f32).sqrt()]
}

fn main() -> gridloom::Result<()> {
    let device = Device::best()?;
    let strikes = Array::from_slice(&device, &STRIKES)?;
    let (exact, [mean, error]) = eval((black_scholes(&strikes), monte_carlo(&strikes)))?;
    let (exact, mean, error) = (exact.to_vec()?, mean.to_vec()?, error.to_vec()?);

    println!("{PATHS} paths on {device}");
    println!("strike  formula  simulated  standard error");
    for (i, strike) in STRIKES.iter().enumerate() {
        println!("{strike:6} {:8.3} {:10.3} {:15.3}", exact[i], mean[i], error[i]);
    }
    Ok(())
}
