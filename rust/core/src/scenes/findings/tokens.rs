//! An outline from the binary tokens (`.gdc`) that an export holds in place of source text.

use std::collections::BTreeMap;

use super::outline::Outline;

/// An annotation and an identifier.
const NAMING_TOKENS: [u32; 2] = [1, 2];
const IDENTIFIER_MASK: u32 = 0xb6b6_b6b6;
/// A token is its type and its line; a column entry is a token's index and its column.
const PAIR_BYTES: usize = 8;

pub struct TokenFile<'a> {
    /// The bytes before the identifiers: format 100 (Godot 4.3 and 4.4) has one word more than 101.
    counts_bytes: usize,
    /// 0 when `body` is not compressed; else it is Zstandard.
    pub decompressed_size: usize,
    pub body: &'a [u8],
}

impl<'a> TokenFile<'a> {
    /// `None` for a file of another kind or of an unknown format.
    pub fn open(bytes: &'a [u8]) -> Option<Self> {
        let counts_bytes = match word(bytes.strip_prefix(b"GDSC")?, 0)? {
            100 => 20,
            101 => 16,
            _ => return None,
        };
        Some(Self { counts_bytes, decompressed_size: word(bytes, 8)? as usize, body: bytes.get(12..)? })
    }

    /// Reads the decompressed body. Tokens and columns are found from its end, past constants of any size.
    pub fn outline(&self, body: &[u8]) -> Option<Outline> {
        let (identifiers, after_identifiers) = identifiers(body.get(self.counts_bytes..)?, word(body, 0)?)?;
        let (rest, tokens) = split_off_pairs(body, word(body, self.counts_bytes - 4)?)?;
        let (_, columns) = split_off_pairs(rest, word(body, 8)?)?;
        let line_starts: BTreeMap<_, _> = columns
            .chunks(PAIR_BYTES)
            .map(|pair| Some((word(pair, 0)? as usize, word(pair, 4)?)))
            .collect::<Option<_>>()?;

        let mut outline = Outline::default();
        // The constants follow, and then a table of lines that is as long as that of the columns.
        let constants = after_identifiers.len().checked_sub(tokens.len() + 2 * columns.len())?;
        outline.literals = String::from_utf8_lossy(&after_identifiers[..constants]).into_owned();
        let mut indented = false;
        let mut words = Vec::new();
        for (index, token) in tokens.chunks(PAIR_BYTES).enumerate() {
            if let Some(&column) = line_starts.get(&index) {
                outline.push_line(indented, std::mem::take(&mut words));
                indented = column > 1;
            }
            let token = word(token, 0)?;
            if NAMING_TOKENS.contains(&(token & 0x7f)) {
                words.push(identifiers.get((token >> 8) as usize)?.clone());
            }
        }
        outline.push_line(indented, words);
        Some(outline)
    }
}

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn split_off_pairs(bytes: &[u8], count: u32) -> Option<(&[u8], &[u8])> {
    bytes.split_at_checked(bytes.len().checked_sub(count as usize * PAIR_BYTES)?)
}

/// With the bytes after them.
fn identifiers(mut bytes: &[u8], count: u32) -> Option<(Vec<String>, &[u8])> {
    let mut identifiers = Vec::new();
    for _ in 0..count {
        let (letters, rest) = bytes.get(4..)?.split_at_checked(word(bytes, 0)? as usize * 4)?;
        let letters = letters.chunks(4).map(|letter| char::from_u32(word(letter, 0)? ^ IDENTIFIER_MASK));
        identifiers.push(letters.collect::<Option<_>>()?);
        bytes = rest;
    }
    Some((identifiers, bytes))
}
