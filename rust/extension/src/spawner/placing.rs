//! Finding a point for each of a source's requests, in the physics tick and under the budget.

use std::cell::{Cell, OnceCell};
use std::f32::consts::TAU;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use rand::RngExt;
use rand::seq::IndexedRandom;
use spawn_budget_core::projectiles::Bounds;
use spawn_budget_core::spawner::{
    Blocker, DespawnRing, Destination, Keepout, Request, RequestId, Sample, Scatter, SourceId,
};
use spawn_budget_core::{Place, Random, Screen, WorldId};

use super::requests::{Deck, Origin, RequestData};
use super::{PointFilter, Spawner};
use crate::engine::{ScriptErrors, Stopwatch};
use crate::scheduler::CostMeter;
use crate::space::{Actors, DIMENSIONS, Ground, GroundMode, GroundRules, Pose, Spatial, Spot, ViewerReader};

/// The part of a source's properties that decides where.
pub struct Placement {
    pub scatter: Scatter,
    pub path: Option<Spatial>,
    pub ground: GroundRules,
    pub random_yaw: bool,
    pub min_viewer_distance: f32,
    pub avoid_view: bool,
    /// 0 is any.
    pub max_height_difference: f32,
    pub needs_a_path: bool,
    pub filter: Option<Rc<PointFilter>>,
    pub align_to_ground: f32,
    pub scales: [f32; 2],
}

/// The part of a level that comes and goes.
pub trait Floors {
    /// Whether every floor under a body with these bounds is there. Those that are not are sent for.
    fn has_floor_under(&self, world: WorldId, body: Bounds) -> bool;
}

#[derive(Default)]
pub struct Placer {
    pub floors: OnceCell<Rc<dyn Floors>>,
    pub ground_masks: [Cell<u32>; DIMENSIONS.len()],
    pub max_attempts: Cell<usize>,
    /// What one attempt costs in each ground mode.
    meters: [CostMeter; 3],
    script_errors: OnceCell<ScriptErrors>,
    grounds: [OnceCell<Box<dyn Ground>>; DIMENSIONS.len()],
}

pub struct Drawn {
    pub place: Place,
    pose: Pose,
    deck: Option<Deck>,
}

impl Placer {
    pub fn with_mask(ground_mask: u32) -> Self {
        Self { ground_masks: DIMENSIONS.map(|_| Cell::new(ground_mask)), ..Self::default() }
    }

    /// The rules that hold wherever the viewers are.
    pub fn settle(
        &self,
        placement: &Placement,
        source: Spatial,
        point: Vec3,
        actors: &dyn Actors,
    ) -> Result<Spot, Blocker> {
        let (up, mask) = (source.dimension().up(), self.ground_masks[source.dimension().index()].get());
        let (own_height, rules) = (source.position().ok_or(Blocker::NotInTree)?.dot(up), &placement.ground);
        // A path climbs and falls, so its own height is the better guide to the storey.
        let height = if matches!(placement.scatter, Scatter::Path { .. } | Scatter::ScreenEdge { .. }) {
            point.dot(up)
        } else {
            own_height
        };
        let spot = self.ground(source).settle(source, point, height, rules, mask, actors)?;
        let (difference, most) =
            ((spot.position.dot(up) - rules.height_offset - own_height).abs(), placement.max_height_difference);
        if most > 0.0 && difference > most { Err(Blocker::TooHighOrLow) } else { Ok(spot) }
    }

    /// Gives the height of the floor nearest a point. 2D has none to follow.
    pub fn floor_finder<'a>(
        &'a self,
        node: Spatial,
        reach: f32,
        actors: &'a dyn Actors,
    ) -> impl Fn(Vec3) -> Option<f32> {
        let mask = self.ground_masks[node.dimension().index()].get();
        let ground = (node.dimension().up() == Vec3::Y).then(|| self.ground(node));
        move |point| ground?.floor_near(node, point, reach, mask, actors)
    }

    fn ground(&self, source: Spatial) -> &dyn Ground {
        &**self.grounds[source.dimension().index()].get_or_init(|| source.dimension().new_ground())
    }
}

impl Spawner {
    pub fn place_waiting(&self) {
        let mut has_read_viewers = false;
        // A filter may ask for more, and the tick has to end even with no limit on time.
        let most = self.population.borrow().waiting().saturating_mul(self.placer.max_attempts.get());
        for _ in (0..most).take_while(|_| self.enabled.get()) {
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

    /// `None` in a 2D game that is seen from above.
    pub fn up_of(&self, source: SourceId) -> Option<Vec3> {
        let (placement, spatial) = self.placement_of(source).ok()?;
        (placement.ground.mode == GroundMode::Raycast || spatial.dimension().up() == Vec3::Y)
            .then(|| spatial.dimension().up())
    }

    fn placement_of(&self, source: SourceId) -> Result<(Placement, Spatial), Blocker> {
        let (link, spatial) = self.source(source).ok_or(Blocker::NotInTree)?;
        Ok((link.read(|it| it.placement()).ok_or(Blocker::NotInTree)?, spatial))
    }

    /// Draws one point and tests it. Only in the physics tick. Runs user code.
    pub fn draw_point(&self, source: SourceId, ring: DespawnRing, random: &mut Random) -> Result<Drawn, Blocker> {
        let ((placement, spatial), stopwatch) = (self.placement_of(source)?, Stopwatch::start());
        let (frame, centre) = spatial.frame().zip(spatial.place()).ok_or(Blocker::NotInTree)?;
        let screens =
            self.population.borrow().viewers.of(centre.world).map(|it| it.screens().to_vec()).unwrap_or_default();
        let (point, rules) = (placement.sample(frame, &screens, random)?, &placement.ground);
        let above = Bounds::between(point, point + spatial.dimension().up() * rules.trace_height).grown(1.0);
        if self.placer.floors.get().is_some_and(|floors| !floors.has_floor_under(centre.world, above)) {
            return Err(Blocker::NotStreamedIn);
        }
        let yaw = placement.random_yaw.then(|| random.random::<f32>() * TAU);
        let found =
            self.placer.settle(&placement, spatial, point, self).and_then(|Spot { position, normal, floor }| {
                let place = Place { position, ..centre };
                self.check_keepout(source, &placement, ring, place)?;
                if rules.clearance_radius > 0.0
                    && self.population.borrow().has_waiting_point_near(place, rules.clearance_radius)
                {
                    return Err(Blocker::NoClearance);
                }
                if placement.needs_a_path {
                    let viewer = self.population.borrow().viewers.nearest(place).ok_or(Blocker::NoViewer)?;
                    self.placer.ground(spatial).check_path(
                        spatial,
                        position - spatial.dimension().up() * rules.height_offset,
                        viewer,
                    )?;
                }
                let pose = placement.vary(spatial.pose_at(position, yaw), normal, random);
                pose.is_in_reach().then_some(()).ok_or(Blocker::NotFinite)?;
                let deck = floor.or((rules.mode == GroundMode::None).then_some(spatial)).and_then(|node| {
                    Some(Deck {
                        node,
                        point: node.frame()?.inverse().transform_point3(position),
                        is_a_floor: floor.is_some(),
                    })
                });
                placement.filter.iter().try_for_each(|filter| {
                    filter.check(spatial, pose, self.placer.script_errors.get_or_init(ScriptErrors::listen))
                })?;
                Ok(Drawn { place, pose, deck })
            });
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
        let read =
            |it: &Request<RequestData>| (it.order, it.data.telegraph.as_ref().is_some_and(|it| !it.is_to_come()));
        let Some((order, is_promised)) = self.population.borrow().get_request(request).map(read) else {
            return false;
        };
        let Some(source) = order.source.filter(|_| !self.is_a_return(request)) else { return true };
        let place = order.destination.place();
        let place = self.follow_deck(request, place.position).map_or(place, |position| Place { position, ..place });
        let holds = is_promised || self.is_kept_out(source, order.ring, place).is_ok();
        if !holds {
            let mut population = self.population.borrow_mut();
            let around = population.source_place(source).unwrap_or(order.destination.place());
            population.direct(request, Destination::Around(around));
        }
        holds
    }

    /// Moves the request's point to where its floor has taken it, if that has moved.
    pub(super) fn follow_deck(&self, request: RequestId, drawn_at: Vec3) -> Option<Vec3> {
        let mut population = self.population.borrow_mut();
        let data = population.request_data_mut(request)?;
        let Origin::Source { deck: Some(Deck { node: deck, point, .. }), .. } = data.origin else { return None };
        let position = Some(deck.frame()?.transform_point3(point)).filter(|it| {
            it.is_finite() && it.distance(data.pose.map_or(drawn_at, Pose::position)).max(it.distance(drawn_at)) > 0.01
        })?;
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
            Ok(Drawn { place, pose, deck: found }) => {
                (*attempts, *deck, data.pose) = (0, found, Some(pose));
                let is_due = data.herd.is_some() && data.telegraph.is_none();
                population.direct(request, Destination::At(place));
                population.clear_setback(source);
                drop(population);
                is_due.then(|| self.add_member(request));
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
        if matches!(placement.scatter, Scatter::ScreenEdge { .. }) && population.viewers.sees(place, 0.0) {
            return Err(Blocker::InView);
        }
        Keepout {
            min_viewer_distance,
            avoid_view,
            despawn_distance: population.despawn_distance(ring, Some(source), place.world),
        }
        .check(place, &population.viewers)
    }
}

impl Actors for Spawner {
    fn is_instance_or_viewer(&self, node: &Gd<Node>) -> bool {
        node.is_in_group(ViewerReader::group())
            || self.lives.borrow().get(&node.instance_id()).is_some_and(|it| !it.is_scenery())
    }

    fn carries_a_viewer(&self, node: &Node) -> bool {
        self.viewers.is_carried_by(node)
    }
}

impl Placement {
    /// A default draws nothing, so a seed gives the points that it always gave.
    fn vary(&self, pose: Pose, normal: Vec3, random: &mut Random) -> Pose {
        const LEAST_SCALE: f32 = 0.001;
        let pose = if self.align_to_ground > 0.0 { pose.tilted(normal, self.align_to_ground.min(1.0)) } else { pose };
        let [least, most] = self.scales;
        if self.scales == [1.0; 2] {
            pose
        } else {
            pose.scaled(Vec3::splat((least + random.random::<f32>() * (most - least)).max(LEAST_SCALE)))
        }
    }

    pub fn sample(&self, source: Affine3A, screens: &[Screen], random: &mut Random) -> Result<Vec3, Blocker> {
        let point = match self.scatter.sample(random) {
            Sample::Offset(offset) => Vec3::from(source.translation) + offset,
            Sample::OffScreen { margin } => {
                screens.choose(random).ok_or(Blocker::NoViewer)?.point_outside(margin, random)
            }
            Sample::Local(local) => source.transform_point3(local),
            Sample::OnPath { share, sideways } => {
                self.path.and_then(|path| path.beside_path(share, sideways)).ok_or(Blocker::NoPath)?
            }
        };
        Some(point).filter(|point| point.is_finite()).ok_or(Blocker::NotFinite)
    }
}
