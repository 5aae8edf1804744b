//! `#[derive(KernelArgs)]`: a struct of kernel parameters, and its counterpart on the host.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{
    Data, DeriveInput, Error, Fields, GenericParam, Lifetime, Result, Type, WherePredicate,
    parse_quote,
};

use crate::element::require_elements;
use crate::parameter::{Parameter, Surroundings, local_slice};
use crate::twin::{bare_type, member_name};

pub fn expand(input: DeriveInput) -> Result<TokenStream> {
    let DeriveInput { vis, ident: name, mut generics, data, .. } = input;
    let Data::Struct(mut data) = data else {
        return Err(Error::new(name.span(), "only a struct can be `KernelArgs`"));
    };
    require_elements(&mut generics);
    let first = generics.lifetimes().next().map(|param| param.lifetime.clone());
    let (mut passes, mut declarations) = (Vec::new(), Vec::new());
    let members: Vec<_> = data.fields.members().collect();
    for (member, field) in members.iter().zip(&mut data.fields) {
        let lifetime = &lifetime_of(&field.ty)?.or(first.clone()).unwrap_or(parse_quote!('static));
        let (name, value) = (&member_name(member), quote!(__arguments.#member));
        let around = Surroundings { generics: &generics, lifetime, value, name };
        let Parameter { host, pass, declare } = Parameter::new(&field.ty, &around)?;
        passes.push(pass);
        declarations.push(quote!((#name, #declare(&::std::format!("{}.{}", __name, #name)))));
        field.ty = host;
        field.attrs.retain(|attribute| attribute.path().is_ident("doc"));
    }

    let (host, fields) = (format_ident!("{name}Args"), &data.fields);
    let summary = format!("What the host passes to a kernel for a [`{name}`].");
    let (parameters, arguments, clause) = generics.split_for_impl();
    let definition = match fields {
        Fields::Named(_) => quote!(#clause #fields),
        _ => quote!(#fields #clause;),
    };
    let borrowed_for_call = generics.params.iter().map(|param| match param {
        GenericParam::Lifetime(_) => quote!('call),
        GenericParam::Type(syn::TypeParam { ident, .. })
        | GenericParam::Const(syn::ConstParam { ident, .. }) => quote!(#ident),
    });
    // The binder delays each bound, so that the struct is `Copy` just where its fields are.
    let mut copyable = generics.clone();
    let is_copy = |syn::Field { ty, .. }: &syn::Field| -> WherePredicate {
        parse_quote!(for<'any> #ty: ::core::marker::Copy)
    };
    copyable.make_where_clause().predicates.extend(fields.iter().map(is_copy));
    let if_copyable = &copyable.where_clause;
    Ok(quote! {
        #[doc = #summary]
        #[allow(missing_docs, missing_debug_implementations)]
        #vis struct #host #generics #definition

        const _: () = {
            use ::gridloom::__private::twin as __t;

            #[automatically_derived]
            impl #parameters ::gridloom::lang::KernelArgs for #name #arguments #clause {
                type Host<'call> = #host<#(#borrowed_for_call),*>;

                fn declare_parameters(__name: &str) -> __t::Id {
                    __t::structure(&[#(#declarations),*])
                }

                #[inline]
                fn pass_arguments<'call>(__call: &mut ::gridloom::Call<'call>, __arguments: Self::Host<'call>) {
                    #(#passes;)*
                }
            }

            #[automatically_derived]
            impl #parameters ::core::marker::Copy for #host #arguments #if_copyable {}

            #[automatically_derived]
            impl #parameters ::core::clone::Clone for #host #arguments #if_copyable {
                fn clone(&self) -> Self { *self }
            }
        };
    })
}

/// The lifetime of a field that is a reference.
fn lifetime_of(ty: &Type) -> Result<Option<Lifetime>> {
    let Type::Reference(reference) = bare_type(ty) else { return Ok(None) };
    if local_slice(&reference.elem).is_some() {
        let message =
            "pass `Local` memory as a parameter of its own, which the kernel sees as a slice";
        return Err(Error::new_spanned(ty, message));
    }
    Ok(reference.lifetime.clone())
}
