//! Whom an emitter's patterns aim at. Its projectiles' children go on aiming after it has gone.

use std::cell::Cell;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::patterns::Sighting;
use spawn_budget_core::projectiles::is_a_jump;

use crate::engine::{StateCell, direct, is_any, scene_tree};
use crate::features::projectiles::flight::Tick;
use crate::features::projectiles::homing::middle_of;
use crate::lives::NodeInLife;
use crate::space::Spatial;

#[derive(Default)]
pub struct Aiming {
    pub target: Cell<Option<(Spatial, NodeInLife)>>,
    /// With no `target`, the nearest node of this group is.
    pub group: StateCell<StringName>,
    pub emitter: Cell<Option<Spatial>>,
    /// Whether a volley has found no target.
    pub has_missed_it: Cell<bool>,
    /// On a peer in co-op: where the authority last aimed.
    pub told: Cell<Option<Sighting>>,
    last: Cell<Option<Look>>,
}

#[derive(Clone, Copy)]
struct Look {
    tick: u64,
    /// With the member, where that is a crowd.
    node: (Option<InstanceId>, i64),
    /// Of its shapes, in its own frame.
    middle: Vec3,
    sighting: Sighting,
    /// In one tick.
    moved: Vec3,
}

impl Aiming {
    /// Where the target was so many seconds before the end of the tick. That and its velocity are on a clock that runs
    /// at `time_scale`.
    pub fn sighting(&self, tick: &Tick, seconds_ago: f64, time_scale: f64) -> Option<Sighting> {
        let Some(now) = self.look(tick).or(self.told.get()) else {
            // A crowd that has no members just now is no mistake.
            self.has_missed_it.set(self.choose(tick).and_then(|(target, _)| target.place()).is_none());
            return None;
        };
        let velocity = now.velocity / time_scale.max(1e-3) as f32;
        Some(Sighting { position: now.position - velocity * seconds_ago as f32, velocity })
    }

    /// Call it in every tick, so that the target's velocity is known when it is needed.
    pub fn look(&self, tick: &Tick) -> Option<Sighting> {
        let last = self.last.get();
        if let Some(last) = last.filter(|last| last.tick == tick.number) {
            return Some(last.sighting);
        }
        let (target, id) = self.choose(tick)?;
        let is_a_crowd = || target.node().is_some_and(|it| is_any(&it, &["SpawnBudgetCrowd", "SpawnBudgetCrowd2D"]));
        let is_known = last.is_some_and(|last| last.node == (id, 0));
        let member = if !is_known && is_a_crowd() { Some(self.nearest_member(target, tick)?) } else { None };
        let node = (id, member.map_or(0, |(member, _)| member));
        let last = last.filter(|last| last.node == node);
        let middle = last.map_or_else(|| middle_of(target), |last| last.middle);
        let position = member.map(|(_, at)| at).or_else(|| Some(target.frame()?.transform_point3(middle)))?;
        let moved =
            last.map_or(Vec3::ZERO, |last| (position - last.sighting.position) / (tick.number - last.tick) as f32);
        let velocity = match last {
            Some(last) if !is_a_jump(moved, last.moved) && tick.seconds > 0.0 => moved / tick.seconds as f32,
            _ => target.dimension().projectiles().own_velocity(target),
        };
        let sighting = Sighting { position, velocity };
        self.last.set(Some(Look { tick: tick.number, node, middle, sighting, moved }));
        Some(sighting)
    }

    pub fn forget(&self) {
        self.last.set(None);
    }

    fn nearest_member(&self, crowd: Spatial, tick: &Tick) -> Option<(i64, Vec3)> {
        let (from, find) = (self.emitter.get()?.position()?, tick.game?.find_bodiless);
        let crowd_id = crowd.node()?.instance_id();
        let (member, at) = find(crowd.place()?.world).iter().find_map(|members| {
            let member = members.nearest_of(crowd_id, from)?;
            Some((member, members.middle_of(member)?))
        })?;
        Some((member, if crowd.dimension().kind().is_flat() { at.with_y(0.0) } else { at }))
    }

    fn choose(&self, tick: &Tick) -> Option<(Spatial, Option<InstanceId>)> {
        let lives = tick.game.map(|game| &game.spawner.lives);
        if let Some((target, life)) = self.target.get() {
            return lives.is_none_or(|lives| life.is_alive(lives)).then_some((target, life.id()));
        }
        let group = self.group.borrow();
        if group.is_empty() {
            return None;
        }
        let emitter = self.emitter.get()?;
        let from = emitter.position().or(self.last.get().map(|last| last.sighting.position)).unwrap_or_default();
        let mut nearest = None::<(f32, Spatial, InstanceId)>;
        for node in scene_tree()?.get_nodes_in_group(&*group).iter_shared().filter_map(|node| direct::alive(&node)) {
            let id = node.instance_id_unchecked();
            if let Some(spatial) = emitter.dimension().spatial(&node)
                && let Some(distance) = spatial.position().map(|at| at.distance_squared(from))
                && nearest.is_none_or(|(least, ..)| distance < least)
                && lives.is_none_or(|lives| lives.is_alive(id))
            {
                nearest = Some((distance, spatial, id));
            }
        }
        nearest.map(|(_, spatial, id)| (spatial, Some(id)))
    }
}
