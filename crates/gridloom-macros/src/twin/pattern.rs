//! Patterns. The user's own pattern, in a witness, gives the bindings their types.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, Lit, Pat, PatIdent, RangeLimits};

use super::context::Context;
use super::syntax::{is_capitalised, member_name, name_of};

/// What a walk over one pattern finds.
struct Walk<'a> {
    context: &'a mut Context,
    /// Whether a capitalised name is a constant to compare with.
    refutable: bool,
    bindings: Vec<(Ident, TokenStream)>,
}

impl Context {
    /// `let pattern = value;`
    pub fn bind(&mut self, pattern: &Pat, value: TokenStream) -> TokenStream {
        if let Pat::Ident(binding @ PatIdent { by_ref: None, subpat: None, ident, .. }) = pattern {
            self.declare(ident);
            let place = bound(binding, value);
            return quote!(let #ident = #place;);
        }
        let subject = Ident::new("__whole", Span::mixed_site());
        let (bindings, _) = self.walk(pattern, &subject, false);
        quote!(let #subject = #value; #bindings)
    }

    /// The bindings of a `match` arm, and the test of whether it matches. With `each_alternative`,
    /// there is a test for each way of choosing among its `|`s, in the order that Rust tries them.
    pub fn try_match(
        &mut self,
        pattern: &Pat,
        subject: &Ident,
        each_alternative: bool,
    ) -> (TokenStream, Vec<TokenStream>) {
        let errors = self.errors.len();
        let (bindings, test) = self.walk(pattern, subject, true);
        let tests = if each_alternative && self.errors.len() == errors {
            alternatives(pattern).iter().map(|one| self.walk(one, subject, true).1).collect()
        } else {
            vec![test]
        };
        let tests = tests.into_iter().map(|test| test.unwrap_or(quote!(__t::constant(true))));
        (bindings, tests.collect())
    }

    fn walk(
        &mut self,
        pattern: &Pat,
        subject: &Ident,
        refutable: bool,
    ) -> (TokenStream, Option<TokenStream>) {
        let mut walk = Walk { context: self, refutable, bindings: Vec::new() };
        let test = walk.visit(pattern, quote!(#subject.0));
        let (names, places): (Vec<_>, Vec<_>) = walk.bindings.into_iter().unzip();
        names.iter().for_each(|name| self.declare(name));
        // Even without bindings, the pattern may be what settles the subject's type.
        let bindings = quote! {
            let (#(#names,)*) = if false {
                match #subject.get() {
                    #pattern => (#(__t::typed(#names),)*),
                    _ => __t::witness(),
                }
            } else {
                (#(#places,)*)
            };
        };
        (bindings, test)
    }
}

/// The patterns without `|` that `pattern` stands for.
fn alternatives(pattern: &Pat) -> Vec<Pat> {
    /// Replaces the first or-pattern by one of its cases, and counts them.
    struct Choose {
        case: usize,
        cases: usize,
    }

    impl VisitMut for Choose {
        fn visit_pat_mut(&mut self, pattern: &mut Pat) {
            match pattern {
                _ if self.cases > 0 => {}
                Pat::Or(or) => {
                    (self.cases, *pattern) = (or.cases.len(), or.cases[self.case].clone())
                }
                _ => visit_mut::visit_pat_mut(self, pattern),
            }
        }
    }

    let choose = |case| {
        let (mut choice, mut chosen) = (Choose { case, cases: 0 }, pattern.clone());
        choice.visit_pat_mut(&mut chosen);
        (choice.cases, chosen)
    };
    match choose(0) {
        (0, plain) => vec![plain],
        (cases, _) => (0..cases).flat_map(|case| alternatives(&choose(case).1)).collect(),
    }
}

fn bound(binding: &PatIdent, value: TokenStream) -> TokenStream {
    let (name, mutable) = (name_of(&binding.ident), binding.mutability.is_some());
    quote_spanned!(binding.ident.span()=> #value.bind(#name, #mutable))
}

impl Walk<'_> {
    /// Matches `pattern` against the untyped handle `part`. Gives no test where all values match.
    fn visit(&mut self, pattern: &Pat, part: TokenStream) -> Option<TokenStream> {
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => None,
            Pat::Paren(inner) => self.visit(&inner.pat, part),
            Pat::Reference(inner) => self.visit(&inner.pat, quote!(#part.pattern_target())),
            Pat::Ident(binding) if binding.by_ref.is_some() => {
                self.refuse(pattern, "a device has no `ref` bindings: borrow the value instead")
            }
            Pat::Ident(PatIdent { ident, subpat: None, .. })
                if self.refutable && is_capitalised(ident) =>
            {
                equals(&part, ident)
            }
            Pat::Ident(binding) => {
                self.bindings.push((binding.ident.clone(), bound(binding, quote!(#part.val()))));
                binding.subpat.as_ref().and_then(|(_, inner)| self.visit(inner, part))
            }
            Pat::Lit(literal)
                if matches!(literal.lit, Lit::Int(_) | Lit::Bool(_) | Lit::Byte(_)) =>
            {
                equals(&part, literal)
            }
            Pat::Path(path) => equals(&part, path),
            Pat::Range(range)
                if !range.start.iter().chain(&range.end).any(|bound| is_float(bound)) =>
            {
                let before = matches!(range.limits, RangeLimits::HalfOpen(_)).then(|| quote!(-1));
                let low = range.start.as_ref().map(|low| quote!((#low) as i128));
                let high = range.end.as_ref().map(|high| quote!((#high) as i128 #before));
                Some(between(&part, low, high, range.span()))
            }
            Pat::Or(alternatives) => {
                let before = self.bindings.len();
                let tests: Vec<_> =
                    alternatives.cases.iter().map(|case| self.visit(case, part.clone())).collect();
                if self.bindings.len() > before {
                    return self.refuse(
                        pattern,
                        "on a device, an or-pattern cannot bind names: write `name @ (a | b)`",
                    );
                }
                tests
                    .into_iter()
                    .collect::<Option<Vec<_>>>()?
                    .into_iter()
                    .reduce(|a, b| quote!(#a.or(#b)))
            }
            Pat::Tuple(tuple) => {
                self.positional(&tuple.elems, |position| field(&part, &position.to_string()))
            }
            Pat::TupleStruct(tuple) => {
                self.positional(&tuple.elems, |position| field(&part, &position.to_string()))
            }
            Pat::Slice(array) if !self.refutable => {
                self.positional(&array.elems, |position| quote!(#part.pattern_item(#position)))
            }
            Pat::Struct(fields) => all(fields
                .fields
                .iter()
                .map(|each| self.visit(&each.pat, field(&part, &member_name(&each.member))))),
            _ => self.refuse(
                pattern,
                "a device matches only integers and `bool`s, and tuples and structs of them",
            ),
        }
    }

    fn positional<'a>(
        &mut self,
        patterns: impl IntoIterator<Item = &'a Pat>,
        part: impl Fn(usize) -> TokenStream,
    ) -> Option<TokenStream> {
        let patterns: Vec<_> = patterns.into_iter().collect();
        all(patterns.iter().enumerate().map(|(position, pattern)| match pattern {
            Pat::Rest(_) if position + 1 < patterns.len() => {
                self.refuse(pattern, "on a device, `..` comes last in a pattern")
            }
            Pat::Ident(PatIdent { subpat: Some((_, rest)), .. })
                if matches!(**rest, Pat::Rest(_)) =>
            {
                self.refuse(pattern, "on a device, `..` cannot be given a name")
            }
            _ => self.visit(pattern, part(position)),
        }))
    }

    fn refuse(&mut self, pattern: &Pat, message: &str) -> Option<TokenStream> {
        Some(self.context.refuse(pattern, message))
    }
}

fn is_float(bound: &Expr) -> bool {
    matches!(bound, Expr::Lit(literal) if matches!(literal.lit, Lit::Float(_)))
}

fn field(part: &TokenStream, name: &str) -> TokenStream {
    quote!(#part.pattern_field(#name))
}

fn all(tests: impl Iterator<Item = Option<TokenStream>>) -> Option<TokenStream> {
    tests.flatten().reduce(|a, b| quote!(#a.and(#b)))
}

fn equals(part: &TokenStream, constant: impl ToTokens) -> Option<TokenStream> {
    let number = quote!((#constant) as i128);
    Some(between(part, Some(number.clone()), Some(number), constant.span()))
}

fn between(
    part: &TokenStream,
    low: Option<TokenStream>,
    high: Option<TokenStream>,
    span: Span,
) -> TokenStream {
    let [low, high] = [low, high].map(|bound| match bound {
        Some(bound) => quote!(::core::option::Option::Some(#bound)),
        None => quote!(::core::option::Option::None),
    });
    quote_spanned!(span=> #part.is_between(#low, #high))
}
