//! What becomes of a projectile that touches something: hits, piercing, bouncing and impact scenes.

use glam::Vec3;
use godot::classes::PhysicsDirectSpaceState3D;
use godot::prelude::*;
use spawn_budget_core::projectiles::{Projectile, ProjectileId};

use super::hit::SweptProjectileHit;
use super::set::{Extra, MOST_METRES, ProjectileSet, Setup};
use super::sweep::{Contact, Sweeper};
use crate::engine::{ToEngine, emit, name};
use crate::runtime::Runtime;

/// One that would hit more often in one tick, as between two walls, rests until the next.
const MOST_HITS_PER_TICK: usize = 256;
/// A bounce starts this far off the surface.
const LIFT: f32 = 0.002;

impl ProjectileSet {
    /// Flies this tick's stretch again, from hit to hit.
    pub fn resolve(
        &self,
        runtime: &Runtime,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        setup: &Setup,
        id: ProjectileId,
        seconds: f32,
    ) {
        let Some((mut from, mut to)) = self.store.borrow().flying.get(id).map(|it| (it.previous, it.position)) else {
            return;
        };
        let (sweeper, mut seconds_left) = (self.sweeper.get_or_init(Sweeper::default), seconds);
        for _ in 0..MOST_HITS_PER_TICK {
            let mut store = self.store.borrow_mut();
            let Some(projectile) = store.flying.get_mut(id) else { return };
            let Some(contact) =
                sweeper.first_contact(space, from, to, |contact| passes_through(runtime, projectile, contact))
            else {
                return projectile.position = to;
            };
            let share = ((contact.centre - from).length() / (to - from).length()).min(1.0);
            seconds_left *= 1.0 - share;
            let hit = describe_hit(runtime, id, projectile, &contact);
            let goes_on = carry_on(projectile, &contact, setup);
            drop(store);

            self.spawn_impact(runtime, hit.position, hit.normal);
            self.node.get().id().inspect(|node| emit(*node, name!(c"hit"), &[Gd::from_object(hit).to_variant()]));
            let next =
                self.store.borrow().flying.get(id).map(|it| (it.position, it.position + it.velocity * seconds_left));
            match next.filter(|(_, end)| goes_on && end.abs().cmplt(Vec3::splat(MOST_METRES)).all()) {
                Some(stretch) => (from, to) = stretch,
                None => {
                    self.remove(id);
                    return;
                }
            }
        }
    }

    fn spawn_impact(&self, runtime: &Runtime, position: Vector3, normal: Vector3) {
        let Some(node) = self.node.get().get() else { return };
        let (Some(scene), lifetime) = (node.bind().impact_scene.clone(), node.bind().impact_lifetime) else { return };
        let side = normal.cross(if normal.y.abs() < 0.9 { Vector3::UP } else { Vector3::BACK }).normalized_or_zero();
        let at = Transform3D::new(Basis::from_cols(side, normal, side.cross(normal)), position);
        if let Some(impact) = runtime.spawn_if_affordable(&scene, at, &node.upcast()) {
            runtime.release_after(impact, lifetime);
        }
    }
}

/// Its shooter, what it has pierced already, and a victim that an earlier hit has ended.
fn passes_through(runtime: &Runtime, projectile: &Projectile<Extra>, contact: &Contact) -> bool {
    let is_spared = |extra: &Extra| {
        let collider = contact.collider.and_then(|id| Gd::<Node>::try_from_instance_id(id).ok());
        let shooter = extra.shooter.as_ref().and_then(|shooter| shooter.get(runtime));
        shooter
            .zip(collider)
            .is_some_and(|(shooter, collider)| shooter == collider || shooter.is_ancestor_of(&collider))
            || extra
                .pierced
                .iter()
                .any(|(rid, object)| *rid == contact.rid || (object.is_some() && *object == contact.collider))
    };
    projectile.extra.as_deref().is_some_and(is_spared)
        || contact.collider.is_some_and(|collider| !runtime.is_alive(collider))
}

fn describe_hit(
    runtime: &Runtime,
    id: ProjectileId,
    projectile: &Projectile<Extra>,
    contact: &Contact,
) -> SweptProjectileHit {
    let extra = projectile.extra.as_deref();
    SweptProjectileHit {
        id: id.number(),
        collider: contact.collider.and_then(|id| Gd::try_from_instance_id(id).ok()).into(),
        shape: contact.shape,
        position: contact.point.to_engine(),
        normal: contact.normal.unwrap_or_else(|| -projectile.velocity.normalize_or(Vec3::NEG_Y)).to_engine(),
        velocity: projectile.velocity.to_engine(),
        shooter: extra.and_then(|extra| extra.shooter.as_ref()?.get(runtime)).into(),
        data: extra.map(|extra| extra.data.clone()).unwrap_or_default(),
    }
}

/// Before the handlers, so that a velocity which one of them sets stands.
fn carry_on(projectile: &mut Projectile<Extra>, contact: &Contact, setup: &Setup) -> bool {
    projectile.position = contact.centre;
    let (pierced, bounces) = projectile.extra.as_ref().map_or((0, 0), |extra| (extra.pierced.len(), extra.bounces));
    if pierced < setup.pierce_count {
        projectile.extra.get_or_insert_default().pierced.push((contact.rid, contact.collider));
        return true;
    }
    let Some(normal) = contact.normal.filter(|_| bounces < setup.bounce_count) else { return false };
    projectile.extra.get_or_insert_default().bounces += 1;
    projectile.bounce(normal, setup.bounciness);
    projectile.position += normal * (LIFT + setup.filter.radius * 0.01);
    true
}
