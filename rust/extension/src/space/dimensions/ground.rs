//! Physics queries for placement: the floor under a point, and the space above it.

use glam::Vec3;
use godot::classes::{
    CharacterBody2D, CharacterBody3D, PhysicsDirectSpaceState2D, PhysicsDirectSpaceState3D,
    PhysicsRayQueryParameters2D, PhysicsRayQueryParameters3D, PhysicsShapeQueryParameters2D,
    PhysicsShapeQueryParameters3D, RigidBody2D, RigidBody3D, World2D, World3D,
};
use godot::prelude::*;
use spawn_budget_core::sources::{Blocker, FloorSearch};
use spawn_budget_paired::paired;

use super::navmesh::{Navmesh2D, Navmesh3D};
use super::node::{world_2d, world_3d};
use super::query_sphere::{QuerySphere2D, QuerySphere3D};
use crate::engine::{lineage, object_from};
use crate::space::convert::{METRE_2D, METRE_3D, ToCore, ToEngine, placed_2d, placed_3d};
use crate::space::ground::{Actors, Ground, GroundMode, GroundRules, Spot};
use crate::space::spatial::{Spatial, spatial_2d, spatial_3d};

#[paired]
/// Storeys, tiles and bodies that one point's ray passes through before it gives up.
const MOST_HITS_3D: usize = by_dimension!(16, 96);
#[paired]
/// Gets a ray or a sphere clear of the surface that it starts from.
pub const GAP_3D: f32 = 0.02 * METRE_3D;
#[paired]
/// Under a roof that is lower than this, nothing stands.
pub const LEAST_HEADROOM_3D: f32 = by_dimension!(0.5, 0.2) * METRE_3D;
/// Anything steeper, at about 78°, is a wall, unless the source takes steeper ground.
const LEAST_NORMAL_Y: f32 = 0.2;
#[paired]
/// Physics engines lose precision on longer rays and larger spheres.
const LONGEST_REACH_3D: f32 = 10_000.0 * METRE_3D;

/// A baked navmesh lies up to this far from its floor.
const NAVMESH_HOVER: f32 = 1.0;

#[paired]
/// Where a ray hit, or where an instance would stand. `body` is `None` for a point in the air.
#[derive(Clone, Copy, Debug)]
pub struct SurfacePoint3D {
    pub position: Vector3,
    pub normal: Vector3,
    pub body: Option<InstanceId>,
}

#[paired]
pub struct Ground3D {
    navmesh: Navmesh3D,
    pub ray: Gd<PhysicsRayQueryParameters3D>,
    overlap: Gd<PhysicsShapeQueryParameters3D>,
    sphere: QuerySphere3D,
}

#[paired]
impl Default for Ground3D {
    fn default() -> Self {
        let mut overlap = PhysicsShapeQueryParameters3D::new_gd();
        let sphere = QuerySphere3D::default();
        overlap.set_shape_rid(sphere.rid());
        let ray = PhysicsRayQueryParameters3D::new_gd();
        #[cfg(IS_3D)]
        ray.clone().set_hit_back_faces(false);

        Self { ray, overlap, sphere, navmesh: Navmesh3D::default() }
    }
}

#[paired]
impl Ground for Ground3D {
    fn settle(
        &self,
        source: Spatial,
        point: Vec3,
        height: f32,
        rules: &GroundRules,
        mask: u32,
        actors: &dyn Actors,
    ) -> Result<Spot, Blocker> {
        let world = world_3d(source).ok_or(Blocker::NotInTree)?;
        let in_the_air = SurfacePoint3D { position: point.to_3d(), normal: Vector3::UP, body: None };
        self.ray.clone().set_collision_mask(mask);
        let least_normal_y = rules.max_slope.cos() - 1e-4;
        let floor_at = |point, height, reach| {
            self.floor_at(actors, &world, point, height, reach, least_normal_y.clamp(1e-3, LEAST_NORMAL_Y))
        };
        let floor = || floor_at(in_the_air.position, height * METRE_3D, rules.trace_height * METRE_3D);
        let surface = match rules.mode {
            GroundMode::None => in_the_air,
            GroundMode::Navmesh if self.navmesh.is_present(&world)? => {
                // A 2D navmesh is seen from above, where there is no floor.
                let near = by_dimension!(floor().unwrap_or(in_the_air), in_the_air);
                let position = self.navmesh.pull(&world, near.position, rules.navmesh_max_distance)?;
                let on_the_mesh = SurfacePoint3D { position, ..near };
                by_dimension!(floor_at(position, position.y, NAVMESH_HOVER).unwrap_or(on_the_mesh), on_the_mesh)
            }
            #[cfg(IS_2D)]
            GroundMode::Navmesh => in_the_air,
            _ => floor().ok_or(Blocker::NoGround)?,
        };
        if surface.normal.dot(Vector3::UP) < least_normal_y {
            return Err(Blocker::TooSteep);
        }
        self.check_surface(actors, &world, source, surface, rules)?;
        if rules.clearance_radius > 0.0 && !self.is_clear(actors, &world, surface, rules.clearance_radius) {
            return Err(Blocker::NoClearance);
        }
        let floor =
            surface.body.and_then(|body| Gd::<Node3D>::try_from_instance_id(body).ok()).map(|body| spatial_3d(&body));
        let position = (surface.position + Vector3::UP * rules.height_offset * METRE_3D).to_core();
        if !position.is_finite() {
            return Err(Blocker::NotFinite);
        }
        Ok(Spot { position, normal: surface.normal.to_core() * METRE_3D, floor })
    }

    fn check_path(&self, source: Spatial, point: Vec3, viewer: Vec3) -> Result<(), Blocker> {
        let world = world_3d(source).ok_or(Blocker::NotInTree)?;
        if !self.navmesh.is_present(&world)? {
            return Err(Blocker::NoNavmesh);
        }
        match self.navmesh.pull(&world, point.to_3d(), NAVMESH_HOVER) {
            Ok(start) if self.navmesh.leads_to(&world, start, viewer.to_3d()) => Ok(()),
            Ok(_) | Err(Blocker::OffNavmesh) => Err(Blocker::Unreachable),
            Err(cause) => Err(cause),
        }
    }
}

#[paired]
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
    ) -> Option<SurfacePoint3D> {
        let mut space = world.get_direct_space_state()?;
        let reach = reach.clamp(GAP_3D, LONGEST_REACH_3D);
        let own_height = point.dot(Vector3::UP);
        let at = |height: f32| at_height_3d(point, height);
        let mut search = FloorSearch::new(height);
        let mut best = None;
        let mut roof = None;
        let mut top = own_height + reach;
        for _ in 0..MOST_HITS_3D {
            let bottom = (own_height - reach).max(search.lowest_useful_height());
            let has_room_below = top > bottom;
            if !has_room_below {
                break;
            }
            let Some(hit) = self.cast(actors, &mut space, at(top), at(bottom), false) else { break };
            let y = hit.position.dot(Vector3::UP);
            if hit.normal.dot(Vector3::UP) >= least_normal_y
                && search.would_take(y)
                && self.is_open_above(actors, &mut space, hit.position, roof)
            {
                search.take(y);
                best = Some(hit);
            }
            roof = Some(y);
            top = y - GAP_3D;
        }
        best
    }

    /// Whether no body is within `radius` of the point, the ground itself aside.
    fn is_clear(&self, actors: &dyn Actors, world: &Gd<World3D>, surface: SurfacePoint3D, radius: f32) -> bool {
        let Some(mut space) = world.get_direct_space_state() else { return true };
        let radius = (radius * METRE_3D).min(LONGEST_REACH_3D);
        self.sphere.resize(radius / METRE_3D);
        let mut bodies_at = |centre: Vector3, most: i32| {
            self.overlap.clone().set_transform(placed_3d(centre.to_core()));
            space.intersect_shape_ex(&self.overlap).max_results(most).done()
        };
        #[cfg(IS_2D)]
        if surface.body.is_none() {
            return bodies_at(surface.position, 1).is_empty();
        }
        // A sphere resting on the ground finds walls and rocks. One around the point finds what is small and low, and
        // the ground too, so there only things that move count.
        let is_mover = |hit: VarDictionary| {
            collider_of(&hit)
                .is_some_and(|body| body.is_dynamic_class_of::<RigidBody3D>() || is_actor_3d(actors, &body))
        };
        bodies_at(surface.position + surface.normal * (radius + 5.0 * GAP_3D), 1).is_empty()
            && !bodies_at(surface.position, 64).iter_shared().any(is_mover)
    }

    /// Tells a room from the inside of a crate or a pillar: a room has a ceiling, some way above its floor.
    fn is_open_above(
        &self,
        actors: &dyn Actors,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        floor: Vector3,
        roof: Option<f32>,
    ) -> bool {
        let top = roof.unwrap_or(floor.dot(Vector3::UP) + LEAST_HEADROOM_3D);
        match self.cast(actors, space, floor + Vector3::UP * GAP_3D, at_height_3d(floor, top + GAP_3D), true) {
            Some(ceiling) => {
                ceiling.normal.dot(Vector3::UP) < 0.0
                    && (ceiling.position - floor).dot(Vector3::UP) >= LEAST_HEADROOM_3D
            }
            None => roof.is_none(),
        }
    }

    /// The first hit that is scenery.
    pub fn cast(
        &self,
        actors: &dyn Actors,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        mut from: Vector3,
        to: Vector3,
        from_inside: bool,
    ) -> Option<SurfacePoint3D> {
        let mut ray = self.ray.clone();
        let mut skipped = Array::new();
        let step = (to - from).normalized_or_zero() * GAP_3D / 4.0;
        ray.set_to(to);
        ray.set_hit_from_inside(from_inside);

        for _ in 0..MOST_HITS_3D {
            ray.set_from(from);
            ray.set_exclude(&skipped);
            let hit = space.intersect_ray(&ray);
            let surface = SurfacePoint3D {
                position: hit.get("position")?.try_to().ok()?,
                normal: hit.get("normal")?.try_to().ok()?,
                body: hit.get("collider")?.object_id_unchecked(),
            };
            if !collider_of(&hit).is_some_and(|body| is_actor_3d(actors, &body)) {
                return Some(surface);
            }
            skipped.push(hit.get("rid")?.try_to::<Rid>().ok()?);
            // The next ray starts inside this body, so that it also passes the others that stand on the same spot.
            from = surface.position + step;
        }
        None
    }
}

#[paired]
fn at_height_3d(point: Vector3, height: f32) -> Vector3 {
    Vector3 { y: height * Vector3::UP.y, ..point }
}

pub fn collider_of(hit: &VarDictionary) -> Option<Gd<Node>> {
    object_from(&hit.get("collider")?)
}

#[paired]
/// A character, or part of an instance or of a viewer: nothing is put on top of one.
pub fn is_actor_3d(actors: &dyn Actors, body: &Gd<Node>) -> bool {
    body.is_dynamic_class_of::<CharacterBody3D>()
        || (body.is_dynamic_class_of::<RigidBody3D>() && actors.carries_a_viewer(body))
        || lineage(body.clone()).any(|node| actors.is_instance_or_viewer(&node))
}
