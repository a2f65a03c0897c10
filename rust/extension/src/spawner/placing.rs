//! Finding a point for each of a source's requests, in the physics tick and under the budget.

use std::cell::{Cell, OnceCell};
use std::f32::consts::TAU;

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use rand::RngExt;
use spawn_budget_core::spawner::{Blocker, DespawnRing, Destination, Keepout, RequestId, Sample, Scatter, SourceId};
use spawn_budget_core::{Place, Random};

use super::Spawner;
use super::requests::Origin;
use crate::engine::Stopwatch;
use crate::scheduler::CostMeter;
use crate::space::{Actors, DIMENSIONS, Ground, GroundMode, GroundRules, Pose, Spatial, ViewerReader};

/// The part of a source's properties that decides where.
pub struct Placement {
    pub scatter: Scatter,
    pub path: Option<Spatial>,
    pub ground: GroundRules,
    pub random_yaw: bool,
    pub min_viewer_distance: f32,
    pub avoid_view: bool,
}

#[derive(Default)]
pub struct Placer {
    pub ground_mask: Cell<u32>,
    pub max_attempts: Cell<usize>,
    /// What one attempt costs in each ground mode.
    meters: [CostMeter; 3],
    grounds: [OnceCell<Box<dyn Ground>>; DIMENSIONS.len()],
}

impl Spawner {
    pub fn place_waiting(&self) {
        let mut has_read_viewers = false;
        while self.enabled.get() {
            let (next, spawns_wait) = {
                let (mut population, budget) = (self.population.borrow_mut(), self.scheduler.budget.borrow());
                (population.next_to_place(&budget), population.next_to_spawn(&budget).is_some())
            };
            let Some(request) = next else { break };
            let source = self.population.borrow().get_request(request).and_then(|request| request.order.source);
            if !self
                .scheduler
                .budget
                .borrow_mut()
                .admits_early(source.map_or(0.0, |source| self.predict_attempt(source)), spawns_wait)
            {
                break;
            }
            if !std::mem::replace(&mut has_read_viewers, true) {
                self.read_viewers();
            }
            self.scheduler.charged(self.take_turn(request), || self.attempt_to_place(request));
        }
        self.announce_cancellations();
    }

    pub fn predict_attempt(&self, source: SourceId) -> f64 {
        self.placement_of(source)
            .map_or(0.0, |(placement, _)| self.placer.meters[placement.ground.mode as usize].predict())
    }

    fn placement_of(&self, source: SourceId) -> Result<(Placement, Spatial), Blocker> {
        let (link, spatial) = self.source(source).ok_or(Blocker::NotInTree)?;
        Ok((link.read(|it| it.placement()).ok_or(Blocker::NotInTree)?, spatial))
    }

    /// Draws one point and tests it. The last is what the point moves with. Only in the physics tick.
    pub fn draw_point(
        &self,
        source: SourceId,
        ring: DespawnRing,
        random: &mut Random,
    ) -> Result<(Place, Pose, Option<Spatial>), Blocker> {
        let ((placement, spatial), stopwatch) = (self.placement_of(source)?, Stopwatch::start());
        let ((frame, centre), dimension) =
            (spatial.frame().zip(spatial.place()).ok_or(Blocker::NotInTree)?, spatial.dimension());
        let (point, rules) = (placement.sample(frame, random)?, placement.ground);
        let yaw = placement.random_yaw.then(|| random.random::<f32>() * TAU);
        // A path climbs and falls, so its own height is the better guide to the storey.
        let height = if matches!(placement.scatter, Scatter::Path { .. }) { point.y } else { centre.position.y };
        let ground = self.placer.grounds[dimension.index()].get_or_init(|| dimension.new_ground());
        let found = ground.settle(spatial, point, height, rules, self.placer.ground_mask.get(), self).and_then(
            |(position, floor)| {
                let place = Place { position, ..centre };
                self.check_keepout(source, &placement, ring, place)?;
                if rules.clearance_radius > 0.0
                    && self.population.borrow().has_waiting_point_near(place, rules.clearance_radius)
                {
                    return Err(Blocker::NoClearance);
                }
                Ok((
                    place,
                    spatial.pose_at(position, yaw),
                    floor.or((rules.mode == GroundMode::None).then_some(spatial)),
                ))
            },
        );
        if !matches!(found, Err(Blocker::MapNotReady)) {
            self.placer.meters[rules.mode as usize].record(stopwatch);
        }
        found
    }

    /// Whether a point that was drawn earlier still keeps away from the viewers.
    pub fn is_kept_out(&self, source: SourceId, ring: DespawnRing, place: Place) -> Result<(), Blocker> {
        self.check_keepout(source, &self.placement_of(source)?.0, ring, place)
    }

    /// Viewers move while a request waits. One whose point no longer holds is placed again.
    pub(super) fn point_still_holds(&self, request: RequestId) -> bool {
        let Some(order) = self.population.borrow().get_request(request).map(|request| request.order) else {
            return false;
        };
        let Some(source) = order.source else { return true };
        let place = order.destination.place();
        let place = self.follow_deck(request, place.position).map_or(place, |position| Place { position, ..place });
        let holds = self.is_kept_out(source, order.ring, place).is_ok();
        if !holds {
            let mut population = self.population.borrow_mut();
            let around = population.source_place(source).unwrap_or(order.destination.place());
            population.direct(request, Destination::Around(around));
        }
        holds
    }

    /// Moves the request's point to where its floor has taken it, if that has moved.
    fn follow_deck(&self, request: RequestId, drawn_at: Vec3) -> Option<Vec3> {
        let mut population = self.population.borrow_mut();
        let data = population.request_data_mut(request)?;
        let Origin::Source { deck: Some((deck, point)), .. } = data.origin else { return None };
        let position =
            Some(deck.frame()?.transform_point3(point)).filter(|it| it.is_finite() && it.distance(drawn_at) > 0.01)?;
        data.pose = data.pose.map(|pose| pose.with_position(position));
        Some(position)
    }

    fn attempt_to_place(&self, request: RequestId) {
        let Some((source, ring, mut random)) = self.drawing_of(request) else {
            self.population.borrow_mut().cancel(request);
            return;
        };
        let drawn = self.draw_point(source, ring, &mut random);
        let mut population = self.population.borrow_mut();
        let Some(data) = population.request_data_mut(request) else { return };
        let Origin::Source { random: kept, attempts, deck, .. } = &mut data.origin else { return };
        (*kept, *attempts) = (random, *attempts + 1);
        match drawn {
            Ok((place, pose, floor)) => {
                *deck =
                    floor.and_then(|floor| Some((floor, floor.frame()?.inverse().transform_point3(place.position))));
                (*attempts, data.pose) = (0, Some(pose));
                population.direct(request, Destination::At(place));
                population.clear_setback(source);
            }
            Err(blocker) if blocker.depends_on_the_point() && *attempts < self.placer.max_attempts.get() => {}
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
}

impl Actors for Spawner {
    fn is_instance_or_viewer(&self, node: &Gd<Node>) -> bool {
        node.is_in_group(ViewerReader::group()) || self.lives.borrow().contains_key(&node.instance_id())
    }

    fn carries_a_viewer(&self, node: &Node) -> bool {
        self.viewers.is_carried_by(node)
    }
}

impl Placement {
    pub fn sample(&self, source: Affine3A, random: &mut Random) -> Result<Vec3, Blocker> {
        let point = match self.scatter.sample(random) {
            Sample::Offset(offset) => Vec3::from(source.translation) + offset,
            Sample::Local(local) => source.transform_point3(local),
            Sample::OnPath { share, sideways } => {
                self.path.and_then(|path| path.beside_path(share, sideways)).ok_or(Blocker::NoPath)?
            }
        };
        Some(point).filter(|point| point.is_finite()).ok_or(Blocker::NotFinite)
    }
}
