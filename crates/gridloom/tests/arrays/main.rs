//! Arrays and expressions, on every device under test.

mod cases;
mod comfort;
#[path = "../common/mod.rs"]
mod common;
mod extending;
mod faults;
mod fusion;
mod growth;
mod host;
mod layouts;
mod mistakes;
mod numbers;
mod random_graphs;
mod random_programs;
mod rearranging;
mod remembering;
mod stencils;
mod traps;
mod updates;
mod values;

use gridloom::prelude::*;
use gridloom::{CommandKind, ErrorKind, Profile};

/// Whether the device has `f64`. Where it has not, asking for it must be refused.
fn runs_f64(device: &Device) -> bool {
    if !device.limits().has_f64() {
        let refusal = Expr::<f64>::arange(device, 3).sqrt().to_vec().unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::Unsupported);
    }
    device.limits().has_f64()
}

fn count(profile: &Profile, kind: CommandKind) -> usize {
    profile.commands().iter().filter(|command| command.kind() == kind).count()
}

/// What `work` gives, and how many commands it takes.
fn commands_of<R>(
    device: &Device,
    work: impl FnOnce() -> gridloom::Result<R>,
) -> gridloom::Result<(R, usize)> {
    device.profile(work).map(|(result, profile)| (result, profile.commands().len()))
}

/// The device, with arrays of more than `bytes` in all refused.
fn with_room_for(device: &Device, bytes: usize) -> Device {
    device.limited_to(&device.limits().with_memory_bytes(bytes))
}

/// Numbers in `0.5..1.5` that follow no simple pattern.
fn varied(device: &Device, shape: &[usize]) -> gridloom::Result<Array<f32>> {
    let values = (0..shape.iter().product()).map(|i: usize| (i * i % 251 + 128) as f32 / 256.0);
    Array::from_shape(device, shape, &values.collect::<Vec<_>>())
}
