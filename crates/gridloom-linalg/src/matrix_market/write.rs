//! Writing a file, once it is certain that the format loses nothing of the matrix.

use std::io::{BufWriter, Write};
use std::path::Path;

use gridloom::Result;
use gridloom::extend::Replacement;
use gridloom::prelude::*;

use super::Entries;
use super::format::{Field, Format, Keyword, Layout, Symmetry};
use crate::Scalar;
use crate::failure::invalid;

/// The entries are in row-major order.
pub fn sparse<T: Scalar>(path: &Path, entries: &Entries<T>, format: Format) -> Result<()> {
    let places: Vec<_> = entries.iter().map(|(place, _)| place).collect();
    let is_pattern = format.field == Some(Field::Pattern);
    let shown = |value: T| if is_pattern { T::ONE } else { value };
    let at = |place| places.binary_search(&place).map_or(T::ZERO, |k| shown(entries.values[k]));
    let all = entries.iter().map(|(place, value)| (place, shown(value)));
    check_symmetry(entries.shape, all.clone(), at, format.symmetry)?;
    let listed = all.filter(|([row, column], _)| *row >= format.symmetry.first_row(*column));
    save(path, Layout::Coordinate, entries.shape, listed, format)
}

pub fn dense<T: Scalar>(
    path: &Path,
    shape: [usize; 2],
    values: &[T],
    format: Format,
) -> Result<()> {
    if format.field == Some(Field::Pattern) {
        return Err(invalid("only a sparse matrix can be saved as a pattern".into()));
    }
    let at = |[row, column]: [usize; 2]| values[row * shape[1] + column];
    let listed = |symmetry: Symmetry| symmetry.places(shape).map(|place| (place, at(place)));
    check_symmetry(shape, listed(Symmetry::General), at, format.symmetry)?;
    save(path, Layout::Array, shape, listed(format.symmetry), format)
}

fn check_symmetry<T: Scalar>(
    [rows, columns]: [usize; 2],
    mut entries: impl Iterator<Item = ([usize; 2], T)>,
    at: impl Fn([usize; 2]) -> T,
    symmetry: Symmetry,
) -> Result<()> {
    let name = symmetry.word();
    if symmetry != Symmetry::General && rows != columns {
        return Err(invalid(format!("a {name} matrix is square, not {rows} x {columns}")));
    }
    let same = |a: T::Real, b: T::Real| a == b || (a.is_nan() && b.is_nan());
    entries.try_for_each(|([row, column], value)| {
        let Some(expected) = symmetry.mirror(value) else { return Ok(()) };
        let ((re, im), across) = (expected.parts(), at([column, row]));
        let is_left_out = row == column && symmetry == Symmetry::SkewSymmetric;
        match same(re, across.parts().0) && same(im, across.parts().1) && (!is_left_out || value == T::ZERO) {
            true => Ok(()),
            false => Err(invalid(format!(
                "the matrix is not {name}: it has {value} at [{row}, {column}], and {across} at [{column}, {row}]"
            ))),
        }
    })
}

fn save<T: Scalar>(
    path: &Path,
    layout: Layout,
    [rows, columns]: [usize; 2],
    entries: impl Iterator<Item = ([usize; 2], T)> + Clone,
    format: Format,
) -> Result<()> {
    let field = format.field.unwrap_or(if T::IS_COMPLEX { Field::Complex } else { Field::Real });
    // The format keeps the word "hermitian" for complex matrices.
    let is_real_hermitian = format.symmetry == Symmetry::Hermitian && field != Field::Complex;
    let symmetry = if is_real_hermitian { Symmetry::Symmetric } else { format.symmetry };
    let (replacement, file) = Replacement::of(path)?;
    let mut out = BufWriter::new(file);
    writeln!(out, "%%MatrixMarket matrix {} {} {}", layout.word(), field.word(), symmetry.word())?;
    match layout {
        Layout::Coordinate => writeln!(out, "{rows} {columns} {}", entries.clone().count())?,
        Layout::Array => writeln!(out, "{rows} {columns}")?,
    }
    for ([row, column], value) in entries {
        if layout == Layout::Coordinate {
            let gap = if field == Field::Pattern { "" } else { " " };
            write!(out, "{} {}{gap}", row + 1, column + 1)?;
        }
        // `Debug` gives the shortest digits that read back, with an exponent where that is shorter.
        let ((re, im), zero) = (value.parts(), T::Real::ZERO);
        match field {
            Field::Pattern => writeln!(out)?,
            Field::Complex => writeln!(out, "{re:?} {im:?}")?,
            Field::Real if im == zero => writeln!(out, "{re:?}")?,
            Field::Integer if im == zero && re.fract() == zero => writeln!(out, "{re:.0}")?,
            _ => {
                let field = field.word();
                return Err(invalid(format!(
                    "{value} at [{row}, {column}] does not fit the field `{field}`"
                )));
            }
        }
    }
    replacement.commit(out.into_inner().map_err(|failure| failure.into_error())?)
}
