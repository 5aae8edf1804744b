//! The limits: that they are high enough, that they can be reached, and that they are enforced.

mod arguments;
mod groups;
mod memory;
mod minimums;

pub use self::groups::implies_required_size;
use super::prelude::*;

pub fn checks() -> impl Iterator<Item = Check> {
    let parts = [
        within("minimum", minimums::checks()),
        within("arguments", arguments::written()),
        within("memory", memory::written()),
        within("groups", groups::written()),
    ];
    parts.into_iter().flatten()
}
