//! The size of a kernel's parameter list.

use gridloom_ir::{Param, ParamKind};

use super::planner::TargetDevice;
use crate::{Error, ErrorKind};

/// The size of a list of parameters, in the two measures that a device limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ParameterSize {
    pub bytes: usize,
    pub count: usize,
}

pub(crate) const POINTER_BYTES: usize = 8;

/// Room to leave for hidden parameters. It is the most that lowering adds to a kernel that has no
/// windowed buffer and asks for no length, on a grid of 1 or 2 axes without an offset.
pub(crate) const HIDDEN_RESERVE: ParameterSize = {
    // Scratch memory, the fault records and the slot. Then for each axis: the range, the pass's
    // first group, the number of groups and the group's size.
    let count = 3 + 2 * 4;
    let alignment = 8;
    ParameterSize { bytes: alignment + count * 8, count }
};

impl ParameterSize {
    pub(super) fn of<'a>(params: impl IntoIterator<Item = &'a Param>) -> Self {
        params.into_iter().fold(Self::default(), |Self { bytes, count }, param| {
            let (size, align) = match &param.kind {
                ParamKind::Value(ty) => (ty.size(), ty.align()),
                ParamKind::Buffer { .. } | ParamKind::Local { .. } => {
                    (POINTER_BYTES, POINTER_BYTES)
                }
            };
            Self { bytes: bytes.next_multiple_of(align) + size, count: count + 1 }
        })
    }

    pub(super) fn fit(self, target: TargetDevice<'_>) -> bool {
        self.bytes <= target.limits.parameter_bytes && self.count <= target.limits.parameter_count
    }
}

/// The error for a lowered kernel's parameters that do not [`fit`](ParameterSize::fit).
#[cold]
pub(super) fn refuse(name: &str, params: &[Param], target: TargetDevice<'_>) -> Error {
    let (ParameterSize { bytes, count }, limits) = (ParameterSize::of(params), target.limits);
    let (request, limit) = if bytes > limits.parameter_bytes {
        (format!("{bytes} bytes of parameters"), limits.parameter_bytes)
    } else {
        (format!("{count} parameters"), limits.parameter_count)
    };
    let is_hidden = |param: &&Param| param.hidden.is_some();
    let own = ParameterSize::of(params.iter().filter(|param| !is_hidden(param)));
    let hidden: Vec<&str> = params.iter().filter(is_hidden).map(|param| &*param.name).collect();
    let message = format!("kernel `{name}` needs {request}, but {} allows {limit}", target.name);
    let error = Error::new(ErrorKind::Limit, message)
        .with_note(format!("its own: {} in {} bytes", own.count, own.bytes));
    if hidden.is_empty() {
        return error;
    }
    let (count, bytes) = (hidden.len(), bytes - own.bytes);
    error.with_note(format!("hidden: {count} in {bytes} bytes ({})", hidden.join(", ")))
}
