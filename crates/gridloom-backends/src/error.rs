//! What can go wrong below the planner.

/// A back end's failure, in words that name the cause.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The device has no room for an allocation. It stays usable.
    #[error("out of device memory")]
    OutOfMemory,
    /// The driver's compiler refused a kernel; this is its log.
    #[error("{0}")]
    Compile(String),
    /// The CPU device's checked mode found a race, a read of unwritten memory or an access beyond a
    /// buffer. The commands after that dispatch did not run.
    #[error("{0}")]
    Checked(String),
    /// The device does not take some foreign code, or its library does not take a task.
    #[error("{0}")]
    Unsupported(String),
    /// Foreign code, or what came with it, makes no sense.
    #[error("{0}")]
    InvalidInput(String),
    /// The driver is missing or a call to it failed.
    #[error("{0}")]
    Driver(String),
}

impl Error {
    /// The error of a device that has dropped or ended some of its work.
    pub(crate) fn lost(cause: impl std::fmt::Display) -> Self {
        Self::Driver(format!(
            "the device is lost, with its arrays, until the program starts again: {cause}\n  \
             a GPU that drives a display ends a kernel that runs for more than a few seconds"
        ))
    }
}

/// The result of a call to a back end.
pub type Result<T> = std::result::Result<T, Error>;
