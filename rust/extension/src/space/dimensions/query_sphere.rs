//! The shape of the overlap queries that placement and projectiles make.

use godot::classes::{CircleShape2D, PhysicsServer2D, PhysicsServer3D, SphereShape3D};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::space::convert::{METRE_2D, METRE_3D};

#[paired]
/// A sphere or a circle to query a physics space with.
#[derive(Default)]
pub struct QuerySphere3D(Gd<by_dimension!(SphereShape3D, CircleShape2D)>);

#[paired]
impl QuerySphere3D {
    pub fn rid(&self) -> Rid {
        self.0.get_rid()
    }

    pub fn resize(&self, metres: f32) {
        if self.0.get_radius() != metres * METRE_3D {
            self.0.clone().set_radius(metres * METRE_3D);
        }
        // With physics on its own thread a change is only queued. Reading it back waits until it has been made.
        PhysicsServer3D::singleton().shape_get_data(self.rid());
    }
}
