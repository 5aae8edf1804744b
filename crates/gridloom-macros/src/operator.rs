//! `#[device_fn]` on an `impl` of a standard trait, which has no room for twins of its own.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, GenericArgument, ImplItem, ItemImpl, PathArguments, Type, parse_quote};

use crate::twin::{self, Function};

const TRAITS: [&str; 18] = [
    "Add",
    "Sub",
    "Mul",
    "Div",
    "Rem",
    "BitAnd",
    "BitOr",
    "BitXor",
    "Shl",
    "Shr",
    "Neg",
    "Not",
    "PartialEq",
    "PartialOrd",
    "From",
    "Default",
    "Index",
    "IndexMut",
];

/// An `Operator` impl for each method, if `item` implements one of the standard traits.
pub fn twins(item: &ItemImpl, has_original: bool, errors: &mut Vec<Error>) -> Option<TokenStream> {
    let path = &item.trait_.as_ref()?.0;
    let implemented = path.segments.last()?;
    let name = implemented.ident.to_string();
    if !TRAITS.contains(&name.trim_end_matches("Assign")) {
        return None;
    }
    let module = match name.as_str() {
        "PartialEq" | "PartialOrd" => quote!(cmp),
        "From" => quote!(convert),
        "Default" => quote!(default),
        _ => quote!(ops),
    };
    let left = &item.self_ty;
    let right: GenericArgument = match &implemented.arguments {
        PathArguments::AngleBracketed(arguments) => arguments.args.first()?.clone(),
        _ => parse_quote!(Self),
    };
    let (generics, _, clause) = item.generics.split_for_impl();
    let implement = |operator: &str, body: TokenStream| {
        let (operator, quiet) = (format_ident!("{operator}"), twin::allowances());
        let private = quote!(::gridloom::__private::twin);
        quote! {
            #quiet
            #[diagnostic::do_not_recommend]
            impl #generics #private::Operator<#private::op::#operator, #right> for #left #clause {
                fn trace(__operands: &[#private::Id]) -> #private::Id {
                    use #private as __t;
                    #body
                }
            }
        }
    };

    let output = match &*name {
        "IndexMut" => Some(parse_quote!(<Self as ::core::ops::Index<#right>>::Output)),
        _ => item.items.iter().find_map(|member| match member {
            ImplItem::Type(output) => Some(output.ty.clone()),
            _ => None,
        }),
    };
    let is_ne = |member: &ImplItem| matches!(member, ImplItem::Fn(it) if it.sig.ident == "ne");
    let mut tokens = TokenStream::new();
    for member in &item.items {
        let ImplItem::Fn(method) = member else { continue };
        let operator = match method.sig.ident.to_string().as_str() {
            "partial_cmp" => continue,
            "eq" => "Eq",
            "ne" => "Ne",
            "lt" => "Lt",
            "le" => "Le",
            "gt" => "Gt",
            "ge" => "Ge",
            _ => &name,
        };
        if let Some(condition) = method.attrs.iter().find(|it| twin::is_condition(it)) {
            errors.push(Error::new_spanned(condition, "put this on the operator's whole `impl`"));
        }
        let mut method = method.clone();
        SpellOutput(output.clone()).visit_impl_item_fn_mut(&mut method);
        let function =
            Function::new(&method.attrs, &method.sig, Some(&method.block)).within(&item.generics);
        let body = function.closure(TokenStream::new(), errors);
        // The user's own trait may be called `Add` too, while `+` means std's.
        let method = &method.sig.ident;
        let check = has_original.then(|| quote_spanned!(path.span()=>
            __t::is_the_standard_trait(&<Self as ::core::#module::#implemented>::#method, &<Self as #path>::#method);
        ));
        let trace = quote!(#check __t::Twin::<(), _>::new(#body).call(__operands).0);
        tokens.extend(implement(operator, trace));
        if operator == "Eq" && !item.items.iter().any(is_ne) {
            let equal = quote!(<Self as __t::Operator<__t::op::Eq, #right>>::trace(__operands));
            tokens.extend(implement("Ne", quote!(#equal.val::<bool>().negated().0)));
        }
    }
    Some(tokens)
}

/// Replaces `Self::Output`, which means nothing outside the user's `impl`, with its definition.
struct SpellOutput(Option<Type>);

impl VisitMut for SpellOutput {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match (&*ty, &self.0) {
            (Type::Path(named), Some(output))
                if named.path.segments.iter().map(|part| &part.ident).eq(["Self", "Output"]) =>
            {
                *ty = output.clone();
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}
