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
    /// The CPU device's checked mode found a race or a read of unwritten memory. The dispatch ran
    /// to its end, and the commands after it did not run.
    #[error("{0}")]
    Checked(String),
    /// The device does not take some foreign code.
    #[error("{0}")]
    Unsupported(String),
    /// Foreign code, or what came with it, makes no sense.
    #[error("{0}")]
    InvalidInput(String),
    /// The driver is missing or a call to it failed.
    #[error("{0}")]
    Driver(String),
}

/// The result of a call to a back end.
pub type Result<T> = std::result::Result<T, Error>;
