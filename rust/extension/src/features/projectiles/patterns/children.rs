//! The patterns that projectiles fire: on a timer as they fly, or from where they hit or expire.

use std::ops::Range;
use std::rc::Rc;

use glam::Vec3;
use spawn_budget_core::patterns::{Muzzle, Run, Volley, When};
use spawn_budget_core::projectiles::{Details, Flight, ProjectileId, ROUNDING};

use super::gun::{Gun, Pattern};
use super::launching::queue;
use crate::features::projectiles::flight::Tick;
use crate::features::projectiles::node::{Kind, Setup};
use crate::features::projectiles::set::{Extra, Passed, Projectile, ProjectileSet};
use crate::features::projectiles::surroundings::Surroundings;
use crate::space::Contact;

/// What is fired from a wall starts this far off it, beside its radius.
const LIFT: f32 = 0.02;

pub struct Child {
    pub pattern: Rc<Pattern>,
    pub when: When,
    pub after: f64,
    pub ends_parent: bool,
}

/// A pattern that plays where a projectile has hit or expired.
pub struct Burst {
    pub muzzle: Muzzle,
    pattern: Rc<Pattern>,
    run: Run,
    clock: f64,
    spared: Option<Passed>,
}

impl Burst {
    /// For the last so many seconds of the tick. True once it is over.
    fn play(&mut self, seconds: f64, setup: &Setup, tick: &Tick) -> bool {
        let span = self.clock..self.clock + seconds;
        self.clock = span.end;
        play(&mut self.run, &self.pattern, span, &|_| self.muzzle, self.spared, (self.clock, setup, tick))
    }
}

impl ProjectileSet {
    pub fn play_bursts(&self, setup: &Setup, tick: &Tick) {
        self.bursts.borrow_mut().retain_mut(|burst| !burst.play(tick.seconds * setup.time_scale, setup, tick));
    }

    pub fn play_timed_children(&self, flown: Range<ProjectileId>, setup: &Setup, tick: &Tick) {
        let seconds = (tick.seconds * setup.time_scale) as f32;
        let dimension = setup.node.dimension().kind().unit();
        let mut done = Vec::new();
        for projectile in self.store.borrow_mut().iter_from(flown.start).take_while(|it| it.id < flown.end) {
            let Projectile { id, flight, kind, details } = projectile;
            let Some(child) = &kind.traits.child else { continue };
            let age = f64::from(flight.age);
            if child.when != When::Timer || age + 2.0 * f64::from(ROUNDING) < child.after {
                continue;
            }
            let seed = details.seed;
            let run = details
                .extra
                .get_or_insert_default()
                .child_run
                .get_or_insert_with(|| Run::new(child.after, seed).into());
            // From a little earlier, because ages add up with rounding errors.
            let span = age - f64::from(seconds + ROUNDING)..if flight.has_outlived() {
                f64::from(flight.lifetime + ROUNDING)
            } else {
                age
            };
            let muzzle_at = |age: f64| {
                Muzzle::of_projectile(
                    flight.as_it_was(age as f32, seconds, &kind.motion),
                    dimension,
                    kind.traits.is_mirrored,
                )
            };
            if play(run, &child.pattern, span, &muzzle_at, None, (age, setup, tick)) && child.ends_parent {
                done.push(id);
            }
        }
        for id in done {
            self.remove_as_foreseen(id);
        }
    }

    /// For a new one on a peer that should have been fired so many seconds ago. True if its child has ended it since.
    pub fn play_past_children(
        &self,
        flight: &Flight,
        kind: &Kind,
        details: &mut Details<Extra>,
        seconds_late: f32,
        (setup, tick): (&Setup, &Tick),
    ) -> bool {
        let Some(child) = &kind.traits.child else { return false };
        let (age, seconds) = (flight.age + seconds_late, tick.seconds * setup.time_scale);
        let muzzle_at = |age: f64| {
            let mut then = *flight;
            then.catch_up(age as f32 - flight.age, &kind.motion);
            let then = [then.position(), then.heading(), then.velocity(&kind.motion)];
            Muzzle::of_projectile(then, setup.node.dimension().kind().unit(), kind.traits.is_mirrored)
        };
        if child.when == When::Expired && age + ROUNDING >= flight.lifetime {
            let (muzzle, pattern) = (muzzle_at(flight.lifetime.into()), child.pattern.clone());
            let burst = Burst { muzzle, pattern, run: Run::new(0.0, details.seed), clock: 0.0, spared: None };
            self.begin_burst(burst, age - flight.lifetime + seconds as f32, setup, tick);
        }
        if child.when != When::Timer || f64::from(age) < child.after {
            return false;
        }
        let run = details.extra.get_or_insert_default().child_run.insert(Run::new(child.after, details.seed).into());
        let span = 0.0..f64::from(age.min(flight.lifetime + ROUNDING));
        play(run, &child.pattern, span, &muzzle_at, None, (f64::from(age) + seconds, setup, tick)) && child.ends_parent
    }

    pub fn burst_at_expiry(&self, id: ProjectileId, setup: &Setup, tick: &Tick) {
        let mut store = self.store.borrow_mut();
        let Some(projectile) = store.get(id) else { return };
        // One that has left the bounds would fire back in from outside.
        let (true, Some(pattern)) = (projectile.flight.has_outlived(), child_of(&projectile, When::Expired)) else {
            return;
        };
        let (flight, seconds) = (&projectile.flight, (tick.seconds * setup.time_scale) as f32);
        let seconds_left = (flight.age - flight.lifetime).min(seconds).max(0.0);
        let then = flight.as_it_was(flight.age - seconds_left, seconds, &projectile.kind.motion);
        let muzzle =
            Muzzle::of_projectile(then, setup.node.dimension().kind().unit(), projectile.kind.traits.is_mirrored);
        let burst = Burst { muzzle, pattern, run: Run::new(0.0, projectile.details.seed), clock: 0.0, spared: None };
        self.begin_burst(burst, seconds_left, setup, tick);
    }

    /// Its children spare what it has hit, or else start clear of the wall.
    pub fn burst_at_hit(&self, around: &Surroundings, projectile: &Projectile, passed: Passed, seconds_left: f32) {
        let spared = (!passed.contact.is_scenery).then_some(passed);
        if let Some(burst) = burst_of_a_hit(projectile, &passed.contact, around.setup) {
            self.begin_burst(Burst { spared, ..burst }, seconds_left, around.setup, around.tick);
        }
    }

    /// For a hit that the authority has told of.
    pub fn burst_at_a_told_hit(&self, id: ProjectileId, contact: Contact, setup: &Setup) {
        let mut store = self.store.borrow_mut();
        let Some(projectile) = store.get(id) else { return };
        if let Some(burst) = burst_of_a_hit(&projectile, &contact, setup) {
            projectile.details.extra.get_or_insert_default().pierces += 1;
            self.keep_burst(burst, setup);
        }
    }

    pub fn end_bursts_within(&self, centre: Vec3, radius: f32) {
        self.bursts.borrow_mut().retain(|burst| burst.muzzle.position.distance(centre) > radius);
    }

    fn begin_burst(&self, mut burst: Burst, seconds_left: f32, setup: &Setup, tick: &Tick) {
        if !burst.play(seconds_left.into(), setup, tick) {
            self.keep_burst(burst, setup);
        }
    }

    fn keep_burst(&self, burst: Burst, setup: &Setup) {
        // One that plays for ever must not pile up without bound.
        let mut bursts = self.bursts.borrow_mut();
        if bursts.len() >= setup.ammunition.capacity.max(1) {
            let half = bursts.len().div_ceil(2);
            bursts.drain(..half);
        }
        bursts.push(burst);
    }
}

fn burst_of_a_hit(projectile: &Projectile, contact: &Contact, setup: &Setup) -> Option<Burst> {
    let pattern = child_of(projectile, When::Hit)?;
    let own = pattern.gun.set().and_then(|set| set.last_own_kind());
    let radius = own.map_or(0.0, |own| own.traits.combat.filter.radius * pattern.rules.launch.scale);
    let clearance = (radius - contact.centre.distance(contact.point)).max(0.0) + LIFT;
    let lift = if contact.is_scenery { contact.normal.unwrap_or_default() * clearance } else { Vec3::ZERO };
    let now = [contact.centre + lift, projectile.flight.heading(), projectile.flight.velocity(&projectile.kind.motion)];
    let muzzle = Muzzle::of_projectile(now, setup.node.dimension().kind().unit(), projectile.kind.traits.is_mirrored);
    let hits_before = projectile.details.extra.as_ref().map_or(0, |extra| extra.pierces + extra.bounces);
    let run = Run::new(0.0, projectile.details.seed.wrapping_add(hits_before as u64));
    Some(Burst { muzzle, pattern, run, clock: 0.0, spared: None })
}

fn child_of(projectile: &Projectile, when: When) -> Option<Rc<Pattern>> {
    projectile.kind.traits.child.as_ref().filter(|child| child.when == when).map(|child| child.pattern.clone())
}

/// `now` is the end of the tick on the run's clock. True once the run is over.
fn play(
    run: &mut Run,
    pattern: &Rc<Pattern>,
    span: Range<f64>,
    muzzle_at: &dyn Fn(f64) -> Muzzle,
    spared: Option<Passed>,
    (now, setup, tick): (f64, &Setup, &Tick),
) -> bool {
    let target_at = |time: f64| pattern.gun.battery.aiming.sighting(tick, now - time, setup.time_scale);
    let mut volleys = Vec::<Volley<Gun>>::new();
    let is_over = setup.time_scale > 0.0 && run.advance(pattern, span, muzzle_at, &target_at, &mut volleys);
    queue(&mut volleys, now, tick.seconds * setup.time_scale, spared);
    is_over
}
