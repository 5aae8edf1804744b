//! Absurd input gets an error or the right answer, and never a panic, a crash or a long wait.

use std::thread;

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::each_device;
use crate::process::{is_child, passes, rerun};
use crate::stress::HUGE;
use crate::support::{add, assert_error, filled};

#[test]
fn an_array_with_too_many_axes_or_elements_is_refused() {
    let device = Device::cpu();
    assert_error(Array::<u8>::zeros(&device, [1; 100]), ErrorKind::Limit, &["100 axes", "32"]);
    assert_error(Array::from_shape(&device, [1; 100], &[1]), ErrorKind::Limit, &["100 axes"]);
    for n in HUGE {
        assert_error(Array::<u64>::zeros(&device, [n]), ErrorKind::Limit, &[&n.to_string()]);
        assert_error(Expr::<u8>::ones(&device, [n, 0, n]).to_vec(), ErrorKind::Limit, &[]);
    }
}

#[test]
fn a_grid_that_makes_no_sense_is_refused() {
    each_device(|device| {
        let mut x = filled(device, 4, 0)?;
        let grids = [
            (Grid::new(4).group(0), ErrorKind::Launch),
            (Grid::new(&[1; 100][..]), ErrorKind::Launch),
            (Grid::new(&[0; 0][..]), ErrorKind::Launch),
            (Grid::new(4).group(usize::MAX), ErrorKind::Limit),
            (Grid::new(4).offset(usize::MAX - 1), ErrorKind::Limit),
            (Grid::new(usize::MAX).padded(), ErrorKind::Limit),
            (Grid::new([usize::MAX; 3]), ErrorKind::Limit),
        ];
        for (grid, kind) in grids {
            assert_error(add(1, &mut x).launch(grid), kind, &["add"]);
        }
        assert_eq!(x.to_vec()?, [0; 4]);
        Ok(())
    });
}

#[test]
fn an_empty_grid_may_have_vast_axes() {
    #[kernel]
    fn count(total: &[Atomic<u32>]) {
        total[0].fetch_add(1);
    }
    each_device(|device| {
        let mut total = filled(device, 1, 0)?;
        count(&mut total).launch([1 << 40, 1 << 40, 0])?;
        assert_eq!(total.item()?, 0);
        Ok(())
    });
}

#[test]
fn thorough_thousands_of_chained_rearrangements_fit_a_small_stack() {
    type Link = fn(&Expr<i32>) -> Expr<i32>;
    // Each leaves the last element in its place.
    let links: [Link; 4] = [
        |x| x.reshape([2, 3]).t().flatten(),
        |x| x.broadcast([3, 6]).flatten().slice(s![2..;3]),
        |x| x.roll(0, 1).flip(0).roll(0, -1).flip(0).roll(0, -2),
        |x| x.take(Expr::<u8>::arange(&Device::cpu(), 6)),
    ];
    let work = move || -> Result<()> {
        let numbers = Array::from_slice(&Device::cpu(), &[1, 2, 3, 4, 5, 6])?;
        // What can fault is computed only where the slice needs it.
        for (start, link) in
            [&numbers + 0, &numbers / 1].iter().flat_map(|x| links.map(|it| (x, it)))
        {
            let chain = (0..1000).fold(start.clone(), |x, _| link(&x));
            assert_eq!(chain.slice(s![1..]).to_vec()?[4], 6);
        }
        Ok(())
    };
    thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap().join().unwrap().unwrap();
}

#[test]
fn nonsense_in_a_variable_is_named_or_does_no_harm() -> Result<()> {
    const SET: &str = "GRIDLOOM_TEST_NONSENSE";
    if is_child() {
        let name = std::env::var(SET).unwrap();
        let work = |device| (filled(&device, 4, 1)? + 1).sum().item();
        assert_eq!(work(Device::cpu())?, 8);
        match &name[..] {
            // These only keep copies.
            "GRIDLOOM_CACHE" | "GRIDLOOM_DUMP" => {
                each_device(|device| work(device.clone()).map(|total| assert_eq!(total, 8)))
            }
            _ => assert!(Device::best().unwrap_err().to_string().contains(&name)),
        }
        return Ok(());
    }
    // Nothing can be made beneath a file.
    let file = tempfile::NamedTempFile::new().unwrap();
    let nonsense = file.path().join("opencl:-1 %n{} é\n".repeat(500));
    #[cfg(unix)]
    let nonsense = nonsense
        .join(<std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(vec![0xff]));
    for name in ["DEVICE", "LIMITS", "CHECK", "TRACE", "CACHE", "DUMP"] {
        let name = format!("GRIDLOOM_{name}");
        passes(rerun().env(SET, &name).env(&name, &nonsense));
    }
    Ok(())
}

#[test]
fn rearranging_a_vast_array_of_nothing_ends_at_once() {
    each_device(|device| {
        let nothing = Array::<[f32; 0]>::zeros(device, [1 << 50])?;
        assert_eq!(nothing.flip(0).eval()?.len(), 1 << 50);
        assert_eq!(nothing.reshape([1 << 25, 1 << 25]).t().to_vec()?.len(), 1 << 50);
        Ok(())
    });
}
