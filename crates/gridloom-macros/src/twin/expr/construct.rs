//! Values that are named or built: constants, structs and variants.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprPath, ExprStruct, Ident, Path};

use crate::twin::context::Context;
use crate::twin::run::{Operand, inferred, typed};
use crate::twin::syntax::{
    is_associated, is_camel_case, last_name, member_name, name_of, owner, standard_variant,
};

/// The value of a path that is no local.
pub fn named_value(path: &ExprPath) -> TokenStream {
    let span = path.to_token_stream().into_iter().next().map_or(path.span(), |first| first.span());
    let name = last_name(&path.path);
    match standard_variant(&path.path).as_deref() {
        Some("None") => quote_spanned!(span=> __t::none(#path)),
        Some("Some") => quote_spanned!(span=> __t::some_function(#path)),
        _ if !is_associated(path) && is_camel_case(name) => {
            let name = name_of(name);
            quote_spanned!(span=> __t::Unit(#path).to_constant(#name))
        }
        _ => quote_spanned!(span=> __t::constant(#path)),
    }
}

/// Finds out what `path` constructs. `marker` has its type, and `any` is a pattern for its values.
pub fn constructor(marker: &Ident, path: &Path, any: TokenStream) -> TokenStream {
    let (name, span) = (name_of(last_name(path)), path.span());
    if owner(path).is_some() {
        return quote_spanned!(span=> #marker.variant(#name));
    }
    let test = quote!(|__it| match __it { #any => true, _ => false });
    quote_spanned!(span=> #marker.constructor(#name, #test))
}

/// What `witness` builds with `path` from these fields, and from the rest if there is one.
fn build<'a>(
    (path, any): (&Path, TokenStream),
    witness: TokenStream,
    fields: impl Iterator<Item = (String, &'a Operand)>,
    rest: Option<&Operand>,
) -> TokenStream {
    let marker = Ident::new("__type", Span::mixed_site().located_at(path.span()));
    let (constructor, rest) = (constructor(&marker, path, any), rest.map(Operand::id));
    let fields = fields.map(|(name, operand)| {
        let id = operand.id();
        quote!((#name, #id))
    });
    let traced = quote!(#marker.val(#constructor.build(&[#(#fields),*], &[#rest])));
    let built = inferred(quote!(#marker.typed(#witness)), traced);
    quote!(match __t::TypeOf::INFERRED { #marker => #built })
}

impl Context {
    /// `Path { field: value, ..rest }`.
    pub fn structure(&mut self, literal: &ExprStruct) -> TokenStream {
        let values = literal.fields.iter().map(|field| &field.expr).chain(literal.rest.as_deref());
        let (operands, mut witness) = (self.operands(values), literal.clone());
        for (field, operand) in witness.fields.iter_mut().zip(&operands) {
            field.colon_token = Some(Default::default());
            field.expr = Expr::Verbatim(operand.coerced());
        }
        let rest = witness.rest.as_deref_mut().zip(operands.last()).map(|(rest, operand)| {
            *rest = Expr::Verbatim(operand.place());
            operand
        });
        let names = literal.fields.iter().map(|field| member_name(&field.member));
        let path = &literal.path;
        build((path, quote!(#path { .. })), quote!(#witness), names.zip(&operands), rest)
    }

    /// `Path(value, ..)`.
    pub fn tuple_structure(&mut self, call: &ExprCall, callee: &ExprPath) -> TokenStream {
        let (operands, span) = (self.operands(&call.args), last_name(&callee.path).span());
        let (values, ids) =
            (operands.iter().map(Operand::coerced), operands.iter().map(Operand::id));
        let arguments = quote_spanned!(call.paren_token.span.join()=> (#(#values),*));
        if let Some(variant) = standard_variant(&callee.path) {
            let build = format_ident!("{}", variant.to_lowercase(), span = span);
            let traced = quote_spanned!(span=> __t::#build(#(#ids),*));
            return typed(quote!(#callee #arguments), traced);
        }
        // Using the callee as a pattern too refuses a function with a capitalised name.
        let (any, built) = (quote_spanned!(span=> #callee(..)), Ident::new("__built", span));
        let witness = quote_spanned!(span=> match #callee #arguments { #built @ #any => #built, _ => __t::witness() });
        let names = (0usize..).map(|position| position.to_string());
        build((&callee.path, any), witness, names.zip(&operands), None)
    }
}
