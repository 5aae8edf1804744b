//! Calls, which go to the callee's twin.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::token::Paren;
use syn::{Expr, ExprCall, ExprLit, ExprMethodCall, Ident, Lit, Token};

use super::closure::Closure;
use super::path::{import_ordered, original_of};
use super::place::Access;
use crate::twin::context::Context;
use crate::twin::run::Operand;
use crate::twin::syntax::{
    bare, first_span, is_capitalised, is_indexed, last_name, may_write, twin_name,
};

/// The arguments of a call.
struct Arguments {
    all: Vec<Argument>,
    parentheses: Span,
}

enum Argument {
    Value(Operand),
    /// A closure, and the handle of it or of the borrow that is passed.
    Closure(Closure, TokenStream),
}

impl Arguments {
    /// The closures, with their positions.
    fn closures(&self) -> impl Iterator<Item = (usize, &Closure)> {
        self.all.iter().enumerate().filter_map(|(position, argument)| match argument {
            Argument::Closure(closure, _) => Some((position, closure)),
            Argument::Value(_) => None,
        })
    }

    fn ids(&self) -> impl Iterator<Item = TokenStream> {
        self.all.iter().map(|argument| match argument {
            Argument::Value(operand) => operand.id(),
            Argument::Closure(_, id) => id.clone(),
        })
    }

    /// The list for the twin: with only the coercions that a device has, and closures written out.
    fn for_twin(&self) -> TokenStream {
        let values = self.all.iter().map(|argument| match argument {
            Argument::Value(operand) => operand.coerced(),
            Argument::Closure(closure, _) => closure.witness.clone(),
        });
        quote_spanned!(self.parentheses=> (#(#values),*))
    }

    /// The list for the original. A closure's type cannot be written twice, so it is a [`marker`]'s.
    fn for_original(&self) -> TokenStream {
        let values = self.all.iter().enumerate().map(|(position, argument)| {
            match (argument, marker(position)) {
                (Argument::Value(operand), _) => operand.place(),
                (Argument::Closure(..), marker) => quote!(#marker.get()),
            }
        });
        quote_spanned!(self.parentheses=> (#(#values),*))
    }
}

fn marker(position: usize) -> Ident {
    format_ident!("__closure{position}")
}

impl Context {
    /// Traces the arguments. Only `expect` `takes_text`.
    fn arguments(
        &mut self,
        exprs: &Punctuated<Expr, Token![,]>,
        parentheses: Paren,
        takes_text: bool,
    ) -> Arguments {
        let argument = |(position, source): (usize, &Expr)| {
            let (borrow, inner) = match bare(source) {
                Expr::Reference(reference) => (Some(reference.mutability), bare(&reference.expr)),
                other => (None, other),
            };
            let traced = match (inner, borrow) {
                (Expr::Closure(closure), _) => return self.closure_argument(closure, borrow),
                (Expr::Path(path), None)
                    if self.local(inner).is_none() && self.could_be_function(path) =>
                {
                    self.function_value(path)
                }
                (Expr::Lit(ExprLit { lit: Lit::Str(text), .. }), None) if takes_text => {
                    quote!(__t::text(#text))
                }
                _ => return Argument::Value(self.input(source, exprs.iter().skip(position + 1))),
            };
            Argument::Value(Operand::new(self.define(first_span(source), traced), source))
        };
        Arguments {
            all: exprs.iter().enumerate().map(argument).collect(),
            parentheses: parentheses.span.join(),
        }
    }

    fn closure_argument(
        &mut self,
        closure: &syn::ExprClosure,
        borrow: Option<Option<Token![mut]>>,
    ) -> Argument {
        let mut closure = self.closure(closure);
        let (name, witness) = (&closure.name, &closure.witness);
        let (witness, id) = match borrow {
            None => (witness.clone(), quote!(#name.0)),
            Some(None) => (quote!(&#witness), quote!(#name.0.shared())),
            Some(Some(_)) => (quote!(&mut #witness), quote!(#name.0.unique())),
        };
        closure.witness = witness;
        Argument::Closure(closure, id)
    }

    /// Gives the closures their bodies, now that a witness has given them their types.
    fn define_closures(&mut self, arguments: &Arguments) {
        for (_, closure) in arguments.closures() {
            self.write_witness();
            self.write(closure.definition.clone());
        }
    }

    pub fn call(&mut self, call: &ExprCall) -> Ident {
        let (callee, first) = (bare(&call.func), first_span(&call.func));
        let (Expr::Path(path), None) = (callee, self.local(callee)) else {
            return self.closure_call(call, first);
        };
        let span = last_name(&path.path).span();
        if is_capitalised(last_name(&path.path)) {
            let built = self.tuple_structure(call, path);
            return self.define_typed(first, built);
        }
        let arguments = self.arguments(&call.args, call.paren_token, false);
        let original = self.define(span, original_of(path));
        let twin = self.define(span, quote!(__t::Twin::INFERRED));
        let (function, for_twin, for_original) =
            (self.twin_of(path, false), arguments.for_twin(), arguments.for_original());
        let markers: Vec<_> = arguments.closures().map(|(position, _)| marker(position)).collect();
        self.witness(if markers.is_empty() {
            quote!(#twin = #function #for_twin;)
        } else {
            quote! {
                let __function = #function;
                #twin = __function #for_twin;
                #(let #markers = __t::TypeOf::INFERRED;)*
                __function #for_original;
            }
        });
        self.witness(quote!(**#twin.0 = #original #for_original;));
        self.define_closures(&arguments);
        let ids = arguments.ids();
        self.define(
            first,
            quote_spanned!(span=> __t::call_function(#twin, &#original, &[#(#ids),*])),
        )
    }

    /// A call of a closure, or of a function that was passed as one.
    fn closure_call(&mut self, call: &ExprCall, first: Span) -> Ident {
        let (callee, operands) = (self.place(&call.func, &Access::Read), self.operands(&call.args));
        let (values, ids) =
            (operands.iter().map(Operand::coerced), operands.iter().map(Operand::id));
        let (function, id, span) = (callee.place(), callee.id(), call.paren_token.span.join());
        let traced = quote_spanned!(span=> #id.call(&[#(#ids),*]).val());
        self.define_as(first, traced, quote_spanned!(span=> (#function)(#(#values),*)))
    }

    pub fn method_call(&mut self, call: &ExprMethodCall, first: Span) -> Ident {
        let span = call.method.span();
        let marker =
            is_indexed(&call.receiver).then(|| self.define(span, quote!(__t::TypeOf::INFERRED)));
        let receiver =
            self.place(&call.receiver, &marker.clone().map_or(Access::Read, Access::OfMethod));
        let found = call.args.iter().any(may_write).then(|| self.define(span, quote!(__t::now())));
        let arguments = self.arguments(&call.args, call.paren_token, call.method == "expect");
        let twin = self.define(span, quote!(__t::Twin::INFERRED));
        self.find_method(call, &twin, &receiver, &arguments);
        if let Some(marker) = marker {
            self.witness(quote!(#twin.indexing(#marker);));
        }
        self.define_closures(&arguments);
        let (found, id, ids) =
            (found.map_or(quote!(__t::now()), |it| quote!(#it)), receiver.id(), arguments.ids());
        self.define(
            first,
            quote_spanned!(span=> __t::call_method(#twin, #found, &[#id, #(#ids),*])),
        )
    }

    /// Finds a method's twin, and checks that the original call finds its original.
    fn find_method(
        &mut self,
        call: &ExprMethodCall,
        twin: &Ident,
        receiver: &Operand,
        arguments: &Arguments,
    ) {
        let (name, turbofish, place) = (&call.method, &call.turbofish, receiver.place());
        let (twin_name, for_twin, import) =
            (twin_name(name), arguments.for_twin(), import_ordered(name));
        let importing = |import: Option<&TokenStream>, statement| match import {
            Some(import) => quote!({ #import #statement }),
            None => statement,
        };
        self.witness(importing(
            import.as_ref(),
            quote!(#twin = (#place).#twin_name #turbofish #for_twin;),
        ));
        self.probe_method(name, twin, receiver);
        // A second closure would have another type. No method that takes one is in doubt: it is
        // inherent, or its trait is std's and so is always in scope.
        if arguments.closures().next().is_some() {
            return;
        }
        // The built-in traits are in scope here, so this is ambiguous if the original call finds
        // another trait's method in place of theirs.
        let for_original = arguments.for_original();
        let original = quote!((#place).#name #turbofish #for_original);
        self.witness(if name == "into" && call.args.is_empty() {
            quote_spanned!(name.span()=> #twin.converting(#original);)
        } else {
            importing(import.as_ref().filter(|_| name == "abs"), quote!(**#twin.0 = #original;))
        });
    }
}
