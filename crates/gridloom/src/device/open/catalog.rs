//! The devices of this machine. A driver is loaded only when its interface is first asked about.

use std::sync::{LazyLock, Mutex};

use gridloom_backends as backend;

use crate::device::hardware::Hardware;
use crate::device::info::{Api, DeviceInfo, DeviceKind, Survey};
use crate::device::lock;
use crate::{Error, ErrorKind, Result};

/// A device that was found, and is opened at most once.
pub(in crate::device) struct FoundDevice {
    info: DeviceInfo,
    candidate: backend::Candidate,
    opened: Mutex<Option<&'static Hardware>>,
}

/// The devices of one interface, and the reasons why any are missing.
struct ApiDevices {
    api: Api,
    entries: Vec<FoundDevice>,
    unavailable: Vec<String>,
}

static CPU: LazyLock<FoundDevice> =
    LazyLock::new(|| FoundDevice::new("cpu".into(), backend::cpu::candidate(false)));
static CHECKED_CPU: LazyLock<FoundDevice> =
    LazyLock::new(|| FoundDevice::new("cpu:checked".into(), backend::cpu::candidate(true)));
static CUDA: LazyLock<ApiDevices> =
    LazyLock::new(|| ApiDevices::new(Api::Cuda, backend::cuda::survey()));
static OPENCL: LazyLock<ApiDevices> =
    LazyLock::new(|| ApiDevices::new(Api::OpenCl, backend::opencl::survey()));

/// In order of preference.
static DRIVERS: [&LazyLock<ApiDevices>; 2] = [&CUDA, &OPENCL];

impl FoundDevice {
    fn new(id: String, candidate: backend::Candidate) -> Self {
        Self { info: DeviceInfo::new(id, candidate.info.clone()), candidate, opened: None.into() }
    }

    pub fn id(&self) -> &str {
        self.info.id()
    }

    pub fn open(&self) -> Result<&'static Hardware> {
        let mut opened = lock(&self.opened);
        if let Some(hardware) = *opened {
            return Ok(hardware);
        }
        let hardware = (self.candidate.open)()
            .map_err(Error::from)
            .and_then(|backend| Hardware::new(self.id(), backend))
            .map_err(|error| {
                let (id, name) = (self.id(), self.info.name());
                Error::new(error.kind(), format!("cannot open {id} ({name}): {error}"))
            })?;
        // Never freed, so that opening the device again needs no new context and no compilation.
        Ok(opened.insert(Box::leak(Box::new(hardware))))
    }
}

impl ApiDevices {
    fn new(api: Api, survey: backend::Survey) -> Self {
        let entry = |(index, candidate)| FoundDevice::new(format!("{api}:{index}"), candidate);
        let entries = survey.devices.into_iter().enumerate().map(entry).collect();
        Self { api, entries, unavailable: survey.unavailable }
    }

    fn select(&self, word: &str) -> Option<&FoundDevice> {
        if let Ok(index) = word.parse::<usize>() {
            return self.entries.get(index);
        }
        // Names come last: every driver for an Intel processor has "intel" in its device's name.
        let fields = [DeviceInfo::platform, DeviceInfo::version, DeviceInfo::name];
        fields.into_iter().find_map(|field| {
            self.entries.iter().find(|entry| field(&entry.info).to_lowercase().contains(word))
        })
    }
}

pub(in crate::device) fn cpu(checked: bool) -> &'static FoundDevice {
    if checked { &CHECKED_CPU } else { &CPU }
}

/// The CUDA and OpenCL devices, in order of preference. A driver is loaded only when the iterator
/// reaches it.
pub(in crate::device) fn behind_drivers() -> impl Iterator<Item = &'static FoundDevice> {
    DRIVERS.iter().flat_map(|section| &section.entries)
}

/// The GPUs, in order of preference: within an interface, discrete ones first, and then those that
/// have `f64`.
pub(in crate::device) fn gpus() -> impl Iterator<Item = &'static FoundDevice> {
    DRIVERS.iter().flat_map(|section| {
        let mut gpus: Vec<_> =
            section.entries.iter().filter(|entry| entry.info.kind() == DeviceKind::Gpu).collect();
        gpus.sort_by_key(|gpu| (gpu.info.is_integrated(), !gpu.info.limits().has_f64()));
        gpus
    })
}

/// Looks a name up. With `checked`, a plain `cpu` means `cpu:checked`.
pub(in crate::device) fn find(name: &str, checked: bool) -> Result<&'static FoundDevice> {
    let lowercase = name.trim().to_lowercase();
    let (section, word): (&ApiDevices, _) =
        match lowercase.split_once(':').unwrap_or((&lowercase, "0")) {
            ("cpu", "0") => return Ok(cpu(checked)),
            ("cpu", "checked") => return Ok(cpu(true)),
            ("cuda", word) if !word.is_empty() => (&CUDA, word),
            ("opencl", word) if !word.is_empty() => (&OPENCL, word),
            _ => return Err(not_found(ErrorKind::InvalidInput, name)),
        };
    section.select(word).ok_or_else(|| {
        let note = |error: Error, reason| error.with_note(format!("{}: {reason}", section.api));
        section.unavailable.iter().fold(not_found(ErrorKind::Device, name), note)
    })
}

fn not_found(kind: ErrorKind, name: &str) -> Error {
    let devices: Vec<_> = (survey().devices.iter())
        .map(|device| format!("{} ({})", device.id(), device.name()))
        .collect();
    Error::new(
        kind,
        format!("no device is named `{name}`; this machine has {}", devices.join(", ")),
    )
}

pub(in crate::device) fn survey() -> Survey {
    let reasons = |section: &ApiDevices| {
        section.unavailable.iter().map(|reason| (section.api, reason.clone())).collect::<Vec<_>>()
    };
    Survey {
        devices: [cpu(false)]
            .into_iter()
            .chain(behind_drivers())
            .map(|entry| entry.info.clone())
            .collect(),
        unavailable: DRIVERS.iter().flat_map(|section| reasons(section)).collect(),
    }
}
