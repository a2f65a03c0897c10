//! Tokens from the binary file (`.gdc`) that an export holds in place of source text.

use super::{Lexeme, Token};
use crate::scenes::findings::outline::Outline;

const ANNOTATION: u32 = 1;
const IDENTIFIER: u32 = 2;
const LITERAL: u32 = 3;
/// The kinds of token after those three, in the engine's order. Format 100 lacks `...`.
const SPELLINGS: &str = "< <= > >= == != and or not && || ! & | ~ ^ << >> + - * ** / % \
    = += -= *= **= /= %= <<= >>= &= |= ^= if elif else for while break continue pass return match when \
    as assert await breakpoint class class_name const enum extends func in is namespace preload self signal static \
    super trait var void yield [ ] { } ( ) , ; . .. ... : $ -> _ \n \n \n PI TAU INF NAN";
const IDENTIFIER_MASK: u32 = 0xb6b6_b6b6;
/// In the header of an encoded int or float.
const IS_64_BITS: u32 = 1 << 16;

pub struct TokenFile<'a> {
    /// Format 100, of Godot 4.3 and 4.4. Later ones have 101.
    is_old: bool,
    /// 0 when `body` is not compressed; else it is Zstandard.
    pub decompressed_size: usize,
    pub body: &'a [u8],
}

impl<'a> TokenFile<'a> {
    /// `None` for a file of another kind or of an unknown format.
    pub fn open(bytes: &'a [u8]) -> Option<Self> {
        let mut bytes = Bytes(bytes.strip_prefix(b"GDSC")?);
        let format = bytes.word().filter(|format| matches!(format, 100 | 101))?;
        Some(Self { is_old: format == 100, decompressed_size: bytes.word()? as usize, body: bytes.0 })
    }

    /// Reads the decompressed body.
    pub fn outline(&self, body: &[u8]) -> Option<Outline> {
        Outline::from_tokens(&self.tokens(Bytes(body))?)
    }

    fn tokens(&self, mut bytes: Bytes) -> Option<Vec<Token>> {
        let [identifier_count, constant_count, line_count] = [bytes.word()?, bytes.word()?, bytes.word()?];
        if self.is_old {
            bytes.word()?;
        }
        let token_count = bytes.word()?;
        let identifiers = bytes.list(identifier_count, Bytes::identifier)?;
        let constants = bytes.list(constant_count, Bytes::constant)?;
        let _lines = bytes.list(line_count, Bytes::pair)?;
        let columns = bytes.list(line_count, Bytes::pair)?;
        let spellings: Vec<_> = SPELLINGS.split(' ').filter(|it| !self.is_old || *it != "...").collect();

        let mut tokens = Vec::new();
        for (code, line) in bytes.list(token_count, Bytes::pair)? {
            let index = (code >> 8) as usize;
            let lexeme = match code & 0x7f {
                ANNOTATION => Lexeme::Annotation(identifiers.get(index)?.clone()),
                IDENTIFIER => Lexeme::Word(identifiers.get(index)?.clone()),
                LITERAL => constants.get(index)?.clone(),
                kind => spelled(spellings.get(kind.checked_sub(LITERAL + 1)? as usize)?),
            };
            tokens.push(Token { lexeme, line: line as usize, indent: tokens.is_empty().then_some(0) });
        }
        for (index, column) in columns {
            tokens.get_mut(index as usize)?.indent = Some(column.saturating_sub(1) as usize);
        }
        // The engine ends the last line of some scripts with a token.
        tokens.retain(|token| token.lexeme != Lexeme::Symbol("\n"));
        Some(tokens)
    }
}

fn spelled(spelling: &'static str) -> Lexeme {
    let is_a_word = spelling.starts_with(|letter: char| letter.is_alphabetic() || letter == '_');
    if is_a_word { Lexeme::Word(spelling.into()) } else { Lexeme::Symbol(spelling) }
}

/// What is left to read.
struct Bytes<'a>(&'a [u8]);

impl Bytes<'_> {
    fn take<const COUNT: usize>(&mut self) -> Option<[u8; COUNT]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    fn word(&mut self) -> Option<u32> {
        self.take().map(u32::from_le_bytes)
    }

    fn pair(&mut self) -> Option<(u32, u32)> {
        Some((self.word()?, self.word()?))
    }

    fn list<T>(&mut self, count: u32, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        for _ in 0..count {
            items.push(read(self)?);
        }
        Some(items)
    }

    fn identifier(&mut self) -> Option<String> {
        let length = self.word()?;
        let letters = self.list(length, |bytes| char::from_u32(bytes.word()? ^ IDENTIFIER_MASK))?;
        Some(letters.into_iter().collect())
    }

    /// As `var_to_bytes` writes it. The numbers are those of `Variant.Type`.
    fn constant(&mut self) -> Option<Lexeme> {
        let header = self.word()?;
        Some(match (header & 0xff, header & IS_64_BITS != 0) {
            (0, _) => Lexeme::Word("null".into()),
            (1, _) => Lexeme::Word((self.word()? != 0).to_string()),
            (2, false) => Lexeme::Number(i32::from_le_bytes(self.take()?).into()),
            (2, true) => Lexeme::Number(i64::from_le_bytes(self.take()?) as f64),
            (3, false) => Lexeme::Number(f32::from_le_bytes(self.take()?).into()),
            (3, true) => Lexeme::Number(f64::from_le_bytes(self.take()?)),
            (4 | 21, _) => Lexeme::Text(self.text()?),
            (22, _) => Lexeme::PathText(self.node_path()?),
            _ => return None,
        })
    }

    fn text(&mut self) -> Option<String> {
        let length = self.word()? as usize;
        let (padded, rest) = self.0.split_at_checked(length.checked_next_multiple_of(4)?)?;
        self.0 = rest;
        Some(String::from_utf8_lossy(&padded[..length]).into_owned())
    }

    fn node_path(&mut self) -> Option<String> {
        let [name_count, property_count, flags] = [self.word()? & 0x7fff_ffff, self.word()?, self.word()?];
        let mut path = String::from(if flags & 1 == 0 { "" } else { "/" });
        path += &self.list(name_count, Self::text)?.join("/");
        for property in self.list(property_count, Self::text)? {
            path += &format!(":{property}");
        }
        Some(path)
    }
}
