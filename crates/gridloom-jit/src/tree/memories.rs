//! What kind of memory each parameter and region is.

use gridloom_ir::{Access, Kernel, Memory, ParamId, ParamKind, RegionId, Space};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Area {
    /// A buffer or a table that nothing changes.
    ReadOnly,
    /// A buffer that other threads may be changing.
    Global,
    /// Local memory that is sized at launch.
    LocalParam,
    /// This many bytes of the frame.
    Local(usize),
    /// This many bytes of the frame for each item.
    Private(usize),
}

#[derive(Clone)]
pub struct Memories {
    params: Vec<Area>,
    pub regions: Vec<Area>,
}

impl Memories {
    pub fn of(kernel: &Kernel) -> Self {
        let params = kernel.params.iter().map(|param| match param.kind {
            ParamKind::Value(_) | ParamKind::Buffer { access: Access::Read, .. } => Area::ReadOnly,
            ParamKind::Buffer { .. } => Area::Global,
            ParamKind::Local { .. } => Area::LocalParam,
        });
        let regions = kernel.regions.iter().map(|region| match region.space {
            Space::Local => Area::Local(region.ty.size()),
            Space::Private => Area::Private(region.ty.size()),
            Space::Constant(_) => Area::ReadOnly,
        });
        Self { params: params.collect(), regions: regions.collect() }
    }

    pub fn area(&self, memory: Memory) -> Area {
        match memory {
            Memory::Param(ParamId(id)) => self.params[id as usize],
            Memory::Region(RegionId(id)) => self.regions[id as usize],
        }
    }

    pub fn add(&mut self, area: Area) -> Memory {
        self.regions.push(area);
        Memory::Region(RegionId(self.regions.len() as u32 - 1))
    }

    /// The bytes that each item has to itself.
    pub fn private_bytes(&self) -> usize {
        let bytes = |area: &Area| if let Area::Private(bytes) = *area { bytes } else { 0 };
        self.regions.iter().map(bytes).fold(0, usize::saturating_add)
    }
}
