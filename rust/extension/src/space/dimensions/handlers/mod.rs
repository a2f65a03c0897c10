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
mod particles;
mod ragdolls;
mod rigid_bodies;
mod skeletons;

use spawn_budget_paired::paired;

use crate::space::handler::NodeHandler;

pub(super) use colliders::{collision_exceptions_2d, collision_exceptions_3d};

#[paired]
pub(super) const HANDLERS_3D: &[&dyn NodeHandler] = &[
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
    #[cfg(IS_3D)]
    &cameras::Cameras,
    #[cfg(IS_3D)]
    &instance_uniforms::InstanceUniforms,
    &notifiers::Notifiers3D,
    &followers::Followers3D,
];
