//! The colliders near some projectiles. They are kept from tick to tick, but all that matters about each is read again
//! in every tick, and the space is asked for new ones.

use godot::classes::{
    CollisionObject2D, CollisionObject3D, PhysicsDirectSpaceState2D, PhysicsDirectSpaceState3D, PhysicsServer2D,
    PhysicsServer3D,
};
use godot::prelude::*;
use spawn_budget_core::Bounds;
use spawn_budget_paired::paired;

use super::discovery::{Discovery2D, Discovery3D, reach_of};
use super::shapes::{Collider2D, Collider3D};
use crate::features::projectiles::physics::Filter;

#[paired]
struct Tracked3D {
    collider: Collider3D,
    /// A collision object keeps its RID for life. Any other owner may free it unseen, so its collider is found
    /// anew in each tick.
    owner: Option<InstanceId>,
    /// One for each shape.
    now: Vec<Bounds>,
    /// Those of the last tick, because a change can reach the space a tick after it reaches the server.
    before: Vec<Bounds>,
}

#[paired]
#[derive(Default)]
pub(super) struct Colliders3D {
    discovery: Discovery3D,
    tracked: Vec<Tracked3D>,
}

#[paired]
impl Colliders3D {
    pub fn bounds(
        &mut self,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        filter: Filter,
        region: Bounds,
        most_shapes: usize,
    ) -> Option<Vec<Bounds>> {
        if !self.refresh(space, filter, region, most_shapes) {
            return None;
        }
        let bounds = self.tracked.iter().flat_map(|it| merged(&it.now, &it.before));
        Some(bounds.filter(|bounds| bounds.touches(&region)).collect())
    }

    pub fn forget(&mut self) {
        self.tracked.clear();
    }

    /// Reads the tracked ones again, and looks for new ones. False if some collider has no cheap bounds, or there are
    /// too many.
    fn refresh(
        &mut self,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        filter: Filter,
        region: Bounds,
        most_shapes: usize,
    ) -> bool {
        let server = PhysicsServer3D::singleton();
        let reach = reach_of(region);
        let mut shapes = 0;
        let mut read = |collider: Collider3D, bounds: &mut Vec<Bounds>| {
            bounds.clear();
            let count = collider.shape_count(&server);
            shapes += count as usize;
            let can_be_hit = filter.accepts(collider.is_area, collider.layer(&server));
            shapes <= most_shapes && (!can_be_hit || collider.read_bounds(&server, count, bounds))
        };
        self.tracked.retain(|it| {
            it.owner.is_some_and(InstanceId::lookup_validity)
                && (it.now.is_empty() || it.now.iter().any(|shape| shape.touches(&reach)))
        });
        for tracked in &mut self.tracked {
            std::mem::swap(&mut tracked.before, &mut tracked.now);
            if !read(tracked.collider, &mut tracked.now) {
                return false;
            }
        }
        let mut known = self.tracked.iter().map(|tracked| tracked.collider.rid).collect();
        self.discovery.search(space, region, &mut known, |rid, object| {
            let Some(mut tracked) = Tracked3D::of(rid, object) else { return false };
            if !read(tracked.collider, &mut tracked.now) {
                return false;
            }
            self.tracked.push(tracked);
            true
        })
    }
}

#[paired]
impl Tracked3D {
    /// `None` with no node to say whether it is a body or an area, because asking the server could be an error.
    fn of(rid: Rid, object: Option<Gd<Object>>) -> Option<Self> {
        let object = object?;
        let owner = object.clone().try_cast::<CollisionObject3D>().ok().filter(|owner| owner.get_rid() == rid);
        let is_grid = || by_dimension!(object.is_class("GridMap"), object.get_class().begins_with("TileMap"));
        if owner.is_none() && !is_grid() {
            return None;
        }
        let collider = Collider3D { rid, is_area: owner.as_ref().is_some_and(|owner| owner.is_class("Area3D")) };
        Some(Self { collider, owner: owner.map(|owner| owner.instance_id()), now: Vec::new(), before: Vec::new() })
    }
}

/// For each shape, bounds around where it is and where it was.
fn merged<'a>(now: &'a [Bounds], before: &'a [Bounds]) -> impl Iterator<Item = Bounds> + 'a {
    let at = |all: &[Bounds], index: usize| all.get(index).copied().unwrap_or(Bounds::EMPTY);
    (0..now.len().max(before.len())).map(move |index| at(now, index).with(at(before, index)))
}
