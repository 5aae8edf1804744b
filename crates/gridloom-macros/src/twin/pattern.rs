//! Patterns. The user's own pattern, in a witness, gives the bindings their types.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Expr, ExprPath, Ident, Lit, Pat, PatIdent, PatOr, Path, RangeLimits, Token, parse_quote,
};

use super::context::Context;
use super::expr::{Access, constructor, named_value};
use super::run::inferred;
use super::syntax::{
    is_camel_case, is_capitalised, last_name, member_name, name_of, owner, standard_variant,
};

/// The twin of a pattern that may not match.
pub struct Match {
    pub test: TokenStream,
    /// Statements, for where the test holds.
    pub bindings: TokenStream,
}

/// What a walk over one pattern finds.
struct Walk<'a> {
    context: &'a mut Context,
    subject: &'a Ident,
    /// Whether this part of the pattern may fail to match, and so needs tests.
    refutable: bool,
    /// The patterns around this part, outermost first, and its position in each.
    around: Vec<(&'a Pat, usize)>,
    /// Each name, with the untyped handle of its value.
    bindings: Vec<(&'a PatIdent, TokenStream)>,
}

impl Context {
    /// The twin of what `patterns` are matched against: a place if they need one, or else a value.
    pub fn subject<'a>(
        &mut self,
        expr: &Expr,
        patterns: impl IntoIterator<Item = &'a Pat>,
    ) -> TokenStream {
        let mut needs = Needs::default();
        patterns.into_iter().for_each(|pattern| needs.visit_pat(pattern));
        match needs {
            Needs { writing: true, .. } => self.run(|it| it.place(expr, &Access::Write).name),
            Needs { place: true, .. } => self.run(|it| it.place(expr, &Access::Read).name),
            _ => self.value(expr),
        }
    }

    /// `let pattern = value;`
    pub fn bind(&mut self, pattern: &Pat, value: TokenStream) -> TokenStream {
        if let Pat::Ident(binding @ PatIdent { by_ref: None, subpat: None, ident, .. }) = pattern {
            self.declare(ident);
            let place = bound(binding, value);
            return quote!(let #ident = #place;);
        }
        let subject = Ident::new("__whole", Span::mixed_site());
        let bindings = self.walk(pattern, &subject, false).bindings;
        quote!(let #subject = #value; #bindings)
    }

    pub fn try_match(&mut self, pattern: &Pat, subject: &Ident) -> Match {
        self.walk(pattern, subject, true)
    }

    fn walk(&mut self, pattern: &Pat, subject: &Ident, refutable: bool) -> Match {
        let (around, bindings) = Default::default();
        let mut walk = Walk { context: self, subject, refutable, around, bindings };
        let test = walk.visit(pattern, quote!(#subject.0)).unwrap_or(quote!(__t::constant(true)));
        let place = |(binding, id): (&PatIdent, _)| {
            (binding.ident.clone(), bound(binding, quote!(#id.val())))
        };
        let (names, places): (Vec<_>, Vec<_>) = walk.bindings.into_iter().map(place).unzip();
        names.iter().for_each(|name| self.declare(name));
        // Even without bindings, the pattern may be what settles the subject's type.
        let witness = matched(subject, quote!(#pattern => (#(__t::typed(#names),)*)));
        let values = inferred(witness, quote!((#(#places,)*)));
        Match { test, bindings: quote!(let (#(#names,)*) = #values;) }
    }
}

/// A witness that matches the subject with one arm.
fn matched(subject: &Ident, arm: TokenStream) -> TokenStream {
    quote!(match **#subject.1 { #arm, _ => __t::witness() })
}

/// What patterns ask of their subject.
#[derive(Default)]
struct Needs {
    /// It is borrowed from, or may be a slice.
    place: bool,
    writing: bool,
}

impl Visit<'_> for Needs {
    fn visit_pat(&mut self, pattern: &Pat) {
        match pattern {
            Pat::Ident(PatIdent { by_ref: Some(_), mutability, .. }) => {
                self.place = true;
                self.writing |= mutability.is_some();
            }
            Pat::Slice(_) => self.place = true,
            _ => {}
        }
        visit::visit_pat(self, pattern);
    }
}

/// Whether a name is bound within an or-pattern.
pub fn binds_in_alternatives(pattern: &Pat) -> bool {
    struct Search {
        is_within: bool,
        found: bool,
    }

    impl Visit<'_> for Search {
        fn visit_pat(&mut self, pattern: &Pat) {
            let outer = self.is_within;
            self.is_within |= matches!(pattern, Pat::Or(_));
            self.found |= outer && matches!(pattern, Pat::Ident(it) if !is_capitalised(&it.ident));
            visit::visit_pat(self, pattern);
            self.is_within = outer;
        }
    }

    let mut search = Search { is_within: false, found: false };
    search.visit_pat(pattern);
    search.found
}

/// The patterns without `|` that `pattern` stands for.
pub fn alternatives(pattern: &Pat) -> Vec<Pat> {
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
    let name = name_of(&binding.ident);
    let mutable = binding.mutability.is_some() && binding.by_ref.is_none();
    quote_spanned!(binding.ident.span()=> __t::bind(#value, #name, #mutable))
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => is_rest(inner),
        _ => matches!(pattern, Pat::Rest(_)),
    }
}

impl<'a> Walk<'a> {
    /// Matches `pattern` against the untyped handle `part`. Gives no test where all values match.
    fn visit(&mut self, pattern: &'a Pat, part: TokenStream) -> Option<TokenStream> {
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => None,
            Pat::Paren(inner) => self.visit(&inner.pat, part),
            Pat::Reference(inner) => {
                self.within(pattern, 0, &inner.pat, quote!(#part.pattern_target()))
            }
            Pat::Ident(PatIdent { ident, by_ref: None, subpat: None, .. })
                if self.refutable && is_capitalised(ident) =>
            {
                self.constant(&part, &parse_quote!(#ident))
            }
            Pat::Ident(binding) => {
                let borrow = binding.by_ref.map(|_| match binding.mutability {
                    Some(_) => quote!(.unique()),
                    None => quote!(.shared()),
                });
                self.bindings.push((binding, quote!(#part #borrow)));
                binding.subpat.as_ref().and_then(|(_, inner)| self.visit(inner, part))
            }
            Pat::Lit(literal)
                if matches!(literal.lit, Lit::Int(_) | Lit::Bool(_) | Lit::Byte(_)) =>
            {
                let number = quote!((#literal) as i128);
                Some(between(&part, Some(number.clone()), Some(number), literal.span()))
            }
            Pat::Path(path) => self.constant(&part, path),
            Pat::Range(range)
                if !range.start.iter().chain(&range.end).any(|bound| is_float(bound)) =>
            {
                let before = matches!(range.limits, RangeLimits::HalfOpen(_)).then(|| quote!(-1));
                let low = range.start.as_ref().map(|low| quote!((#low) as i128));
                let high = range.end.as_ref().map(|high| quote!((#high) as i128 #before));
                Some(between(&part, low, high, range.span()))
            }
            Pat::Or(or) => self.alternatives(or, &part),
            Pat::Tuple(tuple) => self.tuple(pattern, &tuple.elems, &part),
            Pat::Slice(slice) => self.slice(pattern, &slice.elems, &part),
            Pat::TupleStruct(tuple) => {
                let path = &tuple.path;
                let (test, fields) = self.variant(&part, path, quote!(#path(..)));
                all([test, self.tuple(pattern, &tuple.elems, &fields)])
            }
            Pat::Struct(named) => {
                let path = &named.path;
                let (test, fields) = self.variant(&part, path, quote!(#path { .. }));
                let tests = named.fields.iter().enumerate().map(|(position, field)| {
                    let name = member_name(&field.member);
                    self.within(pattern, position, &field.pat, quote!(#fields.pattern_field(#name)))
                });
                all([test].into_iter().chain(tests))
            }
            Pat::Lit(_) | Pat::Range(_) => Some(self.context.refuse(
                pattern,
                "a device cannot match on a float or on text: compare it in a guard",
            )),
            _ => Some(self.context.refuse(pattern, "this kind of pattern cannot run on a device")),
        }
    }

    /// Visits the part of `outer` at `position`.
    fn within(
        &mut self,
        outer: &'a Pat,
        position: usize,
        pattern: &'a Pat,
        part: TokenStream,
    ) -> Option<TokenStream> {
        self.around.push((outer, position));
        let test = self.visit(pattern, part);
        self.around.pop();
        test
    }

    /// A statement that gives `marker` the type that the pattern `any` is matched against here.
    fn infer(&self, marker: TokenStream, any: &TokenStream) -> TokenStream {
        let it = Ident::new("__it", Span::mixed_site());
        let pattern = self
            .around
            .iter()
            .rfold(quote!(#it @ #any), |inner, &(outer, position)| isolate(outer, position, inner));
        let witness = matched(self.subject, quote!(#pattern => #marker.is_that_of(&#it)));
        let statement = inferred(witness, TokenStream::new());
        quote!(#statement;)
    }

    /// The test for a constant or a variant without fields.
    fn constant(&self, part: &TokenStream, path: &ExprPath) -> Option<TokenStream> {
        let span = path.span();
        if let Some(name) = standard_variant(&path.path) {
            return Some(quote_spanned!(span=> #part.is_variant(#name)));
        }
        let (constant, value) = (Ident::new("__constant", Span::mixed_site()), named_value(path));
        // A variant of a generic enum takes its type from the subject.
        let inference = is_camel_case(last_name(&path.path))
            .then(|| self.infer(quote!(#constant.ty()), &quote!(#path)));
        let test = quote_spanned!(span=> #part.is_constant(#constant.0));
        self.refutable.then(|| quote!(({ let #constant = #value; #inference #test })))
    }

    /// The test for the struct or variant at `path`, whose values `any` matches, and its fields.
    fn variant(
        &self,
        part: &TokenStream,
        path: &Path,
        any: TokenStream,
    ) -> (Option<TokenStream>, TokenStream) {
        let name = if !self.refutable {
            quote!("")
        } else if owner(path).is_some() || standard_variant(path).is_some() {
            name_of(last_name(path)).into_token_stream()
        } else {
            let marker = Ident::new("__type", Span::mixed_site());
            let (inference, constructor) =
                (self.infer(quote!(#marker), &any), constructor(&marker, path, any.clone()));
            quote!({
                let #marker = __t::TypeOf::INFERRED;
                if false { match #marker.get() { #any => {} _ => {} } }
                #inference
                #constructor.variant
            })
        };
        let test = self.refutable.then(|| quote_spanned!(path.span()=> #part.is_variant(#name)));
        (test, quote!(#part.pattern_variant(#name)))
    }

    /// Each name takes its value from the first alternative that matches.
    fn alternatives(&mut self, or: &'a PatOr, part: &TokenStream) -> Option<TokenStream> {
        let (before, outer) = (self.bindings.len(), std::mem::replace(&mut self.refutable, true));
        let mut cases: Vec<_> = (or.cases.iter())
            .map(|case| (self.visit(case, part.clone()), self.bindings.split_off(before)))
            .collect();
        self.refutable = outer;
        let (last_test, bindings) = cases.pop()?;
        for (binding, last) in bindings {
            let value =
                cases.iter().rfold(quote!(#last.read().val::<()>()), |later, (test, bindings)| {
                    let Some((_, here)) = bindings.iter().find(|it| it.0.ident == binding.ident)
                    else {
                        return later;
                    };
                    let test = test.clone().unwrap_or(quote!(__t::constant(true)));
                    quote!(__t::when(#test).then(#here.read().val()).otherwise(#later))
                });
            self.bindings.push((binding, quote!(#value.0)));
        }
        let tests: Option<Vec<_>> =
            cases.into_iter().map(|case| case.0).chain([last_test]).collect();
        tests?.into_iter().reduce(|a, b| quote!(#a.or(#b)))
    }

    fn tuple(
        &mut self,
        outer: &'a Pat,
        parts: &'a Punctuated<Pat, Token![,]>,
        whole: &TokenStream,
    ) -> Option<TokenStream> {
        let rest = parts.iter().position(is_rest).unwrap_or(parts.len());
        all(parts.iter().enumerate().map(|(position, pattern)| {
            let (name, after) = (position.to_string(), parts.len() - 1 - position);
            let part = if position < rest {
                quote!(pattern_field(#name))
            } else {
                quote!(pattern_last_field(#after))
            };
            self.within(outer, position, pattern, quote!(#whole.#part))
        }))
    }

    fn slice(
        &mut self,
        outer: &'a Pat,
        items: &'a Punctuated<Pat, Token![,]>,
        whole: &TokenStream,
    ) -> Option<TokenStream> {
        let rest = items.iter().position(is_rest);
        let (count, or_more) = (items.len() - usize::from(rest.is_some()), rest.is_some());
        let length = self.refutable.then(|| quote!(#whole.has_items(#count, #or_more)));
        let tests = items.iter().enumerate().map(|(position, pattern)| {
            let after = items.len() - 1 - position;
            let part = match rest {
                Some(rest) if position == rest => quote!(pattern_rest(#position, #after)),
                Some(rest) if position > rest => quote!(pattern_last_item(#after)),
                _ => quote!(pattern_item(#position)),
            };
            self.within(outer, position, pattern, quote!(#whole.#part))
        });
        all([length].into_iter().chain(tests))
    }
}

/// `outer` with `inner` at `position`, and wildcards for its other parts.
fn isolate(outer: &Pat, position: usize, inner: TokenStream) -> TokenStream {
    let only = |parts: &Punctuated<Pat, Token![,]>| {
        let parts = parts.iter().enumerate().map(|(other, part)| match part {
            _ if other == position => inner.clone(),
            _ if is_rest(part) => quote!(..),
            _ => quote!(_),
        });
        quote!(#(#parts,)*)
    };
    match outer {
        Pat::Reference(syn::PatReference { and_token, mutability, .. }) => {
            quote!(#and_token #mutability (#inner))
        }
        Pat::Struct(syn::PatStruct { path, fields, .. }) => {
            let member = &fields[position].member;
            quote!(#path { #member: #inner, .. })
        }
        Pat::TupleStruct(syn::PatTupleStruct { path, elems, .. }) => {
            let parts = only(elems);
            quote!(#path(#parts))
        }
        Pat::Tuple(tuple) => {
            let parts = only(&tuple.elems);
            quote!((#parts))
        }
        Pat::Slice(slice) => {
            let items = only(&slice.elems);
            quote!([#items])
        }
        _ => inner,
    }
}

fn is_float(bound: &Expr) -> bool {
    matches!(bound, Expr::Lit(literal) if matches!(literal.lit, Lit::Float(_)))
}

fn all(tests: impl IntoIterator<Item = Option<TokenStream>>) -> Option<TokenStream> {
    tests.into_iter().flatten().reduce(|a, b| quote!(#a.and(#b)))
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
