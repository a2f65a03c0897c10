//! Finding a point for each of a source's requests, in the physics tick and under the budget.

use std::f32::consts::TAU;

use glam::Vec3;
use godot::prelude::*;
use rand::RngExt;
use spawn_budget_core::lives::DespawnRing;
use spawn_budget_core::requests::{Destination, RequestId};
use spawn_budget_core::sources::{Blocker, Keepout, Scatter, SourceId};
use spawn_budget_core::{Bounds, Place, Random};

use super::Sources;
use super::placement::Placement;
use crate::engine::{ScriptErrors, Stopwatch};
use crate::lives::{MemberHost, PointAnchor};
use crate::space::{Actors, GroundMode, Pose, Spatial, Spot, ViewerReader};

/// A point that has passed every rule.
pub struct Drawn {
    pub place: Place,
    pose: Pose,
    anchor: Option<PointAnchor>,
}

impl Sources {
    pub fn place_waiting(&self) {
        let scheduler = &self.lives.scheduler;
        // A filter may ask for more, and the tick has to end even with no limit on time.
        let most = self.population.borrow().waiting().saturating_mul(self.placer.max_attempts.get());
        for attempt in 0..most {
            if !self.lives.is_enabled.get() {
                break;
            }
            let mut population = self.population.borrow_mut();
            let next = population.next_to_place(&scheduler.budget.borrow());
            let spawns_wait = population.next_to_spawn(&scheduler.budget.borrow()).is_some();
            let Some(request) = next else { break };
            let source = population.get_request(request).and_then(|request| request.order.source);
            drop(population);
            let cost = source.map_or(0.0, |source| self.predict_attempt(source));
            if !scheduler.budget.borrow_mut().admits_early(cost, spawns_wait) {
                break;
            }
            if attempt == 0 {
                self.read_viewers();
            }
            scheduler.charged(self.requests.take_turn(request), || self.attempt_to_place(request));
        }
        self.requests.announce_cancellations();
    }

    /// What one call of [`Self::draw_point`] is likely to cost, in milliseconds.
    pub fn predict_attempt(&self, source: SourceId) -> f64 {
        self.placement_of(source).map_or(0.0, |(placement, _)| self.placer.meter(placement.ground.mode).predict())
    }

    /// `None` in a 2D game that is seen from above.
    pub fn up_of(&self, source: SourceId) -> Option<Vec3> {
        let (placement, spatial) = self.placement_of(source).ok()?;
        let up = spatial.dimension().up();
        (placement.ground.mode == GroundMode::Raycast || up == Vec3::Y).then_some(up)
    }

    /// Draws one point and tests it. One for a member needs a way to the targets of its `crowd`. Only in the physics
    /// tick. Runs user code.
    pub fn draw_point(
        &self,
        source: SourceId,
        ring: DespawnRing,
        crowd: Option<&dyn MemberHost>,
        random: &mut Random,
    ) -> Result<Drawn, Blocker> {
        let (placement, spatial) = self.placement_of(source)?;
        let stopwatch = Stopwatch::start();
        let (frame, centre) = spatial.frame().zip(spatial.place()).ok_or(Blocker::NotInTree)?;
        let screens =
            self.population.borrow().viewers.of(centre.world).map(|it| it.screens().to_vec()).unwrap_or_default();
        let point = placement.sample(frame, &screens, random)?;
        let top = point + spatial.dimension().up() * placement.ground.trace_height;
        if !self.placer.has_floor_under(centre.world, Bounds::between(point, top).grown(1.0)) {
            return Err(Blocker::NotStreamedIn);
        }
        let yaw = placement.random_yaw.then(|| random.random::<f32>() * TAU);
        let drawn = self.placer.settle(&placement, spatial, point, self).and_then(|spot| {
            let place = Place { position: spot.position, ..centre };
            self.check_keepout(source, &placement, ring, place)?;
            self.check_room_and_path(&placement, crowd, spatial, place)?;
            let pose = placement.vary(spatial.pose_at(spot.position, yaw), spot.normal, random);
            if !pose.is_in_reach() {
                return Err(Blocker::NotFinite);
            }
            let anchor = anchor_of(&spot, placement.ground.mode, spatial);
            if let Some(filter) = &placement.filter {
                filter.check(spatial, pose, self.placer.script_errors.get_or_init(ScriptErrors::listen))?;
            }
            Ok(Drawn { place, pose, anchor })
        });
        if !matches!(drawn, Err(Blocker::MapNotReady)) {
            self.placer.meter(placement.ground.mode).record(stopwatch);
        }
        drawn
    }

    /// Whether a point that was drawn earlier still keeps away from the viewers.
    pub fn keeps_away_from_viewers(&self, source: SourceId, ring: DespawnRing, place: Place) -> bool {
        self.placement_of(source).and_then(|(placement, _)| self.check_keepout(source, &placement, ring, place)).is_ok()
    }

    /// Viewers and floors move while a request waits. One whose point no longer holds is placed again.
    pub fn point_still_holds(&self, request: RequestId) -> bool {
        let mut population = self.population.borrow_mut();
        let Some(order) = population.get_request(request).map(|it| it.order) else { return false };
        let Some(data) = population.request_data_mut(request) else { return false };
        let Some(source) = order.source else { return true };
        if data.options.returning.as_ref().is_some_and(|returning| returning.pose.is_some()) {
            return true;
        }
        let drawn_at = order.destination.place();
        let position = data.follow_anchor(drawn_at.position).unwrap_or(drawn_at.position);
        let is_promised = data.telegraph.as_ref().is_some_and(|telegraph| telegraph.is_announced);
        drop(population);
        if is_promised || self.keeps_away_from_viewers(source, order.ring, Place { position, ..drawn_at }) {
            return true;
        }
        let mut population = self.population.borrow_mut();
        let around = population.source_place(source).unwrap_or(drawn_at);
        population.direct(request, Destination::Around(around));
        false
    }

    fn placement_of(&self, source: SourceId) -> Result<(Placement, Spatial), Blocker> {
        let (link, spatial) = self.find(source).ok_or(Blocker::NotInTree)?;
        Ok((link.read(|it| it.placement()).ok_or(Blocker::NotInTree)?, spatial))
    }

    fn attempt_to_place(&self, request: RequestId) {
        let read = self.population.borrow().get_request(request).and_then(|request| {
            let random = request.data.placing.as_ref()?.random.clone();
            Some((request.order.source?, request.order.ring, request.data.options.crowd.clone(), random))
        });
        let Some((source, ring, crowd, mut random)) = read else {
            self.population.borrow_mut().cancel(request);
            return;
        };
        let drawn = self.draw_point(source, ring, crowd.as_deref(), &mut random);
        let mut population = self.population.borrow_mut();
        let Some(data) = population.request_data_mut(request) else { return };
        let Some(placing) = &mut data.placing else { return };
        placing.random = random;
        placing.attempts += 1;
        match drawn {
            Ok(Drawn { place, pose, anchor }) => {
                placing.attempts = 0;
                placing.anchor = anchor;
                data.pose = Some(pose);
                // A member costs too little to wait for a turn of the budget.
                let is_due = data.options.crowd.is_some() && data.telegraph.is_none();
                population.direct(request, Destination::At(place));
                population.clear_setback(source);
                drop(population);
                if is_due {
                    self.spawning.spawn_waiting(request);
                }
            }
            Err(blocker) if blocker.depends_on_the_point() && placing.attempts < self.placer.max_attempts.get() => {}
            Err(blocker) => population.give_up_placing(request, blocker),
        }
    }

    fn check_keepout(
        &self,
        source: SourceId,
        placement: &Placement,
        ring: DespawnRing,
        place: Place,
    ) -> Result<(), Blocker> {
        let population = self.population.borrow();
        if matches!(placement.scatter, Scatter::ScreenEdge { .. }) && population.viewers.sees(place, 0.0) {
            return Err(Blocker::InView);
        }
        let keepout = Keepout {
            min_viewer_distance: placement.min_viewer_distance,
            avoid_view: placement.avoid_view,
            despawn_distance: population.despawn_distance(ring, Some(source), place.world),
        };
        keepout.check(place, &population.viewers)
    }

    /// Whether the point is clear of those that wait, and has the paths that it needs: to a viewer, or to its crowd's
    /// targets.
    fn check_room_and_path(
        &self,
        placement: &Placement,
        crowd: Option<&dyn MemberHost>,
        source: Spatial,
        place: Place,
    ) -> Result<(), Blocker> {
        let rules = &placement.ground;
        if rules.clearance_radius > 0.0
            && self.population.borrow().has_waiting_point_near(place, rules.clearance_radius)
        {
            return Err(Blocker::NoClearance);
        }
        let on_the_ground = place.position - source.dimension().up() * rules.height_offset;
        if let Some(crowd) = crowd {
            crowd.check_way_from(if source.dimension().up() == Vec3::Y { on_the_ground } else { place.position })?;
        }
        if !placement.needs_a_path {
            return Ok(());
        }
        let viewer = self.population.borrow().viewers.nearest(place).ok_or(Blocker::NoViewer)?;
        self.placer.ground(source).check_path(source, on_the_ground, viewer)
    }
}

impl Actors for Sources {
    fn is_instance_or_viewer(&self, node: &Gd<Node>) -> bool {
        node.is_in_group(ViewerReader::group()) || self.lives.is_actor(node.instance_id())
    }

    fn carries_a_viewer(&self, node: &Node) -> bool {
        self.viewers.is_carried_by(node)
    }
}

fn anchor_of(spot: &Spot, mode: GroundMode, source: Spatial) -> Option<PointAnchor> {
    let node = spot.floor.or((mode == GroundMode::None).then_some(source))?;
    let point = node.frame()?.inverse().transform_point3(spot.position);
    Some(PointAnchor { node, point, is_a_floor: spot.floor.is_some() })
}
