//! Cuts a dispatch into tiles, each of which runs as one block of lanes.

use std::array;

/// The most items in a tile, and so in a group.
pub const MAX_LANES: usize = 1024;

/// Where there is a choice, a tile's rows are a multiple of this many items.
const CHUNK: usize = 32;

/// A box of items. Its lanes count along dimension 0 first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tile {
    /// The global id of lane 0.
    pub origin: [usize; 3],
    pub extent: [usize; 3],
}

impl Tile {
    /// The number of items.
    pub fn len(&self) -> usize {
        self.extent.iter().product()
    }

    /// The global id of a lane.
    pub fn item(&self, lane: usize) -> [usize; 3] {
        let [width, height, _] = self.extent;
        let within = [lane % width, lane / width % height, lane / width / height];
        array::from_fn(|dimension| self.origin[dimension] + within[dimension])
    }
}

/// How much a kernel cares about its groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grouping {
    /// It uses global ids alone.
    Ignored,
    /// It asks for local or group ids, which are cheapest in a tile that is one group.
    Queried,
    /// Its items cooperate, so a tile must be one group.
    Cooperative,
}

/// From this size, a group is worth a block of its own.
const LARGE_GROUP: usize = 128;

/// Equal tiles that cover a dispatch; those at its far edges are cut short.
pub struct Tiling {
    items: [usize; 3],
    extent: [usize; 3],
    counts: [usize; 3],
}

impl Tiling {
    /// Tiles of at most `lanes` items, where the kernel leaves a choice.
    pub fn new(groups: [usize; 3], group: [usize; 3], grouping: Grouping, lanes: usize) -> Self {
        let items: [usize; 3] = array::from_fn(|dimension| groups[dimension] * group[dimension]);
        let lanes = lanes.clamp(CHUNK, MAX_LANES) / CHUNK * CHUNK;
        let extent = match grouping {
            Grouping::Cooperative => group,
            Grouping::Queried if (LARGE_GROUP..=lanes).contains(&group.iter().product()) => group,
            _ => {
                // A tile is as tall as a group, which is how a launch asks for locality in 2-D.
                let width = items[0].min((lanes / group[1]).max(CHUNK) / CHUNK * CHUNK);
                let height = if width * 4 > lanes && group[1] == 1 { 1 } else { lanes / width };
                let height = height.min(items[1]);
                let depth = if width * height < CHUNK { lanes / (width * height) } else { 1 };
                [width, height, depth.min(items[2])]
            }
        };
        let counts = array::from_fn(|dimension| items[dimension].div_ceil(extent[dimension]));
        Self { items, extent, counts }
    }

    pub fn len(&self) -> usize {
        self.counts.iter().product()
    }

    /// The most lanes in a tile.
    pub fn lanes(&self) -> usize {
        self.extent.iter().product()
    }

    pub fn tile(&self, number: usize) -> Tile {
        let position = if number < self.counts[0] {
            [number, 0, 0]
        } else {
            Tile { origin: [0; 3], extent: self.counts }.item(number)
        };
        let origin: [usize; 3] = array::from_fn(|d| position[d] * self.extent[d]);
        Tile { origin, extent: array::from_fn(|d| self.extent[d].min(self.items[d] - origin[d])) }
    }
}
