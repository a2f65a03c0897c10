//! The projectile node's constants and methods. A stale id is harmless in each.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::projectiles::{Projectile, ProjectileId};
use spawn_budget_paired::paired;

use super::projectiles::{SweptProjectiles, SweptProjectiles2D};
use crate::classes::{Running, require_main_thread};
use crate::engine::{messages, object_from};
use crate::features::projectiles::set::{Extra, Homing, ProjectileSet, is_in_range};
use crate::lives::{Lives, NodeInLife};
use crate::space::{ToCore, ToEngine, spatial_2d, spatial_3d};

#[paired]
#[godot_api(secondary)]
impl SweptProjectiles {
    /// At `capacity`, firing takes the place of the oldest projectile.
    #[constant]
    const FULL_RECYCLE_OLDEST: i64 = 0;
    /// At `capacity`, firing does nothing and returns 0.
    #[constant]
    const FULL_REFUSE: i64 = 1;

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
            launcher.complain("fire_many needs as many velocities as origins, and fired nothing");
            return PackedInt64Array::new();
        }
        let pairs = origins.as_slice().iter().zip(velocities.as_slice());
        pairs.map(|(origin, velocity)| launcher.fire(*origin, *velocity, None)).collect()
    }

    /// Removes one, with no signal. Returns false if it was not flying.
    #[func(gd_self)]
    fn cancel(this: Gd<Self>, id: i64) -> bool {
        let Some(launcher) = Self::launcher(&this) else { return false };
        launcher.set.remove(ProjectileId::from_number(id))
    }

    /// Removes all, with no signal.
    #[func(gd_self)]
    fn clear(this: Gd<Self>) {
        if let Some(launcher) = Self::launcher(&this) {
            launcher.set.clear();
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

    /// How many had to be swept in the last physics tick. With `skip_empty_space` at work it is far below the count.
    #[func]
    fn get_swept_count(&self) -> i64 {
        self.set().map_or(0, |set| set.swept.get() as i64)
    }

    /// Its position in world space, as of the last physics tick. Zero for a stale id.
    #[func]
    fn get_projectile_position(&self, id: i64) -> Vector3 {
        self.with(id, |projectile| projectile.position.to_3d()).unwrap_or_default()
    }

    /// Its velocity. Zero for a stale id.
    #[func]
    fn get_projectile_velocity(&self, id: i64) -> Vector3 {
        self.with(id, |projectile| projectile.velocity.to_3d()).unwrap_or_default()
    }

    /// Changes its velocity.
    #[func(gd_self)]
    fn set_projectile_velocity(this: Gd<Self>, id: i64, velocity: Vector3) {
        if is_in_range(velocity.to_core()) {
            this.bind().with(id, |projectile| projectile.velocity = velocity.to_core());
        } else if let Some(launcher) = Self::launcher(&this) {
            launcher.complain("a velocity must be finite and below a billion, so the projectile keeps its own");
        }
    }

    /// Attaches any value, such as its damage. Its hits carry it.
    #[func(gd_self)]
    fn set_projectile_data(this: Gd<Self>, id: i64, data: Variant) {
        let replaced = this.bind().with(id, |projectile| {
            let extra = projectile.extra.get_or_insert_default();
            std::mem::replace(&mut extra.data, data.clone())
        });
        // After the bind and the borrow, because the last reference to an object runs its script.
        drop(replaced);
    }

    /// What `set_projectile_data` was given, or null.
    #[func]
    fn get_projectile_data(&self, id: i64) -> Variant {
        self.with(id, |projectile| Some(projectile.extra.as_ref()?.data.clone())).flatten().unwrap_or_default()
    }

    /// Makes it home in, by at most `turn_rate` radians a second, until that life of the target ends. Null stops it.
    #[func]
    fn set_projectile_target(&self, id: i64, target: Variant, turn_rate: f64) {
        let homing = match object_from::<Node3D>(&target) {
            Some(node) if turn_rate > 0.0 && self.set().is_some() => {
                let life = in_present_life(&node.clone().upcast());
                Some(Homing { target: spatial_3d(&node), life, turn_rate: turn_rate as f32 })
            }
            _ => None,
        };
        self.with(id, |projectile| projectile.extra.get_or_insert_default().homing = homing);
    }

    /// Its configuration warnings, each with its fix.
    #[func]
    pub fn get_warnings(&self) -> PackedStringArray {
        self.warnings().iter().map(GString::from).collect()
    }

    fn set(&self) -> Option<&Rc<ProjectileSet>> {
        require_main_thread("SweptProjectiles").then_some(&self.set)
    }

    fn with<R>(&self, id: i64, act: impl FnOnce(&mut Projectile<Extra>) -> R) -> Option<R> {
        self.set()?.store.borrow_mut().flying.get_mut(ProjectileId::from_number(id)).map(act)
    }
}

fn in_present_life(node: &Gd<Node>) -> NodeInLife {
    NodeInLife::new(node, Lives::current().as_deref())
}

/// What firing needs, without a bind: making room drops a projectile's data, which may run a script.
struct Launcher {
    node: InstanceId,
    set: Rc<ProjectileSet>,
    capacity: usize,
    refuses_when_full: bool,
}

#[paired]
impl SweptProjectiles {
    fn launcher(this: &Gd<Self>) -> Option<Launcher> {
        let node = this.bind();
        let refuses_when_full = node.when_full == SweptProjectiles::FULL_REFUSE;
        Some(Launcher {
            node: this.instance_id_unchecked(),
            set: node.set()?.clone(),
            capacity: node.capacity as usize,
            refuses_when_full,
        })
    }
}

impl Launcher {
    fn fire<V: ToCore>(&self, origin: V, velocity: V, shooter: Option<NodeInLife>) -> i64 {
        let (origin, velocity) = (origin.to_core(), velocity.to_core());
        let set = &self.set;
        let is_valid = is_in_range(origin) && is_in_range(velocity);
        if !is_valid {
            self.complain("a projectile's origin and velocity must be finite and below a billion, so it is not fired");
        }
        if !is_valid || self.capacity == 0 || (self.refuses_when_full && set.count() >= self.capacity) {
            set.refused.update(|count| count + 1);
            return 0;
        }
        for _ in self.capacity..=set.count() {
            set.recycle_oldest();
        }
        let mut projectile = Projectile::new(origin, velocity);
        projectile.extra = shooter.map(|shooter| Box::new(Extra { shooter: Some(shooter), ..Extra::default() }));
        set.store.borrow_mut().add(projectile).number()
    }

    fn complain(&self, problem: &str) {
        if let Ok(node) = Gd::<Node>::try_from_instance_id(self.node) {
            messages::warn(format!("{}: {problem}.", messages::describe(&node)));
        }
    }
}
