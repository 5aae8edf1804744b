//! Functions that are named by paths, and their twins.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{ExprPath, Ident, PathArguments};

use super::construct::named_value;
use crate::twin::context::Context;
use crate::twin::syntax::{is_associated, is_capitalised, last_name, owner, twin_name};

/// The free functions of std that the tracer has twins of.
const STANDARD_FUNCTIONS: [&str; 7] = ["from_fn", "max", "min", "replace", "swap", "take", "zip"];

impl Context {
    /// The value of a path that is not a local. `Type::name` in lower case may be a constant or a
    /// function, and no one twin serves both, so it counts as a function only as an argument.
    pub fn path_value(&mut self, path: &ExprPath) -> TokenStream {
        if self.could_be_function(path) && !is_associated(path) {
            self.function_value(path)
        } else {
            named_value(path)
        }
    }

    pub fn could_be_function(&self, path: &ExprPath) -> bool {
        let name = last_name(&path.path);
        !is_capitalised(name) && !self.is_const_parameter(name)
    }

    pub fn function_value(&mut self, path: &ExprPath) -> TokenStream {
        let (original, twin) = (original_of(path), self.twin_of(path, true));
        quote_spanned!(last_name(&path.path).span()=> __t::passed(#original, #twin))
    }

    /// The twin of the function at `path`. If that `may_be_constant`, it need not have one.
    pub fn twin_of(&mut self, path: &ExprPath, may_be_constant: bool) -> TokenStream {
        let (name, mut renamed) = (last_name(&path.path), path.clone());
        let (span, last) = (name.span(), renamed.path.segments.last_mut().expect("it has a name"));
        if is_associated(path) {
            last.ident = twin_name(name);
            if owner(&path.path).is_some_and(|it| it == "Default") && path.qself.is_none() {
                let last = last.clone();
                return quote_spanned!(span=> __t::Defaulted::#last);
            }
            self.note_call(name);
            let ordered = import_ordered(name);
            return ordered
                .map_or_else(|| quote!(#renamed), |import| quote!(({ #import #renamed })));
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
}

/// The function at `path`, as the host has it.
pub fn original_of(path: &ExprPath) -> TokenStream {
    let name = last_name(&path.path);
    let import = import_ordered(name).filter(|_| name == "abs");
    import.map_or_else(|| quote!(#path), |import| quote!({ #import #path }))
}

/// The import that the twin of `name` needs. `Ordered` cannot be in scope throughout, as its `min`,
/// `max` and `clamp` would be ambiguous with `Ord`'s in the witness of the original call.
pub fn import_ordered(name: &Ident) -> Option<TokenStream> {
    let is_its = ["min", "max", "clamp", "abs"].iter().any(|method| name == method);
    is_its.then(|| {
        quote!(
            use __t::Ordered as _;
        )
    })
}
