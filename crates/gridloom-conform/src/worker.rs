//! The process that loads the driver. It reads names of checks, and answers each with a verdict.

use std::io::{self, Write};
use std::sync::mpsc;
use std::{mem, process, ptr, thread};

use cl3::device::{CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION};
use cl3::platform::CL_PLATFORM_NAME;
use gridloom::{Api, Device, DeviceKind};
use gridloom_backends::opencl::{self, api};
use serde::{Deserialize, Serialize};

use super::checks;
use super::finding::Verdict;
use super::rig::{Rig, Site};
use crate::Outcome;

/// Starts a line that is a [`Reply`]. Any other output is the driver's.
pub const MARK: &str = "gridloom-conform-reply ";

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Opened(Subject),
    CannotOpen(String),
    Checked(Verdict),
}

/// What is being checked.
#[derive(Clone, Serialize, Deserialize)]
pub struct Subject {
    pub device: String,
    pub name: String,
    pub platform: String,
    pub version: String,
    pub driver: String,
}

pub fn serve(name: Option<&str>, out: &mut impl Write) -> Outcome {
    let requests = requests();
    let mut reply = |reply| -> Outcome {
        // SAFETY: a null stream means all of C's, where a driver may have left what kernels print.
        unsafe { libc::fflush(ptr::null_mut()) };
        // In one piece and on a line of its own, as the driver writes to the same pipe.
        out.write_all(format!("\n{MARK}{}\n", serde_json::to_string(&reply)?).as_bytes())?;
        Ok(out.flush()?)
    };
    let (subject, device, site) = match open(name) {
        Ok(opened) => opened,
        Err(reason) => return reply(Reply::CannotOpen(reason)),
    };
    reply(Reply::Opened(subject))?;

    let checks = checks::all();
    for name in requests {
        let check =
            checks.iter().find(|check| check.name == name).ok_or("there is no such check")?;
        let verdict = Verdict::from(Rig::new(device, &site).and_then(|rig| {
            let finding = check.run(&rig);
            if finding.is_err() {
                // Work that it left unfinished may use its objects yet, or wait for ever.
                mem::forget(rig);
            }
            finding
        }));
        reply(Reply::Checked(verdict))?;
    }
    Ok(())
}

/// The lines of standard input. When that closes the process ends, even if a check hangs.
fn requests() -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line)).ok();
        process::exit(0)
    });
    receiver
}

fn open(name: Option<&str>) -> Result<(Subject, api::Device, Site), String> {
    let by_id = |id: &str| opencl::bare_device(id.strip_prefix("opencl:")?.parse().ok()?);
    // A worker that is given an id leaves the driver as fresh as can be.
    let id = match name {
        Some(id) if by_id(id).is_some() => id.to_owned(),
        _ => resolve(name).map_err(|error| error.to_string())?,
    };
    let device = by_id(&id).ok_or(format!("only OpenCL devices can be checked, and not {id}"))?;
    let describe = || -> api::Outcome<_> {
        let subject = Subject {
            device: id.clone(),
            name: device.query(CL_DEVICE_NAME)?.text(),
            platform: device.platform.query(CL_PLATFORM_NAME)?.text(),
            version: device.query(CL_DEVICE_VERSION)?.text(),
            driver: device.query(CL_DRIVER_VERSION)?.text(),
        };
        Ok((subject, device, Site::new(api::Context::new(device)?)))
    };
    describe().map_err(|failure| format!("cannot open {id}: {failure}"))
}

/// The id of the named device; or of the best one, an OpenCL GPU, or any OpenCL device.
fn resolve(name: Option<&str>) -> gridloom::Result<String> {
    let id = |device: Device| device.info().id().to_owned();
    if let Some(name) = name {
        return Device::open(name).map(id);
    }
    let best = Device::best()?;
    if best.info().api() == Api::OpenCl {
        return Ok(id(best));
    }
    let survey = Device::survey();
    let mut devices = survey.devices().iter();
    let gpu = devices.find(|it| it.api() == Api::OpenCl && it.kind() == DeviceKind::Gpu);
    Device::open(gpu.map_or("opencl:0", |gpu| gpu.id())).map(id)
}
