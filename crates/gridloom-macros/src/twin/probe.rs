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
use super::syntax::{certainty_name, lex, macro_name, twin_name};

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
            let __t::Earlier(__a, __b, __c, __d, __e, __f, __g) = #twin.earlier(#receiver, __probes::Nothing);
            let _: [__t::Absent; 7] =
                [__a.#name(), __b.#name(), __c.#name(), __d.#name(), __e.#name(), __f.#name(), __g.if_sized().#name()];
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
        let each = |names: &[Ident], write: fn(&Ident) -> String| {
            String::from_iter(names.iter().map(write))
        };
        let inherent =
            each(&self.probed, |name| format!("pub fn {name}(self) -> Absent {{ Absent }}"));
        let probes = each(&self.probed, |name| {
            format!(
                "fn {name}(self) -> Absent where Self: Sized {{ Absent }}
                 fn {}(&mut self) -> Uncertain {{ Uncertain }}",
                certainty_name(name)
            )
        });
        let twins = each(&self.called, |name| format!("fn {}(&self) {{}}", twin_name(name)));
        // The methods of `Nothing` are inherent, so they win over any trait that every type has.
        // rustc names the first trait when it reports an ambiguity.
        lex(&format!(
            "mod __probes {{
                use ::gridloom::__private::twin::{{Absent, DeviceFn, Uncertain}};
                pub struct Nothing;
                impl Nothing {{ {inherent} }}
                pub trait another_method_hides_the_device_fn {{ {probes} }}
                impl<T: ?Sized> another_method_hides_the_device_fn for T {{}}
                pub trait OnDevice {{ {twins} }}
                impl<T: DeviceFn + ?Sized> OnDevice for T {{}}
            }}
            use __probes::OnDevice as _;
            use __t::methods::*;"
        ))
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
