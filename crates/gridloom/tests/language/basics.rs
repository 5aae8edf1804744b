//! Literals, helpers, generics, ids and options.

use gridloom::ErrorKind;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::support::{assert_error, output};

#[test]
fn special_floats_survive_as_literals() {
    #[kernel]
    fn specials(out: &mut [f32]) {
        out[0] = f32::NEG_INFINITY;
        out[1] = f32::INFINITY;
        out[2] = f32::NAN;
        out[3] = -0.0;
    }
    each_device(|device| {
        let out = output(device, 4, 1, specials)?;
        assert_eq!(out[..2], [f32::NEG_INFINITY, f32::INFINITY]);
        assert!(out[2].is_nan());
        assert_eq!(out[3].to_bits(), (-0f32).to_bits());
        Ok(())
    });
}

#[test]
#[allow(clippy::unnecessary_cast, unused_braces)]
fn literals_take_the_types_that_rust_gives_them() {
    const SHIFT: u32 = 40;
    #[kernel]
    fn literals(out: &mut [u64]) {
        out[0] = { 3_000_000_000 } as u64;
        out[1] = (-128i8 as u8).into();
        out[2] = !0 as u64;
        out[3] = 1 << SHIFT;
        out[4] = u64::from(b'a');
        out[5] = const { size_of::<[u16; 3]>() } as u64;
        let mut late = 0.0;
        late += 6.25f32;
        out[6] = (late.sqrt() * 2.0) as u64;
    }
    each_device(|device| {
        assert_eq!(
            output(device, 7, 1, literals)?,
            [3_000_000_000, 128, u64::MAX, 1 << 40, 97, 6, 5]
        );
        Ok(())
    });
}

#[test]
fn or_does_not_evaluate_its_right_side_needlessly() {
    #[kernel]
    fn run_starts(a: &[u32], flags: &mut [u8]) {
        let i = global_id(0);
        flags[i] = u8::from(i == 0 || a[i - 1] != a[i]);
    }
    each_device(|device| {
        let (a, mut flags) = (Array::from_slice(device, &[5, 5, 6])?, Array::zeros(device, [3])?);
        run_starts(&a, &mut flags).launch(3)?;
        assert_eq!(flags.to_vec()?, [1, 0, 1]);
        Ok(())
    });
}

#[test]
fn a_helper_changes_only_its_own_copy_of_an_argument() {
    #[device_fn]
    fn successor(mut n: u32) -> u32 {
        n += 1;
        n
    }
    #[kernel]
    fn call(n: u32, out: &mut [u32]) {
        let mut step = 256 / 2;
        out[0] = successor(n);
        out[1] = n;
        out[2] = step;
        step /= 2;
        out[3] = step;
    }
    each_device(|device| {
        assert_eq!(output(device, 4, 1, |out| call(4, out))?, [5, 4, 128, 64]);
        Ok(())
    });
}

mod triple {
    #[gridloom::prelude::kernel]
    pub fn apply(x: &mut [u32]) {
        x[0] *= 3;
    }
}

mod add_fifty {
    #[gridloom::prelude::kernel]
    pub fn apply(x: &mut [u32]) {
        x[0] += 50;
    }
}

#[test]
fn kernels_of_one_name_stay_apart() {
    each_device(|device| {
        let mut x = Array::from_slice(device, &[1])?;
        let mut y = x.clone();
        triple::apply(&mut x).launch(1)?;
        add_fifty::apply(&mut y).launch(1)?;
        assert_eq!((x.item()?, y.item()?), (3, 51));
        Ok(())
    });
}

#[test]
fn a_long_loop_is_never_cut_short() {
    #[kernel]
    fn count(steps: u32, out: &mut [u32]) {
        let mut done = 0;
        while done < steps {
            done += 1;
            out[0] += 1;
        }
    }
    each_device(|device| {
        match output(device, 1, 1, |out| count(200_000, out)) {
            Ok(counted) => assert_eq!(counted, [200_000]),
            capped => assert_error(capped, ErrorKind::Fault, &["loop"]),
        }
        Ok(())
    });
}

#[test]
fn a_launch_over_nothing_does_nothing() {
    each_device(|device| {
        assert_eq!(output(device, 1, 0, add_fifty::apply)?, [0]);
        Ok(())
    });
}

mod shapes {
    use gridloom::prelude::*;

    #[device_fn]
    pub fn horner<T: Number, const N: usize>(coefficients: [T; N], x: T) -> T {
        let mut sum = T::ZERO;
        for i in 0..N {
            sum = sum * x + coefficients[i];
        }
        sum
    }
}

#[test]
fn generics_and_renamed_helpers_are_traced_for_each_instance() {
    use shapes::horner as polynomial;
    #[kernel]
    fn evaluate<T: Number, const N: usize>(coefficients: [T; N], out: &mut [T]) {
        let i = global_id(0);
        out[i] = polynomial(coefficients, T::of(i)) + T::of(0.5);
    }
    each_device(|device| {
        assert_eq!(output(device, 3, 3, |out| evaluate([1, 0, -1], out))?, [-1, 0, 3]);
        assert_eq!(output(device, 3, 3, |out| evaluate([2f32, 1.0], out))?, [1.5, 3.5, 5.5]);
        Ok(())
    });
}

#[test]
fn the_sum_of_a_real_is_a_real() {
    fn heaviest_row<T: Real>(rows: &Expr<T>) -> gridloom::Result<f64> {
        let heaviest = rows.sum_axis(1).max().item()?;
        Ok(heaviest.maximum(Number::ZERO).to_f64())
    }
    each_device(|device| {
        let rows = Array::from_shape(device, [2, 2], &[200u8, 100, 250, 1])?;
        assert_eq!(heaviest_row(&rows)?, 300.0);
        Ok(())
    });
}

#[test]
fn a_trait_lets_kernels_be_generic_over_an_operation() {
    #[device_fn]
    trait Fold {
        const START: u32;

        fn step(total: u32, next: u32) -> u32;

        fn all(values: &[u32]) -> u32 {
            let mut total = Self::START;
            for i in 0..values.len() {
                total = Self::step(total, values[i]);
            }
            total
        }
    }
    struct Product;
    #[device_fn]
    impl Fold for Product {
        const START: u32 = 1;

        fn step(total: u32, next: u32) -> u32 {
            total * next
        }
    }
    #[kernel]
    fn fold<F: Fold>(out: &mut [u32]) {
        out[0] = F::all(&[2, 3, 7]);
    }
    each_device(|device| {
        assert_eq!(output(device, 1, 1, fold::<Product>)?, [Product::all(&[2, 3, 7])]);
        Ok(())
    });
}

#[test]
fn ids_describe_the_grid() {
    #[kernel(group = [2, 3])]
    fn ids(out: &mut [[usize; 7]]) {
        let row = global_id(0) - global_offset(0);
        out[row * global_size(1) + global_id(1) - global_offset(1)] = [
            global_id(0),
            global_id(1),
            local_id(0),
            local_id(1),
            group_id(1),
            local_size(1),
            group_count(0),
        ];
    }
    each_device(|device| {
        let out = output(device, 24, Grid::new([4, 6]).offset([10, 20]), ids)?;
        let expected =
            (0..4).flat_map(|r| (0..6).map(move |c| [10 + r, 20 + c, r % 2, c % 3, c / 3, 3, 2]));
        assert_eq!(out, expected.collect::<Vec<_>>());
        assert_error(
            output(device, 24, Grid::new([4, 6]).group([1, 1]), ids),
            ErrorKind::Launch,
            &["ids"],
        );
        Ok(())
    });
}

#[test]
fn the_host_is_the_only_item_of_a_grid_of_one() {
    #[device_fn]
    fn cooperate(value: u32) -> [usize; 4] {
        let counters = local::<[Atomic<u32>; 2]>();
        counters[1].store(value);
        barrier();
        counters[1].fetch_add(group_sum(value) + group_exclusive_sum(value));
        [global_id(0), local_size(0), counters[1].load() as usize, ballot(in_range()) as usize]
    }
    #[kernel]
    fn alone(out: &mut [[usize; 4]]) {
        out[0] = cooperate(5);
    }
    assert_eq!(cooperate(5), [0, 1, 10, 1]);
    each_device(|device| {
        assert_eq!(output(device, 1, 1, alone)?, [cooperate(5)]);
        Ok(())
    });
}

#[test]
fn fast_math_still_computes() {
    #[kernel(fast_math)]
    fn norm(x: f32, out: &mut [f32]) {
        out[0] = (x * x + 16.0).sqrt();
    }
    each_device(|device| {
        assert!((output(device, 1, 1, |out| norm(3.0, out))?[0] - 5.0).abs() < 1e-4);
        Ok(())
    });
}
