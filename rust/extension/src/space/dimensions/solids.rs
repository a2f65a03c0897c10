//! Whether a point lies inside a solid, which each dimension has to find out in its own way.

use godot::classes::{PhysicsPointQueryParameters2D, World2D, World3D};
use godot::prelude::*;
use spawn_budget_core::sources::Blocker;

use super::ground::{
    GAP_3D, Ground2D, Ground3D, LEAST_HEADROOM_3D, SurfacePoint2D, SurfacePoint3D, collider_of, is_actor_2d,
};
use super::tiles::{self, NUDGE};
use crate::space::convert::{METRE_2D, ToEngine};
use crate::space::ground::{Actors, GroundRules};
use crate::space::spatial::Spatial;

const LARGEST_SOLID: f32 = 1000.0;

impl Ground3D {
    pub fn check_surface(
        &self,
        actors: &dyn Actors,
        world: &Gd<World3D>,
        source: Spatial,
        surface: SurfacePoint3D,
        rules: &GroundRules,
    ) -> Result<(), Blocker> {
        let is_buried = |at: Vector3| {
            self.is_in_a_solid(actors, world, at + Vector3::UP * rules.height_offset.max(LEAST_HEADROOM_3D / 2.0))
        };
        // A source that is itself inside a solid, as in a nest, is meant to spawn there.
        let is_refused =
            is_buried(surface.position) && !source.position().is_some_and(|source| is_buried(source.to_3d()));
        if is_refused { Err(Blocker::InsideSolid) } else { Ok(()) }
    }

    /// A ray that starts inside a mesh does not see it. So a second ray comes back from the far end, and meets the
    /// mesh's outer face if there is one.
    fn is_in_a_solid(&self, actors: &dyn Actors, world: &Gd<World3D>, point: Vector3) -> bool {
        let Some(mut space) = world.get_direct_space_state() else { return false };
        let mut outer_face = |direction: Vector3| {
            let far = point + direction * LARGEST_SOLID;
            let outward = self.cast(actors, &mut space, point, far, true);
            // A hit without a normal is of a shape that the ray started in.
            if outward.is_some_and(|hit| hit.normal == Vector3::ZERO) {
                return outward;
            }
            let start = outward.map_or(far, |hit| hit.position - direction * GAP_3D);
            self.cast(actors, &mut space, start, point, false)
        };
        let Some(top) = outer_face(Vector3::UP) else { return false };
        // A roof with no underside looks like a solid from below, so the same body has to be on both sides too.
        let is_walled = |side| outer_face(side).is_some_and(|wall| wall.body == top.body);
        top.normal == Vector3::ZERO || [Vector3::LEFT, Vector3::RIGHT].into_iter().all(is_walled)
    }
}

impl Ground2D {
    pub fn check_surface(
        &self,
        actors: &dyn Actors,
        world: &Gd<World2D>,
        source: Spatial,
        surface: SurfacePoint2D,
        rules: &GroundRules,
    ) -> Result<(), Blocker> {
        // The top edge of a shape counts as inside it, and a source is often snapped to one.
        let is_on_an_edge =
            surface.body.is_some() || source.position().is_some_and(|it| it.to_2d() == surface.position);
        let nudge = surface.normal * if is_on_an_edge { NUDGE } else { 0.0 };
        if let Some((layer, data)) = &rules.tiles {
            tiles::check_allowed(*layer, data, &[surface.position + nudge, surface.position - nudge])?;
        }
        let point = surface.position + nudge + Vector2::UP * rules.height_offset * METRE_2D;
        let mut query = PhysicsPointQueryParameters2D::new_gd();
        query.set_position(point);
        query.set_collision_mask(self.ray.get_collision_mask());
        // A point query sees only the bodies of one canvas.
        let layer = source.node().and_then(|node| node.try_cast::<Node2D>().ok()?.get_canvas_layer_node());
        query.set_canvas_instance_id(layer.map_or(0, |layer| layer.instance_id().to_i64() as u64));
        let is_solid = |hit: VarDictionary| {
            !collider_of(&hit).is_some_and(|body| is_actor_2d(actors, &body)) && !tiles::is_one_way(&hit, point)
        };
        let is_buried = world.get_direct_space_state().is_some_and(|mut space| {
            space.intersect_point_ex(&query).max_results(256).done().iter_shared().any(is_solid)
        });
        if is_buried { Err(Blocker::InsideSolid) } else { Ok(()) }
    }
}
