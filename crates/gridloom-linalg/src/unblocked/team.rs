//! The items that work on one matrix.

use gridloom::prelude::*;

/// One item alone, or its whole group.
///
/// Which it is must be known when the kernel is compiled, so that an item alone meets no barrier.
#[derive(Clone, Copy)]
pub struct Team {
    pub is_group: bool,
}

#[device_fn]
impl Team {
    pub fn alone() -> Self {
        Self { is_group: false }
    }

    pub fn is_leader(self) -> bool {
        !self.is_group || local_id(0) == 0
    }

    /// Shares `start..end` among the members. The same range is always shared in the same way.
    pub fn share(self, start: usize, end: usize, mut work: impl FnMut(usize)) {
        if self.is_group {
            // A GPU has 32-bit registers, and `step_by` would divide to count its steps.
            let mut i = (start + local_id(0)) as u32;
            while i < end as u32 {
                work(i as usize);
                i += local_size(0) as u32;
            }
        } else {
            for i in start..end {
                work(i);
            }
        }
    }

    /// Lets each member read what the others have written, and overwrite what they have read.
    pub fn sync(self) {
        if self.is_group {
            barrier();
        }
    }

    pub fn total<T: Number>(self, own: T) -> T {
        if self.is_group { group_sum(own) } else { own }
    }

    pub fn greatest<T: Real>(self, own: T) -> T {
        if self.is_group { group_max(own) } else { own }
    }

    pub fn least<T: Real>(self, own: T) -> T {
        if self.is_group { group_min(own) } else { own }
    }

    pub fn anyone(self, own: bool) -> bool {
        if self.is_group { group_any(own) } else { own }
    }
}
