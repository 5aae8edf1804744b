//! The standard macros that device code may use. The twin cannot expand any others.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Error, Expr, ExprLit, Ident, Lit, LitStr, Macro, Pat, Result, Token, parse_quote,
    parse_quote_spanned,
};

use super::context::Context;
use super::format::{self, Placeholder};
use super::probe;
use super::syntax::{bare, is_panic, macro_name};

impl Context {
    pub fn macro_call(&mut self, call: &Macro) -> TokenStream {
        self.try_macro_call(call).unwrap_or_else(|error| self.report(error))
    }

    fn try_macro_call(&mut self, call: &Macro) -> Result<TokenStream> {
        let (name, span) = (macro_name(call), call.path.span());
        let arguments = || {
            Ok::<Vec<_>, Error>(
                call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?
                    .into_iter()
                    .collect(),
            )
        };
        let twin = match name.as_str() {
            "assert" | "assert_eq" | "assert_ne" => self.assertion(&name, &arguments()?, span)?,
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let assertion = self.assertion(&name["debug_".len()..], &arguments()?, span)?;
                quote!((if ::core::cfg!(debug_assertions) { #assertion } else { __t::unit() }))
            }
            _ if is_panic(call) => {
                let message = format!("reached `{name}!`");
                let fault = self.fault(
                    quote!(__t::constant(false)),
                    &arguments()?,
                    quote!(#message),
                    span,
                )?;
                quote!(({ #fault; __t::never() }))
            }
            "print" => self.format(quote_spanned!(span=> __t::print), &arguments()?, "", span)?,
            "println" => {
                self.format(quote_spanned!(span=> __t::print), &arguments()?, "\n", span)?
            }
            "matches" => self.value(&call.parse_body_with(as_match)?),
            "cfg" | "line" | "column" => return Ok(quote!(__t::constant(#call))),
            _ => {
                let message = format!(
                    "`{name}!` cannot run on a device, which has only `assert!`, `panic!`, `println!`, `matches!` and their like"
                );
                return Err(Error::new_spanned(&call.path, message));
            }
        };
        let probe = probe::standard_macro(call);
        Ok(quote!(({ #probe #twin })))
    }

    fn assertion(&mut self, name: &str, arguments: &[Expr], span: Span) -> Result<TokenStream> {
        let (condition, rest): (Expr, _) = match (name, arguments) {
            ("assert", [condition, rest @ ..]) => (condition.clone(), rest),
            ("assert_eq", [a, b, rest @ ..]) => {
                (comparison(a, parse_quote_spanned!(span=> ==), b), rest)
            }
            ("assert_ne", [a, b, rest @ ..]) => {
                (comparison(a, parse_quote_spanned!(span=> !=), b), rest)
            }
            _ => return Err(Error::new(span, format!("`{name}!` needs something to test"))),
        };
        let message = quote!(::core::concat!("assertion failed: ", ::core::stringify!(#condition)));
        let condition = self.value(&condition);
        self.fault(condition, rest, message, span)
    }

    /// Faults unless `condition` holds, with the message that `arguments` format, or else `default`.
    fn fault(
        &mut self,
        condition: TokenStream,
        arguments: &[Expr],
        default: TokenStream,
        span: Span,
    ) -> Result<TokenStream> {
        let message = match arguments.first().map(format_string).transpose()? {
            None => default,
            Some((_, placeholders, text)) if placeholders.is_empty() => quote!(#text),
            Some(_) => {
                let fail = self.format(quote_spanned!(span=> __t::fail), arguments, "", span)?;
                return Ok(
                    quote_spanned!(span=> __t::when(#condition).then(__t::unit()).otherwise(#fail)),
                );
            }
        };
        Ok(quote_spanned!(span=> __t::assert(#condition, #message)))
    }

    /// Calls `show` with the pieces of a format string and its arguments.
    fn format(
        &mut self,
        show: TokenStream,
        arguments: &[Expr],
        ending: &str,
        span: Span,
    ) -> Result<TokenStream> {
        let Some((format, arguments)) = arguments.split_first() else {
            return Ok(quote!(#show(&[], #ending)));
        };
        let (literal, placeholders, last) = format_string(format)?;
        let (mut names, mut values): (Vec<_>, Vec<_>) =
            arguments.iter().map(named_argument).unzip();
        let mut next = 0..;
        let mut positions = Vec::new();
        for Placeholder { argument, .. } in &placeholders {
            let known = match argument.as_str() {
                "" => next.next(),
                _ => argument.parse().ok().or(names.iter().position(|name| name == argument)),
            };
            if known.is_none() {
                let mut captured: Ident = syn::parse_str(argument).map_err(|_| {
                    Error::new(literal.span(), format!("`{argument}` is not a name"))
                })?;
                captured.set_span(literal.span());
                names.push(argument.clone());
                values.push(parse_quote!(#captured));
            }
            positions.push(known.unwrap_or_else(|| values.len() - 1));
        }
        let last = last + ending;
        Ok(self.run(|context| {
            let operands = context.operands(&values);
            // A placeholder without an argument is left for rustc to report in the original.
            let pieces =
                placeholders.iter().zip(positions).filter_map(|(placeholder, position)| {
                    let (before, id) = (&placeholder.before, operands.get(position)?.id());
                    let decimals =
                        placeholder.decimals.map_or(quote!(None), |count| quote!(Some(#count)));
                    let debug = placeholder.debug;
                    Some(quote!((#before, #id, ::core::option::Option::#decimals, #debug)))
                });
            context.define(span, quote_spanned!(span=> #show(&[#(#pieces),*], #last)))
        }))
    }
}

fn comparison(left: &Expr, op: syn::BinOp, right: &Expr) -> Expr {
    Expr::Binary(syn::ExprBinary {
        attrs: Vec::new(),
        left: left.clone().into(),
        op,
        right: right.clone().into(),
    })
}

/// The name, if it has one, and the value of an argument to format.
fn named_argument(argument: &Expr) -> (String, Expr) {
    if let Expr::Assign(named) = argument
        && let Expr::Path(name) = &*named.left
        && let Some(name) = name.path.get_ident()
    {
        return (name.to_string(), (*named.right).clone());
    }
    (String::new(), argument.clone())
}

fn format_string(format: &Expr) -> Result<(&LitStr, Vec<Placeholder>, String)> {
    let Expr::Lit(ExprLit { lit: Lit::Str(literal), .. }) = bare(format) else {
        return Err(Error::new_spanned(format, "a device needs a string literal here"));
    };
    let (placeholders, last) = format::parse(&literal.value()).ok_or_else(|| {
        Error::new(
            literal.span(),
            "a device prints only `{}` and `{:.3}`, with any name or number of decimals",
        )
    })?;
    Ok((literal, placeholders, last))
}

/// The `match` that the arguments of `matches!` stand for.
fn as_match(input: ParseStream<'_>) -> Result<Expr> {
    let subject: Expr = input.parse()?;
    input.parse::<Token![,]>()?;
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = match input.parse::<Option<Token![if]>>()? {
        Some(keyword) => input.parse().map(|guard: Expr| quote!(#keyword #guard))?,
        None => TokenStream::new(),
    };
    input.parse::<Option<Token![,]>>()?;
    syn::parse2(quote!(match (#subject) { #pattern #guard => true, _ => false }))
}
