use godot::prelude::*;

use crate::classes::Running;
use crate::features::ticks::{Pass, Ticks};
use crate::spawner::Feature;

/// Runs just before the nodes whose processing tick groups watch.
#[derive(GodotClass)]
#[class(init, internal, base = Node)]
pub(super) struct SpawnBudgetTickGate {}

#[godot_api]
impl INode for SpawnBudgetTickGate {
    fn process(&mut self, _delta: f64) {
        Feature::<Ticks>::current().inspect(|feature| feature.close_gate(Pass::Process));
    }

    fn physics_process(&mut self, _delta: f64) {
        Feature::<Ticks>::current().inspect(|feature| feature.close_gate(Pass::Physics));
    }
}
