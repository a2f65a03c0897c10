//! Physics queries for placement: the floor under a point, and the space above it.

use glam::Vec3;
use godot::classes::{
    CharacterBody3D, PhysicsDirectSpaceState3D, PhysicsRayQueryParameters3D, PhysicsShapeQueryParameters3D,
    RigidBody3D, World3D,
};
use godot::prelude::*;
use spawn_budget_core::spawner::{Blocker, FloorSearch};

use super::convert::{ToCore, ToEngine};
use super::navmesh::Navmesh;
use super::node::world_3d;
use super::query_sphere::QuerySphere;
use crate::engine::{lineage, object_from};
use crate::space::ground::{Actors, Ground, GroundMode, GroundRules, Spot};
use crate::space::spatial::Spatial;

/// Storeys and bodies that one point's ray passes through before it gives up.
const MOST_HITS: usize = 16;
/// Gets a ray or a sphere clear of the surface that it starts from.
const GAP: f32 = 0.02;
/// Under a roof that is lower than this, nothing stands.
const LEAST_HEADROOM: f32 = 0.5;
/// Anything steeper, at about 78°, is a wall, unless the source takes steeper ground.
const LEAST_NORMAL_Y: f32 = 0.2;
/// Physics engines lose precision on longer rays and larger spheres.
const LONGEST_REACH: f32 = 10_000.0;
const LARGEST_SOLID: f32 = 1000.0;
/// A baked navmesh lies up to this far from its floor.
const NAVMESH_HOVER: f32 = 1.0;

#[derive(Clone, Copy, Debug)]
struct Footing {
    position: Vector3,
    normal: Vector3,
    body: Option<InstanceId>,
}

pub(super) struct Ground3D {
    navmesh: Navmesh,
    ray: Gd<PhysicsRayQueryParameters3D>,
    overlap: Gd<PhysicsShapeQueryParameters3D>,
    sphere: QuerySphere,
}

impl Default for Ground3D {
    fn default() -> Self {
        let (mut overlap, sphere) = (PhysicsShapeQueryParameters3D::new_gd(), QuerySphere::default());
        overlap.set_shape_rid(sphere.rid());
        let mut ray = PhysicsRayQueryParameters3D::new_gd();
        ray.set_hit_back_faces(false);
        Self { ray, overlap, sphere, navmesh: Navmesh::default() }
    }
}

impl Ground for Ground3D {
    fn settle(
        &self,
        source: Spatial,
        point: Vec3,
        height: f32,
        rules: GroundRules,
        mask: u32,
        actors: &dyn Actors,
    ) -> Result<Spot, Blocker> {
        let world = world_3d(source).ok_or(Blocker::NotInTree)?;
        let in_the_air = Footing { position: point.to_engine(), normal: Vector3::UP, body: None };
        self.ray.clone().set_collision_mask(mask);
        let least_normal_y = rules.max_slope.cos() - 1e-4;
        let floor_at = |point, height, reach| {
            self.floor_at(actors, &world, point, height, reach, least_normal_y.clamp(1e-3, LEAST_NORMAL_Y))
        };
        let floor = || floor_at(in_the_air.position, height, rules.trace_height);
        let footing = match rules.mode {
            GroundMode::None => in_the_air,
            GroundMode::Navmesh if self.navmesh.is_present(&world)? => {
                let near = floor().unwrap_or(in_the_air);
                let position = self.navmesh.pull(&world, near.position, rules.navmesh_max_distance)?;
                floor_at(position, position.y, NAVMESH_HOVER).unwrap_or(Footing { position, ..near })
            }
            GroundMode::Raycast | GroundMode::Navmesh => floor().ok_or(Blocker::NoGround)?,
        };
        if footing.normal.y < least_normal_y {
            return Err(Blocker::TooSteep);
        }
        let is_buried = |at: Vector3| {
            self.is_in_a_solid(actors, &world, at + Vector3::UP * rules.height_offset.max(LEAST_HEADROOM / 2.0))
        };
        // A source that is itself inside one, as in a nest, means it.
        if is_buried(footing.position) && !source.position().is_some_and(|source| is_buried(source.to_engine())) {
            return Err(Blocker::InsideSolid);
        }
        if rules.clearance_radius > 0.0 && !self.is_clear(actors, &world, footing, rules.clearance_radius) {
            return Err(Blocker::NoClearance);
        }
        let floor = footing
            .body
            .and_then(|body| Gd::<Node3D>::try_from_instance_id(body).ok())
            .map(|body| Spatial::from(&body));
        Some(footing.position.to_core() + Vec3::Y * rules.height_offset)
            .filter(|it| it.is_finite())
            .map(|position| Spot { position, normal: footing.normal.to_core(), floor })
            .ok_or(Blocker::NotFinite)
    }

    fn check_path(&self, source: Spatial, point: Vec3, viewer: Vec3) -> Result<(), Blocker> {
        let world = world_3d(source).ok_or(Blocker::NotInTree)?;
        self.navmesh.is_present(&world)?.then_some(()).ok_or(Blocker::NoNavmesh)?;
        let start = self
            .navmesh
            .pull(&world, point.to_engine(), NAVMESH_HOVER)
            .map_err(|cause| if cause == Blocker::OffNavmesh { Blocker::Unreachable } else { cause })?;
        self.navmesh.leads_to(&world, start, viewer.to_engine()).then_some(()).ok_or(Blocker::Unreachable)
    }
}

impl Ground3D {
    /// Of the floors within `reach` above and below the point, the one nearest `height`.
    fn floor_at(
        &self,
        actors: &dyn Actors,
        world: &Gd<World3D>,
        point: Vector3,
        height: f32,
        reach: f32,
        least_normal_y: f32,
    ) -> Option<Footing> {
        let (mut space, reach) = (world.get_direct_space_state()?, reach.clamp(GAP, LONGEST_REACH));
        let at = |y: f32| Vector3::new(point.x, y, point.z);
        let (mut search, mut best, mut roof) = (FloorSearch::new(height), None, None);
        let mut top = point.y + reach;
        for _ in 0..MOST_HITS {
            let bottom = (point.y - reach).max(search.lowest_useful_height());
            let Some(hit) = (top > bottom).then(|| self.cast(actors, &mut space, at(top), at(bottom), false)).flatten()
            else {
                break;
            };
            let y = hit.position.y;
            if hit.normal.y >= least_normal_y
                && search.would_take(y)
                && self.is_open_above(actors, &mut space, hit.position, roof)
            {
                search.take(y);
                best = Some(hit);
            }
            (roof, top) = (Some(y), y - GAP);
        }
        best
    }

    /// Whether no body is within `radius` of the footing, the ground itself aside.
    fn is_clear(&self, actors: &dyn Actors, world: &Gd<World3D>, footing: Footing, radius: f32) -> bool {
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
            collider_of(&hit).is_some_and(|body| body.is_dynamic_class_of::<RigidBody3D>() || is_actor(actors, &body))
        };
        bodies_at(footing.position + footing.normal * (radius + 5.0 * GAP), 1).is_empty()
            && !bodies_at(footing.position, 64).iter_shared().any(is_mover)
    }

    /// A ray that starts inside a mesh does not see it. From outside, it meets a face that has no other side within.
    fn is_in_a_solid(&self, actors: &dyn Actors, world: &Gd<World3D>, point: Vector3) -> bool {
        let Some(mut space) = world.get_direct_space_state() else { return false };
        let mut outer_face = |direction: Vector3| {
            let far = point + direction * LARGEST_SOLID;
            match self.cast(actors, &mut space, point, far, true) {
                Some(hit) if hit.normal == Vector3::ZERO => Some(hit),
                hit => {
                    self.cast(actors, &mut space, hit.map_or(far, |hit| hit.position - direction * GAP), point, false)
                }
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

    /// Tells a room from the inside of a crate or a pillar: a room has a ceiling, some way above its floor.
    fn is_open_above(
        &self,
        actors: &dyn Actors,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        floor: Vector3,
        roof: Option<f32>,
    ) -> bool {
        let top = roof.unwrap_or(floor.y + LEAST_HEADROOM);
        match self.cast(actors, space, floor + Vector3::UP * GAP, Vector3::new(floor.x, top + GAP, floor.z), true) {
            Some(ceiling) => ceiling.normal.y < 0.0 && ceiling.position.y - floor.y >= LEAST_HEADROOM,
            None => roof.is_none(),
        }
    }

    /// The first hit that is scenery.
    fn cast(
        &self,
        actors: &dyn Actors,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        from: Vector3,
        to: Vector3,
        from_inside: bool,
    ) -> Option<Footing> {
        let (mut ray, mut skipped) = (self.ray.clone(), Array::new());
        let (mut from, step) = (from, (to - from).normalized_or_zero() * GAP / 4.0);
        ray.set_to(to);
        ray.set_hit_from_inside(from_inside);

        for _ in 0..MOST_HITS {
            ray.set_from(from);
            ray.set_exclude(&skipped);
            let hit = space.intersect_ray(&ray);
            let footing = Footing {
                position: hit.get("position")?.try_to().ok()?,
                normal: hit.get("normal")?.try_to().ok()?,
                body: hit.get("collider")?.object_id_unchecked(),
            };
            if !collider_of(&hit).is_some_and(|body| is_actor(actors, &body)) {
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
fn is_actor(actors: &dyn Actors, body: &Gd<Node>) -> bool {
    body.is_dynamic_class_of::<CharacterBody3D>()
        || (body.is_dynamic_class_of::<RigidBody3D>() && actors.carries_a_viewer(body))
        || lineage(body.clone()).any(|node| actors.is_instance_or_viewer(&node))
}
