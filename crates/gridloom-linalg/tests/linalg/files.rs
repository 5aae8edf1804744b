//! Matrix Market files.

use gridloom::ErrorKind::{InvalidInput, Io, Shape};
use gridloom::Result;
use gridloom::prelude::*;
use gridloom_linalg::matrix_market::{
    Field, Format, Symmetry, load_dense, load_sparse, save_dense, save_sparse,
};
use gridloom_linalg::prelude::*;

use crate::failures::assert_error;

/// The elements of a file, which must read the same as a sparse and as a dense matrix.
fn read<T: Scalar>(bytes: impl AsRef<[u8]>) -> Result<Vec<T>> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, bytes)?;
    let dense = load_dense::<T>(&Device::cpu(), &file)?.to_vec()?;
    assert_eq!(load_sparse::<T>(&Device::cpu(), &file)?.to_dense().to_vec()?, dense);
    Ok(dense)
}

const CLEAN: &str =
    "%%MatrixMarket matrix coordinate real general\n% Müller\n2 2 3\n1 1 1.5\n2 1 -200\n2 2 0.25\n";

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() -> Result<()> {
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(order).collect()
    };
    let variants: [Vec<u8>; 14] = [
        CLEAN.into(),
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', "\r").into(),
        CLEAN.replace('\n', " \n\n\t").into(),
        CLEAN.replace(' ', "\t ").into(),
        CLEAN.trim_end().into(),
        CLEAN.to_uppercase().into(),
        format!("\u{feff}{CLEAN}").into(),
        format!("\n{CLEAN}% the end\n\n").into(),
        CLEAN.replace("-200", "-2.0D+02 % Fortran\n% between").replace("0.25", "+.25").into(),
        CLEAN.replacen('%', "", 1).into(),
        CLEAN.chars().map(|latin_1| latin_1 as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for bytes in variants {
        assert_eq!(read::<f32>(&bytes)?, [1.5, 0.0, -200.0, 0.25]);
    }
    Ok(())
}

#[test]
fn every_layout_field_and_symmetry_is_read() -> Result<()> {
    let real = |text: &str| read::<f64>(format!("%%MatrixMarket matrix {text}"));
    assert_eq!(real("array real general\n2 3\n1\n2\n3\n4\n5\n6")?, [1.0, 3.0, 5.0, 2.0, 4.0, 6.0]);
    assert_eq!(real("array integer symmetric\n2 2\n1\n2\n3")?, [1.0, 2.0, 2.0, 3.0]);
    assert_eq!(real("array real skew-symmetric\n2 2\n7")?, [0.0, -7.0, 7.0, 0.0]);
    assert_eq!(real("coordinate pattern symmetric\n2 2 2\n2 1\n2 2")?, [0.0, 1.0, 1.0, 1.0]);
    assert_eq!(real("coordinate integer general\n1 2 2\n1 2 4\n1 2 5")?, [0.0, 9.0]);
    assert_eq!(real("coordinate real general\n1 1 1\n1 1 -Infinity")?, [f64::NEG_INFINITY]);
    assert_eq!(real("coordinate real general\n0 0 0")?.len(), 0);
    assert_eq!(real("array real general\n0 2000000000")?.len(), 0);
    let hermitian =
        read::<Complex<f32>>("%%MatrixMarket matrix coordinate complex hermitian\n2 2 1\n2 1 3 4")?;
    assert_eq!(hermitian[1..3], [Complex::new(3.0f32, -4.0), Complex::new(3.0, 4.0)]);
    assert_eq!(read::<Complex<f64>>(CLEAN)?[0], Complex::new(1.5, 0.0));
    Ok(())
}

#[test]
fn a_damaged_file_is_an_error_with_its_line() {
    for (from, to, message) in [
        (CLEAN, "", "line 1: the file must start with `%%MatrixMarket matrix`"),
        ("matrix ", "vector ", "line 1: the file must start with"),
        ("real", "quaternion", "line 1: the field must be one of real"),
        ("real", "complex", "line 1: the matrix is complex, but f32 was asked for"),
        ("coordinate real", "array pattern", "line 1: an array cannot be a pattern"),
        ("general\n% Müller\n2 2", "symmetric\n2 3", "line 2: a symmetric matrix is square"),
        ("2 2 3", "2 2", "line 3: the line ends before its entries"),
        ("2 2 3", "-2 2 3", "line 3: the rows must be a count"),
        ("2 2 3", "2 99999999999 3", "line 3: the columns must be a count of up to 2147483648"),
        (
            "2 2 3",
            "2000000000 2 2000000000",
            "line 6: the file ends after 3 of its 2000000000 entries",
        ),
        ("2 2 3", "2 2 2", "line 6: the file goes on after the 2 entries"),
        ("1 1 1.5", "0 1 1.5", "line 4: the row must be from 1 to 2, not `0`"),
        ("2 1 -200", "2 3 -200", "line 5: the column must be from 1 to 2, not `3`"),
        ("1.5", "1,5", "line 4: the value must be a number, not `1,5`"),
        ("1.5", "\x1b[2J", "not `\\u{1b}[2J`"),
        ("1.5", "1e39", "line 4: `1e39` is too large for f32"),
        ("1.5", "1 5", "line 4: `5` is one word too many"),
        (" 0.25\n", "", "line 6: the line ends before its value"),
    ] {
        assert_error(read::<f32>(CLEAN.replace(from, to).replace('\n', "\r\n")).err(), Io, message);
    }
    let vast = "%%MatrixMarket matrix array real general\n2000000000 2000000000\n1\n";
    assert_error(read::<f32>(vast).err(), Io, "line 3: the file ends after 1 of its");
    assert_error(
        load_dense::<f32>(&Device::cpu(), "no such.mtx").err(),
        Io,
        "cannot load no such.mtx",
    );
}

/// A matrix for each format that can hold it.
pub fn formats(device: &Device) -> Result<Vec<(Format, Array<Complex<f64>>)>> {
    let mut random = Generator::seeded(1);
    let mut part = || {
        (random.normal::<f64>(device, [6, 6]) * 20.0).exp()
            * random.normal::<f64>(device, [6, 6]).round()
    };
    let (re, im) = eval((part(), part()))?;
    let mut all = Vec::new();
    for (field, a) in [
        (Field::Complex, Expr::complex(&re, im)),
        (Field::Real, re.cast()),
        (Field::Integer, (re % 1e6).round().cast()),
    ] {
        for (symmetry, a) in [
            (Symmetry::General, a.slice(s![..4])),
            (Symmetry::Symmetric, &a + a.t()),
            (Symmetry::SkewSymmetric, &a - a.t()),
            (Symmetry::Hermitian, &a + a.adjoint()),
        ] {
            all.push((Format::new().field(field).symmetry(symmetry), a.eval()?));
        }
    }
    Ok(all)
}

#[test]
fn what_is_saved_reads_back_exactly() -> Result<()> {
    let (device, folder) = (&Device::cpu(), tempfile::tempdir()?);
    let path = &folder.path().join("a.mtx");
    for (format, a) in formats(device)? {
        save_dense(path, &a, format)?;
        assert_eq!(read::<Complex<f64>>(std::fs::read(path)?)?, a.to_vec()?, "{format:?}");
        save_sparse(path, &Csr::from_dense(&a)?, format)?;
        assert_eq!(read::<Complex<f64>>(std::fs::read(path)?)?, a.to_vec()?, "{format:?}");
    }
    let extremes = [f32::MAX, f32::from_bits(1), 7.038531e-26, -0.0, f32::INFINITY, f32::NAN];
    save_dense(path, Array::from_slice(device, &extremes)?, Format::new())?;
    assert_eq!(load_dense::<f32>(device, path)?.to_bits().to_vec()?, extremes.map(f32::to_bits));

    let graph = Csr::from_dense(Array::from_shape(device, [2, 2], &[0.0f32, 2.0, 3.0, 0.0])?)?;
    save_sparse(path, &graph, Format::new().field(Field::Pattern).symmetry(Symmetry::Symmetric))?;
    assert_eq!(
        std::fs::read_to_string(path)?,
        "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n"
    );
    Ok(())
}

#[test]
fn a_format_that_would_lose_something_is_refused_and_the_old_file_stays() -> Result<()> {
    let (device, folder) = (&Device::cpu(), tempfile::tempdir()?);
    let path = &folder.path().join("a.mtx");
    std::fs::write(path, CLEAN)?;
    let a = Array::from_shape(
        device,
        [2, 2],
        &[0.0, 2.5, 0.0, 1.0].map(|im: f32| Complex::new(im, im)),
    )?;
    for (format, message) in [
        (Format::new().symmetry(Symmetry::Symmetric), "is not symmetric"),
        (Format::new().symmetry(Symmetry::SkewSymmetric), "is not skew-symmetric"),
        (Format::new().symmetry(Symmetry::Hermitian), "is not hermitian"),
        (Format::new().field(Field::Real), "at [0, 1] does not fit the field `real`"),
        (Format::new().field(Field::Integer), "does not fit the field `integer`"),
    ] {
        assert_error(save_dense(path, &a, format).err(), InvalidInput, message);
        assert_error(save_sparse(path, &Csr::from_dense(&a)?, format).err(), InvalidInput, message);
    }
    assert_error(
        save_dense(path, &a, Format::new().field(Field::Pattern)).err(),
        InvalidInput,
        "pattern",
    );
    assert_error(save_dense(path, a.insert_axis(0), Format::new()).err(), Shape, "[1, 2, 2]");
    assert_eq!(std::fs::read_to_string(path)?, CLEAN);
    assert_eq!(std::fs::read_dir(&folder)?.count(), 1);
    Ok(())
}
