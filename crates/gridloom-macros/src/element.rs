//! `#[derive(Element)]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Error, Meta, Result, parse_quote};

use crate::twin::member_name;

pub fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        return Err(Error::new(name.span(), "only a struct can be an `Element`"));
    };
    if data.fields.is_empty() {
        return Err(Error::new(name.span(), "an `Element` needs at least one field"));
    }
    if let Some(packed) = input.attrs.iter().find(|attribute| is_packed(attribute)) {
        let message = "an `Element` cannot be packed: devices need each field aligned";
        return Err(Error::new_spanned(packed, message));
    }

    let parameters: Vec<_> =
        input.generics.type_params().map(|param| param.ident.clone()).collect();
    let clause = input.generics.make_where_clause();
    for parameter in parameters {
        clause.predicates.push(parse_quote!(#parameter: ::gridloom::lang::Element));
    }
    let (generics, arguments, clause) = input.generics.split_for_impl();

    let private = quote!(::gridloom::__private::twin);
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    let plain = types
        .iter()
        .map(|ty| quote_spanned!(ty.span()=> ::gridloom::__private::twin::is_plain::<#ty>()));
    let fields = data.fields.members().zip(&types).map(|(member, ty)| {
        let name = member_name(&member);
        quote!((#name, ::core::mem::offset_of!(Self, #member), <#ty as #private::Data>::layout()))
    });
    let text = name.to_string();
    // Sound because every field is an element, and is listed at the offset that rustc gave it.
    Ok(quote! {
        #[automatically_derived]
        unsafe impl #generics #private::Data for #name #arguments #clause {
            const PLAIN: bool = #(#plain &&)*
                ::core::mem::size_of::<Self>() == #(::core::mem::size_of::<#types>())+*;

            fn layout() -> #private::Type {
                #private::struct_layout::<Self>(#text, ::std::vec![#(#fields),*])
            }
        }

        #[automatically_derived]
        impl #generics ::gridloom::lang::Element for #name #arguments #clause {}
    })
}

fn is_packed(attribute: &Attribute) -> bool {
    let Meta::List(list) = &attribute.meta else { return false };
    let mut words = list.tokens.clone().into_iter();
    list.path.is_ident("repr")
        && words.any(|word| matches!(word, TokenTree::Ident(word) if word == "packed"))
}
