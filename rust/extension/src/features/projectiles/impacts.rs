//! What becomes of a projectile that touches something: hits, piercing, bouncing and impact scenes.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::projectiles::{Projectile, ProjectileId};

use super::physics::Sweeper;
use super::set::{Extra, MOST_METRES, ProjectileSet, Setup};
use crate::engine::{NodeRef, emit, name};
use crate::scenes::fits;
use crate::space::{Bodiless, Contact, Mover};
use crate::spawner::Spawner;

/// One that would hit more often in one tick, as between two walls, rests until the next.
const MOST_HITS_PER_TICK: usize = 256;
/// A bounce starts this far back along its way.
const LIFT: f32 = 0.004;
/// Points this near a plane are on it.
const SAME_SURFACE: f32 = 0.01;
/// From a body's origin to its furthest part.
const LARGEST_MOVER: f32 = 15.0;

pub struct Hit {
    pub id: i64,
    pub collider: NodeRef<Object>,
    pub shape: i64,
    pub member: i64,
    pub position: Vec3,
    pub normal: Vec3,
    pub velocity: Vec3,
    pub shooter: NodeRef<Node>,
    pub data: Variant,
}

impl ProjectileSet {
    /// Flies this tick's stretch again, from hit to hit.
    pub(super) fn resolve(
        &self,
        spawner: &Spawner,
        (sweeper, bodiless): (&dyn Sweeper, &[Rc<dyn Bodiless>]),
        setup: &Setup,
        id: ProjectileId,
        seconds: f32,
        movers: &[Mover],
    ) {
        let Some((mut from, mut to)) = self.store.borrow().flying.get(id).map(|it| (it.previous, it.position)) else {
            return;
        };
        let mut seconds_left = seconds;
        for turn in 0..MOST_HITS_PER_TICK {
            let mut store = self.store.borrow_mut();
            let Some(projectile) = store.flying.get_mut(id) else { return };
            let passes = |contact: &Contact, from| passes_through(spawner, projectile, contact, from);
            // A body that has moved onto or over it since the last tick, as seen from where that body is now.
            let run_over = movers_near(projectile, movers, seconds).filter(|_| turn == 0).find_map(|mover| {
                let start = from + mover.shift;
                sweeper
                    .first_contact(start, from, &|contact| contact.collider != Some(mover.id) || passes(contact, start))
            });
            let is_run_over = run_over.is_some();
            let on_the_way = || {
                let passes = &|contact: &Contact| passes(contact, from);
                let others = bodiless.iter().filter_map(|it| it.first_contact(from, to, setup.filter.radius, passes));
                let distance = |contact: &Contact| contact.centre.distance_squared(from).to_bits();
                sweeper.first_contact(from, to, passes).into_iter().chain(others).min_by_key(distance)
            };
            let Some(contact) = run_over.or_else(on_the_way) else {
                return projectile.position = to;
            };
            let share = ((contact.centre - from).length() / (to - from).length()).min(1.0);
            seconds_left *= if is_run_over { 1.0 } else { 1.0 - share };
            let hit = describe_hit(spawner, id, projectile, &contact);
            let goes_on = carry_on(projectile, &contact, setup, from);
            drop(store);

            self.spawn_impact(spawner, setup, &hit);
            self.node.get().inspect(|node| emit(node.id, name!(c"hit"), &[(setup.hit_object)(hit)]));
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

    fn spawn_impact(&self, spawner: &Spawner, setup: &Setup, hit: &Hit) -> Option<()> {
        let ((scene, lifetime), dimension) =
            (self.node.get()?.read(|node| node.scenes().impact)??, setup.node.dimension());
        (spawner.pool.scene(&scene).kind() == Some(dimension.kind())
            || fits(&*setup.node.node()?, "impact_scene", &scene, dimension.kind()))
        .then_some(())?;
        let pose = dimension.projectiles().pose_on_surface(hit.position, hit.normal);
        spawner.lives.release_after(spawner.spawning.spawn_if_affordable(&scene, pose, &setup.node.node()?)?, lifetime);
        Some(())
    }
}

/// None for one that was fired after they moved.
pub(super) fn movers_near<'a>(
    projectile: &Projectile<Extra>,
    movers: &'a [Mover],
    seconds: f32,
) -> impl Iterator<Item = &'a Mover> + use<'a> {
    let (at, was_there) = (projectile.previous, projectile.age > 1.5 * seconds);
    movers.iter().filter(move |it| was_there && it.position.distance(at) <= it.shift.length() + LARGEST_MOVER)
}

/// Its shooter, what it has pierced already, and a victim that an earlier hit has ended.
fn passes_through(spawner: &Spawner, projectile: &Projectile<Extra>, contact: &Contact, from: Vec3) -> bool {
    let is_the_same = |pierced: &Contact| {
        let is_the_node = pierced.collider.is_some() && pierced.collider == contact.collider;
        let is_the_body =
            pierced.member == contact.member && (is_the_node || (contact.member == 0 && pierced.rid == contact.rid));
        let is_on_its_plane =
            || pierced.normal.is_some_and(|normal| (contact.point - pierced.point).dot(normal).abs() < SAME_SURFACE);
        let is_its_far_side = || {
            pierced.shape == contact.shape && pierced.normal.zip(contact.normal).is_some_and(|(a, b)| a.dot(b) < 0.0)
        };
        is_the_body
            && (!contact.is_scenery
                || contact.normal.is_none()
                || contact.centre == from
                || is_on_its_plane()
                || is_its_far_side())
    };
    let is_spared = |extra: &Extra| {
        let shooter = extra.shooter.as_ref().and_then(|shooter| shooter.get(&spawner.lives));
        shooter
            .and_then(|shooter| Some((shooter, Gd::<Node>::try_from_instance_id(contact.collider?).ok()?)))
            .is_some_and(|(shooter, collider)| shooter == collider || shooter.is_ancestor_of(&collider))
            || extra.pierced.iter().any(is_the_same)
    };
    projectile.extra.as_deref().is_some_and(is_spared)
        || contact.collider.is_some_and(|collider| !spawner.lives.is_alive(collider))
}

fn describe_hit(spawner: &Spawner, id: ProjectileId, projectile: &Projectile<Extra>, contact: &Contact) -> Hit {
    let extra = projectile.extra.as_deref();
    Hit {
        id: id.number(),
        collider: contact.collider.into(),
        shape: contact.shape,
        member: contact.member,
        position: contact.point,
        normal: contact.normal.unwrap_or_else(|| -projectile.velocity.normalize_or(Vec3::NEG_Y)),
        velocity: projectile.velocity,
        shooter: extra.and_then(|extra| extra.shooter.as_ref()?.get(&spawner.lives)).into(),
        data: extra.map(|extra| extra.data.clone()).unwrap_or_default(),
    }
}

/// Before the handlers, so that a velocity which one of them sets stands.
fn carry_on(projectile: &mut Projectile<Extra>, contact: &Contact, setup: &Setup, from: Vec3) -> bool {
    projectile.position = contact.centre;
    let (pierced, bounces) = projectile.extra.as_ref().map_or((0, 0), |extra| (extra.pierced.len(), extra.bounces));
    if pierced < setup.pierce_count {
        projectile.extra.get_or_insert_default().pierced.push(*contact);
        return true;
    }
    let Some(normal) = contact.normal.filter(|_| bounces < setup.bounce_count) else { return false };
    projectile.extra.get_or_insert_default().bounces += 1;
    projectile.bounce(normal, setup.bounciness);
    // Only the way that it came is known to be free: in a corner, the normal leads along the next wall.
    projectile.position +=
        (from - contact.centre).clamp_length_max(LIFT) + normal * (LIFT / 4.0 + setup.filter.radius * 0.01);
    true
}
