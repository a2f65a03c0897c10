use godot::prelude::*;

use super::service::Service;
use crate::ticks::Pass;

/// Runs just before the nodes whose processing tick groups watch.
#[derive(GodotClass)]
#[class(init, internal, base = Node)]
pub(super) struct SpawnBudgetTickGate {}

#[godot_api]
impl INode for SpawnBudgetTickGate {
    fn process(&mut self, _delta: f64) {
        Service::current().inspect(|service| service.ticks.close_gate(Pass::Process));
    }

    fn physics_process(&mut self, _delta: f64) {
        Service::current().inspect(|service| service.ticks.close_gate(Pass::Physics));
    }
}
