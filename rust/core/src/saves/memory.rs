//! What is kept of each thing, and of each memory.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::member::MemberExtra;
use super::numbers::{count, optional_count, write_place};

/// In bytes. States are taken apart one at a time, and this bounds what that takes.
pub const LONGEST_STATE: usize = 1 << 20;
/// Of one remembered value.
pub const DEEPEST_VALUE: usize = 32;
/// In a key that was made from a level's file, it stands between that and the path within it.
pub const IN_FILE: char = '#';
/// Starts a step of [`Address::ids`] that is a node's `unique_id`. No node's name can have it.
pub const UNIQUE_ID: char = ':';

/// Names and values in turn, as JSON that the host wrote.
pub type State = Box<RawValue>;
/// Three axes and an origin.
pub type Place = [f32; 12];

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileName {
    pub path: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub uid: String,
}

/// Which entry something came from, in a way that survives reordering the list.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct EntryName {
    /// Empty for a member of a crowd.
    pub scene: FileName,
    /// How many entries before it have the same scene.
    pub order: usize,
    /// For a director that uses its sources' entries: that source's name.
    pub source: String,
}

/// How one thing differs from what its level and its scene say.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// Its path below a streamer, or the `source` of its entry.
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub name: Box<str>,
    /// Its index in the memory's `scenes`.
    #[serde(with = "count")]
    pub scene: usize,
    /// The `order` of its entry.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "optional_count")]
    pub order: Option<usize>,
    /// A streamed child's `unique_id`.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "optional_count")]
    pub id: Option<usize>,
    /// In a save, the seconds since it was killed. In a running game, the game time at which.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub killed: Option<f64>,
    /// Its root's.
    #[serde(default, skip_serializing_if = "Option::is_none", serialize_with = "write_place")]
    pub place: Option<Place>,
    /// For a member of a crowd.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub health: Option<f32>,
    /// The remembered values that the game has changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
    /// Apart, because most records have none of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extra: Option<Box<Extra>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Extra {
    /// Where its `_ready` first ran, if neither `place` nor its level says so.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "write_place")]
    pub home: Option<Place>,
    /// Its root's rotation and scale, where `place` would come apart into others, as with a flipped sprite.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<[f32; 6]>,
    /// Where it counts as being, if its body has moved away from its root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<[f32; 3]>,
    /// Two corners of a box that holds a streamed thing's moving bodies, if one has moved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reach: Option<[[f32; 3]; 2]>,
    /// The bodies inside it that have moved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<PartPose>,
    /// The paths of the authored children that the game has freed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub freed: Vec<String>,
    /// For each path inside it that this record has: the `unique_id`s on the way there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ids: Vec<(String, String)>,
    /// Remembered values that nothing has changed, but that another `_ready` might set otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initial: Option<State>,
    /// A hash of the scripts and exported values that gave `initial`. When a patch changes those, `initial` is void.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stamp: String,
    /// The properties that `add_record` was given, or a member's data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub given: Option<State>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub corpse: bool,
    /// When its `release_after` runs out: in a save in seconds from then, and in a running game as a game time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<f64>,
    /// What the memories inside it know it by.
    #[serde(skip_serializing_if = "Option::is_none", with = "optional_count")]
    pub tag: Option<usize>,
    /// For a member of a crowd.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<MemberExtra>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PartPose {
    pub path: String,
    /// Under its parent. For a top-level node, in the same space as its root's `place`.
    pub place: Place,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<[f32; 6]>,
}

impl Extra {
    pub fn is_empty(&self) -> bool {
        let Self {
            home,
            turn,
            body,
            reach: _,
            parts,
            freed,
            ids: _,
            initial,
            stamp: _,
            given,
            corpse,
            expires,
            tag,
            member,
        } = self;
        let has_a_pose = home.is_some() || turn.is_some() || body.is_some() || !parts.is_empty();
        let has_values = initial.is_some() || given.is_some() || !freed.is_empty();
        !(has_a_pose || has_values || *corpse || expires.is_some() || tag.is_some() || member.is_some())
    }
}

impl Record {
    pub fn says_nothing(&self) -> bool {
        self.killed.is_none()
            && self.place.is_none()
            && self.health.is_none()
            && self.state.is_none()
            && self.extra.as_ref().is_none_or(|extra| extra.is_empty())
    }

    pub fn member(&self) -> Option<&MemberExtra> {
        self.extra.as_ref()?.member.as_ref()
    }

    /// From the world's space to a level's, or back. It leaves `place` alone.
    pub fn transform_member(&mut self, frame: glam::Affine3A) {
        if let Some(member) = self.extra.as_mut().and_then(|extra| extra.member.as_mut()) {
            member.facing = frame.transform_vector3(member.facing.into()).into();
            member.home = frame.transform_point3(member.home.into()).into();
            member.velocity = frame.transform_vector3(member.velocity.into()).into();
        }
    }

    pub fn is_corpse(&self) -> bool {
        self.extra.as_ref().is_some_and(|extra| extra.corpse)
    }

    pub fn extra_mut(&mut self) -> &mut Extra {
        self.extra.get_or_insert_default()
    }

    /// Where it counts as being.
    pub fn position(&self) -> Option<[f32; 3]> {
        let [.., x, y, z] = self.place.unwrap_or_default();
        self.extra.as_ref().and_then(|extra| extra.body).or(self.place.map(|_| [x, y, z]))
    }

    /// From a save's seconds to game times.
    pub fn start_clock(&mut self, now: f64) {
        self.killed = self.killed.map(|age| now - age);
        if let Some(expires) = self.extra.as_mut().and_then(|extra| extra.expires.as_mut()) {
            *expires += now;
        }
    }

    /// From game times to a save's seconds.
    fn stop_clock(&mut self, now: f64) {
        self.killed = self.killed.map(|time| (now - time).max(0.0));
        if let Some(expires) = self.extra.as_mut().and_then(|extra| extra.expires.as_mut()) {
            *expires = (*expires - now).max(0.0);
        }
    }
}

/// One way to say whose a memory is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    /// The memory's own `key`, or else a level's file, [`IN_FILE`] and the owner's path in that level.
    pub key: String,
    /// Of that file.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub uid: String,
    /// The same path with `unique_id`s in place of the names that have one. Empty where none has.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub ids: String,
    /// The file of the nearest scene above that level. For an own `key`, the level's file.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub under: String,
}

impl Address {
    /// `None` for an own `key`, and where the level has no file.
    pub fn file(&self) -> Option<&str> {
        Some(self.key.split_once(IN_FILE)?.0)
    }

    /// For a file that has been moved.
    pub fn set_file(&mut self, path: &str) {
        if let Some((_, within)) = self.key.split_once(IN_FILE) {
            self.key = format!("{path}{IN_FILE}{within}");
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Memory {
    pub key: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub uid: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub ids: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub under: String,
    /// Its address in each scene between its level and its owner, should that scene be loaded as a level itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alone: Vec<Address>,
    /// Tells the copies of one level apart: the name of the copy's root, or a number.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub copy: String,
    /// The path in the level of the streamed or spawned instance that its owner is part of.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub inside: String,
    /// Seconds for which no viewer has been there.
    pub away: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub director: Option<Box<RawValue>>,
    pub scenes: Vec<FileName>,
    pub records: Vec<Record>,
}

impl Memory {
    pub fn address(&self) -> Address {
        Address { key: self.key.clone(), uid: self.uid.clone(), ids: self.ids.clone(), under: self.under.clone() }
    }

    pub fn set_address(&mut self, address: Address) {
        Address { key: self.key, uid: self.uid, ids: self.ids, under: self.under } = address;
    }

    /// For time in which its level was not loaded.
    pub fn pass(&mut self, seconds: f64) {
        self.away += seconds;
        for record in &mut self.records {
            record.start_clock(0.0);
            record.stop_clock(seconds);
        }
    }
}

/// Gathers the records of a running game into a memory.
pub struct MemoryWriter {
    memory: Memory,
    scene_indices: FxHashMap<String, usize>,
    now: f64,
}

impl MemoryWriter {
    pub fn new(now: f64) -> Self {
        Self { memory: Memory::default(), scene_indices: FxHashMap::default(), now }
    }

    pub fn add(&mut self, scene: &FileName, mut record: Record) {
        record.scene = match self.scene_indices.get(&scene.path) {
            Some(index) => *index,
            None => {
                self.scene_indices.insert(scene.path.clone(), self.memory.scenes.len());
                self.memory.scenes.push(scene.clone());
                self.memory.scenes.len() - 1
            }
        };
        record.stop_clock(self.now);
        record.extra.take_if(|extra| extra.is_empty());
        self.memory.records.push(record);
    }

    pub fn add_of_entry(&mut self, entry: &EntryName, record: Record) {
        self.add(&entry.scene, Record { name: entry.source.as_str().into(), order: Some(entry.order), ..record });
    }

    pub fn finish(self) -> Memory {
        self.memory
    }
}
