//! The text of a saved world: writing it, and reading one that may be damaged, hostile or from a newer version.
//!
//! Format 2 only adds to format 1, so the same types read both.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::checks::check_memory;
use super::memory::{DEEPEST_VALUE, Memory};
use super::numbers::count;

const FORMAT: f64 = 2.0;
/// In bytes.
pub const LONGEST_WORLD: usize = 256 << 20;
pub const MOST_RECORDS: usize = 1_000_000;
/// How deeply a record is nested: the world, its list, a memory, its list, and the record.
const RECORD_DEPTH: usize = 5;
/// The objects and lists besides the records: memories, their lists and their scenes.
const MOST_OTHER_PARTS: usize = 1_500_000;
/// A record's `extra`, a state, and a resource inside the deepest value.
const DEPTH_AROUND_A_VALUE: usize = 3;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum WorldError {
    #[error("the text is longer than 256 MiB")]
    TooLong,
    #[error("it has more than 1,000,000 records")]
    TooMany,
    #[error("the text is nested more deeply than any saved world")]
    TooDeep,
    #[error("the text is empty or cut short")]
    Truncated,
    #[error("the text is damaged: {0}")]
    Damaged(String),
    #[error("it has format {0}, and this version reads up to format {FORMAT}. Update SpawnBudget")]
    Newer(f64),
}

#[derive(Serialize, Deserialize)]
struct World<Memories> {
    #[serde(with = "count")]
    format: usize,
    memories: Memories,
}

/// The error is for a world that is too large to be read again. The text comes all the same.
pub fn write_world(memories: &[Memory]) -> (String, Option<WorldError>) {
    let text = serde_json::to_string(&World { format: FORMAT as usize, memories }).unwrap_or_default();
    let problem = if text.len() > LONGEST_WORLD {
        Some(WorldError::TooLong)
    } else if has_too_many_records(memories) {
        Some(WorldError::TooMany)
    } else {
        None
    };
    (text, problem)
}

pub fn read_world(text: &str) -> Result<Vec<Memory>, WorldError> {
    let text = text.trim_start_matches('\u{feff}');
    if text.len() > LONGEST_WORLD {
        return Err(WorldError::TooLong);
    }
    check_shape(text)?;
    let memories = parse(text)?;
    let mut owners = FxHashSet::default();
    for (index, memory) in memories.iter().enumerate() {
        let is_new = owners.insert((&memory.key, &memory.ids, &memory.copy));
        let checked = if is_new { check_memory(memory) } else { Err("its key comes twice".into()) };
        checked.map_err(|cause| WorldError::Damaged(format!("in memory {index}, {cause}")))?;
    }
    if has_too_many_records(&memories) { Err(WorldError::TooMany) } else { Ok(memories) }
}

fn parse(text: &str) -> Result<Vec<Memory>, WorldError> {
    #[derive(Deserialize)]
    struct Header {
        format: f64,
    }

    let error = match serde_json::from_str::<World<Vec<Memory>>>(text) {
        Ok(world) if (1..=FORMAT as usize).contains(&world.format) => return Ok(world.memories),
        Ok(_) => WorldError::Damaged("it has no valid \"format\"".into()),
        Err(error) if error.is_eof() => WorldError::Truncated,
        Err(error) => WorldError::Damaged(error.to_string().chars().take(200).collect()),
    };
    // A newer format may have another shape altogether.
    match serde_json::from_str::<Header>(text) {
        Ok(Header { format }) if format > FORMAT => Err(WorldError::Newer(format)),
        _ => Err(error),
    }
}

fn has_too_many_records(memories: &[Memory]) -> bool {
    memories.iter().map(|it| it.records.len()).sum::<usize>() > MOST_RECORDS
}

/// Counts brackets before anything is built, so that no text can take much more memory than its own length.
fn check_shape(text: &str) -> Result<(), WorldError> {
    let mut bytes = text.bytes();
    let mut depth = 0_usize;
    let mut parts = 0;
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => skip_string(&mut bytes),
            b'[' | b'{' if depth > RECORD_DEPTH + DEEPEST_VALUE + DEPTH_AROUND_A_VALUE => {
                return Err(WorldError::TooDeep);
            }
            b'[' | b'{' if parts > MOST_RECORDS + MOST_OTHER_PARTS => return Err(WorldError::TooMany),
            b'[' | b'{' => {
                if depth < RECORD_DEPTH {
                    parts += 1;
                }
                depth += 1;
            }
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

/// Up to and with its closing quote.
fn skip_string(bytes: &mut impl Iterator<Item = u8>) {
    while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(b'\\') {
        bytes.next();
    }
}
