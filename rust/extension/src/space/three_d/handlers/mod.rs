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

use crate::space::handler::NodeHandler;

pub(super) use colliders::collision_exceptions;

pub(super) const HANDLERS: &[&dyn NodeHandler] = &[
    &colliders::Colliders,
    &character_bodies::CharacterBodies,
    &animatable_bodies::AnimatableBodies,
    &rigid_bodies::RigidBodies,
    &areas::Areas,
    &joints::Joints,
    &ragdolls::Ragdolls,
    &skeletons::Skeletons,
    &skeletons::Modifiers,
    &casts::Casts,
    &particles::Particles,
    &navigation::Agents,
    &navigation::Scenery,
    &instance_uniforms::InstanceUniforms,
    &cameras::Cameras,
    &notifiers::Notifiers,
    &followers::Followers,
];
