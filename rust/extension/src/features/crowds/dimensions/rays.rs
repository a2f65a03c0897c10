//! A ray that meets members as well as colliders.

use std::rc::Rc;

use godot::classes::{PhysicsRayQueryParameters2D, PhysicsRayQueryParameters3D, World2D, World3D};
use godot::prelude::*;
use spawn_budget_core::crowds::{MemberHit, MemberId};
use spawn_budget_paired::paired;

use crate::engine::direct::{ray_query_2d, ray_query_3d, space_2d, space_3d};
use crate::engine::internals::groups::viewports;
use crate::engine::scene_tree;
use crate::features::crowds::Crowds;
use crate::features::crowds::as_targets::member_with_body;
use crate::features::crowds::state::CrowdState;
use crate::features::crowds::world::CrowdWorld;
use crate::space::{ToCore, ToEngine, world_2d, world_3d};

#[paired]
impl Crowds {
    pub fn intersect_ray_3d(&self, query: &Gd<PhysicsRayQueryParameters3D>) -> VarDictionary {
        let Some((world, crowd_worlds)) = self.main_world_3d() else { return VarDictionary::new() };
        let Some(space) = world.get_direct_space_state() else { return VarDictionary::new() };
        let mut result = space_3d::intersect_ray(&space, query);
        if crowd_worlds.is_empty() || !ray_query_3d::is_collide_with_bodies_enabled(query) {
            return result;
        }
        let keys = &self.ray_keys;
        let mask = ray_query_3d::get_collision_mask(query) as u32;
        let from = ray_query_3d::get_from(query).to_core();
        let on_a_collider = if result.is_empty() {
            None
        } else {
            result.get(&keys.position).and_then(|it| it.try_to::<Vector3>().ok())
        };
        let mut to = on_a_collider.unwrap_or_else(|| ray_query_3d::get_to(query)).to_core();
        if !(from.is_finite() && to.is_finite()) {
            return result;
        }
        let counts = |hit: &MemberHit| hit.normal.is_some() || ray_query_3d::is_hit_from_inside_enabled(query);
        let mut nearest = None;
        for world in &crowd_worlds {
            let mut simulation = world.simulation.borrow_mut();
            simulation.prepare_for_queries();
            if let Some(hit) = simulation.sweep([from, to], 0.0, 0.0, mask, counts) {
                to = from.lerp(to, hit.share);
                nearest = world.crowd(hit.kind).map(|crowd| (crowd, hit));
            }
        }
        if let Some((crowd, hit)) = nearest {
            result.set(&keys.position, to.to_3d());
            result.set(&keys.normal, hit.normal.unwrap_or_default().to_3d().normalized_or_zero());
            #[cfg(IS_3D)]
            result.set(&keys.face_index, -1);
            keys.name_the_member(&mut result, &crowd, hit.member);
        } else if on_a_collider.is_some() {
            let with_bodies: Vec<_> = crowd_worlds.iter().flat_map(|world| world.crowds_with_bodies(mask)).collect();
            let collider = || InstanceId::try_from_i64(result.get(&keys.collider_id)?.try_to().ok()?);
            if !with_bodies.is_empty()
                && let Some((crowd, member)) = collider().and_then(|it| member_with_body(&with_bodies, it))
            {
                keys.name_the_member(&mut result, crowd, member);
            }
        }
        result
    }

    /// The world that the game is played in, with the crowds in that. It is the main window's, unless the crowds, or
    /// with none the cameras, are all in others.
    fn main_world_3d(&self) -> Option<(Gd<World3D>, Vec<Rc<CrowdWorld>>)> {
        if let [first, rest @ ..] = &self.worlds.borrow()[..]
            && rest.iter().all(|other| other.id == first.id)
            && let Some(world) = first.node().and_then(world_3d)
        {
            return Some((world, self.worlds()));
        }
        let tree = scene_tree()?;
        let root = tree.get_root()?;
        let of_the_root = root.find_world_3d()?;
        let mut with_worlds: Vec<_> =
            self.worlds().into_iter().filter_map(|it| Some((world_3d(it.node()?)?, it))).collect();
        let world = if with_worlds.iter().any(|(world, _)| *world == of_the_root) {
            of_the_root
        } else if let Some((world, _)) = with_worlds.first() {
            world.clone()
        } else if root.get_camera_3d().is_some() {
            of_the_root
        } else {
            let with_a_camera = viewports(&tree).into_iter().find(|viewport| viewport.get_camera_3d().is_some());
            with_a_camera.and_then(|viewport| viewport.find_world_3d()).unwrap_or(of_the_root)
        };
        with_worlds.retain(|(its_world, _)| *its_world == world);
        Some((world, with_worlds.into_iter().map(|(_, crowds)| crowds).collect()))
    }
}

/// The keys of a result, which cost more to make than the search for a member does.
pub(in crate::features::crowds) struct RayKeys {
    position: Variant,
    normal: Variant,
    face_index: Variant,
    collider_id: Variant,
    collider: Variant,
    shape: Variant,
    rid: Variant,
    member: Variant,
}

impl Default for RayKeys {
    fn default() -> Self {
        let [position, normal, face_index, collider_id, collider, shape, rid, member] =
            ["position", "normal", "face_index", "collider_id", "collider", "shape", "rid", "member"]
                .map(Variant::from);
        Self { position, normal, face_index, collider_id, collider, shape, rid, member }
    }
}

impl RayKeys {
    fn name_the_member(&self, result: &mut VarDictionary, crowd: &CrowdState, member: MemberId) {
        let Some(node) = crowd.spatial.get().and_then(|it| it.node()) else { return };
        result.set(&self.collider_id, node.instance_id_unchecked().to_i64());
        result.set(&self.collider, &node);
        result.set(&self.shape, 0);
        result.set(&self.rid, Rid::Invalid);
        result.set(&self.member, member.0);
    }
}
