use godot::classes::{PhysicsServer3D, SphereShape3D};
use godot::prelude::*;

/// A sphere to query a physics space with.
pub struct QuerySphere(Gd<SphereShape3D>);

impl Default for QuerySphere {
    fn default() -> Self {
        Self(SphereShape3D::new_gd())
    }
}

impl QuerySphere {
    pub fn rid(&self) -> Rid {
        self.0.get_rid()
    }

    pub fn resize(&self, radius: f32) {
        if self.0.get_radius() != radius {
            self.0.clone().set_radius(radius);
        }
        // With physics on its own thread a change is only queued. Reading it back waits until it has been made.
        PhysicsServer3D::singleton().shape_get_data(self.rid());
    }
}
