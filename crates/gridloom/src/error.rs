//! The one error type.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

/// The result of anything in gridloom that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, with the names and numbers needed to put it right.
///
/// `Debug` prints the same message as `Display`, so that returning one from `main` reads well.
#[derive(Clone)]
pub struct Error(Arc<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    /// Whether the message says which line of the user's it came from.
    names_line: bool,
}

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Shapes, axes or slice bounds do not fit together.
    Shape,
    /// A grid does not suit its kernel.
    Launch,
    /// A request exceeds a limit of the device.
    Limit,
    /// A kernel indexed out of bounds, divided by zero or failed an assertion.
    Fault,
    /// The device lacks a feature.
    Unsupported,
    /// The device has no room.
    OutOfMemory,
    /// A device is missing, its driver failed, or two devices were mixed.
    Device,
    /// A kernel could not be compiled.
    Compile,
    /// Reading or writing a file failed.
    Io,
    /// An argument or an environment variable makes no sense.
    InvalidInput,
    /// An iterative solver did not converge.
    Convergence,
}

impl Error {
    /// An error of your own, for an [operation](crate::extend) to give.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Arc::new(Details { kind, message: message.into(), names_line: false }))
    }

    /// Adds an indented line under the message.
    #[cold]
    pub(crate) fn with_note(self, note: impl fmt::Display) -> Self {
        Self(Arc::new(Details { message: format!("{self}\n  {note}"), ..*self.0 }))
    }

    /// Names the user's line that a launch came from.
    #[cold]
    pub(crate) fn launched_at(self, at: &Location<'_>) -> Self {
        self.with_line("launched", at)
    }

    /// Names the user's line that made a mistake, unless an earlier one is named already.
    #[cold]
    pub(crate) fn written_at(self, at: &Location<'_>) -> Self {
        if self.0.names_line { self } else { self.with_line("written", at) }
    }

    fn with_line(self, verb: &str, at: &Location<'_>) -> Self {
        let message = format!("{self}\n  {verb} at {at}");
        Self(Arc::new(Details { kind: self.kind(), message, names_line: true }))
    }

    /// The sort of error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, error.to_string())
    }
}

#[doc(hidden)]
impl From<gridloom_backends::Error> for Error {
    fn from(error: gridloom_backends::Error) -> Self {
        use gridloom_backends::Error as Backend;
        let kind = match error {
            Backend::OutOfMemory => ErrorKind::OutOfMemory,
            Backend::Compile(_) => ErrorKind::Compile,
            Backend::Checked(_) => ErrorKind::Fault,
            Backend::Unsupported(_) => ErrorKind::Unsupported,
            Backend::InvalidInput(_) => ErrorKind::InvalidInput,
            Backend::Driver(_) => ErrorKind::Device,
        };
        Self::new(kind, error.to_string())
    }
}
