//! Calls, which go to the callee's twin.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::{
    Expr, ExprCall, ExprLit, ExprMethodCall, ExprPath, Ident, Lit, PathArguments, Token, token,
};

use super::closure::Closure;
use super::construct::named_value;
use super::context::Context;
use super::expr::{Operand, inferred, typed_exactly, with};
use super::place::Access;
use super::syntax::{
    bare, is_associated, is_capitalised, is_indexed, last_name, may_write, owner, twin_name,
};

/// The free functions of std that the tracer has twins of.
const STANDARD_FUNCTIONS: [&str; 7] = ["from_fn", "max", "min", "replace", "swap", "take", "zip"];

/// The arguments of a call.
struct Arguments {
    operands: Vec<Operand>,
    /// For each that is a closure, its witness.
    closures: Vec<Option<TokenStream>>,
    ids: Vec<TokenStream>,
    /// The bodies of the closures, which come after the call's witness.
    definitions: TokenStream,
    parentheses: Span,
}

impl Arguments {
    fn has_closure(&self) -> bool {
        self.closures.iter().any(Option::is_some)
    }

    /// The list for a witness, with `closure` of each closure's position and witness.
    fn list(
        &self,
        value: fn(&Operand) -> TokenStream,
        closure: fn(usize, &TokenStream) -> TokenStream,
    ) -> TokenStream {
        let values =
            self.operands.iter().zip(&self.closures).enumerate().map(|(k, (operand, witness))| {
                witness.as_ref().map_or_else(|| value(operand), |witness| closure(k, witness))
            });
        quote_spanned!(self.parentheses=> (#(#values),*))
    }

    /// The list with only the coercions that a device has, and with the closures written out.
    fn coerced(&self) -> TokenStream {
        self.list(Operand::coerced, |_, witness| witness.clone())
    }

    /// Calls the function `twin`, and the function `original` with the same types.
    fn call_both(&self, twin: TokenStream, original: &Ident) -> TokenStream {
        // A closure's type cannot be written twice, so markers carry it from the first call.
        let marker = |position: usize| format_ident!("__closure{position}");
        let plain = self.list(Operand::get, |k, _| {
            let marker = format_ident!("__closure{k}");
            quote!(#marker.get())
        });
        let coerced = self.coerced();
        if !self.has_closure() {
            return quote!(#twin #coerced.returning(#original #plain));
        }
        let markers = (0..self.closures.len()).filter(|&k| self.closures[k].is_some()).map(marker);
        quote! {
            let __function = #twin;
            __function #coerced;
            #(let #markers = __t::TypeOf::INFERRED;)*
            __function #plain.returning(#original #plain)
        }
    }
}

impl Context {
    fn arguments(
        &mut self,
        exprs: &Punctuated<Expr, Token![,]>,
        parentheses: token::Paren,
        takes_text: bool,
    ) -> Arguments {
        let (operands, closures, ids, definitions) = Default::default();
        let mut all = Arguments {
            operands,
            closures,
            ids,
            definitions,
            parentheses: parentheses.span.join(),
        };
        for (position, expr) in (1..).zip(exprs) {
            let (borrow, inner) = match bare(expr) {
                Expr::Reference(reference) => (Some(reference.mutability), bare(&reference.expr)),
                other => (None, other),
            };
            let Expr::Closure(closure) = inner else {
                let operand = Operand::new(position, expr, self.argument(expr, takes_text));
                all.ids.push(operand.id());
                all.operands.push(operand);
                all.closures.push(None);
                continue;
            };
            let Closure { declaration, witness, definition } = self.closure(position, closure);
            let id = declaration.id();
            let (witness, id) = match borrow {
                None => (witness, id),
                Some(None) => (quote!(&#witness), quote!(#id.shared())),
                Some(Some(_)) => (quote!(&mut #witness), quote!(#id.unique())),
            };
            all.ids.push(id);
            all.operands.push(declaration);
            all.closures.push(Some(witness));
            all.definitions.extend(definition);
        }
        all
    }

    /// An argument other than a closure.
    fn argument(&mut self, expr: &Expr, takes_text: bool) -> TokenStream {
        let expr = bare(expr);
        match (expr, self.local(expr)) {
            (Expr::Path(path), None) if self.could_be_function(path) => self.function_value(path),
            (Expr::Lit(ExprLit { lit: Lit::Str(text), .. }), _) if takes_text => {
                quote!(__t::text(#text))
            }
            _ => self.value(expr),
        }
    }

    /// The value of a path that is no local. A type's item in lower case is taken for a constant
    /// here, and for a function only as an argument: no one expression finds either.
    pub fn path_value(&mut self, path: &ExprPath) -> TokenStream {
        if self.could_be_function(path) && !is_associated(path) {
            self.function_value(path)
        } else {
            named_value(path)
        }
    }

    fn could_be_function(&self, path: &ExprPath) -> bool {
        let name = last_name(&path.path);
        !is_capitalised(name) && !self.is_const_parameter(name)
    }

    fn function_value(&mut self, path: &ExprPath) -> TokenStream {
        let (original, twin) = (original_of(path), self.twin_of(path, true));
        quote_spanned!(last_name(&path.path).span()=> __t::passed(#original, #twin))
    }

    pub fn call(&mut self, call: &ExprCall) -> TokenStream {
        let callee = bare(&call.func);
        let (Expr::Path(path), None) = (callee, self.local(callee)) else {
            return self.closure_call(call);
        };
        let name = last_name(&path.path);
        if is_capitalised(name) {
            return self.tuple_structure(call, path);
        }
        let (arguments, span) = (self.arguments(&call.args, call.paren_token, false), name.span());
        let [original, twin] = ["__original", "__twin"].map(|name| Ident::new(name, span));
        let witness = arguments.call_both(self.twin_of(path, false), &original);
        let (found, function) = (found_by(witness), original_of(path));
        let Arguments { operands, ids, definitions, .. } = &arguments;
        let traced = quote_spanned!(span=> #twin.call_function(&#original, &[#(#ids),*]));
        with(
            operands,
            quote!({ let #original = #function; let #twin = #found; #definitions #traced }),
        )
    }

    /// A call of a closure, or of a function that was passed as one.
    fn closure_call(&mut self, call: &ExprCall) -> TokenStream {
        let (callee, operands) = (self.base(&call.func, &Access::Read), self.operands(&call.args));
        let (values, ids) =
            (operands.iter().map(Operand::coerced), operands.iter().map(Operand::id));
        let (function, id, span) = (callee.get(), callee.id(), call.paren_token.span.join());
        let witness = quote_spanned!(span=> #function(#(#values),*));
        let traced = quote_spanned!(span=> #id.call(&[#(#ids),*]).val());
        with([&callee].into_iter().chain(&operands), typed_exactly(witness, traced))
    }

    /// The twin of the function at `path`. If that `may_be_constant`, it need not have one.
    fn twin_of(&mut self, path: &ExprPath, may_be_constant: bool) -> TokenStream {
        let (name, mut renamed) = (last_name(&path.path), path.clone());
        let (span, last) = (name.span(), renamed.path.segments.last_mut().expect("it has a name"));
        if is_associated(path) {
            last.ident = twin_name(name);
            if owner(&path.path).is_some_and(|it| it == "Default") && path.qself.is_none() {
                let last = last.clone();
                return quote_spanned!(span=> <_>::#last);
            }
            let (ordered, explanation) = (import_ordered(name), self.import_explanation(name));
            return quote!(({ #ordered #explanation #renamed }));
        }
        let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
        let fallback = match STANDARD_FUNCTIONS.iter().any(|it| name == it) {
            true => quote!(functions::#name),
            false if may_be_constant => quote!(NoTwin),
            false => return quote_spanned!(span=> <#renamed>::on_device #generics),
        };
        // An import hides a glob only in the namespaces that it has, and a twin is a type.
        quote_spanned!(span=> ({
            mod __fallback { pub(crate) use ::gridloom::__private::twin::#fallback as __callee; }
            use __fallback::*;
            use #renamed as __callee;
            <__callee>::on_device #generics
        }))
    }

    pub fn method_call(&mut self, call: &ExprMethodCall) -> TokenStream {
        let span = call.method.span();
        let marker = is_indexed(&call.receiver).then(|| Ident::new("__access", Span::mixed_site()));
        let receiver =
            self.base(&call.receiver, &marker.clone().map_or(Access::Read, Access::OfMethod));
        let arguments = self.arguments(&call.args, call.paren_token, call.method == "expect");
        let found = self.method_twin(call, &receiver, &arguments, marker.as_ref());
        let (Arguments { operands, ids, definitions, .. }, id) = (&arguments, receiver.id());
        let [twin, earlier] = ["__twin", "__earlier"].map(|name| Ident::new(name, span));
        let traced = |moment| {
            let traced = quote_spanned!(span=> #twin.call_method(#moment, &[#id, #(#ids),*]));
            quote!({ let #twin = #found; #definitions #traced })
        };
        let whole = if call.args.iter().any(may_write) {
            let rest = with(operands, traced(quote!(#earlier)));
            with([&receiver], quote!(match __t::now() { #earlier => #rest }))
        } else {
            with([&receiver].into_iter().chain(operands), traced(quote!(__t::now())))
        };
        match marker {
            Some(marker) => quote!((match __t::TypeOf::INFERRED { #marker => #whole })),
            None => whole,
        }
    }

    /// Finds a method's twin, and checks that the original call finds its original.
    fn method_twin(
        &mut self,
        call: &ExprMethodCall,
        receiver: &Operand,
        arguments: &Arguments,
        access: Option<&Ident>,
    ) -> TokenStream {
        let (name, turbofish, place) = (&call.method, &call.turbofish, receiver.at());
        let (twin, twin_name) = (Ident::new("__twin", name.span()), twin_name(name));
        let (import, probe) = (import_ordered(name), self.probe_method(name, &twin, receiver));
        let (explanation, access) = (self.import_explanation(name), access.into_iter());
        // The built-in traits are in scope here, so this is ambiguous if the original call finds
        // another trait's method in place of theirs.
        let (coerced, plain) =
            (arguments.coerced(), arguments.list(Operand::get, |_, it| it.clone()));
        let original = quote!((#place).#name #turbofish #plain);
        let original = if arguments.has_closure() {
            // A second closure would have another type. No method that takes one is in doubt: it
            // is inherent, or its trait is std's and so is always in scope.
            quote!(#twin)
        } else if name == "into" && call.args.is_empty() {
            quote_spanned!(name.span()=> #twin.converting(#original))
        } else {
            let import = import.iter().filter(|_| name == "abs");
            quote!({ #(#import)* #twin.returning(#original) })
        };
        found_by(quote!({
            let #twin = {
                #import #explanation
                let #twin = (#place).#twin_name #turbofish #coerced;
                #probe #(#twin.indexing(#access);)*
                #twin
            };
            #original
        }))
    }
}

/// The function at `path`, as the host has it.
fn original_of(path: &ExprPath) -> TokenStream {
    let name = last_name(&path.path);
    let import = import_ordered(name).filter(|_| name == "abs");
    quote!({ #import #path })
}

/// The import that the twin of `name` needs. `Ordered` cannot be in scope throughout, as its `min`,
/// `max` and `clamp` would be ambiguous with `Ord`'s in the witness of the original call.
fn import_ordered(name: &Ident) -> Option<TokenStream> {
    let is_its = ["min", "max", "clamp", "abs"].iter().any(|method| name == method);
    is_its.then(|| {
        quote!(
            use __t::Ordered as _;
        )
    })
}

/// The twin that a witness finds.
fn found_by(witness: TokenStream) -> TokenStream {
    inferred(witness, quote!(__t::Twin::inferred()))
}
