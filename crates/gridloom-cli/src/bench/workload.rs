//! Named workloads, and the groups that they come in.

use gridloom::Device;

use super::inputs::Sizes;
use super::measure::{Fallible, Trial};

type Prepare = dyn Fn(&Device, &Sizes) -> Fallible<Option<Trial>>;

/// One row of the report.
pub struct Workload {
    /// Such as `softmax`, or `softmax/f64` for a variant of it.
    pub name: String,
    /// Puts the inputs on a device, unless the workload does not apply to it.
    pub prepare: Box<Prepare>,
}

impl Workload {
    /// A workload for every device.
    pub fn new(
        name: impl Into<String>,
        prepare: impl Fn(&Device, &Sizes) -> gridloom::Result<Trial> + 'static,
    ) -> Self {
        Self::optional(name, move |device, sizes| Ok(Some(prepare(device, sizes)?)))
    }

    /// A workload that has no row on a device for which `prepare` gives nothing.
    pub fn optional(
        name: impl Into<String>,
        prepare: impl Fn(&Device, &Sizes) -> Fallible<Option<Trial>> + 'static,
    ) -> Self {
        Self { name: name.into(), prepare: Box::new(prepare) }
    }
}

/// Workloads that one name chooses together.
pub struct Group {
    pub name: &'static str,
    pub workloads: fn() -> Vec<Workload>,
    /// Whether it runs when no name is given.
    pub is_usual: bool,
}

impl Group {
    /// Its own name, and those of its workloads.
    pub fn names(&self) -> impl Iterator<Item = String> + use<> {
        let workloads = (self.workloads)().into_iter().map(|workload| workload.name);
        std::iter::once(self.name.to_owned()).chain(workloads)
    }

    pub fn chosen_by(&self, names: &[String]) -> Vec<Workload> {
        let is_named = |name: &str| names.iter().any(|chosen| chosen == name);
        let is_whole = if names.is_empty() { self.is_usual } else { is_named(self.name) };
        let mut workloads = (self.workloads)();
        workloads.retain(|workload| is_whole || is_named(&workload.name));
        workloads
    }
}
