//! `#[device_fn]`.

use std::mem;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{
    Attribute, Block, Error, FnArg, ImplItem, Item, ItemFn, ItemImpl, ItemTrait, Pat, Result,
    ReturnType, Safety, Signature, TraitItem, Type, Visibility, parse_quote,
};

use crate::twin::{self, Function};
use crate::{derived, operator, original};

/// Whose `impl` or `trait` it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    User,
    /// gridloom's, whose twins also stand for the inherent methods of the same names.
    BuiltIn,
    /// The same, where the host's functions exist already.
    TwinsOnly,
}

pub fn expand(options: TokenStream, item: TokenStream, origin: Origin) -> Result<TokenStream> {
    let mut errors = Vec::new();
    if !options.is_empty() {
        errors.push(Error::new_spanned(options, "`#[device_fn]` takes no options"));
    }
    let mut tokens = match syn::parse2(item)? {
        Item::Fn(item) => free_function(item, origin, &mut errors),
        Item::Impl(item) => implementation(item, origin, &mut errors),
        Item::Trait(item) => declaration(item, origin, &mut errors),
        item @ (Item::Struct(_) | Item::Enum(_)) => {
            let twins = derived::twins(&syn::parse2(item.to_token_stream())?);
            quote!(#item #twins)
        }
        other => {
            let message = "`#[device_fn]` goes on a function, an `impl`, a `trait`, or above a `#[derive(..)]`";
            errors.push(Error::new(proc_macro2::Span::call_site(), message));
            quote!(#other)
        }
    };
    tokens.extend(errors.into_iter().map(Error::into_compile_error));
    Ok(tokens)
}

fn is_traced(attribute: &Attribute) -> bool {
    attribute.path().is_ident("traced")
}

fn tidy_original(attrs: &mut Vec<Attribute>, body: Option<&mut Block>) {
    attrs.retain(|attribute| !is_traced(attribute));
    if let Some(body) = body {
        attrs.push(original::allowances());
        original::strip_hints(body);
        original::own_local_memory(body);
    }
}

/// The twin lives on a struct named like the function, so that `use` brings both.
fn free_function(mut item: ItemFn, origin: Origin, errors: &mut Vec<Error>) -> TokenStream {
    if let Some(receiver) = item.sig.receiver() {
        errors.push(Error::new_spanned(receiver, "put `#[device_fn]` on the whole `impl`"));
        return quote!(#item);
    }
    let (name, visibility) = (item.sig.ident.clone(), item.vis.clone());
    let arguments = twin::generic_arguments(&item.sig.generics);
    let function = Function::new(&item.attrs, &item.sig, Some(&item.block));
    let guard = function.guard(quote!(#name #arguments));
    let twin = function.twin(format_ident!("on_device"), &visibility, guard, errors);
    let map = (!function.is_traced()).then(|| map(&item.sig)).flatten();
    let map = map.map(|map| {
        let summary = format!("Applies `{name}` to each element, within an array expression.");
        quote!(#[doc = #summary] #[track_caller] #visibility #map)
    });
    let quiet = twin::allowances();
    tidy_original(&mut item.attrs, Some(&mut item.block));
    let item = (origin != Origin::TwinsOnly).then_some(item);
    quote! {
        #item

        #[doc(hidden)]
        #[allow(dead_code, non_camel_case_types, missing_debug_implementations, missing_copy_implementations)]
        #visibility struct #name {}

        #quiet
        impl #name {
            #twin
            #map
        }
    }
}

/// `name::map`, if the parameters and the result look like elements.
fn map(sig: &Signature) -> Option<TokenStream> {
    let ReturnType::Type(_, result) = &sig.output else { return None };
    let (mut names, mut types) = (Vec::new(), Vec::new());
    for (position, input) in sig.inputs.iter().enumerate() {
        let FnArg::Typed(input) = input else { return None };
        names.push(match &*input.pat {
            Pat::Ident(name) => name.ident.clone(),
            _ => format_ident!("argument{position}"),
        });
        types.push(&*input.ty);
    }
    let all_types = || types.iter().copied().chain([&**result]);
    let could_be_element = |ty| {
        matches!(twin::bare_type(ty), Type::Path(_) | Type::Array(_) | Type::Tuple(_))
            && !twin::has_impl_trait(ty)
    };
    if types.is_empty()
        || !all_types().all(could_be_element)
        || matches!(sig.safety, Safety::Unsafe(_))
        || sig.generics.lifetimes().next().is_some()
    {
        return None;
    }

    let takes = quote!(::gridloom::__private::twin::TakesElement);
    let mut generics = twin::outliving_static(&sig.generics);
    // The binder delays the bound to the call, so that other helpers compile without a `map`.
    let bounds =
        all_types().map(|ty| -> syn::WherePredicate { parse_quote!(for<'any> fn(#ty): #takes) });
    generics.make_where_clause().predicates.extend(bounds);
    let (parameters, _, clause) = generics.split_for_impl();
    let arguments = twin::generic_arguments(&generics);
    let element = |ty: &Type| quote!(<fn(#ty) as #takes>::Element);
    let (types, result) = (types.iter().copied().map(element).collect::<Vec<_>>(), element(result));
    let list = types.iter().rfold(quote!(()), |rest, ty| quote!((#ty, #rest)));
    let witnesses = types.iter().map(|_| quote!(__t::witness()));
    let (text, count) = (sig.ident.to_string(), types.len());
    Some(quote! {
        fn map #parameters (#(#names: impl ::gridloom::Operand<#types>),*) -> ::gridloom::Expr<#result> #clause {
            use ::gridloom::__private::twin as __t;
            let __twin = if false { Self::on_device #arguments (#(#witnesses),*) } else { __t::Twin::INFERRED };
            ::gridloom::__private::map::<#result, #count>(
                __t::function::<#list, #result, _>(#text, __twin),
                [#(::gridloom::__private::operand::<#types>(#names)),*],
            )
        }
    })
}

fn implementation(mut item: ItemImpl, origin: Origin, errors: &mut Vec<Error>) -> TokenStream {
    let keep_originals = origin != Origin::TwinsOnly;
    let operators = operator::twins(&item, keep_originals, errors);
    let of_trait = item.trait_.as_ref().map(|implemented| implemented.0.to_token_stream());
    let of_trait = of_trait.filter(|_| origin == Origin::User);
    for mut member in mem::take(&mut item.items) {
        if matches!(member, ImplItem::Macro(_)) && of_trait.is_some() {
            let message = "a device would miss a method that this macro overrides: \
                           have the macro write the whole `#[device_fn] impl`";
            errors.push(Error::new_spanned(&member, message));
        }
        if let ImplItem::Fn(method) = &mut member {
            if operators.is_none() {
                let function = Function::new(&method.attrs, &method.sig, Some(&method.block))
                    .within(&item.generics);
                let twin = function.associated_twin(&method.vis, of_trait.as_ref(), errors);
                let certainty = function.certainty(&method.vis).filter(|_| item.trait_.is_none());
                item.items.push(ImplItem::Verbatim(quote!(#twin #certainty)));
            }
            if !keep_originals {
                continue;
            }
            tidy_original(&mut method.attrs, Some(&mut method.block));
        }
        item.items.push(member);
    }
    if item.trait_.is_some() && operators.is_none() {
        item.items.push(parse_quote!(
            const THIS_IMPL_NEEDS_DEVICE_FN: () = ();
        ));
    }
    let item = (keep_originals || operators.is_none()).then_some(item);
    quote!(#item #operators)
}

fn declaration(mut item: ItemTrait, origin: Origin, errors: &mut Vec<Error>) -> TokenStream {
    // Without this, a plain `impl` could override a method and leave the default's twin in force.
    // Traits that the tracer builds in are sealed, and their scalars need no twins.
    let has_traced = item.items.iter().any(
        |member| matches!(member, TraitItem::Fn(method) if method.attrs.iter().any(is_traced)),
    );
    let default = has_traced.then(|| quote!(= ()));
    item.items.push(parse_quote!(#[doc(hidden)] #[allow(dead_code)] const THIS_IMPL_NEEDS_DEVICE_FN: () #default;));
    let (name, (_, arguments, _)) = (&item.ident, item.generics.split_for_impl());
    let of_trait = (origin == Origin::User).then(|| quote!(#name #arguments));
    let mut certainties = TokenStream::new();
    for mut member in mem::take(&mut item.items) {
        if let TraitItem::Fn(method) = &mut member {
            let function = Function::new(&method.attrs, &method.sig, method.default.as_ref())
                .within(&item.generics);
            let twin = function.associated_twin(&Visibility::Inherited, of_trait.as_ref(), errors);
            item.items.push(TraitItem::Verbatim(twin));
            certainties.extend(function.certainty(&Visibility::Inherited));
            if origin == Origin::TwinsOnly {
                continue;
            }
            tidy_original(&mut method.attrs, method.default.as_mut());
        }
        item.items.push(member);
    }
    if origin != Origin::User || certainties.is_empty() {
        item.items.push(TraitItem::Verbatim(certainties));
        return quote!(#item);
    }
    // A concrete type may have an inherent method of the same name, and a type parameter cannot. A
    // supertrait that is never in scope tells them apart: only a bound makes its methods callable.
    let module = format_ident!("__bound_by_{}", item.ident);
    item.colon_token.get_or_insert_default();
    item.supertraits.push(parse_quote!(#module::DeviceTrait));
    let quiet = twin::allowances();
    quote! {
        #item

        #quiet
        #[doc(hidden)]
        mod #module {
            #[doc(hidden)]
            pub trait DeviceTrait { #certainties }

            impl<T: ?Sized> DeviceTrait for T {}
        }
    }
}
