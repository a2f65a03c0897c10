//! The handlers of 2D and 3D node classes, a file for each group of classes.

mod animatable_bodies;
mod areas;
mod cameras;
mod casts;
mod character_bodies;
mod colliders;
mod followers;
mod instance_uniforms;
mod joints;
mod navigation;
mod notifiers;
mod outsiders;
mod particles;
mod ragdolls;
mod rigid_bodies;
mod shapes;
mod skeletons;

use godot::prelude::*;
use spawn_budget_paired::paired;

use super::handler::NodeHandler;

pub use outsiders::{Outsider, stop_ignoring, target_of_remote};

#[paired]
const HANDLERS_3D: &[&dyn NodeHandler] = &[
    &colliders::Colliders3D,
    &character_bodies::CharacterBodies3D,
    &animatable_bodies::AnimatableBodies3D,
    &rigid_bodies::RigidBodies3D,
    &areas::Areas3D,
    &joints::Joints3D,
    #[cfg(IS_3D)]
    &ragdolls::Ragdolls,
    #[cfg(IS_3D)]
    &skeletons::Skeletons,
    #[cfg(IS_3D)]
    &skeletons::Modifiers,
    &casts::Casts3D,
    &particles::Particles3D,
    &navigation::Agents3D,
    &navigation::Scenery3D,
    &navigation::OnAMap3D,
    #[cfg(IS_3D)]
    &cameras::Cameras,
    #[cfg(IS_3D)]
    &instance_uniforms::InstanceUniforms,
    &notifiers::Notifiers3D,
    &followers::Followers3D,
];

pub const HANDLERS_BY_DIMENSION: [&[&dyn NodeHandler]; 2] = [HANDLERS_3D, HANDLERS_2D];

/// The bodies that it does not collide with. `None` stands for one that has been freed, of which the engine complains.
pub fn collision_exceptions(node: &Gd<Node>) -> Vec<Option<Gd<Node>>> {
    colliders::collision_exceptions_3d(node).or_else(|| colliders::collision_exceptions_2d(node)).unwrap_or_default()
}
