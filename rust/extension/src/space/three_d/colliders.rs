//! The colliders near some projectiles. They are kept from tick to tick, but all that matters about each is read again
//! in every tick, and the space is asked for new ones.

use godot::classes::{CollisionObject3D, PhysicsDirectSpaceState3D, PhysicsServer3D};
use godot::prelude::*;
use spawn_budget_core::projectiles::Bounds;

use super::discovery::{Discovery, reach_of};
use super::shapes::Collider;
use crate::space::projectiles::Filter;

/// Covers the engines' own margins, and rounding.
const MARGIN: f32 = 0.06;

struct Tracked {
    collider: Collider,
    /// A collision object keeps its RID for life. Any other owner may free it unseen, so that one is found anew each tick.
    owner: Option<InstanceId>,
    now: Bounds,
    /// A change can reach the space a tick after it reaches the server.
    before: Bounds,
}

#[derive(Default)]
pub(super) struct Colliders {
    discovery: Discovery,
    tracked: Vec<Tracked>,
}

impl Colliders {
    pub fn bounds(
        &mut self,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        filter: Filter,
        region: Bounds,
        most_shapes: usize,
    ) -> Option<Vec<Bounds>> {
        let region = region.grown(filter.radius + MARGIN);
        self.survey(space, filter, region, most_shapes).then_some(())?;
        let bounds = self.tracked.iter().map(|it| it.now.with(it.before).grown(filter.radius + MARGIN));
        Some(bounds.filter(|bounds| bounds.touches(&region)).collect())
    }

    pub fn forget(&mut self) {
        self.tracked.clear();
    }

    /// False if some collider has no cheap bounds, or there are too many.
    fn survey(
        &mut self,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        filter: Filter,
        region: Bounds,
        most_shapes: usize,
    ) -> bool {
        let (server, reach, mut shapes) = (PhysicsServer3D::singleton(), reach_of(region), 0);
        let mut read = |collider: Collider| {
            let count = collider.shape_count(&server);
            shapes += count as usize;
            let can_be_hit = if collider.is_area { filter.areas } else { filter.bodies }
                && collider.layer(&server) & filter.mask != 0;
            (shapes <= most_shapes)
                .then(|| if can_be_hit { collider.bounds(&server, count) } else { Some(Bounds::EMPTY) })?
        };
        self.tracked.retain(|it| {
            it.owner.is_some_and(InstanceId::lookup_validity) && (it.now == Bounds::EMPTY || it.now.touches(&reach))
        });
        for tracked in &mut self.tracked {
            let Some(now) = read(tracked.collider) else { return false };
            tracked.before = std::mem::replace(&mut tracked.now, now);
        }
        let mut known = self.tracked.iter().map(|tracked| tracked.collider.rid).collect();
        self.discovery.search(space, region, &mut known, |rid, object| {
            let owner = object
                .clone()
                .and_then(|object| object.try_cast::<CollisionObject3D>().ok())
                .filter(|owner| owner.get_rid() == rid);
            // With no node to say whether it is a body or an area, asking the server could be an error.
            let is_known_kind = owner.is_some() || object.is_some_and(|object| object.is_class("GridMap"));
            let collider = Collider { rid, is_area: owner.as_ref().is_some_and(|owner| owner.is_class("Area3D")) };
            let now = is_known_kind.then(|| read(collider)).flatten();
            self.tracked.extend(now.map(|now| Tracked {
                collider,
                owner: owner.map(|owner| owner.instance_id()),
                now,
                before: now,
            }));
            now.is_some()
        })
    }
}
