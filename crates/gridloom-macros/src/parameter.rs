//! The forms of a kernel's parameter, which are told apart by their spelling.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Error, GenericArgument, Generics, Lifetime, PathArguments, Result, Type, TypeReference,
    parse_quote,
};

use crate::twin::{bare_type, has_impl_trait, is_primitive};

/// A parameter of a kernel, or a field of a struct of them.
pub struct Parameter {
    /// The type that the host passes.
    pub host: Type,
    /// Adds the argument to `__call`, which is a `&mut Call`.
    pub pass: TokenStream,
    /// Declares it in the kernel being traced, given its name.
    pub declare: TokenStream,
}

/// What `Parameter::new` needs besides the parameter's type.
pub struct Surroundings<'a> {
    pub generics: &'a Generics,
    /// How long the host's arrays are borrowed.
    pub lifetime: &'a Lifetime,
    /// The argument on the host.
    pub value: TokenStream,
    pub name: &'a str,
}

impl Parameter {
    pub fn new(ty: &Type, around: &Surroundings<'_>) -> Result<Self> {
        match bare_type(ty) {
            ty if has_impl_trait(ty) => Err(Error::new_spanned(
                ty,
                "a kernel needs to know this type: use a type parameter",
            )),
            Type::Reference(reference) => Self::of_reference(reference, around),
            ty => Ok(Self::by_value(ty, around)),
        }
    }

    fn by_value(
        ty: &Type,
        Surroundings { generics, lifetime, value, .. }: &Surroundings<'_>,
    ) -> Self {
        let arguments = quote_spanned!(ty.span()=> <#ty as ::gridloom::lang::KernelArgs>);
        // What must be an element keeps its own type, from which rustc can infer type parameters.
        let could_be_struct = match ty {
            Type::Path(named) if named.qself.is_none() => {
                named.path.segments.first().is_some_and(|first| {
                    !is_primitive(&first.ident)
                        && generics.type_params().all(|it| it.ident != first.ident)
                })
            }
            _ => false,
        };
        Self {
            host: if could_be_struct {
                syn::parse_quote_spanned!(ty.span()=> #arguments::Host<#lifetime>)
            } else {
                ty.clone()
            },
            pass: quote_spanned!(ty.span()=> #arguments::pass_arguments(__call, #value)),
            declare: quote_spanned!(ty.span()=> #arguments::declare_parameters),
        }
    }

    fn of_reference(reference: &TypeReference, around: &Surroundings<'_>) -> Result<Self> {
        let (Surroundings { lifetime, value, .. }, span) = (around, reference.span());
        let target = bare_type(&reference.elem);
        if let Some(slice) = local_slice(target) {
            return Ok(Self {
                host: target.clone(),
                pass: quote!(__t::push(__call, __t::pass_local(#value))),
                declare: quote_spanned!(span=> __t::local::<#slice>),
            });
        }
        if reference.mutability.is_some() && last_segment(target, "Rng").is_some() {
            return Ok(Self {
                host: parse_quote!(&#lifetime mut ::gridloom::lang::Generator),
                pass: quote!(__t::push(__call, __t::pass_generator(#value))),
                declare: quote_spanned!(span=> __t::rng::<#target>),
            });
        }
        let element =
            if let Type::Slice(it) = target { Some(&*it.elem) } else { wrapped(target, "View") };
        let Some(element) = element else {
            let message = "a kernel takes a reference only to a slice, a `View`, a `Local` or (with `mut`) an `Rng`; take anything else by value";
            return Err(Error::new_spanned(reference, message));
        };
        Ok(Self::buffer(reference, element, around))
    }

    fn buffer(reference: &TypeReference, element: &Type, around: &Surroundings<'_>) -> Self {
        let Surroundings { lifetime, value, name, .. } = around;
        let (target, atomic) = (bare_type(&reference.elem), wrapped(element, "Atomic"));
        let (stored, writable) =
            (atomic.unwrap_or(element), atomic.is_some() || reference.mutability.is_some());
        // Spelled out, since the user's `Atomic` or `View` may be any type of that name.
        let item =
            atomic.map_or(quote!(#element), |number| quote!(::gridloom::lang::Atomic<#number>));
        let (private, rank) =
            (quote!(::gridloom::__private), quote!(<#target as __t::Buffer>::RANK));
        let (host, pass) = match (matches!(target, Type::Slice(_)), writable) {
            (true, false) => (
                quote!(&#lifetime ::gridloom::Array<#stored>),
                quote!(__t::push(__call, #private::read(#value))),
            ),
            (true, true) => (
                quote!(&#lifetime mut ::gridloom::Array<#stored>),
                quote!(__t::push(__call, #private::write(#value))),
            ),
            (false, false) => (
                quote!(&#lifetime dyn ::gridloom::Viewable<Element = #stored>),
                quote!(#private::view(__call, #value, #name, #rank)),
            ),
            (false, true) => (
                quote!(&#lifetime mut dyn ::gridloom::ViewableMut<Element = #stored>),
                quote!(#private::view_mut(__call, #value, #name, #rank)),
            ),
        };
        let declare = quote_spanned!(reference.span()=> __t::buffer::<#target, #item, #writable>);
        Self { host: parse_quote!(#host), pass, declare }
    }
}

/// The `[T]` of `Local<[T]>`.
pub fn local_slice(ty: &Type) -> Option<&Type> {
    wrapped(ty, "Local")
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
