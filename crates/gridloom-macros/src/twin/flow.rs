//! Blocks, branches, loops and jumps.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{
    Arm, Block, Expr, ExprForLoop, ExprMatch, ExprRange, Ident, Label, Local, Pat, RangeLimits,
    Stmt,
};

use super::context::{Context, Enclosing, Target};
use super::expr::typed;
use super::syntax::{bare, block_diverges, diverges, may_write, name_of};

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
                quote!((unsafe #block))
            }
            Expr::If(choice) => {
                let (condition, then) = (self.value(&choice.cond), self.block(&choice.then_branch));
                let otherwise =
                    self.value_or_unit(choice.else_branch.as_ref().map(|(_, other)| &**other));
                quote_spanned!(choice.if_token.span=> __t::when(#condition).then(#then).otherwise(#otherwise))
            }
            Expr::Match(choice) => self.choose(choice),
            Expr::Loop(repeat) => {
                self.enclose(Target::Loop, repeat.label.as_ref(), |context, enclosing| {
                    let (exit, body) =
                        (&enclosing.exit, context.iteration(enclosing, &repeat.body));
                    quote!(#body #exit.close_loop())
                })
            }
            Expr::While(repeat) => {
                self.enclose(Target::Loop, repeat.label.as_ref(), |context, enclosing| {
                    let (exit, condition) = (&enclosing.exit, context.value(&repeat.cond));
                    let body = context.iteration(enclosing, &repeat.body);
                    quote!(#exit.leave_unless(#condition); #body #exit.close_loop())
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
                let exit = self.enclosing(Target::Function, None).map(|to| to.exit);
                self.jump(exit, jump.expr.as_deref(), jump.return_token.span)
            }
            _ => return None,
        })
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
        let steps = Ident::new("__steps", Span::mixed_site());
        let item = Ident::new("__item", Span::mixed_site());
        let range = self.range(&repeat.expr);
        let hint = repeat.attrs.iter().find(|attribute| attribute.path().is_ident("unroll"));
        if let Some(hint) = hint.filter(|hint| hint.meta.require_path_only().is_err()) {
            self.refuse(hint, "`#[unroll]` takes no arguments");
        }
        let unroll = hint.is_some();
        let body = self.enclose(Target::Loop, repeat.label.as_ref(), |context, enclosing| {
            let (exit, binding) = (&enclosing.exit, context.bind(&repeat.pat, quote!(#item)));
            let body = context.iteration(enclosing, &repeat.body);
            quote! {
                let mut #steps = #steps.begin(#exit, #unroll);
                while let ::core::option::Option::Some(#item) = #steps.advance() { #binding #body }
                #exit.close(__t::unit())
            }
        });
        quote!((match #range { #steps => #body }))
    }

    fn range(&mut self, expr: &Expr) -> TokenStream {
        match bare(expr) {
            Expr::Range(ExprRange { start: Some(start), limits, end: Some(end), .. }) => {
                let (start, end) = (self.value(start), self.value(end));
                let inclusive = matches!(limits, RangeLimits::Closed(_));
                quote!(__t::range(#start, #end, #inclusive))
            }
            Expr::MethodCall(call) if call.method == "rev" || call.method == "step_by" => {
                let (range, method) = (self.range(&call.receiver), &call.method);
                let arguments = call.args.iter().map(|argument| self.value(argument));
                quote_spanned!(method.span()=> #range.#method(#(#arguments),*))
            }
            _ => self.refuse(expr, "a device loops only over `a..b` or `a..=b`, with `.rev()` and `.step_by(n)` if need be"),
        }
    }

    /// A `match`, as a chain of `if`s. The last arm needs no test, since rustc has checked that
    /// the arms cover everything.
    fn choose(&mut self, choice: &ExprMatch) -> TokenStream {
        let subject = Ident::new("__subject", Span::mixed_site());
        let value = self.value(&choice.expr);
        let count = choice.arms.len();
        let arms: Vec<_> = choice
            .arms
            .iter()
            .enumerate()
            .map(|(position, arm)| {
                self.scoped(|context| context.arm(arm, &subject, position + 1 == count))
            })
            .collect();
        let chain = arms
            .into_iter()
            .rev()
            .reduce(|rest, arm| quote_spanned!(choice.match_token.span=> (#arm).otherwise(#rest)));
        let chain = chain.unwrap_or_else(|| quote!(__t::never()));
        quote!((match #value { #subject => #chain }))
    }

    fn arm(&mut self, arm: &Arm, subject: &Ident, is_last: bool) -> TokenStream {
        let (pattern, guard) = match &arm.pat {
            Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
            pattern => (pattern, None),
        };
        // Rust tries the guard again for each alternative that matches.
        let (bindings, tests) = self.try_match(pattern, subject, guard.is_some_and(may_write));
        let test = match guard.map(|guard| self.value(guard)) {
            None => quote!(#(#tests)*),
            Some(guard) => {
                let [passed, test] =
                    ["__passed", "__test"].map(|it| Ident::new(it, Span::mixed_site()));
                quote!({
                    let mut #passed = __t::constant(false);
                    for #test in [#(#tests),*] {
                        #passed = __t::when(#test.and(#passed.negated())).then::<bool>(#guard).otherwise(#passed);
                    }
                    #passed
                })
            }
        };
        let body = self.value(&arm.body);
        if is_last {
            quote!({ #bindings #body })
        } else {
            quote!({ #bindings __t::when(#test).then(#body) })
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
        if let Some((keyword, _)) = &init.diverge {
            return self.refuse(keyword, "`let .. else` cannot run on a device: use `match`");
        }
        let operand = &self.operands([&*init.expr])[0];
        let value = match ty {
            Some(ty) => {
                let (name, value, id) =
                    (Ident::new("__typed", Span::mixed_site()), operand.coerced(), operand.id());
                super::expr::with(
                    [operand],
                    typed(quote!({ let #name: #ty = #value; #name }), quote!(#id.val())),
                )
            }
            None => operand.tokens.clone(),
        };
        self.bind(pattern, value)
    }
}
