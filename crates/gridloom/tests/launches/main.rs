//! Grids, local memory, collectives, atomics and faults, on every device under test.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/process.rs"]
mod process;

mod atomics;
mod checked;
mod collectives;
mod faults;
mod grids;
mod hoisted_checks;
mod host_cost;
mod limits;
mod local_memory;
mod races;
mod views;

use gridloom::{Device, ErrorKind, Result};

/// Whether a launch in groups of `items` went ahead. Only a group limit excuses one that did not.
#[track_caller]
fn ran(device: &Device, items: usize, launch: Result<()>) -> Result<bool> {
    match launch {
        Err(error) if error.kind() == ErrorKind::Limit => {
            let kernel_limit = error.to_string().contains("for this kernel");
            assert!(items > device.limits().group_size() || kernel_limit, "{error}");
            Ok(false)
        }
        launch => launch.map(|()| true),
    }
}

/// Asserts an error of this kind whose message has all these parts.
#[track_caller]
fn assert_fails<T>(result: Result<T>, kind: ErrorKind, parts: &[&str]) {
    let Err(error) = result else { panic!("expected a {kind:?} error") };
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "`{part}` is not in: {error}");
    }
}
