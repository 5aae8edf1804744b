//! Named limits: the OpenCL specification's minimums, and what real devices report.
//!
//! docs/devices.md says where each departs from its source.

use gridloom_backends::Limits;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// The full profile of OpenCL 3.0, which also fills the gaps in what is known of real devices.
const FULL: Limits = Limits {
    group_size: 64,
    group_extents: [64; 3],
    group_counts: [usize::MAX; 3],
    launch_items: usize::MAX,
    local_bytes: 32 * KIB,
    private_bytes: usize::MAX,
    parameter_bytes: 1024,
    parameter_count: 128,
    constant_bytes: 64 * KIB,
    allocation_bytes: 32 * MIB,
    memory_bytes: usize::MAX,
    subgroup_width: 1,
    f64: false,
    atomics_64: false,
};

const EMBEDDED: Limits = Limits {
    local_bytes: KIB,
    parameter_bytes: 256,
    parameter_count: 255,
    constant_bytes: KIB,
    ..FULL
};

/// A device with the same group limit on every axis.
const fn device(group: usize, local: usize, parameters: usize, allocation: usize) -> Limits {
    Limits {
        group_size: group,
        group_extents: [group; 3],
        local_bytes: local,
        parameter_bytes: parameters,
        parameter_count: if parameters == FULL.parameter_bytes { 128 } else { 255 },
        allocation_bytes: allocation,
        atomics_64: true,
        ..FULL
    }
}

const fn nvidia(parameters: usize, allocation: usize) -> Limits {
    Limits {
        group_extents: [1024, 1024, 64],
        private_bytes: 512 * KIB,
        subgroup_width: 32,
        f64: true,
        ..device(1024, 48 * KIB, parameters, allocation)
    }
}

pub(in crate::device) static PRESETS: [(&str, Limits); 10] = [
    ("opencl-full", FULL),
    ("opencl-embedded", EMBEDDED),
    ("mali-g610", device(1024, 32 * KIB, 1024, 8_055_664_640)),
    ("adreno-650", Limits { atomics_64: false, ..device(1024, 32 * KIB, 1024, 998_073_344) }),
    ("iris-xe", Limits { subgroup_width: 16, ..device(512, 64 * KIB, 2048, 4_294_959_104) }),
    ("rtx-4070-laptop", nvidia(32764, 2_046_181_376)),
    ("rtx-3050-laptop", nvidia(4352, 1_073_610_752)),
    (
        "amd-gfx90c",
        Limits {
            group_extents: [1024; 3],
            private_bytes: 128 * KIB,
            f64: true,
            ..device(256, 32 * KIB, 1024, 10_577_156_505)
        },
    ),
    ("apple-m4-pro", Limits { atomics_64: false, ..device(256, 32 * KIB, 4096, 3_221_225_472) }),
    (
        "raspberry-pi-3",
        Limits {
            group_size: 12,
            group_extents: [12; 3],
            launch_items: u32::MAX as usize,
            local_bytes: 256 * MIB,
            allocation_bytes: 256 * MIB,
            ..EMBEDDED
        },
    ),
];
