//! Runs a test on every device under test.

use std::sync::LazyLock;

use gridloom::Device;

/// The devices that `GRIDLOOM_TEST_DEVICES` names, separated by commas, or else all that are found.
pub fn devices() -> &'static [Device] {
    static DEVICES: LazyLock<gridloom::Result<Vec<Device>>> =
        LazyLock::new(|| match std::env::var("GRIDLOOM_TEST_DEVICES") {
            Ok(names) if !names.is_empty() => names.split(',').map(Device::open).collect(),
            _ => Device::all(),
        });
    DEVICES.as_ref().unwrap_or_else(|error| panic!("cannot open the devices to test: {error}"))
}

/// Runs `test` on each of the [`devices`], and names the one on which it fails.
#[track_caller]
pub fn each_device(mut test: impl FnMut(&Device) -> gridloom::Result<()>) {
    for device in devices() {
        // The harness shows this only if the test fails.
        println!("on {device}");
        if let Err(error) = test(device) {
            panic!("on {device}: {error}");
        }
        // These handles are never dropped, and a driver may crash if the process ends while it is
        // busy. Any fault that this returns was the test's to look for.
        device.sync().ok();
    }
}
