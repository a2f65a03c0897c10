//! A viewport turns to any camera that it knows when its current one goes, so a parked camera leaves its world.

use godot::classes::Camera3D;
use godot::classes::notify::Node3DNotification;
use godot::prelude::*;

use crate::engine::cast;
use crate::scenes::handlers::context::HandlerContext;
use crate::scenes::handlers::handler::{NodeHandler, ParkedValue, Waking, parked_value};

pub struct Cameras;

impl NodeHandler for Cameras {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("Camera3D")
    }

    fn parked_values(&self, _node: &Gd<Node>) -> Vec<ParkedValue> {
        vec![parked_value("current", false)]
    }

    fn parked(&self, node: &Gd<Node>) {
        if let Some(mut camera) = cast::<Camera3D>(node) {
            camera.notify_reversed(Node3DNotification::EXIT_WORLD);
            camera.set_current(false);
        }
    }

    fn moved(&self, node: &Gd<Node>, _waking: Waking, _context: &HandlerContext) {
        if let Some(mut camera) = cast::<Camera3D>(node) {
            camera.notify(Node3DNotification::ENTER_WORLD);
        }
    }

    fn woken(&self, node: &Gd<Node>, _waking: Waking, _context: &HandlerContext) {
        if let Some(mut camera) = cast::<Camera3D>(node) {
            camera.force_update_transform();
        }
    }
}
