//! Finding the projectiles that may touch something, with as few queries as can be.

use glam::Vec3;
use spawn_budget_core::Bounds;
use spawn_budget_core::projectiles::{BroadPhase, ProjectileId, RoundedBox, Skipping};

use super::collision_objects::{Group, Tracked};
use super::node::Combat;
use super::physics::Filter;
use super::set::{Projectile, ProjectileSet};
use super::surroundings::Surroundings;
use crate::engine::Stopwatch;

/// Covers the engines' own margins, and rounding.
const MARGIN: f32 = 0.06;
/// The colliders are read for a little more than the region, which then serves for what projectiles fire in that tick.
const SPARE: f32 = 2.0;

/// What any of some projectiles can hit or graze, at a scale of 1.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    filter: Filter,
    graze_radius: f32,
}

#[derive(Default)]
pub struct Nearness {
    skipping: Skipping,
    colliders: BroadPhase,
    /// The tick, the region and the filter that `colliders` holds for.
    valid_for: Option<(u64, Bounds, Filter)>,
    /// Those that have moved or can be grazed, in the order of `objects`.
    tracked: Vec<Tracked>,
    objects: BroadPhase,
}

/// One projectile's stretch in this tick.
struct Stretch {
    id: ProjectileId,
    filter: Filter,
    from: Vec3,
    to: Vec3,
}

impl Reach {
    pub fn include(&mut self, combat: &Combat) {
        self.filter = self.filter.with(combat.filter);
        self.graze_radius = self.graze_radius.max(combat.graze_radius);
    }
}

impl Nearness {
    /// Whether `is_wanted` holds for any object that may have moved onto the stretch, or that it may graze.
    #[inline]
    pub fn any_object_near(
        &self,
        stretch: &Bounds,
        filter: Filter,
        graze_radius: f32,
        mut is_wanted: impl FnMut(&Tracked) -> bool,
    ) -> bool {
        self.objects.any_near(stretch, filter.radius + graze_radius, |index| {
            let tracked = &self.tracked[index];
            let may_be_hit =
                || ball_of(tracked).inner.gap_squared(stretch).sqrt() <= ball_of(tracked).radius + filter.radius;
            let matters = (graze_radius > 0.0 && tracked.is_a_target()) || (tracked.has_moved() && may_be_hit());
            matters && filter.accepts(tracked.object.group == Group::Areas, tracked.layer) && is_wanted(tracked)
        })
    }

    /// False where it is certain that the stretch is free of colliders.
    pub fn may_touch_a_collider(&self, around: &Surroundings, stretch: Bounds, filter: Filter) -> bool {
        !self.knows_colliders(around, stretch, filter) || self.colliders.any_near(&stretch, filter.radius, |_| true)
    }

    fn knows_colliders(&self, around: &Surroundings, region: Bounds, wanted: Filter) -> bool {
        self.valid_for.is_some_and(|(tick, known, filter)| {
            let widened = Filter { radius: filter.radius, ..filter.with(wanted) };
            tick == around.tick.number && known.with(region.grown(wanted.radius)) == known && widened == filter
        })
    }

    fn list_objects(&mut self, around: &Surroundings, region: Bounds, reach: Reach) {
        let grazes = reach.graze_radius > 0.0;
        let region = region.grown(reach.filter.radius + reach.graze_radius);
        self.tracked.clear();
        around.visit_objects(reach.filter, grazes, |tracked| {
            let ball = ball_of(tracked);
            if (tracked.has_moved() || (grazes && tracked.is_a_target()))
                && ball.inner.grown(ball.radius).touches(&region)
            {
                self.tracked.push(*tracked);
            }
        });
        self.objects.fill(region, self.tracked.iter().map(ball_of));
    }

    /// Returns the milliseconds that it took. `None` for a tick that sweeps every projectile.
    fn list_colliders(&mut self, around: &Surroundings, count: usize, region: Bounds, filter: Filter) -> Option<f64> {
        let stopwatch = Stopwatch::start();
        let most_shapes = self.skipping.begin_tick(count, filter.radius > 0.0, region)?;
        let region = region.grown(filter.radius + SPARE);
        let Some(colliders) = around.sweeper.colliders(filter, region.grown(MARGIN), most_shapes) else {
            self.skipping.rest();
            return None;
        };
        self.colliders.fill(region, colliders.into_iter().map(|inner| RoundedBox { inner, radius: MARGIN }));
        self.valid_for = Some((around.tick.number, region, filter));
        Some(stopwatch.milliseconds())
    }
}

impl ProjectileSet {
    /// Of those from `first` on, in the order of their ids.
    pub(super) fn find_touching(
        &self,
        around: &Surroundings,
        first: ProjectileId,
        region: Bounds,
        mut reach: Reach,
    ) -> Vec<ProjectileId> {
        if region == Bounds::EMPTY || reach.filter.mask == 0 {
            return Vec::new();
        }
        let mut store = self.store.borrow_mut();
        let nearness = &mut *self.nearness.borrow_mut();
        if self.has_scales.get() {
            reach.filter.radius = store.iter_from(first).map(|it| filter_of(&it).radius).fold(0.0, f32::max);
        }
        nearness.list_objects(around, region, reach);
        let is_first_round = first == ProjectileId::default();
        let preparation = if is_first_round && around.setup.skips_empty_space {
            nearness.list_colliders(around, store.count(), region, reach.filter)
        } else {
            None
        };
        let knows_colliders = nearness.knows_colliders(around, region, reach.filter);
        let must_ask_all = !knows_colliders || !around.bodiless.is_empty();
        let crowded = nearness.colliders.occupied().with(nearness.objects.occupied().grown(reach.graze_radius));
        let crowded = crowded.grown(reach.filter.radius);

        let mut touching = Vec::new();
        let mut to_sweep = Vec::new();
        store.visit_in(first, if must_ask_all { region } else { crowded }, &mut |projectile| {
            let (id, from, to) = (projectile.id, projectile.flight.previous(), projectile.flight.position());
            let stretch = Bounds::between(from, to);
            let filter = filter_of(&projectile);
            let graze_radius = graze_radius_of(&projectile);
            if filter.mask == 0 {
                return;
            }
            if nearness.any_object_near(&stretch, filter, graze_radius, |_| true)
                || around.may_touch_a_member(&projectile, Filter { radius: filter.radius + graze_radius, ..filter })
            {
                touching.push(id);
            } else if !knows_colliders || nearness.colliders.any_near(&stretch, filter.radius, |_| true) {
                to_sweep.push(Stretch { id, filter, from, to });
            }
        });

        let swept = to_sweep.len() + touching.len();
        let stopwatch = Stopwatch::start();
        touching
            .extend(to_sweep.iter().filter(|it| around.sweeper.may_touch(it.filter, it.from, it.to)).map(|it| it.id));
        if let Some(milliseconds) = preparation {
            nearness.skipping.skipped(milliseconds, store.count() - swept);
        } else if is_first_round {
            nearness.skipping.swept_all(stopwatch.milliseconds(), to_sweep.len());
            around.sweeper.forget_colliders();
        }
        self.swept.update(|so_far| so_far + swept);
        touching.sort_unstable();
        touching
    }
}

/// With its own size.
#[inline]
pub(super) fn filter_of(projectile: &Projectile) -> Filter {
    let filter = projectile.kind.traits.combat.filter;
    Filter { radius: (filter.radius * projectile.flight.size(&projectile.kind.motion)).min(1000.0), ..filter }
}

/// 0 once it has grazed.
#[inline]
pub(super) fn graze_radius_of(projectile: &Projectile) -> f32 {
    let radius = projectile.kind.traits.combat.graze_radius;
    if radius > 0.0 && !projectile.details.has_grazed { radius } else { 0.0 }
}

/// Around all of its way in this tick.
#[inline]
fn ball_of(tracked: &Tracked) -> RoundedBox {
    RoundedBox {
        inner: Bounds::between(tracked.middle, tracked.middle - tracked.shift),
        radius: tracked.radius() + MARGIN,
    }
}
