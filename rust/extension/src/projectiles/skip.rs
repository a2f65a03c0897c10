//! Sweeping only the projectiles that are near a collider.
//!
//! The colliders are kept from tick to tick, but all that matters about each is read again in every tick, and the space
//! is asked for new ones. Where that cannot be done or does not pay, every projectile is swept.

use godot::classes::{CollisionObject3D, PhysicsDirectSpaceState3D, PhysicsServer3D, World3D};
use godot::prelude::*;
use spawn_budget_core::projectiles::{Bounds, BroadPhase};

use super::discovery::{Discovery, reach_of};
use super::shapes::Collider;
use super::sweep::Filter;
use crate::engine::Stopwatch;

/// With fewer projectiles than this for each shape, reading the shapes costs more than it saves.
const PROJECTILES_PER_SHAPE: usize = 4;
const LEAST_PROJECTILES: usize = 128;
/// Godot Physics silently looks no further than 2,048 shapes.
const MOST_SHAPES: usize = 1500;
/// Overlap tests lose precision in a larger region.
const LARGEST_REGION: f32 = 8000.0;
/// Covers the engines' own margins, and rounding.
const MARGIN: f32 = 0.06;
const SLOW_TICKS_TOLERATED: u32 = 8;
const FIRST_REST_TICKS: u32 = 30;
const LONGEST_REST_TICKS: u32 = 960;

struct Tracked {
    collider: Collider,
    /// A collision object keeps its RID for life. Any other owner may free it unseen, so that one is found anew each tick.
    owner: Option<InstanceId>,
    now: Bounds,
    /// A change can reach the space a tick after it reaches the server.
    before: Bounds,
}

#[derive(Default)]
pub(super) struct EmptySpaceSkip {
    discovery: Option<Discovery>,
    tracked: Vec<Tracked>,
    broad_phase: BroadPhase,
    space: Option<Rid>,
    /// What this tick's preparation cost, if it was made.
    spent_milliseconds: Option<f64>,
    milliseconds_per_sweep: f64,
    slow_ticks: u32,
    rest_ticks_left: u32,
    last_rest_ticks: u32,
}

impl EmptySpaceSkip {
    /// `None` where every projectile has to be swept.
    pub fn prepare(
        &mut self,
        world: &Gd<World3D>,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        filter: Filter,
        region: Bounds,
        projectiles: usize,
    ) -> Option<&BroadPhase> {
        let (stopwatch, region) = (Stopwatch::start(), region.grown(filter.radius + MARGIN));
        self.rest_ticks_left = self.rest_ticks_left.saturating_sub(1);
        let is_same_space = self.space.replace(world.get_space()) == Some(world.get_space());
        if !is_same_space
            || self.rest_ticks_left > 0
            || projectiles < LEAST_PROJECTILES
            || region.size().max_element() > LARGEST_REGION
        {
            self.tracked.clear();
            return None;
        }
        if !self.survey(space, filter, region, MOST_SHAPES.min(projectiles / PROJECTILES_PER_SHAPE)) {
            self.rest();
            return None;
        }
        let bounds = self.tracked.iter().map(|it| it.now.with(it.before).grown(filter.radius + MARGIN));
        self.broad_phase.fill(region, bounds.filter(|bounds| bounds.touches(&region)));
        self.spent_milliseconds = Some(stopwatch.milliseconds());
        Some(&self.broad_phase)
    }

    /// Compares this tick with sweeping them all. The hits are the same either way, so the clock may decide.
    pub fn judge(&mut self, sweeping: Stopwatch, swept: usize, projectiles: usize) {
        let Some(spent) = self.spent_milliseconds.take() else {
            return self.milliseconds_per_sweep = sweeping.milliseconds() / swept.max(1) as f64;
        };
        if spent < self.milliseconds_per_sweep * (projectiles - swept) as f64 {
            (self.slow_ticks, self.last_rest_ticks) = (0, 0);
        } else if self.slow_ticks < SLOW_TICKS_TOLERATED {
            self.slow_ticks += 1;
        } else {
            self.rest();
        }
    }

    fn rest(&mut self) {
        self.last_rest_ticks = (self.last_rest_ticks * 2).clamp(FIRST_REST_TICKS, LONGEST_REST_TICKS);
        (self.rest_ticks_left, self.slow_ticks) = (self.last_rest_ticks, 0);
        self.tracked.clear();
    }

    /// False if some collider has no cheap bounds, or there are too many.
    fn survey(
        &mut self,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        filter: Filter,
        region: Bounds,
        most_shapes: usize,
    ) -> bool {
        let (server, reach, mut shapes) = (PhysicsServer3D::singleton(), reach_of(region), 0);
        let mut read = |collider: Collider| {
            let count = collider.shape_count(&server);
            shapes += count as usize;
            let can_be_hit = if collider.is_area { filter.areas } else { filter.bodies }
                && collider.layer(&server) & filter.mask != 0;
            (shapes <= most_shapes)
                .then(|| if can_be_hit { collider.bounds(&server, count) } else { Some(Bounds::EMPTY) })?
        };
        self.tracked.retain(|it| {
            it.owner.is_some_and(InstanceId::lookup_validity) && (it.now == Bounds::EMPTY || it.now.touches(&reach))
        });
        for tracked in &mut self.tracked {
            let Some(now) = read(tracked.collider) else { return false };
            tracked.before = std::mem::replace(&mut tracked.now, now);
        }
        let mut known = self.tracked.iter().map(|tracked| tracked.collider.rid).collect();
        self.discovery.get_or_insert_default().search(space, region, &mut known, |rid, object| {
            let owner = object
                .clone()
                .and_then(|object| object.try_cast::<CollisionObject3D>().ok())
                .filter(|owner| owner.get_rid() == rid);
            // With no node to say whether it is a body or an area, asking the server could be an error.
            let is_known_kind = owner.is_some() || object.is_some_and(|object| object.is_class("GridMap"));
            let collider = Collider { rid, is_area: owner.as_ref().is_some_and(|owner| owner.is_class("Area3D")) };
            let now = is_known_kind.then(|| read(collider)).flatten();
            self.tracked.extend(now.map(|now| Tracked {
                collider,
                owner: owner.map(|owner| owner.instance_id()),
                now,
                before: now,
            }));
            now.is_some()
        })
    }
}
