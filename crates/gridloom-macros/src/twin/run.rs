//! Straight runs of a twin, which name each intermediate value and share one witness.
//!
//! What users pay to compile a twin grows with its syntax, and a block or a branch costs far more
//! than a statement. So the operators, places and calls of an expression become a flat list of `let`s.

use std::mem;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Ident, Member};

use super::context::Context;
use super::expr::is_number;
use super::syntax::{bare, last_span, member_name};

/// The run that is being written.
#[derive(Default)]
pub struct Run {
    written: TokenStream,
    /// The last definition, which is written late so that it can become the run's value.
    last: Option<(Ident, TokenStream)>,
    /// What the next witness will hold.
    witnesses: TokenStream,
    probes: TokenStream,
    fields: Vec<(TokenStream, Member)>,
}

/// A subexpression that has been traced, for both a witness and the real call to name.
pub struct Operand {
    pub name: Ident,
    last: Span,
    /// Whether its spelling shows that it is no reference.
    is_number: bool,
}

impl Operand {
    pub fn new(name: Ident, source: &Expr) -> Self {
        let is_number = matches!(bare(source), Expr::Cast(_)) || is_number(source);
        Self { name, last: last_span(source), is_number }
    }

    /// An operand that has no source of its own.
    pub fn named(name: Ident) -> Self {
        Self { last: name.span(), name, is_number: false }
    }

    /// The place in a witness, spanning just what the user's operand spans.
    pub fn place(&self) -> TokenStream {
        let (name, pointer) = (&self.name, syn::Index { index: 1, span: self.last });
        quote_spanned!(name.span()=> **#name.#pointer)
    }

    /// The value as a call, for which rustc suggests the same fixes as for the user's operand. It
    /// then reports a mistake only once.
    pub fn value(&self) -> TokenStream {
        let name = &self.name;
        quote_spanned!(self.last=> #name.get())
    }

    /// The place where a witness may coerce it, in no way that would call `Deref`.
    pub fn coerced(&self) -> TokenStream {
        let (name, place) = (&self.name, self.place());
        if self.is_number {
            return place;
        }
        quote_spanned!(self.last=> if false { #name.coerced() } else { #place })
    }

    /// The handle without its type.
    pub fn id(&self) -> TokenStream {
        let name = &self.name;
        quote!(#name.0)
    }
}

/// `traced`, with the type of `witness`. A witness cannot be reached, so rustc does not check its
/// borrows: that is done for the original, and a witness may move out of any place or assign to it.
pub fn inferred(witness: TokenStream, traced: TokenStream) -> TokenStream {
    quote!(if false { loop {} #witness } else { #traced })
}

/// The handle `traced`, with the type of the value `witness`. This is for an expression whose parts
/// may be coerced to the type that is expected of it, which a run's witness would not pass on.
pub fn typed(witness: TokenStream, traced: TokenStream) -> TokenStream {
    inferred(quote!(__t::typed(#witness)), traced)
}

impl Context {
    /// An expression whose value is the handle that `write` names.
    pub fn run(&mut self, write: impl FnOnce(&mut Self) -> Ident) -> TokenStream {
        let outer = mem::take(&mut self.run);
        let name = write(self);
        self.write_witness();
        let Run { written, last, .. } = mem::replace(&mut self.run, outer);
        let value = match last {
            Some((last, value)) if last == name => value,
            Some((last, value)) => quote!({ let #last = #value; #name }),
            None => quote!(#name),
        };
        if written.is_empty() { quote!((#value)) } else { quote!(({ #written #value })) }
    }

    /// Names the value of `traced`. The name has the span of the source that it stands for.
    pub fn define(&mut self, span: Span, traced: TokenStream) -> Ident {
        let name = format_ident!("__{}", self.names, span = span);
        self.names += 1;
        self.write(TokenStream::new());
        self.run.last = Some((name.clone(), traced));
        name
    }

    /// [`define`](Self::define) for code that needs the types of what came before it.
    pub fn define_typed(&mut self, span: Span, traced: TokenStream) -> Ident {
        self.write_witness();
        self.define(span, traced)
    }

    /// [`define`](Self::define) for a value that has the type of `witness`.
    pub fn define_as(&mut self, span: Span, traced: TokenStream, witness: TokenStream) -> Ident {
        let name = self.define(span, traced);
        self.witness(quote!(**#name.1 = #witness;));
        name
    }

    /// [`define_as`](Self::define_as) for a place, which may be unsized.
    pub fn define_place(&mut self, span: Span, traced: TokenStream, witness: TokenStream) -> Ident {
        let name = self.define(span, traced);
        self.witness(quote!(*#name.1 = &raw const #witness;));
        name
    }

    /// Appends statements that run.
    pub fn write(&mut self, statements: TokenStream) {
        let last = self.run.last.take().map(|(name, value)| quote!(let #name = #value;));
        self.run.written.extend(last.into_iter().chain([statements]));
    }

    /// Appends statements that are only type-checked.
    pub fn witness(&mut self, statements: TokenStream) {
        self.run.witnesses.extend(statements);
    }

    /// The same for statements that see the probes' trait.
    pub fn probe(&mut self, statements: TokenStream) {
        self.run.probes.extend(statements);
    }

    /// Makes sure that the place `field`, which ends in `member`, is found without `Deref`.
    pub fn check_field(&mut self, field: TokenStream, member: &Member) {
        self.run.fields.push((field, member.clone()));
    }

    /// Writes the witness for what has been traced so far.
    pub fn write_witness(&mut self) {
        let Run { witnesses, probes, fields, .. } = &mut self.run;
        let (mut witness, probes, fields) =
            (mem::take(witnesses), mem::take(probes), mem::take(fields));
        if witness.is_empty() {
            return;
        }
        if !probes.is_empty() {
            witness
                .extend(quote!({ use __probes::another_method_hides_the_device_fn as _; #probes }));
        }
        let Some(span) = fields.first().map(|(_, member)| member.span()) else {
            return self.write(quote!(if false { loop {} #witness }));
        };
        let closure = self.define(Span::mixed_site(), quote!(__t::Fields::INFERRED));
        let names: Vec<_> =
            fields.iter().map(|(_, member)| format!("`{}`", member_name(member))).collect();
        let (places, names) = (fields.iter().map(|field| &field.0), names.join(" or "));
        // Not with the user's span, whose edition may capture whole variables.
        self.write(
            quote!(if false { loop {} #witness *#closure.0 = || { #(let _ = #places;)* }; }),
        );
        self.write(quote_spanned!(span=> __t::check_fields(#closure, #names);));
    }
}
