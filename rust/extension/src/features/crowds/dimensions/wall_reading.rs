//! Copying a world's static and animatable bodies for its crowds.
//!
//! The engine tells of no change, so each round searches for new bodies and reads the known ones again. They are read
//! from the physics server, which has tiles, GridMaps and CSG as well.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use godot::classes::{
    CharacterBody2D, CharacterBody3D, CollisionObject2D, CollisionObject3D, PhysicsDirectBodyState2D,
    PhysicsDirectBodyState3D, PhysicsDirectSpaceState2D, PhysicsDirectSpaceState3D, PhysicsServer2D, PhysicsServer3D,
    physics_server_2d, physics_server_3d,
};
use godot::prelude::*;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHasher};
use spawn_budget_core::Bounds;
use spawn_budget_core::crowds::{Part, Solid};
use spawn_budget_paired::paired;

use super::body_search::{BodySearch2D, BodySearch3D, CORNERS, RESULTS_PER_QUERY, box_at_corner};
use super::geometries::{Geometries2D, Geometries3D};
use super::shape_reading::{Switches, switches_of_2d, switches_of_3d};
use crate::engine::NodeRef;
use crate::engine::direct::{self, body_state_2d, body_state_3d, physics_2d, physics_3d};
use crate::features::crowds::readers::{Reading, WallReader, share_of};
use crate::space::{affine_2d, affine_3d, world_2d, world_3d};

/// A body that is this far from every tile is forgotten.
const FORGETTING_DISTANCE: f32 = 200.0;
const ROUNDS_PER_FORGETTING: usize = 64;

#[paired]
/// What `body_get_direct_state` gave.
struct BodyState3D(InstanceId);

#[paired]
impl direct::Handle<PhysicsDirectBodyState3D> for BodyState3D {
    fn object(&self) -> Option<InstanceId> {
        Some(self.0)
    }
}

#[paired]
struct Known3D {
    node: Option<InstanceId>,
    /// For one that is a node of its own, and no part of a grid or of CSG.
    collider: NodeRef<CollisionObject3D>,
    /// It is a character, or stands in for a member.
    is_actor: bool,
    is_in_the_space: bool,
    /// `None` while it is no wall.
    wall: Option<Wall3D>,
}

#[paired]
#[derive(Clone, Copy)]
struct Wall3D {
    /// A hash of its layers and its shapes.
    signature: u64,
    frame: Transform3D,
}

#[paired]
pub(super) struct Walls3D {
    server: Gd<PhysicsServer3D>,
    space: Rid,
    mask: u32,
    search: BodySearch3D,
    geometries: Geometries3D,
    /// Every body that a search has found, wall or not. One that has left the space stays while searches exclude it,
    /// because only then is its return noticed.
    known: IndexMap<Rid, Known3D, FxBuildHasher>,
    /// The walls that are looked at in every tick: animatable ones, and those that have moved.
    restless: Vec<Rid>,
    /// How often a search has found a known body since the list of those to exclude was made.
    repeats: usize,
    areas: Vec<Bounds>,
    ticks: usize,
}

#[paired]
impl Default for Walls3D {
    fn default() -> Self {
        Self {
            server: PhysicsServer3D::singleton(),
            space: Rid::Invalid,
            mask: 0,
            search: BodySearch3D::default(),
            geometries: Geometries3D::default(),
            known: IndexMap::default(),
            restless: Vec::new(),
            repeats: 0,
            areas: Vec::new(),
            ticks: 0,
        }
    }
}

#[paired]
impl WallReader for Walls3D {
    fn watch(&mut self, reading: &Reading, ticks_per_round: usize) {
        let round = self.ticks / ticks_per_round;
        if self.ticks.is_multiple_of(ticks_per_round) {
            self.geometries.begin_round();
            self.areas = reading.simulation.borrow_mut().level.areas_to_watch();
            if round.is_multiple_of(ROUNDS_PER_FORGETTING) {
                self.forget_the_far(reading);
            }
        }
        for index in share_of(self.known.len(), self.ticks, ticks_per_round) {
            self.read_body(reading, index);
        }
        let mut restless = std::mem::take(&mut self.restless);
        restless.retain(|rid| self.follow(reading, *rid));
        self.restless = restless;
        let share: Vec<_> = share_of(self.areas.len(), self.ticks, ticks_per_round).map(|it| self.areas[it]).collect();
        self.ticks += 1;
        if let Some(mut space) = self.open_space(reading, !share.is_empty()) {
            for area in share {
                self.search(reading, &mut space, area);
                if IS_3D {
                    self.search(reading, &mut space, box_at_corner(area, round % CORNERS));
                }
            }
        }
    }

    fn fetch_tiles(&mut self, reading: &Reading) {
        let areas = reading.simulation.borrow_mut().level.plan_tiles();
        if let Some(mut space) = self.open_space(reading, !areas.is_empty()) {
            for area in areas {
                self.search(reading, &mut space, area);
                if IS_3D {
                    for corner in 0..CORNERS {
                        self.search(reading, &mut space, box_at_corner(area, corner));
                    }
                }
            }
        }
        reading.simulation.borrow_mut().level.cut_tiles();
    }

    fn collider_of(&self, solid: u64) -> Option<InstanceId> {
        self.known.get(&Rid::new(solid))?.node
    }
}

#[paired]
impl Walls3D {
    /// `None` if there is nothing to ask. When the crowds have come to heed other layers, it searches everywhere.
    fn open_space(&mut self, reading: &Reading, is_needed: bool) -> Option<Gd<PhysicsDirectSpaceState3D>> {
        let has_new_layers = reading.mask & !self.mask != 0;
        if reading.mask == 0 || !(is_needed || has_new_layers) {
            return None;
        }
        let world = world_3d(reading.node)?;
        let mut space = world.get_direct_space_state()?;
        self.space = world.get_space();
        self.mask = reading.mask;
        self.search.set_mask(reading.mask);
        if has_new_layers {
            let areas = reading.simulation.borrow_mut().level.areas_to_watch();
            for area in areas {
                self.search(reading, &mut space, area);
            }
        }
        Some(space)
    }

    /// Asks again, without those found, until the results are not full.
    fn search(&mut self, reading: &Reading, space: &mut Gd<PhysicsDirectSpaceState3D>, area: Bounds) {
        let mut was_just_excluded = false;
        loop {
            let found = self.search.find(space, area);
            let count_before = self.known.len();
            let mut has_a_large_one = false;
            for &(rid, node) in &found {
                if self.known.contains_key(&rid) {
                    self.repeats += 1;
                } else {
                    self.known.insert(rid, Known3D::of(rid, node, reading));
                    has_a_large_one |= self.read_body(reading, self.known.len() - 1);
                }
            }
            let is_full = found.len() >= RESULTS_PER_QUERY && !(was_just_excluded && self.known.len() == count_before);
            // Making the list costs as much as finding a tenth of its bodies again.
            if is_full || has_a_large_one || self.repeats * 10 > self.known.len() {
                self.exclude_the_known();
                was_just_excluded = true;
            }
            if !is_full {
                return;
            }
        }
    }

    fn exclude_the_known(&mut self) {
        self.known.retain(|_, known| known.is_in_the_space);
        self.search.exclude(self.known.keys().copied());
        self.repeats = 0;
    }

    fn forget_the_far(&mut self, reading: &Reading) {
        let near = self.areas.iter().copied().fold(Bounds::EMPTY, Bounds::with).grown(FORGETTING_DISTANCE);
        let level = &mut reading.simulation.borrow_mut().level;
        for (rid, known) in &mut self.known {
            if self.areas.is_empty() || level.bounds_of(rid.to_u64()).is_some_and(|bounds| !bounds.touches(&near)) {
                level.remove_solid(rid.to_u64());
                known.is_in_the_space = false;
            }
        }
        if self.known.values().any(|known| !known.is_in_the_space) {
            self.exclude_the_known();
        }
    }

    /// `None` for a body that has been freed or has left. This is the one call that takes a stale RID with no error.
    fn frame_of(&self, rid: Rid) -> Option<Transform3D> {
        let state = BodyState3D(physics_3d::body_get_direct_state(&self.server, rid)?);
        Some(body_state_3d::get_transform(&state))
    }

    /// False once it is no wall.
    fn follow(&mut self, reading: &Reading, rid: Rid) -> bool {
        let frame = self.frame_of(rid);
        let Some((index, _, Known3D { wall: Some(wall), .. })) = self.known.get_full_mut(&rid) else { return false };
        let Some(frame) = frame else {
            self.read_body(reading, index);
            return false;
        };
        if std::mem::replace(&mut wall.frame, frame) != frame {
            reading.simulation.borrow_mut().level.move_solid(rid.to_u64(), affine_3d(frame));
        }
        true
    }

    /// True if it has been read anew and has a mesh or a height map, which are costly for a search to find again.
    fn read_body(&mut self, reading: &Reading, index: usize) -> bool {
        use physics_server_3d::BodyMode;
        let Some((&rid, _)) = self.known.get_index(index) else { return false };
        let frame = self.frame_of(rid).filter(|_| physics_3d::body_get_space(&self.server, rid) == self.space);
        let Self { server, geometries, restless, .. } = self;
        let known = &mut self.known[index];
        known.is_in_the_space = frame.is_some();
        let mode = if frame.is_some() && !known.is_actor { physics_3d::body_get_mode(server, rid) } else { -1 };
        let is_animatable = mode == i64::from(BodyMode::KINEMATIC.ord());
        let Some(frame) = frame.filter(|_| is_animatable || mode == i64::from(BodyMode::STATIC.ord())) else {
            if known.wall.take().is_some() {
                reading.simulation.borrow_mut().level.remove_solid(rid.to_u64());
            }
            return false;
        };

        let layers = physics_3d::body_get_collision_layer(server, rid) as u32;
        let mut hasher = FxHasher::default();
        layers.hash(&mut hasher);
        known.visit_parts(server, geometries, rid, |part, _| {
            (Arc::as_ptr(&part.geometry), part.frame.to_cols_array().map(f32::to_bits), part.is_one_way)
                .hash(&mut hasher);
        });
        let wall = Wall3D { signature: hasher.finish(), frame };
        let before = known.wall.replace(wall);
        let has_moved = before.is_some_and(|before| before.frame != frame);
        if (has_moved || (is_animatable && before.is_none())) && !restless.contains(&rid) {
            restless.push(rid);
        }
        if before.is_some_and(|before| before.signature == wall.signature) {
            if has_moved {
                reading.simulation.borrow_mut().level.move_solid(rid.to_u64(), affine_3d(frame));
            }
            return false;
        }

        let mut solid = Solid { frame: affine_3d(frame), layers: layers.into(), ..Solid::default() };
        let mut has_a_large_part = false;
        known.visit_parts(server, geometries, rid, |part, is_large| {
            solid.parts.push(part);
            has_a_large_part |= is_large;
        });
        if let Some(node) = known.node.and_then(direct::from_id::<Node>) {
            solid.owners.extend(direct::lineage_ids(&node).map(|id| id.to_i64() as u64));
        }
        reading.simulation.borrow_mut().level.set_solid(rid.to_u64(), solid);
        has_a_large_part
    }
}

#[paired]
impl Known3D {
    fn of(rid: Rid, node: Option<InstanceId>, reading: &Reading) -> Self {
        let object = node.and_then(direct::from_id::<Node>);
        let is_actor = object.as_ref().is_some_and(|node| {
            node.is_dynamic_class_of::<CharacterBody3D>() || direct::lineage_ids(node).any(reading.is_stand_in)
        });
        let collider = object.and_then(|it| it.try_cast::<CollisionObject3D>().ok()).filter(|it| it.get_rid() == rid);
        Self { node, collider: collider.into(), is_actor, is_in_the_space: true, wall: None }
    }

    /// Each that is on, and whether it is a large one.
    fn visit_parts(
        &self,
        server: &Gd<PhysicsServer3D>,
        geometries: &mut Geometries3D,
        rid: Rid,
        mut visit: impl FnMut(Part, bool),
    ) {
        for index in 0..physics_3d::body_get_shape_count(server, rid) {
            let switches =
                if self.collider.was_set() { switches_of_3d(&self.collider, index) } else { Switches::default() };
            if switches.is_disabled {
                continue;
            }
            let shape = geometries.get(server, physics_3d::body_get_shape(server, rid, index), self.node);
            if let Some((geometry, offset)) = &shape.geometry {
                let frame = affine_3d(physics_3d::body_get_shape_transform(server, rid, index)) * *offset;
                visit(Part { geometry: geometry.clone(), frame, is_one_way: switches.is_one_way }, shape.is_large());
            }
        }
    }
}
