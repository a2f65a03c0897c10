//! Turning volleys into projectiles.

use glam::Vec3;
use spawn_budget_core::patterns::{MOST_VOLLEYS_PER_TICK, Volley};
use spawn_budget_core::projectiles::{Details, Flight, ROUNDING, is_a_jump, is_in_range};

use super::gun::{Gun, kind_of};
use crate::features::projectiles::flight::Tick;
use crate::features::projectiles::node::{Ammunition, Setup};
use crate::features::projectiles::set::{Extra, Passed, ProjectileSet};
use crate::sharing::Role;

/// A volley that waits for its node's turn in this tick.
pub struct Launch {
    volley: Volley<Gun>,
    /// The share of the tick that came before it.
    share: f32,
    /// On a peer in co-op: how many seconds before the tick it was due.
    late: f32,
    /// What the projectile that fires it has just hit.
    spared: Option<Passed>,
}

/// Hands each to its node. The tick is so many seconds long on their clock, and ends at `now`.
pub fn queue(volleys: &mut Vec<Volley<Gun>>, now: f64, seconds: f64, spared: Option<Passed>) {
    for volley in volleys.drain(..) {
        let (1.., Some(set)) = (volley.count(), volley.pattern.gun.set()) else { continue };
        let mut launches = set.launches.borrow_mut();
        if launches.len() < MOST_VOLLEYS_PER_TICK {
            let time = volley.time;
            let share = (1.0 - (now - time) / seconds.max(1e-9)).clamp(0.0, 1.0) as f32;
            launches.push(Launch { volley, share, late: (now - seconds - time).max(0.0) as f32, spared });
        } else {
            set.refused.update(|count| count + volley.count() as i64);
        }
    }
}

impl ProjectileSet {
    pub fn has_launches(&self) -> bool {
        !self.launches.borrow().is_empty()
    }

    /// Each waits for its moment of the tick, which is so many seconds long.
    pub fn launch(&self, setup: &Setup, seconds: f32, tick: &Tick) {
        let mut gone = Vec::new();
        for Launch { volley, share, late, spared } in self.launches.take() {
            let (pattern, own) = (&volley.pattern, &setup.ammunition);
            let launch = &pattern.rules.launch;
            let ammunition = Ammunition {
                kind: kind_of(pattern, &own.kind, &volley.muzzle, self.sharing.role.get() == Role::Peer),
                lifetime: launch.lifetime.unwrap_or(own.lifetime),
                capacity: own.capacity,
                refuses_when_full: own.refuses_when_full || pattern.gun.refuses_when_full.get(),
            };
            if launch.scale != 1.0 || launch.scale_curve.is_some() {
                self.has_scales.set(true);
            }
            // One that follows its emitter is carried through the whole tick.
            let carried = ammunition.kind.carrier.as_ref().map(|shift| shift.get()).unwrap_or_default();
            let carried_so_far = if is_a_jump(carried, Vec3::ZERO) { carried } else { carried * share };
            if late > ammunition.lifetime + pattern.rules.hold && ammunition.kind.traits.child.is_none() {
                continue;
            }
            // More than a node's capacity in one tick would only replace each other.
            let allowed = volley.count().min(own.capacity.saturating_sub(self.launched.get()));
            self.launched.update(|count| count + allowed);
            self.refused.update(|count| count + (volley.count() - allowed) as i64);
            volley.shoot(allowed, |shot| {
                if !is_in_range(shot.origin) || !is_in_range(shot.velocity) {
                    self.refused.update(|count| count + 1);
                    return;
                }
                let mut flight =
                    Flight::new(shot.origin - carried_so_far, shot.velocity, shot.heading, ammunition.lifetime);
                flight.age = -(share * seconds + shot.hold);
                flight.scale = launch.scale;
                let extra = spared.map(|spared| Box::new(Extra { passed: vec![spared], ..Extra::default() }));
                let mut details =
                    Details { color: launch.color, frame: launch.frame, seed: shot.seed, extra, ..Details::default() };
                if late > ROUNDING {
                    let has_ended =
                        self.play_past_children(&flight, &ammunition.kind, &mut details, late, (setup, tick));
                    flight.catch_up(late, &ammunition.kind.motion);
                    if has_ended || flight.has_outlived() {
                        return;
                    }
                }
                self.add(&ammunition, flight, details, &mut gone);
            });
        }
        self.discard(gone);
    }
}
