//! Checks that a name in a twin means what it means in the original.
//!
//! Stable Rust cannot say which method `x.f()` calls, or which macro `m!` is. But it refuses a name
//! that has two meanings. So a *probe* gives the name one more meaning, in a place where it should
//! have none, and compiles only if that is so. The tracer's `method.rs` says which places those are.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Macro};

use super::context::Context;
use super::expr::import_ordered;
use super::run::Operand;
use super::syntax::{certainty_name, macro_name, twin_name};

impl Context {
    /// Compiles only if `receiver.name(..)` calls the original of `twin`.
    pub fn probe_method(&mut self, name: &Ident, twin: &Ident, receiver: &Operand) {
        let (receiver, certainty) = (&receiver.name, certainty_name(name));
        self.note_call(name);
        if !self.probed.contains(name) {
            self.probed.push(name.clone());
        }
        let ordered = import_ordered(name);
        self.probe(quote_spanned! {name.span()=>
            #ordered
            let __earlier = #twin.earlier(#receiver, __probes::Nothing);
            let _: [__t::Absent; 7] = [
                __earlier.0.#name(), __earlier.1.#name(), __earlier.2.#name(), __earlier.3.#name(),
                __earlier.4.#name(), __earlier.5.#name(), __earlier.6.if_sized().#name(),
            ];
            #twin.require(#twin.owner().#certainty());
        });
    }

    /// Notes a call of a method or an associated function, so that rustc says what to do if it
    /// turns out to have no twin.
    pub fn note_call(&mut self, name: &Ident) {
        if !self.called.contains(name) {
            self.called.push(name.clone());
        }
    }

    /// Declares what the function's probes import.
    pub fn probes(&self) -> TokenStream {
        if self.called.is_empty() {
            return TokenStream::new();
        }
        let (names, twins) = (&self.probed, self.called.iter().map(twin_name));
        let certainties = names.iter().map(certainty_name);
        quote! {
            mod __probes {
                use ::gridloom::__private::twin::{Absent, DeviceFn, Uncertain};

                pub(super) struct Nothing;

                // Being inherent, these win over any trait that every type has.
                impl Nothing {
                    #(pub(super) fn #names(self) -> Absent { Absent })*
                }

                // rustc names this trait when it reports the ambiguity.
                pub(super) trait another_method_hides_the_device_fn {
                    #(fn #names(self) -> Absent where Self: Sized { Absent })*
                    #(fn #certainties(&mut self) -> Uncertain { Uncertain })*
                }

                impl<T: ?Sized> another_method_hides_the_device_fn for T {}

                pub(super) trait OnDevice { #(fn #twins(&self) {})* }

                impl<T: DeviceFn + ?Sized> OnDevice for T {}
            }
            use __probes::OnDevice as _;
            use __t::methods::*;
        }
    }
}

/// Compiles only if `call` is of the standard macro of its name. rustc refuses a glob import that
/// hides something else.
pub fn standard_macro(call: &Macro) -> TokenStream {
    let (path, span) = (&call.path, call.path.span());
    let name = Ident::new(&macro_name(call), span);
    let alias = format_ident!("a_device_has_only_the_standard_{}", name, span = span);
    // `core::panic!` is not `std::panic!`.
    let in_core = path.segments.first().is_some_and(|first| first.ident == "core");
    let library = if in_core { quote!(::core) } else { quote!(::std) };
    quote_spanned!(span=> {
        use #path as #alias;
        mod __standard { pub(crate) use #library::#name as #alias; }
        { use __standard::*; use #alias as _; }
    })
}
