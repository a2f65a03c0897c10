//! All that one node's projectiles can run into in one physics tick, and sweeping one of them through that.
//!
//! What moves is met where it was at that moment of the tick: the projectile is swept as seen from it.

use std::f32::consts::FRAC_PI_2;
use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::Bounds;
use spawn_budget_core::projectiles::ProjectileId;

use super::collision_objects::{CollisionObjects, Group, Tracked};
use super::flight::{Game, Tick};
use super::nearness::{Nearness, filter_of, graze_radius_of};
use super::node::Setup;
use super::physics::{Filter, Sweeper};
use super::set::{Passed, Projectile, ProjectileSet};
use crate::engine::StateCell;
use crate::lives::NodeInLife;
use crate::space::{Bodiless, Contact, Sweep};
use crate::spawner::Spawner;

/// Points this near a plane are on it.
const SAME_SURFACE: f32 = 0.01;

pub struct Surroundings<'a> {
    pub spawner: &'a Spawner,
    pub setup: &'a Setup,
    pub tick: &'a Tick<'a>,
    pub sweeper: Rc<dyn Sweeper>,
    grazer: Rc<dyn Sweeper>,
    pub bodiless: Vec<Rc<dyn Bodiless>>,
    pub objects: &'a StateCell<CollisionObjects>,
    /// From this one on they were fired after the others had moved.
    first_new: ProjectileId,
}

/// A part of a projectile's stretch that lasts until the end of the tick.
#[derive(Clone, Copy)]
pub struct Leg {
    pub from: Vec3,
    pub to: Vec3,
    /// The share of their own way that the others go meanwhile.
    pub share_of_tick: f32,
}

/// A contact, on the collider as it stands now, and the share of the leg that came before it.
pub type Meeting = (Contact, f32);

impl<'a> Surroundings<'a> {
    /// `None` if the physics world cannot be asked now.
    pub fn of(set: &ProjectileSet, setup: &'a Setup, game: Game<'a>, tick: &'a Tick<'a>) -> Option<Self> {
        let dimension = setup.node.dimension();
        let sweepers = set.sweepers.take().unwrap_or_else(|| [(); 2].map(|()| dimension.projectiles().new_sweeper()));
        set.sweepers.replace(Some(sweepers.clone()));
        let [sweeper, grazer] = sweepers;
        if !(sweeper.begin(setup.node) && grazer.begin(setup.node)) {
            return None;
        }
        let bodiless = (game.find_bodiless)(setup.node.place()?.world);
        let objects = &game.objects[dimension.index()];
        Some(Self {
            spawner: game.spawner,
            setup,
            tick,
            sweeper,
            grazer,
            bodiless,
            objects,
            first_new: set.first_new.get(),
        })
    }

    /// The length of the tick, on the projectiles' clock.
    pub fn seconds(&self) -> f32 {
        (self.tick.seconds * self.setup.time_scale) as f32
    }

    /// Those that the filter lets through, as they are in this tick.
    pub fn visit_objects(&self, filter: Filter, with_statics: bool, mut visit: impl FnMut(&Tracked)) {
        let mut objects = self.objects.borrow_mut();
        let wanted = [
            (Group::Bodies, filter.bodies),
            (Group::Areas, filter.areas),
            (Group::Statics, filter.bodies && with_statics),
        ];
        for (group, is_wanted) in wanted {
            if is_wanted {
                objects.read(group, self.setup.node.dimension().projectiles(), self.tick.number);
                for tracked in objects.of(group).filter(|tracked| tracked.layer & filter.mask != 0) {
                    visit(tracked);
                }
            }
        }
    }

    #[inline]
    pub fn whole_leg(&self, projectile: &Projectile) -> Leg {
        let share_of_tick = if projectile.id < self.first_new { 1.0 } else { 0.0 };
        Leg { from: projectile.flight.previous(), to: projectile.flight.position(), share_of_tick }
    }

    #[inline]
    pub fn may_touch_a_member(&self, projectile: &Projectile, filter: Filter) -> bool {
        self.bodiless.iter().any(|members| members.may_touch(&self.whole_leg(projectile).sweep(filter)))
    }

    /// The member that the contact is with, or that its collider stands in for.
    pub fn member_at(&self, contact: &Contact) -> Option<i64> {
        if contact.member != 0 {
            return Some(contact.member);
        }
        let collider = contact.collider?;
        self.bodiless.iter().find_map(|members| members.member_behind(collider))
    }

    pub fn first_hit(&self, nearness: &Nearness, projectile: &Projectile, leg: Leg) -> Option<Meeting> {
        let filter = filter_of(projectile);
        let movers = if leg.share_of_tick > 0.0 { objects_near(nearness, leg, filter, 0.0) } else { Vec::new() };
        let is_a_mover = |contact: &Contact| movers.iter().any(|it| contact.collider == Some(it.object.id));
        let passes = |contact: &Contact| is_a_mover(contact) || self.passes_through(projectile, contact, leg.from);
        let may_touch = nearness.may_touch_a_collider(self, Bounds::between(leg.from, leg.to), filter);
        let standing = if may_touch { self.sweeper.first_contact(filter, [leg.from, leg.to], &passes) } else { None };
        let standing = standing.map(|contact| (contact, share_before(&contact, leg.from, leg.to)));
        let moving = movers.iter().filter_map(|mover| self.meet(&*self.sweeper, filter, projectile, leg, mover));
        earliest(standing.into_iter().chain(moving).chain(self.meet_members(filter, projectile, leg)))
    }

    pub fn first_graze(&self, nearness: &Nearness, projectile: &Projectile, leg: Leg) -> Option<Meeting> {
        let (own, graze_radius) = (filter_of(projectile), graze_radius_of(projectile));
        if graze_radius == 0.0 {
            return None;
        }
        let filter = Filter { radius: own.radius + graze_radius, ..own };
        let near = objects_near(nearness, leg, own, graze_radius);
        let objects = near.iter().filter(|it| it.is_a_target());
        let objects = objects.filter_map(|tracked| self.meet(&*self.grazer, filter, projectile, leg, tracked));
        earliest(objects.chain(self.meet_members(filter, projectile, leg)))
    }

    /// True for its shooter, and for a victim that an earlier hit has ended.
    pub fn spares(&self, projectile: &Projectile, collider: InstanceId) -> bool {
        let lives = &self.spawner.lives;
        let is_part_of = |shooter: Gd<Node>| {
            Gd::<Node>::try_from_instance_id(collider).is_ok_and(|it| shooter == it || shooter.is_ancestor_of(&it))
        };
        shooter_of(projectile).and_then(|shooter| shooter.get(lives)).is_some_and(is_part_of)
            || !lives.is_alive(collider)
    }

    fn passes_through(&self, projectile: &Projectile, contact: &Contact, from: Vec3) -> bool {
        let mask = projectile.kind.traits.combat.filter.mask_for_members();
        let is_proxy = |collider| contact.member == 0 && self.bodiless.iter().any(|it| it.is_proxy(collider, mask));
        if contact.collider.is_some_and(|collider| self.spares(projectile, collider) || is_proxy(collider)) {
            return true;
        }
        let passed = projectile.details.extra.as_ref().map_or(&[][..], |extra| &extra.passed);
        passed.iter().any(|Passed { contact: earlier, victim, member, then }| {
            let enters = !contact.is_scenery && contact.normal.is_some() && contact.centre != from;
            if enters && then.is_some_and(|then| has_come_round(projectile, then)) {
                return false;
            }
            let is_the_same_life = victim.is_none_or(|victim| victim.get(&self.spawner.lives).is_some());
            (is_the_same_life && is_same_obstacle(earlier, contact, from))
                || (member.is_some() && *member == self.member_at(contact))
        })
    }

    fn meet(
        &self,
        sweeper: &dyn Sweeper,
        filter: Filter,
        projectile: &Projectile,
        leg: Leg,
        tracked: &Tracked,
    ) -> Option<Meeting> {
        let start = leg.from + tracked.shift * leg.share_of_tick;
        let passes = |contact: &Contact| {
            contact.collider != Some(tracked.object.id) || self.passes_through(projectile, contact, start)
        };
        let contact = sweeper.first_contact(filter, [start, leg.to], &passes)?;
        Some((contact, share_before(&contact, start, leg.to)))
    }

    fn meet_members(&self, filter: Filter, projectile: &Projectile, leg: Leg) -> Option<Meeting> {
        let passes = |contact: &Contact| self.passes_through(projectile, contact, leg.from);
        earliest(self.bodiless.iter().filter_map(|members| members.first_contact(&leg.sweep(filter), &passes)))
    }
}

impl Leg {
    #[inline]
    fn sweep(self, filter: Filter) -> Sweep {
        let Self { from, to, share_of_tick } = self;
        Sweep { from, to, radius: filter.radius, mask: filter.mask_for_members(), share_of_tick }
    }
}

pub fn shooter_of(projectile: &Projectile) -> Option<NodeInLife> {
    projectile.details.extra.as_ref().and_then(|extra| extra.shooter).or(projectile.kind.traits.shooter)
}

fn objects_near(nearness: &Nearness, leg: Leg, filter: Filter, graze_radius: f32) -> Vec<Tracked> {
    let mut near = Vec::new();
    nearness.any_object_near(&Bounds::between(leg.from, leg.to), filter, graze_radius, |tracked| {
        near.push(*tracked);
        false
    });
    near
}

/// Whether one that circles or flies back has turned away since that age and velocity, and so may hit the same again.
fn has_come_round(projectile: &Projectile, (age, velocity): (f32, Vec3)) -> bool {
    let (flight, motion) = (&projectile.flight, &projectile.kind.motion);
    let can_turn_back = motion.min_speed < 0.0 || motion.turn_curve.is_some() || motion.speed_curve.is_some();
    motion.turn_rate.abs() * (flight.age - age) > FRAC_PI_2
        || (can_turn_back && flight.velocity(motion).dot(velocity) < 0.0)
}

fn share_before(contact: &Contact, from: Vec3, to: Vec3) -> f32 {
    if from == to { 0.0 } else { (contact.centre.distance(from) / to.distance(from)).min(1.0) }
}

fn earliest(meetings: impl Iterator<Item = Meeting>) -> Option<Meeting> {
    meetings.min_by(|one, other| one.1.total_cmp(&other.1))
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
    let is_same_solid = pierced.rid == contact.rid && pierced.shape == contact.shape && !contact.is_concave;
    if !contact.is_scenery || is_same_solid || contact.centre == from {
        return true;
    }
    let Some(pierced_normal) = pierced.normal else { return false };
    let is_on_its_plane = (contact.point - pierced.point).dot(pierced_normal).abs() < SAME_SURFACE;
    let is_its_far_side = pierced.shape == contact.shape && pierced_normal.dot(normal) < 0.0;
    is_on_its_plane || is_its_far_side
}
