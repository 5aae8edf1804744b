//! Questions about a kernel that change nothing in it.

mod features;
mod graph;
mod intervals;
mod racy_indices;
mod uniformity;
mod verify;

pub use features::{Features, cooperates};
pub(crate) use graph::{Graph, Node};
pub(crate) use intervals::Interval;
pub use intervals::{MAX_EXTENT, MAX_GROUP};
pub(crate) use racy_indices::racy_index_loads;
pub(crate) use uniformity::Uniformity;
pub use uniformity::{Divergence, check_uniformity};
pub use verify::{Malformed, Stage, verify};
