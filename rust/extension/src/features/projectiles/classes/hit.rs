//! The argument of the `hit` signal.

use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::NodeRef;
use crate::features::projectiles::impacts::Hit;
use crate::space::{METRE_2D, METRE_3D, ToEngine};

#[paired]
/// One projectile's hit on one collider.
///
/// ```gdscript
/// var on_hit := func(hit: SweptProjectileHit) -> void:
///     if hit.collider and hit.collider.has_method(&"take_damage"):
///         hit.collider.call(&"take_damage", hit.damage)
/// ```
#[derive(GodotClass)]
#[class(init, base = RefCounted)]
pub struct SweptProjectileHit {
    /// The projectile.
    #[var(no_set)]
    id: i64,
    /// What it hit. Null once that has been freed, and for a body that has no object.
    #[var(no_set)]
    collider: NodeRef<Object>,
    /// The index of the collider's shape.
    #[var(no_set)]
    shape: i64,
    /// The id of the member, where `collider` is a crowd, and otherwise 0.
    #[var(no_set)]
    member: i64,
    /// Where it touched the collider, in world space.
    #[var(no_set)]
    position: Vector3,
    /// The surface's normal. For one fired from inside the collider, it points against the velocity.
    #[var(no_set)]
    normal: Vector3,
    /// The velocity at which it arrived.
    #[var(no_set)]
    velocity: Vector3,
    /// The `damage` that it was fired with.
    #[var(no_set)]
    damage: f64,
    /// Its emitter's shooter, or what `fire_from` was given. Null once that life is over.
    #[var(no_set)]
    shooter: NodeRef<Node>,
    /// What `set_projectile_data` was given.
    #[var(no_set)]
    data: Variant,
}

#[paired]
impl SweptProjectileHit {
    pub fn of(Hit { id, collider, shape, member, position, normal, velocity, damage, shooter, data }: Hit) -> Variant {
        let [position, normal, velocity] = [position, normal / METRE_3D, velocity].map(ToEngine::to_3d);
        Gd::from_object(Self { id, collider, shape, member, position, normal, velocity, damage, shooter, data })
            .to_variant()
    }
}
