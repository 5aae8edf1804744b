//! What a translation must remember: the names in scope, where jumps lead, and its errors.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::visit::Visit;
use syn::{Attribute, Block, ConstParam, Error, Expr, Ident, Item, Label, Lifetime, Type};

use super::run::Run;
use super::syntax;

/// The state of one function's translation.
#[derive(Default)]
pub struct Context {
    pub errors: Vec<Error>,
    /// The names of the methods that the function calls.
    pub probed: Vec<Ident>,
    /// Those, and the names of the associated functions that it calls.
    pub called: Vec<Ident>,
    /// The function's result, if that is a reference, which `return` may coerce to.
    pub borrowed_result: Option<Type>,
    pub run: Run,
    /// How many intermediate values have been named.
    pub names: usize,
    const_parameters: Vec<Ident>,
    locals: Vec<Ident>,
    /// For each open closure, how many locals are outside it, and its uses of those.
    captures: Vec<(usize, Vec<Ident>)>,
    targets: Vec<Enclosing>,
}

/// Something that can be jumped out of.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Function,
    Loop,
    Block,
}

/// A [`Target`] that is being translated, with the twin's names for its exits.
#[derive(Clone)]
pub struct Enclosing {
    target: Target,
    label: Option<Ident>,
    /// Where `break` or `return` leads.
    pub exit: Ident,
    /// Where `continue` leads.
    pub next: Ident,
}

impl Enclosing {
    /// The names take after the label, span and all, so that rustc tells a macro's label from its
    /// caller's as it does in the original.
    fn new(target: Target, label: Option<Ident>) -> Self {
        let [exit, next] = ["exit", "next"].map(|stem| match (&label, target) {
            (Some(label), _) => format_ident!("__{stem}_{}", label, span = label.span()),
            (None, Target::Function) => Ident::new("__return", Span::mixed_site()),
            (None, _) => format_ident!("__{stem}", span = Span::mixed_site()),
        });
        Self { target, label, exit, next }
    }
}

impl Context {
    pub fn new<'a>(const_parameters: impl Iterator<Item = &'a ConstParam>) -> Self {
        let const_parameters = const_parameters.map(|param| param.ident.clone()).collect();
        Self { const_parameters, ..Self::default() }
    }

    pub fn is_const_parameter(&self, name: &Ident) -> bool {
        self.const_parameters.contains(name)
    }

    /// Records an error, and gives a placeholder for the twin that will not be used.
    pub fn report(&mut self, error: Error) -> TokenStream {
        self.errors.push(error);
        quote!(__t::never())
    }

    pub fn refuse(&mut self, culprit: impl ToTokens, message: &str) -> TokenStream {
        self.report(Error::new_spanned(culprit, message))
    }

    /// The twin would keep what `#[cfg]` takes out of the original.
    pub fn refuse_conditional_code(&mut self, body: &Block) {
        self.visit_block(body);
    }

    pub fn declare(&mut self, name: &Ident) {
        self.locals.push(name.clone());
    }

    /// Forgets the locals that `translate` declares.
    pub fn scoped<R>(&mut self, translate: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.locals.len();
        let result = translate(self);
        self.locals.truncate(outer);
        result
    }

    /// The twin's name for `expr`, if it is a local or a parameter.
    pub fn local(&self, expr: &Expr) -> Option<Ident> {
        let Expr::Path(path) = expr else { return None };
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        if name == "self" {
            Some(syntax::self_name())
        } else {
            self.locals.contains(name).then(|| name.clone())
        }
    }

    /// Notes a use of a local, as a capture of each open closure that began after its declaration.
    pub fn capture(&mut self, name: &Ident) {
        let position = self.locals.iter().rposition(|local| local == name);
        for (outside, uses) in &mut self.captures {
            if position.is_none_or(|position| position < *outside) {
                uses.push(name.clone());
            }
        }
    }

    /// Translates a closure, and also gives its uses of the locals around it. Two uses of a name
    /// may be of different locals, if one comes from a macro, so each is listed.
    pub fn in_closure<R>(
        &mut self,
        translate: impl FnOnce(&mut Self, Ident) -> R,
    ) -> (R, Vec<Ident>) {
        self.captures.push((self.locals.len(), Vec::new()));
        let (exit, borrowed_result) =
            (self.enter(Target::Function, None).exit, self.borrowed_result.take());
        let result = self.scoped(|context| translate(context, exit));
        self.borrowed_result = borrowed_result;
        self.leave();
        (result, self.captures.pop().unwrap_or_default().1)
    }

    pub fn enter(&mut self, target: Target, label: Option<&Label>) -> Enclosing {
        let label = label.map(|label| label.name.ident.clone());
        let enclosing = Enclosing::new(target, label);
        self.targets.push(enclosing.clone());
        enclosing
    }

    pub fn leave(&mut self) {
        self.targets.pop();
    }

    /// What a jump with this label leads out of; without one, the innermost `target`.
    pub fn enclosing(&self, target: Target, label: Option<&Lifetime>) -> Option<Enclosing> {
        let is_meant = |enclosing: &&Enclosing| match label {
            Some(label) => enclosing.label.as_ref() == Some(&label.ident),
            None => enclosing.target == target,
        };
        let found = self.targets.iter().rfind(is_meant)?;
        let label = label.map(|label| &label.ident).or(found.label.as_ref());
        Some(Enclosing::new(found.target, label.cloned()))
    }
}

impl Visit<'_> for Context {
    fn visit_attribute(&mut self, attribute: &Attribute) {
        if attribute.path().is_ident("cfg") {
            self.refuse(attribute, "within device code, write `if cfg!(..)` instead");
        }
    }

    fn visit_item(&mut self, _: &Item) {}
}
