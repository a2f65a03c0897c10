//! An encounter as versioned JSON.

use std::collections::BTreeMap;

use rand::SeedableRng;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::encounter::Encounter;
use super::pacing::Pacing;
use super::roster::{EntryKey, Row};
use crate::Random;
use crate::population::MOST_INSTANCES;
use crate::saves::{EntryName, FileName};

const FORMAT: f64 = 3.0;
/// So that every save fits the limit below, even after another program has indented it.
const MOST_ROWS: usize = 300;
/// Rows have names until those take this many bytes. The others go by their position.
const MOST_BYTES_OF_NAMES: usize = 12_000;
/// What a name takes besides its texts.
const BYTES_AROUND_A_NAME: usize = 100;
/// In bytes. A real save has about 300, and 180 more for each entry.
pub const LONGEST_SAVE: usize = 65_536;
/// The largest whole number that survives a JSON parser that knows only floats, as Godot's does.
const MOST_KILLS: f64 = 9e15;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum LoadError {
    #[error("the text is longer than {LONGEST_SAVE} bytes, so it is no saved encounter")]
    TooLong,
    #[error("the text is empty or cut short")]
    Truncated,
    #[error("the text is damaged: {0}")]
    Damaged(String),
    #[error("it has format {0}, and this version reads up to format {FORMAT}. Update SpawnBudget")]
    Newer(f64),
}

/// Counts are floats and the generator is text, so a save may pass through a game's own JSON unharmed.
#[derive(Serialize, Deserialize)]
struct Saved {
    format: f64,
    /// False until it is first triggered, stopped or reset.
    begun: bool,
    running: bool,
    exhausted: bool,
    cleared: bool,
    elapsed: f64,
    killed: f64,
    owed: f64,
    /// How many of the owed were alive. A save without it counts them all.
    #[serde(default)]
    alive: Option<f64>,
    fraction: f64,
    pacing: Pacing,
    random: String,
    delay: f64,
    turn: f64,
    waves: f64,
    entries: Vec<SavedRow>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    full_since: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct SavedRow {
    list: f64,
    entry: f64,
    ordered: f64,
    owed: f64,
    alive: f64,
    adopted: f64,
    /// With the next two, its entry's name. Format 2 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    scene: Option<FileName>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    order: Option<f64>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    source: String,
}

impl SavedRow {
    fn of(key: EntryKey, row: &Row, name: Option<&EntryName>) -> Self {
        Self {
            list: saved_count(key.list),
            entry: saved_count(key.entry),
            ordered: saved_count(row.ordered),
            owed: saved_count(row.owed + row.waiting + row.alive),
            alive: saved_count(row.returning + row.alive),
            adopted: saved_count(row.adopted + row.adopted_owed),
            scene: name.map(|name| name.scene.clone()),
            order: name.map(|name| saved_count(name.order)),
            source: name.map(|name| name.source.clone()).unwrap_or_default(),
        }
    }

    fn name(&self) -> Option<(EntryKey, EntryName)> {
        let name = EntryName { scene: self.scene.clone()?, order: self.order? as usize, source: self.source.clone() };
        Some((self.read()?.0, name))
    }

    fn read(&self) -> Option<(EntryKey, Row)> {
        let all = [self.list, self.entry, self.ordered, self.owed, self.alive, self.adopted];
        let [list, entry, ordered, owed, returning, adopted_owed] = all.map(|count| count as usize);
        // Godot cuts a text short at a zero, and complains.
        let has_a_zero = self.scene.as_ref().is_some_and(|it| it.path.contains('\0') || it.uid.contains('\0'))
            || self.source.contains('\0');
        if !all.into_iter().chain(self.order).all(is_instance_count) || returning > owed || has_a_zero {
            return None;
        }
        Some((EntryKey { list, entry }, Row { ordered, owed, returning, adopted_owed, ..Row::default() }))
    }
}

/// No count of instances is saved as more than there can be.
fn saved_count(count: usize) -> f64 {
    count.min(MOST_INSTANCES) as f64
}

fn is_instance_count(value: f64) -> bool {
    is_count(value, MOST_INSTANCES as f64)
}

fn is_count(value: f64, most: f64) -> bool {
    (0.0..=most).contains(&value) && value.fract() == 0.0
}

/// Format 1 knew no entries and no delay. Its owed are drawn anew.
fn migrate_from_1(mut json: Value) -> Value {
    for (key, value) in [("delay", json!(0)), ("turn", json!(0)), ("waves", json!(1)), ("entries", json!([]))] {
        json[key] = value;
    }
    json
}

impl Encounter {
    /// What is alive or waiting is saved as owed.
    pub fn save(&self, begun: bool) -> String {
        let saved = Saved {
            format: FORMAT,
            begun,
            running: self.running,
            exhausted: self.exhausted,
            cleared: self.cleared,
            elapsed: self.elapsed,
            killed: self.killed as f64,
            owed: saved_count(self.batch + self.owed + self.pending + self.live),
            alive: Some(saved_count(self.live + self.returning)),
            fraction: self.fraction,
            pacing: self.pacing,
            random: generator_to_hex(&self.random),
            delay: self.delay,
            turn: (self.turn % MOST_INSTANCES) as f64,
            waves: saved_count(self.roster.waves),
            entries: self.saved_rows(),
            full_since: self.full_since,
        };
        serde_json::to_string(&saved).unwrap_or_default()
    }

    fn saved_rows(&self) -> Vec<SavedRow> {
        let mut rows = Vec::new();
        let mut bytes_of_names = 0;
        for (key, row) in self.roster.rows.iter().filter(|(_, row)| **row != Row::default()).take(MOST_ROWS) {
            let name = self.name_of(*key);
            if let Some(EntryName { scene, source, .. }) = name {
                bytes_of_names += scene.path.len() + scene.uid.len() + source.len() + BYTES_AROUND_A_NAME;
            }
            rows.push(SavedRow::of(*key, row, if bytes_of_names <= MOST_BYTES_OF_NAMES { name } else { None }));
        }
        rows
    }

    /// The encounter, and whether it had begun.
    pub fn load(text: &str) -> Result<(Self, bool), LoadError> {
        if text.len() > LONGEST_SAVE {
            return Err(LoadError::TooLong);
        }
        let damaged = |error: serde_json::Error| {
            if error.is_eof() { LoadError::Truncated } else { LoadError::Damaged(error.to_string()) }
        };
        let json: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(damaged)?;
        match json["format"].as_f64() {
            Some(1.0) => serde_json::from_value::<Saved>(migrate_from_1(json)).map_err(damaged)?.into_encounter(),
            Some(2.0 | FORMAT) => serde_json::from_value::<Saved>(json).map_err(damaged)?.into_encounter(),
            Some(newer) if newer > FORMAT => Err(LoadError::Newer(newer)),
            _ => Err(LoadError::Damaged("it has no valid \"format\"".into())),
        }
    }
}

impl Saved {
    fn into_encounter(self) -> Result<(Encounter, bool), LoadError> {
        let rows: Option<BTreeMap<_, _>> = self.entries.iter().map(SavedRow::read).collect();
        let owed_in_rows: f64 = self.entries.iter().map(|row| row.owed).sum();
        let checks = [
            ("elapsed", self.elapsed >= 0.0),
            ("killed", is_count(self.killed, MOST_KILLS)),
            ("owed", is_instance_count(self.owed)),
            ("alive", self.alive.is_none_or(is_instance_count)),
            ("fraction", (0.0..=1.0).contains(&self.fraction)),
            ("intensity", (0.0..=1.0).contains(&self.pacing.intensity)),
            ("seconds_in_phase", self.pacing.seconds_in_phase >= 0.0),
            ("duration", self.pacing.duration >= 0.0),
            ("delay", self.delay >= 0.0),
            ("turn", is_instance_count(self.turn)),
            ("waves", is_instance_count(self.waves)),
            ("entries", rows.is_some() && owed_in_rows.min(MOST_INSTANCES as f64) <= self.owed),
            ("cleared", !(self.cleared && self.running)),
        ];
        let impossible = |field: &str| LoadError::Damaged(format!("\"{field}\" has an impossible value"));
        if let Some((field, _)) = checks.into_iter().find(|(_, is_possible)| !is_possible) {
            return Err(impossible(field));
        }
        let random = generator_from_hex(&self.random).ok_or_else(|| impossible("random"))?;
        let mut encounter = Encounter::new(random);
        encounter.running = self.running;
        encounter.exhausted = self.exhausted;
        encounter.cleared = self.cleared;
        encounter.elapsed = self.elapsed;
        encounter.killed = self.killed as usize;
        encounter.owed = self.owed as usize;
        encounter.returning = self.alive.unwrap_or(self.owed).min(self.owed) as usize;
        encounter.fraction = self.fraction;
        encounter.pacing = self.pacing;
        encounter.delay = self.delay;
        encounter.full_since = self.full_since;
        encounter.turn = self.turn as usize;
        encounter.roster.rows = rows.unwrap_or_default();
        encounter.roster.names = self.entries.iter().filter_map(SavedRow::name).collect();
        encounter.roster.waves = self.waves as usize;
        Ok((encounter, self.begun))
    }
}

/// The generator shows its state only through serde, as the words of its field `s`. Their bytes are also its seed.
fn generator_to_hex(random: &Random) -> String {
    let json = serde_json::to_value(random).unwrap_or_default();
    let words = json["s"].as_array().into_iter().flatten().filter_map(Value::as_u64);
    words.flat_map(u64::to_le_bytes).map(|byte| format!("{byte:02x}")).collect()
}

fn generator_from_hex(hex: &str) -> Option<Random> {
    let byte = |at: usize| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
    let bytes: Vec<_> = (0..hex.len()).step_by(2).map(byte).collect::<Option<_>>()?;
    Some(Random::from_seed(bytes.try_into().ok()?))
}
