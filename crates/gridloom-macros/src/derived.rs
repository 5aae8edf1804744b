//! `#[device_fn]` above a type's `#[derive(..)]`: twins of what std's derives write.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{Data, DeriveInput, Fields, Path, Token, WherePredicate, parse_quote};

use crate::twin::{self, member_name, name_of};

pub fn twins(input: &DeriveInput) -> TokenStream {
    let lists = input.attrs.iter().filter(|attribute| attribute.path().is_ident("derive"));
    let parse = Punctuated::<Path, Token![,]>::parse_terminated;
    let derived = lists.filter_map(|list| list.parse_args_with(parse).ok()).flatten();
    let twins = derived.flat_map(|path| {
        match path.segments.last().map(|last| last.ident.to_string()).as_deref() {
            Some("Default") => vec![default(input)],
            Some("PartialEq") => ["Eq", "Ne"].map(|it| comparison(input, it)).into(),
            Some("PartialOrd") => ["Lt", "Le", "Gt", "Ge"].map(|it| comparison(input, it)).into(),
            _ => Vec::new(),
        }
    });
    quote!(const _: () = { use ::gridloom::__private::twin as __t; #(#twins)* };)
}

/// The name and the fields of each variant. A struct has one, with no name.
fn variants(input: &DeriveInput) -> Vec<(String, &Fields)> {
    match &input.data {
        Data::Struct(data) => vec![(String::new(), &data.fields)],
        Data::Enum(data) => {
            data.variants.iter().map(|it| (name_of(&it.ident), &it.fields)).collect()
        }
        Data::Union(_) => Vec::new(),
    }
}

/// The twin of an operator, for wherever these fields have the `bounds`.
fn implement<'a>(
    input: &DeriveInput,
    operator: &TokenStream,
    fields: impl Iterator<Item = &'a syn::Field>,
    bounds: &TokenStream,
    body: TokenStream,
) -> TokenStream {
    let mut generics = input.generics.clone();
    // The binder delays the bound, so that a field without the twin is an error only where it is used.
    let bound = |syn::Field { ty, .. }: &syn::Field| -> WherePredicate {
        parse_quote!(for<'any> #ty: #bounds)
    };
    generics.make_where_clause().predicates.extend(fields.map(bound));
    let (generics, arguments, clause) = generics.split_for_impl();
    let (name, quiet) = (&input.ident, twin::allowances());
    quote! {
        #quiet
        #[diagnostic::do_not_recommend]
        impl #generics __t::Operator<#operator> for #name #arguments #clause {
            fn trace(__operands: &[__t::Id]) -> __t::Id { #body }
        }
    }
}

fn comparison(input: &DeriveInput, operator: &str) -> TokenStream {
    let (operator, variants) = (format_ident!("{operator}"), variants(input));
    let operator = quote!(__t::op::#operator);
    let listed = variants.iter().map(|(name, fields)| {
        let fields = fields.members().zip(*fields).map(|(member, syn::Field { ty, .. })| {
            let name = member_name(&member);
            quote!(__t::compare::field::<#ty, #operator>(#name))
        });
        quote!((#name, &[#(#fields),*]))
    });
    let body = quote!(__t::compare::derived::<#operator>(__operands, &[#(#listed),*]));
    let bounds = quote!(__t::Operator<__t::op::Eq> + __t::Operator<#operator>);
    implement(input, &operator, variants.iter().flat_map(|it| it.1), &bounds, body)
}

fn default(input: &DeriveInput) -> TokenStream {
    let operator = quote!(__t::op::Default);
    let bounds = quote!(__t::Operator<#operator>);
    let Data::Struct(data) = &input.data else {
        // An enum's default is a variant without fields, which the host can work out.
        let mut input = input.clone();
        let bound =
            parse_quote!(for<'any> Self: ::gridloom::lang::Element + ::core::default::Default);
        input.generics.make_where_clause().predicates.push(bound);
        let body = quote!(__t::constant(<Self as ::core::default::Default>::default()).0);
        return implement(&input, &operator, [].iter(), &bounds, body);
    };
    let fields = data.fields.members().zip(&data.fields).map(|(member, syn::Field { ty, .. })| {
        let name = member_name(&member);
        quote!((#name, <#ty as #bounds>::trace(&[])))
    });
    implement(
        input,
        &operator,
        data.fields.iter(),
        &bounds,
        quote!(__t::structure(&[#(#fields),*])),
    )
}
