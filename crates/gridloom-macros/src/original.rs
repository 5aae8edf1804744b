//! The user's own function, kept for rustc, editors and the host.

use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, ExprForLoop, Item, parse_quote};

/// Removes what only the macros understand.
pub fn strip_hints(body: &mut Block) {
    struct Hints;

    impl VisitMut for Hints {
        fn visit_expr_for_loop_mut(&mut self, for_loop: &mut ExprForLoop) {
            for_loop.attrs.retain(|attribute| !attribute.path().is_ident("unroll"));
            visit_mut::visit_expr_for_loop_mut(self, for_loop);
        }

        fn visit_item_mut(&mut self, _: &mut Item) {}
    }

    Hints.visit_block_mut(body);
}

/// Silences the lints that would advise iterators and `Option`s, which devices lack.
pub fn allowances() -> Attribute {
    parse_quote! {
        #[allow(
            clippy::explicit_counter_loop,
            clippy::manual_checked_ops,
            clippy::manual_find,
            clippy::manual_memcpy,
            clippy::manual_slice_fill,
            clippy::needless_range_loop,
            clippy::too_many_arguments
        )]
    }
}
