//! Writes a function's twin: the same function over handles, which builds IR when it runs.
//!
//! Generated code knows gridloom's tracer as `__t`. It carries the spans of the code that it stands
//! for, which gives faults their source lines and lets rustc drop errors that it has already
//! reported in the original.

mod call;
mod context;
mod expr;
mod flow;
mod format;
mod literal;
mod macros;
mod pattern;
mod probe;
mod syntax;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Attribute, Block, Error, Expr, FnArg, GenericParam, Generics, Ident, Meta, Receiver,
    ReceiverKind, ReturnType, Safety, Signature, Type, Visibility, parse_quote,
};

use context::{Context, Target};
pub use syntax::{bare, bare_type, member_name, name_of};

/// A function to write a twin of.
pub struct Function<'a> {
    pub attrs: &'a [Attribute],
    pub sig: &'a Signature,
    /// None for a trait's required method.
    pub body: Option<&'a Block>,
}

impl Function<'_> {
    fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attrs.iter().find(|attribute| attribute.path().is_ident(name))
    }

    /// Whether the tracer builds this function itself.
    pub fn is_traced(&self) -> bool {
        self.attribute("traced").is_some()
    }

    fn result(&self) -> TokenStream {
        match &self.sig.output {
            ReturnType::Type(_, result) => result.to_token_stream(),
            ReturnType::Default => quote!(()),
        }
    }

    /// The twin of a function in an `impl` or a `trait`. If that of a trait could be hidden by a
    /// function of the same name, `of_trait` names the trait.
    pub fn associated_twin(
        &self,
        visibility: &Visibility,
        of_trait: Option<&TokenStream>,
        errors: &mut Vec<Error>,
    ) -> TokenStream {
        let (name, arguments) = (&self.sig.ident, generic_arguments(&self.sig.generics));
        let guard = of_trait.map(|path| quote!(.stands_for(&<Self as #path>::#name #arguments)));
        self.twin(syntax::twin_name(name), visibility, guard.unwrap_or_default(), errors)
    }

    /// For a method, one that tells probes that no other of the same receiver can hide it.
    pub fn certainty(&self, visibility: &Visibility) -> Option<TokenStream> {
        self.sig.receiver()?;
        let (name, conditions) = (syntax::certainty_name(&self.sig.ident), self.conditions());
        let (certain, quiet) = (quote!(::gridloom::__private::twin::Certain), allowances());
        Some(quote! {
            #(#conditions)*
            #[doc(hidden)]
            #quiet
            #visibility fn #name(&self) -> #certain { #certain }
        })
    }

    fn conditions(&self) -> impl Iterator<Item = &Attribute> {
        self.attrs.iter().filter(|attribute| is_condition(attribute))
    }

    /// A function with the original's parameters that returns the twin's body.
    pub fn twin(
        &self,
        name: Ident,
        visibility: &Visibility,
        setup: TokenStream,
        errors: &mut Vec<Error>,
    ) -> TokenStream {
        let inputs = self.sig.inputs.iter().map(|input| match input {
            FnArg::Receiver(receiver) => {
                Receiver { mutability: None, ..receiver.clone() }.to_token_stream()
            }
            FnArg::Typed(input) => {
                let ty = &input.ty;
                quote!(_: #ty)
            }
        });
        let body = if self.body.is_some() || self.is_traced() {
            let closure = self.closure(setup, errors);
            quote!({ use ::gridloom::__private::twin as __t; __t::Twin::new(#closure) })
        } else {
            quote!(;)
        };
        let private = quote!(::gridloom::__private::twin);
        let method = self.sig.receiver().map(|receiver| match receiver_type(receiver) {
            Type::Reference(to) if to.mutability.is_some() => quote!(#private::ByMut<Self>),
            Type::Reference(_) => quote!(#private::ByRef<Self>),
            _ => quote!(#private::ByValue<Self>),
        });
        let (conditions, safety) = (self.conditions(), &self.sig.safety);
        let (generics, _, clause) = self.sig.generics.split_for_impl();
        let (result, quiet) = (self.result(), allowances());
        quote! {
            #(#conditions)*
            #[doc(hidden)]
            #quiet
            #visibility #safety fn #name #generics (#(#inputs),*)
                -> #private::Twin<#result, impl #private::Body, #method>
            #clause
            #body
        }
    }

    /// The closure that traces the function. `setup` is a method to call on its frame first.
    ///
    /// After an error it is a stub, so that callers have nothing more to report.
    pub fn closure(&self, setup: TokenStream, errors: &mut Vec<Error>) -> TokenStream {
        let frame = Ident::new("__frame", Span::mixed_site());
        let mut context = Context::default();
        self.check_signature(&mut context);
        let body = match self.attribute("traced") {
            Some(traced) => self.traced_body(traced, &frame, &mut context),
            None => self.translated_body(&frame, &mut context),
        };
        if !context.errors.is_empty() {
            errors.append(&mut context.errors);
            return quote!(|_: &mut __t::Frame| __t::unit().0);
        }
        let (name, track_caller) =
            (name_of(&self.sig.ident), self.attribute("track_caller").is_some());
        let setup = (!setup.is_empty()).then(|| quote!(#frame #setup;));
        let adjust = self.sig.receiver().map(|receiver| match receiver_type(receiver) {
            Type::Reference(to) if to.mutability.is_some() => {
                quote!(#frame.by_mutable_reference();)
            }
            Type::Reference(_) => quote!(#frame.by_reference();),
            _ => quote!(#frame.by_value::<Self>();),
        });
        let track_caller = track_caller || self.is_traced();
        quote!(|#frame: &mut __t::Frame| {
            #frame.introduce(#name, #track_caller);
            #setup
            #adjust
            #body
        })
    }

    fn check_signature(&self, context: &mut Context) {
        if let Some(keyword) = &self.sig.asyncness {
            context.refuse(keyword, "an `async` function cannot run on a device");
        }
        let inputs = self.sig.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(input) => Some(&*input.ty),
            FnArg::Receiver(_) => None,
        });
        let result =
            if let ReturnType::Type(_, result) = &self.sig.output { Some(&**result) } else { None };
        for ty in inputs.chain(result) {
            let target = if let Type::Reference(reference) = ty { &reference.elem } else { ty };
            if matches!(bare_type(target), Type::ImplTrait(_) | Type::TraitObject(_)) {
                context.refuse(ty, "a device needs to know this type: use a type parameter");
            }
        }
    }

    fn traced_body(&self, traced: &Attribute, frame: &Ident, context: &mut Context) -> TokenStream {
        let arguments = self.sig.inputs.iter().map(|_| quote!(#frame.take()));
        match traced.parse_args() {
            Ok(Expr::Call(call)) => {
                let (build, extra) = (&call.func, call.args.iter());
                quote!(__t::Id::of(#build(#(#extra,)* #(#arguments),*)))
            }
            Ok(build) => quote!(__t::Id::of(#build(#(#arguments),*))),
            Err(error) => context.report(error),
        }
    }

    fn translated_body(&self, frame: &Ident, context: &mut Context) -> TokenStream {
        let Some(body) = self.body else { return TokenStream::new() };
        context.refuse_conditional_code(body);
        let mut parameters = TokenStream::new();
        for input in &self.sig.inputs {
            parameters.extend(match input {
                FnArg::Typed(input) => {
                    let ty = &input.ty;
                    context.bind(&input.pat, quote!(#frame.argument().val::<#ty>()))
                }
                FnArg::Receiver(receiver) => {
                    let (name, ty) = (syntax::self_name(), receiver_type(receiver));
                    let mutable = receiver.mutability.is_some();
                    quote_spanned!(receiver.self_token.span=> let #name = #frame.argument().val::<#ty>().bind("self", #mutable);)
                }
            });
        }
        let exit = context.enter(Target::Function, None).exit;
        let (result, mut body) = (self.result(), context.block(body));
        if matches!(self.sig.safety, Safety::Unsafe(_)) {
            body = quote!(unsafe #body);
        }
        let probes = context.probes();
        quote! {
            use __t::methods::*;
            #probes
            #parameters
            let #exit = __t::Exit::<#result>::open();
            #exit.close(#body).0
        }
    }
}

fn receiver_type(receiver: &Receiver) -> Type {
    match &receiver.kind {
        ReceiverKind::Reference(_, lifetime, mutability) => {
            parse_quote!(&#lifetime #mutability Self)
        }
        ReceiverKind::Typed(_, ty) => (**ty).clone(),
        _ => parse_quote!(Self),
    }
}

/// Silences lints on a twin: what is worth saying is said of the original.
///
/// `overflowing_literals` stays on, as it would expose a literal traced with the wrong type.
pub fn allowances() -> TokenStream {
    quote!(#[allow(unused, unused_qualifications, non_snake_case, non_camel_case_types, unstable_name_collisions, deprecated, clippy::all, clippy::pedantic, clippy::nursery, clippy::undocumented_unsafe_blocks)])
}

/// Whether an attribute may remove its item: `cfg`, or a `cfg_attr` that leads to one.
pub fn is_condition(attribute: &Attribute) -> bool {
    let Meta::List(list) = &attribute.meta else { return false };
    let is_cfg = |token| matches!(token, TokenTree::Ident(name) if name == "cfg");
    list.path.is_ident("cfg")
        || list.path.is_ident("cfg_attr") && list.tokens.clone().into_iter().any(is_cfg)
}

/// `::<T, N>`, without lifetimes, which may be late-bound.
pub fn generic_arguments(generics: &Generics) -> TokenStream {
    let names = generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    });
    quote!(::<#(#names),*>)
}

/// The same generics with `'static` types, since an instance is cached by its `TypeId`.
pub fn outliving_static(generics: &Generics) -> Generics {
    let mut generics = generics.clone();
    generics.type_params_mut().for_each(|param| param.bounds.push(parse_quote!('static)));
    generics
}
