//! Opening devices, their variables, and their limits.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Limits, Result};

use crate::common::each_device;
use crate::process::{is_child, passes, rerun};
use crate::support::{add, assert_error, drivers, filled, fours, triple};

#[test]
fn opening_a_device_again_gives_an_equal_handle() {
    each_device(|device| {
        let again = Device::open(&device.info().id().to_uppercase())?;
        assert_eq!(&again, device);
        assert_eq!(filled(device, 1, 0)?.device(), &again);
        Ok(())
    });
}

#[test]
#[ignore = "needs a CUDA or OpenCL device"]
fn a_word_of_its_platform_finds_a_device() -> Result<()> {
    for info in drivers().into_iter().map(Device::info) {
        let found = Device::open(&format!("{}:{}", info.api(), info.platform()))?;
        assert_eq!(found.info().platform(), info.platform());
    }
    Ok(())
}

#[test]
fn a_wrong_name_lists_the_right_ones() {
    for name in ["", "gpu", "cpu:1", "opencl:"] {
        assert_error(Device::open(name), ErrorKind::InvalidInput, &["has cpu ("]);
    }
    for name in ["opencl:99", "cuda:no such card", "cuda:99999999999999999999999"] {
        assert_error(Device::open(name), ErrorKind::Device, &[name, "has cpu ("]);
    }
}

#[test]
fn the_variables_choose_the_device_its_limits_and_checked_mode() -> Result<()> {
    if is_child() {
        assert_eq!(Device::best()?.to_string(), "cpu:checked (limited to raspberry-pi-3)");
        assert_eq!(Device::best()?.limits().group_size(), 12);
        assert_eq!(Device::cpu(), Device::checked_cpu());
        assert!(Device::cpu().limits().group_size() > 12);
    } else {
        let variables = [("DEVICE", "cpu"), ("LIMITS", "raspberry-pi-3"), ("CHECK", "1")];
        passes(rerun().envs(variables.map(|(name, value)| (format!("GRIDLOOM_{name}"), value))));
    }
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn the_cpu_device_loads_no_driver() -> Result<()> {
    if is_child() {
        for device in [Device::cpu(), Device::open("cpu")?] {
            add(1, &mut filled(&device, 4, 0)?).launch(4)?;
        }
        let libraries = std::fs::read_to_string("/proc/self/maps")?;
        assert!(!libraries.contains("libOpenCL") && !libraries.contains("libcuda"));
    } else {
        passes(&mut rerun());
    }
    Ok(())
}

#[test]
fn limiting_takes_the_lower_of_each_limit() {
    each_device(|device| {
        let own = device.limits();
        for name in Limits::profile_names() {
            let profile = Limits::profile(name)?;
            let limited = device.limited_to(&profile);
            let limits = limited.limits();
            assert_eq!(limits.group_size(), own.group_size().min(profile.group_size()));
            assert_eq!(limits.local_bytes(), own.local_bytes().min(profile.local_bytes()));
            assert_eq!(limits.has_f64(), own.has_f64() && profile.has_f64());
            let keeps_width = profile.subgroup_width() >= own.subgroup_width();
            assert_eq!(limits.subgroup_width(), if keeps_width { own.subgroup_width() } else { 1 });
            assert_eq!(limited, device.limited_to(&profile).limited_to(own));
        }
        assert_eq!(&device.limited_to(&own.with_group_size(usize::MAX).with_f64(true)), device);
        Ok(())
    });
}

#[test]
fn per_axis_limits_are_in_the_order_of_a_grid() {
    each_device(|device| {
        let narrow = device.limited_to(&device.limits().with_group_extents([1, 2, 4]));
        let mut x = filled(&narrow, 4, 0)?;
        let ones = x.clone();
        triple(&ones, &mut x).plan(Grid::new([4, 4]).group([2, 4]))?;
        let refused = triple(&ones, &mut x).plan(Grid::new([4, 4]).group([4, 2]));
        assert_error(refused, ErrorKind::Limit, &[]);
        Ok(())
    });
}

#[test]
fn arrays_of_unequal_handles_do_not_mix() {
    each_device(|device| {
        let limited = device.limited_to(&device.limits().with_group_size(4));
        let (x, mut y) = (filled(device, 4, 1)?, filled(&limited, 4, 2)?);
        assert_error(triple(&x, &mut y).launch(fours(4)), ErrorKind::Device, &[]);
        assert_error((&x + &y).eval(), ErrorKind::Device, &[]);
        assert_eq!(y.to_vec()?, [2; 4]);
        Ok(())
    });
}

#[test]
fn thorough_absurd_limits_give_the_right_result_or_a_clear_error() {
    let setters: [fn(&Limits, usize) -> Limits; 11] = [
        Limits::with_group_size,
        Limits::with_launch_items,
        Limits::with_local_bytes,
        Limits::with_parameter_bytes,
        Limits::with_parameter_count,
        Limits::with_constant_bytes,
        Limits::with_allocation_bytes,
        Limits::with_memory_bytes,
        Limits::with_subgroup_width,
        |limits, value| limits.with_group_extents([value; 3]),
        |limits, value| limits.with_group_counts([value; 3]),
    ];
    let work = |device: &Device| {
        let mut x = filled(device, 100, 1)?;
        add(2, &mut x).launch(100)?;
        (&x * 2).sum().item()
    };
    each_device(|device| {
        for (set, value) in setters.iter().flat_map(|set| [0, 1, 3].map(|value| (set, value))) {
            let limits = set(device.limits(), value);
            match work(&device.limited_to(&limits)) {
                Ok(total) => assert_eq!(total, 600, "{limits:?}"),
                Err(error) => assert!(
                    matches!(error.kind(), ErrorKind::Limit | ErrorKind::OutOfMemory),
                    "{limits:?}: {error}"
                ),
            }
        }
        Ok(())
    });
}

#[test]
fn a_range_of_absurdly_many_passes_is_refused() {
    each_device(|device| {
        let slow = device.limited_to(&device.limits().with_launch_items(1));
        assert_error(add(1, &mut filled(&slow, 4, 0)?).launch(1usize << 40), ErrorKind::Limit, &[]);
        Ok(())
    });
}

#[test]
fn profiles_have_what_gridloom_would_use_on_their_devices() -> Result<()> {
    for (name, width) in [("amd-gfx90c", 1), ("mali-g610", 1), ("iris-xe", 16)] {
        assert_eq!(Limits::profile(name)?.subgroup_width(), width, "{name}");
    }
    assert!(!Limits::profile("adreno-650")?.has_atomics_64());
    assert_eq!(Limits::profile("apple-m4-pro")?.parameter_count(), 255);
    Ok(())
}
