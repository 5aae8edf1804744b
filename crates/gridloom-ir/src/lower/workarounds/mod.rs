//! Passes that run only for a driver with a certain [`DriverBug`](crate::DriverBug).

pub(super) mod loop_cap;
pub(super) mod straighten_barriers;
