//! Turns the user's text into pieces of C that can only ever be text.

/// Identifiers are kept short, since some drivers use them as file names.
const LONGEST_NAME: usize = 48;

/// `prefix`, then each run of ASCII letters and digits in `name` after an underscore.
pub(super) fn identifier(prefix: &str, name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut identifier = words.fold(prefix.to_owned(), |so_far, word| so_far + "_" + word);
    identifier.truncate(prefix.len() + LONGEST_NAME);
    identifier
}

/// A byte as it is written inside a string literal.
pub(super) fn escaped(byte: u8) -> String {
    match byte {
        b'\n' => "\\n".into(),
        // A real NUL would end a format before its conversions.
        0 => "\\\\0".into(),
        // Two question marks would start a trigraph.
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    }
}

/// The items with a comma between each two.
pub(super) fn commas(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_keep_only_letters_and_digits() {
        assert_eq!(identifier("p0", "sum::<f32>(){} /* é */"), "p0_sum_f32");
        assert_eq!(identifier("p1", ""), "p1");
        assert_eq!(identifier("k", &"a".repeat(500)).len(), 1 + LONGEST_NAME);
    }

    #[test]
    fn printed_text_stays_inside_its_string() {
        let literal: String = "\"); ??/\\\n\0é1".bytes().map(escaped).collect();
        assert_eq!(literal, r#"\"); \?\?/\\\n\\0\303\2511"#);
    }
}
