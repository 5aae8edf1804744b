//! Random numbers that are the same on every device. `docs/random.md` defines them for good.

mod generator;
mod mapping;
mod rng;

pub use generator::Generator;
pub(crate) use mapping::Mapping;
pub use rng::Rng;
