//! Operations from outside the crate.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gridloom::extend::{self, HostCall, Operation, StridedArray};
use gridloom::prelude::*;
use gridloom::{CommandKind, Error, ErrorKind, Result};

use crate::common::each_device;
use crate::count;

#[kernel]
fn divide(dividends: &mut [i32], divisors: &[i32], remainders: &mut [i32]) {
    let i = global_id(0);
    remainders[i] = dividends[i] % divisors[i];
    dividends[i] /= divisors[i];
}

/// Quotients and remainders. It counts its runs.
#[derive(Clone, Default)]
struct DivRem(Arc<AtomicUsize>);

impl Operation for DivRem {
    const NAME: &str = "div_rem";
    type Inputs = (Array<i32>, Array<i32>);
    type Outputs = (Array<i32>, Array<i32>);

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        if inputs[0] != inputs[1] {
            return Err(Error::new(ErrorKind::Shape, "the shapes differ"));
        }
        Ok(vec![inputs[0].to_vec(); 2])
    }

    fn run(&self, (mut dividends, divisors): Self::Inputs) -> Result<Self::Outputs> {
        self.0.fetch_add(1, Relaxed);
        let mut remainders = Array::uninit(divisors.device(), divisors.shape())?;
        divide(&mut dividends, &divisors, &mut remainders).launch(divisors.len())?;
        Ok((dividends, remainders))
    }
}

/// Runs a function on the host's copy of its input.
struct OnHost(fn(&Device, Vec<i32>) -> Result<Array<i32>>);

impl Operation for OnHost {
    const NAME: &str = "on_host";
    type Inputs = Array<i32>;
    type Outputs = Array<i32>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![inputs[0].to_vec()])
    }

    fn run(&self, input: Array<i32>) -> Result<Array<i32>> {
        self.0(input.device(), input.to_vec()?)
    }
}

/// Gives its input's offset and strides. It takes none that is negative.
struct Layout;

impl Operation for Layout {
    const NAME: &str = "layout";
    type Inputs = StridedArray<i32>;
    type Outputs = (Array<isize>, Array<i32>);

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![vec![1 + inputs[0].len()], inputs[0].to_vec()])
    }

    fn takes_strides(&self, _: &[usize], strides: &[isize]) -> bool {
        strides.iter().all(|&stride| stride >= 0)
    }

    fn run(&self, input: StridedArray<i32>) -> Result<Self::Outputs> {
        let layout = [&[input.offset() as isize], input.strides()].concat();
        Ok((Array::from_slice(input.data().device(), &layout)?, input.to_expr().eval()?))
    }
}

#[track_caller]
fn assert_error<T: std::fmt::Debug>(outcome: Result<T>, kind: ErrorKind, words: &str, line: u32) {
    let error = outcome.unwrap_err();
    let (message, line) = (error.to_string(), format!("extending.rs:{line}:"));
    assert_eq!(error.kind(), kind, "{message}");
    assert!(message.contains(words) && message.matches(&line).count() == 1, "{message}");
}

#[test]
fn an_operation_is_lazy_and_runs_once_for_all_its_outputs() {
    each_device(|device| {
        let (a, b) = (Array::from_slice(device, &[7, 9])?, Array::from_slice(device, &[2, 5])?);
        let operation = DivRem::default();
        let (quotients, remainders) = operation.clone().apply((&a, &b));
        assert_eq!((quotients.shape()?, operation.0.load(Relaxed)), (&[2][..], 0));
        assert_eq!(remainders.to_vec()?, [1, 4]);
        assert_eq!((quotients * &b + remainders).to_vec()?, [7, 9]);
        assert_eq!((a.to_vec()?, operation.0.load(Relaxed)), (vec![7, 9], 1));

        let nothing = Expr::zeros(device, [0]);
        assert!(operation.clone().apply((&nothing, &nothing)).1.to_vec()?.is_empty());
        assert_eq!(operation.0.load(Relaxed), 1);
        Ok(())
    });
}

#[test]
fn an_input_that_nothing_else_reads_is_written_in_place() {
    each_device(|device| {
        let b = Array::from_slice(device, &[2; 100])?;
        let (quotients, _) = DivRem::default().apply((&(&b * 4), &b));
        let (stored, profile) = device.profile(|| quotients.eval())?;
        assert_eq!((count(&profile, CommandKind::Copy), profile.allocated_bytes()), (0, 800));
        assert_eq!(stored.to_vec()?, [4; 100]);
        Ok(())
    });
}

#[test]
fn mistakes_and_faults_name_the_line_that_applied_the_operation() {
    each_device(|device| {
        let (a, short) = (Array::from_slice(device, &[0, 1])?, Array::from_slice(device, &[1])?);
        let ((quotients, remainders), line) = (DivRem::default().apply((&a, &short)), line!());
        assert_error(quotients.to_vec(), ErrorKind::Shape, "the shapes differ", line);
        assert_error(
            DivRem::default().apply((&remainders, &a)).0.eval(),
            ErrorKind::Shape,
            "",
            line,
        );

        let ((quotients, _), line) = (DivRem::default().apply((&a, &a)), line!());
        assert_error(quotients.eval()?.to_vec(), ErrorKind::Fault, "zero", line);
        Ok(())
    });
}

#[test]
fn a_fault_that_an_operation_meets_on_the_host_stays_with_its_outputs() {
    each_device(|device| {
        let a = Array::from_slice(device, &[0, 1])?;
        let singular = OnHost(|_, _| Err(Error::new(ErrorKind::Fault, "it is singular")));
        let (result, line) = (singular.apply(&a), line!());
        assert_error((result + 1).eval()?.to_vec(), ErrorKind::Fault, "it is singular", line);

        let copied = OnHost(|device, values| Array::from_slice(device, &values)).apply(&(1 / &a));
        assert_eq!(copied.eval()?.to_vec().unwrap_err().kind(), ErrorKind::Fault);
        Ok(())
    });
}

#[test]
fn an_output_with_less_storage_than_its_shape_reaches_no_kernel() {
    each_device(|device| {
        let short = OnHost(|device, values| Array::from_slice(device, &values[1..]));
        let (result, line) = (short.apply(&Expr::arange(device, 3)), line!());
        assert_error((result + 1).eval(), ErrorKind::Shape, "`on_host` declared shape [3]", line);
        Ok(())
    });
}

#[test]
fn a_strided_input_is_read_where_it_lies_unless_that_would_compute_more() {
    each_device(|device| {
        let a = Expr::<i32>::arange(device, 12).reshape([3, 4]).eval()?;
        for (operand, layout) in [
            (a.t(), [0, 1, 4]),
            (a.slice(s![1.., ..;2]), [4, 4, 2]),
            ((&a + 1).t(), [0, 1, 4]),
            (a.slice(s![0]).broadcast([2, 4]), [0, 0, 1]),
            (a.flip(1), [0, 4, 1]),
            ((12 / &a).slice(s![1.., ..;2]), [0, 2, 1]),
        ] {
            let (found, elements) = Layout.apply(&operand);
            assert_eq!((found.to_vec()?, elements.to_vec()?), (layout.to_vec(), operand.to_vec()?));
        }
        Ok(())
    });
}

#[device_fn]
#[track_caller]
fn checked_half(x: i32) -> i32 {
    assert!(x % 2 == 0, "it is odd");
    x / 2
}

#[track_caller]
fn shares(x: &Expr<i32>, among: &Expr<i32>) -> Expr<i32> {
    extend::build(|| Ok(checked_half::map(x.reshape(among.shape()?)) / among))
}

#[test]
fn a_built_expression_names_its_callers_line() {
    each_device(|device| {
        let of = |values: &[i32]| Array::from_slice(device, values).map(Expr::from);
        for (x, among, kind, words) in [
            (of(&[2, 4])?, of(&[1])?, ErrorKind::Shape, "has 2 elements"),
            (of(&[3])?, of(&[1])?, ErrorKind::Fault, "it is odd"),
            (of(&[2])?, of(&[0])?, ErrorKind::Fault, "by zero"),
        ] {
            let (shared, line) = (shares(&x, &among), line!());
            assert_error(shared.to_vec(), kind, words, line);
        }
        Ok(())
    });
}

#[test]
fn a_host_call_works_in_place_and_copies_only_what_is_shared() -> Result<()> {
    let device = Device::cpu();
    let mut a = Array::from_slice(&device, &[1, 2, 3, 4])?;
    let double = |a: &mut Array<i32>| {
        device.profile(|| {
            let call = HostCall::new(&device, "double").unwrap();
            call.for_each(call.writes(a)?, |x| *x *= 2);
            Ok(())
        })
    };
    let names = |profile: gridloom::Profile| -> Vec<String> {
        profile.commands().iter().map(|command| command.name().into()).collect()
    };
    assert_eq!(names(double(&mut a)?.1), ["double"]);
    let before = &a + 0;
    assert_eq!(names(double(&mut a)?.1), ["copy on write", "double"]);
    assert_eq!(names(double(&mut *a.window_mut(s![2..])?)?.1), ["copy on write", "double"]);
    assert_eq!((before.to_vec()?, a.to_vec()?), (vec![2, 4, 6, 8], vec![4, 8, 24, 32]));
    Ok(())
}

#[test]
fn a_host_call_sees_earlier_work_and_its_faults() -> Result<()> {
    let device = Device::cpu();
    let (a, call) = (Array::from_slice(&device, &[0, 1])?, HostCall::new(&device, "look").unwrap());
    Graph::new(&device).run(|| {
        assert_eq!(call.reads(&(&a + 1).eval()?)?, [1, 2]);
        Ok(())
    })?;
    let kind = |outcome: Result<usize>| outcome.unwrap_err().kind();
    assert_eq!(kind(call.reads(&(1i32 / &a).eval()?).map(<[_]>::len)), ErrorKind::Fault);
    assert_eq!(kind(call.reads(&a.lt(1).eval()?).map(<[_]>::len)), ErrorKind::Unsupported);

    let phone = device.limited_to(&gridloom::Limits::profile("mali-g610")?);
    assert_eq!(
        kind(call.reads(&Array::<u8>::zeros(&phone, [1])?).map(<[_]>::len)),
        ErrorKind::Device
    );
    assert!(HostCall::new(&phone, "look").is_none());
    Ok(())
}

#[test]
fn the_work_of_a_host_call_may_use_the_device_or_panic() -> Result<()> {
    let device = Device::cpu();
    let (call, total) = (HostCall::new(&device, "nested").unwrap(), AtomicUsize::new(0));
    let count_up = || {
        call.for_each(0..8, |_| {
            let ones = Expr::<usize>::ones(&device, [1 << 18]).eval().unwrap();
            total.fetch_add(ones.sum().item().unwrap() as usize, Relaxed);
        })
    };
    count_up();
    let panics = std::panic::AssertUnwindSafe(|| call.for_each(0..8, |i| assert_ne!(i, 5)));
    assert!(std::panic::catch_unwind(panics).is_err());
    count_up();
    assert_eq!(total.into_inner(), 16 << 18);
    Ok(())
}

/// Gives back its input.
struct Same;

impl Operation for Same {
    const NAME: &str = "same";
    type Inputs = Array<i32>;
    type Outputs = Array<i32>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![inputs[0].to_vec()])
    }

    fn run(&self, x: Array<i32>) -> Result<Array<i32>> {
        Ok(x)
    }
}

#[test]
fn an_output_may_be_a_window_or_the_array_being_assigned() {
    each_device(|device| {
        let mut a = Expr::<i32>::arange(device, 100_000).eval()?;
        let end = a.window(s![99_998..])?;
        assert_eq!((Same.apply(&end) + 1).to_vec()?, [99_999, 100_000]);

        drop(end);

        let ones = Expr::ones(device, [65]);
        let sums = a.window(s![100..165])?.convolve(ones, gridloom::ConvolveMode::Valid);
        assert_eq!(sums.to_vec()?, [(100..165).sum::<i32>()]);

        a.assign(Same.apply(&a).flip(0))?;
        assert!(a.to_vec()?.into_iter().eq((0..100_000).rev()));
        Ok(())
    });
}

#[test]
fn a_window_that_outlives_its_guard_is_not_aliased_by_a_host_call() -> Result<()> {
    let device = Device::cpu();
    let (mut a, call) =
        (Array::<i32>::zeros(&device, [4])?, HostCall::new(&device, "set").unwrap());
    let mut guard = a.window_mut(s![..2])?;
    let mut window = std::mem::replace(&mut *guard, Array::zeros(&device, [3])?);
    let written = call.writes(&mut window)?;
    drop(guard);
    a.take_fault();
    assert_ne!(call.reads(&a)?.as_ptr(), written.as_ptr());
    Ok(())
}
