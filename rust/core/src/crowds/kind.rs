//! What one crowd has to itself within a simulation: its rules, its clock, and the records of its members.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicI64, Ordering};

use glam::{Vec2, Vec3};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::body::{Body, NONE, NUMBER_BITS};
use super::effects::Effects;
use super::fighting::Front;
use super::gestures::Gestures;
use super::level::Column;
use super::mirroring::Happening;
use super::orders::Errand;
use super::pursuit::Target;
use super::rooms::Room;
use super::rules::Rules;
use super::scales::Scales;
use super::walker::Walker;

pub const MOST_MEMBERS: usize = 1 << NUMBER_BITS;
pub(super) const WHITE: [u8; 4] = [255; 4];

/// How many members have ever been added, to any crowd.
static ADDED: AtomicI64 = AtomicI64::new(0);

/// That count, and the member's number within its crowd. Never 0, and never that of another member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemberId(pub i64);

impl MemberId {
    pub(super) fn new(number: u32) -> Self {
        Self((ADDED.fetch_add(1, Ordering::Relaxed) + 1) << NUMBER_BITS | i64::from(number))
    }

    /// For one that another peer has made, so that none of ours is ever the same.
    pub(super) fn keep_clear_of(self) {
        ADDED.fetch_max(self.serial(), Ordering::Relaxed);
    }

    pub fn of(serial: i64, number: u32) -> Self {
        Self(serial << NUMBER_BITS | i64::from(number))
    }

    pub fn serial(self) -> i64 {
        self.0 >> NUMBER_BITS
    }

    pub fn number(self) -> u32 {
        self.0 as u32 & (MOST_MEMBERS as u32 - 1)
    }
}

/// What a blow is struck at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Victim {
    /// By its key.
    Target(u64),
    /// By the id of its solid.
    Wall(u64),
}

/// Damage that a step has dealt, and that the caller has yet to apply, because the member's health may be a node's.
#[derive(Clone, Copy, Debug)]
pub struct Harm {
    pub member: MemberId,
    pub amount: f32,
    pub flashes: bool,
}

/// Damage that has been applied, and where.
pub type Wound = (MemberId, f32, Vec3);

/// What a tick seldom reads of a member.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Record {
    pub id: MemberId,
    /// When it last struck, on its crowd's clock.
    pub struck_at: f64,
    pub health: f32,
    pub home: Vec2,
    /// The velocity that a script gave it.
    pub manual_velocity: Vec2,
    pub color: [u8; 4],
    pub hurt_at: f32,
    /// Its index among its crowd's, while it has been sent to its `home`.
    pub errand: Option<u8>,
    /// Whether its last blow was at a member.
    pub struck_a_member: bool,
}

/// One that is no member any more, and is drawn until its death animation ends, or as a corpse.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dying {
    pub body: Body,
    pub color: [u8; 4],
    pub scale: f32,
    pub since: f64,
}

#[derive(Debug, Default)]
pub(super) struct Kind {
    /// False for a place in the list that no crowd has.
    pub is_present: bool,
    pub is_paused: bool,
    /// Its members are those of another peer. Then only the length of `free_numbers` means anything.
    pub is_mirror: bool,
    /// Kept only while other peers are told of it.
    pub journal: Option<Vec<Happening>>,
    pub rules: Rules,
    /// By number.
    pub records: Vec<Record>,
    /// By number: where its body is.
    pub indices: Vec<u32>,
    pub free_numbers: Vec<u32>,
    pub scales: Scales,
    pub effects: Effects,
    pub gestures: Gestures,
    pub errands: Vec<Errand>,
    /// The indices of the kinds that it fights.
    pub enemies: Vec<usize>,
    pub front: Option<Box<Front>>,
    /// Each with whether a target draws it in. The others have been shoved.
    pub moving_pickups: IndexMap<MemberId, bool, FxBuildHasher>,
    pub collected: Vec<(u64, MemberId)>,
    pub harms: Vec<Harm>,
    pub wounds: Vec<Wound>,
    pub dying: VecDeque<Dying>,
    pub deaths: Vec<(MemberId, Vec3)>,
    /// The indices of those to draw. The dying follow on from the bodies.
    pub visible: Vec<u32>,
    pub targets: Vec<Target>,
    /// The victim of each blow of the last step, in order.
    pub blows: Vec<Victim>,
    pub now: f64,
    /// As `access_from` last found it.
    pub room_of_targets: Option<Room>,

    // Worked out at the start of each step.
    pub walker: Walker,
    /// The indices of its pursuit, and of its detours in that.
    pub pursuit: Option<usize>,
    pub detours: usize,
    /// The highest levels at which its members decide: as they walk, and while they attack.
    pub slowest_level: u32,
    pub slowest_level_in_attack: u32,
    /// Whether the level has a navmesh that it has to keep to, and none of it is open to it.
    pub is_barred: bool,
}

impl Kind {
    pub fn count(&self) -> usize {
        self.records.len() - self.free_numbers.len()
    }

    #[inline]
    pub fn id_of(&self, body: &Body) -> MemberId {
        self.records[body.number() as usize].id
    }

    #[inline]
    pub fn index_of(&self, id: MemberId) -> Option<usize> {
        let number = id.0 as usize & (MOST_MEMBERS - 1);
        let index = *self.indices.get(number)?;
        (index != NONE && self.records[number].id == id).then_some(index as usize)
    }

    #[inline]
    pub fn column_of(&self, body: &Body) -> Column {
        let scale = self.scales.of(body.number());
        Column {
            at: body.at,
            radius: self.rules.radius * scale,
            bottom: body.y,
            top: body.y + self.rules.height * scale,
        }
    }

    /// For finding ways, which may lead through what they can break, and have to fit nearly all of them.
    pub fn breaking_walker(&self) -> Walker {
        let widest = self.walker.radius * self.scales.ordinary();
        Walker { passes: self.rules.breakable_mask, radius: widest, ..self.walker }
    }

    /// No member has a larger radius.
    #[inline]
    pub fn widest(&self) -> f32 {
        self.rules.radius * self.scales.largest()
    }

    #[inline]
    pub fn speed_of(&self, number: u32) -> f32 {
        self.rules.speed_of(number) * self.effects.pace_of(number)
    }

    /// Forgets all that only some members have, so that the next with this number begins afresh.
    pub fn free_number(&mut self, number: u32) {
        self.scales.set(number, 1.0, 0);
        self.effects.end_all_of(number);
        self.gestures.stop(number);
        self.cancel_order(number);
        self.indices[number as usize] = NONE;
        self.free_numbers.push(number);
    }

    /// Storage is reserved for the whole capacity at once, so that filling up causes no spike.
    pub fn take_number(&mut self) -> u32 {
        if let Some(number) = self.free_numbers.pop() {
            return number;
        }
        grow(&mut self.indices, self.rules.capacity);
        grow(&mut self.free_numbers, self.rules.capacity);
        grow(&mut self.records, self.rules.capacity);
        self.records.push(Record::default());
        self.indices.push(NONE);
        self.records.len() as u32 - 1
    }

    pub fn bytes(&self) -> usize {
        self.records.capacity() * size_of::<Record>()
            + (self.indices.capacity() + self.free_numbers.capacity()) * size_of::<u32>()
            + self.scales.bytes()
            + self.effects.bytes()
    }
}

pub(super) fn grow<T>(list: &mut Vec<T>, total: usize) {
    list.reserve_exact(total.saturating_sub(list.len()));
}
