//! Projectiles and emitters in co-op.
//!
//! On the authority a set keeps a journal, from which `telling.rs` chooses for each peer. There `replicas.rs` fires
//! copies, which fly by themselves and hit nothing. An emitter is not sent its projectiles: `cueing.rs` sends how it
//! stood and aimed, and `playback.rs` plays the same pattern from the same seed.

mod cueing;
mod playback;
mod replicas;
mod telling;

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

use glam::Vec3;
use spawn_budget_core::projectiles::{Details, Flight, ProjectileId, WHITE};
use spawn_budget_core::wire::shots::{Goal, Name, Place, SentFlight, ShotNotice};
use spawn_budget_core::wire::{Number, Point};

use super::homing::Target;
use super::node::Kind;
use super::set::{Extra, Projectile, ProjectileSet};
use crate::engine::StateCell;
use crate::sharing::Role;
use crate::space::Contact;

pub use cueing::Cueing;
pub use playback::{Next, Passage, Playback, loaded_resource};

/// A peer that joins plays the last seconds of each pattern again, and needs to know which of those have ended.
const MOST_RECENT_ENDS: usize = 1024;
/// A bomb that takes more is sent as its radius.
const MOST_NAMED_BY_A_BOMB: usize = 128;

#[derive(Default)]
pub struct SetSharing {
    pub role: Cell<Role>,
    /// On a peer: how fast the authority's time goes for them, with its pause and its `Engine.time_scale`.
    pub time_scale: Cell<Option<f64>>,
    journal: StateCell<Vec<Entry>>,
    /// The journal of this tick, as the views read it.
    gathered: StateCell<Vec<Entry>>,
    gathered_time_scale: Cell<Option<f64>>,
    recent_ends: StateCell<VecDeque<Name>>,
}

enum Entry {
    /// With its position, and the way that it has before it if it flies straight.
    Fired {
        id: ProjectileId,
        kind: Rc<Kind>,
        flight: SentFlight,
        way: [Vec3; 2],
    },
    /// Of the projectile with that name, at that place.
    About(Name, Vec3, ShotNotice),
    ForAll(ShotNotice),
}

pub fn name_of(id: ProjectileId, kind: &Kind, seed: u64) -> Name {
    kind.traits.play_tag.map_or(Name::Id(id.0), |tag| Name::Seed(seed as u32 ^ tag))
}

fn as_sent(flight: &Flight, kind: &Kind, details: &Details<Extra>) -> SentFlight {
    let homing = details.extra.as_ref().map(|extra| extra.homing).unwrap_or_default();
    let goal = homing.target.map(|target| match target {
        Target::Member(member) => Goal::Member(member),
        _ => Goal::Place(Place::of(homing.last_aim)),
    });
    let mut sent = SentFlight::of(flight);
    sent.color = (details.color != WHITE).then(|| details.color.map(Number::of));
    sent.frame = details.frame;
    sent.goal = goal.zip(Some(Number::of(homing.turn_rate.unwrap_or(kind.traits.combat.homing_rate))));
    sent
}

impl ProjectileSet {
    #[inline]
    pub fn is_shared_from_here(&self) -> bool {
        self.sharing.role.get() == Role::Authority
    }

    /// Call it as they are about to fly for the first time, by when a script has set them up.
    pub(super) fn note_new_ones(&self, first: ProjectileId) {
        if !self.is_shared_from_here() {
            return;
        }
        let mut journal = self.sharing.journal.borrow_mut();
        for Projectile { id, flight, kind, details } in self.store.borrow_mut().iter_from(first) {
            if kind.traits.play_tag.is_none() {
                details.is_changed = false;
                let way = [flight.position(), flight.velocity(&kind.motion) * flight.lifetime.min(60.0)];
                journal.push(Entry::Fired { id, kind: kind.clone(), flight: as_sent(flight, kind, details), way });
            }
        }
    }

    pub(super) fn note_hit(&self, projectile: &Projectile, contact: &Contact, normal: Vec3) {
        if self.is_shared_from_here() {
            let name = name_of(projectile.id, projectile.kind, projectile.details.seed);
            let [centre, point] = [contact.centre, contact.point].map(Place::of);
            let hit =
                ShotNotice::Hit { name, centre, point, normal: Point::of(normal), is_scenery: contact.is_scenery };
            self.sharing.journal.borrow_mut().push(Entry::About(name, contact.point, hit));
        }
    }

    /// For one that a peer cannot tell will end.
    pub(super) fn note_end(&self, name: Name, position: Vec3) {
        self.sharing.journal.borrow_mut().push(Entry::About(name, position, ShotNotice::Ended(name)));
        if let Name::Seed(_) = name {
            let mut recent = self.sharing.recent_ends.borrow_mut();
            recent.push_back(name);
            if recent.len() > MOST_RECENT_ENDS {
                recent.pop_front();
            }
        }
    }

    /// Call it before those within the radius are removed.
    pub(super) fn note_bomb(&self, centre: Vec3, radius: f32) {
        if !self.is_shared_from_here() {
            return;
        }
        let mut ending = Vec::new();
        for Projectile { id, flight, kind, details } in self.store.borrow_mut().iter() {
            if flight.position().distance(centre) <= radius && ending.len() <= MOST_NAMED_BY_A_BOMB {
                ending.push((name_of(id, kind, details.seed), flight.position()));
            }
        }
        if ending.len() <= MOST_NAMED_BY_A_BOMB && radius.is_finite() {
            for (name, position) in ending {
                self.note_end(name, position);
            }
        } else {
            self.sharing
                .journal
                .borrow_mut()
                .push(Entry::ForAll(ShotNotice::Bomb(Place::of(centre), Number::of(radius))));
        }
    }
}
