//! What is sent of a crowd. A member that a peer knows is named by its slot, which is a small number.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::numbers::{Number, Point};

/// With no word of it, one is taken to go straight on for so long.
const LONGEST_GUESS: f32 = 3.0;
const FACINGS: f32 = 128.0;

pub(super) type Place = Point<32>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Motion {
    /// From its batch's origin.
    offset: Place,
    velocity: Point<16>,
    /// Seven bits of angle, and one for attacking.
    bearing: u8,
}

/// Where both ends take a member to be.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Guess {
    pub position: Vec3,
    pub velocity: Vec3,
    pub facing: Vec2,
    pub is_attacking: bool,
    /// On the crowd's clock.
    pub time: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp {
    /// Counts the authority's looks at the crowd, which go on while its clock stands.
    pub look: u32,
    pub milliseconds: u64,
    pub origin: Place,
}

/// What differs from what was last said. A new member begins with `plain`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Look {
    pub health: Option<Number>,
    pub color: Option<[u8; 4]>,
    pub scale: Option<Number>,
    pub is_frozen: bool,
    /// The path of its replicated instance, from the crowd.
    pub instance: Option<String>,
    /// Its name, and how many seconds of it have been played.
    pub gesture: Option<(String, Number)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Arrival {
    /// The two halves of its id, and its slot, each less that of the one before.
    pub steps: (i64, i32, i32),
    pub motion: Motion,
    pub look: Option<Look>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Who {
    Slot(u32),
    /// One that the peer has not been told of.
    Stranger(i64, Place),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Event {
    Wound { who: Who, amount: Number, flashes: bool },
    Death(Who),
    Departure(u32),
    Change(u32, Look),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Notice {
    /// With the health of one whose look gives none.
    Arrivals(Stamp, Number, Vec<Arrival>),
    Events(Vec<Event>),
}

/// A loose update. Each slot is given less the one before.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Moves(pub Stamp, pub Vec<(u32, Motion)>);

impl Stamp {
    pub fn time(&self) -> f64 {
        self.milliseconds as f64 / 1000.0
    }
}

impl Motion {
    pub fn of(stamp: &Stamp, position: Vec3, velocity: Vec3, facing: Vec2, is_attacking: bool) -> Self {
        let angle = (facing.to_angle() / TAU * FACINGS).round().rem_euclid(FACINGS) as u8;
        let offset = Place::of(position - stamp.origin.get());
        Self { offset, velocity: Point::of(velocity), bearing: angle << 1 | u8::from(is_attacking) }
    }

    pub fn guess(&self, stamp: &Stamp) -> Guess {
        Guess {
            position: stamp.origin.get() + self.offset.get(),
            velocity: self.velocity.get(),
            facing: Vec2::from_angle(f32::from(self.bearing >> 1) / FACINGS * TAU),
            is_attacking: self.bearing & 1 == 1,
            time: stamp.time(),
        }
    }
}

impl Guess {
    #[inline]
    pub fn at(&self, time: f64) -> Vec3 {
        self.position + self.velocity * ((time - self.time) as f32).clamp(-LONGEST_GUESS, LONGEST_GUESS)
    }
}
