//! The type that a cast gives to a literal.
//!
//! In `{ work(); 0.1 } as f32`, the literal is an `f32` from the start. A twin traces the block
//! apart from the cast, which would make it an `f64` and round it twice.

use syn::{Block, Expr, ExprCast, Lit, Stmt, Type, UnOp, parse_quote};

/// The operand of a cast, with an explicit type on any literal that takes its type from the cast.
pub fn typed_by_cast(cast: &ExprCast) -> Expr {
    let mut operand = (*cast.expr).clone();
    if !matches!(*cast.ty, Type::Infer(_)) {
        spell_type(&mut operand, &cast.ty);
    }
    operand
}

fn spell_type(expr: &mut Expr, target: &Type) {
    let Some(ty) = literal_type(expr, target) else { return };
    // A sign stays with its literal: `128` is no `i8`, but `-128` is.
    if is_lone_literal(expr) {
        *expr = parse_quote!(const { let literal: #ty = #expr; literal });
    } else if let Some(inner) = result_of(expr) {
        spell_type(inner, target);
    }
}

fn is_lone_literal(expr: &Expr) -> bool {
    match crate::twin::bare(expr) {
        Expr::Unary(unary) => is_lone_literal(&unary.expr),
        other => matches!(other, Expr::Lit(_) | Expr::Const(_)),
    }
}

fn literal_type(expr: &mut Expr, target: &Type) -> Option<Type> {
    let Expr::Lit(literal) = expr else { return literal_type(result_of(expr)?, target) };
    match &literal.lit {
        Lit::Int(number) if number.suffix().is_empty() => {
            Some(parse_quote!(<#target as __t::CastTarget>::Integer))
        }
        Lit::Float(number) if number.suffix().is_empty() => {
            Some(parse_quote!(<#target as __t::CastTarget>::Float))
        }
        _ => None,
    }
}

/// The part of `expr` that rustc passes the cast's type on to.
fn result_of(expr: &mut Expr) -> Option<&mut Expr> {
    match expr {
        Expr::Paren(inner) => Some(&mut inner.expr),
        Expr::Group(inner) => Some(&mut inner.expr),
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => Some(&mut unary.expr),
        Expr::Block(block) => tail(&mut block.block),
        Expr::Unsafe(block) => tail(&mut block.block),
        Expr::Const(block) => tail(&mut block.block),
        _ => None,
    }
}

fn tail(block: &mut Block) -> Option<&mut Expr> {
    if let Stmt::Expr(tail, None) = block.stmts.last_mut()? { Some(tail) } else { None }
}

/// Whether `expr` is a number's literal, with any sign.
pub fn is_number(expr: &Expr) -> bool {
    match crate::twin::bare(expr) {
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_number(&unary.expr),
        other => matches!(other, Expr::Lit(it) if matches!(it.lit, Lit::Int(_) | Lit::Float(_))),
    }
}
