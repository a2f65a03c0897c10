//! A crowd's properties, in the terms and units of its state and of the core.

use std::rc::Rc;

use godot::prelude::*;
use rand::Rng;
use spawn_budget_core::crowds::{Action, Behavior, Rules};
use spawn_budget_paired::paired;

use super::crowd::{SpawnBudgetCrowd, SpawnBudgetCrowd2D};
use crate::classes::drop_unbound;
use crate::engine::{count_from, random_from};
use crate::features::crowds::look::{CrowdLook, CrowdMesh, CrowdSprites};
use crate::features::crowds::stand_ins::StandInRules;
use crate::features::crowds::state::{CrowdNode, CrowdState, Setup};
use crate::space::{Spatial, metres_2d, metres_3d, spatial_2d, spatial_3d};

const BEHAVIORS: [Behavior; 5] =
    [Behavior::Chase, Behavior::Flee, Behavior::Wander, Behavior::Manual, Behavior::Collect];
/// Lengths and speeds are held to this many metres.
const LARGEST: f32 = 10_000.0;
/// No member that is further from every target than this many metres gets a body.
const BODY_DISTANCE: f32 = 60.0;

#[paired]
impl SpawnBudgetCrowd {
    pub(super) fn apply_rules(&mut self) {
        let length = |value: f64| metres_3d(value).clamp(0.0, LARGEST);
        let is_seeded = self.seeded_from.replace(self.random_seed) == Some(self.random_seed);
        let before = self.state.members(|members| *members.rules());
        let behavior = BEHAVIORS[self.behavior as usize];
        let fly_height = by_dimension!(length(self.fly_height), 0.0);
        let rules = Rules {
            behavior,
            speed: length(self.speed),
            speed_variation: self.speed_variation.clamp(0.0, 1.0) as f32,
            wander_radius: length(self.wander_radius),
            radius: length(self.radius).max(0.01),
            height: by_dimension!(length(self.height).max(0.01), 1.0),
            scale_variation: self.scale_variation.clamp(0.0, 0.9) as f32,
            fly_height,
            sight_distance: length(self.sight_distance),
            attack_damage: self.attack_damage.clamp(-1e30, 1e30) as f32,
            attract_distance: length(self.attract_distance),
            corpse_seconds: self.corpse_seconds.clamp(0.0, 1e9) as f32,
            max_corpses: count_from(self.max_corpses),
            reach: length(self.reach),
            attack_interval: self.attack_interval.clamp(0.0, 1e6) as f32,
            max_health: self.max_health as f32,
            capacity: self.capacity as usize,
            // Weapons pass through pickups.
            collision_layer: if behavior == Behavior::Collect { 0 } else { self.collision_layer as u32 },
            wall_mask: self.wall_mask as u32,
            breakable_mask: self.breakable_mask as u32,
            navigation_layers: if self.use_navigation && fly_height == 0.0 { self.navigation_layers as u32 } else { 0 },
            seed: if is_seeded { before.seed } else { random_from(self.random_seed).next_u32() },
            ..before
        };
        self.state.members(|members| *members.rules() = rules);
        self.state.has_a_scene.set(self.scene.is_some() || self.body_scene.is_some());
        self.state.health_property.replace(self.health_property.clone());
        let earlier = self.state.color_variation.replace(self.color_variation.clone());
        drop_unbound(self, earlier);
    }

    fn animations(&self) -> [&StringName; 4] {
        [&self.idle_animation, &self.move_animation, &self.attack_animation, &self.death_animation]
    }
}

#[paired]
#[godot_dyn]
impl CrowdNode for SpawnBudgetCrowd {
    fn setup(&self) -> Option<Setup> {
        let node = spatial_3d(&*self.base());
        Some(Setup {
            world: node.place()?.world,
            node,
            can_process: self.base().can_process(),
            spawn_parent: self.spawn_parent,
            promotion: StandInRules {
                scene: self.scene.clone(),
                distance: metres_3d(self.promote_distance).clamp(0.0, LARGEST),
                most: count_from(self.max_promoted),
            },
            bodies: StandInRules {
                scene: self.body_scene.clone(),
                distance: BODY_DISTANCE,
                most: count_from(self.max_bodies),
            },
        })
    }

    fn targets(&self) -> Vec<Option<Spatial>> {
        self.targets.slots().iter().map(|target| target.as_ref().map(spatial_3d)).collect()
    }

    #[cfg(IS_3D)]
    fn look(&self) -> Option<CrowdLook> {
        let (mesh, material, model) = match &self.model {
            Some(model) => (
                model.bind().mesh.clone()?.upcast(),
                None,
                Some((model.clone(), model.bind().clips(self.animations()))),
            ),
            None => (self.mesh.clone()?, self.material.clone(), None),
        };
        Some(CrowdLook::Mesh(CrowdMesh {
            mesh,
            material,
            model,
            is_reversed: self.use_model_front,
            casts_shadow: self.cast_shadow,
        }))
    }

    #[cfg(IS_2D)]
    fn look(&self) -> Option<CrowdLook> {
        let animations = self.animations().map(StringName::clone);
        let offset = if self.sprite_offset.is_finite() { self.sprite_offset } else { Vector2::ZERO };
        Some(CrowdLook::Sprites(CrowdSprites { frames: self.sprite_frames.clone()?, animations, offset }))
    }

    fn enemies(&self) -> Vec<Rc<CrowdState>> {
        self.enemies.objects().iter().map(|enemy| enemy.bind().state.clone()).collect()
    }

    fn animation(&self, action: Action) -> StringName {
        self.animations()[action as usize].clone()
    }
}
