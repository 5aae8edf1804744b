//! Room on the host and the device for what a rank is about to receive.

use gridloom::lang::Element;
use gridloom::{Array, Error, ErrorKind, Result};

/// Makes every allocation that filling `array` from bytes needs, and gives the host's buffer. A
/// rank does this before the ranks agree, so that none runs out of memory once data is moving.
pub(crate) fn prepare_upload<T: Element>(array: &mut Array<T>) -> Result<Vec<u8>> {
    array.unshare()?;
    let (mut bytes, len) = (Vec::new(), array.len() * T::device_size());
    bytes.try_reserve_exact(len).map_err(|_| {
        Error::new(ErrorKind::OutOfMemory, format!("the host has no room for {len} bytes"))
    })?;
    bytes.resize(len, 0);
    Ok(bytes)
}
