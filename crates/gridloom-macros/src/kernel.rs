//! `#[kernel]`: a host function that holds the original and the twin.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{
    Error, Expr, FnArg, GenericArgument, Ident, ItemFn, Pat, PatType, PathArguments, Result,
    ReturnType, Safety, Signature, Type, parse_quote,
};

use crate::original;
use crate::twin::{self, Function, bare, bare_type};

#[derive(Default)]
struct Options {
    group: Option<Expr>,
    fast_math: bool,
    unchecked: bool,
}

impl Options {
    fn parse(tokens: TokenStream, sig: &Signature) -> Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|option| {
            if option.path.is_ident("group") {
                options.group = Some(option.value()?.parse()?);
            } else if option.path.is_ident("fast_math") {
                options.fast_math = true;
            } else if !option.path.is_ident("unchecked") {
                return Err(option.error("expected `group = ..`, `fast_math` or `unchecked`"));
            } else if matches!(sig.safety, Safety::Unsafe(_)) {
                options.unchecked = true;
            } else {
                return Err(option.error("an unchecked kernel must be an `unsafe fn`"));
            }
            Ok(())
        });
        parser.parse2(tokens)?;
        Ok(options)
    }

    fn configure(&self, name: &Ident) -> TokenStream {
        let group = match self.group.as_ref().map(bare) {
            Some(Expr::Array(extents)) => quote!(::core::option::Option::Some(&#extents)),
            Some(extent) => quote!(::core::option::Option::Some(&[#extent])),
            None => quote!(::core::option::Option::None),
        };
        let (name, fast_math, checked) = (twin::name_of(name), self.fast_math, !self.unchecked);
        quote!(__t::configure(#name, #group, #fast_math, #checked);)
    }
}

/// One parameter, as each of the three functions has it.
struct Parameter {
    name: Ident,
    /// The type that the host function takes.
    host: Type,
    /// Makes the launch's argument of it.
    argument: TokenStream,
    /// Declares it in the kernel being traced.
    declaration: TokenStream,
}

impl Parameter {
    /// Reads a parameter. `&mut Local<[T]>` becomes `&mut [T]`, which is what the body sees.
    fn new(position: usize, input: &mut PatType) -> Result<Self> {
        let name = match &*input.pat {
            Pat::Ident(binding) => binding.ident.clone(),
            _ => format_ident!("argument{position}"),
        };
        let ty = bare_type(&input.ty).clone();
        let span = ty.span();
        let (host, pass, declare) = match &ty {
            Type::Reference(reference) => {
                let mutability = reference.mutability;
                let target = bare_type(&reference.elem);
                let (sized_at_launch, viewed) = (wrapped(target, "Local"), wrapped(target, "View"));
                let element =
                    if let Type::Slice(slice) = target { Some(&*slice.elem) } else { viewed };
                if let Some(slice) = sized_at_launch {
                    *input.ty = parse_quote!(&#mutability #slice);
                    (
                        target.clone(),
                        quote!(__t::pass_local(#name)),
                        quote_spanned!(span=> __t::local::<#slice>),
                    )
                } else if let Some(element) = element {
                    let atomic = wrapped(element, "Atomic");
                    let (stored, writable) =
                        (atomic.unwrap_or(element), atomic.is_some() || mutability.is_some());
                    // Spelled out, since the user's `Atomic` or `View` may be any type of that name.
                    let item = match atomic {
                        Some(number) => quote!(::gridloom::lang::Atomic<#number>),
                        None => quote!(#element),
                    };
                    let declare = quote_spanned!(span=> __t::buffer::<#target, #item, #writable>);
                    if writable {
                        let host = parse_quote!(&'call mut ::gridloom::Array<#stored>);
                        (host, quote!(::gridloom::__private::write(#name)), declare)
                    } else {
                        let host = parse_quote!(&'call ::gridloom::Array<#stored>);
                        (host, quote!(::gridloom::__private::read(#name)), declare)
                    }
                } else if mutability.is_some() && last_segment(target, "Rng").is_some() {
                    let host = parse_quote!(&'call mut ::gridloom::lang::Generator);
                    (
                        host,
                        quote!(__t::pass_generator(#name)),
                        quote_spanned!(span=> __t::rng::<#target>),
                    )
                } else {
                    let message = "a kernel takes a reference only to a slice, a `View`, a `Local` or (with `mut`) an `Rng`; take anything else by value";
                    return Err(Error::new_spanned(&ty, message));
                }
            }
            _ => (
                ty.clone(),
                quote_spanned!(span=> __t::pass_value::<#ty>(&#name)),
                quote_spanned!(span=> __t::value::<#ty>),
            ),
        };
        let text = twin::name_of(&name);
        Ok(Self { name, host, argument: pass, declaration: quote!(#declare(#text)) })
    }
}

fn last_segment<'a>(ty: &'a Type, name: &str) -> Option<&'a PathArguments> {
    let Type::Path(named) = bare_type(ty) else { return None };
    named.path.segments.last().filter(|last| last.ident == name).map(|last| &last.arguments)
}

/// The `T` of `Wrapper<T, ..>`.
fn wrapped<'a>(ty: &'a Type, wrapper: &str) -> Option<&'a Type> {
    let PathArguments::AngleBracketed(arguments) = last_segment(ty, wrapper)? else { return None };
    if let GenericArgument::Type(inner) = arguments.args.first()? { Some(inner) } else { None }
}

fn check_signature(sig: &Signature) -> Result<()> {
    if let ReturnType::Type(_, result) = &sig.output {
        return Err(Error::new_spanned(
            result,
            "a kernel returns nothing: write results to a `&mut [T]`",
        ));
    }
    if let Some(lifetime) = sig.generics.lifetimes().next() {
        return Err(Error::new_spanned(lifetime, "a kernel takes no lifetime parameters"));
    }
    if let Some(receiver) = sig.receiver() {
        return Err(Error::new_spanned(receiver, "a kernel is a free function, without `self`"));
    }
    Ok(())
}

pub fn expand(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let ItemFn { attrs, vis, mut sig, mut block, .. } = syn::parse2(item)?;
    let options = Options::parse(options, &sig)?;
    check_signature(&sig)?;
    let mut parameters = Vec::new();
    for (position, input) in sig.inputs.iter_mut().enumerate() {
        if let FnArg::Typed(input) = input {
            parameters.push(Parameter::new(position, input)?);
        }
    }

    let mut errors = Vec::new();
    let name = sig.ident.clone();
    let configure = options.configure(&name);
    let declarations = parameters.iter().map(|parameter| &parameter.declaration);
    let setup = quote!(.supply(&{ #configure [#(#declarations),*] }));
    let twin = Function { attrs: &[], sig: &sig, body: Some(&block) }.closure(setup, &mut errors);
    let errors = errors.into_iter().map(Error::into_compile_error);

    let mut generics = twin::outliving_static(&sig.generics);
    generics.params.insert(0, parse_quote!('call));
    let (generics, _, clause) = generics.split_for_impl();
    let inputs = parameters.iter().map(|Parameter { name, host, .. }| quote!(#name: #host));
    let arguments = parameters.iter().map(|parameter| &parameter.argument);
    let safety = sig.safety.clone();

    sig.ident = format_ident!("__original", span = name.span());
    original::strip_hints(&mut block);
    let (allowances, quiet) = (original::allowances(), twin::allowances());
    Ok(quote! {
        #(#attrs)*
        #[allow(clippy::too_many_arguments, clippy::multiple_bound_locations)]
        #vis #safety fn #name #generics (#(#inputs),*) -> ::gridloom::Call<'call> #clause {
            use ::gridloom::__private::twin as __t;

            #allowances
            #[allow(dead_code)]
            #sig #block

            #quiet
            let __call = __t::kernel(#twin, [#(#arguments),*]);
            ::core::convert::identity(__call)
        }

        #[doc(hidden)]
        #[allow(dead_code, non_camel_case_types, missing_debug_implementations, missing_copy_implementations)]
        #vis struct #name {}

        #(#errors)*
    })
}
