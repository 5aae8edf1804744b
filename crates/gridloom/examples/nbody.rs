//! Two star clusters fall together: `cargo run --release --example nbody [STARS]`.
//!
//! A kernel sums every star's pull on every other. Expressions move the stars and check that
//! energy is conserved, and another kernel adds them to a long exposure, `nbody.png`.

use std::error::Error;

use gridloom::prelude::*;

const STEPS: usize = 240;
const TIME_STEP: f32 = 0.025;
/// The square of the distance within which gravity stops growing.
const SOFTENING: f32 = 0.01;
const PIXELS: usize = 512;

/// Gives each star's acceleration, and its potential. The stars' masses are equal and add up to 1.
#[kernel]
fn gravity(positions: &View<f32, 2>, pulls: &mut View<f32, 2>, potentials: &mut [f32]) {
    let (star, stars) = (global_id(0), positions.dim(1));
    let (x, y, z) = (positions[[0, star]], positions[[1, star]], positions[[2, star]]);
    let (mut pull, mut potential) = ([0.0f32; 3], 0.0f32);
    for other in 0..stars {
        let to = [positions[[0, other]] - x, positions[[1, other]] - y, positions[[2, other]] - z];
        let nearness = 1.0 / (to[0] * to[0] + to[1] * to[1] + to[2] * to[2] + SOFTENING).sqrt();
        #[unroll]
        for axis in 0..3 {
            pull[axis] += to[axis] * (nearness * nearness * nearness);
        }
        potential -= nearness;
    }
    #[unroll]
    for axis in 0..3 {
        pulls[[axis, star]] = pull[axis] / stars as f32;
    }
    potentials[star] = potential / stars as f32;
}

#[kernel]
fn expose(positions: &View<f32, 2>, film: &[Atomic<u32>]) {
    let x = (positions[[0, global_id(0)]] / 4.0 + 0.5) * PIXELS as f32;
    let y = (0.5 - positions[[1, global_id(0)]] / 4.0) * PIXELS as f32;
    if x.min(y) >= 0.0 && x.max(y) < PIXELS as f32 {
        film[y as usize * PIXELS + x as usize].fetch_add(1);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let stars = match std::env::args().nth(1).map(|text| text.parse::<usize>()) {
        None => 4096,
        Some(Ok(stars @ 2..)) => stars,
        Some(_) => return Err("the number of stars must be a whole number, at least 2".into()),
    };
    let device = Device::best()?;
    let side = Expr::<usize>::arange(&device, stars).lt(stars / 2).select(1.0f32, -1.0);
    let mut generator = Generator::seeded(1);
    let mut cluster = |centre: [f32; 3], spread: f32| {
        let centre = Array::from_shape(&device, [3, 1], &centre)?;
        (centre * &side + spread * generator.normal::<f32>(&device, [3, stars])).eval()
    };
    let mut positions = cluster([1.3, 0.5, 0.0], 0.13)?;
    let mut velocities = cluster([-0.15, 0.12, 0.0], 0.5)?;

    let mut pulls = Array::zeros(&device, [3, stars])?;
    let mut potentials = Array::zeros(&device, [stars])?;
    let mut film = Array::zeros(&device, [PIXELS * PIXELS])?;
    gravity(&positions, &mut pulls, &mut potentials).launch(stars)?;
    println!("{stars} stars on {device}");
    for step in 0..=STEPS {
        if step % 40 == 0 {
            let energy = (velocities.square().sum_axis(0) + &potentials).mean().item()? / 2.0;
            println!("time {:.0}: energy {energy:.4}", step as f32 * TIME_STEP);
        }
        // The leapfrog method: half a kick, a drift, and half a kick.
        velocities.assign(&velocities + TIME_STEP / 2.0 * &pulls)?;
        positions.assign(&positions + TIME_STEP * &velocities)?;
        gravity(&positions, &mut pulls, &mut potentials).launch(stars)?;
        velocities.assign(&velocities + TIME_STEP / 2.0 * &pulls)?;
        expose(&positions, &mut film).launch(stars)?;
    }

    let light = film.cast::<f32>().ln_1p();
    let pixels = (&light / light.max() * 255.0).cast::<u8>().to_vec()?;
    image::save_buffer("nbody.png", &pixels, PIXELS as u32, PIXELS as u32, image::ColorType::L8)?;
    println!("Wrote nbody.png");
    Ok(())
}
