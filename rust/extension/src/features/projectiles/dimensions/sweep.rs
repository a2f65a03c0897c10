//! Sweeping one projectile over one stretch: the reference that any shortcut must agree with.

use std::cell::Cell;

use glam::Vec3;
use godot::classes::{
    PhysicsDirectSpaceState2D, PhysicsDirectSpaceState3D, PhysicsRayQueryParameters2D, PhysicsRayQueryParameters3D,
    PhysicsShapeQueryParameters2D, PhysicsShapeQueryParameters3D, World2D, World3D,
};
use godot::prelude::*;
use spawn_budget_core::Bounds;
use spawn_budget_paired::paired;

use super::colliders::{Colliders2D, Colliders3D};
use super::shapes::{is_concave_2d, is_concave_3d};
use crate::engine::{StateCell, direct, name};
use crate::features::projectiles::physics::{Filter, Sweeper};
use crate::space::{
    Contact, METRE_2D, METRE_3D, QuerySphere2D, QuerySphere3D, Spatial, ToCore, ToEngine, has_a_one_way_shape,
    is_the_open_side, placed_2d, placed_3d, world_2d, world_3d,
};

/// Godot Physics misses a thin wall on a much longer sphere sweep.
const LONGEST_SPHERE_SWEEP: f32 = 10.0;
/// Past this many pieces, at 600 km/s, the pieces grow instead.
const MOST_PIECES: f32 = 1024.0;
/// The most colliders, or surfaces of one, that one sweep passes through.
const MOST_PASSED: usize = 256;
/// A sweep stops a little short of the surface, and the search for what it met reaches this much further.
const REACH: f32 = 0.005;
/// Jolt refuses a sphere that is next to nothing.
const LEAST_RADIUS: f32 = 1e-3;

#[paired]
type Space3D = Gd<PhysicsDirectSpaceState3D>;

#[paired]
pub(super) struct Sweeper3D {
    /// Holding the world keeps its space alive, whatever the handler of a hit frees.
    world: StateCell<Option<(Gd<World3D>, Space3D)>>,
    colliders: StateCell<Colliders3D>,
    ray: Gd<PhysicsRayQueryParameters3D>,
    ball: Gd<PhysicsShapeQueryParameters3D>,
    sphere: QuerySphere3D,
    filter: Cell<Option<Filter>>,
}

#[paired]
impl Default for Sweeper3D {
    fn default() -> Self {
        let mut ray = PhysicsRayQueryParameters3D::new_gd();
        let mut ball = PhysicsShapeQueryParameters3D::new_gd();
        let sphere = QuerySphere3D::default();
        ray.set_hit_from_inside(true);
        ball.set_shape_rid(sphere.rid());
        Self {
            ray,
            ball,
            sphere,
            filter: Cell::default(),
            world: StateCell::default(),
            colliders: StateCell::default(),
        }
    }
}

#[paired]
impl Sweeper for Sweeper3D {
    fn begin(&self, node: Spatial) -> bool {
        let Some(world) = world_3d(node) else { return false };
        let Some(space) = world.get_direct_space_state() else { return false };
        let before = self.world.replace(Some((world.clone(), space)));
        if before.is_none_or(|(before, _)| before != world) {
            self.forget_colliders();
        }
        true
    }

    fn may_touch(&self, filter: Filter, from: Vec3, to: Vec3) -> bool {
        self.set_filter(filter);
        let Some((_, space)) = &mut *self.world.borrow_mut() else { return false };
        if filter.radius > 0.0 || from == to {
            self.nearest(space, from, to).is_some()
        } else {
            !self.cast_ray(space, from, to).is_empty()
        }
    }

    fn first_contact(
        &self,
        filter: Filter,
        [from, to]: [Vec3; 2],
        passes_through: &dyn Fn(&Contact) -> bool,
    ) -> Option<Contact> {
        self.set_filter(filter);
        let Some((_, space)) = &mut *self.world.borrow_mut() else { return None };
        #[cfg(IS_2D)]
        let passes_through = &|contact: &Contact| passes_through(contact) || is_the_open_side(contact, to - from);
        let mut passed = Array::new();
        // Further surfaces of the scenery in `passed`, which the queries leave out as a whole.
        let mut in_passed = Vec::new();
        let mut contact = self.nearest(space, from, to);
        while let Some(skipped) = contact.take_if(|contact| passes_through(contact)) {
            if passed.len() >= MOST_PASSED {
                break;
            }
            if skipped.is_scenery
                && let Some(surface) = self.next_surface(space, from, to, passes_through)
            {
                in_passed.push(surface);
            }
            passed.push(skipped.rid);
            self.exclude(&passed);
            contact = self.nearest(space, from, to);
        }
        if !passed.is_empty() {
            self.exclude(&Array::new());
        }
        let distance = |contact: &Contact| contact.centre.distance_squared(from);
        contact.into_iter().chain(in_passed).min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    fn colliders(&self, filter: Filter, region: Bounds, most_shapes: usize) -> Option<Vec<Bounds>> {
        let Some((_, space)) = &mut *self.world.borrow_mut() else { return None };
        self.colliders.borrow_mut().bounds(space, filter, region, most_shapes)
    }

    fn forget_colliders(&self) {
        self.colliders.borrow_mut().forget();
    }
}

#[paired]
impl Sweeper3D {
    fn set_filter(&self, filter: Filter) {
        if self.filter.replace(Some(filter)) == Some(filter) {
            return;
        }
        let mut ray = self.ray.clone();
        let mut ball = self.ball.clone();
        ray.set_collision_mask(filter.mask);
        ray.set_collide_with_bodies(filter.bodies);
        ray.set_collide_with_areas(filter.areas);
        if filter.radius > 0.0 {
            self.sphere.resize(filter.radius.max(LEAST_RADIUS));
            ball.set_collision_mask(filter.mask);
            ball.set_collide_with_bodies(filter.bodies);
            ball.set_collide_with_areas(filter.areas);
        }
    }

    fn exclude(&self, colliders: &Array<Rid>) {
        self.ray.clone().set_exclude(colliders);
        self.ball.clone().set_exclude(colliders);
    }

    /// A query can leave out a body, but not one of its surfaces. So a ray goes on from surface to surface.
    fn next_surface(
        &self,
        space: &Space3D,
        mut from: Vec3,
        to: Vec3,
        passes_through: &dyn Fn(&Contact) -> bool,
    ) -> Option<Contact> {
        let step = (to - from).normalize_or_zero() * REACH;
        self.ray.clone().set_hit_from_inside(false);
        let mut found = None;
        for _ in 0..MOST_PASSED {
            let has_way_left = (to - from).dot(step) > 0.0;
            if !has_way_left {
                break;
            }
            let Some(contact) = self.contact_on_ray(space, from, to) else { break };
            if !passes_through(&contact) {
                found = Some(contact);
                break;
            }
            from = contact.point + step;
        }
        self.ray.clone().set_hit_from_inside(true);
        found
    }

    /// A sphere's centre is swept as a ray too, so that whatever an engine's sphere sweep overlooks, nothing tunnels.
    fn nearest(&self, space: &mut Space3D, from: Vec3, to: Vec3) -> Option<Contact> {
        let on_ray = if from == to { self.contact_around(space, from) } else { self.contact_on_ray(space, from, to) };
        if self.filter.get().is_none_or(|filter| filter.radius == 0.0)
            || on_ray.as_ref().is_some_and(|contact| contact.normal.is_none())
        {
            return on_ray;
        }
        let end = on_ray.as_ref().map_or(to, |contact| contact.point);
        let pieces = ((end - from).length() / LONGEST_SPHERE_SWEEP).ceil().clamp(1.0, MOST_PIECES);
        let at = |piece: usize| from.lerp(end, piece as f32 / pieces);
        (0..pieces as usize).find_map(|piece| self.sweep_sphere(space, at(piece), at(piece + 1))).or(on_ray)
    }

    /// With what the point is inside of. A ray needs some length to tell.
    fn contact_around(&self, space: &Space3D, point: Vec3) -> Option<Contact> {
        let end = point + Vec3::X * REACH.max(point.x.abs() * 1e-6);
        self.contact_on_ray(space, point, end).filter(|contact| contact.normal.is_none())
    }

    fn contact_on_ray(&self, space: &Space3D, from: Vec3, to: Vec3) -> Option<Contact> {
        contact_3d(&self.cast_ray(space, from, to), "position", None)
    }

    fn cast_ray(&self, space: &Space3D, from: Vec3, to: Vec3) -> VarDictionary {
        direct::ray_query_3d::set_from(&self.ray, from.to_3d());
        direct::ray_query_3d::set_to(&self.ray, to.to_3d());
        direct::space_3d::intersect_ray(space, &self.ray)
    }

    /// `cast_motion` overlooks what it starts in, so that is asked for first.
    fn sweep_sphere(&self, space: &mut Space3D, from: Vec3, to: Vec3) -> Option<Contact> {
        if let Some(contact) = self.touch_at(space, from, 0.0) {
            return Some(contact);
        }
        let (free, blocked) = self.cast_sphere(space, from, to)?;
        // A second cast, over the gap that the first has left, narrows it.
        let (free, blocked) = self.cast_sphere(space, free, blocked).unwrap_or((free, blocked));
        self.touch_at(space, blocked, REACH).map(|contact| Contact { centre: free, ..contact })
    }

    /// The last place found free, and the first found blocked.
    fn cast_sphere(&self, space: &mut Space3D, from: Vec3, to: Vec3) -> Option<(Vec3, Vec3)> {
        if from == to {
            return None;
        }
        self.aim(from, to - from, 0.0);
        let shares = space.cast_motion(&self.ball);
        let free = shares.get(0).filter(|free| *free < 1.0)?;
        let blocked = shares.get(1)?;
        Some((from.lerp(to, free), from.lerp(to, blocked)))
    }

    fn touch_at(&self, space: &mut Space3D, centre: Vec3, margin: f32) -> Option<Contact> {
        self.aim(centre, Vec3::ZERO, margin);
        contact_3d(&space.get_rest_info(&self.ball), "point", Some(centre))
    }

    fn aim(&self, centre: Vec3, motion: Vec3, margin: f32) {
        let mut ball = self.ball.clone();
        ball.set_transform(placed_3d(centre));
        ball.set_motion(motion.to_3d());
        ball.set_margin(margin * METRE_3D);
    }
}

#[paired]
/// Reads the result of `intersect_ray` or `get_rest_info`, which have different keys for the point.
fn contact_3d(result: &VarDictionary, point_key: &str, centre: Option<Vec3>) -> Option<Contact> {
    if result.is_empty() {
        return None;
    }
    let vector = |key: &str| Some(result.get(key)?.try_to::<Vector3>().ok()?.to_core());
    let point = vector(point_key)?;
    let collider = InstanceId::try_from_i64(result.get("collider_id")?.try_to().ok()?);
    let node = collider.and_then(|id| Gd::<Node>::try_from_instance_id(id).ok());
    let is_scenery = node.is_some_and(|node| {
        let is_level = direct::class_name(&node) == *name!(c"StaticBody3D") || !node.is_class("CollisionObject3D");
        by_dimension!(is_level, is_level || (has_a_one_way_shape(&node) && !node.is_class("Area2D")))
    });
    let (rid, shape) = (result.get("rid")?.try_to().ok()?, result.get("shape")?.try_to().ok()?);
    Some(Contact {
        rid,
        collider,
        is_scenery,
        member: 0,
        is_concave: is_scenery && is_concave_3d(rid, shape),
        shape,
        point,
        normal: vector("normal")?.try_normalize(),
        centre: centre.unwrap_or(point),
    })
}
