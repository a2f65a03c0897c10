//! The Godot classes of crowds.

mod crowd;
mod crowd_methods;
mod crowd_roles;
mod crowd_rules;
mod effect;
mod handle;
mod hitbox;
mod member_methods;
mod model;

pub(super) use model::SpawnBudgetCrowdModel;
