//! Physics queries for placement: the floor under a point, and the space above it.

use godot::classes::{
    CharacterBody3D, PhysicsDirectSpaceState3D, PhysicsRayQueryParameters3D, PhysicsShapeQueryParameters3D,
    RigidBody3D, World3D,
};
use godot::prelude::*;
use spawn_budget_core::spawner::FloorSearch;

use crate::engine::{QuerySphere, lineage, object_from};
use crate::runtime::Runtime;
use crate::viewers::viewer_group;

/// Storeys and bodies that one point's ray passes through before it gives up.
const MOST_HITS: usize = 16;
/// Gets a ray or a sphere clear of the surface that it starts from.
const GAP: f32 = 0.02;
/// Under a roof that is lower than this, nothing stands.
const LEAST_HEADROOM: f32 = 0.5;
/// Anything steeper, at about 78°, is a wall.
const LEAST_NORMAL_Y: f32 = 0.2;
/// Physics engines lose precision on longer rays and larger spheres.
const LONGEST_REACH: f32 = 10_000.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Footing {
    pub position: Vector3,
    pub normal: Vector3,
}

pub(super) struct Ground {
    ray: Gd<PhysicsRayQueryParameters3D>,
    overlap: Gd<PhysicsShapeQueryParameters3D>,
    sphere: QuerySphere,
}

impl Default for Ground {
    fn default() -> Self {
        let (mut overlap, sphere) = (PhysicsShapeQueryParameters3D::new_gd(), QuerySphere::default());
        overlap.set_shape_rid(sphere.rid());
        let mut ray = PhysicsRayQueryParameters3D::new_gd();
        ray.set_hit_back_faces(false);
        Self { ray, overlap, sphere }
    }
}

impl Ground {
    /// Of the floors within `reach` above and below the point, the one nearest `height`.
    pub fn floor_at(
        &self,
        runtime: &Runtime,
        world: &Gd<World3D>,
        point: Vector3,
        height: f32,
        reach: f32,
    ) -> Option<Footing> {
        let (mut space, reach) = (world.get_direct_space_state()?, reach.clamp(GAP, LONGEST_REACH));
        let at = |y: f32| Vector3::new(point.x, y, point.z);
        let (mut search, mut best, mut roof) = (FloorSearch::new(height), None, None);
        let mut top = point.y + reach;
        for _ in 0..MOST_HITS {
            let bottom = (point.y - reach).max(search.lowest_useful_height());
            let Some(hit) =
                (top > bottom).then(|| self.cast(runtime, &mut space, at(top), at(bottom), false)).flatten()
            else {
                break;
            };
            let y = hit.position.y;
            if hit.normal.y >= LEAST_NORMAL_Y
                && search.would_take(y)
                && self.is_open_above(runtime, &mut space, hit.position, roof)
            {
                search.take(y);
                best = Some(hit);
            }
            (roof, top) = (Some(y), y - GAP);
        }
        best
    }

    /// Whether no body is within `radius` of the footing, the ground itself aside.
    pub fn is_clear(&self, runtime: &Runtime, world: &Gd<World3D>, footing: Footing, radius: f32) -> bool {
        let Some(mut space) = world.get_direct_space_state() else { return true };
        let radius = radius.min(LONGEST_REACH);
        self.sphere.resize(radius);
        let mut bodies_at = |centre: Vector3, most: i32| {
            self.overlap.clone().set_transform(Transform3D::new(Basis::IDENTITY, centre));
            space.intersect_shape_ex(&self.overlap).max_results(most).done()
        };
        // A sphere resting on the ground finds walls and rocks. One around the point finds what is small and low, and
        // the ground too, so there only things that move count.
        let is_mover = |hit: VarDictionary| {
            collider_of(&hit).is_some_and(|body| body.is_dynamic_class_of::<RigidBody3D>() || is_actor(runtime, &body))
        };
        bodies_at(footing.position + footing.normal * (radius + 5.0 * GAP), 1).is_empty()
            && !bodies_at(footing.position, 64).iter_shared().any(is_mover)
    }

    /// Tells a room from the inside of a crate or a pillar: a room has a ceiling, some way above its floor.
    fn is_open_above(
        &self,
        runtime: &Runtime,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        floor: Vector3,
        roof: Option<f32>,
    ) -> bool {
        let top = roof.unwrap_or(floor.y + LEAST_HEADROOM);
        match self.cast(runtime, space, floor + Vector3::UP * GAP, Vector3::new(floor.x, top + GAP, floor.z), true) {
            Some(ceiling) => ceiling.normal.y < 0.0 && ceiling.position.y - floor.y >= LEAST_HEADROOM,
            None => roof.is_none(),
        }
    }

    /// The first hit that is scenery.
    fn cast(
        &self,
        runtime: &Runtime,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        from: Vector3,
        to: Vector3,
        from_inside: bool,
    ) -> Option<Footing> {
        let (mut ray, mut skipped) = (self.ray.clone(), Array::new());
        let (mut from, step) = (from, (to - from).normalized_or_zero() * GAP / 4.0);
        ray.set_to(to);
        ray.set_hit_from_inside(from_inside);
        ray.set_collision_mask(runtime.spawning.placer.ground_mask.get());
        for _ in 0..MOST_HITS {
            ray.set_from(from);
            ray.set_exclude(&skipped);
            let hit = space.intersect_ray(&ray);
            let footing =
                Footing { position: hit.get("position")?.try_to().ok()?, normal: hit.get("normal")?.try_to().ok()? };
            if !collider_of(&hit).is_some_and(|body| is_actor(runtime, &body)) {
                return Some(footing);
            }
            skipped.push(hit.get("rid")?.try_to::<Rid>().ok()?);
            // Going on from inside this one passes a whole crowd on one spot at once.
            from = footing.position + step;
        }
        None
    }
}

fn collider_of(hit: &VarDictionary) -> Option<Gd<Node>> {
    object_from(&hit.get("collider")?)
}

/// A character, or part of an instance or of a viewer: nothing is put on top of one.
fn is_actor(runtime: &Runtime, body: &Gd<Node>) -> bool {
    let is_instance_or_viewer = |node: Gd<Node>| {
        node.is_in_group(viewer_group()) || runtime.spawning.lives.borrow().contains_key(&node.instance_id())
    };
    body.is_dynamic_class_of::<CharacterBody3D>()
        || (body.is_dynamic_class_of::<RigidBody3D>() && runtime.viewers.is_carried_by(body))
        || lineage(body.clone()).any(is_instance_or_viewer)
}
