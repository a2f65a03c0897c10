//! The internal node that closes the feature's `Gate` in each pass.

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
        close(Pass::Process);
    }

    fn physics_process(&mut self, _delta: f64) {
        close(Pass::Physics);
    }
}

fn close(pass: Pass) {
    if let Some(ticks) = Feature::<Ticks>::current() {
        ticks.close_gate(pass);
    }
}
