//! Writes a function's twin: the same function over handles, which builds IR when it runs.
//!
//! Generated code knows gridloom's tracer as `__t`. It carries the spans of the code that it stands
//! for, which gives faults their source lines and lets rustc drop errors that it has already
//! reported in the original.

mod context;
mod expr;
mod flow;
mod format;
mod macros;
mod pattern;
mod probe;
mod run;
mod syntax;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Attribute, Block, Error, Expr, FnArg, GenericParam, Generics, Ident, Meta, Pat, PatIdent,
    PatType, Receiver, ReceiverKind, ReturnType, Signature, Type, Visibility, parse_quote,
};

use context::{Context, Target};
pub use syntax::{bare, bare_type, has_impl_trait, is_primitive, member_name, name_of};

/// A function to write a twin of.
pub struct Function<'a> {
    attrs: &'a [Attribute],
    sig: &'a Signature,
    /// None for a trait's required method.
    body: Option<&'a Block>,
    /// Those of the `impl` or `trait` around it.
    outer_generics: Option<&'a Generics>,
}

impl<'a> Function<'a> {
    pub fn new(attrs: &'a [Attribute], sig: &'a Signature, body: Option<&'a Block>) -> Self {
        Self { attrs, sig, body, outer_generics: None }
    }

    pub fn within(self, generics: &'a Generics) -> Self {
        Self { outer_generics: Some(generics), ..self }
    }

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
        let guard = of_trait.map(|path| self.guard(quote!(<Self as #path>::#name #arguments)));
        self.twin(syntax::twin_name(name), visibility, guard.unwrap_or_default(), errors)
    }

    /// For each parameter with `impl Trait` in its type, which cannot be written in an expression,
    /// the name of a marker of that type.
    fn markers(&self) -> impl Iterator<Item = Option<Ident>> {
        self.sig.inputs.iter().enumerate().map(|(position, input)| {
            let is_unnamed = matches!(input, FnArg::Typed(input) if has_impl_trait(&input.ty));
            is_unnamed.then(|| format_ident!("__type{position}"))
        })
    }

    /// The check that a call means this function, whose path is `original`.
    pub fn guard(&self, original: TokenStream) -> TokenStream {
        if self.markers().all(|marker| marker.is_none()) {
            return quote!(.stands_for(&#original));
        }
        let arguments =
            self.markers().map(|it| it.map_or(quote!(__t::witness()), |it| quote!(#it.get())));
        quote!(.stands_for(&match #original {
            __original => { if false { unsafe { __original(#(#arguments),*) }; } __original }
        }))
    }

    /// For a method `f`, writes `certainty_of_f`, which tells probes that no inherent method with
    /// the same receiver can hide `f`.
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
        let inputs =
            self.sig.inputs.iter().zip(self.markers()).map(|(input, marker)| match input {
                FnArg::Receiver(receiver) => {
                    Receiver { mutability: None, ..receiver.clone() }.to_token_stream()
                }
                FnArg::Typed(input) => {
                    let (name, ty) = (marker.map_or(quote!(_), |it| quote!(#it)), &input.ty);
                    quote!(#name: #ty)
                }
            });
        let body = if self.body.is_some() || self.is_traced() {
            let closure = self.closure(setup, errors);
            let markers = self.markers().flatten();
            quote!({
                use ::gridloom::__private::twin as __t;
                #(let #markers = __t::TypeOf::of(&#markers);)*
                __t::Twin::new(#closure)
            })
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
        let generics = self.outer_generics.into_iter().chain([&self.sig.generics]);
        let mut context = Context::new(generics.flat_map(Generics::const_params));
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
        let is_traced = self.is_traced();
        let adjust = self.sig.receiver().map(|receiver| match receiver_type(receiver) {
            Type::Reference(to) if to.mutability.is_some() => {
                quote!(#frame.by_mutable_reference::<Self>(#is_traced);)
            }
            Type::Reference(_) => quote!(#frame.by_reference::<Self>();),
            _ => quote!(#frame.by_value::<Self>();),
        });
        let track_caller = track_caller || is_traced;
        // It runs once for each kernel, so optimising it only slows the build.
        quote!(#[cold] #[inline(never)] move |#frame: &mut __t::Frame| {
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
            if matches!(bare_type(target), Type::TraitObject(_) | Type::FnPtr(_)) {
                context.refuse(
                    ty,
                    "a device needs to know what it calls: write `impl Trait`, or `impl Fn(..)`",
                );
            }
        }
        if let Some(result) = result.filter(|ty| has_impl_trait(ty)) {
            context.refuse(result, "a device function cannot return `impl Trait`: name the type, or take a closure to call");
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
        let parameter = |local: &Ident, (name, span): (&str, Span), ty: &Type, mutable: bool| quote_spanned!(span=> let #local = __t::parameter::<#ty>(#frame, #name, #mutable););
        let mut parameters = TokenStream::new();
        for (input, marker) in self.sig.inputs.iter().zip(self.markers()) {
            parameters.extend(match input {
                FnArg::Typed(PatType { pat, ty, .. }) => match (marker, &**pat) {
                    (Some(marker), _) => context.bind(pat, quote!(#marker.val(#frame.argument()))),
                    (
                        None,
                        Pat::Ident(PatIdent {
                            ident, by_ref: None, subpat: None, mutability, ..
                        }),
                    ) => {
                        context.declare(ident);
                        parameter(ident, (&name_of(ident), ident.span()), ty, mutability.is_some())
                    }
                    (None, _) => context.bind(pat, quote!(#frame.argument().val::<#ty>())),
                },
                FnArg::Receiver(receiver) => {
                    let (source, ty) =
                        (("self", receiver.self_token.span), &receiver_type(receiver));
                    parameter(&syntax::self_name(), source, ty, receiver.mutability.is_some())
                }
            });
        }
        let exit = context.enter(Target::Function, None).exit;
        context.borrowed_result = match &self.sig.output {
            ReturnType::Type(_, ty) if matches!(bare_type(ty), Type::Reference(_)) => {
                Some((**ty).clone())
            }
            _ => None,
        };
        let (result, span, body) =
            (self.result(), body.brace_token.span.close(), context.block(body));
        let (body, probes) = (context.returned(body, span), context.probes());
        quote! {
            use __t::OtherStruct as _;
            #probes
            // Only witnesses need this, and they never run. rustc checks the original as usual.
            unsafe {
                #parameters
                let #exit = __t::Exit::<#result>::open();
                #exit.close(#body).0
            }
        }
    }
}

fn receiver_type(receiver: &Receiver) -> Type {
    match &receiver.kind {
        ReceiverKind::Reference(_, lifetime, mutability) => {
            parse_quote!(&#lifetime #mutability Self)
        }
        ReceiverKind::Typed(_, ty) => bare_type(ty).clone(),
        _ => parse_quote!(Self),
    }
}

/// Silences lints on a twin: what is worth saying is said of the original.
///
/// `overflowing_literals` stays on, as it would expose a literal traced with the wrong type.
pub fn allowances() -> TokenStream {
    syntax::lex(
        "#[allow(unused, dangerous_implicit_autorefs, private_bounds, unused_qualifications,
            non_snake_case, non_camel_case_types, unstable_name_collisions, deprecated, clippy::all,
            clippy::pedantic, clippy::nursery, clippy::undocumented_unsafe_blocks)]",
    )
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
