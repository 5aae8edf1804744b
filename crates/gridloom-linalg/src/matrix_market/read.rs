//! Parsing a file. Memory grows with the entries that it has, never with what its header claims.

use std::str::SplitWhitespace;

use gridloom::prelude::*;

use super::Entries;
use super::format::{Field, Keyword, Layout, Symmetry, quoted};
use crate::Scalar;
use crate::sparse::MOST;

/// The error is a message.
type Parsed<T> = Result<T, String>;

/// Gives both halves of a symmetric matrix.
pub fn parse<T: Scalar>(text: &str) -> Parsed<(Layout, Entries<T>)> {
    let mut line = 1;
    let all = text.lines().flat_map(|it| it.split('\r')).zip(1..);
    let lines =
        all.map(|(text, number)| (text.trim(), number)).filter(|(text, _)| !text.is_empty());
    let parsed = parse_lines(lines.map(|(text, number)| {
        line = number;
        text
    }));
    parsed.map_err(|message| format!("line {line}: {message}"))
}

fn parse_lines<'a, T: Scalar>(
    mut lines: impl Iterator<Item = &'a str>,
) -> Parsed<(Layout, Entries<T>)> {
    let (layout, field, symmetry) = banner::<T>(lines.next().unwrap_or_default())?;
    let mut lines = lines.filter(|line| !line.starts_with('%')).map(Words::of);

    let mut sizes = lines.next().ok_or("the file ends before the size of the matrix")?;
    let shape @ [rows, columns] = [sizes.count("rows")?, sizes.count("columns")?];
    if symmetry != Symmetry::General && rows != columns {
        return Err(format!("a {} matrix is square, not {rows} x {columns}", symmetry.word()));
    }
    let count = match (layout, symmetry) {
        (Layout::Coordinate, _) => sizes.count("entries")?,
        (Layout::Array, Symmetry::General) => rows * columns,
        (Layout::Array, _) => rows * (rows + 1) / 2 - rows * symmetry.first_row(0),
    };
    sizes.end()?;

    let mut entries = Entries { shape, rows: Vec::new(), columns: Vec::new(), values: Vec::new() };
    let mut places = symmetry.places(shape).take(if layout == Layout::Array { count } else { 0 });
    for found in 0..count {
        let mut words = lines
            .next()
            .ok_or_else(|| format!("the file ends after {found} of its {count} entries"))?;
        let [row, column] = match places.next() {
            Some(place) => place,
            None => [words.index("row", rows)?, words.index("column", columns)?],
        };
        let value = words.value(field)?;
        words.end()?;
        entries.push([row, column], value);
        if let Some(mirrored) = symmetry.mirror(value).filter(|_| row != column) {
            entries.push([column, row], mirrored);
        }
    }
    match lines.next() {
        Some(_) => Err(format!("the file goes on after the {count} entries that its header gives")),
        None => Ok((layout, entries)),
    }
}

fn banner<T: Scalar>(line: &str) -> Parsed<(Layout, Field, Symmetry)> {
    let is = |word: &str, expected: &str| word.eq_ignore_ascii_case(expected);
    let words: Vec<_> = line.trim_start_matches('%').split_whitespace().take(6).collect();
    let (layout, field, symmetry) = match words[..] {
        [name, object, layout, field, symmetry]
            if is(name, "MatrixMarket") && is(object, "matrix") =>
        {
            (Layout::parse(layout)?, Field::parse(field)?, Symmetry::parse(symmetry)?)
        }
        _ => {
            let expected = "`%%MatrixMarket matrix` and a layout, a field and a symmetry";
            return Err(format!("the file must start with {expected}, not {}", quoted(line)));
        }
    };
    match (layout, field) {
        (Layout::Array, Field::Pattern) => Err("an array cannot be a pattern".into()),
        (_, Field::Complex) if !T::IS_COMPLEX => {
            Err(format!("the matrix is complex, but {} was asked for", std::any::type_name::<T>()))
        }
        _ => Ok((layout, field, symmetry)),
    }
}

/// The numbers on one line.
struct Words<'a>(SplitWhitespace<'a>);

impl<'a> Words<'a> {
    fn of(line: &'a str) -> Self {
        Self(line.split_whitespace())
    }

    fn next(&mut self, what: &str) -> Parsed<&'a str> {
        self.0.next().ok_or_else(|| format!("the line ends before its {what}"))
    }

    fn end(&mut self) -> Parsed<()> {
        match self.0.next() {
            Some(word) if !word.starts_with('%') => {
                Err(format!("{} is one word too many", quoted(word)))
            }
            _ => Ok(()),
        }
    }

    fn count(&mut self, what: &str) -> Parsed<usize> {
        let word = self.next(what)?;
        let count = word.parse().ok().filter(|&count| count <= MOST);
        count.ok_or_else(|| {
            format!("the {what} must be a count of up to {MOST}, not {}", quoted(word))
        })
    }

    /// From zero, where the file counts from one.
    fn index(&mut self, what: &str, last: usize) -> Parsed<usize> {
        let word = self.next(what)?;
        match word.parse::<usize>() {
            Ok(index) if (1..=last).contains(&index) => Ok(index - 1),
            _ => Err(format!("the {what} must be from 1 to {last}, not {}", quoted(word))),
        }
    }

    fn value<T: Scalar>(&mut self, field: Field) -> Parsed<T> {
        Ok(match field {
            Field::Pattern => T::ONE,
            Field::Real | Field::Integer => T::of(self.real::<T>("value")?),
            Field::Complex => {
                T::from_parts(self.real::<T>("value")?, self.real::<T>("imaginary part")?)
            }
        })
    }

    fn real<T: Scalar>(&mut self, what: &str) -> Parsed<T::Real> {
        let word = self.next(what)?;
        // Fortran writes the exponent of a double with a D.
        let parsed = word.parse::<T::Real>().or_else(|_| word.replace(['d', 'D'], "e").parse());
        match parsed {
            Ok(number) if number.is_infinite() && word.contains(|c: char| c.is_ascii_digit()) => {
                Err(format!(
                    "{} is too large for {}",
                    quoted(word),
                    std::any::type_name::<T::Real>()
                ))
            }
            Ok(number) => Ok(number),
            Err(_) => Err(format!("the {what} must be a number, not {}", quoted(word))),
        }
    }
}
