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
use super::expr::Operand;
use super::syntax::{certainty_name, macro_name, name_of, twin_name};

impl Context {
    /// Compiles only if `receiver.name(..)` calls the original of `twin`.
    pub fn probe_method(&mut self, name: &Ident, twin: &Ident, receiver: &Operand) -> TokenStream {
        let (receiver, certainty) = (&receiver.name, certainty_name(name));
        let import = self.import_probe(name);
        quote_spanned!(name.span()=> {
            #import
            let __earlier = #twin.earlier(#receiver, __probes::Nothing);
            let _: [__t::Absent; 7] = [
                __earlier.0.#name(), __earlier.1.#name(), __earlier.2.#name(), __earlier.3.#name(),
                __earlier.4.#name(), __earlier.5.#name(), __earlier.6.if_sized().#name(),
            ];
            #twin.require(#twin.owner().#certainty());
        })
    }

    /// An import that makes rustc say what to do, if `name` turns out to have no twin.
    pub fn import_explanation(&mut self, name: &Ident) -> TokenStream {
        if !self.explained.contains(name) {
            self.explained.push(name.clone());
        }
        let explanation = format_ident!("calls_{}", name);
        quote!(use __probes::#explanation as _;)
    }

    fn import_probe(&mut self, name: &Ident) -> TokenStream {
        if !self.probed.contains(name) {
            self.probed.push(name.clone());
        }
        let probe = probe_trait(name);
        quote!(use __probes::#probe as _;)
    }

    /// Declares what the function's probes import.
    pub fn probes(&self) -> TokenStream {
        let names = &self.probed;
        if self.explained.is_empty() {
            return TokenStream::new();
        }
        let explanations = self.explained.iter().map(explanation);
        let (traits, certainties) =
            (names.iter().map(probe_trait), names.iter().map(certainty_name));
        quote! {
            mod __probes {
                use ::gridloom::__private::twin::{Absent, Uncertain};

                pub(super) struct Nothing;

                #(
                    // Being inherent, this wins over any trait that every type has.
                    impl Nothing {
                        pub(super) fn #names(self) -> Absent { Absent }
                    }

                    pub(super) trait #traits {
                        fn #names(self) -> Absent where Self: Sized { Absent }
                        fn #certainties(&mut self) -> Uncertain { Uncertain }
                    }

                    impl<T: ?Sized> #traits for T {}
                )*

                #(#explanations)*
            }
        }
    }
}

/// A twin that no type has. When it finds no other, rustc reports this one's bound.
fn explanation(name: &Ident) -> TokenStream {
    let (calls, bound) = (format_ident!("calls_{}", name), format_ident!("device_fn_{}", name));
    let (twin, name) = (twin_name(name), name_of(name));
    let message = format!("a device has no `{name}` for `{{Self}}`");
    quote! {
        #[diagnostic::on_unimplemented(
            message = #message,
            label = "this cannot run on a device",
            note = "if it is yours, put `#[device_fn]` on its `impl`; the manual lists what devices have of std"
        )]
        pub(super) trait #bound {}
        pub(super) trait #calls { fn #twin(&self) {} }
        impl<T: #bound + ?Sized> #calls for T {}
    }
}

/// rustc names this trait when it reports the ambiguity.
fn probe_trait(method: &Ident) -> Ident {
    format_ident!("another_method_hides_the_device_fn_{}", method)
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
