//! Expressions other than control flow. This file has values and operators.

mod assign;
mod call;
mod closure;
mod construct;
mod literal;
mod path;
mod place;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    BinOp, Expr, ExprBinary, ExprRange, Ident, Lit, RangeLimits, Stmt, Type, UnOp,
    parse_quote_spanned,
};

pub use self::construct::{constructor, named_value};
pub use self::literal::is_number;
pub use self::path::import_ordered;
pub use self::place::Access;
use crate::twin::context::Context;
use crate::twin::run::{Operand, typed};
use crate::twin::syntax::{
    bare, first_span, is_name_or_field, is_place, may_write, standard_variant,
};

impl Context {
    /// The twin of an expression whose value is used.
    pub fn value(&mut self, expr: &Expr) -> TokenStream {
        self.run(|context| context.evaluate(expr))
    }

    /// Traces the values of `exprs` in order, within the current run.
    pub fn operands<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Operand> {
        exprs.into_iter().map(|expr| self.operand(expr)).collect()
    }

    pub fn operand(&mut self, expr: &Expr) -> Operand {
        Operand::new(self.evaluate(expr), expr)
    }

    /// An operand of something that reads its operands itself. So a variable is read early only if a
    /// `later` operand could write to it.
    pub fn input<'a>(&mut self, expr: &Expr, later: impl IntoIterator<Item = &'a Expr>) -> Operand {
        let is_named = matches!(bare(expr), Expr::Path(_)) && self.local(bare(expr)).is_none();
        if is_name_or_field(expr)
            && is_place(bare(expr))
            && !is_named
            && !later.into_iter().any(may_write)
        {
            self.place(expr, &Access::Read)
        } else {
            self.operand(expr)
        }
    }

    /// The handle `operand` as a `ty`, which it may be coerced to.
    pub fn coerce(&mut self, operand: &Operand, ty: &Type) -> Ident {
        let (value, id) = (operand.coerced(), operand.id());
        let witness = quote!({ let __typed: #ty = #value; __typed });
        self.define_as(operand.name.span(), quote!(#id.val()), witness)
    }

    /// Whether the host can evaluate `expr`. Such a cast must not be traced in parts, since the
    /// literal in `{ 3_000_000_000 } as u64` takes its type from the cast around it.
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

    /// Traces the value of `expr` within the current run, and gives its name.
    pub fn evaluate(&mut self, expr: &Expr) -> Ident {
        let (first, expr) = (first_span(expr), bare(expr));
        let traced = match (expr, self.local(expr)) {
            (Expr::Path(path), None) => self.path_value(path),
            _ if self.is_constant(expr) => quote_spanned!(first=> __t::constant(#expr)),
            _ if is_place(expr) => {
                let place = self.place(expr, &Access::Read).name;
                quote!(__t::read(#place))
            }
            (Expr::Reference(reference), _) => {
                let (access, borrow) = match reference.mutability {
                    Some(keyword) => {
                        (Access::Write, quote_spanned!(keyword.span=> __t::borrow_mut))
                    }
                    None => (Access::Read, quote!(__t::borrow)),
                };
                let place = self.place(&reference.expr, &access).name;
                quote_spanned!(first=> #borrow(#place))
            }
            (Expr::Range(range), _) => self.range(range),
            _ => return self.operation(expr, first),
        };
        self.define(first, traced)
    }

    /// [`evaluate`](Self::evaluate) for an expression that needs a witness, or is a run of its own.
    fn operation(&mut self, expr: &Expr, first: Span) -> Ident {
        let traced = match expr {
            Expr::Unary(unary) => {
                let (op, operand) = (&unary.op, self.input(&unary.expr, []));
                let marker = if matches!(op, UnOp::Not(_)) { quote!(Not) } else { quote!(Neg) };
                let (name, value) = (&operand.name, operand.place());
                let traced = quote_spanned!(op.span()=> __t::unary(__t::op::#marker, #name));
                return self.define_as(first, traced, quote!(#op #value));
            }
            Expr::Cast(cast) => {
                let operand = self.input(&literal::typed_by_cast(cast), []);
                let (id, value, keyword, ty) =
                    (operand.id(), operand.place(), cast.as_token, &cast.ty);
                let traced = quote_spanned!(ty.span()=> __t::cast(#id));
                return self.define_as(first, traced, quote!(#value #keyword #ty));
            }
            Expr::Binary(binary) => return self.binary(binary),
            Expr::Assign(assign) => {
                let value = self.operand(&assign.right);
                return self.assign(&assign.left, &value, assign.eq_token.span);
            }
            Expr::Call(call) => return self.call(call),
            Expr::MethodCall(call) => return self.method_call(call, first),
            Expr::Closure(closure) => return self.closure_value(closure),
            Expr::Tuple(tuple) => {
                let parts = self.operands(&tuple.elems);
                let (values, ids) =
                    (parts.iter().map(Operand::coerced), parts.iter().map(Operand::id));
                typed(quote!((#(#values,)*)), quote!(__t::tuple(&[#(#ids),*]).val()))
            }
            Expr::Array(array) => {
                let items = self.operands(&array.elems);
                let (values, ids) =
                    (items.iter().map(Operand::coerced), items.iter().map(Operand::id));
                typed(quote!([#(#values),*]), quote!(__t::array(&[#(#ids),*]).val()))
            }
            Expr::Repeat(repeat) => {
                let item = self.operand(&repeat.expr);
                let (name, value, length) = (&item.name, item.place(), &repeat.len);
                let traced = quote_spanned!(repeat.semi_token.span=> __t::repeat(#name));
                typed(quote!([#value; #length]), traced)
            }
            Expr::Struct(literal) => self.structure(literal),
            Expr::Macro(call) => self.macro_call(&call.mac),
            _ => self.control_flow(expr).unwrap_or_else(|| self.refuse(expr, unsupported(expr))),
        };
        self.define_typed(first, traced)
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
        let bounds = range.start.iter().chain(&range.end).map(|bound| self.evaluate(bound));
        quote_spanned!(range.limits.span()=> __t::range::#name(#(#bounds),*))
    }

    fn binary(&mut self, binary: &ExprBinary) -> Ident {
        let (op, span, first) = (&binary.op, binary.op.span(), first_span(&binary.left));
        let Some(name) = operator_name(op) else {
            let (left, right) = (self.value(&binary.left), self.value(&binary.right));
            let arms = match op {
                BinOp::And(_) => {
                    quote_spanned!(span=> then::<bool>(#right).otherwise(__t::constant(false)))
                }
                _ => quote_spanned!(span=> then(__t::constant(true)).otherwise(#right)),
            };
            return self.define_typed(first, quote_spanned!(span=> __t::when(#left).#arms));
        };
        let marker = Ident::new(name, span);
        if name.ends_with("Assign") {
            return self.compound_assignment(binary, &marker);
        }
        // Rust borrows what it compares, and a slice cannot be read as a value.
        let (left, right) = (&binary.left, &binary.right);
        if matches!(op, BinOp::Eq(_) | BinOp::Ne(_)) && (is_slice(left) || is_slice(right)) {
            return self.binary(&parse_quote_spanned!(span=> &(#left) #op &(#right)));
        }
        let (left, right) = (self.input(left, [&**right]), self.input(right, []));
        let (a, b, [left, right]) = (&left.name, &right.name, [left.place(), right.place()]);
        let traced = quote_spanned!(span=> __t::binary(#a, __t::op::#marker, #b));
        self.define_as(first, traced, quote!(#left #op #right))
    }
}

fn is_slice(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Index(index) if matches!(bare(&index.index), Expr::Range(_)))
}

/// The tracer's name for an operator that evaluates both sides.
pub fn operator_name(op: &BinOp) -> Option<&'static str> {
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
