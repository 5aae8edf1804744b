//! Calls, which go to the callee's twin.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, ExprRange, Ident, PathArguments, RangeLimits};

use super::context::Context;
use super::expr::{Operand, typed, with};
use super::syntax::{bare, is_capitalised, may_write, twin_name};

/// Types whose names are in lower case, like those of modules.
const PRIMITIVES: [&str; 15] = [
    "bool", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize", "f16", "bf16",
    "f32", "f64",
];

impl Context {
    pub fn call(&mut self, call: &ExprCall) -> TokenStream {
        let callee = bare(&call.func);
        let (Expr::Path(path), None) = (callee, self.local(callee)) else {
            return self.refuse(callee, "a device can call a function only by its name");
        };
        let mut names = path.path.segments.iter().rev().map(|segment| &segment.ident);
        let (Some(name), parent) = (names.next(), names.next()) else { return TokenStream::new() };
        if name == "Some" || name == "Ok" || name == "Err" {
            return self.refuse(callee, "a device has no enums: use a `bool` or an integer");
        }
        let operands = self.operands(&call.args);
        let (span, parentheses) = (name.span(), call.paren_token.span.join());
        let [arguments, coerced] = argument_lists(&operands, parentheses);
        let ids = operands.iter().map(Operand::id);
        let [original, other] = ["__original", "__other"].map(|name| Ident::new(name, span));
        let body = if is_capitalised(name) {
            // Only a constructor is also a pattern, and a function in disguise is not.
            let names = (0..operands.len()).map(|position| position.to_string());
            typed(
                quote_spanned!(span=> match #path #arguments { #original @ #path(..) => #original }),
                quote_spanned!(span=> __t::structure(&[#((#names, #ids)),*], &[])),
            )
        } else if name == "swap" && parent.is_some_and(|parent| parent == "mem") {
            let swap = typed(
                quote!({ #other #coerced; #original #arguments }),
                quote_spanned!(span=> __t::swap(&#original, &#other, #(#ids),*)),
            );
            quote_spanned!(span=> match (#path, ::core::mem::swap) { (#original, #other) => #swap })
        } else {
            let is_associated = path.qself.is_some() || parent.is_some_and(is_type);
            let twin = if is_associated { associated_twin(path) } else { free_twin(path) };
            let import = import_ordered(name);
            let twin = inferred(quote!({ #import #twin #coerced.returning(#original #arguments) }));
            let import = import.filter(|_| name == "abs");
            quote_spanned!(span=> match { #import #path } { #original => #twin.call_function(&#original, &[#(#ids),*]) })
        };
        with(&operands, body)
    }

    pub fn method_call(&mut self, call: &ExprMethodCall) -> TokenStream {
        let span = call.method.span();
        if let Expr::Range(ExprRange { start: Some(start), limits, end: Some(end), .. }) =
            bare(&call.receiver)
            && let (true, Some(item)) = (call.method == "contains", call.args.first())
        {
            let operands = self.operands([&**start, &**end, item]);
            let [from, to] = [&operands[0], &operands[1]].map(Operand::get);
            let probe = self.probe_value(&call.method, quote!(#from #limits #to));
            let names = operands.iter().map(|operand| &operand.name);
            let inclusive = matches!(limits, RangeLimits::Closed(_));
            let traced = quote_spanned!(span=> __t::contains(#(#names,)* #inclusive));
            return with(&operands, quote!({ if false #probe #traced }));
        }
        let receiver = self.base(&call.receiver);
        let operands = self.operands(&call.args);
        let twin = self.method_twin(call, &receiver, &operands);
        let (id, ids) = (receiver.id(), operands.iter().map(Operand::id));
        if !call.args.iter().any(may_write) {
            let body = quote_spanned!(span=> #twin.call_method(__t::now(), &[#id, #(#ids),*]));
            return with([&receiver].into_iter().chain(&operands), body);
        }
        let earlier = Ident::new("__earlier", span);
        let body =
            with(&operands, quote_spanned!(span=> #twin.call_method(#earlier, &[#id, #(#ids),*])));
        with([&receiver], quote!(match __t::now() { #earlier => #body }))
    }

    /// Finds a method's twin, and checks that the original call finds its original.
    fn method_twin(
        &mut self,
        call: &ExprMethodCall,
        receiver: &Operand,
        operands: &[Operand],
    ) -> TokenStream {
        let (name, turbofish, place) = (&call.method, &call.turbofish, receiver.at());
        let [arguments, coerced] = argument_lists(operands, call.paren_token.span.join());
        let (twin, twin_name) = (Ident::new("__twin", name.span()), twin_name(name));
        let (import, probe) = (import_ordered(name), self.probe_method(name, &twin, receiver));
        // The built-in traits are in scope here, so this is ambiguous if the original call finds
        // another trait's method in place of theirs.
        let original = quote!((#place).#name #turbofish #arguments);
        let original = if name == "into" && operands.is_empty() {
            quote_spanned!(name.span()=> #twin.converting(#original))
        } else {
            let import = import.iter().filter(|_| name == "abs");
            quote!({ #(#import)* #twin.returning(#original) })
        };
        inferred(quote!({
            let #twin = { #import let #twin = (#place).#twin_name #turbofish #coerced; #probe #twin };
            #original
        }))
    }
}

/// The arguments of a witness: as they are, and with only the coercions that a device has.
fn argument_lists(operands: &[Operand], parentheses: Span) -> [TokenStream; 2] {
    [Operand::get, Operand::coerced].map(|value| {
        let values = operands.iter().map(value);
        quote_spanned!(parentheses=> (#(#values),*))
    })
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

fn is_type(name: &Ident) -> bool {
    is_capitalised(name) || PRIMITIVES.iter().any(|primitive| name == primitive)
}

/// The twin that a witness, which is a block, finds.
fn inferred(witness: TokenStream) -> TokenStream {
    quote!((if false #witness else { __t::Twin::inferred() }))
}

/// `Type::name_on_device::<..>`.
fn associated_twin(path: &ExprPath) -> TokenStream {
    let mut path = path.clone();
    if let Some(last) = path.path.segments.last_mut() {
        last.ident = twin_name(&last.ident);
    }
    quote!(#path)
}

/// `<module::name>::on_device::<..>`.
fn free_twin(path: &ExprPath) -> TokenStream {
    let mut path = path.path.clone();
    let Some(last) = path.segments.last_mut() else { return TokenStream::new() };
    let (span, arguments) =
        (last.ident.span(), std::mem::replace(&mut last.arguments, PathArguments::None));
    quote_spanned!(span=> <#path>::on_device #arguments)
}
