//! What is sent of a streamer: how each thing differs from its level.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::numbers::Number;
use super::sender::Sender;
use crate::saves::{PartPose, Record};

pub type SentPlace = [Number; 12];

/// The default is a thing as its level has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub is_gone: bool,
    pub is_corpse: bool,
    place: Option<SentPlace>,
    parts: Vec<(String, SentPlace)>,
    freed: Vec<String>,
    pub dropped: Option<Rc<Dropped>>,
}

/// An item that no level has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dropped {
    pub scene: String,
    pub home: SentPlace,
    /// Its properties, as the engine writes values that are no objects.
    pub given: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ThingNotice {
    Thing(String, Box<Difference>),
    /// The authority acts on the `Presence` of that edition.
    Heard(u32),
}

/// From a peer: the things with a MultiplayerSynchronizer that it has a node for, each by `hash_of` its name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Presence {
    pub edition: u32,
    pub things: Vec<[u8; 4]>,
}

/// All that differs or ever has, in the order of the last changes. A peer is one place in that order.
#[derive(Default)]
pub struct Changes {
    by_name: FxHashMap<Rc<str>, (u64, Difference)>,
    in_order: BTreeMap<u64, Rc<str>>,
    last: u64,
}

pub fn hash_of(name: &str) -> [u8; 4] {
    crc32fast::hash(name.as_bytes()).to_le_bytes()
}

impl Difference {
    pub fn gone() -> Self {
        Self { is_gone: true, ..Self::default() }
    }

    pub fn with_dropped(self, dropped: Option<Rc<Dropped>>) -> Self {
        Self { dropped, ..self }
    }

    pub fn of(record: Option<&Record>) -> Self {
        let Some(record) = record else { return Self::default() };
        if record.killed.is_some() {
            return Self::gone();
        }
        let extra = record.extra.as_deref();
        let parts =
            extra.iter().flat_map(|extra| &extra.parts).map(|part| (part.path.clone(), part.place.map(Number::of)));
        Self {
            is_gone: false,
            is_corpse: record.is_corpse(),
            place: record.place.map(|place| place.map(Number::of)),
            parts: parts.collect(),
            freed: extra.map(|extra| extra.freed.clone()).unwrap_or_default(),
            dropped: None,
        }
    }

    /// `None` for one that is as its level has it. It leaves out what leads out of the thing, or is out of reach.
    pub fn record(&self) -> Option<Record> {
        let is_inside =
            |path: &str| !path.contains([':', '%']) && path.split('/').all(|step| !matches!(step, "" | "." | ".."));
        let mut record =
            Record { killed: self.is_gone.then_some(0.0), place: self.place.and_then(place_from), ..Record::default() };
        let parts = self.parts.iter().filter(|(path, _)| is_inside(path));
        let extra = record.extra_mut();
        extra.parts = parts
            .filter_map(|(path, place)| Some(PartPose { path: path.clone(), place: place_from(*place)?, turn: None }))
            .collect();
        extra.freed = self.freed.iter().filter(|path| is_inside(path)).cloned().collect();
        extra.corpse = self.is_corpse;
        (!record.says_nothing()).then_some(record)
    }

    /// A body at rest trembles, and that is not worth a word.
    fn is_like(&self, other: &Self) -> bool {
        let is_near =
            |one: &SentPlace, other: &SentPlace| one.iter().zip(other).all(|(a, b)| (a.get() - b.get()).abs() < 2e-3);
        let are_parts_near =
            self.parts.iter().zip(&other.parts).all(|(one, other)| one.0 == other.0 && is_near(&one.1, &other.1));
        (self.is_gone, self.is_corpse, &self.freed, &self.dropped)
            == (other.is_gone, other.is_corpse, &other.freed, &other.dropped)
            && self.place.zip(other.place).map_or(self.place == other.place, |(one, other)| is_near(&one, &other))
            && self.parts.len() == other.parts.len()
            && are_parts_near
    }
}

/// `None` for one that is flat, or further out than physics allows.
pub fn place_from(sent: SentPlace) -> Option<[f32; 12]> {
    let place = sent.map(Number::get);
    let is_sound =
        place.iter().all(|number| number.abs() < 1e9) && glam::Affine3A::from_cols_array(&place).inverse().is_finite();
    is_sound.then_some(place)
}

impl Changes {
    pub fn of(&self, name: &str) -> Option<&Difference> {
        self.by_name.get(name).map(|(_, difference)| difference)
    }

    pub fn set(&mut self, name: &Rc<str>, difference: Difference) {
        if self.of(name).unwrap_or(&Difference::default()).is_like(&difference) {
            return;
        }
        self.last += 1;
        if let Some((before, _)) = self.by_name.insert(name.clone(), (self.last, difference)) {
            self.in_order.remove(&before);
        }
        self.in_order.insert(self.last, name.clone());
    }

    /// As far as there is room. `sent` is the peer's place in the order.
    pub fn write(&self, sent: &mut u64, sender: &mut Sender) {
        for (change, name) in self.in_order.range(*sent + 1..) {
            let (1.., Some(difference)) = (sender.room(), self.of(name)) else { return };
            let notice = ThingNotice::Thing(name.to_string(), difference.clone().into());
            if super::encode(&notice).len() <= super::sender::LONGEST_NOTICE {
                sender.push(&notice);
            }
            *sent = *change;
        }
    }
}
