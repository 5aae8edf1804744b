//! Stand-ins for the methods of std that people try and devices lack. Each has a bound that no type
//! meets, so that rustc says what is wrong in the user's own terms.

use gridloom_macros::twins;

use crate::lang::trace::DeviceFn;
use crate::lang::trace::term::Term;

macro_rules! stand_ins {
    ($Trait:ident $(: $Bound:ident)?, by $Receiver:ty: $($name:ident($($argument:ident),*))*) => {
        /// Methods that a device refuses.
        #[twins]
        pub trait $Trait $(: $Bound)? {$(
            #[traced((|_: Term $(, $argument: Term)*| Term::NEVER))]
            fn $name<R>(self: $Receiver $(, $argument: impl Sized)*) -> R
            where
                Self: DeviceFn;
        )*}
    };
}

stand_ins! {
    SliceReads, by &Self:
    binary_search(a) binary_search_by(f) binary_search_by_key(a, f) to_vec()
    starts_with(a) ends_with(a) rchunks(n) as_chunks() first_chunk() is_sorted() as_ptr()
    split(f) splitn(n, f) chunk_by(f) last_chunk() concat()
}

stand_ins! {
    SliceWrites, by &mut Self:
    sort() sort_by(f) sort_by_key(f) sort_unstable() sort_unstable_by(f) sort_unstable_by_key(f)
    select_nth_unstable(n) rotate_left(n) rotate_right(n) copy_within(a, b) fill_with(f)
    clone_from_slice(a) swap_with_slice(a) as_mut_ptr()
}

stand_ins! {
    OtherIteration: Sized, by Self:
    collect() peekable() scan(a, f) map_while(f) cycle() fuse() inspect(f) unzip() partition(f)
    try_fold(a, f) try_for_each(f) rposition(f) rfind(f) rfold(a, f) nth_back(n)
}

impl<T> SliceReads for [T] {}
impl<T> SliceWrites for [T] {}
impl<I: Iterator> OtherIteration for I {}
