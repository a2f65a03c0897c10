//! Hitboxes: each hurts the members that its parent area touches.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::WorldId;
use spawn_budget_core::crowds::{Geometry, KindId, MemberId};

use super::Crowds;
use super::state::CrowdState;
use super::world::{CrowdWorld, Purpose};
use crate::engine::{StateCell, direct, emit, name};
use crate::spawner::Spawner;

/// The node's properties.
#[derive(Clone, Copy, Default)]
pub struct HitRules {
    pub damage: f32,
    /// 0 is once for each entry.
    pub interval: f64,
    pub knockback: f32,
}

/// A hitbox's parent, whatever its class.
pub trait HitArea {
    /// Gives `visit` each of its shapes that is on, and its mask. Nothing while the area is off.
    fn visit_shapes(&mut self, visit: &mut dyn FnMut(&Geometry, Affine3A, u32));
    /// Whether a script hears of the nodes that enter it.
    fn is_listened_to(&self) -> bool;
}

/// A member that a hitbox has just met is not promoted for so many seconds, or the same swing would hit its instance.
const SECONDS_PER_SWING: f64 = 0.5;

/// An area's signals come up to this many ticks after its shape touches a body.
const TICKS_FOR_SIGNALS: f64 = 2.5;

#[derive(Clone, Copy)]
struct Victim {
    kind: KindId,
    member: MemberId,
    /// The middle of the shape that touches it.
    centre: Vec3,
    is_new: bool,
}

/// The members of a crowd that a weapon has just met, each with the time on the crowd's clock.
#[derive(Default)]
pub(super) struct MetLately(StateCell<FxHashMap<MemberId, f64>>);

impl MetLately {
    pub fn has(&self, member: MemberId, now: f64) -> bool {
        self.0.borrow().get(&member).is_some_and(|since| now - since < SECONDS_PER_SWING)
    }

    pub fn add(&self, member: MemberId, now: f64) {
        let mut times = self.0.borrow_mut();
        if times.len() == times.capacity() {
            times.retain(|_, since| now - *since < SECONDS_PER_SWING);
        }
        times.insert(member, now);
    }
}

pub struct HitboxState {
    pub node: InstanceId,
    pub world: WorldId,
    pub rules: Cell<HitRules>,
    pub is_present: Cell<bool>,
    area: StateCell<Box<dyn HitArea>>,
    now: Cell<f64>,
    /// When each member was last hit. With no interval: when it was last inside.
    hits: StateCell<FxHashMap<MemberId, f64>>,
    /// Promoted ones that the area's script may be about to hurt, each with when it was met.
    waiting: StateCell<Vec<(Weak<CrowdState>, Victim, f64)>>,
}

impl HitboxState {
    pub fn new(node: InstanceId, world: WorldId, area: Box<dyn HitArea>, rules: HitRules) -> Self {
        let area = StateCell::new(area);
        Self {
            node,
            world,
            rules: rules.into(),
            is_present: true.into(),
            area,
            now: Cell::default(),
            hits: StateCell::default(),
            waiting: StateCell::default(),
        }
    }

    /// The members whose turn it is to be hit.
    fn find_victims(&self, world: &CrowdWorld, seconds: f32, touched: &mut Vec<(KindId, MemberId)>) -> Vec<Victim> {
        let interval = self.rules.get().interval;
        let now = self.now.get();
        // Half a tick of leeway, so that rounding never makes a hit late.
        let half_tick = f64::from(seconds) / 2.0;
        let waiting_time = if interval > 0.0 { interval - half_tick } else { 3.0 * half_tick };
        let mut hits = self.hits.borrow_mut();
        let mut victims = Vec::new();
        let mut simulation = world.simulation.borrow_mut();
        simulation.prepare_for_queries();
        self.area.borrow_mut().visit_shapes(&mut |geometry, frame, mask| {
            touched.clear();
            simulation.add_touching(geometry, frame, mask, touched);
            for &(kind, member) in touched.iter() {
                let last = hits.entry(member).or_insert(f64::NEG_INFINITY);
                let is_due = now - *last >= waiting_time;
                if is_due {
                    victims.push(Victim { kind, member, centre: frame.translation.into(), is_new: last.is_infinite() });
                }
                if is_due || interval <= 0.0 {
                    *last = now;
                }
            }
        });
        if hits.len() == hits.capacity() || now.fract() < f64::from(seconds) {
            hits.retain(|_, last| now - *last < waiting_time);
        }
        victims.sort_unstable_by_key(|victim| (victim.kind, victim.member));
        victims
    }

    /// Hits those among the waiting whose health the area's script has left alone, as one that only plays a sound does.
    /// Runs user code.
    fn hit_the_unhurt(&self, spawner: &Spawner, seconds: f32) {
        let latest = self.now.get() - TICKS_FOR_SIGNALS * f64::from(seconds);
        let due: Vec<_> = self.waiting.borrow_mut().extract_if(.., |(.., since)| *since <= latest).collect();
        for (crowd, victim, _) in due {
            let Some(crowd) = crowd.upgrade() else { continue };
            let root = crowd.life_of(victim.member).and_then(|life| spawner.lives.root(life));
            // Where its health cannot be read, the script is taken to have hurt it.
            if root.is_some_and(|root| crowd.health_on(&root).is_some()) {
                crowd.read_health(&spawner.lives, victim.member);
                if !crowd.hurt_by_scripts.has(victim.member, crowd.members(|members| members.now())) {
                    self.hit(spawner, &crowd, &[Victim { is_new: false, ..victim }], false);
                }
            }
        }
    }

    /// With `may_wait`, the area's script gets the first turn at those that it meets too. Runs user code.
    fn hit(&self, spawner: &Spawner, crowd: &Rc<CrowdState>, victims: &[Victim], may_wait: bool) {
        let HitRules { damage, knockback, .. } = self.rules.get();
        // The area meets a promoted enemy's own colliders, and that must not be hurt by its script and by us.
        let is_met_by_the_area = crowd.promotes.get() && self.area.borrow().is_listened_to();
        let ids: Vec<_> = crowd.members(|members| {
            let mut ids = Vec::new();
            for &victim @ Victim { member, centre, is_new, .. } in victims {
                if may_wait && is_met_by_the_area && members.is_solid(member) {
                    self.waiting.borrow_mut().push((Rc::downgrade(crowd), victim, self.now.get()));
                } else if members.has(member) {
                    if knockback != 0.0 {
                        members.push_away(member, centre, knockback);
                    }
                    if is_new && is_met_by_the_area {
                        crowd.in_a_swing.add(member, members.now());
                    }
                    ids.push(member);
                }
            }
            ids
        });
        crowd.damage(Some(spawner), &ids, damage);
        if let Some(node) = crowd.node.get().and_then(|link| direct::from_id::<Node>(link.id))
            && !ids.is_empty()
        {
            let ids: PackedInt64Array = ids.iter().map(|id| id.0).collect();
            emit(self.node, name!(c"members_hit"), &[node.to_variant(), ids.to_variant()]);
        }
    }
}

impl Crowds {
    pub(super) fn add_hitbox(&self, hitbox: &Rc<HitboxState>) {
        self.hitboxes.borrow_mut().push(hitbox.clone());
    }

    pub(super) fn remove_hitbox(&self, hitbox: &Rc<HitboxState>) {
        hitbox.is_present.set(false);
        self.hitboxes.borrow_mut().retain(|other| !Rc::ptr_eq(other, hitbox));
    }

    /// After the step. Runs user code.
    pub(super) fn swing_hitboxes(&self, spawner: &Spawner, seconds: f32) {
        let hitboxes = self.hitboxes.borrow().clone();
        let worlds = self.worlds();
        let mut touched = Vec::new();
        for hitbox in hitboxes.iter().filter(|hitbox| hitbox.is_present.get() && seconds > 0.0) {
            if !direct::from_id::<Node>(hitbox.node).is_some_and(|node| direct::node::can_process(&node)) {
                continue;
            }
            hitbox.now.update(|now| now + f64::from(seconds));
            hitbox.hit_the_unhurt(spawner, seconds);
            for world in
                worlds.iter().filter(|world| world.id == Some(hitbox.world) && world.purpose != Purpose::Mirrors)
            {
                let victims = hitbox.find_victims(world, seconds, &mut touched);
                for of_one_crowd in victims.chunk_by(|one, other| one.kind == other.kind) {
                    if let Some(crowd) = world.crowd(of_one_crowd[0].kind) {
                        hitbox.hit(spawner, &crowd, of_one_crowd, true);
                    }
                }
            }
        }
    }
}
