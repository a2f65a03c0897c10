//! Direct requests: checking, accepting, refusing and cancelling them.

use godot::classes::Engine;
use godot::prelude::*;
use spawn_budget_core::Place;
use spawn_budget_core::spawner::{DespawnRing, Destination, Order, Refusal, RequestId};

use super::request::{DEFAULT_RING, Progress};
use super::spawning::Admission;
use super::{Origin, RequestData, SpawnBudgetRequest};
use crate::engine::{NodeRef, Stopwatch, ToCore, emit, messages, name};
use crate::pool::SpawnProperties;
use crate::runtime::{Runtime, in_tree};

/// A scene that spawns itself from its own `_ready` stops here.
const DEEPEST_IMMEDIATE_SPAWN: u32 = 8;

/// A request's options, copied out so that the request is not bound while user code runs.
struct Options {
    scene: Option<Gd<PackedScene>>,
    transform: Transform3D,
    weight: f64,
    essential: bool,
    parent: NodeRef<Node>,
    despawn_distance: f64,
    properties: SpawnProperties,
    handle: Option<Gd<SpawnBudgetRequest>>,
}

impl Options {
    fn plain(scene: Option<Gd<PackedScene>>, transform: Transform3D) -> Self {
        let (parent, properties) = Default::default();
        Self {
            scene,
            transform,
            weight: 1.0,
            essential: false,
            parent,
            despawn_distance: DEFAULT_RING,
            properties,
            handle: None,
        }
    }

    fn of(handle: Option<Gd<SpawnBudgetRequest>>) -> Result<Self, &'static str> {
        let handle = handle.ok_or("the request is null. Make one with SpawnBudgetRequest.create")?;
        let request = handle.bind();
        if request.progress != Progress::Unused {
            return Err("the request has been used. Make a new one for each spawn");
        }
        Ok(Self {
            scene: request.scene.clone(),
            transform: request.transform,
            weight: request.weight,
            essential: request.essential,
            parent: request.parent,
            despawn_distance: request.despawn_distance,
            properties: SpawnProperties::of_request(&request.properties.0),
            handle: Some(handle.clone()),
        })
    }
}

impl Runtime {
    pub fn submit(&self, request: Option<Gd<SpawnBudgetRequest>>) -> bool {
        let accepted = self.enqueue(Options::of(request.clone())).zip(request);
        accepted.map(|(id, mut request)| request.bind_mut().progress = Progress::Waiting(id)).is_some()
    }

    pub fn request_spawn(
        &self,
        scene: Option<Gd<PackedScene>>,
        transform: Transform3D,
        weight: f64,
    ) -> Option<Gd<SpawnBudgetRequest>> {
        let id = self.enqueue(Ok(Options { weight, ..Options::plain(scene.clone(), transform) }))?;
        let request = SpawnBudgetRequest::plain(scene, transform, weight, Progress::Waiting(id));
        if let Origin::Direct { handle, .. } = &mut self.population.borrow_mut().request_data_mut(id)?.origin {
            *handle = Some(request.clone());
        }
        Some(request)
    }

    pub fn submit_now(&self, request: Option<Gd<SpawnBudgetRequest>>) -> Option<Gd<Node3D>> {
        self.spawn_immediately(Options::of(request))
    }

    pub fn spawn_now(&self, scene: Option<Gd<PackedScene>>, transform: Transform3D) -> Option<Gd<Node3D>> {
        self.spawn_immediately(Ok(Options::plain(scene, transform)))
    }

    /// For an effect that may be left out. The first of a frame is granted. Nothing is counted as refused.
    pub fn spawn_if_affordable(
        &self,
        packed: &Gd<PackedScene>,
        transform: Transform3D,
        cause: &Gd<Node>,
    ) -> Option<InstanceId> {
        let spawn_parent = self.parent_for(NodeRef::default(), Some(&in_tree(cause)?))?;
        let cost = self.predict_spawn(&self.pool.scene(packed), &spawn_parent);
        let has_time = self.budget.borrow().spent() == 0.0 || self.budget.borrow().fits(cost);
        let has_room = self.population.borrow().room_for_instance(false).is_ok();
        let options =
            Options { parent: spawn_parent.parent_node().into(), ..Options::plain(Some(packed.clone()), transform) };
        (has_time && has_room).then(|| self.spawn_immediately(Ok(options)))?.map(|root| root.instance_id())
    }

    pub fn cancel(&self, request: RequestId) -> bool {
        let was_waiting = self.population.borrow_mut().cancel(request);
        self.announce_cancellations();
        was_waiting
    }

    pub fn flush_queue(&self) {
        self.population.borrow_mut().cancel_where(|_| true);
        self.announce_cancellations();
    }

    /// Follows every change to the population that may cancel requests. All are marked before any handler runs.
    pub fn announce_cancellations(&self) {
        let mut cancelled = self.population.borrow_mut().take_cancelled();
        let mut handles = Vec::new();
        for data in &mut cancelled {
            data.observer.iter().for_each(|observer| observer.cancelled());
            if let Origin::Direct { handle: Some(handle), .. } = &mut data.origin {
                handle.bind_mut().progress = Progress::Spent;
                handles.push(handle.instance_id());
            }
        }
        handles.into_iter().for_each(|handle| emit(handle, name!(c"finished"), &[Variant::nil()]));
    }

    pub(super) fn signal_refusal(&self, scene: Option<&Gd<PackedScene>>, refusal: Refusal) {
        let entry = (refusal, Engine::singleton().get_process_frames());
        let mut signalled = self.spawning.refusals_signalled.borrow_mut();
        if !signalled.contains(&entry) {
            signalled.retain(|(_, frame)| *frame == entry.1);
            signalled.push(entry);
            drop(signalled);
            emit(self.server, name!(c"refused"), &[scene.cloned().to_variant(), refusal.reason().to_variant()]);
        }
    }

    pub(super) fn refuse(&self, scene: Option<&Gd<PackedScene>>, refusal: Refusal) {
        self.population.borrow_mut().count_refusal();
        self.signal_refusal(scene, refusal);
    }

    fn enqueue(&self, options: Result<Options, &str>) -> Option<RequestId> {
        let stopwatch = Stopwatch::start();
        let (order, data) = self.prepare(options)?;
        let accepted = self.population.borrow_mut().request(order, data);
        // The frame in which a game asks by the thousand is long enough without spawning as well.
        self.budget.borrow_mut().reserve(stopwatch.milliseconds());
        accepted.inspect_err(|(refusal, data)| self.signal_refusal(Some(&data.scene.packed), *refusal)).ok()
    }

    fn spawn_immediately(&self, options: Result<Options, &str>) -> Option<Gd<Node3D>> {
        let (order, data) = self.prepare(options)?;
        let scene = data.scene.clone();
        let depth = self.spawning.spawn_depth.get();
        let room = self.population.borrow().room_for_instance(order.essential);
        let outcome = room.and_then(|()| {
            if depth >= DEEPEST_IMMEDIATE_SPAWN {
                messages::error(format!(
                    "Scene \"{}\" is refused: immediate spawns are nested {depth} deep, as when a scene spawns itself \
                     in _ready. Use request_spawn there.",
                    scene.label()
                ));
                return Err(Refusal::TooDeep);
            }
            self.spawning.spawn_depth.set(depth + 1);
            let outcome = self.charged(|| self.spawn(Admission::Immediate(order, data)));
            self.spawning.spawn_depth.set(depth);
            outcome
        });
        outcome.inspect_err(|refusal| self.refuse(Some(&scene.packed), *refusal)).ok()?
    }

    /// Refuses what could never be spawned.
    fn prepare(&self, options: Result<Options, &str>) -> Option<(Order, RequestData)> {
        let invalid = |scene: Option<&Gd<PackedScene>>, problem: &str| {
            let subject =
                scene.map_or("A spawn".into(), |scene| format!("A spawn of \"{}\"", messages::scene_label(scene)));
            messages::error(format!("{subject} is refused: {problem}."));
            self.refuse(scene, Refusal::Invalid);
        };
        let options = options.inspect_err(|problem| invalid(None, problem)).ok()?;
        let Some(packed) = &options.scene else {
            invalid(None, "its scene is null. Pass a PackedScene");
            return None;
        };
        if !options.transform.is_finite() {
            invalid(Some(packed), "its transform holds NaN or infinity. Pass a finite one");
            return None;
        }
        let Some(spawn_parent) = self.parent_for(options.parent, None) else {
            self.refuse(Some(packed), Refusal::NoParent);
            return None;
        };
        let scene = self.pool.scene(packed);
        let order = Order {
            destination: Destination::At(Place {
                world: spawn_parent.world,
                position: options.transform.origin.to_core(),
            }),
            weight: checked_weight(options.weight, || format!("A request for \"{}\"", scene.label())),
            essential: options.essential,
            ring: DespawnRing::from_distance(options.despawn_distance as f32, options.essential),
            source: None,
        };
        let origin = Origin::Direct { handle: options.handle, properties: options.properties };
        Some((order, RequestData { scene, spawn_parent, transform: options.transform, origin, observer: None }))
    }
}

/// A weight that is not above 0 loses nothing: it is served after all others.
pub(super) fn checked_weight(weight: f64, subject: impl FnOnce() -> String) -> f32 {
    if weight > 0.0 {
        return weight as f32;
    }
    messages::warn(format!(
        "{} has a weight that is not above 0, and is served last. Use a weight above 0.",
        subject()
    ));
    0.0
}
