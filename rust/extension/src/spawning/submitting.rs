//! Requests for a given place: checking them, and then queueing them or spawning them at once.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::lives::DespawnRing;
use spawn_budget_core::requests::{Destination, Order, Refusal, RequestId};
use spawn_budget_core::{GroupId, Place, Unit};

use super::Spawning;
use super::spawn::Spawn;
use crate::engine::{NodeRef, Stopwatch, in_tree, messages, scoped};
use crate::lives::{Admission, RequestData, SpawnOptions};
use crate::space::{Pose, RootKind};

/// A scene that spawns itself from its own `_ready` stops here.
const DEEPEST_IMMEDIATE_SPAWN: u32 = 8;

impl Spawning {
    /// `options` is an error where the request's object cannot be used. False when it is refused.
    pub fn enqueue(&self, options: Result<SpawnOptions, &str>) -> bool {
        let stopwatch = Stopwatch::start();
        let Some((order, data)) = self.prepare(options) else { return false };
        let scene = data.scene.clone();
        let accepted = self.requests.add(order, data);
        // The frame in which a game asks by the thousand is long enough without spawning as well.
        self.scheduler.budget.borrow_mut().reserve(stopwatch.milliseconds());
        if let Err(refusal) = accepted {
            self.requests.signal_refusal(Some(&scene.packed), refusal);
        }
        accepted.is_ok()
    }

    /// For a feature that observes the request and ends the life itself, so it has no ring. Without a parent in the
    /// options, it gets the one that a source at `cause` would have. It queues as if it were at `queued_at`.
    ///
    /// Where there is no room it is not counted as refused. Runs no user code.
    pub fn enqueue_observed(&self, options: SpawnOptions, cause: &Gd<Node>, queued_at: Vec3) -> Option<RequestId> {
        let has_room = self.population.borrow().room_in_queue(options.essential, options.group.id).is_ok();
        if !has_room || !options.pose.is_in_reach() {
            return None;
        }
        let parent = self.parents.find(options.pose.kind(), options.parent, Some(cause))?.node()?;
        let options = SpawnOptions { parent: (&parent).into(), despawn_distance: 0.0, ..options };
        let (mut order, data) = self.prepare(Ok(options))?;
        order.destination = Destination::At(Place { position: queued_at, ..order.destination.place() });
        self.requests.add(order, data).ok()
    }

    pub fn spawn_immediately(&self, options: Result<SpawnOptions, &str>) -> Option<Gd<Node>> {
        let (order, data) = self.prepare(options)?;
        let spawn = Spawn::of(Admission::Immediate(order), &data)?;
        let room = self.population.borrow().room_for_instance(order.essential, order.group);
        let outcome = room.and_then(|_| self.check_depth(&data)).and_then(|()| {
            let _depth = scoped(&self.depth, self.depth.get() + 1);
            self.scheduler.charged(data.payer(), || self.spawn(spawn))
        });
        match outcome {
            Ok(root) => root,
            Err(refusal) => {
                self.requests.refuse(Some(&data.scene.packed), refusal);
                None
            }
        }
    }

    /// For an effect that may be left out. The first of a frame is granted. Nothing is counted as refused.
    pub fn spawn_if_affordable(&self, packed: &Gd<PackedScene>, pose: Pose, cause: &Gd<Node>) -> Option<InstanceId> {
        let parent = self.parents.find(pose.kind(), NodeRef::default(), Some(&in_tree(cause)?))?;
        let cost = self.predict_spawn(&self.pool.scene(packed), &parent);
        let has_time = self.scheduler.budget.borrow().spent() == 0.0 || self.scheduler.budget.borrow().fits(cost);
        let has_room = self.population.borrow().room_for_instance(false, GroupId::default()).is_ok();
        if !has_time || !has_room {
            return None;
        }
        let options = SpawnOptions { parent: parent.node().into(), ..SpawnOptions::plain(Some(packed.clone()), pose) };
        Some(self.spawn_immediately(Ok(options))?.instance_id())
    }

    /// Distances are held at a fixed scale, so the game's own enters through the weight.
    pub fn rank_weight(&self, kind: RootKind, weight: f32) -> f32 {
        if kind.unit() == Unit::Pixels {
            weight * self.pixels_per_metre.get() / Unit::Pixels.per_metre()
        } else {
            weight
        }
    }

    /// Refuses what could never be spawned.
    fn prepare(&self, options: Result<SpawnOptions, &str>) -> Option<(Order, RequestData)> {
        let options = match options {
            Ok(options) => options,
            Err(problem) => return self.refuse_as_invalid(None, problem),
        };
        let Some(packed) = &options.scene else {
            return self.refuse_as_invalid(None, "its scene is null. Pass a PackedScene");
        };
        if !options.pose.is_in_reach() {
            let problem = "its transform holds NaN or infinity, or a number past 10^18. Pass a finite one";
            return self.refuse_as_invalid(Some(packed), problem);
        }
        let Some(parent) = self.parents.find(options.pose.kind(), options.parent, None) else {
            self.requests.refuse(Some(packed), Refusal::NoParent);
            return None;
        };
        let scene = self.pool.scene(packed);
        let weight = checked_weight(options.weight, || format!("A request for \"{}\"", scene.label()));
        let ring_metres = options.despawn_distance as f32 / parent.kind.unit().per_metre();
        let order = Order {
            destination: Destination::At(Place { world: parent.world, position: options.pose.position() }),
            weight: self.rank_weight(parent.kind, weight),
            essential: options.essential,
            ring: DespawnRing::from_distance(ring_metres, options.essential && !options.is_incidental),
            source: None,
            entry: None,
            is_member: false,
            group: options.group.id,
        };
        let pose = Some(options.pose);
        Some((order, RequestData { options: Rc::new(options), scene, parent, pose, placing: None, telegraph: None }))
    }

    /// Always `None`.
    fn refuse_as_invalid<T>(&self, scene: Option<&Gd<PackedScene>>, problem: &str) -> Option<T> {
        let subject =
            scene.map_or("A spawn".into(), |scene| format!("A spawn of \"{}\"", messages::scene_label(scene)));
        messages::error(format!("{subject} is refused: {problem}."));
        self.requests.refuse(scene, Refusal::Invalid);
        None
    }

    fn check_depth(&self, data: &RequestData) -> Result<(), Refusal> {
        let depth = self.depth.get();
        if depth < DEEPEST_IMMEDIATE_SPAWN {
            return Ok(());
        }
        messages::error(format!(
            "Scene \"{}\" is refused: immediate spawns are nested {depth} deep, as when a scene spawns itself in \
             _ready. Use request_spawn there.",
            data.scene.label()
        ));
        Err(Refusal::TooDeep)
    }
}

/// A weight that is not above 0 loses nothing: it is served after all others.
pub fn checked_weight(weight: f64, subject: impl FnOnce() -> String) -> f32 {
    if weight > 0.0 {
        return weight as f32;
    }
    messages::warn(format!(
        "{} has a weight that is not above 0, so it is spawned last. Use a weight above 0.",
        subject()
    ));
    0.0
}
