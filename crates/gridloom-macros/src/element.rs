//! `#[derive(Element)]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Attribute, Data, DataEnum, DeriveInput, Error, Fields, Generics, Ident, Meta, Result, Type,
    parse_quote,
};

use crate::twin::{member_name, name_of};

pub fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    if let Some(packed) = input.attrs.iter().find(|it| repr_words(it).any(|word| word == "packed"))
    {
        let message = "an `Element` cannot be packed: devices need each field aligned";
        return Err(Error::new_spanned(packed, message));
    }
    let members = match &input.data {
        Data::Struct(data) => of_struct(name, &data.fields),
        Data::Enum(data) if !data.variants.is_empty() => of_enum(name, data, &input.attrs),
        _ => {
            let message = "an `Element` is a struct, or an enum with at least one variant";
            return Err(Error::new(name.span(), message));
        }
    };
    require_elements(&mut input.generics);
    let (generics, arguments, clause) = input.generics.split_for_impl();
    // Sound because a struct claims the host's layout only if all its fields do, and then lists each
    // at the offset that rustc gave it. An enum claims nothing.
    Ok(quote! {
        const _: () = {
            use ::gridloom::__private::twin as __t;

            #[automatically_derived]
            #[allow(unused, clippy::all)]
            unsafe impl #generics __t::Data for #name #arguments #clause {
                #members
            }

            #[automatically_derived]
            impl #generics ::gridloom::lang::Element for #name #arguments #clause {}
        };
    })
}

/// Bounds each type parameter by `Element`.
pub fn require_elements(generics: &mut Generics) {
    let parameters: Vec<_> = generics.type_params().map(|param| param.ident.clone()).collect();
    let bounds = parameters
        .iter()
        .map(|it| -> syn::WherePredicate { parse_quote!(#it: ::gridloom::lang::Element) });
    generics.make_where_clause().predicates.extend(bounds);
}

fn repr_words(attribute: &Attribute) -> impl Iterator<Item = Ident> {
    let tokens = match &attribute.meta {
        Meta::List(list) if list.path.is_ident("repr") => list.tokens.clone(),
        _ => TokenStream::new(),
    };
    tokens
        .into_iter()
        .filter_map(|it| if let TokenTree::Ident(word) = it { Some(word) } else { None })
}

/// Also the check that the field is an element, with the error on the field.
fn is_plain(ty: &Type) -> TokenStream {
    quote_spanned!(ty.span()=> ::gridloom::__private::twin::is_plain::<#ty>())
}

/// A pattern that binds the fields, the code that encodes those, and the fields decoded.
fn transfers(fields: &Fields) -> [TokenStream; 3] {
    let (members, positions): (Vec<_>, Vec<_>) = fields.members().zip(0usize..).unzip();
    let names: Vec<_> = positions.iter().map(|position| format_ident!("__{position}")).collect();
    [
        quote!({ #(#members: #names),* }),
        quote!(#(__to.part(#positions, #names);)*),
        quote!({ #(#members: __from.part(#positions)),* }),
    ]
}

fn of_struct(name: &Ident, fields: &Fields) -> TokenStream {
    let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
    let plain = types.iter().copied().map(is_plain);
    let layouts = fields.members().zip(&types).map(|(member, ty)| {
        let name = member_name(&member);
        quote!((#name, ::core::mem::offset_of!(Self, #member), <#ty as __t::Data>::layout()))
    });
    let (text, [pattern, encode, decode]) = (name.to_string(), transfers(fields));
    quote! {
        const PLAIN: bool =
            #(#plain &&)* ::core::mem::size_of::<Self>() == 0 #(+ ::core::mem::size_of::<#types>())*;
        const HAS_HOST_LAYOUT: bool = true #(&& <#types as __t::Data>::HAS_HOST_LAYOUT)*;

        fn layout() -> __t::Type {
            __t::struct_layout::<Self>(#text, ::std::vec![#(#layouts),*])
        }

        #[inline]
        fn encode_element(Self #pattern: &Self, mut __to: __t::Encoder<'_>) {
            #encode
        }

        #[inline]
        fn decode_element(__from: __t::Decoder<'_>) -> Self {
            Self #decode
        }
    }
}

fn of_enum(name: &Ident, data: &DataEnum, attrs: &[Attribute]) -> TokenStream {
    let is_integer = |word: &Ident| word.to_string().starts_with(['i', 'u']);
    let repr = attrs.iter().flat_map(repr_words).find(is_integer).unwrap_or(format_ident!("isize"));
    let (mut explicit, mut since_explicit) = (quote!(0), 0i128);
    let (mut layouts, mut encoders, mut decoders) = (Vec::new(), Vec::new(), Vec::new());
    for (number, variant) in data.variants.iter().enumerate() {
        if let Some((_, value)) = &variant.discriminant {
            (explicit, since_explicit) =
                (quote!(::core::convert::identity::<#repr>(#value) as i128), 0);
        }
        let (variant_name, text) = (&variant.ident, name_of(&variant.ident));
        let fields = variant.fields.members().zip(&variant.fields).map(|(member, field)| {
            let (name, ty) = (member_name(&member), &field.ty);
            quote!((#name, <#ty as __t::Data>::layout()))
        });
        layouts.push(quote!((#text, #explicit + #since_explicit, ::std::vec![#(#fields),*])));
        since_explicit += 1;
        let [pattern, encode, decode] = transfers(&variant.fields);
        encoders.push(quote!(Self::#variant_name #pattern => { __to.select(#number); #encode }));
        let tag = if number + 1 == data.variants.len() { quote!(_) } else { quote!(#number) };
        decoders.push(quote!(#tag => Self::#variant_name #decode));
    }
    let plain = data.variants.iter().flat_map(|it| &it.fields).map(|field| is_plain(&field.ty));
    let (text, names) = (name.to_string(), data.variants.iter().map(|it| name_of(&it.ident)));
    quote! {
        const PLAIN: bool = #(#plain &&)* false;
        const HAS_HOST_LAYOUT: bool = false;
        const VARIANT_NAMES: &'static [&'static str] = &[#(#names),*];

        fn layout() -> __t::Type {
            __t::enum_layout(#text, ::std::vec![#(#layouts),*])
        }

        #[inline]
        fn encode_element(__value: &Self, mut __to: __t::Encoder<'_>) {
            match __value { #(#encoders)* }
        }

        #[inline]
        fn decode_element(mut __from: __t::Decoder<'_>) -> Self {
            match __from.select() { #(#decoders),* }
        }
    }
}
