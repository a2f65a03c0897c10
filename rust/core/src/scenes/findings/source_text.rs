//! An outline from GDScript source text.

use rustc_hash::FxHashSet;

use super::outline::Outline;

/// Godot gives these tokens of their own, so a token file holds no identifier for them.
const KEYWORDS: &str = "and as assert await break breakpoint class class_name const continue elif else enum extends \
    false for func if in is match namespace not null or pass preload return self signal static super trait true var \
    void when while yield INF NAN PI TAU _";

impl Outline {
    pub fn from_source(source: &str) -> Self {
        let mut outline = Self::default();
        let keywords: FxHashSet<_> = KEYWORDS.split(' ').collect();
        let is_in_a_word = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '@';
        let starts_a_name = |letter: char| letter.is_alphabetic() || letter == '_' || letter == '@';
        for line in without_strings_and_comments(source, &mut outline.literals).lines() {
            let words = line
                .split(|letter| !is_in_a_word(letter))
                .filter(|word| word.starts_with(starts_a_name) && !keywords.contains(word));
            outline.push_line(line.starts_with(char::is_whitespace), words.map(str::to_owned).collect());
        }
        outline
    }
}

/// Adds the strings to `literals`.
fn without_strings_and_comments(source: &str, literals: &mut String) -> String {
    let mut code = String::with_capacity(source.len());
    let mut rest = source;
    while let Some(start) = rest.find(['#', '"', '\'']) {
        code.push_str(&rest[..start]);
        code.push(' ');
        rest = &rest[start..];
        rest = match ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote)) {
            Some(quote) => {
                let after = after_string(&rest[quote.len()..], quote);
                literals.push_str(&rest[..rest.len() - after.len()]);
                after
            }
            None => rest.find('\n').map_or("", |end| &rest[end..]),
        };
    }
    code + rest
}

fn after_string<'a>(text: &'a str, quote: &str) -> &'a str {
    let mut letters = text.char_indices();
    while let Some((at, letter)) = letters.next() {
        if letter == '\\' {
            letters.next();
        } else if let Some(rest) = text[at..].strip_prefix(quote) {
            return rest;
        }
    }
    ""
}
