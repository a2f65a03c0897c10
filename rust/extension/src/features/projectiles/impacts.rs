//! What becomes of a projectile that touches something: grazes, hits, damage, piercing, bouncing and impact scenes.

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::projectiles::{ProjectileId, is_in_range};

use super::nearness::filter_of;
use super::node::{Resources, Setup};
use super::set::{Passed, Projectile, ProjectileSet};
use super::surroundings::{Leg, Surroundings, shooter_of};
use crate::engine::{NodeRef, direct, emit, name};
use crate::lives::NodeInLife;
use crate::space::Contact;
use crate::spawner::Spawner;

/// One that would hit more often in one tick, as between two walls, rests until the next.
const MOST_HITS_PER_TICK: usize = 256;
/// A bounce starts this far back along its way.
const LIFT: f32 = 0.004;

/// What a `SweptProjectileHit` is made from.
pub struct Hit {
    pub id: i64,
    pub collider: NodeRef<Object>,
    pub shape: i64,
    pub member: i64,
    pub position: Vec3,
    pub normal: Vec3,
    pub velocity: Vec3,
    pub damage: f64,
    pub shooter: NodeRef<Node>,
    pub data: Variant,
}

#[derive(PartialEq)]
enum Outcome {
    Pierces,
    Bounces,
    Stops,
}

impl ProjectileSet {
    /// Flies this tick's stretch again, from hit to hit. Runs user code.
    pub(super) fn resolve(&self, around: &Surroundings, id: ProjectileId) {
        let Some((mut leg, age)) = self.store.borrow_mut().get(id).map(|it| (around.whole_leg(&it), it.flight.age))
        else {
            return;
        };
        let mut seconds_left = around.seconds().min(age).max(0.0);
        for _ in 0..MOST_HITS_PER_TICK {
            self.graze(around, id, leg);
            let mut store = self.store.borrow_mut();
            let Some(mut projectile) = store.get(id) else { return };
            let Some((contact, share)) = around.first_hit(&self.nearness.borrow(), &projectile, leg) else {
                projectile.flight.end_stretch_at(leg.to);
                return;
            };
            seconds_left *= 1.0 - share;
            let hit = describe_hit(around, &projectile, &contact);
            let victim = contact
                .collider
                .and_then(direct::from_id)
                .map(|node| NodeInLife::new(&node, Some(&around.spawner.lives)));
            let passed =
                Passed { contact, victim, member: around.member_at(&contact), then: Some((age, hit.velocity)) };
            self.note_hit(&projectile, &contact, hit.normal);
            self.burst_at_hit(around, &projectile, passed, seconds_left);
            projectile.flight.end_stretch_at(leg.from.lerp(leg.to, share));
            let outcome = pierce_or_bounce(&mut projectile, passed, leg);
            if outcome == Outcome::Bounces {
                self.note_change(projectile.details);
            }
            let before = (projectile.flight.position(), projectile.flight.velocity(&projectile.kind.motion));
            drop(store);

            self.strike(around, hit, passed);
            // Read again, because a handler may have cancelled it, or set its position or its velocity.
            let now =
                self.store.borrow_mut().get(id).map(|it| (it.flight.position(), it.flight.velocity(&it.kind.motion)));
            let Some((position, velocity)) = now else { return };
            leg = if outcome == Outcome::Pierces && now == Some(before) {
                Leg { from: position, to: leg.to, share_of_tick: leg.share_of_tick * (1.0 - share) }
            } else {
                Leg { from: position, to: position + velocity * seconds_left, share_of_tick: 0.0 }
            };
            if outcome == Outcome::Stops || !is_in_range(leg.to) {
                self.remove(id);
                return;
            }
        }
    }

    /// Emits `grazed` if it passes near something before it hits anything.
    fn graze(&self, around: &Surroundings, id: ProjectileId, leg: Leg) {
        let mut store = self.store.borrow_mut();
        let nearness = self.nearness.borrow();
        let Some(projectile) = store.get(id) else { return };
        let Some((contact, share)) = around.first_graze(&nearness, &projectile, leg) else { return };
        if around.first_hit(&nearness, &projectile, leg).is_some_and(|(_, of_hit)| of_hit < share) {
            return;
        }
        projectile.details.has_grazed = true;
        drop((store, nearness));
        if let Some(node) = self.node.get() {
            let collider = contact.collider.and_then(direct::from_id::<Object>);
            emit(node.id, name!(c"grazed"), &[id.0.to_variant(), collider.to_variant()]);
        }
    }

    /// The impact scene, the signal and the damage.
    fn strike(&self, around: &Surroundings, hit: Hit, Passed { contact, member, .. }: Passed) {
        let damage = hit.damage as f32;
        let victim = if damage == 0.0 { None } else { member };
        let health_of = |member| around.bodiless.iter().find_map(|members| members.health_of(member));
        // A script may deal `hit.damage` to a promoted member's own collider, and then it must not count twice.
        let health_before = if contact.member == 0 { victim.map(health_of) } else { None };
        self.spawn_impact(around.spawner, around.setup, hit.position, hit.normal);
        if let Some(node) = self.node.get()
            && direct::object::has_connections(&node.id, name!(c"hit"))
        {
            emit(node.id, name!(c"hit"), &[(around.setup.hit_object)(hit)]);
        }
        if let Some(member) = victim
            && health_before.is_none_or(|before| before == health_of(member))
        {
            for members in &around.bodiless {
                members.hurt(member, damage);
            }
        }
    }

    pub(super) fn spawn_impact(&self, spawner: &Spawner, setup: &Setup, position: Vec3, normal: Vec3) {
        let impact = |Resources { impact_scene, impact_lifetime, .. }| Some((impact_scene?, impact_lifetime));
        let (true, Some(link)) = (setup.has_an_impact_scene, self.node.get()) else { return };
        let Some((scene, lifetime)) = link.read(|node| impact(node.resources())).flatten() else { return };
        if !setup.accepts("impact_scene", &scene, spawner.pool.scene(&scene).kind()) {
            return;
        }
        let pose = setup.node.dimension().projectiles().pose_on_surface(position, normal);
        if let Some(node) = setup.node.node()
            && let Some(root) = spawner.spawning.spawn_if_affordable(&scene, pose, &node)
        {
            spawner.lives.release_after(root, lifetime);
        }
    }
}

fn describe_hit(around: &Surroundings, projectile: &Projectile, contact: &Contact) -> Hit {
    Hit {
        id: projectile.id.0,
        collider: contact.collider.into(),
        shape: contact.shape,
        member: contact.member,
        position: contact.point,
        normal: contact.normal.unwrap_or(-projectile.flight.heading()),
        velocity: projectile.flight.velocity(&projectile.kind.motion),
        damage: projectile.kind.traits.combat.damage,
        shooter: shooter_of(projectile).and_then(|shooter| shooter.get(&around.spawner.lives)).into(),
        data: projectile.details.extra.as_ref().map(|extra| extra.data.clone()).unwrap_or_default(),
    }
}

/// Call it before `hit` is emitted, so that a velocity which a handler sets stands.
fn pierce_or_bounce(projectile: &mut Projectile, passed: Passed, leg: Leg) -> Outcome {
    let (combat, contact) = (projectile.kind.traits.combat, passed.contact);
    let (pierces, bounces) = projectile.details.extra.as_ref().map_or((0, 0), |extra| (extra.pierces, extra.bounces));
    if pierces < combat.pierce_count {
        // Exactly on a wall's face, which is how that is known again.
        if contact.is_scenery {
            projectile.flight.end_stretch_at(contact.centre);
        }
        let extra = projectile.details.extra.get_or_insert_default();
        extra.pierces += 1;
        // One that comes round to it again starts afresh with it.
        let is_the_same = |it: &Passed| (it.contact.collider, it.contact.member) == (contact.collider, contact.member);
        extra.passed.retain(|earlier| contact.is_scenery || !is_the_same(earlier));
        extra.passed.push(passed);
        extra.homing.let_go_of(&passed);
        return Outcome::Pierces;
    }
    let (true, Some(normal)) = (bounces < combat.bounce_count, contact.normal) else { return Outcome::Stops };
    projectile.details.extra.get_or_insert_default().bounces += 1;
    projectile.flight.bounce(normal, combat.bounciness, &projectile.kind.motion);
    // Only the way that it came is known to be free: in a corner, the normal leads along the next wall.
    let back = (leg.from - projectile.flight.position()).clamp_length_max(LIFT);
    projectile
        .flight
        .end_stretch_at(contact.centre + back + normal * (LIFT / 4.0 + filter_of(projectile).radius * 0.01));
    Outcome::Bounces
}
