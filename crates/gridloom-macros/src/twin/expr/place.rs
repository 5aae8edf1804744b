//! Expressions that are borrowed, assigned to or looked into.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Ident};

use crate::twin::context::Context;
use crate::twin::run::Operand;
use crate::twin::syntax::{bare, first_span, is_place, last_name, member_name, name_of};

/// What is done to a place, which decides between `Index` and `IndexMut` on the way to it.
pub enum Access {
    Read,
    Write,
    /// It is a method's receiver. The call gives the marker of this name its type.
    OfMethod(Ident),
}

impl ToTokens for Access {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Read => quote!(__t::READ),
            Self::Write => quote!(__t::WRITE),
            Self::OfMethod(marker) => quote!(#marker),
        });
    }
}

impl Context {
    /// Traces a place within the current run. Any other expression gives its value.
    pub fn place(&mut self, source: &Expr, access: &Access) -> Operand {
        let (first, expr) = (first_span(source), bare(source));
        let name = match (expr, self.local(expr)) {
            (Expr::Path(path), Some(local)) => {
                self.capture(&local);
                // The twin's name for `self` has no span of the user's, which errors need.
                if path.path.is_ident("self") { self.define(first, quote!(#local)) } else { local }
            }
            (Expr::Path(path), None) => {
                let (value, name) = (self.evaluate(expr), name_of(last_name(&path.path)));
                self.define(first, quote_spanned!(first=> __t::bind(#value, #name, false)))
            }
            (Expr::Field(field), _) => {
                let (base, member) = (self.place(&field.base, access), &field.member);
                let (id, whole, name) = (base.id(), base.place(), member_name(member));
                let witness = quote!((#whole).#member);
                self.check_field(witness.clone(), member);
                self.define_place(
                    first,
                    quote_spanned!(member.span()=> __t::field(#id, #name)),
                    witness,
                )
            }
            (Expr::Index(index), _) => {
                let (base, subscript) =
                    (self.place(&index.expr, access), self.input(&index.index, []));
                let (span, whole, position) =
                    (index.bracket_token.span.join(), base.place(), subscript.place());
                let whole = quote_spanned!(first=> (#whole));
                let (base, subscript) = (&base.name, &subscript.name);
                let traced = quote_spanned!(span=> __t::index(#base, #access, #subscript));
                self.define_place(first, traced, quote_spanned!(span=> #whole[#position]))
            }
            (Expr::Unary(unary), _) if is_place(expr) => {
                let (reference, star) = (self.place(&unary.expr, access), &unary.op);
                let (name, place) = (&reference.name, reference.place());
                let traced = quote_spanned!(star.span()=> __t::dereference(#name));
                self.define_place(first, traced, quote!(#star #place))
            }
            _ => self.evaluate(source),
        };
        Operand::new(name, source)
    }
}
