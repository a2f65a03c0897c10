//! The crowd's constants and methods. A stale id is harmless in each.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::crowds::{Behavior, Crowd, MemberId};
use spawn_budget_core::lives::Reason;
use spawn_budget_paired::paired;

use super::{SpawnBudgetCrowd, SpawnBudgetCrowd2D};
use crate::classes::{Running, require_main_thread};
use crate::engine::{messages, object_from};
use crate::features::crowds::Crowds;
use crate::features::crowds::state::CrowdState;
use crate::lives::MemberHost;
use crate::space::{ToCore, ToEngine, metres_2d, metres_3d};
use crate::spawner::{Feature, Spawner};

/// In metres. Further out, a float cannot tell one member from the next.
const FURTHEST: f32 = 1e6;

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

    /// Adds one at a point in world space. Returns an id that is never reused, or 0 when the crowd is full.
    #[func(gd_self)]
    fn add_member(this: Gd<Self>, position: Vector3) -> i64 {
        Self::open(&this, |it| it.add(position))
    }

    /// Adds one at each point, and returns their ids, with 0 for those that found no room.
    #[func(gd_self)]
    fn add_members(this: Gd<Self>, positions: PackedVector3Array) -> PackedInt64Array {
        Self::open(&this, |it| positions.as_slice().iter().map(|position| it.add(*position)).collect())
    }

    /// Removes one, with no `died`. A source or a director counts that as a kill. Returns false for a stale id.
    #[func(gd_self)]
    fn remove_member(this: Gd<Self>, id: i64) -> bool {
        Self::open(&this, |it| {
            let was_there = it.read(|members| members.has(MemberId(id)));
            it.state.remove(it.spawner(), &[MemberId(id)], Reason::Released);
            was_there
        })
    }

    /// Removes all, with no `died`. That is no kill, so their sources and directors replace them.
    #[func(gd_self)]
    fn clear(this: Gd<Self>) {
        Self::open(&this, |it| it.state.clear(it.spawner()));
    }

    /// Whether it has neither died nor been removed.
    #[func(gd_self)]
    fn has_member(this: Gd<Self>, id: i64) -> bool {
        Self::open(&this, |it| it.read(|members| members.has(MemberId(id))))
    }

    /// The number of members, promoted ones included.
    #[func(gd_self)]
    fn get_count(this: Gd<Self>) -> i64 {
        Self::open(&this, |it| it.read(|members| members.count() as i64))
    }

    /// How many of them are promoted.
    #[func(gd_self)]
    fn get_promoted_count(this: Gd<Self>) -> i64 {
        Self::open(&this, |it| it.state.promoted_count() as i64)
    }

    /// How many were drawn in the last frame: those in or near a view, the dying included.
    #[func(gd_self)]
    fn get_drawn_count(this: Gd<Self>) -> i64 {
        Self::open(&this, |it| it.state.drawn.get() as i64)
    }

    /// Its position in world space, as of the last physics tick. Zero for a stale id.
    #[func(gd_self)]
    fn get_member_position(this: Gd<Self>, id: i64) -> Vector3 {
        Self::open(&this, |it| it.read(|members| members.position(MemberId(id)))).unwrap_or_default().to_3d()
    }

    /// Puts it there, with its instance if it has one.
    #[func(gd_self)]
    fn set_member_position(this: Gd<Self>, id: i64, position: Vector3) {
        Self::open(&this, |it| match (it.checked(position, "a position"), it.spawner()) {
            (Some(position), Some(spawner)) => it.state.relocate(&spawner.lives, MemberId(id), position),
            (Some(position), None) => it.read(|members| members.set_position(MemberId(id), position)),
            (None, _) => {}
        });
    }

    /// Its velocity. Zero for a stale id.
    #[func(gd_self)]
    fn get_member_velocity(this: Gd<Self>, id: i64) -> Vector3 {
        Self::open(&this, |it| it.read(|members| members.velocity(MemberId(id)))).unwrap_or_default().to_3d()
    }

    /// Along the ground. With `BEHAVIOR_MANUAL` it keeps this velocity; otherwise it is a shove that dies down.
    #[func(gd_self)]
    fn set_member_velocity(this: Gd<Self>, id: i64, velocity: Vector3) {
        Self::open(&this, |it| {
            it.checked(velocity, "a velocity")
                .map(|velocity| it.read(|members| members.set_velocity(MemberId(id), velocity)))
        });
    }

    /// Its health, which is its instance's while it has one. 0 for a stale id.
    #[func(gd_self)]
    fn get_member_health(this: Gd<Self>, id: i64) -> f64 {
        Self::open(&this, |it| {
            it.spawner().inspect(|spawner| it.state.read_health(&spawner.lives, MemberId(id)));
            it.read(|members| members.health(MemberId(id)).map_or(0.0, f64::from))
        })
    }

    /// Its look is multiplied by this colour.
    #[func(gd_self)]
    fn set_member_color(this: Gd<Self>, id: i64, color: Color) {
        let channels = [color.r, color.g, color.b, color.a].map(|channel| (channel * 255.0).round() as u8);
        Self::open(&this, |it| it.read(|members| members.set_color(MemberId(id), channels)));
    }

    /// Its instance while it is promoted, and otherwise null.
    #[func(gd_self)]
    fn get_member_instance(this: Gd<Self>, id: i64) -> Option<Gd<Node3D>> {
        Self::open(&this, |it| it.state.instance_of(&it.spawner()?.lives, MemberId(id))?.try_cast().ok())
    }

    /// The id of the member whose instance this node is, or is part of. 0 for any other.
    #[func(gd_self)]
    fn get_member_of(this: Gd<Self>, node: Variant) -> i64 {
        Self::open(&this, |it| it.state.member_of(it.spawner()?, object_from(&node)?)).unwrap_or_default().0
    }

    /// The ids of those whose position is within the radius.
    #[func(gd_self)]
    fn get_members_in_radius(this: Gd<Self>, center: Vector3, radius: f64) -> PackedInt64Array {
        Self::open(&this, |it| it.query(center, metres_3d(radius), |members, at, radius| members.within(at, radius)))
            .iter()
            .map(|id| id.0)
            .collect()
    }

    /// The id of the nearest within that distance, or 0.
    #[func(gd_self)]
    fn get_nearest_member(this: Gd<Self>, point: Vector3, max_distance: f64) -> i64 {
        Self::open(&this, |it| it.query(point, metres_3d(max_distance), |members, at, most| members.nearest(at, most)))
            .unwrap_or_default()
            .0
    }

    /// Takes this much of its health and flashes it. At 0 it dies at once, and `died` follows in the next physics tick.
    #[func(gd_self)]
    fn damage(this: Gd<Self>, id: i64, amount: f64) {
        Self::open(&this, |it| it.damage(&[MemberId(id)], amount));
    }

    /// Damages all whose position is within the radius. Returns how many that is.
    #[func(gd_self)]
    fn damage_in_radius(this: Gd<Self>, center: Vector3, radius: f64, amount: f64) -> i64 {
        Self::open(&this, |it| {
            it.damage(&it.query(center, metres_3d(radius), |members, at, radius| members.within(at, radius)), amount)
        })
    }

    /// Shoves all within the radius away from the centre, at a speed that dies down. It does not move instances.
    #[func(gd_self)]
    fn push_in_radius(this: Gd<Self>, center: Vector3, radius: f64, speed: f64) {
        Self::open(&this, |it| {
            let speed = it.checked(Vector3::RIGHT * speed as f32, "a speed")?.x;
            it.query(center, metres_3d(radius), |members, at, radius| members.push_within(at, radius, speed));
            Some(())
        });
    }

    /// Its configuration warnings, each with its fix.
    #[func]
    pub fn get_warnings(&self) -> PackedStringArray {
        self.warnings().iter().map(GString::from).collect()
    }

    fn open<R: Default>(this: &Gd<Self>, act: impl FnOnce(&Handle) -> R) -> R {
        if !require_main_thread("SpawnBudgetCrowd") {
            return R::default();
        }
        let (state, has_rules) = {
            let node = this.bind();
            (node.state.clone(), node.seeded_from.is_some())
        };
        (!has_rules).then(|| this.clone().bind_mut().apply_rules());
        act(&Handle { node: this.instance_id_unchecked(), state, feature: Feature::<Crowds>::current() })
    }
}

/// A crowd, without a bind: damage may run an instance's script.
struct Handle {
    node: InstanceId,
    state: Rc<CrowdState>,
    feature: Option<Rc<Feature<Crowds>>>,
}

impl Handle {
    fn spawner(&self) -> Option<&Spawner> {
        self.feature.as_ref().map(|feature| &*feature.spawner)
    }

    fn read<R>(&self, act: impl FnOnce(&mut Crowd) -> R) -> R {
        act(&mut self.state.members.borrow_mut())
    }

    fn add(&self, position: impl ToCore) -> i64 {
        self.checked(position, "a position")
            .and_then(|position| self.read(|members| members.add(position, None)))
            .unwrap_or_default()
            .0
    }

    fn query<R: Default>(&self, point: impl ToCore, radius: f32, ask: impl FnOnce(&mut Crowd, Vec3, f32) -> R) -> R {
        let point = self.checked(point, "a point").filter(|_| self.is_a_number(radius.into(), "a radius"));
        point
            .map(|point| self.read(|members| (members.prepare_for_queries(), ask(members, point, radius)).1))
            .unwrap_or_default()
    }

    fn damage(&self, ids: &[MemberId], amount: f64) -> i64 {
        let ids = if self.is_a_number(amount, "an amount of damage") { ids } else { &[] };
        self.state.damage(self.spawner(), ids, amount.clamp(-1e30, 1e30) as f32);
        ids.len() as i64
    }

    fn checked(&self, vector: impl ToCore, what: &str) -> Option<Vec3> {
        let vector = Some(vector.to_core()).filter(|it| it.abs().cmplt(Vec3::splat(FURTHEST)).all());
        vector.is_none().then(|| self.complain(&format!("{what} must be finite and below a million")));
        vector
    }

    fn is_a_number(&self, value: f64, what: &str) -> bool {
        value.is_nan().then(|| self.complain(&format!("{what} must be a number"))).is_none()
    }

    fn complain(&self, rule: &str) {
        if let Ok(node) = Gd::<Node>::try_from_instance_id(self.node) {
            messages::warn(format!("{}: {rule}, so the call does nothing.", messages::describe(&node)));
        }
    }
}
