//! `.npy` and `.npz` files, to and from NumPy itself.

use std::fs;
use std::path::Path;

use gridloom::npy::{NpyElement, NpzReader, NpzWriter};
use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result};
use tempfile::tempdir;

use crate::common::each_device;
use crate::harness::python::run_in;
use crate::harness::{Value, for_types};

fn counting<T: Number>(len: usize) -> Vec<T> {
    (0..len).map(T::of).collect()
}

fn load<T: NpyElement>(path: &Path) -> Result<Array<T>> {
    Array::load_npy(&Device::cpu(), path)
}

#[track_caller]
fn assert_says(error: Error, kind: ErrorKind, words: &[&str]) {
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn every_type_loads_in_both_byte_orders_and_saves() -> Result<()> {
    let folder = tempdir()?;
    for_types!(T: i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64, Complex<f32>, Complex<f64> => {
        let expected = format!("a = np.arange(6).astype('{}').reshape(2, 3)\n", T::DTYPE);
        run_in(folder.path(), &(expected.clone() + "\
            np.save(f'{folder}/little', a.astype(a.dtype.newbyteorder('<')))\n\
            np.save(f'{folder}/big', a.astype(a.dtype.newbyteorder('>')))"));
        for name in ["little.npy", "big.npy"] {
            let array = load::<T>(&folder.path().join(name))?;
            assert_eq!((array.shape(), array.to_vec()?), (&[2, 3][..], counting(6)));
            array.save_npy(folder.path().join("ours.npy"))?;
        }
        run_in(folder.path(), &(expected + "\
            np.testing.assert_array_equal(np.load(f'{folder}/ours.npy'), a, strict=True)"));
    });
    Ok(())
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn every_version_order_and_shape_loads() -> Result<()> {
    let folder = tempdir()?;
    let script = "
a = np.arange(24, dtype='i4').reshape(2, 3, 4)
for version in 1, 2, 3:
    with open(f'{folder}/{version}.npy', 'wb') as file:
        np.lib.format.write_array(file, a, (version, 0))
np.save(f'{folder}/fortran', np.asfortranarray(a))
np.save(f'{folder}/scalar', np.int32(0))
np.save(f'{folder}/empty', a[:, :0])
np.save(f'{folder}/bools', np.array([0, 1, 2], 'u1').view(bool))";
    run_in(folder.path(), script);
    let cube: &[usize] = &[2, 3, 4];
    let files = [
        ("1", cube),
        ("2", cube),
        ("3", cube),
        ("fortran", cube),
        ("scalar", &[]),
        ("empty", &[2, 0, 4]),
    ];
    each_device(|device| {
        for (name, shape) in files {
            let array = Array::<i32>::load_npy(device, folder.path().join(format!("{name}.npy")))?;
            assert_eq!((array.shape(), array.to_vec()?), (shape, counting(array.len())), "{name}");
            array.save_npy(folder.path().join("ours.npy"))?;
            let same = "np.load(f'{folder}/ours.npy'), np.load(f'{folder}/NAME.npy'), strict=True";
            run_in(
                folder.path(),
                &format!("np.testing.assert_array_equal({})", same.replace("NAME", name)),
            );
        }
        let bools = Array::<bool>::load_npy(device, folder.path().join("bools.npy"))?;
        assert_eq!(bools.count().item()?, 2);
        Ok(())
    });
    Ok(())
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn archives_go_both_ways() -> Result<()> {
    let (folder, device) = (tempdir()?, Device::cpu());
    let path = folder.path().join("arrays.npz");
    for (save, is_compressed) in [("savez", false), ("savez_compressed", true)] {
        let arrays = "{'x': np.arange(5000.0), 'größe': np.array([True])}";
        run_in(folder.path(), &format!("np.{save}(f'{{folder}}/arrays', **{arrays})"));
        let mut reader = NpzReader::open(&path)?;
        assert_eq!(reader.names().collect::<Vec<_>>(), ["x", "größe"]);
        let (x, flag) = (reader.load::<f64>(&device, "x")?, reader.load::<bool>(&device, "größe")?);
        assert_eq!((x.to_vec()?, flag.to_vec()?), (counting(5000), vec![true]));
        assert_says(
            reader.load::<f64>(&device, "y").unwrap_err(),
            ErrorKind::InvalidInput,
            &["`y`", "größe"],
        );

        let writer = NpzWriter::create(&path)?;
        let mut writer = if is_compressed { writer.compressed() } else { writer };
        writer.add("x", &(x + 1.0))?;
        assert_says(writer.add("x", &flag).unwrap_err(), ErrorKind::InvalidInput, &["taken"]);
        writer.add("größe", &!flag)?;
        writer.finish()?;
        assert_eq!(fs::metadata(&path)?.len() < 5000 * 8, is_compressed);
        let check = "
with np.load(f'{folder}/arrays.npz') as z:
    assert (z['x'] == np.arange(1, 5001)).all() and z['größe'].tolist() == [False]";
        run_in(folder.path(), check);
    }
    Ok(())
}

/// A version 1 file with this description and these bytes.
fn file_with(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

#[test]
fn a_type_with_no_byte_order_is_in_the_machines() -> Result<()> {
    let folder = tempdir()?;
    let path = folder.path().join("native.npy");
    for descr in ["'=f4'", "'f4'", "'|f4'", "\"=f4\""] {
        fs::write(&path, file_with(descr, "(1,)", &1.5f32.to_ne_bytes()))?;
        assert_eq!(load::<f32>(&path)?.to_vec()?, [1.5], "{descr}");
        assert_says(load::<u32>(&path).unwrap_err(), ErrorKind::InvalidInput, &["f32"]);
    }
    Ok(())
}

#[test]
fn the_long_integers_of_python_2_are_read() -> Result<()> {
    let folder = tempdir()?;
    let path = folder.path().join("old.npy");
    fs::write(&path, file_with("'|u1'", "(1L, 2L)", &[4, 5]))?;
    let array = load::<u8>(&path)?;
    assert_eq!((array.shape(), array.to_vec()?), (&[1, 2][..], vec![4, 5]));
    Ok(())
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn sound_records_and_dates_are_never_called_damaged() -> Result<()> {
    let folder = tempdir()?;
    let script = "
records = [[(name, 'f4')] for name in ['größe', 'sales, 1st half', 'a)', ('title', 'x')]]
for number, dtype in enumerate(records + ['M8', 'm8[25s]']):
    np.save(f'{folder}/{number}', np.zeros(2, dtype))";
    run_in(folder.path(), script);
    for number in 0..6 {
        let error = load::<f32>(&folder.path().join(format!("{number}.npy"))).unwrap_err();
        assert_says(error, ErrorKind::InvalidInput, &["it holds", "not f32"]);
    }
    Ok(())
}

#[test]
fn a_wrong_type_or_a_damaged_file_is_a_clear_error() -> Result<()> {
    let folder = tempdir()?;
    let path = folder.path().join("bad.npy");
    let refusal = |bytes: &[u8]| fs::write(&path, bytes).map(|()| load::<f32>(&path).unwrap_err());
    for (descr, name) in
        [("'<f8'", "f64"), ("'>i4'", "i32"), ("'|O'", "|O"), ("[('x', '<f4')]", "'x'")]
    {
        let error = refusal(&file_with(descr, "(1,)", &[0; 8]))?;
        assert_says(error, ErrorKind::InvalidInput, &["bad.npy", name, "f32"]);
    }
    let whole = file_with("'<f4'", "(2,)", &[0; 8]);
    for len in 0..whole.len() {
        assert_says(
            refusal(&whole[..len])?,
            ErrorKind::Io,
            &[if len < 8 { "format" } else { "cut short" }],
        );
    }
    let nested = format!("{}{}", "(".repeat(200), ")".repeat(200));
    for (shape, word) in [
        ("(1000000000000,)", "4000000000000 bytes"),
        ("(4294967296, 4294967296, 2)", "impossible"),
        ("(0xFFFFFFFFFFFFFFFF, 2)", "impossible"),
        ("(-1,)", "impossible"),
        ("'wide'", "damaged"),
        (&nested, "damaged"),
    ] {
        assert_says(refusal(&file_with("'<f4'", shape, &[0; 8]))?, ErrorKind::Io, &[word]);
    }
    assert_says(refusal(b"\x93NUMPY\x02\x00\xFF\xFF\xFF\xFF")?, ErrorKind::Io, &["4294967295"]);
    assert_says(
        load::<f32>(&folder.path().join("absent")).unwrap_err(),
        ErrorKind::Io,
        &["absent"],
    );
    Ok(())
}

#[test]
fn a_damaged_archive_is_an_error() -> Result<()> {
    let (folder, device) = (tempdir()?, Device::cpu());
    let path = folder.path().join("bad.npz");
    let mut writer = NpzWriter::create(&path)?;
    writer.add("x", Expr::<u8>::ones(&device, [1000]))?;
    writer.finish()?;
    let mut bytes = fs::read(&path)?;
    bytes[600] ^= 1;
    fs::write(&path, &bytes)?;
    assert_says(
        NpzReader::open(&path)?.load::<u8>(&device, "x").unwrap_err(),
        ErrorKind::Io,
        &["checksum"],
    );
    fs::write(&path, &bytes[..600])?;
    assert_says(NpzReader::open(&path).unwrap_err(), ErrorKind::Io, &["bad.npz"]);
    Ok(())
}

#[test]
fn a_save_that_does_not_finish_leaves_the_earlier_file() -> Result<()> {
    let folder = tempdir()?;
    let path = folder.path().join("kept");
    fs::write(&path, "earlier")?;
    let (permissions, zeros) =
        (fs::metadata(&path)?.permissions(), Expr::<i32>::zeros(&Device::cpu(), [3]));
    assert_eq!((1 / &zeros).save_npy(&path).unwrap_err().kind(), ErrorKind::Fault);
    NpzWriter::create(&path)?.add("zeros", &zeros)?;
    assert_eq!(fs::read_to_string(&path)?, "earlier");
    assert_eq!(fs::read_dir(&folder)?.count(), 1);

    zeros.save_npy(&path)?;
    assert_eq!(fs::metadata(&path)?.permissions(), permissions);
    assert_says(zeros.save_npy(&folder).unwrap_err(), ErrorKind::Io, &["not a regular file"]);
    Ok(())
}

#[test]
fn a_read_only_file_is_not_replaced() -> Result<()> {
    let folder = tempdir()?;
    let path = folder.path().join("kept");
    fs::write(&path, "earlier")?;
    let mut permissions = fs::metadata(&path)?.permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions)?;
    let refusal = Expr::<i32>::zeros(&Device::cpu(), [3]).save_npy(&path).unwrap_err();
    assert_says(refusal, ErrorKind::Io, &["read-only"]);
    assert_eq!(fs::read_to_string(&path)?, "earlier");
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_save_goes_through_a_link_even_to_a_new_file() -> Result<()> {
    let folder = tempdir()?;
    let link = folder.path().join("latest");
    std::os::unix::fs::symlink("run.npy", &link)?;
    for value in [1, 2] {
        Expr::full(&Device::cpu(), [], value).save_npy(&link)?;
        assert!(link.is_symlink());
        assert_eq!(load::<i32>(&folder.path().join("run.npy"))?.item()?, value);
    }
    Ok(())
}
