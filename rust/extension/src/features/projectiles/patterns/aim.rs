//! Whom an emitter's patterns aim at. Its projectiles' children go on aiming after it has gone.

use std::cell::Cell;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::patterns::Sighting;
use spawn_budget_core::projectiles::is_a_jump;

use crate::engine::{StateCell, direct, scene_tree};
use crate::features::projectiles::flight::Tick;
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
    last: Cell<Option<Look>>,
}

#[derive(Clone, Copy)]
struct Look {
    tick: u64,
    node: Option<InstanceId>,
    sighting: Sighting,
    /// In one tick.
    moved: Vec3,
}

impl Aiming {
    /// Where the target was so many seconds before the end of the tick.
    pub fn sighting(&self, tick: &Tick, seconds_ago: f64) -> Option<Sighting> {
        let Some(now) = self.look(tick) else {
            self.has_missed_it.set(true);
            return None;
        };
        Some(Sighting { position: now.position - now.velocity * seconds_ago as f32, ..now })
    }

    /// Call it in every tick, so that the target's velocity is known when it is needed.
    pub fn look(&self, tick: &Tick) -> Option<Sighting> {
        let last = self.last.get();
        if let Some(last) = last.filter(|last| last.tick == tick.number) {
            return Some(last.sighting);
        }
        let (target, node) = self.choose(tick)?;
        let position = target.position()?;
        let last = last.filter(|last| last.node == node);
        let moved =
            last.map_or(Vec3::ZERO, |last| (position - last.sighting.position) / (tick.number - last.tick) as f32);
        let velocity = match last {
            Some(last) if !is_a_jump(moved, last.moved) && tick.seconds > 0.0 => moved / tick.seconds as f32,
            _ => target.dimension().projectiles().own_velocity(target),
        };
        let sighting = Sighting { position, velocity };
        self.last.set(Some(Look { tick: tick.number, node, sighting, moved }));
        Some(sighting)
    }

    pub fn forget(&self) {
        self.last.set(None);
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
