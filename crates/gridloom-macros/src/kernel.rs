//! `#[kernel]`: a host function that holds the original and the twin.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::Parser;
use syn::{
    Error, Expr, FnArg, Ident, ItemFn, Pat, Result, ReturnType, Safety, Signature, Type,
    parse_quote,
};

use crate::original;
use crate::parameter::{Parameter, Surroundings, local_slice};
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

/// Reads the parameters. `&mut Local<[T]>` becomes `&mut [T]`, which is what the body sees.
fn parameters(sig: &mut Signature) -> Result<Vec<(Ident, Parameter)>> {
    let (generics, lifetime) = (&sig.generics, &parse_quote!('call));
    let mut parameters = Vec::new();
    for (position, input) in sig.inputs.iter_mut().enumerate() {
        let FnArg::Typed(input) = input else { continue };
        let binding = match &*input.pat {
            Pat::Ident(binding) => binding.ident.clone(),
            _ => format_ident!("argument{position}"),
        };
        let (name, value) = (&twin::name_of(&binding), quote!(#binding));
        let parameter =
            Parameter::new(&input.ty, &Surroundings { generics, lifetime, value, name })?;
        parameters.push((binding, parameter));
        if let Type::Reference(reference) = bare_type(&input.ty)
            && let Some(slice) = local_slice(&reference.elem)
        {
            let mutability = reference.mutability;
            *input.ty = parse_quote!(&#mutability #slice);
        }
    }
    Ok(parameters)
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
    let parameters = parameters(&mut sig)?;

    let mut errors = Vec::new();
    let name = sig.ident.clone();
    let configure = options.configure(&name);
    let declarations = parameters.iter().map(|(name, Parameter { declare, .. })| {
        let name = twin::name_of(name);
        quote!(#declare(#name))
    });
    let setup = quote!(.supply(&{ #configure [#(#declarations),*] }));
    let twin = Function::new(&[], &sig, Some(&block)).closure(setup, &mut errors);
    let errors = errors.into_iter().map(Error::into_compile_error);

    let mut generics = twin::outliving_static(&sig.generics);
    generics.params.insert(0, parse_quote!('call));
    let (generics, _, clause) = generics.split_for_impl();
    let inputs = parameters.iter().map(|(name, Parameter { host, .. })| quote!(#name: #host));
    let passes = parameters.iter().map(|(_, parameter)| &parameter.pass);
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
            let mut __kernel = __t::kernel(#twin);
            #quiet
            {
                let __call = &mut __kernel;
                #(#passes;)*
            }
            ::core::convert::identity(__kernel)
        }

        #[doc(hidden)]
        #[allow(dead_code, non_camel_case_types, missing_debug_implementations, missing_copy_implementations)]
        #vis struct #name {}

        #(#errors)*
    })
}
