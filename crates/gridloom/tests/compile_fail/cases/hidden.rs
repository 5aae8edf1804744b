mod inherent_over_trait {
    use gridloom::prelude::*;

    #[derive(Clone, Copy, Element)]
    struct Square(u32);

    impl Square {
        fn area(self) -> u32 {
            100
        }

        fn into(self) -> u32 {
            100
        }
    }

    #[device_fn]
    trait Shape {
        fn area(self) -> u32;
    }

    #[device_fn]
    impl<T: Copy> Shape for T {
        fn area(self) -> u32 {
            1
        }
    }

    #[device_fn]
    impl From<Square> for u32 {
        fn from(square: Square) -> u32 {
            square.0
        }
    }

    #[device_fn]
    fn of_the_user(square: Square) -> u32 {
        square.area()
    }

    #[device_fn]
    trait Digits {
        fn to_be(self) -> u32;
    }

    #[device_fn]
    impl Digits for u32 {
        fn to_be(self) -> u32 {
            self
        }
    }

    #[device_fn]
    fn of_std(n: u32) -> u32 {
        n.to_be()
    }

    #[device_fn]
    fn converted(square: Square) -> u32 {
        square.into()
    }
}

mod earlier_receiver {
    use gridloom::prelude::*;

    trait Wrapping {
        fn get_unchecked_mut(&mut self, index: usize) -> &mut u32;
    }

    impl Wrapping for [u32; 4] {
        fn get_unchecked_mut(&mut self, index: usize) -> &mut u32 {
            &mut self[index % 4]
        }
    }

    #[kernel]
    fn safe_code(x: &mut [[u32; 4]]) {
        *x[0].get_unchecked_mut(1 << 40) = 1;
    }

    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Element)]
    struct Rank(u32);

    #[device_fn]
    impl Rank {
        fn max(&self, _: Self) -> Self {
            *self
        }
    }

    #[device_fn]
    fn ord_comes_first(a: Rank, b: Rank) -> Rank {
        a.max(b)
    }
}

mod in_place_of_a_built_in {
    trait Rough {
        fn erf(self) -> Self;
    }

    impl Rough for f32 {
        fn erf(self) -> Self {
            self
        }
    }

    #[gridloom::lang::device_fn]
    fn rough(x: f32) -> f32 {
        x.erf()
    }
}

mod own_macro {
    macro_rules! assert {
        ($test:expr) => {};
    }

    #[gridloom::lang::device_fn]
    fn lenient(n: u32) {
        assert!(n > 0);
    }
}

mod own_operator_trait {
    #[derive(Clone, Copy, gridloom::lang::Element)]
    struct Count(u32);

    impl std::ops::Neg for Count {
        type Output = Self;

        fn neg(self) -> Self {
            Self(!self.0)
        }
    }

    trait Neg {
        fn neg(self) -> Self;
    }

    #[gridloom::lang::device_fn]
    impl Neg for Count {
        fn neg(self) -> Self {
            self
        }
    }
}

mod function_over_constructor {
    mod types {
        #[derive(Clone, Copy, gridloom::lang::Element)]
        pub struct Id(pub u32);
    }
    use types::*;

    fn Id(n: u32) -> types::Id {
        types::Id(n + 1)
    }

    #[gridloom::lang::device_fn]
    fn make(n: u32) -> types::Id {
        Id(n)
    }
}

mod methods_that_a_twin_would_miss {
    use gridloom::prelude::*;

    #[derive(Clone, Copy, Element)]
    struct Count(u32);

    #[device_fn]
    trait Weight {
        fn weight() -> u32 {
            1
        }
    }

    macro_rules! heavy {
        () => {
            fn weight() -> u32 {
                2
            }
        };
    }

    #[device_fn]
    impl Weight for Count {
        heavy!();
    }

    #[device_fn]
    impl PartialEq for Count {
        fn eq(&self, other: &Self) -> bool {
            self.0 == other.0
        }

        #[cfg(any())]
        fn ne(&self, _: &Self) -> bool {
            true
        }
    }
}

#[gridloom::lang::device_fn]
fn escaping_local_memory() -> &'static mut [u32; 4] {
    gridloom::lang::local()
}

fn main() {}
