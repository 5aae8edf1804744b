//! Code that compiles but cannot run on a device, which is an error at its first launch.

use gridloom::prelude::*;
use gridloom::{Call, ErrorKind};

use crate::support::{assert_error, output};

#[track_caller]
fn assert_refused(kernel: fn(&mut Array<u32>) -> Call<'_>, parts: &[&str]) {
    let result = output(&Device::cpu(), 2, 2, kernel);
    assert_error(result.clone(), ErrorKind::Compile, &["refusals.rs:"]);
    assert_error(result, ErrorKind::Compile, parts);
}

#[test]
fn recursion() {
    #[device_fn]
    fn is_even(n: u32) -> bool {
        n == 0 || is_odd(n - 1)
    }
    #[device_fn]
    fn is_odd(n: u32) -> bool {
        n != 0 && is_even(n - 1)
    }
    #[kernel]
    fn parity(out: &mut [u32]) {
        out[0] = is_even(out[1]).into();
    }
    assert_refused(
        parity,
        &["cannot recurse", "`is_even` calls `is_odd` calls `is_even`", "parity"],
    );
}

mod hidden {
    use gridloom::prelude::*;

    /// The host would add 100 here, and the imported twin would add 1.
    fn increase(n: u32) -> u32 {
        n + 100
    }

    mod helpers {
        #[gridloom::prelude::device_fn]
        pub fn increase(n: u32) -> u32 {
            n + 1
        }
    }
    use helpers::*;

    #[kernel]
    pub fn apply(out: &mut [u32]) {
        out[0] = increase(out[1]);
    }
}

#[test]
fn a_plain_function_that_hides_a_device_function() {
    assert_refused(
        hidden::apply,
        &["hidden::increase` is not a `#[device_fn]`", "helpers::increase"],
    );
}

/// Functions in different blocks of one function have the same path, and so the same `type_name`.
#[test]
fn functions_with_the_same_path_are_told_apart() -> gridloom::Result<()> {
    #[device_fn]
    fn step(n: u32) -> u32 {
        n + 1
    }
    #[device_fn]
    fn by_way_of(n: u32) -> u32 {
        step(n)
    }
    {
        #[device_fn]
        fn step(n: u32) -> u32 {
            by_way_of(n) * 10
        }
        #[kernel]
        fn does_not_recurse(out: &mut [u32]) {
            out[global_id(0)] = step(2);
        }
        assert_eq!(output(&Device::cpu(), 1, 1, does_not_recurse)?, [30]);
    }
    {
        fn step(n: u32) -> u32 {
            n + 100
        }
        #[kernel]
        fn hides(out: &mut [u32]) {
            out[0] = step(out[1]);
        }
        assert_refused(hides, &["step` is not a `#[device_fn]`"]);
    }
    Ok(())
}

#[test]
fn a_plain_associated_function_that_hides_a_traits() {
    #[derive(Clone, Copy, Element)]
    struct Meters(u32);
    impl Meters {
        fn unit() -> u32 {
            100
        }
        fn max(a: u32) -> u32 {
            a
        }
        fn from(n: u32) -> Self {
            Self(n + 100)
        }
    }
    #[device_fn]
    trait Measure {
        fn unit() -> u32;
        fn max(_: u32) -> u32 {
            0
        }
    }
    #[device_fn]
    impl Measure for Meters {
        fn unit() -> u32 {
            1
        }
    }
    #[device_fn]
    impl From<u32> for Meters {
        fn from(n: u32) -> Self {
            Self(n)
        }
    }
    #[kernel]
    fn required(out: &mut [u32]) {
        out[0] = Meters::unit();
    }
    #[kernel]
    fn provided(out: &mut [u32]) {
        out[0] = Meters::max(1);
    }
    #[kernel]
    fn converts(out: &mut [u32]) {
        out[0] = Meters::from(1).0;
    }
    assert_refused(required, &["Meters::unit` is not a `#[device_fn]`", "Measure>::unit"]);
    assert_refused(provided, &["Meters::max` is not a `#[device_fn]`", "Measure>::max"]);
    assert_refused(converts, &["Meters::from` is not a `#[device_fn]`"]);
}

#[test]
fn a_swap_that_is_not_stds() {
    mod mem {
        pub fn swap(a: &mut u32, b: &mut u32) {
            *a += *b;
        }
    }
    #[kernel]
    fn exchange(out: &mut [u32]) {
        mem::swap(&mut out[0], &mut 5);
    }
    assert_refused(
        exchange,
        &["a_swap_that_is_not_stds::mem::swap` is not a `#[device_fn]`", "core::mem::swap"],
    );
}

#[test]
fn a_private_field_that_deref_supplies() {
    mod bodies {
        #[derive(Clone, Copy, gridloom::lang::Element)]
        pub struct Particle {
            pub mass: u32,
        }
        #[derive(Clone, Copy, gridloom::lang::Element)]
        pub struct Cluster {
            mass: u32,
            core: Particle,
        }
        impl std::ops::Deref for Cluster {
            type Target = Particle;

            fn deref(&self) -> &Particle {
                &self.core
            }
        }
        pub const CLUSTER: Cluster = Cluster { mass: 100, core: Particle { mass: 1 } };
    }
    #[kernel]
    fn weigh(out: &mut [u32]) {
        let cluster = &bodies::CLUSTER;
        out[0] = cluster.mass;
    }
    assert_refused(weigh, &["cannot reach `mass` through `Deref`"]);
}

#[test]
fn recursion_through_a_generic_reference() {
    #[device_fn]
    fn again<T: Copy>(value: T, n: u32) -> T {
        if n == 0 { value } else { again(value, n - 1) }
    }
    #[kernel]
    fn borrows(out: &mut [u32]) {
        out[0] = *again(&out[0], out[1]);
    }
    assert_refused(borrows, &["cannot recurse", "`again` calls `again`"]);
}

#[test]
#[allow(clippy::unnecessary_lazy_evaluations)]
fn a_closure_that_varies() {
    #[kernel]
    fn chosen(out: &mut [u32]) {
        let by = out[0];
        let scale = (by > 0).then(|| move |value: u32| value * by);
        out[1] = scale.map_or(0, |scale| scale(2));
    }
    assert_refused(chosen, &["cannot choose between closures"]);
}

#[test]
fn showing_what_is_no_scalar() {
    #[kernel]
    fn shown(out: &mut [u32]) {
        println!("{:?}", out.first());
    }
    assert_refused(shown, &["can show only integers"]);
}

#[test]
fn iterators_that_a_device_lacks() {
    struct Countdown(u32);
    impl Iterator for Countdown {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            self.0 = self.0.checked_sub(1)?;
            Some(self.0)
        }
    }
    #[kernel]
    fn own(out: &mut [u32]) {
        out[0] = Countdown(3).sum();
    }
    #[kernel]
    fn resumed(out: &mut [u32]) {
        let mut pairs = (0..out[0]).flat_map(|row| 0..row);
        out[1] = pairs.next().unwrap_or(0) + pairs.next().unwrap_or(0);
    }
    assert_refused(own, &["iterates only over ranges, slices"]);
    assert_refused(resumed, &["cannot resume `flat_map`"]);
}

#[test]
fn types_that_a_device_cannot_build() {
    struct Guard<'a>(&'a mut u32);
    impl Drop for Guard<'_> {
        fn drop(&mut self) {
            *self.0 += 1;
        }
    }
    enum Plain {
        Wide(u32),
        Narrow(u32),
    }
    use Plain::*;
    #[kernel]
    fn drops(out: &mut [u32]) {
        Guard(&mut out[0]);
    }
    #[kernel]
    fn underived(out: &mut [u32]) {
        let (Wide(n) | Narrow(n)) = if out[0] > 0 { Wide(1) } else { Narrow(2) };
        out[1] = n;
    }
    assert_refused(drops, &["never calls `Drop`"]);
    assert_refused(underived, &["`Wide` only if", "Plain` has `#[derive(Element)]`"]);
}

#[test]
fn a_message_with_too_many_values() {
    #[kernel]
    fn wordy(out: &mut [u32]) {
        let n = out[0];
        assert!(n == 0, "{n} {n} {n} {n} {n} {n} {n}");
    }
    assert_refused(wordy, &["at most 6 values"]);
}

#[test]
fn an_axis_that_varies() {
    #[kernel]
    fn any_axis(out: &mut [u32]) {
        out[global_id(out[0] as usize)] = 1;
    }
    assert_refused(any_axis, &["axis must be the constant"]);
}

#[test]
fn a_huge_private_array() {
    #[kernel]
    fn hoard(out: &mut [u32]) {
        out[0] = [out[1]; 1 << 28][global_id(0)];
    }
    assert_refused(hoard, &["1073741824 bytes"]);
}

#[test]
fn unrolling_without_end() {
    #[kernel]
    fn enormous(out: &mut [u32]) {
        #[unroll]
        for _ in 0..1000 {
            #[unroll]
            for _ in 0..1000 {
                #[unroll]
                for _ in 0..1000 {}
            }
        }
        out[0] = 1;
    }
    assert_refused(enormous, &["too large"]);
}

#[test]
fn ids_in_an_array_expression() {
    #[device_fn]
    fn positioned(x: u32) -> usize {
        x as usize + global_id(0)
    }
    let result = positioned::map(Expr::<u32>::arange(&Device::cpu(), 3)).to_vec();
    assert_error(result, ErrorKind::Compile, &["only a kernel has ids", "refusals.rs:"]);
}

#[test]
fn a_barrier_that_not_all_reach() {
    #[kernel]
    fn divergent(out: &mut [u32]) {
        if global_id(0) == 0 {
            barrier();
        }
        out[0] = 1;
    }
    let line = format!("refusals.rs:{}:", line!() - 4);
    let error = output(&Device::cpu(), 2, 2, divergent).unwrap_err();
    assert!(error.to_string().contains(&line), "{error}");
}

#[test]
fn an_assignment_that_calls_deref() {
    #[derive(Clone, Copy, Element)]
    struct Wrapper(u32, u32);
    impl std::ops::Deref for Wrapper {
        type Target = u32;

        fn deref(&self) -> &u32 {
            &self.1
        }
    }
    #[kernel]
    fn assigns(out: &mut [u32]) {
        let (wrapper, mut number) = (Wrapper(1, 2), &3);
        out[0] = *number;
        number = &wrapper;
        out[1] = *number;
    }
    assert_refused(assigns, &["Wrapper` into `&u32` through `Deref`"]);
}

#[test]
fn a_variable_that_a_closure_took_and_that_was_assigned_again() {
    struct Bins([u32; 2]);
    #[device_fn]
    fn pick(bins: Bins, which: u32) -> u32 {
        bins.0[which as usize]
    }
    #[kernel]
    fn of_an_enum(out: &mut [u32]) {
        let mut steps = Some(0..out[0]);
        let total = || steps.unwrap().sum::<u32>();
        steps = Some(5..6);
        out[1] = total() + steps.unwrap().start;
    }
    #[kernel]
    fn of_an_array(out: &mut [u32]) {
        let mut bins = Bins([1, 2]);
        bins.0[out[0] as usize] += 1;
        let taken = |new: &Bins| pick(bins, 1) + new.0[0];
        bins = Bins([3, 4]);
        out[1] = taken(&bins);
    }
    #[kernel]
    fn changed_inside(out: &mut [u32]) {
        let mut steps = 0..out[0];
        let rest = || {
            steps.next();
            steps.sum::<u32>()
        };
        steps = 5..6;
        out[1] = rest() + steps.start;
    }
    for kernel in [of_an_enum, of_an_array, changed_inside] {
        assert_refused(kernel, &["assigned after the closure was made"]);
    }
}

#[test]
fn a_struct_in_memory_with_its_own_iterator() {
    #[derive(Clone, Copy, Element)]
    struct Pair(u32, u32);
    impl IntoIterator for &Pair {
        type Item = u32;
        type IntoIter = std::array::IntoIter<u32, 2>;

        fn into_iter(self) -> Self::IntoIter {
            [self.0, self.1].into_iter()
        }
    }
    #[kernel]
    fn add_up(out: &mut [u32]) {
        let pairs = [Pair(1, 2), Pair(3, 4)];
        for value in &pairs[out[0] as usize] {
            out[1] += value;
        }
    }
    assert_refused(add_up, &["iterates only over"]);
}
