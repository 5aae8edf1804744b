//! Which device a rank takes.

use gridloom::{Api, Device, DeviceKind, Result};

pub(crate) fn device_for(rank_on_node: usize) -> Result<Device> {
    if std::env::var_os("GRIDLOOM_DEVICE").is_some_and(|name| !name.is_empty()) {
        return Device::best();
    }
    // A survey opens nothing, so no rank leaves a context on another's GPU.
    let survey = Device::survey();
    let gpus = survey.devices().iter().filter(|device| device.kind() == DeviceKind::Gpu);
    let has_discrete = gpus.clone().any(|gpu| !gpu.is_integrated());
    let gpus = gpus.filter(|gpu| !(has_discrete && gpu.is_integrated()));
    let gpus: Vec<_> = gpus.map(|gpu| (gpu.api(), gpu.id())).collect();
    Device::open(choose(&gpus, rank_on_node))
}

/// Keeps to one interface, since a GPU may be listed under both.
fn choose<'a>(gpus: &[(Api, &'a str)], rank_on_node: usize) -> &'a str {
    let turn_among = |api| gpus.iter().filter(|gpu| gpu.0 == api).cycle().nth(rank_on_node);
    [Api::Cuda, Api::OpenCl].into_iter().find_map(turn_among).map_or("cpu", |gpu| gpu.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_take_the_gpus_of_one_interface_in_turn() {
        let gpus = [(Api::Cuda, "cuda:0"), (Api::Cuda, "cuda:1"), (Api::OpenCl, "opencl:2")];
        let chosen = |gpus| [0, 1, 2].map(|rank| choose(gpus, rank));
        assert_eq!(chosen(&gpus[..]), ["cuda:0", "cuda:1", "cuda:0"]);
        assert_eq!(chosen(&gpus[2..]), ["opencl:2"; 3]);
        assert_eq!(chosen(&[]), ["cpu"; 3]);
    }
}
