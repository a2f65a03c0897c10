//! The authority's projectiles on another peer. They fly by themselves, hit nothing and emit no signal.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::projectiles::{Details, Flight, ProjectileId, WHITE};
use spawn_budget_core::wire::shots::{Goal, KINDS, Name, SentFlight, ShotNotice};
use spawn_budget_core::wire::{Delivery, Number};

use super::name_of;
use crate::features::projectiles::homing::{Homing, Target};
use crate::features::projectiles::node::{Ammunition, Combat, Kind, MOST_TIME_SCALE, Setup, Traits};
use crate::features::projectiles::set::{Extra, ProjectileSet};
use crate::sharing::Mirror;
use crate::space::Contact;
use crate::spawner::Spawner;

/// Word of one from a pattern may come before this peer has fired it, and waits for so long.
const SECONDS_TO_WAIT: f64 = 1.5;
const MOST_WAITING: usize = 1 << 14;

pub(super) struct Replicas {
    set: Rc<ProjectileSet>,
    kinds: FxHashMap<u8, Rc<Kind>>,
    /// From the authority's ids to this peer's.
    ids: FxHashMap<i64, ProjectileId>,
    waiting: Vec<(Name, ShotNotice, f64)>,
    /// Whether more are waiting than at the last search, and the newest projectile of that.
    has_news: bool,
    searched_to: ProjectileId,
}

impl Replicas {
    pub fn new(set: Rc<ProjectileSet>) -> Self {
        let (kinds, ids, waiting, has_news, searched_to) = Default::default();
        Self { set, kinds, ids, waiting, has_news, searched_to }
    }

    fn fire(&mut self, setup: &Setup, id: i64, kind: u8, sent: &SentFlight, seconds_late: f64) {
        let Some(kind) = self.kinds.get(&kind).cloned() else { return };
        let mut details = Details::default();
        self.dress(&mut details, sent);
        let flight = self.as_it_is_now(sent, &kind, seconds_late);
        let mut gone = Vec::new();
        if let Some(own) = self.set.add(&Ammunition { kind, ..setup.ammunition.clone() }, flight, details, &mut gone) {
            self.ids.insert(id, own);
        }
        self.set.discard(gone);
        if self.ids.len() > 2 * self.set.count() + 64 {
            let store = self.set.store.borrow();
            self.ids.retain(|_, own| store.has(*own));
        }
    }

    fn as_it_is_now(&self, sent: &SentFlight, kind: &Kind, seconds_late: f64) -> Flight {
        let mut flight = sent.get();
        let time_scale = self.set.sharing.time_scale.get().unwrap_or(1.0);
        flight.catch_up((seconds_late * time_scale) as f32, &kind.motion);
        flight
    }

    fn dress(&self, details: &mut Details<Extra>, flight: &SentFlight) {
        details.color = flight.color.map_or(WHITE, |color| color.map(Number::get));
        details.frame = flight.frame;
        self.set.is_decorated.update(|is| is || flight.color.is_some() || flight.frame.is_some());
        if flight.goal.is_some() || details.extra.is_some() {
            let target = flight.goal.map(|(goal, _)| match goal {
                Goal::Member(member) => Target::Member(member),
                Goal::Place(place) => Target::Place(place.get()),
            });
            details.extra.get_or_insert_default().homing =
                Homing { target, turn_rate: flight.goal.map(|(_, rate)| rate.get()), ..Homing::default() };
            self.set.has_homing.set(true);
        }
    }

    /// `own` is the projectile that the notice names.
    fn apply(&self, spawner: &Spawner, setup: &Setup, own: ProjectileId, notice: &ShotNotice, seconds_late: f64) {
        match notice {
            ShotNotice::Changed(_, flight) => {
                if let Some(projectile) = self.set.store.borrow_mut().get(own) {
                    *projectile.flight = self.as_it_is_now(flight, projectile.kind, seconds_late);
                    self.dress(projectile.details, flight);
                }
            }
            ShotNotice::Hit { centre, point, normal, is_scenery, .. } => {
                let normal = normal.get().normalize_or(Vec3::Y);
                let (point, centre) = (point.get(), centre.get());
                let contact = Contact {
                    rid: Rid::Invalid,
                    collider: None,
                    shape: 0,
                    member: 0,
                    is_scenery: *is_scenery,
                    is_concave: false,
                    point,
                    normal: Some(normal),
                    centre,
                };
                self.set.burst_at_a_told_hit(own, contact, setup);
                self.set.spawn_impact(spawner, setup, point, normal);
            }
            _ => _ = self.set.remove(own),
        }
    }
}

impl Mirror for Replicas {
    fn read(&mut self, spawner: &Spawner, delivery: &Delivery) {
        let Some(setup) = self.set.setup() else { return };
        for (notice, seconds_late) in delivery.notices() {
            match notice {
                ShotNotice::Kind(place, motion) if usize::from(place) < KINDS => {
                    let traits = Traits { is_a_replica: true, ..Traits::of(Combat::default()) };
                    self.kinds.insert(place, Kind::new(motion.get(), None, traits));
                }
                ShotNotice::Kind(..) => {}
                ShotNotice::Fired(id, kind, flight) => self.fire(&setup, id, kind, &flight, seconds_late),
                ShotNotice::TimeScale(scale) => {
                    self.set.sharing.time_scale.set(Some(f64::from(scale.get()).clamp(0.0, MOST_TIME_SCALE)))
                }
                ShotNotice::Bomb(centre, radius) => {
                    let (centre, radius) = (centre.get(), radius.get());
                    self.set.end_bursts_within(centre, radius);
                    self.set.remove_where(|_, flight, kind| {
                        kind.traits.is_a_replica && flight.position().distance(centre) <= radius
                    });
                }
                ShotNotice::Changed(name, _) | ShotNotice::Hit { name, .. } | ShotNotice::Ended(name) => match name {
                    Name::Id(id) => {
                        if let Some(own) = self.ids.get(&id) {
                            self.apply(spawner, &setup, *own, &notice, seconds_late);
                        }
                    }
                    Name::Seed(_) if self.waiting.len() < MOST_WAITING => {
                        self.waiting.push((name, notice, seconds_late));
                        self.has_news = true;
                    }
                    Name::Seed(_) => {}
                },
            }
        }
    }

    fn tick(&mut self, spawner: &Spawner, seconds: f64) {
        let (false, Some(setup)) = (self.waiting.is_empty(), self.set.setup()) else { return };
        let mut found: FxHashMap<_, _> = self.waiting.iter().map(|(name, ..)| (*name, None)).collect();
        let first = if std::mem::take(&mut self.has_news) { ProjectileId::default() } else { self.searched_to };
        self.searched_to = self.set.store.borrow().next_id();
        for projectile in self.set.store.borrow_mut().iter_from(first) {
            if let Some(own) = found.get_mut(&name_of(projectile.id, projectile.kind, projectile.details.seed)) {
                *own = Some(projectile.id);
            }
        }
        for (name, notice, waited) in std::mem::take(&mut self.waiting) {
            if let Some(Some(own)) = found.get(&name) {
                self.apply(spawner, &setup, *own, &notice, waited);
            } else if waited < SECONDS_TO_WAIT {
                self.waiting.push((name, notice, waited + seconds));
            }
        }
    }
}
