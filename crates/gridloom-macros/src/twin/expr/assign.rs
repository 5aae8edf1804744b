//! Assignments.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprBinary, Ident, Lifetime, Member};

use super::place::Access;
use crate::twin::context::Context;
use crate::twin::run::Operand;
use crate::twin::syntax::{bare, is_name_or_field, may_write};

impl Context {
    /// `target = value`, where the target may be a tuple or an array of places.
    pub fn assign(&mut self, target: &Expr, value: &Operand, span: Span) -> Ident {
        let (id, whole) = (value.id(), value.place());
        match bare(target) {
            Expr::Infer(_) => {}
            Expr::Struct(_) | Expr::Call(_) => {
                self.refuse(target, "on a device, only `let` takes a struct apart");
            }
            Expr::Tuple(tuple) => self.assign_each(&tuple.elems, span, |position| {
                let (member, name) = (Member::from(position), position.to_string());
                (quote!(__t::field(#id, #name)), quote!((#whole).#member))
            }),
            Expr::Array(array) => self.assign_each(&array.elems, span, |position| {
                (quote!(#id.pattern_item(#position).val()), quote!((#whole)[#position]))
            }),
            _ => {
                let place = self.place(target, &Access::Write);
                let (left, to, from) = (place.place(), &place.name, &value.name);
                let right = value.value();
                self.witness(quote_spanned!(span=> #left = #right;));
                return self.define(span, quote_spanned!(span=> __t::assign(#to, #from)));
            }
        }
        self.define(span, quote!(__t::unit()))
    }

    /// `part` gives the twin and the witness of the value for each target.
    fn assign_each<'a>(
        &mut self,
        targets: impl IntoIterator<Item = &'a Expr>,
        span: Span,
        part: impl Fn(usize) -> (TokenStream, TokenStream),
    ) {
        for (position, target) in targets.into_iter().enumerate() {
            let (traced, witness) = part(position);
            let value = Operand::named(self.define_place(target.span(), traced, witness));
            self.assign(target, &value, span);
        }
    }

    /// Rust evaluates the right side first between primitives, and otherwise the left, even for a
    /// type parameter. Where that could matter, the twin runs the operator as far as its first
    /// operand to see which it is.
    pub fn compound_assignment(&mut self, binary: &ExprBinary, marker: &Ident) -> Ident {
        let (op, span) = (&binary.op, binary.op.span());
        let could_matter = !is_name_or_field(&binary.left)
            && (may_write(&binary.left) || may_write(&binary.right));
        let now =
            |context: &mut Self| could_matter.then(|| context.define(span, quote!(__t::now())));
        let (start, right) = (now(self), self.operand(&binary.right));
        let (middle, left) = (now(self), self.place(&binary.left, &Access::Write));
        let (a, b) = (&left.name, &right.name);
        if could_matter {
            let label = Lifetime::new("'__left_is_first", Span::mixed_site());
            let leaving = |name: &Ident, answer: bool| quote_spanned!(name.span()=> (if true { break #label #answer } else { #name }));
            let (place, value) = (leaving(a, true), leaving(b, false));
            let (place, value) =
                (quote_spanned!(a.span()=> *#place.at()), quote_spanned!(b.span()=> #value.get()));
            self.write_witness();
            self.write(
                quote!(if #label: { #place #op #value; false } { __t::reorder(#start, #middle); }),
            );
        } else {
            let (place, value) = (left.place(), right.place());
            self.witness(quote!(#place #op #value;));
        }
        self.define(span, quote_spanned!(span=> __t::update(#a, __t::op::#marker, #b)))
    }
}
