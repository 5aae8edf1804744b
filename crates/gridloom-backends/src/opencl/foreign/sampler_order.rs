//! Finds the order of samplers on which rusticl's compiler aborts the process.

/// Whether a kernel with a `sampler_t` parameter follows a use of a constant sampler.
pub fn has_parameter_after_constant(code: &str) -> bool {
    let tokens = tokens(code);
    let mut constants = Vec::new();
    let (mut is_used, mut in_signature) = (false, false);
    for window in tokens.windows(3) {
        match *window {
            ["sampler_t", name, "="] => constants.push(name),
            ["sampler_t", ..] if is_used && in_signature => return true,
            ["kernel" | "__kernel", ..] => in_signature = true,
            ["{" | ";", ..] => in_signature = false,
            [name, next, _] if next != "=" => is_used |= constants.contains(&name),
            _ => {}
        }
    }
    false
}

/// The words and the punctuation of C, without its comments.
fn tokens(mut code: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = code.chars().next() {
        let after = |end: &str| code[2..].split_once(end).map_or("", |(_, rest)| rest);
        let word = code.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(code.len());
        let (token, rest) = match code.get(..2) {
            Some("//") => ("", after("\n")),
            Some("/*") => ("", after("*/")),
            _ => code.split_at(word.max(first.len_utf8())),
        };
        tokens.extend((!token.trim().is_empty()).then_some(token));
        code = rest;
    }
    tokens
}
