//! One spawn, from a request to a life that the game has been told of.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::lives::LifeId;
use spawn_budget_core::requests::{Refusal, RequestId};

use super::Spawning;
use super::obtaining::{Obtained, Supply};
use crate::engine::{NodeRef, Stopwatch, messages, name};
use crate::lives::{Admission, Kept, Origin, RequestData, SpawnOptions, SpawnParent};
use crate::scenes::{Instance, Scene, SpawnProperties};
use crate::space::Pose;

/// A request that is being spawned. It shares the request's parts, since user code runs and may cancel that meanwhile.
pub(super) struct Spawn {
    pub admission: Admission,
    pub options: Rc<SpawnOptions>,
    pub scene: Rc<Scene>,
    pub parent: Rc<SpawnParent>,
    pose: Pose,
    entry: Option<Gd<Resource>>,
    summoner: NodeRef<Node>,
    marker: Option<LifeId>,
}

impl Spawn {
    /// `None` for a request that has not been placed.
    pub fn of(admission: Admission, data: &RequestData) -> Option<Self> {
        let of_placing = data.placing.as_ref().map(|placing| (placing.entry.clone(), placing.summoner));
        let of_origin = || data.options.origin.as_ref().map(|origin| (origin.entry.clone(), origin.source));
        let (entry, summoner) = of_placing.or_else(of_origin).unzip();
        Some(Self {
            admission,
            options: data.options.clone(),
            scene: data.scene.clone(),
            parent: data.parent.clone(),
            pose: data.pose?,
            entry,
            summoner: summoner.unwrap_or_default(),
            marker: data.marker(),
        })
    }

    pub fn pose_for(&self, instance: &Instance) -> Pose {
        match (self.options.kept, instance.authored_pose()) {
            (Kept::RotationAndScale, Some(own)) => own.with_position(self.pose.position()),
            (Kept::Scale, _) => self.pose.scaled(instance.authored_scale()),
            _ => self.pose,
        }
    }

    /// Empty where there is none.
    fn death_signal(&self) -> StringName {
        let signal = self.entry.as_ref().and_then(|entry| entry.get(name!(c"death_signal_name")).try_to_relaxed().ok());
        signal.unwrap_or_default()
    }
}

impl Spawning {
    /// Spawns a request that has its place, as an instance or as a member. One that cannot be spawned is cancelled.
    pub fn spawn_waiting(&self, request: RequestId) {
        let spawn = self
            .population
            .borrow()
            .get_request(request)
            .and_then(|it| Spawn::of(Admission::Waiting(request), &it.data));
        let Some(spawn) = spawn else {
            self.requests.cancel(request);
            return;
        };
        if spawn.options.crowd.is_some() {
            self.add_member(request, &spawn);
        } else if self.spawn(spawn).is_ok() {
            self.population.borrow_mut().limits.spawns.used += 1;
        } else {
            self.requests.cancel(request);
        }
    }

    /// `Ok(None)` where the instance was freed by those who were told of it.
    pub(super) fn spawn(&self, spawn: Spawn) -> Result<Option<Gd<Node>>, Refusal> {
        let stopwatch = Stopwatch::start();
        let mut properties = self.properties_for(&spawn).ok_or(Refusal::Invalid)?;
        let death_signal = spawn.death_signal();
        let Obtained { instance, holder, supply, is_direct_child } = self.obtain(&spawn, &properties)?;
        let life = match self.begin_life(&spawn, &instance, is_direct_child) {
            Ok(life) => life,
            Err(refusal) => {
                self.pool.give_back(&instance);
                return Err(refusal);
            }
        };
        if spawn.options.returning.is_none()
            && let Some(follower) = self.lives.follower_of(life)
        {
            properties.carried.push(follower);
        }
        if !death_signal.is_empty() {
            properties.listener = Some(self.lives.new_death_listener(life, death_signal));
        }

        let pose = spawn.pose_for(&instance);
        match supply {
            Supply::Restored | Supply::Unrestored => self.pool.wake(&instance, &holder, pose, &properties),
            Supply::Stocked | Supply::New => self.pool.enter(&instance, &holder, pose, &properties),
            Supply::Staged => self.pool.enter_staged(&instance, &holder, pose, &properties),
        }
        if is_direct_child || instance.spatial.is_none() {
            spawn.parent.renew_exit_marker();
        }
        properties.listen_or_warn(&instance, || self.lives.is_counted(life));
        properties.finish(&instance);
        self.lives.note_entered(life);

        self.requests.remove_marker(spawn.marker);
        self.lives.finish_birth(life, &instance, supply.is_pooled(), &properties);
        supply.meter(&spawn.scene).record(stopwatch);
        if instance.colliders() > 0 {
            self.note_new_body(&instance, stopwatch);
        }
        Ok(instance.root())
    }

    fn add_member(&self, request: RequestId, spawn: &Spawn) {
        let Some(crowd) = &spawn.options.crowd else { return };
        let Some(entry) = spawn.entry.clone() else { return };
        let source =
            if spawn.summoner.was_set() { spawn.summoner } else { self.lives.source_node_for(spawn.admission) };
        let origin = Rc::new(Origin { entry, source });
        match crowd.add(spawn.pose, &origin, spawn.options.returning.as_ref()) {
            Some(member) => {
                self.lives.begin_member(request, &spawn.options, crowd, member, origin);
                self.requests.remove_marker(spawn.marker);
            }
            None => _ = self.requests.cancel(request),
        }
    }

    /// Those of a source, an entry and a node's request are read now, because the game may edit them while it waits.
    fn properties_for(&self, spawn: &Spawn) -> Option<SpawnProperties> {
        let options = &spawn.options;
        let properties_of = |object: &Object| object.get(name!(c"properties")).try_to().ok();
        let mut properties = match (&spawn.entry, &options.handle, spawn.pose) {
            // A summon that comes back has its scene in place of an entry.
            (Some(entry), ..) if entry.is_class("PackedScene") && options.origin.is_none() => {
                SpawnProperties::default()
            }
            (Some(entry), ..) => {
                let own = properties_of(entry).unwrap_or_else(|| VarDictionary::new().upcast_any_dictionary());
                match spawn.summoner.get().or_else(|| self.lives.source_node_for(spawn.admission).get()) {
                    Some(source) => SpawnProperties::of_source(source.clone(), [&properties_of(&source)?, &own]),
                    // A member may outlive its source.
                    None if options.origin.is_some() => SpawnProperties::layered([&own, &own]),
                    None => return None,
                }
            }
            (None, Some(handle), Pose::Nowhere) => SpawnProperties::of_request(&properties_of(&handle.object)?),
            _ => options.properties.clone(),
        };
        properties.carried.extend(options.observer.as_ref().and_then(|observer| observer.carried()));
        if let Some(follower) = options.follower() {
            properties.carried.push(follower.clone());
        }
        Some(properties)
    }

    fn begin_life(&self, spawn: &Spawn, instance: &Rc<Instance>, is_direct_child: bool) -> Result<LifeId, Refusal> {
        // `_init` has run, and may have freed either.
        instance.root().ok_or(Refusal::Invalid)?;
        spawn.parent.node().ok_or(Refusal::NoParent)?;
        self.lives.begin_instance(spawn.admission, &spawn.options, instance, &spawn.parent, is_direct_child)
    }

    fn note_new_body(&self, instance: &Instance, spawned_since: Stopwatch) {
        self.scheduler.note_new_body(spawned_since.milliseconds());
        if let Some(warning) = instance.kind().body_limit_warning(self.lives.collider_count()) {
            messages::warn(warning);
        }
    }
}
