//! The user's own function, kept for rustc, editors and the host.

use proc_macro2::Span;
use quote::format_ident;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Block, Expr, ExprForLoop, Ident, Item, Stmt, parse_quote, parse_quote_spanned,
};

use crate::twin::bare;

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

/// Gives each call of `local` storage in the function's own frame, which the host then frees.
pub fn own_local_memory(body: &mut Block) {
    struct Calls(Vec<Ident>);

    impl VisitMut for Calls {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            if let Expr::Call(call) = expr
                && let Expr::Path(callee) = bare(&call.func)
                && callee.path.segments.last().is_some_and(|last| last.ident == "local")
                && call.args.is_empty()
            {
                let span = Span::mixed_site().located_at(callee.span());
                let storage = format_ident!("local_memory_{}", self.0.len(), span = span);
                *expr = parse_quote_spanned!(span=> #storage.lend_to(#callee).run());
                self.0.push(storage);
            } else if !matches!(expr, Expr::Const(_)) {
                visit_mut::visit_expr_mut(self, expr);
            }
        }

        fn visit_item_mut(&mut self, _: &mut Item) {}
    }

    let mut calls = Calls(Vec::new());
    calls.visit_block_mut(body);
    let declare = |storage| parse_quote!(let mut #storage = ::gridloom::__private::twin::HostLocal::default(););
    let items =
        body.stmts.iter().take_while(|statement| matches!(statement, Stmt::Item(_))).count();
    body.stmts.splice(items..items, calls.0.iter().map(declare));
    if !calls.0.is_empty() {
        let import = parse_quote!(
            #[allow(unused_imports)]
            use ::gridloom::__private::twin::OtherLocal as _;
        );
        body.stmts.insert(0, import);
    }
}

/// Silences the lints that object to code by index, which is how many kernels read best.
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
