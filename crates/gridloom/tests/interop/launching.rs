//! Foreign launches behave as gridloom's own do.

use gridloom::foreign::Kernel;
use gridloom::prelude::*;
use gridloom::{Api, ErrorKind, Result};

use crate::support::{Step, assert_refused, counting, each_driver, each_of, kernel};

/// `to = from + amount`, with the kernel `add`.
fn add(kernel: &Kernel, amount: i32, from: &Array<i32>, to: &mut Array<i32>) -> Result<()> {
    let len = from.len().min(to.len());
    let call = kernel.call().arg(amount).arg(from).arg(to).arg(len as u32);
    // SAFETY: the kernel checks its ids against `len`.
    unsafe { call.launch(Grid::new(len).group(4).padded()) }
}

/// Checks the kernel `apply`, however it was built.
pub fn check_apply(device: &Device, apply: &Kernel) -> Result<()> {
    let steps = [1, -2].map(|bias| Step { shift: 0, scale: bias as f32 / 2.0, bias });
    let (steps, mut out) = (Array::from_slice(device, &steps)?, Array::<f32>::zeros(device, [2])?);
    let step = Step { shift: 3, scale: 10.0, bias: -5 };
    let call = apply.call().arg(step).arg([0.0f32, 0.0, 0.0, 4.0]).arg(&steps).arg(&mut out);
    // SAFETY: each item touches one element of each array.
    unsafe { call.launch(2) }?;
    assert_eq!(out.to_vec()?, [77.0, -169.0]);
    Ok(())
}

#[test]
#[ignore = "needs a driver"]
fn structs_and_vectors_pass_by_value() {
    each_driver(|device| check_apply(device, &kernel(device, "apply")?));
}

#[test]
#[ignore = "needs a driver"]
fn the_last_axis_is_dimension_zero() {
    each_driver(|device| {
        let mut out = Array::<i32>::zeros(device, [2, 4, 8])?;
        // SAFETY: the kernel is written for this shape.
        unsafe { kernel(device, "coordinates")?.call().arg(&mut out).launch([2, 4, 8]) }?;
        assert_eq!(
            out.to_vec()?,
            Vec::from_iter((0..64).map(|i| i / 32 * 100 + i / 8 % 4 * 10 + i % 8))
        );
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn local_memory_is_sized_in_elements_and_counted_in_the_plan() {
    each_driver(|device| {
        let (reverse, mut values) = (kernel(device, "reverse")?, counting(device, 8)?);
        let call = reverse.call().arg(&mut values).arg(Local::<[i32]>::per_item(1));
        let plan = call.plan(Grid::new(8).group(4))?;
        assert_eq!((plan.local_argument_bytes(), plan.group_counts()), (16, &[2][..]));
        assert!(plan.local_bytes() > 16 + 4, "{plan}");
        // SAFETY: each item has an element of the array, and of both kinds of local memory.
        unsafe { call.launch(Grid::new(8).group(4)) }?;
        assert_eq!(values.to_vec()?, [3, 2, 1, 0, 7, 6, 5, 4]);
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn all_the_local_memory_that_the_planner_allows_can_be_used() {
    each_driver(|device| {
        let (reverse, mut values) = (kernel(device, "reverse")?, counting(device, 4)?);
        let grid = Grid::new(4).group(4);
        let empty = reverse.call().arg(&mut values).arg(Local::<[i32]>::elements(1)).plan(grid)?;
        let most = 1 + (device.limits().local_bytes() - empty.local_bytes()) / 4;
        // SAFETY: each item has an element of the array, and of both kinds of local memory.
        let mut launch = |elements| unsafe {
            reverse.call().arg(&mut values).arg(Local::<[i32]>::elements(elements)).launch(grid)
        };
        for elements in [most + 1, usize::MAX] {
            assert_refused(launch(elements), ErrorKind::Limit, &["bytes of local memory", "x i32"]);
        }
        launch(most)?;
        assert_eq!(values.to_vec()?, [3, 2, 1, 0]);
        Ok(())
    });
}

/// Checks the kernel `fixed`, however it was built.
pub fn check_fixed(device: &Device, fixed: &Kernel) -> Result<()> {
    let mut out = Array::<i32>::zeros(device, [4, 8])?;
    // SAFETY: the kernel is written for this shape.
    let mut launch = |grid| unsafe { fixed.call().arg(&mut out).launch(grid) };
    let other = launch(Grid::new([4, 8]).group([4, 2]));
    assert_refused(other, ErrorKind::Launch, &["requires a group of [2, 4]"]);
    assert_refused(launch(Grid::new(8)), ErrorKind::Launch, &["required group has rank 2"]);
    launch(Grid::new([1, 4, 8]))?;
    assert_eq!(out.to_vec()?, [24; 32]);
    Ok(())
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_a_required_group_is_honoured() {
    each_of(&[Api::OpenCl], |device| check_fixed(device, &kernel(device, "fixed")?));
}

/// The ids that the kernel `offsets` writes on a grid.
fn write_ids(offsets: &Kernel, out: &mut Array<i32>, grid: Grid) -> Result<()> {
    // SAFETY: each caller has an element for each item.
    unsafe { offsets.call().arg(out).launch(grid) }
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_a_grid_offset_shifts_the_global_ids() {
    each_of(&[Api::OpenCl], |device| {
        let (offsets, mut out) = (kernel(device, "offsets")?, counting(device, 4)?);
        for (grid, ids) in [
            (Grid::new(4).offset(7), [7, 8, 9, 10]),
            (Grid::new(4), [0, 1, 2, 3]),
            (Grid::new(3).group(2).padded().offset(5), [5, 6, 7, 8]),
            (Grid::new([2, 2]).offset([3, 5]), [305, 306, 405, 406]),
            (Grid::new([2, 1, 2]).offset([1, 2, 3]), [10203, 10204, 20203, 20204]),
        ] {
            write_ids(&offsets, &mut out, grid)?;
            assert_eq!(out.to_vec()?, ids, "{grid:?}");
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_graphs_follow_an_offset_that_changes() {
    each_of(&[Api::OpenCl], |device| {
        let (offsets, graph) = (kernel(device, "offsets")?, Graph::new(device));
        let mut out = counting(device, 4)?;
        for (first, len) in [(3, 2), (3, 2), (3, 4), (0, 2), (8, 2), (3, 2), (0, 4)] {
            graph.run(|| write_ids(&offsets, &mut out, Grid::new(len).group(2).offset(first)))?;
            assert_eq!(out.to_vec()?[..len], Vec::from_iter((first as i32..).take(len)));
        }
        assert_eq!(graph.stats().native > 0, device.info().has_native_graphs());
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn a_shared_array_passes_uncopied_for_a_pointer_without_const() {
    each_driver(|device| {
        let (add, x, mut y) =
            (kernel(device, "careless_add")?, counting(device, 4)?, counting(device, 4)?);
        let shared = x.clone();
        // SAFETY: each item touches one element of each array, and only reads the first.
        let launch = |from: &Array<i32>, to: &mut Array<i32>| unsafe {
            add.call().arg(10).arg_as_const(from).arg(to).launch(4)
        };
        let ((), profile) = device.profile(|| launch(&shared, &mut y))?;
        assert_eq!(Vec::from_iter(profile.commands().iter().map(|it| it.name())), ["careless_add"]);
        assert_eq!(y.to_vec()?, [10, 11, 12, 13]);

        // It is only read, so a fault in an output does not reach it.
        launch(&shared, &mut (&x / &x).eval()?)?;
        assert_eq!(x.to_vec()?, [0, 1, 2, 3]);
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn a_write_leaves_clones_and_expressions_alone() {
    each_driver(|device| {
        let mut x = counting(device, 3)?;
        let (before, doubled) = (x.clone(), &x * 2);
        add(&kernel(device, "add")?, 10, &before, &mut x)?;
        assert_eq!(x.to_vec()?, [10, 11, 12]);
        assert_eq!((before.to_vec()?, doubled.to_vec()?), (vec![0, 1, 2], vec![0, 2, 4]));
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn windows_and_empty_arrays_are_arguments_like_any_other() {
    each_driver(|device| {
        let (kernel, from, mut to) =
            (kernel(device, "add")?, counting(device, 8)?, counting(device, 8)?);
        add(&kernel, 10, &from.window(s![5..])?, &mut *to.window_mut(s![1..5])?)?;
        add(&kernel, 20, &from.window(s![..1])?, &mut *to.window_mut(s![..2])?)?;
        let (none, mut nothing) = (from.window(s![8..])?, counting(device, 0)?);
        add(&kernel, 30, &none, &mut to)?;
        // SAFETY: with a length of 0 the kernel touches nothing.
        unsafe { kernel.call().arg(1).arg(&none).arg(&mut nothing).arg(0u32).launch(4) }?;
        assert_eq!(to.to_vec()?, [20, 15, 16, 17, 4, 5, 6, 7]);
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn a_fault_passes_through() {
    each_driver(|device| {
        let (x, mut y) = (counting(device, 4)?, counting(device, 4)?);
        let faulty = (&x / &x).eval()?;
        add(&kernel(device, "add")?, 1, &faulty, &mut y)?;
        assert_refused(y.to_vec(), ErrorKind::Fault, &["zero"]);
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn graphs_replay_it_with_new_arguments() {
    each_driver(|device| {
        let (kernel, graph) = (kernel(device, "add")?, Graph::new(device));
        let (mut x, mut y) = (counting(device, 4)?, counting(device, 4)?);
        for round in 1..=40 {
            graph.run(|| {
                (0..4).try_for_each(|_| {
                    add(&kernel, round, &x, &mut y)?;
                    add(&kernel, 1, &y, &mut x)
                })
            })?;
        }
        assert_eq!(x.to_vec()?, [3440, 3441, 3442, 3443]);
        if device.info().api() == Api::Cuda {
            assert!(graph.stats().patched > 0, "{:?}", graph.stats());
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn profiles_name_it_and_the_copy_of_a_window() {
    each_driver(|device| {
        let (kernel, from, mut to) =
            (kernel(device, "add")?, counting(device, 8)?, counting(device, 4)?);
        let ((), profile) = device.profile(|| add(&kernel, 1, &from.window(s![4..])?, &mut to))?;
        let seen = profile.commands().iter().map(|it| (it.name(), it.location().file()));
        assert_eq!(Vec::from_iter(seen), [("copy of a window", file!()), ("add", file!())]);
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn threads_share_a_kernel() {
    each_driver(|device| {
        let (kernel, zeros) = (&kernel(device, "add")?, &Array::zeros(device, [4])?);
        let work = |amount| {
            let mut out = zeros.clone();
            (0..20).try_for_each(|_| add(kernel, amount, &out.clone(), &mut out))?;
            out.to_vec()
        };
        std::thread::scope(|scope| {
            for (amount, thread) in [1, 2, 3].map(|it| (it, scope.spawn(move || work(it)))) {
                assert_eq!(thread.join().unwrap()?, [20 * amount; 4]);
            }
            Ok(())
        })
    });
}
