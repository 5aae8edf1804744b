//! Closures.
//!
//! A closure's twin has three parts. Its *declaration* captures, where the closure stands. Its
//! *witness* is a closure with no body, which a call gives the types of its parameters. Its
//! *definition* has the body, and comes after that call.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{ExprClosure, Ident, Pat, parse_quote};

use crate::twin::context::Context;

pub struct Closure {
    pub name: Ident,
    pub witness: TokenStream,
    pub definition: TokenStream,
}

impl Context {
    /// Declares a closure within the current run.
    pub fn closure(&mut self, closure: &ExprClosure) -> Closure {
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
        let name = self.define(span, quote!(__t::Declared::new(&[#(#uses.0),*], #is_move)));
        let output = &closure.output;
        let names: Vec<_> = (0..patterns.len()).map(|k| format_ident!("__parameter{k}")).collect();
        // The body cannot be reached either, or borrowed parameters would seem to escape.
        let witness =
            quote!(move |#(#names #types),*| #output { loop {} #name.applied((#(#names,)*)) });
        // `define` is unsafe, and is sound here because the body captures only handles.
        let definition = quote!(#name.define(#body););
        Closure { name, witness, definition }
    }

    /// A closure that is not an argument.
    pub fn closure_value(&mut self, closure: &ExprClosure) -> Ident {
        let Closure { name, witness, definition } = self.closure(closure);
        let value = self.define_as(name.span(), quote!(#name.0.val()), witness);
        self.write_witness();
        self.write(definition);
        value
    }
}
