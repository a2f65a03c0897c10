//! Tokens from GDScript source text.

use super::{Lexeme, Token};
use crate::scenes::findings::outline::Outline;

/// Each comes before those that it starts with.
const SYMBOLS: &str = "**= <<= >>= ... <= >= == != && || << >> ** += -= *= /= %= &= |= ^= .. -> \
    < > ! & | ~ ^ + - * / % = [ ] { } ( ) , ; . : $";
const ESCAPES: [(char, char); 7] =
    [('n', '\n'), ('t', '\t'), ('r', '\r'), ('a', '\x07'), ('b', '\x08'), ('f', '\x0c'), ('v', '\x0b')];
const QUOTES: [&str; 4] = ["\"\"\"", "'''", "\"", "'"];

impl Outline {
    /// `None` for text that is not GDScript as far as this knows it.
    pub fn from_source(source: &str) -> Option<Self> {
        Self::from_tokens(&tokens_of(source)?)
    }
}

fn tokens_of(source: &str) -> Option<Vec<Token>> {
    let mut tokens = Vec::new();
    let mut rest = source.trim_start_matches('\u{feff}');
    let mut line = 1;
    let mut indent = Some(0);
    let mut is_continued = false;
    while let Some(letter) = rest.chars().next() {
        let mut length = letter.len_utf8();
        match letter {
            '\n' => {
                line += 1;
                indent = if is_continued { None } else { Some(0) };
            }
            '\\' => is_continued = true,
            '#' => length = rest.find('\n').unwrap_or(rest.len()),
            _ if letter.is_whitespace() => indent = indent.map(|indent| indent + 1),
            _ => {
                let (lexeme, after) = next_lexeme(rest)?;
                length = rest.len() - after.len();
                tokens.push(Token { lexeme, line, indent: indent.take() });
                line += rest[..length].matches('\n').count();
                is_continued = false;
            }
        }
        rest = &rest[length..];
    }
    Some(tokens)
}

/// With the text after it.
fn next_lexeme(text: &str) -> Option<(Lexeme, &str)> {
    let quoted = text.strip_prefix(['r', '&', '^']).unwrap_or(text);
    if let Some(quote) = QUOTES.into_iter().find(|quote| quoted.starts_with(quote)) {
        let (content, rest) = string(&quoted[quote.len()..], quote, text.starts_with('r'))?;
        return Some((if text.starts_with('^') { Lexeme::PathText(content) } else { Lexeme::Text(content) }, rest));
    }
    if text.strip_prefix('.').unwrap_or(text).starts_with(|letter: char| letter.is_ascii_digit()) {
        return number(text);
    }
    let named = text.strip_prefix('@').unwrap_or(text);
    let is_in_a_word = |it: char| it.is_alphanumeric() || it == '_' || !(it.is_ascii() || it.is_whitespace());
    let rest = named.trim_start_matches(is_in_a_word);
    if rest.len() < named.len() {
        let word = text[..text.len() - rest.len()].to_owned();
        return Some((if text.starts_with('@') { Lexeme::Annotation(word) } else { Lexeme::Word(word) }, rest));
    }
    SYMBOLS.split(' ').find_map(|symbol| Some((Lexeme::Symbol(symbol), text.strip_prefix(symbol)?)))
}

/// `text` starts after the opening quote.
fn string<'a>(text: &'a str, quote: &str, is_raw: bool) -> Option<(String, &'a str)> {
    let mut content = String::new();
    let mut letters = text.chars();
    loop {
        if let Some(rest) = letters.as_str().strip_prefix(quote) {
            return Some((content, rest));
        }
        let letter = letters.next()?;
        if letter != '\\' {
            content.push(letter);
            continue;
        }
        match letters.next()? {
            escaped if is_raw => content.extend(['\\', escaped]),
            '\n' => {}
            kind @ ('u' | 'U') => {
                let digits: String = letters.by_ref().take(if kind == 'u' { 4 } else { 6 }).collect();
                content.extend(u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32));
            }
            escaped => content.push(ESCAPES.iter().find(|(it, _)| *it == escaped).map_or(escaped, |(_, it)| *it)),
        }
    }
}

fn number(text: &str) -> Option<(Lexeme, &str)> {
    let radix = match text.get(..2) {
        Some("0x" | "0X") => Some(16),
        Some("0b" | "0B") => Some(2),
        _ => None,
    };
    let mut before = ' ';
    let rest = text.trim_start_matches(|letter: char| {
        let is_in_exponent = matches!(letter, '+' | '-') && matches!(before, 'e' | 'E');
        before = letter;
        match radix {
            Some(_) => letter.is_ascii_hexdigit() || matches!(letter, '_' | 'x' | 'X'),
            None => letter.is_ascii_digit() || matches!(letter, '_' | '.' | 'e' | 'E') || is_in_exponent,
        }
    });
    let digits = text[..text.len() - rest.len()].replace('_', "");
    let value = match radix {
        Some(radix) => u64::from_str_radix(digits.get(2..)?, radix).ok()? as f64,
        None => digits.parse().ok()?,
    };
    Some((Lexeme::Number(value), rest))
}
