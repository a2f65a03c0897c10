//! What is sent of projectiles and emitters.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::numbers::{Direction, Number, Point};
use crate::Unit;
use crate::patterns::{Muzzle, Sighting};
use crate::projectiles::{Flight, Motion, Table};

/// A peer keeps so many kinds, and the authority reuses their places.
pub const KINDS: usize = 64;
const CURVE_POINTS: usize = 65;
const HUGE: f32 = 1e9;

pub type Place = Point<256>;

/// How both ends know a projectile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Name {
    /// Its id on the authority.
    Id(i64),
    /// For one that the peer has fired itself, from the same pattern.
    Seed(u32),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SentMotion {
    gravity: [Number; 3],
    /// Drag, acceleration, the least and the most speed, and the rate of turn.
    rates: [Number; 5],
    curves: [Vec<Number>; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Goal {
    Member(i64),
    Place(Place),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SentFlight {
    position: Place,
    velocity: Place,
    /// Only for one that stands still.
    heading: Option<Direction>,
    is_reversed: bool,
    /// In milliseconds.
    age: i32,
    lifetime: u32,
    scale: Option<Number>,
    pub color: Option<[Number; 4]>,
    pub frame: Option<u16>,
    /// With its rate of turn.
    pub goal: Option<(Goal, Number)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ShotNotice {
    Kind(u8, SentMotion),
    Fired(i64, u8, SentFlight),
    Changed(Name, SentFlight),
    Hit {
        name: Name,
        centre: Place,
        point: Place,
        normal: Point<63>,
        is_scenery: bool,
    },
    Ended(Name),
    /// All within the radius have ended.
    Bomb(Place, Number),
    TimeScale(Number),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SentMuzzle([Place; 2], [Direction; 2]);

/// How an emitter stood and aimed, from a volley on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cue {
    /// On the pattern's clock, in microseconds: the volley, and the end of its tick.
    pub at: u64,
    pub until: u64,
    pub muzzle: SentMuzzle,
    /// Its position and its velocity.
    pub target: Option<[Place; 2]>,
    /// Nothing moves, so the peer may go on without another.
    pub is_steady: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum EmitterNotice {
    /// `clock` is how far it has come, and `tag` tells its projectiles from those of other plays.
    Start {
        seed: u64,
        tag: u32,
        pattern: String,
        clock: u64,
    },
    Cue(Cue),
    /// It fires nothing from this time on.
    Stop(u64),
    /// Its clock stands at this time until the next cue.
    Pause(u64),
}

pub fn microseconds(seconds: f64) -> u64 {
    (seconds * 1e6).round() as u64
}

/// At most a day, since a peer has to play through all of it.
pub fn seconds(microseconds: u64) -> f64 {
    (microseconds as f64 / 1e6).min(86_400.0)
}

impl SentMotion {
    pub fn of(motion: &Motion) -> Self {
        let points = |table: &Option<Arc<Table>>| {
            let share = |index| index as f32 / (CURVE_POINTS - 1) as f32;
            table
                .iter()
                .flat_map(|table| (0..CURVE_POINTS).map(move |index| Number::of(table.at(share(index)))))
                .collect()
        };
        Self {
            gravity: motion.gravity.to_array().map(Number::of),
            rates: [motion.drag, motion.acceleration, motion.min_speed, motion.max_speed, motion.turn_rate]
                .map(Number::of),
            curves: [&motion.speed_curve, &motion.turn_curve, &motion.scale_curve].map(points),
        }
    }

    pub fn get(&self) -> Motion {
        let [drag, acceleration, min_speed, max_speed, turn_rate] = self.rates.map(|it| it.get().clamp(-HUGE, HUGE));
        let [speed_curve, turn_curve, scale_curve] = self.curves.each_ref().map(|points| {
            let values: Vec<_> = points.iter().map(|point| point.get()).collect();
            (!values.is_empty()).then(|| Arc::new(Table::through(&values)))
        });
        Motion {
            gravity: self.gravity.map(Number::get).into(),
            drag: drag.clamp(-1000.0, 1000.0),
            acceleration,
            min_speed,
            max_speed: if max_speed < HUGE { max_speed } else { f32::INFINITY },
            turn_rate,
            speed_curve,
            turn_curve,
            scale_curve,
        }
    }
}

impl SentFlight {
    pub fn of(flight: &Flight) -> Self {
        let (velocity, is_reversed) = flight.own_velocity();
        let velocity = Place::of(velocity);
        Self {
            position: Place::of(flight.position()),
            velocity,
            heading: (velocity.get().length() < 0.1).then(|| Direction::of(flight.heading())),
            is_reversed,
            age: (flight.age * 1000.0).round() as i32,
            lifetime: (flight.lifetime * 1000.0).round() as u32,
            scale: (flight.scale != 1.0).then(|| Number::of(flight.scale)),
            color: None,
            frame: None,
            goal: None,
        }
    }

    pub fn get(&self) -> Flight {
        let heading = self.heading.unwrap_or_default().get().normalize_or(Vec3::X);
        let mut flight = Flight::new(self.position.get(), self.velocity.get(), heading, self.lifetime as f32 / 1000.0);
        flight.age = self.age as f32 / 1000.0;
        flight.scale = self.scale.map_or(1.0, |scale| scale.get().clamp(0.0, 1e6));
        if self.is_reversed {
            flight.reverse();
        }
        flight
    }
}

impl SentMuzzle {
    pub fn of(muzzle: &Muzzle) -> Self {
        Self([muzzle.position, muzzle.velocity].map(Place::of), [muzzle.forward, muzzle.right].map(Direction::of))
    }
}

impl Cue {
    pub fn muzzle_at(&self, time: f64, dimension: Unit) -> Muzzle {
        let SentMuzzle([position, velocity], [forward, right]) = self.muzzle;
        let (position, velocity) = (position.get() + velocity.get() * self.seconds_until(time), velocity.get());
        Muzzle { position, velocity, ..Muzzle::unturned(dimension).with_axes(forward.get(), right.get()) }
    }

    pub fn target_at(&self, time: f64) -> Option<Sighting> {
        let [position, velocity] = self.target?.map(Place::get);
        Some(Sighting { position: position + velocity * self.seconds_until(time), velocity })
    }

    /// It holds only for its own tick.
    fn seconds_until(&self, time: f64) -> f32 {
        (time.min(seconds(self.until)) - seconds(self.at)).max(0.0) as f32
    }
}
