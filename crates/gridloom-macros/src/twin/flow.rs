//! Blocks, branches, loops and jumps.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Arm, BinOp, Block, Expr, ExprForLoop, ExprMatch, Ident, Label, Local, Pat, Stmt};

use super::context::{Context, Enclosing, Target};
use super::pattern::{self, Match};
use super::run::Operand;
use super::syntax::{block_diverges, diverges, may_write, name_of};

impl Context {
    /// The twin of `expr`, if it is control flow.
    pub fn control_flow(&mut self, expr: &Expr) -> Option<TokenStream> {
        Some(match expr {
            Expr::Block(block) if block.label.is_some() => self.enclose(
                Target::Block,
                block.label.as_ref(),
                |context, Enclosing { exit, .. }| {
                    let body = context.block(&block.block);
                    quote!(#exit.close(#body))
                },
            ),
            Expr::Block(block) => {
                let block = self.block(&block.block);
                quote!((#block))
            }
            Expr::Unsafe(block) => {
                let block = self.block(&block.block);
                quote!((#block))
            }
            Expr::If(choice) => {
                let then = self.scoped(|context| {
                    let tests = context.condition(&choice.cond, &mut begin_or_go_on(true));
                    let then = context.block(&choice.then_branch);
                    quote!({ #tests __t::When.then(#then) })
                });
                let otherwise =
                    self.value_or_unit(choice.else_branch.as_ref().map(|(_, other)| &**other));
                quote_spanned!(choice.if_token.span=> (#then).otherwise(#otherwise))
            }
            Expr::Match(choice) => self.choose(choice),
            Expr::Loop(repeat) => {
                self.enclose(Target::Loop, repeat.label.as_ref(), |context, enclosing| {
                    let (exit, body) =
                        (&enclosing.exit, context.iteration(enclosing, &repeat.body));
                    quote!(#exit.repeat(&mut || { #body }))
                })
            }
            Expr::While(repeat) => {
                self.enclose(Target::Loop, repeat.label.as_ref(), |context, enclosing| {
                    let exit = &enclosing.exit;
                    let tests =
                        context.condition(&repeat.cond, &mut |it| quote!(#exit.leave_unless(#it);));
                    let body = context.iteration(enclosing, &repeat.body);
                    quote!(#exit.repeat(&mut || { #tests #body }))
                })
            }
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::Break(jump) => {
                let exit = self.enclosing(Target::Loop, jump.label.as_ref()).map(|to| to.exit);
                self.jump(exit, jump.expr.as_deref(), jump.break_token.span)
            }
            Expr::Continue(jump) => {
                let exit = self.enclosing(Target::Loop, jump.label.as_ref()).map(|to| to.next);
                self.jump(exit, None, jump.continue_token.span)
            }
            Expr::Return(jump) => {
                let (value, span) =
                    (self.value_or_unit(jump.expr.as_deref()), jump.return_token.span);
                let exit = self.enclosing(Target::Function, None)?.exit;
                let value = self.returned(value, span);
                quote_spanned!(span=> #exit.leave(#value))
            }
            Expr::Try(attempt) => {
                let (value, exit) =
                    (self.value(&attempt.expr), self.enclosing(Target::Function, None)?.exit);
                quote_spanned!(attempt.question_token.span=> __t::propagate(#exit, #value))
            }
            _ => return None,
        })
    }

    /// A value as the function's result.
    pub fn returned(&mut self, value: TokenStream, span: Span) -> TokenStream {
        let Some(ty) = self.borrowed_result.clone() else { return value };
        self.run(|context| {
            let result = Operand::named(context.define(span, value));
            context.coerce(&result, &ty)
        })
    }

    /// The statements of a condition, which may be a chain of `let`s. `require` writes the one that
    /// goes on only if a test holds. The bindings stay in scope.
    fn condition(
        &mut self,
        expr: &Expr,
        require: &mut dyn FnMut(TokenStream) -> TokenStream,
    ) -> TokenStream {
        match expr {
            Expr::Let(attempt) => {
                let (subject, value) = (subject(), self.subject(&attempt.expr, [&*attempt.pat]));
                let Match { test, bindings } = self.try_match(&attempt.pat, &subject);
                let test = require(test);
                quote!(let #subject = #value; #test #bindings)
            }
            Expr::Binary(chain) if matches!(chain.op, BinOp::And(_)) && has_let(expr) => {
                let first = self.condition(&chain.left, require);
                let second = self.condition(&chain.right, require);
                quote!(#first #second)
            }
            _ => require(self.value(expr)),
        }
    }

    fn value_or_unit(&mut self, expr: Option<&Expr>) -> TokenStream {
        expr.map_or_else(|| quote!(__t::unit()), |expr| self.value(expr))
    }

    /// A jump to nowhere is left for rustc to report in the original.
    fn jump(&mut self, exit: Option<Ident>, value: Option<&Expr>, span: Span) -> TokenStream {
        let value = self.value_or_unit(value);
        exit.map_or(quote!(__t::never()), |exit| quote_spanned!(span=> #exit.leave(#value)))
    }

    fn enclose(
        &mut self,
        target: Target,
        label: Option<&Label>,
        inside: impl FnOnce(&mut Self, &Enclosing) -> TokenStream,
    ) -> TokenStream {
        let enclosing = self.enter(target, label);
        let (exit, inside) = (&enclosing.exit, self.scoped(|context| inside(context, &enclosing)));
        self.leave();
        quote!(({ let #exit = __t::Exit::open(); #inside }))
    }

    fn iteration(&mut self, Enclosing { next, .. }: &Enclosing, body: &Block) -> TokenStream {
        let body = self.block(body);
        quote!(let #next = __t::Exit::<()>::open(); #next.close(#body);)
    }

    fn for_loop(&mut self, repeat: &ExprForLoop) -> TokenStream {
        let [items, item] = ["__items", "__item"].map(|it| Ident::new(it, Span::mixed_site()));
        let iterator = self.value(&repeat.expr);
        let hint = repeat.attrs.iter().find(|attribute| attribute.path().is_ident("unroll"));
        if let Some(hint) = hint.filter(|hint| hint.meta.require_path_only().is_err()) {
            self.refuse(hint, "`#[unroll]` takes no arguments");
        }
        let unroll = hint.is_some();
        let body = self.enclose(Target::Loop, repeat.label.as_ref(), |context, enclosing| {
            let (exit, binding) = (&enclosing.exit, context.bind(&repeat.pat, quote!(#item)));
            let body = context.iteration(enclosing, &repeat.body);
            let body = quote!(&mut |#item| { #binding #body });
            quote_spanned!(repeat.expr.span()=> __t::for_each(#items, #exit, #unroll, #body))
        });
        quote!((match #iterator { #items => #body }))
    }

    /// A `match`, as a chain of `if`s. The last arm needs no test, since rustc has checked that
    /// the arms cover everything.
    fn choose(&mut self, choice: &ExprMatch) -> TokenStream {
        let arms: Vec<_> = choice.arms.iter().flat_map(cases).collect();
        let value = self.subject(&choice.expr, arms.iter().map(|arm| &arm.0));
        let arms: Vec<_> = (1..)
            .zip(&arms)
            .map(|(number, arm)| self.scoped(|context| context.arm(arm, number == arms.len())))
            .collect();
        let chain = arms
            .into_iter()
            .rev()
            .reduce(|rest, arm| quote_spanned!(choice.match_token.span=> (#arm).otherwise(#rest)));
        let (subject, chain) = (subject(), chain.unwrap_or_else(|| quote!(__t::never())));
        quote!((match #value { #subject => #chain }))
    }

    fn arm(&mut self, (pattern, guard, body): &Case<'_>, is_last: bool) -> TokenStream {
        let Match { test, bindings } = self.try_match(pattern, &subject());
        let guard = guard.map(|guard| self.condition(guard, &mut begin_or_go_on(false)));
        let body = self.value(body);
        if is_last && guard.is_none() {
            quote!({ #bindings #body })
        } else if is_last {
            quote!(({ __t::when(#test); #bindings #guard __t::When.then(#body) }).otherwise(__t::never()))
        } else {
            quote!({ __t::when(#test); #bindings #guard __t::When.then(#body) })
        }
    }

    /// The twin of a block, in braces.
    pub fn block(&mut self, block: &Block) -> TokenStream {
        self.scoped(|context| {
            let (statements, tail) = match block.stmts.split_last() {
                Some((Stmt::Expr(tail, None), before)) => (before, Some(tail.clone())),
                Some((Stmt::Macro(call), before)) if call.semi_token.is_none() => (
                    before,
                    Some(Expr::Macro(syn::ExprMacro { attrs: Vec::new(), mac: call.mac.clone() })),
                ),
                _ => (&block.stmts[..], None),
            };
            let statements: TokenStream =
                statements.iter().map(|statement| context.statement(statement)).collect();
            let tail = match tail {
                None if block_diverges(block) => quote!(__t::never()),
                _ => context.value_or_unit(tail.as_ref()),
            };
            quote!({ #statements #tail })
        })
    }

    fn statement(&mut self, statement: &Stmt) -> TokenStream {
        let (value, has_no_type) = match statement {
            Stmt::Local(local) => return self.local_statement(local),
            Stmt::Item(item) => return quote!(#item),
            Stmt::Expr(expr, semicolon) => {
                (self.value(expr), semicolon.is_none() || diverges(expr))
            }
            Stmt::Macro(call) => (self.macro_call(&call.mac), super::syntax::is_panic(&call.mac)),
        };
        if has_no_type { quote!(let _: __t::Val<()> = #value;) } else { quote!(#value;) }
    }

    fn local_statement(&mut self, local: &Local) -> TokenStream {
        let (pattern, ty) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&typed.ty)),
            pattern => (pattern, None),
        };
        let Some(init) = &local.init else {
            let Pat::Ident(binding) = pattern else {
                return self
                    .refuse(pattern, "on a device, a `let` without a value declares one name");
            };
            let (name, ty) = (&binding.ident, ty.into_iter());
            let text = name_of(name);
            self.declare(name);
            return quote_spanned!(name.span()=> let #name = __t::unset::<#(#ty)*>(#text););
        };
        let value = match ty {
            Some(ty) => self.run(|context| {
                let operand = context.input(&init.expr, []);
                context.coerce(&operand, ty)
            }),
            None if matches!(pattern, Pat::Ident(it) if it.by_ref.is_none() && it.subpat.is_none()) => {
                self.run(|context| context.input(&init.expr, []).name)
            }
            None => self.subject(&init.expr, [pattern]),
        };
        let Some((keyword, otherwise)) = &init.diverge else { return self.bind(pattern, value) };
        let (subject, otherwise) = (subject(), self.value(otherwise));
        let Match { test, bindings } = self.try_match(pattern, &subject);
        let check =
            quote_spanned!(keyword.span=> __t::when(#test).then(__t::unit()).otherwise(#otherwise));
        quote!(let #subject = #value; #check; #bindings)
    }
}

/// The name of what a pattern is matched against.
fn subject() -> Ident {
    Ident::new("__subject", Span::mixed_site())
}

/// Writes the tests of an `if`, the first of which begins it if it `is_new`.
fn begin_or_go_on(mut is_new: bool) -> impl FnMut(TokenStream) -> TokenStream {
    move |test| match std::mem::take(&mut is_new) {
        true => quote!(__t::when(#test);),
        false => quote!(__t::When.and(#test);),
    }
}

fn has_let(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(chain) => has_let(&chain.left) || has_let(&chain.right),
        _ => matches!(condition, Expr::Let(_)),
    }
}

/// A pattern, its guard and its body.
type Case<'a> = (Pat, Option<&'a Expr>, &'a Expr);

/// Rust tries a guard again for each alternative of its pattern that matches. Where that could
/// matter, each alternative becomes an arm of its own.
fn cases(arm: &Arm) -> Vec<Case<'_>> {
    let Pat::Guard(guarded) = &arm.pat else { return vec![(arm.pat.clone(), None, &arm.body)] };
    let patterns = match may_write(&guarded.guard) || pattern::binds_in_alternatives(&guarded.pat) {
        true => pattern::alternatives(&guarded.pat),
        false => vec![(*guarded.pat).clone()],
    };
    patterns.into_iter().map(|pattern| (pattern, Some(&*guarded.guard), &*arm.body)).collect()
}
