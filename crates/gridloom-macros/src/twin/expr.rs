//! Values, operators and assignments.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    BinOp, Expr, ExprBinary, ExprRange, Ident, Lifetime, Lit, Member, RangeLimits, Stmt, Type, UnOp,
};

use super::context::Context;
use super::literal;
use super::place::Access;
use super::syntax::{bare, ends, is_fixed, may_write, standard_variant};

/// A subexpression that is traced once, and then named by both a witness and the real call.
pub struct Operand {
    pub name: Ident,
    pub tokens: TokenStream,
    last: Span,
}

impl Operand {
    pub fn new(position: usize, source: &Expr, tokens: TokenStream) -> Self {
        Self::between(position, ends(source), tokens)
    }

    /// An operand whose source runs from `first` to `last`.
    pub fn between(position: usize, (first, last): (Span, Span), tokens: TokenStream) -> Self {
        Self { name: format_ident!("__{position}", span = first), tokens, last }
    }

    /// The value in a witness, spanning just what the user's operand spans.
    pub fn get(&self) -> TokenStream {
        self.get_of(&self.name)
    }

    /// The value where a witness may coerce it, in no way that would call `Deref`.
    pub fn coerced(&self) -> TokenStream {
        let (name, value) = (&self.name, self.get());
        quote_spanned!(self.last=> if false { #name.coerced() } else { #value })
    }

    fn get_of(&self, handle: impl ToTokens) -> TokenStream {
        quote_spanned!(self.last=> #handle.get())
    }

    /// The place in a witness.
    pub fn at(&self) -> TokenStream {
        self.at_of(&self.name)
    }

    fn at_of(&self, handle: impl ToTokens) -> TokenStream {
        let reference = quote_spanned!(self.last=> #handle.at());
        quote_spanned!(self.name.span()=> *#reference)
    }

    /// The handle without its type.
    pub fn id(&self) -> TokenStream {
        let name = &self.name;
        quote!(#name.0)
    }
}

/// Traces `operands` in order, and then `body`.
pub fn with<'a>(operands: impl IntoIterator<Item = &'a Operand>, body: TokenStream) -> TokenStream {
    let (names, tokens): (Vec<_>, Vec<_>) =
        operands.into_iter().map(|operand| (&operand.name, &operand.tokens)).unzip();
    quote!((match (#(#tokens,)*) { (#(#names,)*) => #body }))
}

/// `traced`, with the type of `witness`. A witness cannot be reached, so rustc does not check its
/// borrows: that is done for the original, and a witness may move out of any place.
pub fn inferred(witness: TokenStream, traced: TokenStream) -> TokenStream {
    quote!((if false { loop {} #witness } else { #traced }))
}

/// The handle `traced`, with the type of the value `witness`.
pub fn typed(witness: TokenStream, traced: TokenStream) -> TokenStream {
    inferred(quote!(__t::typed(#witness)), traced)
}

/// [`typed`] for an operator or a closure's call, whose result may be a reference that must not be coerced.
pub fn typed_exactly(witness: TokenStream, traced: TokenStream) -> TokenStream {
    inferred(quote!(match (#witness,) { __result => __t::typed_only(__result) }), traced)
}

/// The value of `operand` as a `ty`, which it may be coerced to.
pub fn coerced_to(ty: &Type, operand: &Operand) -> TokenStream {
    let (name, value, id) =
        (Ident::new("__typed", Span::mixed_site()), operand.coerced(), operand.id());
    with([operand], typed(quote!({ let #name: #ty = #value; #name }), quote!(#id.val())))
}

impl Context {
    pub fn operands<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Operand> {
        (1..)
            .zip(exprs)
            .map(|(position, expr)| Operand::new(position, expr, self.value(expr)))
            .collect()
    }

    /// Whether the host can work `expr` out. It must: the type of the literal in `-1 as u8` or
    /// `{ 3_000_000_000 } as u64` comes from the cast around it.
    fn is_constant(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Lit(literal) => matches!(
                literal.lit,
                Lit::Int(_)
                    | Lit::Float(_)
                    | Lit::Bool(_)
                    | Lit::Byte(_)
                    | Lit::ByteStr(_)
                    | Lit::Char(_)
            ),
            whole @ Expr::Path(path) => {
                self.local(whole).is_none() && standard_variant(&path.path).is_none()
            }
            Expr::Const(_) => true,
            Expr::Cast(cast) => self.is_constant(&cast.expr),
            Expr::Unary(unary) => {
                self.is_constant(&unary.expr) && !matches!(bare(&unary.expr), Expr::Path(_))
            }
            Expr::Array(array) => array.elems.iter().all(|item| self.is_constant(item)),
            Expr::Block(block) => {
                matches!(&block.block.stmts[..], [Stmt::Expr(tail, None)] if self.is_constant(tail))
            }
            _ => false,
        }
    }

    /// The twin of an expression whose value is used.
    pub fn value(&mut self, expr: &Expr) -> TokenStream {
        let expr = bare(expr);
        if let (Expr::Path(path), None) = (expr, self.local(expr)) {
            return self.path_value(path);
        }
        if self.is_constant(expr) {
            return quote_spanned!(ends(expr).0=> __t::constant(#expr));
        }
        match expr {
            Expr::Path(_)
            | Expr::Field(_)
            | Expr::Index(_)
            | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), .. }) => {
                let place = self.place(expr, &Access::Read);
                quote!(#place.read())
            }
            Expr::Unary(unary) => {
                let (op, span) = (&unary.op, unary.op.span());
                let marker = if matches!(op, UnOp::Not(_)) { quote!(Not) } else { quote!(Neg) };
                let operand = &self.operands([&*unary.expr])[0];
                let (name, value) = (&operand.name, operand.get());
                with(
                    [operand],
                    typed_exactly(
                        quote!(#op #value),
                        quote_spanned!(span=> #name.unary(__t::op::#marker).val()),
                    ),
                )
            }
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assign) => {
                let value = Operand::new(0, &assign.right, self.value(&assign.right));
                self.assign(&assign.left, value, assign.eq_token.span)
            }
            Expr::Cast(cast) => {
                let operand = &self.operands([&literal::typed_by_cast(cast)])[0];
                let (name, value, keyword, ty) =
                    (&operand.name, operand.get(), cast.as_token, &cast.ty);
                with(
                    [operand],
                    typed(quote!(#value #keyword #ty), quote_spanned!(ty.span()=> #name.cast())),
                )
            }
            Expr::Reference(reference) => {
                let access =
                    if reference.mutability.is_some() { Access::Write } else { Access::Read };
                let place = self.place(&reference.expr, &access);
                match reference.mutability {
                    Some(keyword) => quote_spanned!(keyword.span=> #place.unique()),
                    None => quote!(#place.shared()),
                }
            }
            Expr::Tuple(tuple) => {
                let parts = self.operands(&tuple.elems);
                let (values, ids) =
                    (parts.iter().map(Operand::coerced), parts.iter().map(Operand::id));
                with(&parts, typed(quote!((#(#values,)*)), quote!(__t::tuple(&[#(#ids),*]).val())))
            }
            Expr::Array(array) => {
                let items = self.operands(&array.elems);
                let (values, ids) =
                    (items.iter().map(Operand::coerced), items.iter().map(Operand::id));
                with(&items, typed(quote!([#(#values),*]), quote!(__t::array(&[#(#ids),*]).val())))
            }
            Expr::Repeat(repeat) => {
                let item = &self.operands([&*repeat.expr])[0];
                let (name, value, length) = (&item.name, item.get(), &repeat.len);
                with(
                    [item],
                    typed(
                        quote!([#value; #length]),
                        quote_spanned!(repeat.semi_token.span=> __t::repeat(#name)),
                    ),
                )
            }
            Expr::Range(range) => self.range(range),
            Expr::Closure(closure) => self.closure_value(closure),
            Expr::Struct(literal) => self.structure(literal),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Macro(call) => self.macro_call(&call.mac),
            _ => self.control_flow(expr).unwrap_or_else(|| self.refuse(expr, unsupported(expr))),
        }
    }

    fn range(&mut self, range: &ExprRange) -> TokenStream {
        let name = match (&range.start, range.limits, &range.end) {
            (Some(_), RangeLimits::HalfOpen(_), Some(_)) => quote!(half_open),
            (Some(_), _, Some(_)) => quote!(closed),
            (Some(_), _, None) => quote!(from),
            (None, RangeLimits::HalfOpen(_), Some(_)) => quote!(below),
            (None, _, Some(_)) => quote!(up_to),
            (None, _, None) => quote!(full),
        };
        let bounds = range.start.iter().chain(&range.end).map(|bound| self.value(bound));
        quote_spanned!(range.limits.span()=> __t::range::#name(#(#bounds),*))
    }

    fn binary(&mut self, binary: &ExprBinary) -> TokenStream {
        let (op, span) = (&binary.op, binary.op.span());
        let Some(name) = operator_name(op) else {
            let (left, right) = (self.value(&binary.left), self.value(&binary.right));
            return match op {
                BinOp::And(_) => {
                    quote_spanned!(span=> __t::when(#left).then::<bool>(#right).otherwise(__t::constant(false)))
                }
                _ => {
                    quote_spanned!(span=> __t::when(#left).then(__t::constant(true)).otherwise(#right))
                }
            };
        };
        let marker = Ident::new(name, span);
        if name.ends_with("Assign") {
            return self.compound_assignment(binary, &marker);
        }
        let left = Operand::new(0, &binary.left, self.value(&binary.left));
        let right = &self.operands([&*binary.right])[0];
        let (a, b, first, second) = (&left.name, &right.name, left.get(), right.get());
        with(
            [&left, right],
            typed_exactly(
                quote!(#first #op #second),
                quote_spanned!(span=> #a.binary(__t::op::#marker, #b).val()),
            ),
        )
    }

    /// Rust evaluates the right side first between primitives, and otherwise the left, even for a
    /// type parameter. Where that could matter, the twin runs the operator as far as its first
    /// operand to see which it is.
    fn compound_assignment(&mut self, binary: &ExprBinary, marker: &Ident) -> TokenStream {
        let (op, left) = (&binary.op, self.base(&binary.left, &Access::Write));
        let right = &self.operands([&*binary.right])[0];
        let (a, b) = (&left.name, &right.name);
        let traced = quote_spanned!(op.span()=> #a.update(__t::op::#marker, #b).val::<()>());
        if is_fixed(&binary.left) || !(may_write(&binary.left) || may_write(&binary.right)) {
            let (place, value) = (left.at(), right.get());
            return with([right, &left], typed(quote!(#place #op #value), traced));
        }
        let label = Lifetime::new("'__left_is_first", Span::mixed_site());
        let [start, middle] = ["__start", "__middle"].map(|at| Ident::new(at, Span::mixed_site()));
        let leaving = |name: &Ident, answer: bool| quote_spanned!(name.span()=> (if true { break #label #answer } else { #name }));
        let (place, value) = (left.at_of(leaving(a, true)), right.get_of(leaving(b, false)));
        let rest = with(
            [&left],
            quote!({
                if #label: { #place #op #value; false } {
                    __t::reorder(#start, #middle);
                }
                #traced
            }),
        );
        let rest = with([right], quote!(match __t::now() { #middle => #rest }));
        quote!((match __t::now() { #start => #rest }))
    }

    /// `target = value`, where the target may be a tuple or an array of places.
    fn assign(&mut self, target: &Expr, value: Operand, span: Span) -> TokenStream {
        let name = &value.name;
        let body = match bare(target) {
            Expr::Infer(_) => quote!(__t::unit()),
            Expr::Struct(_) | Expr::Call(_) => {
                self.refuse(target, "on a device, only `let` takes a struct apart")
            }
            Expr::Tuple(tuple) => self.assign_each(&tuple.elems, span, |position| {
                let (member, text) = (Member::from(position), position.to_string());
                typed(quote!(#name.get().#member), quote!(#name.0.field(#text).val()))
            }),
            Expr::Array(array) => self.assign_each(&array.elems, span, |position| {
                typed(quote!(#name.get()[#position]), quote!(#name.0.pattern_item(#position).val()))
            }),
            _ => {
                let place = Operand::new(1, target, self.place(target, &Access::Write));
                let (at, get, id) = (place.at(), value.coerced(), place.id());
                with(
                    [&place],
                    typed(
                        quote_spanned!(span=> #at = #get),
                        quote_spanned!(span=> #name.assign_to(#id)),
                    ),
                )
            }
        };
        with([&value], body)
    }

    fn assign_each<'a>(
        &mut self,
        targets: impl IntoIterator<Item = &'a Expr>,
        span: Span,
        part: impl Fn(usize) -> TokenStream,
    ) -> TokenStream {
        let assignments = targets.into_iter().enumerate().map(|(position, target)| {
            self.assign(target, Operand::new(0, target, part(position)), span)
        });
        quote!({ #(#assignments;)* __t::unit() })
    }
}

/// The tracer's name for an operator that evaluates both sides.
fn operator_name(op: &BinOp) -> Option<&'static str> {
    macro_rules! names {
        ($($same:ident)*) => {
            match op {
                $(BinOp::$same(_) => Some(stringify!($same)),)*
                _ => None,
            }
        };
    }
    names!(
        Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Eq Ne Lt Le Gt Ge AddAssign SubAssign
        MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign
    )
}

fn unsupported(expr: &Expr) -> &'static str {
    match expr {
        Expr::Async(_) | Expr::Await(_) => "`async` code cannot run on a device",
        Expr::RawAddr(_) => "a device has no raw pointers",
        Expr::Lit(_) => "a device has no strings, except in `println!`, `assert!` and `expect`",
        _ => "this kind of expression cannot run on a device",
    }
}
