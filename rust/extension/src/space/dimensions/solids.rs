//! Whether a point lies inside a solid, which each dimension has to find out in its own way.

use godot::classes::{PhysicsPointQueryParameters2D, World2D, World3D};
use godot::prelude::*;
use spawn_budget_core::sources::Blocker;

use super::ground::{Footing2D, Footing3D, GAP_3D, Ground2D, Ground3D, LEAST_HEADROOM_3D, collider_of, is_actor_2d};
use super::tiles;
use super::tiles::NUDGE;
use crate::space::convert::{METRE_2D, ToEngine};
use crate::space::ground::{Actors, GroundRules};
use crate::space::spatial::Spatial;

const LARGEST_SOLID: f32 = 1000.0;

impl Ground3D {
    pub fn check_footing(
        &self,
        actors: &dyn Actors,
        world: &Gd<World3D>,
        source: Spatial,
        footing: Footing3D,
        rules: &GroundRules,
    ) -> Result<(), Blocker> {
        let is_buried = |at: Vector3| {
            self.is_in_a_solid(actors, world, at + Vector3::UP * rules.height_offset.max(LEAST_HEADROOM_3D / 2.0))
        };
        // A source that is itself inside one, as in a nest, means it.
        let is_refused =
            is_buried(footing.position) && !source.position().is_some_and(|source| is_buried(source.to_3d()));
        if is_refused { Err(Blocker::InsideSolid) } else { Ok(()) }
    }

    /// A ray that starts inside a mesh does not see it. From outside, it meets a face that has no other side within.
    fn is_in_a_solid(&self, actors: &dyn Actors, world: &Gd<World3D>, point: Vector3) -> bool {
        let Some(mut space) = world.get_direct_space_state() else { return false };
        let mut outer_face = |direction: Vector3| {
            let far = point + direction * LARGEST_SOLID;
            match self.cast(actors, &mut space, point, far, true) {
                Some(hit) if hit.normal == Vector3::ZERO => Some(hit),
                hit => self.cast(
                    actors,
                    &mut space,
                    hit.map_or(far, |hit| hit.position - direction * GAP_3D),
                    point,
                    false,
                ),
            }
        };
        // A roof with no underside has no walls to match.
        outer_face(Vector3::UP).is_some_and(|top| {
            top.normal == Vector3::ZERO
                || [Vector3::LEFT, Vector3::RIGHT]
                    .into_iter()
                    .all(|side| outer_face(side).is_some_and(|it| it.body == top.body))
        })
    }
}

impl Ground2D {
    pub fn check_footing(
        &self,
        actors: &dyn Actors,
        world: &Gd<World2D>,
        source: Spatial,
        footing: Footing2D,
        rules: &GroundRules,
    ) -> Result<(), Blocker> {
        // The top edge of a shape counts as inside it, and a source is often snapped to one.
        let is_on_an_edge =
            footing.body.is_some() || source.position().is_some_and(|it| it.to_2d() == footing.position);
        let nudge = footing.normal * if is_on_an_edge { NUDGE } else { 0.0 };
        if let Some((layer, data)) = &rules.tiles {
            tiles::check_allowed(*layer, data, &[footing.position + nudge, footing.position - nudge])?;
        }
        let (mut query, point) = (
            PhysicsPointQueryParameters2D::new_gd(),
            footing.position + nudge + Vector2::UP * rules.height_offset * METRE_2D,
        );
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
