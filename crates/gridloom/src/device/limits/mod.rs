//! What a device allows a launch to ask for.

mod presets;

use std::fmt;

use gridloom_backends as backend;

use self::presets::PRESETS;
use crate::{Error, ErrorKind, Result};

/// The limits and optional features of a device.
///
/// Start from [`Device::limits`](crate::Device::limits) or a named [`profile`](Self::profile),
/// change what you like, and pass the result to [`Device::limited_to`](crate::Device::limited_to).
/// Per-axis limits are row-major, like grids: the last entry bounds a grid's last axis.
#[derive(Clone)]
pub struct Limits {
    values: backend::Limits,
    /// The name of the preset that these limits are, for messages.
    profile: Option<&'static str>,
}

/// Declares a getter and its setter. `$least` is the lowest value that still lets a kernel run.
macro_rules! limits {
    ($($(#[$doc:meta])* $name:ident, $setter:ident $(, at least $least:literal)?;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> usize {
            self.values.$name
        }

        #[doc = concat!("A copy with another [`", stringify!($name), "`](Self::", stringify!($name), ")", $(", of at least ", $least,)? ".")]
        #[must_use]
        pub fn $setter(&self, value: usize) -> Self {
            self.changed(|values| values.$name = value $(.max($least))?)
        }
    )*};
}

impl Limits {
    /// The limits of a specification or of a real device, by one of
    /// [`profile_names`](Self::profile_names).
    ///
    /// # Errors
    /// `InvalidInput` for any other name.
    pub fn profile(name: &str) -> Result<Self> {
        let Some((name, values)) = PRESETS.iter().find(|(known, _)| *known == name) else {
            let names = Self::profile_names().collect::<Vec<_>>().join(", ");
            let message = format!("no limit profile is named `{name}`; the profiles are {names}");
            return Err(Error::new(ErrorKind::InvalidInput, message));
        };
        Ok(Self { values: values.clone(), profile: Some(name) })
    }

    /// The names that [`profile`](Self::profile) and `GRIDLOOM_LIMITS` accept.
    pub fn profile_names() -> impl Iterator<Item = &'static str> {
        PRESETS.iter().map(|(name, _)| *name)
    }

    limits! {
        /// The most items in a group.
        group_size, with_group_size, at least 1;
        /// The most items in one native launch. A larger range runs as several passes.
        launch_items, with_launch_items, at least 1;
        /// Bytes of local memory for a group.
        local_bytes, with_local_bytes;
        /// Bytes of an item's private arrays.
        private_bytes, with_private_bytes;
        /// Bytes of all a kernel's parameters together.
        parameter_bytes, with_parameter_bytes;
        /// The most parameters of a kernel.
        parameter_count, with_parameter_count;
        /// Bytes of a kernel's constant tables together.
        constant_bytes, with_constant_bytes;
        /// Bytes of the largest array.
        allocation_bytes, with_allocation_bytes;
        /// Bytes of all arrays together.
        memory_bytes, with_memory_bytes;
        /// Items in a full sub-group; 1 where sub-groups are not native.
        subgroup_width, with_subgroup_width, at least 1;
    }

    /// The most items in a group along each axis.
    pub fn group_extents(&self) -> [usize; 3] {
        reversed(self.values.group_extents)
    }

    /// A copy with other [`group_extents`](Self::group_extents), each of at least 1.
    #[must_use]
    pub fn with_group_extents(&self, extents: [usize; 3]) -> Self {
        self.changed(|values| values.group_extents = reversed(extents).map(|items| items.max(1)))
    }

    /// The most groups in one native launch along each axis. More run as several passes.
    pub fn group_counts(&self) -> [usize; 3] {
        reversed(self.values.group_counts)
    }

    /// A copy with other [`group_counts`](Self::group_counts), each of at least 1.
    #[must_use]
    pub fn with_group_counts(&self, counts: [usize; 3]) -> Self {
        self.changed(|values| values.group_counts = reversed(counts).map(|groups| groups.max(1)))
    }

    /// Whether kernels may use `f64`.
    pub fn has_f64(&self) -> bool {
        self.values.f64
    }

    /// A copy with or without `f64`.
    #[must_use]
    pub fn with_f64(&self, allowed: bool) -> Self {
        self.changed(|values| values.f64 = allowed)
    }

    /// Whether kernels may use 64-bit atomics.
    pub fn has_atomics_64(&self) -> bool {
        self.values.atomics_64
    }

    /// A copy with or without 64-bit atomics.
    #[must_use]
    pub fn with_atomics_64(&self, allowed: bool) -> Self {
        self.changed(|values| values.atomics_64 = allowed)
    }

    fn changed(&self, change: impl FnOnce(&mut backend::Limits)) -> Self {
        let mut values = self.values.clone();
        change(&mut values);
        Self::new(values)
    }

    pub(super) fn new(values: backend::Limits) -> Self {
        Self { values, profile: None }
    }

    pub(super) fn values(&self) -> &backend::Limits {
        &self.values
    }

    pub(super) fn profile_name(&self) -> Option<&'static str> {
        self.profile
    }

    /// The limits of a device that has `self` and is held to `bound`: the lower of each pair.
    pub(super) fn lowered_to(&self, bound: &Self) -> Self {
        let (own, bound) = (&self.values, &bound.values);
        let lower = |a: [usize; 3], b: [usize; 3]| std::array::from_fn(|i| a[i].min(b[i]));
        let launch_items = own.launch_items.min(bound.launch_items);
        Self::new(backend::Limits {
            // A pass runs whole groups.
            group_size: own.group_size.min(bound.group_size).min(launch_items),
            group_extents: lower(own.group_extents, bound.group_extents),
            group_counts: lower(own.group_counts, bound.group_counts),
            launch_items,
            local_bytes: own.local_bytes.min(bound.local_bytes),
            private_bytes: own.private_bytes.min(bound.private_bytes),
            parameter_bytes: own.parameter_bytes.min(bound.parameter_bytes),
            parameter_count: own.parameter_count.min(bound.parameter_count),
            constant_bytes: own.constant_bytes.min(bound.constant_bytes),
            allocation_bytes: own.allocation_bytes.min(bound.allocation_bytes),
            memory_bytes: own.memory_bytes.min(bound.memory_bytes),
            // Hardware has one width, so the only narrower one is no sub-groups at all.
            subgroup_width: if bound.subgroup_width < own.subgroup_width {
                1
            } else {
                own.subgroup_width
            },
            f64: own.f64 && bound.f64,
            atomics_64: own.atomics_64 && bound.atomics_64,
        })
    }
}

/// Converts between row-major and native order.
fn reversed([a, b, c]: [usize; 3]) -> [usize; 3] {
    [c, b, a]
}

impl PartialEq for Limits {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values
    }
}

impl Eq for Limits {}

impl fmt::Debug for Limits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Limits")
            .field("group_size", &self.group_size())
            .field("group_extents", &self.group_extents())
            .field("group_counts", &self.group_counts())
            .field("launch_items", &self.launch_items())
            .field("local_bytes", &self.local_bytes())
            .field("private_bytes", &self.private_bytes())
            .field("parameter_bytes", &self.parameter_bytes())
            .field("parameter_count", &self.parameter_count())
            .field("constant_bytes", &self.constant_bytes())
            .field("allocation_bytes", &self.allocation_bytes())
            .field("memory_bytes", &self.memory_bytes())
            .field("subgroup_width", &self.subgroup_width())
            .field("f64", &self.has_f64())
            .field("atomics_64", &self.has_atomics_64())
            .finish()
    }
}
