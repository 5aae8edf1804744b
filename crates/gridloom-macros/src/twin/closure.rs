//! Closures.
//!
//! A closure's twin has three parts. Its *declaration* captures, where the closure stands. Its
//! *witness* is a closure with no body, which a call gives the types of its parameters. Its
//! *definition* has the body, and comes after that call.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::spanned::Spanned;
use syn::{ExprClosure, Ident, Pat, ReturnType, parse_quote};

use super::context::Context;
use super::expr::{Operand, typed, with};

pub struct Closure {
    pub declaration: Operand,
    pub witness: TokenStream,
    pub definition: TokenStream,
}

impl Context {
    /// The closure that is the operand at `position`.
    pub fn closure(&mut self, position: usize, closure: &ExprClosure) -> Closure {
        if let Some(keyword) = closure.asyncness {
            self.refuse(keyword, "`async` code cannot run on a device");
        }
        let (patterns, types): (Vec<_>, Vec<_>) = closure
            .inputs
            .iter()
            .map(|input| match input {
                Pat::Type(typed) => (&*typed.pat, Some(&typed.ty).into_iter()),
                untyped => (untyped, None.into_iter()),
            })
            .map(|(pattern, ty)| (pattern, quote!(#(: #ty)*)))
            .unzip();
        let arguments = Ident::new("__arguments", Span::mixed_site());
        let (body, uses) = self.in_closure(|context, exit| {
            let bindings = context.bind(&parse_quote!((#(#patterns,)*)), quote!(#arguments));
            let body = context.value(&closure.body);
            quote!(move |#arguments, #exit| { #bindings #body })
        });

        let (is_move, span) = (closure.capture.is_some(), closure.inputs_begin.span);
        let declared = quote!(__t::Declared::new(&[#(#uses.0),*], #is_move));
        let declaration = Operand::between(position, (span, closure.body.span()), declared);
        let (name, output): (_, &ReturnType) = (&declaration.name, &closure.output);
        let names: Vec<_> = (0..patterns.len()).map(|k| format_ident!("__parameter{k}")).collect();
        // The body cannot be reached either, or borrowed parameters would seem to escape.
        let witness =
            quote!(move |#(#names #types),*| #output { loop {} #name.applied((#(#names,)*)) });
        // Sound because the body captures only handles.
        let definition = quote!(unsafe { #name.define(#body) };);
        Closure { declaration, witness, definition }
    }

    /// A closure that is not an argument.
    pub fn closure_value(&mut self, closure: &ExprClosure) -> TokenStream {
        let Closure { declaration, witness, definition } = self.closure(0, closure);
        let (id, value) = (declaration.id(), Ident::new("__closure", Span::mixed_site()));
        let typed = typed(witness, quote!(#id.val()));
        with([&declaration], quote!({ let #value = #typed; #definition #value }))
    }
}
