//! Direct requests: checking, accepting, refusing and cancelling them.

use godot::classes::Engine;
use godot::prelude::*;
use spawn_budget_core::spawner::{DespawnRing, Destination, Order, Refusal, RequestId};
use spawn_budget_core::{GroupId, Place, Unit};

use super::Spawner;
use super::requests::{Origin, Progress, RequestData, SpawnOptions};
use super::spawning::Admission;
use crate::engine::{NodeRef, Stopwatch, emit, in_tree, messages, name, scoped};
use crate::space::{Pose, RootKind};

/// A scene that spawns itself from its own `_ready` stops here.
const DEEPEST_IMMEDIATE_SPAWN: u32 = 8;

impl Spawner {
    /// For an effect that may be left out. The first of a frame is granted. Nothing is counted as refused.
    pub fn spawn_if_affordable(&self, packed: &Gd<PackedScene>, pose: Pose, cause: &Gd<Node>) -> Option<InstanceId> {
        let spawn_parent = self.parent_for(pose.kind(), NodeRef::default(), Some(&in_tree(cause)?))?;
        let cost = self.predict_spawn(&self.pool.scene(packed), &spawn_parent);
        let has_time = self.scheduler.budget.borrow().spent() == 0.0 || self.scheduler.budget.borrow().fits(cost);
        let has_room = self.population.borrow().room_for_instance(false, GroupId::default()).is_ok();
        let options = SpawnOptions {
            parent: spawn_parent.parent_node().into(),
            ..SpawnOptions::plain(Some(packed.clone()), pose)
        };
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
        let cancelled = self.population.borrow_mut().take_cancelled();
        let mut handles = Vec::new();
        for data in &cancelled {
            data.observer
                .iter()
                .chain(data.recall.as_ref().map(|it| &it.follower))
                .for_each(|observer| observer.cancelled());
            if let Origin::Direct { handle: Some(handle), .. } = &data.origin {
                handle.progress.set(Progress::Cancelled);
                handles.push(handle.object.instance_id());
            }
        }
        cancelled.iter().for_each(|data| self.remove_marker(data.telegraph.as_ref().and_then(|it| it.marker)));
        handles.into_iter().for_each(|handle| emit(handle, name!(c"finished"), &[Variant::nil()]));
    }

    pub(super) fn signal_refusal(&self, scene: Option<&Gd<PackedScene>>, refusal: Refusal) {
        let entry = (refusal, Engine::singleton().get_process_frames());
        let mut signalled = self.refusals_signalled.borrow_mut();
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

    /// `options` is an error where the request's object cannot be used. False when it is refused.
    pub fn enqueue(&self, options: Result<SpawnOptions, &str>) -> bool {
        let stopwatch = Stopwatch::start();
        let progress = options.as_ref().ok().and_then(|options| Some(options.handle.as_ref()?.progress.clone()));
        let max_wait = options.as_ref().ok().map(|options| options.max_wait_seconds).filter(|seconds| *seconds > 0.0);
        let Some((order, data)) = self.prepare(options) else { return false };
        let accepted = self.population.borrow_mut().request(order, data);
        // The frame in which a game asks by the thousand is long enough without spawning as well.
        self.scheduler.budget.borrow_mut().reserve(stopwatch.milliseconds());
        match &accepted {
            Ok(id) => {
                progress.inspect(|progress| progress.set(Progress::Waiting(*id)));
                max_wait.inspect(|seconds| self.population.borrow_mut().set_deadline(*id, *seconds));
            }
            Err((refusal, data)) => self.signal_refusal(Some(&data.scene.packed), *refusal),
        }
        accepted.is_ok()
    }

    pub fn spawn_immediately(&self, options: Result<SpawnOptions, &str>) -> Option<Gd<Node>> {
        let (order, data) = self.prepare(options)?;
        let scene = data.scene.clone();
        let depth = self.spawn_depth.get();
        let room = self.population.borrow().room_for_instance(order.essential, order.group);
        let outcome = room.and_then(|_| {
            if depth >= DEEPEST_IMMEDIATE_SPAWN {
                messages::error(format!(
                    "Scene \"{}\" is refused: immediate spawns are nested {depth} deep, as when a scene spawns itself \
                     in _ready. Use request_spawn there.",
                    scene.label()
                ));
                return Err(Refusal::TooDeep);
            }
            let _depth = scoped(&self.spawn_depth, depth + 1);
            self.scheduler.charged(data.payer(), || self.spawn(Admission::Immediate(order, data)))
        });
        outcome.inspect_err(|refusal| self.refuse(Some(&scene.packed), *refusal)).ok()?
    }

    /// Distances are held at a fixed scale, so the game's own enters through the weight.
    pub(super) fn rank_weight(&self, kind: RootKind, weight: f32) -> f32 {
        if kind.unit() == Unit::Pixels {
            weight * self.pixels_per_metre.get() / Unit::Pixels.per_metre()
        } else {
            weight
        }
    }

    /// Refuses what could never be spawned.
    pub(super) fn prepare(&self, options: Result<SpawnOptions, &str>) -> Option<(Order, RequestData)> {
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
        if !options.pose.is_in_reach() {
            invalid(Some(packed), "its transform holds NaN or infinity, or a number past 10^18. Pass a finite one");
            return None;
        }
        let Some(spawn_parent) = self.parent_for(options.pose.kind(), options.parent, None) else {
            self.refuse(Some(packed), Refusal::NoParent);
            return None;
        };
        let scene = self.pool.scene(packed);
        let order = Order {
            destination: Destination::At(Place { world: spawn_parent.world, position: options.pose.position() }),
            weight: self.rank_weight(
                spawn_parent.kind,
                checked_weight(options.weight, || format!("A request for \"{}\"", scene.label())),
            ),
            essential: options.essential,
            ring: DespawnRing::from_distance(
                options.despawn_distance as f32 / spawn_parent.kind.unit().per_metre(),
                options.essential && !options.is_incidental,
            ),
            source: None,
            entry: None,
            is_member: false,
            group: options.group.id,
        };
        let origin = Origin::Direct { handle: options.handle, properties: options.properties };
        Some((
            order,
            RequestData {
                scene,
                spawn_parent,
                pose: Some(options.pose),
                origin,
                observer: None,
                group: options.group,
                is_staged: options.is_staged,
                is_direct_child: options.is_direct_child,
                kept: options.kept,
                telegraph: None,
                herd: None,
                recall: None,
                name: None,
            },
        ))
    }
}

/// A weight that is not above 0 loses nothing: it is served after all others.
pub(super) fn checked_weight(weight: f64, subject: impl FnOnce() -> String) -> f32 {
    if weight > 0.0 {
        return weight as f32;
    }
    messages::warn(format!(
        "{} has a weight that is not above 0, so it is spawned last. Use a weight above 0.",
        subject()
    ));
    0.0
}
