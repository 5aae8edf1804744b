//! Profiles and traces.

use std::thread;

use gridloom::CommandKind::{Copy, Download, Fill, Kernel, Upload};
use gridloom::prelude::*;
use gridloom::{ErrorKind, Profile, Result};
use serde_json::Value;

use crate::common::each_device;
use crate::process::{is_child, passes, rerun};
use crate::support::{add, assert_error, filled, fours};

fn names(profile: &Profile) -> Vec<&str> {
    profile.commands().iter().map(|command| command.name()).collect()
}

/// The names of a trace's spans, but for compilations.
fn traced_commands(trace: &[u8]) -> Vec<String> {
    let events: Vec<Value> = serde_json::from_slice(trace).expect("a trace is a JSON array");
    let commands = events.iter().filter(|event| event["args"]["kind"].is_string());
    commands
        .inspect(|event| assert!(event["ts"].is_number() && event["dur"].is_number()))
        .map(|event| event["name"].as_str().unwrap().into())
        .collect()
}

#[test]
fn a_profile_has_every_command_with_its_place_size_and_times() {
    each_device(|device| {
        let first_line = line!() + 2;
        let (_, profile) = device.profile(|| {
            let zeros = Array::<u32>::zeros(device, [8])?;
            let original = Array::from_slice(device, &[1u32; 4])?;
            let mut x = original.clone();
            add(1, &mut x).launch(fours(4))?;
            x.to_vec().map(|_| zeros)
        })?;
        let facts: Vec<_> = (profile.commands().iter())
            .map(|it| {
                (it.name(), it.kind(), it.bytes(), it.location().line().wrapping_sub(first_line))
            })
            .collect();
        let expected = [
            ("zeros", Fill, Some(32), 0),
            ("upload", Upload, Some(16), 1),
            ("copy on write", Copy, Some(16), 3),
            ("add", Kernel, None, 3),
            ("download", Download, Some(16), 4),
        ];
        assert_eq!(facts, expected, "{profile}");
        assert_eq!(profile.allocated_bytes(), 64);
        for command in profile.commands() {
            assert!(command.queued() <= command.start() && command.start() <= command.end());
        }

        let table = profile.to_string();
        assert!(names(&profile).iter().all(|name| table.lines().any(|row| row.starts_with(name))));
        assert_eq!(table.contains("timed on the host"), profile.commands()[0].is_host_timed());
        let mut trace = Vec::new();
        profile.write_trace(&mut trace)?;
        assert_eq!(traced_commands(&trace), names(&profile));
        Ok(())
    });
}

#[test]
fn a_launch_of_several_passes_is_one_command() {
    #[kernel]
    fn number_cells(cells: &mut View<u32, 3>) {
        let (i, j, k) = (global_id(0), global_id(1), global_id(2));
        cells[[i, j, k]] += (100 * i + 10 * j + k) as u32;
    }
    each_device(|device| {
        let device = device.limited_to(&device.limits().with_group_counts([2, 2, 2]));
        let mut cells = Array::zeros(&device, [3, 5, 9])?;
        let grid = || Grid::new([3, 5, 9]).group([1, 2, 2]);
        assert_eq!(number_cells(&mut cells).plan(grid())?.passes(), 2 * 2 * 3);
        let ((), profile) = device.profile(|| number_cells(&mut cells).launch(grid()))?;

        let expected: Vec<u32> =
            (0..135).map(|n| 100 * (n / 45) + 10 * (n / 9 % 5) + n % 9).collect();
        assert_eq!(cells.to_vec()?, expected);
        let [command] = profile.commands() else { panic!("{profile}") };
        assert!(command.queued() <= command.start() && command.start() < command.end());
        Ok(())
    });
}

#[test]
fn profiles_nest_see_into_graphs_and_ignore_other_threads() {
    each_device(|device| {
        let (graph, mut x) = (Graph::new(device), filled(device, 4, 0)?);
        let (inner, outer) = device.profile(|| {
            thread::scope(|scope| scope.spawn(|| filled(device, 4, 0)).join().unwrap())?;
            let (_, inner) = device.profile(|| graph.run(|| add(1, &mut x).launch(fours(4))))?;
            assert_eq!(x.to_vec()?, [1; 4]);
            Ok(inner)
        })?;
        assert_eq!((names(&inner), names(&outer)), (vec!["add"], vec!["add", "download"]));
        Ok(())
    });
}

#[test]
fn a_profile_that_fails_leaves_nothing_behind() {
    each_device(|device| {
        let (_, outer) = device.profile(|| {
            let failed = device.profile(|| filled(device, 2, 0)?.reshape([3]).eval());
            assert_error(failed, ErrorKind::Shape, &[]);
            Ok(())
        })?;
        assert_eq!(names(&outer), ["upload"]);
        assert!(device.profile(|| Ok(()))?.1.to_string().contains("compiled: 0"));
        Ok(())
    });
}

#[test]
fn the_trace_variable_records_a_whole_run() -> Result<()> {
    if is_child() {
        let mut x = filled(&Device::best()?, 4, 0)?;
        thread::scope(|scope| scope.spawn(|| x.to_vec()).join().unwrap())?;
        return add(1, &mut x).launch(fours(4));
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run.json");
    each_device(|device| {
        let name = device.info().id();
        passes(rerun().env("GRIDLOOM_TRACE", &path).env("GRIDLOOM_DEVICE", name));
        assert_eq!(traced_commands(&std::fs::read(&path)?), ["upload", "download", "add"]);
        Ok(())
    });
    Ok(())
}

#[test]
fn a_trace_that_cannot_be_written_is_an_error_that_names_the_variable() -> Result<()> {
    if is_child() {
        assert_error(Device::open("cpu"), ErrorKind::Io, &["GRIDLOOM_TRACE", "run.json"]);
        assert_eq!(filled(&Device::cpu(), 1, 5)?.to_vec()?, [5]);
    } else {
        passes(rerun().env("GRIDLOOM_TRACE", tempfile::tempdir()?.path().join("no/run.json")));
    }
    Ok(())
}
