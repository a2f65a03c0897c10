//! A source's properties, in the terms and units of the spawner.

use godot::classes::Engine;
use godot::prelude::*;
use spawn_budget_core::lives::Rings;
use spawn_budget_core::sources::{EntryRules, Scatter, SourceRules};
use spawn_budget_paired::paired;

use super::{SpawnSource, SpawnSource2D};
use crate::engine::{can_process_unpaused, count_from};
use crate::lives::SpawnBudgetGroup;
use crate::sources::all_entries;
use crate::sources::classes::entry::usable_entries;
use crate::sources::placement::Placement;
use crate::sources::source::{Choice, SourceNode, SourceOptions, TargetCrowd};
use crate::space::{GroundMode, GroundRules, RootKind, Spatial, ToCore, UNIT_2D, UNIT_3D, metres_2d, metres_3d};

const CLASS: &str = "SpawnSource";

#[paired]
impl SpawnSource {
    pub(super) fn rules(&self) -> SourceRules {
        let [spawn_in, keep_alive, despawn] =
            [self.ring_spawn_in, self.ring_keep_alive, self.ring_despawn].map(metres_3d);
        SourceRules {
            unit: UNIT_3D,
            screen_margin: if let Scatter::ScreenEdge { margin } = self.scatter_shape() { Some(margin) } else { None },
            rings: Rings { spawn_in, keep_alive, despawn },
            max_alive: count_from(self.max_alive),
            batch: count_from(self.max_requests_per_evaluation),
            enabled: self.enabled,
            essential: self.essential || self.target_crowd.0.was_set(),
            refill_interval: self.refill_interval,
            respawn_delay: self.respawn_delay,
            can_process: self.base().is_inside_tree() && self.base().can_process(),
            can_process_unpaused: can_process_unpaused(self.base().clone().upcast()),
            group: SpawnBudgetGroup::in_use(&self.budget_group).id,
        }
    }

    fn scatter_shape(&self) -> Scatter {
        let inner_radius = metres_3d(self.scatter_inner_radius);
        let radius = metres_3d(self.scatter_radius);
        match self.scatter {
            Self::SCATTER_CIRCLE => Scatter::Circle { inner_radius, radius },
            Self::SCATTER_BOX => Scatter::Box { extents: self.scatter_extents.to_core() },
            Self::SCATTER_PATH => Scatter::Path { inner_radius, radius },
            #[cfg(IS_2D)]
            Self::SCATTER_SCREEN_EDGE => Scatter::ScreenEdge { margin: metres_2d(self.screen_margin) },
            _ => Scatter::Point,
        }
    }
}

#[paired]
#[godot_dyn]
impl SourceNode for SpawnSource {
    fn choices(&self) -> (Vec<Choice>, Vec<String>) {
        let Some(scene) = self.members_entry.clone() else {
            return usable_entries(&self.entries, (RootKind::ThreeD, CLASS));
        };
        let rules = EntryRules { weight: 1.0, ..EntryRules::default() };
        (
            vec![Choice { entry: scene.clone().upcast(), scene, index: 0, rules, summoner: Default::default() }],
            Vec::new(),
        )
    }

    fn all_choices(&self) -> Vec<Choice> {
        if self.members_entry.is_some() {
            self.choices().0
        } else {
            all_entries(&self.entries, (RootKind::ThreeD, CLASS))
        }
    }

    fn options(&self) -> SourceOptions {
        let Self { weight, authority_only, spawn_parent, .. } = *self;
        SourceOptions {
            weight,
            authority_only,
            spawn_parent,
            group: SpawnBudgetGroup::in_use(&self.budget_group),
            is_direct_child: self.direct_child,
            is_seeded: self.random_seed != 0,
            keeps_instances_on_exit: self.keep_instances_on_exit,
            crowd: self.target_crowd.read(),
        }
    }

    fn placement(&self) -> Placement {
        Placement {
            scatter: self.scatter_shape(),
            path: Some(Spatial::ThreeD(self.scatter_path.upcast())),
            ground: GroundRules {
                mode: match self.ground_mode {
                    Self::GROUND_RAYCAST => GroundMode::Raycast,
                    Self::GROUND_NAVMESH => GroundMode::Navmesh,
                    _ => GroundMode::None,
                },
                trace_height: metres_3d(self.ground_trace_height),
                navmesh_max_distance: metres_3d(self.navmesh_max_distance),
                height_offset: metres_3d(self.height_offset),
                clearance_radius: metres_3d(self.clearance_radius),
                max_slope: self.max_ground_slope.clamp(0.0, 90.0).to_radians() as f32,
                tiles: by_dimension!(
                    None,
                    self.allowed_tiles.was_set().then(|| (self.allowed_tiles.upcast(), self.allowed_tile_data.clone()))
                ),
            },
            random_yaw: by_dimension!(self.random_yaw, self.random_rotation),
            min_viewer_distance: metres_3d(self.min_viewer_distance),
            avoid_view: self.avoid_view,
            max_height_difference: metres_3d(self.max_height_difference),
            needs_a_path: self.reachable_from_viewer,
            crowd: if Engine::singleton().is_editor_hint() { TargetCrowd::Unset } else { self.target_crowd.read() },
            filter: if godot::init::is_main_thread() { self.filter.clone() } else { None },
            align_to_ground: self.align_to_ground as f32,
            scales: self.random_scale_range.to_array(),
        }
    }
}

/// A scene that is never spawned. It names the cost of placing members in the overlay.
pub(super) fn members_entry() -> Gd<PackedScene> {
    let mut root = Node::new_alloc();
    let mut scene = PackedScene::new_gd();
    root.set_name("Crowd members");
    scene.pack(&root);
    root.free();
    scene
}
