//! Calls, which go to the callee's twin.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::visit::{self, Visit};
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, ExprRange, Ident, PathArguments, RangeLimits};

use super::context::Context;
use super::expr::{Operand, typed, with};
use super::syntax::{bare, is_capitalised, twin_name};

/// Types whose names are in lower case, like those of modules.
const PRIMITIVES: [&str; 15] = [
    "bool", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize", "f16", "bf16",
    "f32", "f64",
];

impl Context {
    pub fn call(&mut self, call: &ExprCall) -> TokenStream {
        let callee = bare(&call.func);
        let (Expr::Path(path), None) = (callee, self.local(callee)) else {
            return self.refuse(callee, "a device can call a function only by its name");
        };
        let mut names = path.path.segments.iter().rev().map(|segment| &segment.ident);
        let (Some(name), parent) = (names.next(), names.next()) else { return TokenStream::new() };
        if name == "Some" || name == "Ok" || name == "Err" {
            return self.refuse(callee, "a device has no enums: use a `bool` or an integer");
        }
        let operands = self.operands(&call.args);
        let values: Vec<_> = operands.iter().map(Operand::get).collect();
        let ids = operands.iter().map(Operand::id);
        let span = name.span();
        let values = quote_spanned!(call.paren_token.span.join()=> (#(#values),*));
        let body = if is_capitalised(name) {
            let names = (0..operands.len()).map(|position| position.to_string());
            typed(
                quote!(#path #values),
                quote_spanned!(span=> __t::structure(&[#((#names, #ids)),*], &[])),
            )
        } else if name == "swap" && parent.is_some_and(|parent| parent == "mem") {
            typed(quote!(#path #values), quote_spanned!(span=> __t::swap(#(#ids),*)))
        } else if path.qself.is_some() || parent.is_some_and(is_type) {
            let twin = inferred(associated_twin(path), values);
            quote_spanned!(span=> #twin.call(&[#(#ids),*]))
        } else {
            let original = Ident::new("__original", span);
            let twin = inferred(free_twin(path), quote!(#values.returning(#original #values)));
            quote_spanned!(span=> match #path { #original => #twin.call_function(&#original, &[#(#ids),*]) })
        };
        with(&operands, body)
    }

    pub fn method_call(&mut self, call: &ExprMethodCall) -> TokenStream {
        let span = call.method.span();
        if let Expr::Range(ExprRange { start: Some(start), limits, end: Some(end), .. }) =
            bare(&call.receiver)
            && let (true, Some(item)) = (call.method == "contains", call.args.first())
        {
            let [start, end, item] = [&**start, &**end, item].map(|expr| self.value(expr));
            let inclusive = matches!(limits, RangeLimits::Closed(_));
            return quote_spanned!(span=> __t::contains(#start, #end, #item, #inclusive));
        }
        let receiver = self.base(&call.receiver);
        let operands = self.operands(&call.args);
        let (values, ids) = (operands.iter().map(Operand::get), operands.iter().map(Operand::id));
        let (place, id, name, turbofish) =
            (receiver.at(), receiver.id(), twin_name(&call.method), &call.turbofish);
        let twin = inferred(
            quote!((#place).#name #turbofish),
            quote_spanned!(call.paren_token.span.join()=> (#(#values),*)),
        );
        if !call.args.iter().any(may_write) {
            let body = quote_spanned!(span=> #twin.call_method(#id, &[#id, #(#ids),*]));
            return with([&receiver].into_iter().chain(&operands), body);
        }
        let earlier = Ident::new("__earlier", span);
        let body =
            with(&operands, quote_spanned!(span=> #twin.call_method(#earlier, &[#id, #(#ids),*])));
        with([&receiver], quote!(match #id.snapshot() { #earlier => #body }))
    }
}

fn is_type(name: &Ident) -> bool {
    is_capitalised(name) || PRIMITIVES.iter().any(|primitive| name == primitive)
}

/// The twin that a witness's call finds.
fn inferred(callee: TokenStream, arguments: TokenStream) -> TokenStream {
    quote!((if false { #callee #arguments } else { __t::Twin::inferred() }))
}

/// `Type::name_on_device::<..>`.
fn associated_twin(path: &ExprPath) -> TokenStream {
    let mut path = path.clone();
    if let Some(last) = path.path.segments.last_mut() {
        last.ident = twin_name(&last.ident);
    }
    quote!(#path)
}

/// `<module::name>::on_device::<..>`.
fn free_twin(path: &ExprPath) -> TokenStream {
    let mut path = path.path.clone();
    let Some(last) = path.segments.last_mut() else { return TokenStream::new() };
    let (span, arguments) =
        (last.ident.span(), std::mem::replace(&mut last.arguments, PathArguments::None));
    quote_spanned!(span=> <#path>::on_device #arguments)
}

/// Whether evaluating `expr` might change a method's receiver.
fn may_write(expr: &Expr) -> bool {
    struct Search(bool);

    impl Visit<'_> for Search {
        fn visit_expr(&mut self, expr: &Expr) {
            match expr {
                Expr::Binary(_)
                | Expr::Cast(_)
                | Expr::Field(_)
                | Expr::Group(_)
                | Expr::Index(_)
                | Expr::Paren(_)
                | Expr::Unary(_) => visit::visit_expr(self, expr),
                Expr::Lit(_) | Expr::Path(_) => {}
                _ => self.0 = true,
            }
        }
    }

    let mut search = Search(false);
    search.visit_expr(expr);
    search.0
}
