//! Cuts a dispatch into tiles, each of which runs as one block of lanes.

use std::array;

/// The items that make a good tile: enough to pay for picking an operation, and few enough for the
/// rows to stay in the cache.
const TILE_ITEMS: usize = 256;

/// The private memory that a tile should stay within.
const PRIVATE_BYTES: usize = 256 << 10;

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

/// Equal tiles that cover a dispatch; those at its far edges are cut short.
pub struct Tiling {
    items: [usize; 3],
    extent: [usize; 3],
    counts: [usize; 3],
}

impl Tiling {
    /// Each tile is one group if the items `cooperate`.
    pub fn new(
        groups: [usize; 3],
        group: [usize; 3],
        cooperate: bool,
        private_bytes: usize,
    ) -> Self {
        let items: [usize; 3] = array::from_fn(|dimension| groups[dimension] * group[dimension]);
        let lanes = (PRIVATE_BYTES / private_bytes.max(1)).clamp(1, TILE_ITEMS);
        let width = items[0].min(lanes);
        let extent = if cooperate { group } else { [width, items[1].min(lanes / width), 1] };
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
