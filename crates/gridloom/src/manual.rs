//! The repository's pages, so that `cargo test` runs the programs in them.

#[doc = include_str!("../../../README.md")]
mod readme {}

#[doc = include_str!("../../../docs/accuracy.md")]
mod accuracy {}

#[doc = include_str!("../../../docs/algorithms.md")]
mod algorithms {}

#[doc = include_str!("../../../docs/arrays.md")]
mod arrays {}

#[doc = include_str!("../../../docs/conformance.md")]
mod conformance {}

#[doc = include_str!("../../../docs/cpu.md")]
mod cpu {}

#[doc = include_str!("../../../docs/devices.md")]
mod devices {}

#[doc = include_str!("../../../docs/drivers.md")]
mod drivers {}

#[doc = include_str!("../../../docs/extending.md")]
mod extending {}

#[doc = include_str!("../../../docs/faults.md")]
mod faults {}

#[doc = include_str!("../../../docs/from-cuda.md")]
mod from_cuda {}

#[doc = include_str!("../../../docs/from-numpy.md")]
mod from_numpy {}

#[doc = include_str!("../../../docs/graphs-and-profiles.md")]
mod graphs_and_profiles {}

#[doc = include_str!("../../../docs/interop.md")]
mod interop {}

#[doc = include_str!("../../../docs/kernels.md")]
mod kernels {}

#[doc = include_str!("../../../docs/language.md")]
mod language {}

#[doc = include_str!("../../../docs/limits.md")]
mod limits {}

#[doc = include_str!("../../../docs/linear-algebra.md")]
mod linear_algebra {}

#[doc = include_str!("../../../docs/performance.md")]
mod performance {}

#[doc = include_str!("../../../docs/random.md")]
mod random {}

#[doc = include_str!("../../../docs/recipes.md")]
mod recipes {}

#[doc = include_str!("../../../docs/tutorial.md")]
mod tutorial {}

#[doc = include_str!("../../../docs/work-groups.md")]
mod work_groups {}
