//! The saved world: what each memory holds, as versioned JSON.
//!
//! Every number is read as a float and every remembered value is text, so a save may pass through Godot's own JSON.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::director::Encounter;

const FORMAT: f64 = 1.0;
/// In bytes.
pub const LONGEST_WORLD: usize = 256 << 20;
pub const MOST_RECORDS: usize = 1_000_000;
/// In bytes. States are taken apart one at a time, and this bounds what that takes.
pub const LONGEST_STATE: usize = 1 << 20;
/// Of one remembered value.
pub const DEEPEST_VALUE: usize = 32;
/// The world, its list, a memory, its list, and a record.
const RECORD_DEPTH: usize = 5;
/// Besides the records: memories, their lists and their scenes.
const MOST_OTHER_PARTS: usize = 500_000;

/// An instance's remembered properties, as JSON that the host wrote.
pub type State = Box<RawValue>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileName {
    pub path: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub uid: String,
}

/// One instance that is away or was killed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// Its path below a streamer, or its entry's place in the list.
    pub name: Box<str>,
    /// Its place in the memory's `scenes`.
    #[serde(with = "whole")]
    pub scene: usize,
    /// Seconds since it was killed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub killed: Option<f64>,
    /// Three axes and an origin.
    #[serde(default, skip_serializing_if = "Option::is_none", serialize_with = "shortest")]
    pub place: Option<[f32; 12]>,
    /// For a member of a crowd.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub health: Option<f32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Memory {
    pub key: String,
    /// Of the level's file, where the key starts with that.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub uid: String,
    /// Seconds for which no viewer has been there.
    pub away: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub director: Option<Box<RawValue>>,
    pub scenes: Vec<FileName>,
    pub records: Vec<Record>,
}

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
    #[serde(with = "whole")]
    format: usize,
    memories: Memories,
}

impl Memory {
    /// Its place in `scenes`, where it is added if it is new.
    pub fn scene_index(&mut self, name: &FileName) -> usize {
        let known = self.scenes.iter().position(|it| it == name);
        known.unwrap_or_else(|| (self.scenes.len(), self.scenes.push(name.clone())).0)
    }

    /// For time in which its level was not loaded.
    pub fn pass(&mut self, seconds: f64) {
        self.away += seconds;
        self.records.iter_mut().filter_map(|record| record.killed.as_mut()).for_each(|since| *since += seconds);
    }

    fn check(&self) -> Result<(), String> {
        let is_possible = |it: &Record| {
            it.scene < self.scenes.len()
                && it.killed.is_none_or(|since| since >= 0.0)
                && it.place.iter().flatten().chain(&it.health).all(|number| number.is_finite())
                && it.state.as_ref().is_none_or(is_well_formed)
        };
        self.director
            .iter()
            .try_for_each(|it| Encounter::load(it.get()).map(drop))
            .map_err(|cause| cause.to_string())?;
        (self.away >= 0.0 && self.records.iter().all(is_possible))
            .then_some(())
            .ok_or("it has an impossible value".into())
    }
}

/// Names and values in turn, as the manual describes them.
fn is_well_formed(state: &State) -> bool {
    fn is_a_value(json: &Value) -> bool {
        match json {
            Value::Null | Value::Bool(_) => true,
            Value::String(text) => match text.split_once(':') {
                Some(("i", digits)) => digits.parse::<i64>().is_ok(),
                Some(("f", digits)) => digits.parse::<f64>().is_ok(),
                Some(("s", _)) => true,
                Some((_, base64)) => base64.bytes().all(|it| it.is_ascii_alphanumeric() || b"+/=".contains(&it)),
                None => false,
            },
            Value::Array(items) => match (items.first().and_then(Value::as_str), &items[..]) {
                (Some("Array"), [_, _, items @ ..]) => items.iter().all(is_a_value),
                (Some("Dictionary"), [_, _, _, items @ ..]) => items.len() % 2 == 0 && items.iter().all(is_a_value),
                (Some("Resource"), [_, path, uid]) => path.is_string() && uid.is_string(),
                _ => false,
            },
            _ => false,
        }
    }
    let list = Some(state.get()).filter(|it| it.len() <= LONGEST_STATE).map(serde_json::from_str::<Vec<Value>>);
    let is_a_pair = |pair: &[Value]| matches!(pair, [Value::String(_), value] if is_a_value(value));
    list.is_some_and(|list| list.is_ok_and(|list| list.chunks(2).all(is_a_pair)))
}

/// The error is for a world that is too large to be read again. The text comes all the same.
pub fn write_world(memories: &[Memory]) -> (String, Option<WorldError>) {
    let text = serde_json::to_string(&World { format: FORMAT as usize, memories }).unwrap_or_default();
    let problem = (text.len() > LONGEST_WORLD).then_some(WorldError::TooLong);
    (text, problem.or(has_too_many(memories).then_some(WorldError::TooMany)))
}

pub fn read_world(text: &str) -> Result<Vec<Memory>, WorldError> {
    #[derive(Deserialize)]
    struct Header {
        format: f64,
    }
    let text =
        Some(text.trim_start_matches('\u{feff}')).filter(|it| it.len() <= LONGEST_WORLD).ok_or(WorldError::TooLong)?;
    check_shape(text)?;
    let memories = match serde_json::from_str::<World<Vec<Memory>>>(text) {
        Ok(world) if world.format == FORMAT as usize => world.memories,
        failed => {
            // A newer format may have another shape altogether.
            return Err(match (serde_json::from_str::<Header>(text), failed) {
                (Ok(Header { format }), _) if format > FORMAT => WorldError::Newer(format),
                (_, Err(error)) if error.is_eof() => WorldError::Truncated,
                (_, Err(error)) => WorldError::Damaged(error.to_string().chars().take(200).collect()),
                (_, Ok(_)) => WorldError::Damaged("it has no valid \"format\"".into()),
            });
        }
    };
    let mut keys = rustc_hash::FxHashSet::default();
    for (index, memory) in memories.iter().enumerate() {
        let checked = if keys.insert(&memory.key) { memory.check() } else { Err("its key comes twice".into()) };
        checked.map_err(|cause| WorldError::Damaged(format!("in memory {index}, {cause}")))?;
    }
    if has_too_many(&memories) { Err(WorldError::TooMany) } else { Ok(memories) }
}

fn has_too_many(memories: &[Memory]) -> bool {
    memories.iter().map(|it| it.records.len()).sum::<usize>() > MOST_RECORDS
}

/// Before anything is built, so that no text can take much more memory than its own length.
fn check_shape(text: &str) -> Result<(), WorldError> {
    let (mut bytes, mut depth, mut parts) = (text.bytes(), 0_usize, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => {
                while bytes.find(|it| matches!(it, b'"' | b'\\')) == Some(b'\\') {
                    bytes.next();
                }
            }
            b'[' | b'{' if depth > RECORD_DEPTH + DEEPEST_VALUE + 2 => return Err(WorldError::TooDeep),
            b'[' | b'{' if parts > MOST_RECORDS + MOST_OTHER_PARTS => return Err(WorldError::TooMany),
            b'[' | b'{' => (depth, parts) = (depth + 1, parts + usize::from(depth < RECORD_DEPTH)),
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

/// Most of a place's numbers are 0 or 1, which are quicker to write and to read without a fraction.
fn shortest<S: serde::Serializer>(place: &Option<[f32; 12]>, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Number {
        Whole(i32),
        Other(f32),
    }
    let number = |it: &f32| if *it as i32 as f32 == *it { Number::Whole(*it as i32) } else { Number::Other(*it) };
    serializer.collect_seq(place.iter().flatten().map(number))
}

/// A count that may have been written as 1.0.
mod whole {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(count: &usize, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(*count as u64)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
        let number = f64::deserialize(deserializer)?;
        (number as usize as f64 == number)
            .then_some(number as usize)
            .ok_or_else(|| serde::de::Error::custom("expected a count"))
    }
}
