//! Turning volleys into projectiles.

use spawn_budget_core::patterns::{MOST_VOLLEYS_PER_TICK, Volley};
use spawn_budget_core::projectiles::{Details, Flight, is_in_range};

use super::gun::{Gun, kind_of};
use crate::features::projectiles::node::{Ammunition, Setup};
use crate::features::projectiles::set::{Extra, Passed, ProjectileSet};

/// A volley that waits for its node's turn in this tick.
pub struct Launch {
    volley: Volley<Gun>,
    /// The share of the tick that came before it.
    share: f32,
    /// What the projectile that fires it has just hit.
    spared: Option<Passed>,
}

/// Hands each to its node. The tick is so many seconds long on their clock, and ends at `now`.
pub fn queue(volleys: &mut Vec<Volley<Gun>>, now: f64, seconds: f64, spared: Option<Passed>) {
    for volley in volleys.drain(..) {
        let (1.., Some(set)) = (volley.count(), volley.pattern.gun.set()) else { continue };
        let mut launches = set.launches.borrow_mut();
        if launches.len() < MOST_VOLLEYS_PER_TICK {
            let share = (1.0 - (now - volley.time) / seconds).clamp(0.0, 1.0) as f32;
            launches.push(Launch { volley, share, spared });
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
    pub fn launch(&self, setup: &Setup, seconds: f32) {
        let mut gone = Vec::new();
        for Launch { volley, share, spared } in self.launches.take() {
            let (pattern, own) = (&volley.pattern, &setup.ammunition);
            let launch = &pattern.rules.launch;
            let ammunition = Ammunition {
                kind: kind_of(pattern, &own.kind, volley.muzzle.dimension),
                lifetime: launch.lifetime.unwrap_or(own.lifetime),
                capacity: own.capacity,
                refuses_when_full: own.refuses_when_full || pattern.gun.refuses_when_full.get(),
            };
            if launch.scale != 1.0 || launch.scale_curve.is_some() {
                self.has_scales.set(true);
            }
            // One that follows its emitter is carried through the whole tick.
            let carried_so_far = ammunition.kind.carrier.as_ref().map(|shift| shift.get() * share).unwrap_or_default();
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
                let details =
                    Details { color: launch.color, frame: launch.frame, has_grazed: false, seed: shot.seed, extra };
                self.add(&ammunition, flight, details, &mut gone);
            });
        }
        self.discard(gone);
    }
}
