//! Expressions that are borrowed, assigned to or looked into.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprField, ExprIndex, Ident, UnOp};

use super::context::Context;
use super::expr::{Operand, inferred, with};
use super::syntax::{bare, ends, last_name, member_name, name_of};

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

fn typed_place(witness: TokenStream, id: TokenStream) -> TokenStream {
    inferred(quote!(__t::typed_place(&#witness)), quote!(#id.val()))
}

impl Context {
    /// The twin of a place. Any other expression gives its value.
    pub fn place(&mut self, expr: &Expr, access: &Access) -> TokenStream {
        let expr = bare(expr);
        if let Some(local) = self.local(expr) {
            self.capture(&local);
            return local.into_token_stream();
        }
        match expr {
            Expr::Path(path) => {
                let (value, name) = (self.value(expr), name_of(last_name(&path.path)));
                quote_spanned!(ends(expr).0=> #value.bind(#name, false))
            }
            Expr::Field(field) => self.field(field, access),
            Expr::Index(index) => self.index(index, access),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                let base = self.base(&unary.expr, access);
                let (place, name, star) = (base.at(), &base.name, &unary.op);
                let traced = quote_spanned!(star.span()=> #name.dereference());
                with([&base], typed_place(quote!(#star #place), traced))
            }
            _ => self.value(expr),
        }
    }

    pub fn base(&mut self, expr: &Expr, access: &Access) -> Operand {
        Operand::new(0, expr, self.place(expr, access))
    }

    fn field(&mut self, field: &ExprField, access: &Access) -> TokenStream {
        let base = self.base(&field.base, access);
        let (place, id, handle) = (base.at(), base.id(), &base.name);
        let (member, name) = (&field.member, member_name(&field.member));
        // Not with the user's span, whose edition may capture whole variables.
        let mention = quote!(|| { let _ = (*__base).#member; });
        let witness = quote!({
            let __base = #handle.at();
            __t::Field::new(&(#place).#member, #mention)
        });
        let field = inferred(witness, quote!(__t::Field::inferred()));
        with([&base], quote_spanned!(member.span()=> #field.of(#id, #name)))
    }

    fn index(&mut self, index: &ExprIndex, access: &Access) -> TokenStream {
        let (base, span) = (self.base(&index.expr, access), index.bracket_token.span.join());
        let subscript = &self.operands([&*index.index])[0];
        let (place, value) = (base.at(), subscript.get());
        let indexed = quote_spanned!(base.name.span()=> (#place));
        let (handle, position) = (&base.name, &subscript.name);
        let traced = quote_spanned!(span=> #handle.indexed(#access, #position));
        with([&base, subscript], typed_place(quote_spanned!(span=> #indexed[#value]), traced))
    }
}
