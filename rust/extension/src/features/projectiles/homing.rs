//! Steering projectiles at their targets, and finding those.

use std::cell::OnceCell;
use std::f32::consts::PI;

use glam::{Vec2, Vec3};
use godot::prelude::*;
use spawn_budget_core::PointTree;
use spawn_budget_core::projectiles::ProjectileId;

use super::collision_objects::{CollisionObject, Group, Tracked};
use super::physics::Filter;
use super::set::{Passed, Projectile, ProjectileSet};
use super::surroundings::Surroundings;
use crate::engine::{direct, in_tree};
use crate::lives::NodeInLife;
use crate::space::Spatial;

/// One that has found nothing looks again so many ticks later.
const TICKS_PER_LOOK: u64 = 6;
const ANYTHING: Filter = Filter { radius: 0.0, mask: u32::MAX, bodies: true, areas: true };

#[derive(Clone, Copy)]
pub enum Target {
    /// With the same node, to tell when its life has ended, and the middle of its shapes in its own frame.
    Node(Spatial, NodeInLife, Vec3),
    Place(Vec3),
    Collider(CollisionObject, NodeInLife),
    Member(i64),
}

#[derive(Clone, Copy, Default)]
pub struct Homing {
    pub target: Option<Target>,
    /// In radians a second, where a script has chosen the target.
    pub turn_rate: Option<f32>,
    /// The tick in which it may look for one.
    pub looks_in: u64,
    /// Kept only while other peers are told of it.
    pub last_aim: Vec3,
}

/// The colliders that can be homed in on.
struct Candidates {
    all: Vec<Tracked>,
    tree: PointTree,
}

impl Homing {
    /// For one that has pierced that, and would circle it for ever.
    pub fn let_go_of(&mut self, passed: &Passed) {
        let is_that = match self.target {
            Some(Target::Member(member)) => passed.member == Some(member),
            Some(Target::Collider(object, _)) => passed.contact.collider == Some(object.id),
            _ => false,
        };
        if is_that {
            *self = Self::default();
        }
    }
}

impl ProjectileSet {
    pub(super) fn home_in(&self, around: &Surroundings, first: ProjectileId) {
        let candidates = OnceCell::new();
        let is_flat = around.setup.node.dimension().kind().is_flat();
        let mut any_homes = first != ProjectileId::default();
        let mut last_turn = (0.0, Vec2::X);
        for projectile in self.store.borrow_mut().iter_from(first) {
            let own_rate = projectile.kind.traits.combat.homing_rate;
            let mut homing = projectile.details.extra.as_ref().map(|extra| extra.homing).unwrap_or_default();
            if own_rate <= 0.0 && homing.target.is_none() {
                continue;
            }
            any_homes = true;
            let mut aim = homing.target.and_then(|target| around.position_of(target, &projectile));
            if aim.is_none() && around.tick.number >= homing.looks_in {
                let target = if own_rate > 0.0 { around.nearest_target(&projectile, &candidates) } else { None };
                let looks_in = if target.is_some() { 0 } else { around.tick.number + TICKS_PER_LOOK };
                homing = Homing { target, turn_rate: None, looks_in, last_aim: Vec3::ZERO };
                if target.is_some() {
                    self.note_change(projectile.details);
                }
                projectile.details.extra.get_or_insert_default().homing = homing;
                aim = target.and_then(|target| around.position_of(target, &projectile));
            }
            let Some(aim) = aim else { continue };
            if let (true, Some(extra)) = (self.is_shared_from_here(), &mut projectile.details.extra) {
                extra.homing.last_aim = aim;
            }
            let flown = around.seconds() + projectile.flight.age.min(0.0);
            let angle = (homing.turn_rate.unwrap_or(own_rate) * flown).clamp(0.0, PI);
            if angle != last_turn.0 {
                last_turn = (angle, Vec2::from_angle(angle));
            }
            if angle > 0.0 {
                projectile.flight.home_in(if is_flat { aim.with_y(0.0) } else { aim }, last_turn.1);
            }
        }
        self.has_homing.set(any_homes);
    }
}

/// Of a body's or an area's shapes, in its own frame. A character's origin is at its feet, where a shot meets the floor.
pub fn middle_of(node: Spatial) -> Vec3 {
    let dimension = node.dimension().projectiles();
    let object = node.node().and_then(|node| dimension.collision_object(node.instance_id()));
    object.and_then(|object| dimension.measure(object)).map_or(Vec3::ZERO, |measure| measure.middle)
}

impl Surroundings<'_> {
    /// `None` once it has died, or can no longer be hit.
    #[inline]
    fn position_of(&self, target: Target, projectile: &Projectile) -> Option<Vec3> {
        let lives = &self.spawner.lives;
        match target {
            Target::Member(member) => self.bodiless.iter().find_map(|members| members.middle_of(member)),
            Target::Place(place) => Some(place),
            Target::Node(spatial, life, middle) if life.is_alive(lives) => {
                Some(spatial.frame()?.transform_point3(middle))
            }
            Target::Collider(object, life) if life.is_alive(lives) => {
                let mut objects = self.objects.borrow_mut();
                objects.read(object.group, self.setup.node.dimension().projectiles(), self.tick.number);
                let mask = projectile.kind.traits.combat.filter.mask;
                objects.get(object).filter(|it| it.layer & mask != 0).map(|it| it.middle)
            }
            _ => None,
        }
    }

    fn nearest_target(&self, projectile: &Projectile, candidates: &OnceCell<Candidates>) -> Option<Target> {
        let (combat, at) = (&projectile.kind.traits.combat, projectile.flight.position());
        let passed = projectile.details.extra.as_ref().map_or(&[][..], |extra| &extra.passed);
        let mut within = combat.homing_distance;
        let mut nearest = None;
        let is_new = |member| passed.iter().all(|it| it.member != Some(member));
        for members in &self.bodiless {
            if let Some((member, distance)) = members.nearest(at, within, combat.filter.mask_for_members(), &is_new) {
                within = distance;
                nearest = Some(Target::Member(member));
            }
        }
        let Candidates { all, tree } = candidates.get_or_init(|| self.candidates());
        let accepts = |index: usize| {
            let Tracked { object, layer, .. } = all[index];
            combat.filter.accepts(object.group == Group::Areas, layer)
                && passed.iter().all(|it| it.contact.collider != Some(object.id))
                && !self.spares(projectile, object.id)
                && self.is_in_this_world(object)
        };
        let Some((&(_, index), _)) = tree.nearest_that(at, within, &accepts) else { return nearest };
        let object = all[index].object;
        // A member outlasts its instance, which may be demoted on the way.
        if let Some(member) = self.bodiless.iter().find_map(|members| members.member_behind(object.id)) {
            return if is_new(member) { Some(Target::Member(member)) } else { nearest };
        }
        Some(Target::Collider(object, NodeInLife::new(&direct::from_id(object.id)?, Some(&self.spawner.lives))))
    }

    fn is_in_this_world(&self, object: CollisionObject) -> bool {
        let world_of = |node: Gd<Node>| self.setup.node.dimension().world_of(&node);
        direct::from_id(object.id).and_then(|node| in_tree(&node)).map(world_of) == self.setup.node.node().map(world_of)
    }

    fn candidates(&self) -> Candidates {
        let mut all = Vec::new();
        self.visit_objects(ANYTHING, true, |tracked| {
            if tracked.is_a_target() {
                all.push(*tracked);
            }
        });
        let mut tree = PointTree::default();
        tree.fill(all.iter().map(|tracked| tracked.middle).zip(0..));
        Candidates { all, tree }
    }
}
