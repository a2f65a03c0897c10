//! What becomes of a projectile that touches something: hits, piercing, bouncing and impact scenes.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::projectiles::{Projectile, ProjectileId};

use super::node::{Resources, Setup};
use super::physics::Sweeper;
use super::set::{Extra, Pierced, ProjectileSet, is_in_range};
use crate::engine::{NodeRef, direct, emit, name};
use crate::lives::{Lives, NodeInLife};
use crate::space::{Bodiless, Contact, Mover};
use crate::spawner::Spawner;

/// One that would hit more often in one tick, as between two walls, rests until the next.
const MOST_HITS_PER_TICK: usize = 256;
/// A bounce starts this far back along its way.
const LIFT: f32 = 0.004;
/// Points this near a plane are on it.
const SAME_SURFACE: f32 = 0.01;
/// No fast body is taken to reach further than this from its origin.
const LARGEST_MOVER: f32 = 15.0;

/// What a `SweptProjectileHit` is made from.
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

/// All that one node's projectiles can run into in one physics tick.
pub(super) struct Surroundings<'a> {
    pub spawner: &'a Spawner,
    pub setup: &'a Setup,
    pub sweeper: &'a dyn Sweeper,
    pub bodiless: &'a [Rc<dyn Bodiless>],
    pub movers: &'a [Mover],
    /// The length of the tick.
    pub seconds: f32,
}

impl Surroundings<'_> {
    /// The fast bodies that could have passed over it. None for one that was fired after they moved.
    pub fn movers_near(&self, projectile: &Projectile<Extra>) -> impl Iterator<Item = &Mover> {
        let at = projectile.previous;
        let was_there = projectile.age > 1.5 * self.seconds;
        let movers = if was_there { self.movers } else { &[] };
        movers.iter().filter(move |mover| mover.position.distance(at) <= mover.shift.length() + LARGEST_MOVER)
    }

    /// With a body that has moved onto or over it since the last tick, as seen from where that body is now.
    fn contact_with_mover(&self, projectile: &Projectile<Extra>, at: Vec3) -> Option<Contact> {
        self.movers_near(projectile).find_map(|mover| {
            let start = at + mover.shift;
            let passes = |contact: &Contact| {
                contact.collider != Some(mover.id) || passes_through(&self.spawner.lives, projectile, contact, start)
            };
            self.sweeper.first_contact(start, at, &passes)
        })
    }

    /// With the first collider or member of a crowd on the stretch.
    fn contact_on_the_way(&self, projectile: &Projectile<Extra>, from: Vec3, to: Vec3) -> Option<Contact> {
        let passes = |contact: &Contact| passes_through(&self.spawner.lives, projectile, contact, from);
        let radius = self.setup.filter.radius;
        let is_proxy = |collider| self.bodiless.iter().any(|members| members.is_proxy(collider));
        let with_collider = self.sweeper.first_contact(from, to, &|it| passes(it) || it.collider.is_some_and(is_proxy));
        let with_members = self.bodiless.iter().filter_map(|crowd| crowd.first_contact(from, to, radius, &passes));
        let distance = |contact: &Contact| contact.centre.distance_squared(from).to_bits();
        with_collider.into_iter().chain(with_members).min_by_key(distance)
    }
}

impl ProjectileSet {
    /// Flies this tick's stretch again, from hit to hit. Runs user code.
    pub(super) fn resolve(&self, around: &Surroundings, id: ProjectileId) {
        let Surroundings { spawner, setup, .. } = *around;
        let Some((mut from, mut to)) = self.store.borrow().flying.get(id).map(|it| (it.previous, it.position)) else {
            return;
        };
        let mut seconds_left = around.seconds;
        for turn in 0..MOST_HITS_PER_TICK {
            let mut store = self.store.borrow_mut();
            let Some(projectile) = store.flying.get_mut(id) else { return };
            let run_over = if turn == 0 { around.contact_with_mover(projectile, from) } else { None };
            let Some(contact) = run_over.or_else(|| around.contact_on_the_way(projectile, from, to)) else {
                projectile.position = to;
                return;
            };
            if run_over.is_none() {
                let share_flown = ((contact.centre - from).length() / (to - from).length()).min(1.0);
                seconds_left *= 1.0 - share_flown;
            }
            let hit = describe_hit(&spawner.lives, id, projectile, &contact);
            let goes_on = pierce_or_bounce(&spawner.lives, projectile, &contact, setup, from);
            drop(store);

            self.spawn_impact(spawner, setup, &hit);
            if let Some(node) = self.node.get()
                && direct::object::has_connections(&node.id, name!(c"hit"))
            {
                emit(node.id, name!(c"hit"), &[(setup.hit_object)(hit)]);
            }
            // Read again, because a handler may have cancelled it or set its velocity.
            let Some((position, velocity)) = self.store.borrow().flying.get(id).map(|it| (it.position, it.velocity))
            else {
                return;
            };
            from = position;
            to = position + velocity * seconds_left;
            if !goes_on || !is_in_range(to) {
                self.remove(id);
                return;
            }
        }
    }

    fn spawn_impact(&self, spawner: &Spawner, setup: &Setup, hit: &Hit) {
        let impact = |Resources { impact_scene, impact_lifetime, .. }| Some((impact_scene?, impact_lifetime));
        let Some(link) = self.node.get() else { return };
        let Some((scene, lifetime)) = link.read(|node| impact(node.resources())).flatten() else { return };
        if !setup.accepts("impact_scene", &scene, spawner.pool.scene(&scene).kind()) {
            return;
        }
        let pose = setup.node.dimension().projectiles().pose_on_surface(hit.position, hit.normal);
        if let Some(node) = setup.node.node()
            && let Some(root) = spawner.spawning.spawn_if_affordable(&scene, pose, &node)
        {
            spawner.lives.release_after(root, lifetime);
        }
    }
}

/// True for its shooter, what it has pierced already, and a victim that an earlier hit has ended.
fn passes_through(lives: &Lives, projectile: &Projectile<Extra>, contact: &Contact, from: Vec3) -> bool {
    let was_pierced = |pierced: &Pierced| {
        is_same_obstacle(&pierced.contact, contact, from)
            && pierced.victim.as_ref().is_none_or(|victim| victim.get(lives).is_some())
    };
    let is_spared = |extra: &Extra| is_part_of_shooter(lives, extra, contact) || extra.pierced.iter().any(was_pierced);
    projectile.extra.as_deref().is_some_and(is_spared)
        || contact.collider.is_some_and(|collider| !lives.is_alive(collider))
}

fn is_part_of_shooter(lives: &Lives, extra: &Extra, contact: &Contact) -> bool {
    let Some(shooter) = extra.shooter.as_ref().and_then(|shooter| shooter.get(lives)) else { return false };
    let Some(collider) = contact.collider.and_then(|id| Gd::<Node>::try_from_instance_id(id).ok()) else {
        return false;
    };
    shooter == collider || shooter.is_ancestor_of(&collider)
}

/// A body is pierced once. A level may be one body with many walls, and each of those is pierced on its own.
fn is_same_obstacle(pierced: &Contact, contact: &Contact, from: Vec3) -> bool {
    let is_same_node = pierced.collider.is_some() && pierced.collider == contact.collider;
    let is_same_body =
        pierced.member == contact.member && (is_same_node || (contact.member == 0 && pierced.rid == contact.rid));
    if !is_same_body {
        return false;
    }
    let Some(normal) = contact.normal else { return true };
    if !contact.is_scenery || contact.centre == from {
        return true;
    }
    let Some(pierced_normal) = pierced.normal else { return false };
    let is_on_its_plane = (contact.point - pierced.point).dot(pierced_normal).abs() < SAME_SURFACE;
    let is_its_far_side = pierced.shape == contact.shape && pierced_normal.dot(normal) < 0.0;
    is_on_its_plane || is_its_far_side
}

fn describe_hit(lives: &Lives, id: ProjectileId, projectile: &Projectile<Extra>, contact: &Contact) -> Hit {
    let extra = projectile.extra.as_deref();
    Hit {
        id: id.number(),
        collider: contact.collider.into(),
        shape: contact.shape,
        member: contact.member,
        position: contact.point,
        normal: contact.normal.unwrap_or_else(|| -projectile.velocity.normalize_or(Vec3::NEG_Y)),
        velocity: projectile.velocity,
        shooter: extra.and_then(|extra| extra.shooter.as_ref()?.get(lives)).into(),
        data: extra.map(|extra| extra.data.clone()).unwrap_or_default(),
    }
}

/// False if it stops here. Call it before `hit` is emitted, so that a velocity which a handler sets stands.
fn pierce_or_bounce(
    lives: &Lives,
    projectile: &mut Projectile<Extra>,
    contact: &Contact,
    setup: &Setup,
    from: Vec3,
) -> bool {
    projectile.position = contact.centre;
    let (pierced, bounces) = projectile.extra.as_ref().map_or((0, 0), |extra| (extra.pierced.len(), extra.bounces));
    if pierced < setup.pierce_count {
        let victim = contact.collider.and_then(direct::from_id).map(|node| NodeInLife::new(&node, Some(lives)));
        projectile.extra.get_or_insert_default().pierced.push(Pierced { contact: *contact, victim });
        return true;
    }
    if bounces >= setup.bounce_count {
        return false;
    }
    let Some(normal) = contact.normal else { return false };
    projectile.extra.get_or_insert_default().bounces += 1;
    projectile.bounce(normal, setup.bounciness);
    // Only the way that it came is known to be free: in a corner, the normal leads along the next wall.
    projectile.position +=
        (from - contact.centre).clamp_length_max(LIFT) + normal * (LIFT / 4.0 + setup.filter.radius * 0.01);
    true
}
