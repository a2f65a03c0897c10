//! The patterns that projectiles fire: on a timer as they fly, or from where they hit or expire.

use std::ops::Range;
use std::rc::Rc;

use spawn_budget_core::patterns::{Muzzle, Run, Volley, When};
use spawn_budget_core::projectiles::{ProjectileId, ROUNDING};

use super::gun::{Gun, Pattern};
use super::launching::queue;
use crate::features::projectiles::flight::Tick;
use crate::features::projectiles::nearness::filter_of;
use crate::features::projectiles::node::Setup;
use crate::features::projectiles::set::{Passed, Projectile, ProjectileSet};
use crate::features::projectiles::surroundings::Surroundings;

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
            if child.when != When::Timer || age < child.after {
                continue;
            }
            let seed = details.seed;
            let run = details
                .extra
                .get_or_insert_default()
                .child_run
                .get_or_insert_with(|| Run::new(child.after, seed).into());
            // From a little earlier, because ages add up with rounding errors.
            let span = age - f64::from(seconds + ROUNDING)..age.min(f64::from(flight.lifetime + ROUNDING));
            let muzzle_at = |age: f64| Muzzle::upright(flight.as_it_was(age as f32, seconds, &kind.motion), dimension);
            if play(run, &child.pattern, span, &muzzle_at, None, (age, setup, tick)) && child.ends_parent {
                done.push(id);
            }
        }
        for id in done {
            self.remove(id);
        }
    }

    pub fn burst_at_expiry(&self, id: ProjectileId, setup: &Setup, tick: &Tick) {
        let mut store = self.store.borrow_mut();
        let Some(projectile) = store.get(id) else { return };
        let Some(pattern) = child_of(&projectile, When::Expired) else { return };
        let (flight, seconds) = (&projectile.flight, (tick.seconds * setup.time_scale) as f32);
        let seconds_left = (flight.age - flight.lifetime).min(seconds).max(0.0);
        let then = flight.as_it_was(flight.age - seconds_left, seconds, &projectile.kind.motion);
        let muzzle = Muzzle::upright(then, setup.node.dimension().kind().unit());
        let burst = Burst { muzzle, pattern, run: Run::new(0.0, projectile.details.seed), clock: 0.0, spared: None };
        self.begin_burst(burst, seconds_left, setup, tick);
    }

    /// Its children spare what it has hit, or else start clear of the wall.
    pub fn burst_at_hit(&self, around: &Surroundings, projectile: &Projectile, passed: Passed, seconds_left: f32) {
        let Some(pattern) = child_of(projectile, When::Hit) else { return };
        let (flight, contact) = (&projectile.flight, passed.contact);
        let own = pattern.gun.set().and_then(|set| set.setup_in(around.tick));
        let radius =
            own.map_or(0.0, |own| own.ammunition.kind.traits.combat.filter.radius * pattern.rules.launch.scale);
        let clearance = (radius - filter_of(projectile).radius).max(0.0) + LIFT;
        let lift = if contact.is_scenery { contact.normal.unwrap_or_default() * clearance } else { Default::default() };
        let now = [contact.centre + lift, flight.heading(), flight.velocity(&projectile.kind.motion)];
        let muzzle = Muzzle::upright(now, around.setup.node.dimension().kind().unit());
        let hits_before = projectile.details.extra.as_ref().map_or(0, |extra| extra.pierces + extra.bounces);
        let run = Run::new(0.0, projectile.details.seed.wrapping_add(hits_before as u64));
        let spared = (!contact.is_scenery).then_some(passed);
        self.begin_burst(Burst { muzzle, pattern, run, clock: 0.0, spared }, seconds_left, around.setup, around.tick);
    }

    fn begin_burst(&self, mut burst: Burst, seconds_left: f32, setup: &Setup, tick: &Tick) {
        if burst.play(seconds_left.into(), setup, tick) {
            return;
        }
        // One that plays for ever must not pile up without bound.
        let mut bursts = self.bursts.borrow_mut();
        if bursts.len() >= setup.ammunition.capacity.max(1) {
            let half = bursts.len().div_ceil(2);
            bursts.drain(..half);
        }
        bursts.push(burst);
    }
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
    let target_at = |time: f64| pattern.gun.battery.aiming.sighting(tick, (now - time) / setup.time_scale);
    let mut volleys = Vec::<Volley<Gun>>::new();
    let is_over = setup.time_scale > 0.0 && run.advance(pattern, span, muzzle_at, &target_at, &mut volleys);
    queue(&mut volleys, now, tick.seconds * setup.time_scale, spared);
    is_over
}
