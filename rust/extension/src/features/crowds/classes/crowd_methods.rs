//! The crowd node's constants and methods. A stale id is harmless in each.

use godot::classes::{PhysicsServer2D, PhysicsServer3D, Shape2D, Shape3D};
use godot::prelude::*;
use spawn_budget_core::crowds::{Behavior, Geometry, MemberId};
use spawn_budget_core::lives::Reason;
use spawn_budget_paired::paired;

use super::crowd::{SpawnBudgetCrowd, SpawnBudgetCrowd2D};
use super::handle::members_in;
use crate::engine::object_from;
use crate::features::crowds::dimensions::{read_shape_2d, read_shape_3d};
use crate::features::crowds::state::channels_of;
use crate::lives::MemberHost;
use crate::space::{ToEngine, affine_2d, affine_3d, metres_2d, metres_3d};

#[paired]
#[godot_api(secondary)]
impl SpawnBudgetCrowd {
    /// Each walks to its nearest target, and attacks it.
    #[constant]
    const BEHAVIOR_CHASE: i64 = Behavior::Chase as i64;

    /// Each walks away from its nearest target.
    #[constant]
    const BEHAVIOR_FLEE: i64 = Behavior::Flee as i64;

    /// Each strolls within `wander_radius` of where it began.
    #[constant]
    const BEHAVIOR_WANDER: i64 = Behavior::Wander as i64;

    /// Each keeps the velocity that `set_member_velocity` gave it, as far as walls and the others allow.
    #[constant]
    const BEHAVIOR_MANUAL: i64 = Behavior::Manual as i64;

    /// For gems and coins: each lies still until a target is within `attract_distance`, and is then drawn to it.
    #[constant]
    const BEHAVIOR_COLLECT: i64 = Behavior::Collect as i64;

    /// Adds one at a point in world space. Returns an id that is never reused, or 0 when the crowd is full.
    #[func(gd_self)]
    fn add_member(this: Gd<Self>, position: Vector3) -> i64 {
        Self::change(&this, |crowd| crowd.add(position))
    }

    /// Adds one at each point, and returns their ids, with 0 for those that found no room.
    #[func(gd_self)]
    fn add_members(this: Gd<Self>, positions: PackedVector3Array) -> PackedInt64Array {
        Self::change(&this, |crowd| positions.as_slice().iter().map(|position| crowd.add(*position)).collect())
    }

    /// Removes one, with no `died`. A source or a director counts that as a kill. Returns false for a stale id.
    #[func(gd_self)]
    fn remove_member(this: Gd<Self>, id: i64) -> bool {
        Self::change(&this, |crowd| {
            let was_there = crowd.state.members(|members| members.has(MemberId(id)));
            crowd.state.remove(crowd.spawner(), &[MemberId(id)], Reason::Released);
            was_there
        })
    }

    /// Removes all, with no `died`. That is no kill, so their sources and directors replace them.
    #[func(gd_self)]
    fn clear(this: Gd<Self>) {
        Self::change(&this, |crowd| crowd.state.clear(crowd.spawner()));
    }

    /// Whether it has neither died nor been removed.
    #[func(gd_self)]
    fn has_member(this: Gd<Self>, id: i64) -> bool {
        Self::open(&this, |crowd| crowd.state.members(|members| members.has(MemberId(id))))
    }

    /// The number of members, promoted ones included.
    #[func(gd_self)]
    fn get_count(this: Gd<Self>) -> i64 {
        Self::open(&this, |crowd| crowd.state.members(|members| members.count()) as i64)
    }

    /// How many of them are promoted.
    #[func(gd_self)]
    fn get_promoted_count(this: Gd<Self>) -> i64 {
        Self::open(&this, |crowd| crowd.state.promoted_count() as i64)
    }

    /// How many were drawn in the last frame: those in or near a view, the dying included.
    #[func(gd_self)]
    fn get_drawn_count(this: Gd<Self>) -> i64 {
        Self::open(&this, |crowd| crowd.state.drawn.get() as i64)
    }

    /// Its position in world space, as of the last physics tick. Zero for a stale id.
    #[func(gd_self)]
    fn get_member_position(this: Gd<Self>, id: i64) -> Vector3 {
        Self::open(&this, |crowd| crowd.state.members(|members| members.position(MemberId(id))))
            .unwrap_or_default()
            .to_3d()
    }

    /// Puts it there, with its instance if it has one.
    #[func(gd_self)]
    fn set_member_position(this: Gd<Self>, id: i64, position: Vector3) {
        Self::change(&this, |crowd| {
            let Some(position) = crowd.checked(position, "a position") else { return };
            match crowd.spawner() {
                Some(spawner) => crowd.state.relocate(&spawner.lives, MemberId(id), position),
                None => crowd.state.members(|members| members.set_position(MemberId(id), position)),
            }
        });
    }

    /// Its velocity. Zero for a stale id.
    #[func(gd_self)]
    fn get_member_velocity(this: Gd<Self>, id: i64) -> Vector3 {
        Self::open(&this, |crowd| crowd.state.members(|members| members.velocity(MemberId(id))))
            .unwrap_or_default()
            .to_3d()
    }

    /// Along the ground. With `BEHAVIOR_MANUAL` it keeps this velocity; otherwise it is a shove that dies down.
    #[func(gd_self)]
    fn set_member_velocity(this: Gd<Self>, id: i64, velocity: Vector3) {
        Self::change(&this, |crowd| {
            if let Some(velocity) = crowd.checked(velocity, "a velocity") {
                crowd.state.members(|members| members.set_velocity(MemberId(id), velocity));
            }
        });
    }

    /// Its health, which is its instance's while it has one. 0 for a stale id.
    #[func(gd_self)]
    fn get_member_health(this: Gd<Self>, id: i64) -> f64 {
        Self::open(&this, |crowd| {
            if let Some(spawner) = crowd.spawner() {
                crowd.state.read_health(&spawner.lives, MemberId(id));
            }
            crowd.state.members(|members| members.health(MemberId(id))).map_or(0.0, f64::from)
        })
    }

    /// Its look is multiplied by this colour.
    #[func(gd_self)]
    fn set_member_color(this: Gd<Self>, id: i64, color: Color) {
        Self::change(&this, |crowd| crowd.state.members(|members| members.set_color(MemberId(id), channels_of(color))));
    }

    /// Its instance while it is promoted, and otherwise null.
    #[func(gd_self)]
    fn get_member_instance(this: Gd<Self>, id: i64) -> Option<Gd<Node3D>> {
        Self::open(&this, |crowd| crowd.state.instance_of(&crowd.spawner()?.lives, MemberId(id))?.try_cast().ok())
    }

    /// The id of the member whose instance or body this node is, or is part of. 0 for any other.
    #[func(gd_self)]
    fn get_member_of(this: Gd<Self>, node: Variant) -> i64 {
        Self::open(&this, |crowd| crowd.state.member_of(&crowd.spawner()?.lives, object_from(&node)?))
            .map_or(0, |id| id.0)
    }

    /// The ids of those whose position is within the radius.
    #[func(gd_self)]
    fn get_members_in_radius(this: Gd<Self>, center: Vector3, radius: f64) -> PackedInt64Array {
        let found = Self::open(&this, |crowd| crowd.within(center, metres_3d(radius)));
        found.iter().map(|id| id.0).collect()
    }

    /// The ids of those whose bodies the shape touches, at that place in world space. A member is a cylinder of
    /// `radius` and `height`, or in 2D a circle.
    #[func(gd_self)]
    fn get_members_in_shape(this: Gd<Self>, shape: Option<Gd<Shape3D>>, transform: Transform3D) -> PackedInt64Array {
        let found = Self::open(&this, |crowd| {
            let Some(shape) = shape.as_ref().filter(|_| transform.is_finite()) else {
                crowd.complain("a shape must not be null, and its transform must be finite");
                return Vec::new();
            };
            let Some((shape, offset)) = read_shape_3d(&PhysicsServer3D::singleton(), shape.get_rid()) else {
                return Vec::new();
            };
            crowd.state.members(|members| members.touching(&Geometry::new(shape), affine_3d(transform) * offset))
        });
        found.iter().map(|id| id.0).collect()
    }

    /// The id of the nearest within that distance, or 0.
    #[func(gd_self)]
    fn get_nearest_member(this: Gd<Self>, point: Vector3, max_distance: f64) -> i64 {
        let found = Self::open(&this, |crowd| {
            crowd.query(point, metres_3d(max_distance), |members, at, most| members.nearest(at, most))
        });
        found.map_or(0, |id| id.0)
    }

    /// Takes this much of its health and flashes it. At 0 it dies at once, and `died` follows in the next physics tick.
    #[func(gd_self)]
    fn damage(this: Gd<Self>, id: i64, amount: f64) {
        Self::change(&this, |crowd| crowd.damage(&[MemberId(id)], amount));
    }

    /// Damages each of them, as `damage` does.
    #[func(gd_self)]
    fn damage_many(this: Gd<Self>, ids: PackedInt64Array, amount: f64) {
        Self::change(&this, |crowd| crowd.damage(&members_in(&ids), amount));
    }

    /// Damages all whose bodies reach into the radius. Returns how many that is.
    #[func(gd_self)]
    fn damage_in_radius(this: Gd<Self>, center: Vector3, radius: f64, amount: f64) -> i64 {
        Self::change(&this, |crowd| crowd.damage(&crowd.touching(center, metres_3d(radius)), amount))
    }

    /// Shoves all whose bodies reach into the radius away from the centre, at a speed that dies down. It does not move
    /// instances.
    #[func(gd_self)]
    fn push_in_radius(this: Gd<Self>, center: Vector3, radius: f64, speed: f64) {
        Self::change(&this, |crowd| {
            // As a vector, so that it is converted to metres and held to the limits of a velocity.
            let Some(velocity) = crowd.checked(Vector3::RIGHT * speed as f32, "a speed") else { return };
            crowd.query(center, metres_3d(radius), |members, at, radius| {
                for id in members.touching_ball(at, radius) {
                    members.push_away(id, at, velocity.x);
                }
            });
        });
    }

    /// Its configuration warnings, each with its fix.
    #[func]
    pub fn get_warnings(&self) -> PackedStringArray {
        self.warnings().iter().map(GString::from).collect()
    }
}
