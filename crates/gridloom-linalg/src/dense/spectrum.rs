//! What large eigenvalue and singular value problems share: guarding them, and who solves them.

use gridloom::prelude::*;
use gridloom::{Result, extend};

use crate::Scalar;
use crate::failure::{Failure, fail_where};
use crate::library::{self, Library, Spectrum};
use crate::scalar::{largest_part, scale_for, scaled};

type ValuesAndVectors<T> = (Array<<T as Scalar>::Real>, Vec<Array<T>>);
type Method<T> = fn(&dyn Library<T>, &Expr<T>, bool) -> Result<Spectrum<T>>;

/// Has the device's library decompose `a`, or else the host's. No library is given a NaN, on which
/// it might never end, or numbers whose squares are out of range.
pub fn by_library<T: Scalar>(
    name: &str,
    method: Method<T>,
    a: &Expr<T>,
    wants_vectors: bool,
) -> Result<ValuesAndVectors<T>> {
    let largest = largest_part::map(a).max_axes([1, 2]).eval()?;
    let (device, is_finite) = (largest.device(), largest.is_finite());
    let scale = scale_for::map(&largest).insert_axis(1);
    let tame = scaled::map(a, scale.insert_axis(2));
    let tame = is_finite.insert_axis(1).insert_axis(2).select(tame, T::ZERO);

    let found = library::of(device).map(|it| method(it, &tame, wants_vectors)).transpose()?;
    let Spectrum { values, vectors, failed } = match found {
        Some(found) if !found.failed.any().item()? => found,
        _ => {
            let tame = tame.eval()?.to_device(&Device::cpu())?;
            let work = || method(T::faer(), &tame, wants_vectors);
            extend::host_work(device, &format!("{name} on the host"), work)?.to_device(device)?
        }
    };
    let (mut values, mut vectors) = eval((values / scale, vectors))?;
    for (failed, failure) in [(!is_finite, Failure::NotFinite), (failed, Failure::NotConverged)] {
        fail_where(&failed, failure, &mut values)?;
        vectors.iter_mut().try_for_each(|vectors| fail_where(&failed, failure, vectors))?;
    }
    Ok((values, vectors))
}
