//! Ranks the pages of a web: `cargo run --release --example page_rank [LINKS.mtx]`.
//!
//! An entry in row `i` and column `j` is a link from page `i` to page `j`. Without a file, it makes
//! up a web in which a few pages get most of the links.

use gridloom::Result;
use gridloom::prelude::*;
use gridloom_linalg::prelude::*;

/// How often a reader follows a link, in place of going to any page.
const DAMPING: f32 = 0.85;

fn made_up(device: &Device) -> Result<Csr<f32>> {
    let (pages, links, mut random) = (20_000, 160_000, Generator::seeded(1));
    let mut pick = |skew: i32| {
        (random.uniform::<f32>(device, [links]).powi(skew) * pages as f32).cast::<u32>()
    };
    Csr::from_triplets([pages; 2], pick(1), pick(4), 1.0)
}

fn main() -> Result<()> {
    let device = Device::best()?;
    let links = match std::env::args_os().nth(1) {
        Some(path) => matrix_market::load_sparse::<f32>(&device, path)?,
        None => made_up(&device)?,
    };
    let pages = links.shape()[0];
    let leaving = links.starts().diff(0).cast::<f32>();
    let follow = links.with_values(DAMPING / leaving.take(links.rows()))?.transpose()?;

    // A page's visits are one from outside, and those that its links bring.
    let balance = |visits: &Array<f32>| visits - follow.matmul(visits);
    let solution = BiCgStab::new().solve(balance, Expr::ones(&device, [pages]))?;
    let (shares, best) = eval((solution.x() / solution.x().sum()).top_k(0, pages.min(10)))?;

    println!("{pages} pages and {} links, ranked in {} steps", links.nnz(), solution.iterations());
    let shares = shares.to_vec()?;
    for (page, share) in best.to_vec()?.iter().zip(&shares) {
        let bar = "#".repeat((50.0 * share / shares[0]).ceil() as usize);
        println!("page {:>6} {:6.3}% {bar}", page + 1, 100.0 * share);
    }
    Ok(())
}
