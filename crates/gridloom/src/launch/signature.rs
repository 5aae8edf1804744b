//! Compares an argument with what is known of a foreign kernel's parameter.

use gridloom_backends::foreign::{Declared, Parameter, Passing};
use gridloom_ir::{Access, ParamKind, Scalar, Type};

/// What messages call a parameter.
pub(super) fn label((index, parameter): (usize, &Parameter)) -> String {
    match &*parameter.name {
        "" => format!("argument {index}"),
        name => format!("argument {index} (`{name}`)"),
    }
}

/// Why `given` does not suit the parameter, worded to follow "kernel `name`".
pub(super) fn mismatch(parameter: &Parameter, label: &str, given: &ParamKind) -> Option<String> {
    let Parameter { passing, ty: declared, .. } = parameter;
    let fits = match (passing, given) {
        (Passing::Unknown, _) => true,
        (Passing::Value, ParamKind::Value(ty)) => {
            declared.bytes.is_none_or(|bytes| bytes == ty.size())
                && is_made_of(ty, declared.scalars)
        }
        (Passing::Global | Passing::MutableGlobal, ParamKind::Buffer { element, .. })
        | (Passing::Local, ParamKind::Local { element }) => may_point_at(declared, element),
        _ => false,
    };
    if !fits {
        return Some(format!("takes {} as {label}, not {}", wanted(parameter), offered(given)));
    }
    // A write through a shared array would show in its clones.
    let is_shared = matches!(given, ParamKind::Buffer { access: Access::Read, .. });
    let advice = "pass it with `&mut`, declare it `const`, or vouch for it with `arg_as_const`";
    (*passing == Passing::MutableGlobal && is_shared)
        .then(|| format!("may write to {label}: {advice}"))
}

/// Whether an array of `element` lies in memory as an array of `declared` does.
fn may_point_at(declared: &Declared, element: &Type) -> bool {
    let (size, is_struct) = (element.size(), matches!(element, Type::Struct { .. }));
    let Some(bytes) = declared.bytes else { return true };
    if declared.scalars.is_empty() {
        return size == bytes || !is_struct && bytes.is_multiple_of(size);
    }
    let as_words = is_struct && declared.scalars.iter().any(|&it| it == it.unsigned());
    (as_words || is_made_of(element, declared.scalars))
        && (bytes.is_multiple_of(size) || size.is_multiple_of(bytes))
}

/// Whether each scalar in `ty` is one of these. If there are none, any will do.
fn is_made_of(ty: &Type, scalars: &[Scalar]) -> bool {
    match ty {
        Type::Scalar(scalar) => scalars.is_empty() || scalars.contains(scalar),
        Type::Array(element, _) => is_made_of(element, scalars),
        Type::Struct { fields, .. } => fields.iter().all(|field| is_made_of(&field.ty, scalars)),
    }
}

pub(super) fn wanted(Parameter { passing, ty, .. }: &Parameter) -> String {
    let size = ty.bytes.map(|bytes| format!(" ({bytes} bytes)")).unwrap_or_default();
    let what = match passing {
        Passing::Value | Passing::Unknown => "a value of type",
        Passing::Global | Passing::MutableGlobal => "an array of",
        Passing::Local => "local memory of",
        _ => "an object of type",
    };
    format!("{what} `{}`{size}", ty.name)
}

fn offered(given: &ParamKind) -> String {
    let (what, ty) = match given {
        ParamKind::Value(ty) => ("a value of type", ty),
        ParamKind::Buffer { element, .. } => ("an array of", element),
        ParamKind::Local { element } => ("local memory of", element),
    };
    format!("{what} `{ty}` ({} bytes)", ty.size())
}
