//! The format strings that a device can print.

/// A `{..}` in a format string, with the text before it.
#[derive(Debug, PartialEq)]
pub struct Placeholder {
    pub before: String,
    /// A name, a position, or nothing for the next argument.
    pub argument: String,
    pub decimals: Option<u8>,
    /// Whether it ends in `?`.
    pub debug: bool,
}

/// The placeholders of `format` and the text after the last, unless one asks for too much.
pub fn parse(format: &str) -> Option<(Vec<Placeholder>, String)> {
    let (mut placeholders, mut text) = (Vec::new(), String::new());
    let mut characters = format.chars().peekable();
    while let Some(character) = characters.next() {
        if !matches!(character, '{' | '}') || characters.next_if_eq(&character).is_some() {
            text.push(character);
            continue;
        }
        let inside: String = characters.by_ref().take_while(|&next| next != '}').collect();
        let (argument, style) = inside.split_once(':').unwrap_or((&inside, ""));
        let decimals = match style.trim_end_matches('?') {
            "" => None,
            precision => Some(precision.strip_prefix('.')?.parse().ok()?),
        };
        let (before, argument) = (std::mem::take(&mut text), argument.trim().to_owned());
        placeholders.push(Placeholder { before, argument, decimals, debug: style.ends_with('?') });
    }
    Some((placeholders, text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_placeholders_among_escaped_braces() {
        let placeholder = |before: &str, argument: &str, decimals| Placeholder {
            before: before.to_owned(),
            argument: argument.to_owned(),
            decimals,
            debug: argument == "0",
        };
        let expected = vec![
            placeholder("{", "", None),
            placeholder("} ", "x", Some(3)),
            placeholder("", "0", None),
        ];
        assert_eq!(parse("{{{}}} {x:.3}{0:?} 5%"), Some((expected, " 5%".to_owned())));
    }

    #[test]
    fn refuses_widths_and_other_styles() {
        for format in ["{:5}", "{:x}", "{:.*}", "{:.300}", "{:+.2}"] {
            assert_eq!(parse(format), None, "{format}");
        }
    }
}
