//! Checks the images and samplers of one launch against the device's limits.

use gridloom_backends::images::{Access, Addressing, Layout, Sampler};

use crate::{Device, Error, ErrorKind, Result};

/// Counts a launch's images and samplers, and refuses the first that the device cannot take.
pub(crate) struct ImageArguments<'a> {
    device: &'a Device,
    kernel: &'a str,
    /// For each [`Access`].
    images: [usize; 3],
    samplers: usize,
}

impl<'a> ImageArguments<'a> {
    pub(crate) fn new(device: &'a Device, kernel: &'a str) -> Self {
        Self { device, kernel, images: [0; 3], samplers: 0 }
    }

    /// `label` is what messages call the parameter.
    pub(crate) fn add_image(&mut self, label: &str, layout: &Layout, access: Access) -> Result<()> {
        self.images[access as usize] += 1;
        let (device, Layout { rank, format, .. }) = (self.device, layout);
        if device.images()?.1.greatest_access(layout) >= Some(access) {
            return Ok(());
        }
        let reason = format!(
            "takes {label} as `{access}`, but {device} does not allow that for a {rank}-D image \
             whose pixels are {format}"
        );
        self.refuse(ErrorKind::Unsupported, &reason)
    }

    pub(crate) fn add_sampler(&mut self, label: &str, sampler: Sampler) -> Result<()> {
        self.samplers += 1;
        if let Err(cause) = self.device.images() {
            return self
                .refuse(cause.kind(), &format!("cannot take a sampler as {label}\n  {cause}"));
        }
        // OpenCL leaves these modes undefined for coordinates in pixels.
        match sampler.addressing {
            mode @ (Addressing::Repeat | Addressing::MirroredRepeat) if !sampler.normalised => {
                let reason = format!(
                    "cannot take this sampler as {label}: `{mode:?}` needs normalised coordinates"
                );
                self.refuse(ErrorKind::InvalidInput, &reason)
            }
            _ => Ok(()),
        }
    }

    /// Refuses more of one kind than a kernel may have.
    pub(crate) fn check_counts(&self) -> Result<()> {
        let (device, [read, written, both]) = (self.device, self.images);
        if read + written + both + self.samplers == 0 {
            return Ok(());
        }
        let (_, support) = device.images()?;
        let writable = if both > 0 { written + both } else { 0 };
        let counts = [
            ("`read_only` images", read, support.read_arguments),
            ("`write_only` images", written, support.write_arguments),
            ("`read_write` and `write_only` images", writable, support.read_write_arguments),
            ("samplers", self.samplers, support.samplers),
        ];
        match counts.into_iter().find(|(_, count, limit)| count > limit) {
            Some((what, count, limit)) => self.refuse(
                ErrorKind::Limit,
                &format!("needs {count} {what}, but {device} allows {limit}"),
            ),
            None => Ok(()),
        }
    }

    fn refuse(&self, kind: ErrorKind, reason: &str) -> Result<()> {
        Err(Error::new(kind, format!("kernel `{}` {reason}", self.kernel)))
    }
}
