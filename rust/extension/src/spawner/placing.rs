//! Finding a point for each of a source's requests, in the physics tick and under the budget.

use std::cell::{Cell, OnceCell};
use std::f32::consts::TAU;

use godot::classes::Path3D;
use godot::prelude::*;
use rand::RngExt;
use spawn_budget_core::spawner::{Blocker, DespawnRing, Destination, Keepout, RequestId, Sample, Scatter, SourceId};
use spawn_budget_core::{Place, Random};

use super::ground::{Footing, Ground};
use super::navmesh::Navmesh;
use super::{Origin, SpawnSource};
use crate::engine::{Stopwatch, ToCore, ToEngine, rotation_of, world_of};
use crate::pool::CostMeter;
use crate::runtime::{Runtime, in_tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum GroundMode {
    None,
    Raycast,
    Navmesh,
}

/// The part of a source's properties that decides where.
pub(super) struct Placement {
    pub scatter: Scatter,
    pub path: Option<Gd<Path3D>>,
    pub ground: GroundMode,
    pub trace_height: f32,
    pub navmesh_max_distance: f32,
    pub height_offset: f32,
    pub random_yaw: bool,
    pub clearance_radius: f32,
    pub min_viewer_distance: f32,
    pub avoid_view: bool,
}

#[derive(Default)]
pub struct Placer {
    pub ground_mask: Cell<u32>,
    pub max_attempts: Cell<usize>,
    /// What one attempt costs in each ground mode.
    meters: [CostMeter; 3],
    ground: OnceCell<Ground>,
    navmesh: Navmesh,
}

impl Runtime {
    pub fn place_waiting(&self) {
        let mut has_read_viewers = false;
        while self.spawning.enabled.get() {
            let (next, spawns_wait) = {
                let mut population = self.population.borrow_mut();
                (population.next_to_place(), population.next_to_spawn().is_some())
            };
            let Some(request) = next else { break };
            let source = self.population.borrow().get_request(request).and_then(|request| request.order.source);
            if !self
                .budget
                .borrow_mut()
                .admits_query(source.map_or(0.0, |source| self.predict_attempt(source)), spawns_wait)
            {
                break;
            }
            if !std::mem::replace(&mut has_read_viewers, true) {
                self.viewers.read(self);
            }
            self.charged(|| self.attempt_to_place(request));
        }
        self.announce_cancellations();
    }

    pub fn predict_attempt(&self, source: SourceId) -> f64 {
        self.source_node(source)
            .map_or(0.0, |node| self.spawning.placer.meters[node.bind().placement().ground as usize].predict())
    }

    /// Draws one point and tests it. Only in the physics tick.
    pub fn draw_point(
        &self,
        source: SourceId,
        ring: DespawnRing,
        random: &mut Random,
    ) -> Result<(Place, Transform3D), Blocker> {
        let node = self.source_node(source).as_ref().and_then(in_tree).ok_or(Blocker::NotInTree)?;
        let (placement, stopwatch) = (node.bind().placement(), Stopwatch::start());
        let frame = node.get_global_transform();
        let point = placement.sample(frame, random)?;
        let basis = if placement.random_yaw {
            Basis::from_axis_angle(Vector3::UP, random.random::<f32>() * TAU)
        } else {
            rotation_of(frame.basis)
        };
        let found = self.settle_point(&node, &placement, point, frame.origin.y).and_then(|origin| {
            let place = Place { world: world_of(node.upcast_ref()), position: origin.to_core() };
            self.check_keepout(source, &placement, ring, place)?;
            if placement.clearance_radius > 0.0
                && self.population.borrow().has_waiting_point_near(place, placement.clearance_radius)
            {
                return Err(Blocker::NoClearance);
            }
            Ok((place, Transform3D::new(basis, origin)))
        });
        if found != Err(Blocker::MapNotReady) {
            self.spawning.placer.meters[placement.ground as usize].record(stopwatch);
        }
        found
    }

    /// Whether a point that was drawn earlier still keeps away from the viewers.
    pub fn is_kept_out(&self, source: SourceId, ring: DespawnRing, place: Place) -> Result<(), Blocker> {
        let placement = self.source_node(source).ok_or(Blocker::NotInTree)?.bind().placement();
        self.check_keepout(source, &placement, ring, place)
    }

    /// Viewers move while a request waits. One whose point no longer holds is placed again.
    pub(super) fn point_still_holds(&self, request: RequestId) -> bool {
        let Some(order) = self.population.borrow().get_request(request).map(|request| request.order) else {
            return false;
        };
        let Some(source) = order.source else { return true };
        let holds = self.is_kept_out(source, order.ring, order.destination.place()).is_ok();
        if !holds {
            let mut population = self.population.borrow_mut();
            let around = population.source_place(source).unwrap_or(order.destination.place());
            population.direct(request, Destination::Around(around));
        }
        holds
    }

    fn attempt_to_place(&self, request: RequestId) {
        let Some((source, ring, mut random)) = self.drawing_of(request) else {
            self.population.borrow_mut().cancel(request);
            return;
        };
        let drawn = self.draw_point(source, ring, &mut random);
        let mut population = self.population.borrow_mut();
        let Some(data) = population.request_data_mut(request) else { return };
        let Origin::Source { random: kept, attempts, .. } = &mut data.origin else { return };
        (*kept, *attempts) = (random, *attempts + 1);
        match drawn {
            Ok((place, transform)) => {
                (*attempts, data.transform) = (0, transform);
                population.direct(request, Destination::At(place));
                population.clear_setback(source);
            }
            Err(blocker) if blocker.depends_on_the_point() && *attempts < self.spawning.placer.max_attempts.get() => {}
            Err(blocker) => population.give_up_placing(request, blocker),
        }
    }

    fn drawing_of(&self, request: RequestId) -> Option<(SourceId, DespawnRing, Random)> {
        let population = self.population.borrow();
        let request = population.get_request(request)?;
        let Origin::Source { random, .. } = &request.data.origin else { return None };
        Some((request.order.source?, request.order.ring, random.clone()))
    }

    fn check_keepout(
        &self,
        source: SourceId,
        placement: &Placement,
        ring: DespawnRing,
        place: Place,
    ) -> Result<(), Blocker> {
        let population = self.population.borrow();
        let Placement { min_viewer_distance, avoid_view, .. } = *placement;
        Keepout { min_viewer_distance, avoid_view, despawn_distance: population.despawn_distance(ring, Some(source)) }
            .check(place, &population.viewers)
    }

    /// Puts the point on the ground, and makes sure that no body is in the way.
    fn settle_point(
        &self,
        node: &Gd<SpawnSource>,
        placement: &Placement,
        point: Vector3,
        source_height: f32,
    ) -> Result<Vector3, Blocker> {
        let placer = &self.spawning.placer;
        let (world, ground) =
            (node.get_world_3d().ok_or(Blocker::NotInTree)?, placer.ground.get_or_init(Ground::default));
        // A path climbs and falls, so its own height is the better guide to the storey.
        let height = if matches!(placement.scatter, Scatter::Path { .. }) { point.y } else { source_height };
        let floor = || ground.floor_at(self, &world, point, height, placement.trace_height);
        let in_the_air = Footing { position: point, normal: Vector3::UP };
        let footing = match placement.ground {
            GroundMode::None => in_the_air,
            GroundMode::Navmesh if placer.navmesh.is_present(&world)? => {
                let near = floor().unwrap_or(in_the_air);
                Footing {
                    position: placer.navmesh.pull(&world, near.position, placement.navmesh_max_distance)?,
                    ..near
                }
            }
            GroundMode::Raycast | GroundMode::Navmesh => floor().ok_or(Blocker::NoGround)?,
        };
        if placement.clearance_radius > 0.0 && !ground.is_clear(self, &world, footing, placement.clearance_radius) {
            return Err(Blocker::NoClearance);
        }
        Some(footing.position + Vector3::UP * placement.height_offset)
            .filter(|origin| origin.is_finite())
            .ok_or(Blocker::NotFinite)
    }
}

impl Placement {
    pub fn sample(&self, source: Transform3D, random: &mut Random) -> Result<Vector3, Blocker> {
        let point = match self.scatter.sample(random) {
            Sample::Offset(offset) => source.origin + offset.to_engine(),
            Sample::Local(local) => source * local.to_engine(),
            Sample::OnPath { share, sideways } => self.beside_path(share, sideways).ok_or(Blocker::NoPath)?,
        };
        Some(point).filter(|point| point.is_finite()).ok_or(Blocker::NotFinite)
    }

    fn beside_path(&self, share: f32, sideways: f32) -> Option<Vector3> {
        const STEP: f32 = 0.05;
        let path = in_tree(self.path.as_ref()?)?;
        let curve = path.get_curve().filter(|curve| curve.get_baked_length() > 0.0)?;
        let (frame, offset) = (path.get_global_transform(), share * curve.get_baked_length());
        let at = |offset: f32| frame * curve.sample_baked_ex().offset(offset).done();
        let right =
            (at(offset + STEP) - at(offset - STEP)).cross(Vector3::UP).try_normalized().unwrap_or(Vector3::RIGHT);
        Some(at(offset) + right * sideways)
    }
}
