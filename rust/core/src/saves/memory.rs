//! What one memory holds in a save, and which values are possible there.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::numbers::{count, write_place};
use crate::director::Encounter;

/// In bytes. States are parsed one at a time, and this bounds the memory that parsing takes.
pub const LONGEST_STATE: usize = 1 << 20;
/// How deeply the arrays and dictionaries of one remembered value may be nested.
pub const DEEPEST_VALUE: usize = 32;

/// An instance's remembered properties, as JSON that the extension wrote.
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
    #[serde(with = "count")]
    pub scene: usize,
    /// Seconds since it was killed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub killed: Option<f64>,
    /// Three axes and an origin.
    #[serde(default, skip_serializing_if = "Option::is_none", serialize_with = "write_place")]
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
    /// What `Encounter::save` gave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub director: Option<Box<RawValue>>,
    pub scenes: Vec<FileName>,
    pub records: Vec<Record>,
}

impl Memory {
    /// Its place in `scenes`, where it is added if it is new.
    pub fn scene_index(&mut self, name: &FileName) -> usize {
        if let Some(index) = self.scenes.iter().position(|it| it == name) {
            return index;
        }
        self.scenes.push(name.clone());
        self.scenes.len() - 1
    }

    /// For time in which its level was not loaded.
    pub fn age_by(&mut self, seconds: f64) {
        self.away += seconds;
        for record in &mut self.records {
            if let Some(since_the_kill) = &mut record.killed {
                *since_the_kill += seconds;
            }
        }
    }

    /// The error is the cause, in words for a message.
    pub(super) fn check(&self) -> Result<(), String> {
        if let Some(director) = &self.director {
            Encounter::load(director.get()).map_err(|cause| cause.to_string())?;
        }
        let is_possible = self.away >= 0.0 && self.records.iter().all(|record| self.can_hold(record));
        if is_possible { Ok(()) } else { Err("it has an impossible value".into()) }
    }

    fn can_hold(&self, record: &Record) -> bool {
        record.scene < self.scenes.len()
            && record.killed.is_none_or(|since| since >= 0.0)
            && record.place.is_none_or(|place| place.iter().all(|number| number.is_finite()))
            && record.health.is_none_or(f32::is_finite)
            && record.state.as_ref().is_none_or(is_well_formed)
    }
}

/// Whether it is a list of names and values in turn, as the manual describes them.
fn is_well_formed(state: &State) -> bool {
    if state.get().len() > LONGEST_STATE {
        return false;
    }
    let Ok(list) = serde_json::from_str::<Vec<Value>>(state.get()) else { return false };
    list.chunks(2).all(|pair| matches!(pair, [Value::String(_), value] if is_a_value(value)))
}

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
