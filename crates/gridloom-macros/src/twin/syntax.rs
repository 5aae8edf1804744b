//! Questions that syntax alone can answer.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{
    Block, Expr, ExprBreak, ExprPath, Ident, Item, Label, Macro, Member, Path, Stmt, Type,
    TypeImplTrait, UnOp,
};

use super::expr::operator_name;

/// Code that needs no spans. Cargo builds macros unoptimised, so rustc's lexer is much faster than
/// `quote!` for anything long.
pub fn lex(code: &str) -> TokenStream {
    code.parse().expect("the macros write valid tokens")
}

/// The expression inside any parentheses, visible or left by a macro.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expr,
    }
}

/// [`bare`] for a type.
pub fn bare_type(ty: &Type) -> &Type {
    match ty {
        Type::Paren(inner) => bare_type(&inner.elem),
        Type::Group(inner) => bare_type(&inner.elem),
        _ => ty,
    }
}

/// A name as messages give it.
pub fn name_of(name: &Ident) -> String {
    name.unraw().to_string()
}

/// A field's name as layouts give it.
pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name_of(name),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

/// The name of a method's twin, chosen so that "no method named .." explains itself.
pub fn twin_name(name: &Ident) -> Ident {
    format_ident!("{}_on_device", name, span = name.span())
}

/// The name of the method that says whether another method can hide `name`.
pub fn certainty_name(name: &Ident) -> Ident {
    format_ident!("certainty_of_{}", name, span = name.span())
}

/// What stands for `self` in a twin.
pub fn self_name() -> Ident {
    Ident::new("__self", Span::mixed_site())
}

/// Whether a name is written like a type or a constant.
pub fn is_capitalised(name: &Ident) -> bool {
    name_of(name).starts_with(char::is_uppercase)
}

/// Whether a name is written like a type or a variant, and not like a constant.
pub fn is_camel_case(name: &Ident) -> bool {
    is_capitalised(name) && name_of(name).contains(char::is_lowercase)
}

/// Whether a name is that of a type, although it is in lower case like a module's.
pub fn is_primitive(name: &Ident) -> bool {
    const NAMES: [&str; 15] = [
        "bool", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize", "f16",
        "bf16", "f32", "f64",
    ];
    NAMES.iter().any(|primitive| name == primitive)
}

/// The last name of a path.
pub fn last_name(path: &Path) -> &Ident {
    &path.segments.last().expect("a path has a segment").ident
}

/// The type that a path's last name belongs to, as `Shape` in `Shape::Circle`.
pub fn owner(path: &Path) -> Option<&Ident> {
    let parent = &path.segments.iter().nth_back(1)?.ident;
    (is_capitalised(parent) || is_primitive(parent)).then_some(parent)
}

pub fn is_associated(path: &ExprPath) -> bool {
    path.qself.is_some() || owner(&path.path).is_some()
}

/// The name of a variant of `Option` or `Result`, if the path is one.
pub fn standard_variant(path: &Path) -> Option<String> {
    let name = last_name(path).to_string();
    let enum_name = match name.as_str() {
        "Some" | "None" => "Option",
        "Ok" | "Err" => "Result",
        _ => return None,
    };
    owner(path).is_none_or(|owner| owner == enum_name).then_some(name)
}

pub fn has_impl_trait(ty: &Type) -> bool {
    struct Search(bool);

    impl Visit<'_> for Search {
        fn visit_type_impl_trait(&mut self, _: &TypeImplTrait) {
            self.0 = true;
        }
    }

    let mut search = Search(false);
    search.visit_type(ty);
    search.0
}

pub fn macro_name(call: &Macro) -> String {
    call.path.segments.last().map(|last| name_of(&last.ident)).unwrap_or_default()
}

/// The span of the first token. The common cases avoid turning all of `expr` into tokens.
pub fn first_span(expr: &Expr) -> Span {
    match expr {
        Expr::Binary(syn::ExprBinary { left: start, .. })
        | Expr::Call(syn::ExprCall { func: start, .. })
        | Expr::Cast(syn::ExprCast { expr: start, .. })
        | Expr::Field(syn::ExprField { base: start, .. })
        | Expr::Index(syn::ExprIndex { expr: start, .. })
        | Expr::MethodCall(syn::ExprMethodCall { receiver: start, .. }) => first_span(start),
        Expr::Block(block) if block.label.is_none() => block.block.brace_token.span.open(),
        Expr::ForLoop(repeat) => repeat.for_token.span,
        Expr::If(choice) => choice.if_token.span,
        Expr::Match(choice) => choice.match_token.span,
        Expr::Paren(inner) => inner.paren_token.span.open(),
        Expr::Path(path) if let Some(name) = path.path.get_ident() => name.span(),
        _ => token_ends(expr.to_token_stream()).0,
    }
}

/// The span of the last token or group.
pub fn last_span(expr: &Expr) -> Span {
    match expr {
        Expr::Binary(binary) => last_span(&binary.right),
        Expr::Call(call) => call.paren_token.span.join(),
        Expr::Field(field) => field.member.span(),
        Expr::Index(index) => index.bracket_token.span.join(),
        Expr::MethodCall(call) => call.paren_token.span.join(),
        Expr::Paren(inner) => inner.paren_token.span.close(),
        Expr::Path(path) if let Some(name) = path.path.get_ident() => name.span(),
        _ => token_ends(expr.to_token_stream()).1,
    }
}

fn token_ends(tokens: TokenStream) -> (Span, Span) {
    let mut spans = tokens.into_iter().map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    (first, spans.last().unwrap_or(first))
}

/// Whether evaluating `expr` might change a variable or memory.
pub fn may_write(expr: &Expr) -> bool {
    struct Search(bool);

    impl Visit<'_> for Search {
        fn visit_expr(&mut self, expr: &Expr) {
            match expr {
                Expr::Binary(it)
                    if operator_name(&it.op).is_some_and(|name| name.ends_with("Assign")) =>
                {
                    self.0 = true
                }
                Expr::Binary(_)
                | Expr::Cast(_)
                | Expr::Field(_)
                | Expr::Group(_)
                | Expr::Index(_)
                | Expr::Paren(_)
                | Expr::Unary(_) => visit::visit_expr(self, expr),
                Expr::Lit(_) | Expr::Path(_) => {}
                _ => self.0 = true,
            }
        }
    }

    let mut search = Search(false);
    search.visit_expr(expr);
    search.0
}

/// Whether `expr` names a place, and does not just compute a value.
pub fn is_place(expr: &Expr) -> bool {
    match expr {
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        _ => matches!(expr, Expr::Path(_) | Expr::Field(_) | Expr::Index(_)),
    }
}

/// Whether `place` is a name or a field of one, which it takes no work to find.
pub fn is_name_or_field(place: &Expr) -> bool {
    match bare(place) {
        Expr::Field(field) => is_name_or_field(&field.base),
        Expr::Unary(deref) => is_name_or_field(&deref.expr),
        other => matches!(other, Expr::Path(_)),
    }
}

/// Whether finding `place` takes an index.
pub fn is_indexed(place: &Expr) -> bool {
    match bare(place) {
        Expr::Field(field) => is_indexed(&field.base),
        Expr::Unary(deref) => is_indexed(&deref.expr),
        other => matches!(other, Expr::Index(_)),
    }
}

/// Whether `expr` never finishes, so that rustc lets it have any type.
pub fn diverges(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) => true,
        Expr::Block(block) => {
            block_diverges(&block.block) && !breaks(&block.block, block.label.as_ref(), false)
        }
        Expr::Unsafe(block) => block_diverges(&block.block),
        Expr::Loop(repeat) => !breaks(&repeat.body, repeat.label.as_ref(), true),
        Expr::If(choice) => {
            block_diverges(&choice.then_branch)
                && choice.else_branch.as_ref().is_some_and(|(_, other)| diverges(other))
        }
        Expr::Match(choice) => choice.arms.iter().all(|arm| diverges(&arm.body)),
        Expr::Macro(call) => is_panic(&call.mac),
        _ => false,
    }
}

pub fn block_diverges(block: &Block) -> bool {
    block.stmts.iter().any(|statement| match statement {
        Stmt::Expr(expr, _) => diverges(expr),
        Stmt::Macro(call) => is_panic(&call.mac),
        _ => false,
    })
}

pub fn is_panic(call: &Macro) -> bool {
    matches!(macro_name(call).as_str(), "panic" | "unreachable" | "unimplemented" | "todo")
}

/// Whether `body` has a `break` to `label` or, in a loop, one without a label.
fn breaks(body: &Block, label: Option<&Label>, in_loop: bool) -> bool {
    struct Search<'a> {
        label: Option<&'a Ident>,
        in_loop: bool,
        found: bool,
    }

    impl Visit<'_> for Search<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            let outer = self.in_loop;
            self.in_loop &= !matches!(expr, Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_));
            if let Expr::Break(ExprBreak { label, .. }) = expr {
                self.found |=
                    label.as_ref().map_or(self.in_loop, |label| Some(&label.ident) == self.label);
            }
            visit::visit_expr(self, expr);
            self.in_loop = outer;
        }

        fn visit_item(&mut self, _: &Item) {}
    }

    let mut search = Search { label: label.map(|label| &label.name.ident), in_loop, found: false };
    search.visit_block(body);
    search.found
}
