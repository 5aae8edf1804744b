//! Enums, as a tag and the fields of all their variants.
//!
//! A twin does not know types, so `None` has no payload: that field is *absent*. A variable gains a
//! field when it is first assigned one. Until then, no variant that needs the field can match.

use std::cell::RefCell;
use std::rc::Rc;

use gridloom_ir::{Constant, EnumVariant, Scalar, Type};

use super::layout;
use super::num::Num;
use super::storage::bind;
use super::term::{Binding, Kind, Term};
use crate::lang::element::option_layout;
use crate::lang::trace::flow;
use crate::lang::trace::growth::Growth;
use crate::lang::trace::tracer;

/// The value of an enum, or a variable that holds one.
pub struct Enum {
    declaration: Rc<Declaration>,
    /// The tag and the fields, numbered as in the layout. An absent field is [`Term::NEVER`].
    parts: RefCell<Vec<Term>>,
    /// For a variable, what it needs to gain a field.
    variable: Option<(Binding, Growth)>,
}

struct Declaration {
    variants: Vec<EnumVariant>,
    layout: Layout,
}

enum Layout {
    Known(Type),
    /// That of an `Option` follows from its payload. A `None` of the user's has its type's name.
    OfPayload(Option<&'static str>),
    /// A `Result` never lies in memory.
    Missing,
}

impl Declaration {
    fn of(ty: &Type) -> Self {
        let variants = if let Type::Struct { variants, .. } = ty { &variants[..] } else { &[] };
        Self { variants: variants.to_vec(), layout: Layout::Known(ty.clone()) }
    }

    /// An enum of std's whose variants have one field each, or none.
    fn standard(variants: [(&str, Option<usize>); 2], layout: Layout) -> Self {
        let variant = |(discriminant, (name, part)): (i128, (&str, Option<usize>))| EnumVariant {
            name: name.to_owned(),
            discriminant,
            fields: part.into_iter().map(|part| ("0".to_owned(), part)).collect(),
        };
        Self { variants: (0..).zip(variants).map(variant).collect(), layout }
    }

    fn option(name: Option<&'static str>) -> Self {
        Self::standard([("None", None), ("Some", Some(1))], Layout::OfPayload(name))
    }

    fn result() -> Self {
        Self::standard([("Ok", Some(1)), ("Err", Some(2))], Layout::Missing)
    }

    /// With two variants the tag is a `bool`, so that testing it is the condition that made it.
    fn tag_scalar(&self) -> Scalar {
        if self.variants.len() == 2 { Scalar::Bool } else { Scalar::U32 }
    }

    fn find(&self, name: &str) -> Option<(usize, &EnumVariant)> {
        let only = self.variants.len() == 1;
        self.variants.iter().enumerate().find(|(_, variant)| only || variant.name == name)
    }
}

impl PartialEq for Enum {
    fn eq(&self, other: &Self) -> bool {
        self.parts == other.parts
    }
}

impl Enum {
    fn new(declaration: Declaration, parts: Vec<Term>) -> Self {
        Self { declaration: Rc::new(declaration), parts: parts.into(), variable: None }
    }

    /// The variant `name` of the enum `ty`, with the values of a struct's fields.
    pub fn construct(ty: &Type, name: &str, fields: &Term) -> Term {
        let (declaration, Type::Struct { fields: slots, .. }) = (Declaration::of(ty), ty) else {
            return Term::NEVER;
        };
        let Some((number, variant)) = declaration.find(name).filter(|_| !fields.is_never()) else {
            return Term::NEVER;
        };
        let mut parts = vec![Term::NEVER; slots.len()];
        parts[0] = Num::from(Constant::of(declaration.tag_scalar(), number as i128)).into();
        for (name, part) in &variant.fields {
            parts[*part] = fields.get(name).cloned().unwrap_or(Term::NEVER);
        }
        Self::new(declaration, parts).into()
    }

    /// The enum with these fields of its layout. A race may have left any tag there.
    pub fn from_memory(ty: &Type, mut parts: Vec<Term>) -> Self {
        let declaration = Declaration::of(ty);
        let tag = Num::from(parts[0].clone());
        parts[0] = match declaration.variants.len() {
            2 => tag.differs(0),
            count => tag.min(count as i128 - 1).cast(Scalar::U32),
        }
        .into();
        Self::new(declaration, parts)
    }

    /// The fields of the layout `ty`.
    pub fn to_memory(&self, ty: &Type) -> Vec<Term> {
        let mut parts = self.parts();
        if let Type::Struct { fields, .. } = ty
            && let Type::Scalar(scalar) = fields[0].ty
        {
            parts[0] = Num::from(parts[0].clone()).cast(scalar).into();
        }
        parts
    }

    pub fn layout(&self) -> Option<Type> {
        match (&self.declaration.layout, self.parts().get(1)) {
            (Layout::Known(ty), _) => Some(ty.clone()),
            (Layout::OfPayload(name), Some(payload)) if payload.is_never() => {
                tracer::with(|tracer| tracer.learned.payload_of((*name)?)).map(option_layout)
            }
            (Layout::OfPayload(_), Some(payload)) => layout::of(payload).map(option_layout),
            _ => None,
        }
    }

    /// The name of a constant's variant.
    pub fn constant_variant(&self) -> &str {
        let number = Num::from(self.parts().swap_remove(0)).integer().unwrap_or(0);
        &self.declaration.variants[number as usize].name
    }

    pub fn has_tag(&self) -> bool {
        !self.parts.borrow()[0].is_never()
    }

    pub fn parts(&self) -> Vec<Term> {
        if let Some((_, growth)) = &self.variable {
            growth.note_read();
        }
        self.parts.borrow().clone()
    }

    /// A value with the tag, and each field that is present, replaced.
    pub fn map(&self, part: &mut dyn FnMut(&Term) -> Term) -> Self {
        let replace = |it: Term| if it.is_never() { it } else { part(&it) };
        let parts = RefCell::new(self.parts().into_iter().map(replace).collect());
        Self { declaration: self.declaration.clone(), parts, variable: None }
    }

    /// A variable that holds this value.
    pub fn variable(&self, binding: Binding) -> Self {
        let growth = Growth::new();
        let parts = growth.declare_parts(|| self.map(&mut |part| bind(part, binding, true)));
        Self { variable: Some((binding, growth)), ..parts }
    }

    pub fn assign(&self, value: &Self) {
        let Some((binding, growth)) = &self.variable else {
            return tracer::refuse("a temporary cannot be assigned to on a device");
        };
        for (number, part) in value.parts().iter().enumerate().filter(|it| !it.1.is_never()) {
            let place = self.parts.borrow()[number].clone();
            if !place.is_never() {
                place.assign(part);
                continue;
            }
            let place = growth.declare_parts(|| bind(part, *binding, true));
            if !place.is_never() {
                self.parts.borrow_mut()[number] = place;
                growth.note_grown();
            }
            if let Layout::OfPayload(Some(name)) = self.declaration.layout
                && let Some(payload) = layout::of(part)
            {
                tracer::with(|tracer| tracer.learned.payloads.insert(name, payload));
            }
        }
    }
}

/// The enum at `place`, with its fields as places. `place` must not be a `Term::Choice`.
fn enum_at(place: &Term) -> Option<Rc<Enum>> {
    match place {
        Term::Enum(value) => Some(value.clone()),
        Term::Memory(pointer) => match &pointer.ty {
            ty @ Type::Struct { fields, variants, .. } if !variants.is_empty() => {
                let parts = fields.iter().map(|it| pointer.part(&it.ty, it.offset).into());
                Some(Rc::new(Enum::from_memory(ty, parts.collect())))
            }
            _ => None,
        },
        _ => None,
    }
}

impl Term {
    /// Whether this is an enum, in variables or in memory.
    pub fn is_enum(&self) -> bool {
        match self {
            Self::Memory(pointer) if pointer.elements().is_none() => {
                matches!(&pointer.ty, Type::Struct { variants, .. } if !variants.is_empty())
            }
            _ => matches!(self, Self::Enum(_)),
        }
    }

    /// Whether this is the variant `name`. A struct is its own only variant.
    pub fn is_variant(&self, name: &str) -> Num {
        let test = |place: &Self| {
            let Some(value) = enum_at(place) else { return Num::from(!place.is_never()).into() };
            let parts = value.parts();
            let Some((number, variant)) = value.declaration.find(name) else {
                return Self::refused(format_args!("a device finds no variant `{name}` here"));
            };
            let tag = Num::from(parts[0].clone());
            match (tag.scalar(), number) {
                _ if variant.fields.iter().any(|field| parts[field.1].is_never()) => false.into(),
                (Scalar::Bool, 0) => !tag,
                (Scalar::Bool, _) => tag,
                _ => tag.equals(number as i128),
            }
            .into()
        };
        self.target().in_each_case(&test).into()
    }

    /// The fields of the variant `name`, as a struct of places.
    pub fn variant(&self, name: &str) -> Self {
        self.target().map_cases(&|place| {
            let Some(value) = enum_at(place) else { return place.clone() };
            let (parts, found) = (value.parts(), value.declaration.find(name));
            found.map_or(Self::NEVER, |(_, variant)| {
                let fields =
                    variant.fields.iter().map(|(name, part)| (&**name, parts[*part].clone()));
                Self::structure(Kind::Plain, fields)
            })
        })
    }

    /// The place of the only field of the variant `name`.
    pub fn payload(&self, name: &str) -> Self {
        super::place::field(&self.variant(name), "0")
    }

    /// What `as` starts from: an enum's discriminant, or else the number itself.
    pub fn discriminant(&self) -> Num {
        let Some(value) = enum_at(self) else { return self.clone().into() };
        let tag = Num::from(value.parts().swap_remove(0)).cast(Scalar::I64);
        let variants = &value.declaration.variants;
        let first = variants[0].discriminant;
        let consecutive = if first == 0 { tag } else { tag + first };
        let exceptions =
            (0..).zip(variants).filter(|(number, it)| it.discriminant != first + number);
        let bits = exceptions.fold(consecutive, |others, (number, variant)| {
            tag.equals(number).select(tag.like(variant.discriminant), others)
        });
        let is_unsigned = variants.iter().any(|it| it.discriminant > i64::MAX.into());
        if is_unsigned { bits.cast(Scalar::U64) } else { bits }
    }

    /// `match self { Some(ref it) => some(it), None => none() }`, where `some` is given a place.
    pub fn if_some(&self, some: impl FnOnce(Self) -> Self, none: impl FnOnce() -> Self) -> Self {
        flow::branch(self.is_variant("Some"), || some(self.payload("Some")), none)
    }

    /// `if let Some(ref it) = self { body(it) }`.
    pub fn for_some(&self, body: impl FnOnce(Self)) {
        flow::only_if(self.is_variant("Some"), || body(self.payload("Some")));
    }
}

/// `Some(value)` where `condition` holds, and `None` elsewhere, with no branch.
pub fn some_if<V: Into<Term>>(condition: Num, value: V) -> Term {
    let value = value.into();
    if value.is_never() || condition == false.into() {
        return none(None);
    }
    Enum::new(Declaration::option(None), vec![condition.into(), value]).into()
}

pub fn some(value: Term) -> Term {
    if value.is_never() { value } else { some_if(true.into(), value) }
}

/// `None`, with the name of its type if that is known.
pub fn none(name: Option<&'static str>) -> Term {
    Enum::new(Declaration::option(name), vec![Num::from(false).into(), Term::NEVER]).into()
}

/// `Ok(value)` where `condition` holds, and `Err(error)` elsewhere. Either may be absent.
pub fn ok_if(condition: Num, value: Term, error: Term) -> Term {
    Enum::new(Declaration::result(), vec![(!condition).into(), value, error]).into()
}
