//! Questions about a kernel that change nothing in it.

mod distinct_items;
mod features;
mod graph;
mod intervals;
mod long_loops;
mod racy_indices;
mod uniformity;
mod verify;

pub use distinct_items::DistinctItems;
pub use features::{Features, cooperates};
pub(crate) use graph::{Graph, Node};
pub use intervals::{Interval, MAX_EXTENT, MAX_GROUP};
pub(crate) use long_loops::LongLoops;
pub use long_loops::buffers_deciding_loops;
pub(crate) use racy_indices::racy_index_loads;
pub(crate) use uniformity::Uniformity;
pub use uniformity::{Divergence, check_uniformity};
pub use verify::{Malformed, Stage, verify};
