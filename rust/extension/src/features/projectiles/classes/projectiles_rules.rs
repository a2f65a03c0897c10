//! The projectile node's properties, in the core's units and within its limits.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::Bounds;
use spawn_budget_core::projectiles::Motion;
use spawn_budget_paired::paired;

use super::hit::{SweptProjectileHit, SweptProjectileHit2D};
use super::projectiles::{SweptProjectiles, SweptProjectiles2D};
use crate::engine::count_from;
use crate::features::projectiles::dimensions::{Look, Sprite};
use crate::features::projectiles::node::{Ammunition, Combat, ProjectileNode, Resources, Setup};
use crate::features::projectiles::physics::Filter;
use crate::sharing::{Shared, SharedNode};
use crate::space::{ToCore, UNIT_2D, UNIT_3D, metres_2d, metres_3d, spatial_2d, spatial_3d};

/// No rate or length is taken to be larger, so that none is infinite.
const HUGE: f32 = 1e9;

#[paired]
impl SweptProjectiles {
    pub(super) fn ammunition(&self) -> Ammunition {
        let length = |length: f64| metres_3d(length).clamp(-HUGE, HUGE);
        let motion = Motion {
            gravity: self.gravity.to_core(),
            drag: (self.drag as f32).clamp(-1000.0, 1000.0),
            acceleration: length(self.acceleration),
            min_speed: length(self.min_speed),
            max_speed: if self.max_speed > 0.0 { length(self.max_speed) } else { f32::INFINITY },
            turn_rate: UNIT_3D.turn_about_y((self.turn_rate as f32).clamp(-HUGE, HUGE)),
            speed_curve: self.set.speed_curve.borrow_mut().of(self.speed_curve.as_ref()),
            ..Motion::default()
        };
        let combat = Combat {
            filter: Filter {
                radius: length(self.radius).clamp(0.0, 1000.0),
                mask: self.collision_mask as u32,
                bodies: self.collide_with_bodies,
                areas: self.collide_with_areas,
            },
            pierce_count: count_from(self.pierce_count),
            bounce_count: count_from(self.bounce_count),
            bounciness: self.bounciness as f32,
            damage: self.damage.clamp(-1e30, 1e30),
            graze_radius: length(self.graze_radius).clamp(0.0, 1000.0),
            homing_rate: (self.homing_rate as f32).min(HUGE),
            homing_distance: length(self.homing_distance).max(0.0),
        };
        Ammunition {
            kind: self.set.own_kind(motion, combat),
            lifetime: self.lifetime as f32,
            capacity: self.capacity as usize,
            refuses_when_full: self.when_full == Self::FULL_REFUSE,
        }
    }

    /// A side of no length, as a flat box has, sets no limit along its axis.
    fn limits(&self) -> Option<Bounds> {
        let Bounds { min, max } = Bounds::between(self.bounds.position.to_core(), self.bounds.end().to_core());
        let (is_flat, endless) = (min.cmpeq(max), Vec3::INFINITY);
        (!is_flat.all())
            .then(|| Bounds { min: Vec3::select(is_flat, -endless, min), max: Vec3::select(is_flat, endless, max) })
    }
}

#[paired]
#[godot_dyn]
impl ProjectileNode for SweptProjectiles {
    fn setup(&self) -> Option<Setup> {
        if !self.base().is_inside_tree() {
            return None;
        }
        Some(Setup {
            ammunition: self.ammunition(),
            bounds: self.limits(),
            time_scale: self.time_scale,
            skips_empty_space: self.skip_empty_space,
            has_an_impact_scene: self.impact_scene.is_some(),
            can_process: self.base().can_process(),
            node: spatial_3d(&*self.base()),
            hit_object: SweptProjectileHit::of,
        })
    }

    fn resources(&self) -> Resources {
        Resources {
            #[cfg(IS_3D)]
            look: self.mesh.clone().map(|mesh| Look::Mesh { mesh, material: self.material.clone() }),
            #[cfg(IS_2D)]
            look: self.texture.clone().map(|texture| {
                Look::Sprite(Sprite {
                    texture,
                    frames: Vector2i::new(self.hframes as i32, self.vframes as i32),
                    frames_per_second: self.frames_per_second as f32,
                })
            }),
            visual_scene: self.visual_scene.clone(),
            impact_scene: self.impact_scene.clone(),
            impact_lifetime: self.impact_lifetime,
        }
    }
}

#[paired]
#[godot_dyn]
impl SharedNode for SweptProjectiles {
    fn shared(&self) -> Rc<dyn Shared> {
        self.set.clone()
    }
}
