//! A source's properties, in the terms and units of the spawner.

use godot::prelude::*;
use spawn_budget_core::lives::Rings;
use spawn_budget_core::sources::{EntryRules, Scatter, SourceRules};
use spawn_budget_paired::paired;

use super::{SpawnSource, SpawnSource2D};
use crate::engine::{can_process_unpaused, count_from};
use crate::lives::SpawnBudgetGroup;
use crate::sources::all_entries;
use crate::sources::classes::entry::{names_a_crowd, usable_entries};
use crate::sources::placement::Placement;
use crate::sources::source::{Choice, SourceNode, SourceOptions};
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
            // Members are bound by no ceiling. Each request says for itself whether it is.
            essential: self.essential || self.target_crowd.0.was_set() || names_a_crowd(&self.entries),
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
        let (mut choices, problems) = usable_entries(&self.entries, &self.base(), (RootKind::ThreeD, CLASS));
        if choices.is_empty() && self.members_entry.is_some() {
            choices = self.all_choices();
            choices.truncate(usize::from(choices.len() == 1));
        }
        (choices, problems)
    }

    /// A source with a `target_crowd` has one more, which it draws only while it has no entries. It stays listed, so
    /// that the members which it has made can come back.
    fn all_choices(&self) -> Vec<Choice> {
        let mut choices = all_entries(&self.entries, &self.base(), (RootKind::ThreeD, CLASS));
        if let Some(scene) = self.members_entry.clone() {
            let rules = EntryRules { weight: 1.0, ..EntryRules::default() };
            let index = choices.last().map_or(0, |last| last.index + 1);
            choices.push(Choice { index, ..Choice::of_scene(scene, rules, self.target_crowd.read()) });
        }
        choices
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
            is_essential: self.essential,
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
            filter: if godot::init::is_main_thread() { self.filter.clone() } else { None },
            align_to_ground: self.align_to_ground as f32,
            scales: self.random_scale_range.to_array(),
        }
    }
}
