//! The source's constants and methods.

use glam::Vec3;
use godot::classes::ProjectSettings;
use godot::prelude::*;
use spawn_budget_core::Screen;
use spawn_budget_core::sources::{Blocker, Kills, SourceId};
use spawn_budget_paired::paired;

use super::warnings::{source_warnings_2d, source_warnings_3d};
use super::{SpawnSource, SpawnSource2D};
use crate::classes::{Running, is_running, require_main_thread};
use crate::engine::random_from;
use crate::sources::Sources;
use crate::sources::placement::Placer;
use crate::sources::source::{Choice, SourceNode};
use crate::space::{METRE_2D, METRE_3D, Scenery, ToCore, ToEngine, affine_2d, affine_3d};

#[paired]
#[godot_api(secondary)]
impl SpawnSource {
    /// Every instance starts at this node.
    #[constant]
    pub(super) const SCATTER_POINT: i64 = 0;
    /// A level disc of `scatter_radius`, or a ring from `scatter_inner_radius`.
    #[constant]
    pub(super) const SCATTER_CIRCLE: i64 = 1;
    /// A box of `scatter_extents`, which turns and scales with this node.
    #[constant]
    pub(super) const SCATTER_BOX: i64 = 2;
    /// Along `scatter_path`, up to `scatter_radius` to either side.
    #[constant]
    pub(super) const SCATTER_PATH: i64 = 3;
    /// A band outside the view, from `screen_margin` to twice that, wherever this node is.
    #[cfg(IS_2D)]
    #[constant]
    pub(super) const SCATTER_SCREEN_EDGE: i64 = 4;

    /// Points keep the height of the scatter shape.
    #[constant]
    pub(super) const GROUND_NONE: i64 = 0;
    /// A ray puts each point on the ground. It never lands on an instance, a character or a viewer.
    #[constant]
    pub(super) const GROUND_RAYCAST: i64 = 1;
    /// Each point is pulled onto the navmesh. It waits for the map, and acts as `GROUND_RAYCAST` in a level without
    /// one, or in two dimensions as `GROUND_NONE`.
    #[constant]
    pub(super) const GROUND_NAVMESH: i64 = 2;

    /// The number of its live instances.
    #[func]
    fn get_live_count(&self) -> i64 {
        self.ask("SpawnSource.get_live_count", |sources, id| {
            Some(sources.population.borrow().get_source(id)?.live() as i64)
        })
        .unwrap_or(0)
    }

    /// The number of its waiting requests.
    #[func]
    fn get_pending_count(&self) -> i64 {
        self.ask("SpawnSource.get_pending_count", |sources, id| {
            Some(sources.population.borrow().get_source(id)?.pending() as i64)
        })
        .unwrap_or(0)
    }

    /// How many of its slots are empty after a kill, and wait out `respawn_delay`.
    #[func]
    fn get_killed_slot_count(&self) -> i64 {
        let Some(sources) = Sources::for_call("SpawnSource.get_killed_slot_count") else { return 0 };
        let population = sources.population.borrow();
        let kills = self.id().and_then(|id| population.get_source(id)).map_or(&self.kills, |source| source.kills());
        kills.count_at(population.now(), self.respawn_delay) as i64
    }

    /// Ends the wait of every killed slot, so that it fills again.
    #[func]
    fn revive_slots(&mut self) {
        self.kills = Kills::default();
        if let Some((sources, id)) = self.open("SpawnSource.revive_slots") {
            sources.population.borrow_mut().swap_kills(id, Kills::default());
        }
    }

    /// Its live instances.
    #[func]
    fn get_instances(&self) -> Array<Gd<Node3D>> {
        let instances = |sources: &Sources, id| Some(sources.lives.roots(&sources.population.borrow().lives_of(id)));
        self.ask("SpawnSource.get_instances", instances).unwrap_or_default()
    }

    /// The distance to the nearest viewer. -1 until it has been measured, and while there is no viewer.
    #[func]
    fn get_viewer_distance(&self) -> f64 {
        self.ask("SpawnSource.get_viewer_distance", |sources, id| sources.population.borrow().source_distance(id))
            .map_or(-1.0, |metres| f64::from(metres * METRE_3D))
    }

    /// Whether a viewer is inside `ring_keep_alive`.
    #[func]
    fn is_in_range(&self) -> bool {
        self.ask("SpawnSource.is_in_range", |sources, id| Some(sources.population.borrow().is_source_in_range(id)))
            .unwrap_or(false)
    }

    /// One of its entries' scenes, picked by weight. Null when none is usable.
    #[func]
    fn pick_scene(&self) -> Option<Gd<PackedScene>> {
        let choices = Choice::with_warnings(&self.base(), self.choices());
        let pick = |random: &mut _| if choices.is_empty() { None } else { Some(Choice::pick(&choices, random)) };
        let in_sequence = |sources: &Sources, id| pick(&mut sources.states.borrow_mut().get_mut(id)?.random);
        // Outside the running game it has no random sequence of its own.
        let index = self.ask("SpawnSource.pick_scene", in_sequence).or_else(|| pick(&mut random_from(0)))?;
        (!choices[index].is_sceneless).then(|| choices[index].scene.clone())
    }

    /// Cancels its waiting requests and despawns its instances, under the budget. An enabled source in range refills.
    #[func(gd_self)]
    pub fn despawn_all(this: Gd<Self>) {
        let membership = this.bind().open("SpawnSource.despawn_all");
        if let Some((sources, id)) = membership {
            sources.despawn_all(id);
        }
    }

    /// Up to 1,024 points of its scatter shape, in world space and before grounding. They are the same on every call.
    #[func]
    fn get_sample_points(&self, count: i64) -> PackedVector3Array {
        let placement = self.placement();
        let mut random = random_from(1);
        let frame =
            if self.base().is_inside_tree() { self.base().get_global_transform() } else { self.base().get_transform() };
        let mut points = PackedVector3Array::new();
        for _ in 0..count.min(1024) {
            let screens = [window_around(frame.origin.to_core())];
            if let Ok(point) = placement.sample(affine_3d(frame), &screens, &mut random) {
                points.push(point.to_3d());
            }
        }
        points
    }

    /// The same points put on the ground, as `taken` and `refused`. Rules that need a viewer or `point_filter` are left
    /// out. With physics on its own thread, call it in `_physics_process`.
    #[func]
    fn get_placement_preview(&self, count: i64) -> VarDictionary {
        let setting =
            by_dimension!("spawn_budget/placement/ground_collision_mask", "spawn_budget/2d/ground_collision_mask");
        let mask = ProjectSettings::singleton().get_setting_with_override(setting);
        let placer = Placer::with_mask(mask.try_to_relaxed::<i64>().unwrap_or(1) as u32);
        let placement = self.placement();
        let mut taken = PackedVector3Array::new();
        let mut refused = PackedVector3Array::new();
        let can_ask =
            require_main_thread("SpawnSource.get_placement_preview") && self.spatial().dimension().can_ask_physics();
        for point in self.get_sample_points(count).as_slice() {
            if !can_ask {
                taken.push(*point);
                continue;
            }
            match placer.settle(&placement, self.spatial(), point.to_core(), &Scenery) {
                Ok(spot) => taken.push(spot.position.to_3d()),
                Err(blocker) if blocker.depends_on_the_point() => refused.push(*point),
                Err(_) => taken.push(*point),
            }
        }
        vdict! { "taken" => &taken, "refused" => &refused }
    }

    /// Its configuration warnings, each with its fix.
    #[func(gd_self)]
    pub(super) fn get_warnings(this: Gd<Self>) -> PackedStringArray {
        let warnings = source_warnings_3d(&this.bind());
        warnings.with_scenes_checked()
    }

    /// Why it is not spawning, and what to change. Empty while it spawns or is full.
    #[func]
    fn get_blocker(&self) -> GString {
        let blocker = match self.open("SpawnSource.get_blocker") {
            Some((sources, id)) => sources.blocker_text(id),
            None if self.base().is_inside_tree() && !is_running() => Some(Blocker::NoServer.to_string()),
            None => Some(Blocker::NotInTree.to_string()),
        };
        blocker.map(|blocker| GString::from(&blocker)).unwrap_or_default()
    }

    fn ask<R>(&self, member: &str, question: impl FnOnce(&Sources, SourceId) -> Option<R>) -> Option<R> {
        self.open(member).and_then(|(sources, id)| question(&sources, id))
    }
}

/// Stands in for the view, where there is no game.
fn window_around(centre: Vec3) -> Screen {
    let length = |side: &str| {
        let setting = format!("display/window/size/viewport_{side}");
        ProjectSettings::singleton().get_setting(&setting).try_to_relaxed().unwrap_or(0.0)
    };
    let edges = [Vector2::RIGHT * length("width"), Vector2::DOWN * length("height")];
    Screen { centre, halves: edges.map(|edge| edge.to_core() / 2.0) }
}
