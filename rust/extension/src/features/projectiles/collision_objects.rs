//! The bodies and areas in the tree. A query shows only where one is, and projectiles also need to know how it has
//! moved, and which is the nearest.

use std::collections::VecDeque;

use glam::Vec3;
use godot::prelude::*;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use spawn_budget_core::projectiles::is_a_jump;

use super::dimensions::ProjectileDimension;

const NEW_ONES_PER_TICK: usize = 256;
/// Of each group. Shapes seldom change, so they take turns at being measured again.
const MEASURES_PER_TICK: usize = 16;
/// A static body that reaches further than this from its middle is part of the level.
const LARGEST_PROP: f32 = 4.0;
/// What a shape with no cheap bounds is taken to reach, and how fast it has to be for its movement to count.
const UNKNOWN_REACH: f32 = 15.0;
const FAST: f32 = 0.3;
/// In a tick. One that moves less stands still.
const LEAST_SHIFT: f32 = 1e-3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Group {
    Bodies,
    Areas,
    Statics,
}

#[derive(Clone, Copy)]
pub struct CollisionObject {
    pub id: InstanceId,
    pub rid: Rid,
    pub group: Group,
}

/// A ball around a collision object's shapes.
#[derive(Clone, Copy, Default)]
pub struct Measure {
    /// In its own frame.
    pub middle: Vec3,
    /// `None` where a shape has no cheap bounds.
    pub radius: Option<f32>,
    /// Whether it has a shape that is on.
    pub is_solid: bool,
}

#[derive(Clone, Copy)]
pub struct Tracked {
    pub object: CollisionObject,
    /// 0 while it cannot be hit.
    pub layer: u32,
    /// As the physics server has it, which may be a tick behind the node.
    pub middle: Vec3,
    /// Since the tick before, and zero after a jump.
    pub shift: Vec3,
    /// The same, jump or not.
    moved: Vec3,
    measure: Measure,
}

#[derive(Default)]
struct List {
    all: IndexMap<InstanceId, Tracked, FxBuildHasher>,
    new_ones: VecDeque<CollisionObject>,
    read_in: u64,
    cursor: usize,
}

#[derive(Default)]
pub struct CollisionObjects([List; 3]);

impl Tracked {
    pub fn radius(&self) -> f32 {
        self.measure.radius.unwrap_or(UNKNOWN_REACH)
    }

    pub fn has_moved(&self) -> bool {
        self.shift.length() > if self.measure.radius.is_some() { LEAST_SHIFT } else { FAST }
    }

    /// Whether it can be grazed and homed in on, which floors and walls cannot.
    pub fn is_a_target(&self) -> bool {
        self.measure.radius.is_some_and(|radius| self.object.group != Group::Statics || radius <= LARGEST_PROP)
    }

    fn read(&mut self, dimension: &dyn ProjectileDimension, was_just_read: bool) {
        let Some((frame, layer)) = dimension.place_of(self.object) else {
            self.layer = 0;
            self.middle = Vec3::NAN;
            return;
        };
        let middle = frame.transform_point3(self.measure.middle);
        let moved = if was_just_read { middle - self.middle } else { Vec3::ZERO };
        self.shift = if is_a_jump(moved, self.moved) { Vec3::ZERO } else { moved };
        self.moved = moved;
        self.middle = middle;
        self.layer = if self.measure.is_solid { layer } else { 0 };
    }
}

impl CollisionObjects {
    pub fn add(&mut self, object: CollisionObject) {
        self.0[object.group as usize].new_ones.push_back(object);
    }

    /// Call it in every tick. It also forgets those that have left the tree, a little faster than new ones come.
    pub fn admit_new_ones(&mut self, dimension: &dyn ProjectileDimension) {
        for list in &mut self.0 {
            let count = list.new_ones.len().min(NEW_ONES_PER_TICK);
            list.measure_some(dimension, (2 * count).min(list.all.len()));
            for object in list.new_ones.drain(..count) {
                if let Some(measure) = dimension.measure(object) {
                    let mut tracked =
                        Tracked { object, layer: 0, middle: Vec3::NAN, shift: Vec3::ZERO, moved: Vec3::ZERO, measure };
                    tracked.read(dimension, false);
                    list.all.insert(object.id, tracked);
                }
            }
        }
    }

    /// Brings the group up to this tick.
    pub fn read(&mut self, group: Group, dimension: &dyn ProjectileDimension, tick: u64) {
        let list = &mut self.0[group as usize];
        let last_read_in = std::mem::replace(&mut list.read_in, tick);
        if last_read_in == tick {
            return;
        }
        list.measure_some(dimension, MEASURES_PER_TICK.min(list.all.len()));
        if group != Group::Statics {
            for tracked in list.all.values_mut() {
                tracked.read(dimension, last_read_in + 1 == tick);
            }
        }
    }

    pub fn of(&self, group: Group) -> impl Iterator<Item = &Tracked> {
        self.0[group as usize].all.values()
    }

    pub fn get(&self, object: CollisionObject) -> Option<&Tracked> {
        self.0[object.group as usize].all.get(&object.id)
    }

    /// The server may hear of the shift a tick later, and that is no movement either.
    pub fn shift_origin(&mut self, offset: Vec3) {
        for list in &mut self.0 {
            list.read_in = 0;
            for tracked in list.all.values_mut() {
                tracked.middle += offset;
            }
        }
    }
}

impl List {
    fn measure_some(&mut self, dimension: &dyn ProjectileDimension, count: usize) {
        for _ in 0..count {
            self.cursor = (self.cursor + 1) % self.all.len().max(1);
            let Some((_, tracked)) = self.all.get_index_mut(self.cursor) else { return };
            let Some(measure) = dimension.measure(tracked.object) else {
                self.all.swap_remove_index(self.cursor);
                continue;
            };
            tracked.measure = measure;
            if tracked.object.group == Group::Statics {
                tracked.read(dimension, false);
            }
        }
    }
}
