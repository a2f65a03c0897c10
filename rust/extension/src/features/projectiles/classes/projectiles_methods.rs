//! The projectile node's constants and methods. A stale id is harmless in each.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::Unit;
use spawn_budget_core::patterns::Muzzle;
use spawn_budget_core::projectiles::{Details, Flight, ProjectileId, is_in_range};
use spawn_budget_paired::paired;

use super::projectiles::{SweptProjectiles, SweptProjectiles2D};
use crate::classes::{Checked, Running, require_main_thread, warn_of_refused_value};
use crate::engine::{messages, object_from};
use crate::features::projectiles::homing::{Homing, Target, middle_of};
use crate::features::projectiles::node::Ammunition;
use crate::features::projectiles::set::{Extra, Projectile, ProjectileSet};
use crate::lives::{Lives, NodeInLife};
use crate::sharing::{Role, warn_of_a_call_on_a_peer};
use crate::space::{ToCore, ToEngine, UNIT_2D, UNIT_3D, metres_2d, metres_3d, spatial_2d, spatial_3d};

#[paired]
#[godot_api(secondary)]
impl SweptProjectiles {
    /// At `capacity`, firing takes the place of the oldest projectile.
    #[constant]
    const FULL_RECYCLE_OLDEST: i64 = 0;
    /// At `capacity`, firing does nothing and returns 0.
    #[constant]
    pub(super) const FULL_REFUSE: i64 = 1;

    /// Fires one from a point in world space. Returns an id that is never reused, or 0 when it is refused.
    #[func(gd_self)]
    fn fire(this: Gd<Self>, origin: Vector3, velocity: Vector3) -> i64 {
        let Some(launcher) = Self::launcher(&this) else { return 0 };
        launcher.fire(origin, velocity, None)
    }

    /// Like `fire`, but it never hits the shooter or a collider below it.
    #[func(gd_self)]
    fn fire_from(this: Gd<Self>, shooter: Variant, origin: Vector3, velocity: Vector3) -> i64 {
        let Some(launcher) = Self::launcher(&this) else { return 0 };
        launcher.fire(origin, velocity, object_from::<Node>(&shooter).map(|node| in_present_life(&node)))
    }

    /// Fires one for each pair, and returns their ids. The two arrays must be of one length.
    #[func(gd_self)]
    fn fire_many(this: Gd<Self>, origins: PackedVector3Array, velocities: PackedVector3Array) -> PackedInt64Array {
        let Some(launcher) = Self::launcher(&this) else { return PackedInt64Array::new() };
        if origins.len() != velocities.len() {
            complain(launcher.node, "fire_many needs as many velocities as origins, and fired nothing");
            return PackedInt64Array::new();
        }
        let pairs = origins.as_slice().iter().zip(velocities.as_slice());
        pairs.map(|(origin, velocity)| launcher.fire(*origin, *velocity, None)).collect()
    }

    /// Removes one, with no signal. Returns false if it was not flying.
    #[func(gd_self)]
    fn cancel(this: Gd<Self>, id: i64) -> bool {
        let Some(launcher) = Self::launcher(&this) else { return false };
        is_own(launcher.node, &launcher.set, id) && launcher.set.remove(ProjectileId(id))
    }

    /// Removes those within the radius, with no signal, and ends the child patterns that play there. Returns their
    /// positions, for a bomb that turns them into score.
    #[func(gd_self)]
    fn cancel_in_radius(this: Gd<Self>, center: Vector3, radius: f64) -> PackedVector3Array {
        let Some(launcher) = Self::launcher(&this) else { return PackedVector3Array::new() };
        let mut positions = Vec::with_capacity(launcher.set.count());
        if launcher.set.cancel_within(center.to_core(), metres_3d(radius), |position| positions.push(position.to_3d()))
        {
            warn_of_a_call_on_a_peer(launcher.node);
        }
        positions.as_slice().into()
    }

    /// Removes all, with no signal.
    #[func(gd_self)]
    fn clear(this: Gd<Self>) {
        if let Some(launcher) = Self::launcher(&this)
            && launcher.set.cancel_within(Vec3::ZERO, f32::INFINITY, |_| {})
        {
            warn_of_a_call_on_a_peer(launcher.node);
        }
    }

    /// Whether it has neither stopped, expired nor been removed.
    #[func]
    fn is_flying(&self, id: i64) -> bool {
        self.with(id, |_| ()).is_some()
    }

    /// The number in flight.
    #[func]
    fn get_count(&self) -> i64 {
        self.set().map_or(0, |set| set.count() as i64)
    }

    /// The ids of all in flight, the oldest first.
    #[func]
    fn get_projectile_ids(&self) -> PackedInt64Array {
        self.ids_where(|_| true)
    }

    /// The ids of those whose positions are within the radius, the oldest first.
    #[func]
    fn get_projectiles_in_radius(&self, center: Vector3, radius: f64) -> PackedInt64Array {
        self.ids_where(within(center.to_core(), metres_3d(radius)))
    }

    /// How many made way for newer ones under `FULL_RECYCLE_OLDEST`.
    #[func]
    fn get_recycled_count(&self) -> i64 {
        self.set().map_or(0, |set| set.recycled.get())
    }

    /// How many were not fired, under `FULL_REFUSE` or for a bad argument.
    #[func]
    fn get_refused_count(&self) -> i64 {
        self.set().map_or(0, |set| set.refused.get())
    }

    /// Sets `damage`, for those that are fired from now on.
    #[func]
    pub(super) fn set_damage_per_hit(&mut self, amount: f64) {
        if !amount.is_finite() {
            return warn_of_refused_value(self.base().clone().upcast(), "damage", "a finite number");
        }
        self.damage = amount;
        self.edited();
    }

    /// Its `damage`.
    #[func]
    fn get_damage_per_hit(&self) -> f64 {
        self.damage
    }

    /// How many had to be swept in the last physics tick. With `skip_empty_space` at work it is far below the count.
    #[func]
    fn get_swept_count(&self) -> i64 {
        self.set().map_or(0, |set| set.swept.get() as i64)
    }

    /// Its position in world space, as of the last physics tick. Zero for a stale id.
    #[func]
    fn get_projectile_position(&self, id: i64) -> Vector3 {
        self.with(id, |projectile| projectile.flight.position().to_3d()).unwrap_or_default()
    }

    /// Its velocity. Zero for a stale id.
    #[func]
    fn get_projectile_velocity(&self, id: i64) -> Vector3 {
        self.with(id, |projectile| projectile.flight.velocity(&projectile.kind.motion).to_3d()).unwrap_or_default()
    }

    /// Its colour. White for a stale id.
    #[func]
    fn get_projectile_color(&self, id: i64) -> Color {
        self.with(id, |projectile| projectile.details.color).map_or(Color::WHITE, |[r, g, b, a]| Color { r, g, b, a })
    }

    /// Its scale, with that of its pattern's `scale_curve`. 0 for a stale id.
    #[func]
    fn get_projectile_scale(&self, id: i64) -> f64 {
        self.with(id, |projectile| projectile.flight.size(&projectile.kind.motion).into()).unwrap_or_default()
    }

    /// Puts it somewhere else, and it hits nothing on the way there.
    #[func(gd_self)]
    fn set_projectile_position(this: Gd<Self>, id: i64, position: Vector3) {
        let position = position.to_core();
        let problem = (!is_in_range(position)).then_some("a position must be finite and below a billion");
        Self::change(&this, id, problem, |projectile, _| {
            projectile.flight.jump_to(position);
        });
    }

    /// Changes its velocity. One that stands still keeps its facing, and hits what walks into it.
    #[func(gd_self)]
    fn set_projectile_velocity(this: Gd<Self>, id: i64, velocity: Vector3) {
        let velocity = velocity.to_core();
        let problem = (!is_in_range(velocity)).then_some("a velocity must be finite and below a billion");
        Self::change(&this, id, problem, |projectile, _| {
            projectile.flight.set_velocity(velocity, &projectile.kind.motion)
        });
    }

    /// Its look is multiplied by the colour.
    #[func(gd_self)]
    fn set_projectile_color(this: Gd<Self>, id: i64, color: Color) {
        Self::change(&this, id, color.is_nan().then_some("a colour must be made of numbers"), |projectile, set| {
            projectile.details.color = [color.r, color.g, color.b, color.a];
            set.is_decorated.set(true);
        });
    }

    /// Scales its look and its radius.
    #[func(gd_self)]
    fn set_projectile_scale(this: Gd<Self>, id: i64, scale: f64) {
        let problem = (!(0.0..=1e6).contains(&scale)).then_some("a scale must be from 0 to a million");
        Self::change(&this, id, problem, |projectile, set| {
            projectile.flight.scale = scale as f32;
            set.has_scales.set(true);
        });
    }

    /// A texture shows that frame of its sheet, and -1 plays them all again. A mesh's shader gets the number as
    /// `INSTANCE_CUSTOM.x`.
    #[func(gd_self)]
    fn set_projectile_frame(this: Gd<Self>, id: i64, frame: i64) {
        let problem = (!(-1..=u16::MAX.into()).contains(&frame)).then_some("a frame must be from -1 to 65535");
        Self::change(&this, id, problem, |projectile, set| {
            projectile.details.frame = frame.try_into().ok();
            set.is_decorated.set(true);
        });
    }

    /// Changes its lifetime, which counts from when it was fired.
    #[func(gd_self)]
    fn set_projectile_lifetime(this: Gd<Self>, id: i64, lifetime: f64) {
        let problem = lifetime.is_nan().then_some("a lifetime must be a number");
        Self::change(&this, id, problem, |projectile, _| projectile.flight.lifetime = lifetime as f32);
    }

    /// Attaches any value, such as its damage. Its hits carry it.
    #[func(gd_self)]
    fn set_projectile_data(this: Gd<Self>, id: i64, data: Variant) {
        let replaced = this.bind().with(id, |projectile| {
            let extra = projectile.details.extra.get_or_insert_default();
            std::mem::replace(&mut extra.data, data.clone())
        });
        // After the bind and the borrow, because the last reference to an object runs its script.
        drop(replaced);
    }

    /// What `set_projectile_data` was given, or null.
    #[func]
    fn get_projectile_data(&self, id: i64) -> Variant {
        self.with(id, |projectile| Some(projectile.details.extra.as_ref()?.data.clone())).flatten().unwrap_or_default()
    }

    /// Makes it home in on a node, or on the member with that id, by at most `turn_rate` radians a second. That ends
    /// with the target's life, or with null.
    #[func(gd_self)]
    fn set_projectile_target(this: Gd<Self>, id: i64, target: Variant, turn_rate: f64) {
        let node = object_from::<Node3D>(&target)
            .filter(|node| !node.is_class(by_dimension!("SpawnBudgetCrowd", "SpawnBudgetCrowd2D")));
        let is_gone =
            target.is_nil() || (target.get_type() == VariantType::OBJECT && object_from::<Object>(&target).is_none());
        let target = match (node, target.try_to::<i64>()) {
            (Some(node), _) => Some(Target::Node(
                spatial_3d(&node),
                in_present_life(&node.clone().upcast()),
                middle_of(spatial_3d(&node)),
            )),
            (None, member) => member.ok().map(Target::Member),
        };
        let rule = by_dimension!(
            "a target must be a Node3D that is no crowd, a member's id or null",
            "a target must be a Node2D that is no crowd, a member's id or null"
        );
        Self::change(&this, id, (target.is_none() && !is_gone).then_some(rule), |projectile, set| {
            let homing = Homing { target, turn_rate: Some(turn_rate as f32), ..Homing::default() };
            projectile.details.extra.get_or_insert_default().homing =
                if turn_rate > 0.0 { homing } else { Homing::default() };
            set.has_homing.set(true);
        });
    }

    /// Its configuration warnings, each with its fix.
    #[func]
    pub fn get_warnings(&self) -> PackedStringArray {
        self.warnings().iter().map(GString::from).collect()
    }

    fn set(&self) -> Option<&Rc<ProjectileSet>> {
        require_main_thread("SweptProjectiles").then_some(&self.set)
    }

    fn with<R>(&self, id: i64, act: impl FnOnce(Projectile) -> R) -> Option<R> {
        self.set()?.store.borrow_mut().get(ProjectileId(id)).map(act)
    }

    fn ids_where(&self, is_wanted: impl Fn(&Flight) -> bool) -> PackedInt64Array {
        let Some(set) = self.set() else { return PackedInt64Array::new() };
        let ids: Vec<_> = set.store.borrow_mut().iter().filter(|it| is_wanted(it.flight)).map(|it| it.id.0).collect();
        ids.as_slice().into()
    }

    /// With a `problem`, it only says so.
    fn change(this: &Gd<Self>, id: i64, problem: Option<&str>, act: impl FnOnce(Projectile, &ProjectileSet)) {
        let Some(set) = this.bind().set().cloned() else { return };
        if let Some(problem) = problem {
            complain(this.instance_id_unchecked(), &format!("{problem}, so the projectile keeps its own"));
        } else if is_own(this.instance_id_unchecked(), &set, id)
            && let Some(projectile) = set.store.borrow_mut().get(ProjectileId(id))
        {
            set.note_change(projectile.details);
            act(projectile, &set);
        }
    }

    fn launcher(this: &Gd<Self>) -> Option<Launcher> {
        let node = this.bind();
        let set = node.set()?.clone();
        Some(Launcher { node: this.instance_id_unchecked(), set, ammunition: node.ammunition(), dimension: UNIT_3D })
    }
}

/// False, with a message, for one that only shows the authority's.
fn is_own(node: InstanceId, set: &ProjectileSet, id: i64) -> bool {
    let is_a_replica = set.sharing.role.get() == Role::Peer
        && set.store.borrow_mut().get(ProjectileId(id)).is_some_and(|it| it.kind.traits.is_a_replica);
    if is_a_replica {
        warn_of_a_call_on_a_peer(node);
    }
    !is_a_replica
}

fn in_present_life(node: &Gd<Node>) -> NodeInLife {
    NodeInLife::new(node, Lives::current().as_deref())
}

fn within(centre: Vec3, radius: f32) -> impl Fn(&Flight) -> bool {
    move |flight| flight.position().distance_squared(centre) <= radius * radius.abs()
}

fn complain(node: InstanceId, problem: &str) {
    if let Ok(node) = Gd::<Node>::try_from_instance_id(node) {
        messages::warn(format!("{}: {problem}.", messages::describe(&node)));
    }
}

/// What firing needs, without a bind: making room drops a projectile's data, which may run a script.
struct Launcher {
    node: InstanceId,
    set: Rc<ProjectileSet>,
    ammunition: Ammunition,
    dimension: Unit,
}

impl Launcher {
    fn fire<V: ToCore>(&self, origin: V, velocity: V, shooter: Option<NodeInLife>) -> i64 {
        let (origin, velocity) = (origin.to_core(), velocity.to_core());
        if !(is_in_range(origin) && is_in_range(velocity)) {
            complain(
                self.node,
                "a projectile's origin and velocity must be finite and below a billion, so it is not fired",
            );
            self.set.refused.update(|count| count + 1);
            return 0;
        }
        let flight = Flight::new(origin, velocity, Muzzle::unturned(self.dimension).forward, self.ammunition.lifetime);
        let extra = shooter.map(|shooter| Box::new(Extra { shooter: Some(shooter), ..Extra::default() }));
        let mut gone = Vec::new();
        let id = self.set.add(&self.ammunition, flight, Details { extra, ..Details::default() }, &mut gone);
        self.set.discard(gone);
        id.map_or(0, |id| id.0)
    }
}
