//! The instances of a source or a director that left alive, from their leaving until they are back with their state.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use glam::Affine3A;
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::requests::RequestId;
use spawn_budget_core::saves::{FileName, Memory, Record, State};

use super::instance_state::{MemorySettings, RememberedState};
use crate::engine::files::{name_of_scene, present_path};
use crate::engine::{NodeRef, StateCell};
use crate::lives::{LifeMemory, LifeObserver, LifeSnapshot, Returning};
use crate::scenes::Carried;
use crate::space::{Dimension, Spatial};
use crate::spawner::Spawner;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AbsenteeStatus {
    Away,
    Waiting(RequestId),
    /// Its life has begun, and it has yet to be given all of its state.
    Arriving(LifeId),
}

#[derive(Clone)]
pub struct Absentee {
    /// Empty for a member of a crowd.
    pub scene: Rc<FileName>,
    /// The number of its entry, if its source keeps a slot for it.
    pub slot: Option<usize>,
    /// In the level's space.
    pub place: Option<Affine3A>,
    pub health: Option<f32>,
    pub state: Option<State>,
    pub status: AbsenteeStatus,
}

impl Absentee {
    pub fn from_record(record: Record, scene: Rc<FileName>, slot: Option<usize>) -> Self {
        Self {
            scene,
            slot,
            place: record.place.map(|it| Affine3A::from_cols_array(&it)),
            health: record.health,
            state: record.state,
            status: AbsenteeStatus::Away,
        }
    }

    pub fn add_to(self, memory: &mut Memory, name: String) {
        let scene = memory.scene_index(&self.scene);
        memory.records.push(Record {
            name: name.into(),
            scene,
            killed: None,
            place: self.place.map(|it| it.to_cols_array()),
            health: self.health,
            state: self.state,
        });
    }

    pub fn is_arriving(&self) -> bool {
        self.arriving_life().is_some()
    }

    fn arriving_life(&self) -> Option<LifeId> {
        if let AbsenteeStatus::Arriving(life) = self.status { Some(life) } else { None }
    }
}

/// A memory's scenes, with the paths that their files have today.
pub fn scenes_of(memory: &Memory) -> Vec<Rc<FileName>> {
    memory.scenes.iter().map(|name| Rc::new(FileName { path: present_path(name), ..name.clone() })).collect()
}

/// What a save has to hold of a source's or a director's instances.
#[derive(Default)]
pub struct InstancesToSave {
    /// The living as if they left at this moment, and then those that are away.
    pub survivors: Vec<Absentee>,
    /// Those that the end of the frame will count as kills.
    pub doomed: Vec<LifeSnapshot>,
}

pub struct Absentees {
    /// By a number that grows, so they are in the order of their leaving.
    pub all: StateCell<BTreeMap<u64, Absentee>>,
    pub settings: StateCell<Rc<MemorySettings>>,
    /// One has been added, or its request has been cancelled.
    pub has_changed: Cell<bool>,
    dimension: &'static dyn Dimension,
    level: Option<Spatial>,
    last_number: Cell<u64>,
    /// The numbers and roots of those whose state `read_leavers` has yet to read.
    leavers: StateCell<Vec<(u64, NodeRef<Node>)>>,
    /// By the id of the PackedScene.
    scene_names: StateCell<FxHashMap<Option<InstanceId>, Rc<FileName>>>,
}

impl Absentees {
    pub fn new(dimension: &'static dyn Dimension, level: Option<Gd<Node>>) -> Rc<Self> {
        Rc::new(Self {
            all: StateCell::default(),
            settings: StateCell::default(),
            has_changed: Cell::default(),
            dimension,
            level: level.and_then(|level| dimension.spatial(&level)),
            last_number: Cell::default(),
            leavers: StateCell::default(),
            scene_names: StateCell::default(),
        })
    }

    /// `None`, for a member of a crowd, gives an empty name.
    pub fn name_of(&self, scene: Option<&Gd<PackedScene>>) -> Rc<FileName> {
        let name = || Rc::new(scene.map(|scene| name_of_scene(scene)).unwrap_or_default());
        self.scene_names.borrow_mut().entry(scene.map(Gd::instance_id)).or_insert_with(name).clone()
    }

    /// Returns its number.
    pub fn insert(&self, absentee: Absentee) -> u64 {
        let number = self.last_number.get() + 1;
        self.last_number.set(number);
        self.all.borrow_mut().insert(number, absentee);
        self.has_changed.set(true);
        number
    }

    /// Places are relative to this, so that they hold when the level is moved, as with a shift of the origin.
    pub fn level_frame(&self) -> Affine3A {
        self.level.and_then(|level| level.frame()).filter(|it| it.inverse().is_finite()).unwrap_or_default()
    }

    /// The number of the one of this scene that has been away longest. `None` stands for a member of a crowd.
    pub fn first_away(&self, scene: Option<&Gd<PackedScene>>) -> Option<u64> {
        let name = self.name_of(scene);
        let is_wanted =
            |absentee: &Absentee| absentee.status == AbsenteeStatus::Away && absentee.scene.path == name.path;
        self.all.borrow().iter().find(|(_, absentee)| is_wanted(absentee)).map(|(number, _)| *number)
    }

    /// What a request needs to bring this one back.
    pub fn returning(self: &Rc<Self>, number: u64) -> Option<Returning> {
        let all = self.all.borrow();
        let absentee = all.get(&number)?;
        let pose = absentee.place.map(|place| self.dimension.pose_of(self.level_frame() * place));
        let is_a_member = absentee.scene.path.is_empty();
        Some(Returning {
            pose: pose.filter(|pose| pose.is_in_reach()),
            slot: absentee.slot,
            health: absentee.health,
            observer: Rc::new(ReturnObserver { absentees: self.clone(), number, is_a_member }),
        })
    }

    /// Forgets all, and returns them. Their requests are cancelled, which the caller has to announce.
    pub fn cancel_all(&self, spawner: &Spawner) -> Vec<Absentee> {
        let all: Vec<_> = self.all.take().into_values().collect();
        for absentee in &all {
            if let AbsenteeStatus::Waiting(request) = absentee.status {
                spawner.population.borrow_mut().cancel(request);
            }
        }
        all
    }

    /// Those that are away, with these living ones. Runs user code.
    pub fn with_the_living(&self, spawner: &Spawner, lives: &[LifeId]) -> InstancesToSave {
        self.read_leavers();
        let away: Vec<_> = self.all.borrow().values().cloned().collect();
        let arriving: FxHashSet<_> = away.iter().filter_map(Absentee::arriving_life).collect();
        let mut to_save = InstancesToSave::default();
        // Every snapshot is taken before any state is read, since a getter or `_on_remember` may end another life.
        let mut living = Vec::new();
        for &life in lives.iter().filter(|life| !arriving.contains(life)) {
            let is_doomed = spawner.lives.is_doomed(life);
            let Some(snapshot) = spawner.lives.snapshot(life) else { continue };
            if is_doomed {
                to_save.doomed.push(snapshot);
            } else {
                living.push(snapshot);
            }
        }
        let settings = self.settings.borrow().clone();
        for snapshot in living {
            let state = snapshot.root.get().and_then(|root| settings.capture(&root));
            to_save.survivors.push(Absentee { state, ..self.absentee_of(&snapshot) });
        }
        to_save.survivors.extend(away);
        to_save
    }

    fn take_arriving(&self, life: LifeId) -> Option<Absentee> {
        let mut all = self.all.borrow_mut();
        let (&number, _) = all.iter().find(|(_, absentee)| absentee.arriving_life() == Some(life))?;
        all.remove(&number)
    }

    /// Without its state, which only user code can give.
    fn absentee_of(&self, snapshot: &LifeSnapshot) -> Absentee {
        let keeps_transform = self.settings.borrow().keeps_transform;
        let frame = if keeps_transform { snapshot.frame } else { None };
        let place = frame.map(|frame| self.level_frame().inverse() * frame).filter(Affine3A::is_finite);
        Absentee {
            scene: self.name_of(snapshot.scene.as_ref()),
            slot: snapshot.slot,
            place,
            health: snapshot.health,
            state: None,
            status: AbsenteeStatus::Away,
        }
    }
}

impl LifeMemory for Absentees {
    fn left(&self, life: LifeId, snapshot: LifeSnapshot) -> bool {
        // One that leaves before it was given its state keeps the state that it was to be given.
        let is_entering = snapshot.scene.is_some() && !snapshot.root.was_set();
        if is_entering && let Some(arriving) = self.take_arriving(life) {
            self.insert(Absentee { status: AbsenteeStatus::Away, ..arriving });
            return true;
        }
        let number = self.insert(self.absentee_of(&snapshot));
        if snapshot.root.was_set() {
            self.leavers.borrow_mut().push((number, snapshot.root));
        }
        true
    }

    fn read_leavers(&self) {
        loop {
            let Some((number, root)) = self.leavers.borrow_mut().pop() else { break };
            let settings = self.settings.borrow().clone();
            let state = root.get().and_then(|root| settings.capture(&root));
            if let Some(absentee) = self.all.borrow_mut().get_mut(&number) {
                absentee.state = state;
            }
        }
    }
}

/// Follows the request that brings one absentee back.
#[derive(Clone)]
struct ReturnObserver {
    absentees: Rc<Absentees>,
    number: u64,
    is_a_member: bool,
}

impl ReturnObserver {
    fn set_status(&self, status: AbsenteeStatus) {
        if let Some(absentee) = self.absentees.all.borrow_mut().get_mut(&self.number) {
            absentee.status = status;
        }
    }

    fn is_arriving(&self) -> bool {
        self.absentees.all.borrow().get(&self.number).is_some_and(Absentee::is_arriving)
    }

    /// It is back, and so no absentee.
    fn complete(&self) {
        self.absentees.all.borrow_mut().remove(&self.number);
    }
}

impl LifeObserver for ReturnObserver {
    fn carried(&self) -> Option<Rc<dyn Carried>> {
        let settings = self.absentees.settings.borrow().clone();
        let all = self.absentees.all.borrow();
        let state = RememberedState::new(settings, all.get(&self.number)?.state.as_ref());
        Some(Rc::new(ReturningState { observer: self.clone(), state }))
    }

    fn accepted(&self, request: RequestId) {
        self.set_status(AbsenteeStatus::Waiting(request));
    }

    fn cancelled(&self) {
        self.set_status(AbsenteeStatus::Away);
        self.absentees.has_changed.set(true);
    }

    fn born(&self, life: LifeId) {
        // A member of a crowd has no node whose properties are still to be set.
        if self.is_a_member {
            self.complete();
        } else {
            self.set_status(AbsenteeStatus::Arriving(life));
        }
    }

    fn ended(&self, _life: LifeId, _reason: Reason) {}
}

/// An absentee's state on its way into the new instance. The absentee is kept until that has all of it.
struct ReturningState {
    observer: ReturnObserver,
    state: RememberedState,
}

impl Carried for ReturningState {
    fn names(&self) -> Vec<StringName> {
        self.state.names()
    }

    fn set_on(&self, root: &Gd<Node>) {
        self.state.set_on(root);
    }

    fn finish(&self, root: &Gd<Node>) {
        self.state.finish(root);
        self.observer.complete();
    }
}

impl Drop for ReturningState {
    /// The spawn is over, even if it never came to `finish`.
    fn drop(&mut self) {
        if self.observer.is_arriving() {
            self.observer.complete();
        }
    }
}
