//! Calls, which go to the callee's twin.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{
    Expr, ExprCall, ExprMethodCall, ExprPath, ExprRange, Ident, Index, PathArguments, RangeLimits,
};

use super::context::Context;
use super::expr::{Operand, typed, with};
use super::syntax::{bare, is_capitalised, may_write, twin_name};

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
        let (span, parentheses) = (name.span(), call.paren_token.span.join());
        let values: Vec<_> = operands.iter().map(Operand::get).collect();
        let arguments = quote_spanned!(parentheses=> (#(#values),*));
        let ids = operands.iter().map(Operand::id);
        let body = if is_capitalised(name) {
            // With braces the witness can only be a constructor, and not a function in disguise.
            let members = (0..).map(|index| Index { index, span }).take(operands.len());
            let names = (0..operands.len()).map(|position| position.to_string());
            typed(
                quote_spanned!(parentheses=> #path { #(#members: #values),* }),
                quote_spanned!(span=> __t::structure(&[#((#names, #ids)),*], &[])),
            )
        } else if name == "swap" && parent.is_some_and(|parent| parent == "mem") {
            typed(quote!(#path #arguments), quote_spanned!(span=> __t::swap(#(#ids),*)))
        } else if path.qself.is_some() || parent.is_some_and(is_type) {
            let twin = inferred(associated_twin(path), arguments);
            quote_spanned!(span=> #twin.call(&[#(#ids),*]))
        } else {
            let original = Ident::new("__original", span);
            let twin =
                inferred(free_twin(path), quote!(#arguments.returning(#original #arguments)));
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
            let body = quote_spanned!(span=> #twin.call_method(__t::now(), &[#id, #(#ids),*]));
            return with([&receiver].into_iter().chain(&operands), body);
        }
        let earlier = Ident::new("__earlier", span);
        let body =
            with(&operands, quote_spanned!(span=> #twin.call_method(#earlier, &[#id, #(#ids),*])));
        with([&receiver], quote!(match __t::now() { #earlier => #body }))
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
