//! Pulling a point onto the navmesh.
//!
//! A map answers (0, 0, 0) before it is ready, and from the old mesh just after a swap. So the regions are asked
//! instead: each is current by construction, and those that are too far away cost nothing.

use std::cell::Cell;

use godot::classes::{Engine, NavigationServer2D, NavigationServer3D, World2D, World3D};
use godot::prelude::*;
use spawn_budget_core::sources::Blocker;
use spawn_budget_paired::paired;

use crate::space::convert::{METRE_2D, METRE_3D};

/// A region joins its map a physics frame or two after its node enters the tree.
const FRAMES_TO_WAIT_FOR_A_REGION: u64 = 3;
/// Sources that cannot place retry at least once a second. After a longer gap than this, the level may be another.
const SECONDS_AN_EMPTY_MAP_IS_TRUSTED: u64 = 2;

/// With more regions, as where each tile is one, the map is asked instead. Its answer counts only if the region that it
/// lies on is still in the map.
const MOST_REGIONS_ASKED: usize = 64;

#[derive(Clone, Copy)]
struct EmptyMap {
    map: Rid,
    first_seen: u64,
    last_seen: u64,
}

#[paired]
#[derive(Default)]
pub struct Navmesh3D {
    empty: Cell<Option<EmptyMap>>,
}

#[paired]
impl Navmesh3D {
    /// False in a level that has no navigation region.
    pub fn is_present(&self, world: &Gd<World3D>) -> Result<bool, Blocker> {
        let server = NavigationServer3D::singleton();
        let map = world.get_navigation_map();
        if enabled_regions_3d(map).next().is_some() {
            self.empty.update(|empty| empty.filter(|empty| empty.map != map));
            return if server.map_get_iteration_id(map) > 0 { Ok(true) } else { Err(Blocker::MapNotReady) };
        }
        let engine = Engine::singleton();
        let now = engine.get_physics_frames();
        let trusted_frames = SECONDS_AN_EMPTY_MAP_IS_TRUSTED * engine.get_physics_ticks_per_second() as u64;
        let known = self.empty.get().filter(|empty| now - empty.last_seen <= trusted_frames);
        let first_seen = known.map_or(now, |empty| empty.first_seen);
        self.empty.set(Some(EmptyMap { map, first_seen, last_seen: now }));
        if now - first_seen < FRAMES_TO_WAIT_FOR_A_REGION { Err(Blocker::MapNotReady) } else { Ok(false) }
    }

    /// `from` is on the navmesh. A path starts and ends as near as it can get, so both of its ends are checked: the map
    /// may not have their regions yet.
    pub fn leads_to(&self, world: &Gd<World3D>, from: Vector3, to: Vector3) -> bool {
        const SAME_POINT: f32 = 0.1 * METRE_3D;
        let Ok(goal) = self.pull(world, to, f32::INFINITY) else { return false };
        let path = NavigationServer3D::singleton().map_get_path(world.get_navigation_map(), from, goal, false);
        let is_at = |end: Option<&Vector3>, wanted| end.is_some_and(|end| end.distance_to(wanted) <= SAME_POINT);
        is_at(path.as_slice().first(), from) && is_at(path.as_slice().last(), goal)
    }

    pub fn pull(&self, world: &Gd<World3D>, point: Vector3, max_distance: f32) -> Result<Vector3, Blocker> {
        let server = NavigationServer3D::singleton();
        let map = world.get_navigation_map();
        let max_distance = max_distance * METRE_3D;
        if server.map_get_regions(map).len() > MOST_REGIONS_ASKED {
            let region = server.map_get_closest_point_owner(map, point);
            if !server.map_get_regions(map).contains(region) {
                return Err(Blocker::MapNotReady);
            }
            let nearest = server.map_get_closest_point(map, point);
            return if nearest.distance_to(point) <= max_distance { Ok(nearest) } else { Err(Blocker::OffNavmesh) };
        }
        let bounds = |region: Rid| (region, server.region_get_bounds(region));
        let (built, unbuilt): (Vec<_>, Vec<_>) =
            enabled_regions_3d(map).map(bounds).partition(|(_, bounds)| bounds.size != Vector3::ZERO);
        let is_near = |bounds: &by_dimension!(Aabb, Rect2)| {
            point.coord_max(bounds.position).coord_min(bounds.end()).distance_to(point) <= max_distance
        };
        built
            .iter()
            .filter(|(_, bounds)| is_near(bounds))
            .map(|(region, _)| server.region_get_closest_point(*region, point))
            .min_by(|a, b| a.distance_squared_to(point).total_cmp(&b.distance_squared_to(point)))
            .filter(|nearest| nearest.distance_to(point) <= max_distance)
            .ok_or(if built.is_empty() && !unbuilt.is_empty() { Blocker::MapNotReady } else { Blocker::OffNavmesh })
    }
}

#[paired]
fn enabled_regions_3d(map: Rid) -> impl Iterator<Item = Rid> {
    let server = NavigationServer3D::singleton();
    let regions = server.map_get_regions(map);
    (0..regions.len())
        .map(move |index| regions.at(index))
        .filter(move |region| server.region_get_enabled(*region) && !has_left(server.region_get_owner_id(*region)))
}

/// The server hears of a region node's exit only after the next physics frame.
fn has_left(owner: u64) -> bool {
    InstanceId::try_from_i64(owner as i64).is_some_and(|owner| match Gd::<Node>::try_from_instance_id(owner) {
        Ok(node) => !node.is_inside_tree(),
        Err(_) => !owner.lookup_validity(),
    })
}
