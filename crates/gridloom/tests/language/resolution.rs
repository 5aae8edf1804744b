//! Names and literals that could mean more than one thing mean what they do on the host.

use std::ops::Deref;

use gridloom::prelude::*;

use crate::common::each_device;
use crate::support::{assert_matches_host, integer_pairs, output};

#[derive(Clone, Copy, Element)]
struct Particle {
    mass: u32,
}

#[derive(Clone, Copy, Element)]
struct Cluster {
    mass: u32,
    core: Particle,
}

impl Deref for Cluster {
    type Target = Particle;

    fn deref(&self) -> &Particle {
        &self.core
    }
}

#[device_fn]
impl Particle {
    fn weight(&self) -> u32 {
        self.mass ^ 10
    }

    fn doubled(self) -> u32 {
        self.mass << 1
    }

    fn shrink(&mut self) {
        self.mass = self.weight() / 2 + self.doubled() / 2;
    }
}

#[device_fn]
trait Heavy<Unit> {
    fn weight(&self) -> u32;

    fn heavier(&mut self, other: &Self) -> bool {
        self.weight() > other.weight()
    }
}

#[device_fn]
impl Heavy<u8> for Particle {
    fn weight(&self) -> u32 {
        self.mass ^ 7
    }
}

#[test]
fn a_path_or_a_bound_reaches_a_method_that_another_hides() {
    #[device_fn]
    fn through_bound<T: Heavy<u8>>(body: &mut T, other: &T) -> u32 {
        body.weight() ^ u32::from(body.heavier(other))
    }
    #[device_fn]
    fn weights(a: u32, b: u32) -> [u32; 5] {
        let (mut body, other) = (Particle { mass: a }, Particle { mass: b });
        [
            body.weight(),
            Particle::weight(&body),
            Heavy::weight(&body),
            <Particle as Heavy<u8>>::heavier(&mut body, &other).into(),
            through_bound(&mut body, &other),
        ]
    }
    each_device(|device| {
        assert_matches_host(device, &integer_pairs(), weights, weights::map, PartialEq::eq)
    });
}

#[test]
#[allow(clippy::needless_borrow, clippy::mut_mut)]
fn references_and_a_struct_with_deref_work_without_calling_it() {
    #[device_fn]
    fn reach(a: u32, b: u32) -> [u32; 7] {
        let mut cluster = Cluster { mass: a, core: Particle { mass: b } };
        (&mut &mut cluster.core).shrink();
        let (core, mut items) = (&&cluster.core, [a, b]);
        (&mut items).swap(0, 1);
        let slice: &[u32] = &mut items;
        let whole: &Cluster = &cluster;
        let z = &Complex::new(3.0f32, 4.0);
        let length = slice.len() as u32;
        [
            whole.mass,
            core.mass,
            core.weight(),
            core.doubled(),
            slice[0],
            length,
            z.norm_sqr() as u32,
        ]
    }
    each_device(|device| {
        assert_matches_host(device, &integer_pairs(), reach, reach::map, PartialEq::eq)
    });
}

#[test]
#[allow(clippy::excessive_precision, clippy::unnecessary_cast, unused_unsafe)]
fn a_literal_takes_its_type_from_a_cast_around_its_block() {
    #[device_fn]
    fn literals(x: u32) -> [u64; 5] {
        let nearly_a_tie = {
            let _y = x;
            1.00000005960464477539062500001
        } as f32;
        let negated = -{
            let _y = x;
            // SAFETY: nothing here is unsafe.
            unsafe { 1.00000005960464477539062500001 }
        } as f32;
        let large = {
            let _y = x;
            3_000_000_000
        } as u64;
        let least = {
            let _y = x;
            -128
        } as i8;
        let truncated = {
            let _y = x;
            16_777_217.5
        } as u64;
        [nearly_a_tie.to_bits().into(), negated.to_bits().into(), large, least as u64, truncated]
    }
    #[kernel]
    fn store(out: &mut [[u64; 5]]) {
        out[0] = literals(1);
    }
    assert_eq!(literals(1)[0], 0x3f80_0001);
    each_device(|device| {
        assert_eq!(output(device, 1, 1, store)?, [literals(1)]);
        Ok(())
    });
}

#[test]
fn standard_macros_and_the_users_own_local_keep_their_meaning() {
    #[device_fn]
    fn local() -> u32 {
        7
    }
    #[device_fn]
    fn checked(a: u32, b: u32) -> u32 {
        std::assert!(core::matches!(a, 0..));
        if local() == 0 {
            core::panic!("never");
        }
        b ^ local()
    }
    each_device(|device| {
        assert_matches_host(device, &integer_pairs(), checked, checked::map, PartialEq::eq)
    });
}

#[test]
fn a_method_that_a_condition_removes_has_no_twin() {
    #[device_fn]
    trait Rank {
        fn rank() -> u32 {
            1
        }
    }
    #[device_fn]
    impl Rank for Particle {
        #[cfg_attr(test, cfg(false))]
        fn rank() -> u32 {
            2
        }
    }
    #[device_fn]
    fn ranked(a: u32, b: u32) -> u32 {
        a ^ b ^ Particle::rank()
    }
    each_device(|device| {
        assert_matches_host(device, &integer_pairs(), ranked, ranked::map, PartialEq::eq)
    });
}

#[test]
fn the_half_types_own_min_and_max_agree_with_the_host_on_nan() {
    #[device_fn]
    fn extremes(a: u32, b: u32) -> [u16; 2] {
        let (a, b) = (f16::of(a), bf16::of(b));
        [f16::NAN.max(a).to_bits(), bf16::NAN.min(b).to_bits()]
    }
    each_device(|device| {
        assert_matches_host(device, &integer_pairs(), extremes, extremes::map, PartialEq::eq)
    });
}

#[test]
#[allow(clippy::needless_borrow)]
fn extra_references_are_followed() {
    #[device_fn]
    fn first(items: &[u32]) -> u32 {
        items[0]
    }
    #[device_fn]
    fn nested(a: u32, b: u32) -> u32 {
        let array = &&[a, b];
        let slice: &[u32] = &[b, a];
        array.len() as u32 ^ first(&&slice)
    }
    each_device(|device| {
        assert_matches_host(device, &integer_pairs(), nested, nested::map, PartialEq::eq)
    });
}
