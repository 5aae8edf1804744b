//! Passes that work around a [`DriverBug`](crate::DriverBug).

pub(super) mod functions;
pub(super) mod loop_cap;
pub(super) mod straighten_barriers;
