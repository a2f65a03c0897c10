//! Those of a source or a director that left alive, from their leaving until they are whole again.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use glam::Affine3A;
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::requests::RequestId;
use spawn_budget_core::saves::{FileName, Memory, Record, State};

use super::remembering::{Recollection, Remembering};
use crate::engine::files::{name_of_scene, present_path};
use crate::engine::{NodeRef, StateCell};
use crate::lives::{LifeMemory, LifeObserver, LifeSnapshot, Returning};
use crate::scenes::Carried;
use crate::space::{Dimension, Spatial};
use crate::spawner::Spawner;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Away,
    Waiting(RequestId),
    /// Its life has begun, and it has yet to be given all of its state.
    Arriving(LifeId),
}

#[derive(Clone)]
pub struct Absentee {
    /// Empty for a member of a crowd.
    pub scene: Rc<FileName>,
    pub slot: Option<usize>,
    /// In the level's space.
    pub place: Option<Affine3A>,
    pub health: Option<f32>,
    pub state: Option<State>,
    pub way: Way,
}

pub struct Absentees {
    /// In the order of their leaving.
    pub all: StateCell<BTreeMap<u64, Absentee>>,
    pub remembering: StateCell<Rc<Remembering>>,
    /// It has gained one, or lost a request.
    pub has_changed: Cell<bool>,
    dimension: &'static dyn Dimension,
    level: Option<Spatial>,
    last_number: Cell<u64>,
    leavers: StateCell<Vec<(u64, NodeRef<Node>)>>,
    names: StateCell<FxHashMap<Option<InstanceId>, Rc<FileName>>>,
}

impl Absentees {
    pub fn new(dimension: &'static dyn Dimension, level: Option<Gd<Node>>) -> Rc<Self> {
        let (all, remembering, has_changed, last_number, leavers, names) = Default::default();
        let level = level.and_then(|level| dimension.spatial(&level));
        Rc::new(Self { all, remembering, has_changed, dimension, level, last_number, leavers, names })
    }

    pub fn name_of(&self, scene: Option<&Gd<PackedScene>>) -> Rc<FileName> {
        let name = || Rc::new(scene.map(|scene| name_of_scene(scene)).unwrap_or_default());
        self.names.borrow_mut().entry(scene.map(Gd::instance_id)).or_insert_with(name).clone()
    }

    pub fn insert(&self, absentee: Absentee) -> u64 {
        self.last_number.update(|number| number + 1);
        self.all.borrow_mut().insert(self.last_number.get(), absentee);
        self.has_changed.set(true);
        self.last_number.get()
    }

    /// So that places hold when the level is moved, as with a shift of the origin.
    pub fn level_frame(&self) -> Affine3A {
        self.level.and_then(|level| level.frame()).filter(|it| it.inverse().is_finite()).unwrap_or_default()
    }

    pub fn recall(self: &Rc<Self>, number: u64) -> Option<Returning> {
        let all = self.all.borrow();
        let Absentee { place, slot, health, scene, .. } = all.get(&number)?;
        let pose =
            place.map(|place| self.dimension.pose_of(self.level_frame() * place)).filter(|pose| pose.is_in_reach());
        let follower = Rc::new(Return { absentees: self.clone(), number, is_a_member: scene.path.is_empty() });
        Some(Returning { pose, slot: *slot, health: *health, observer: follower })
    }

    /// Forgets all, and returns them. Their requests are cancelled, which the caller has to announce.
    pub fn clear(&self, spawner: Option<&Spawner>) -> Vec<Absentee> {
        let all: Vec<_> = self.all.take().into_values().collect();
        for absentee in &all {
            if let Some((Way::Waiting(request), spawner)) = Some(absentee.way).zip(spawner) {
                spawner.population.borrow_mut().cancel(request);
            }
        }
        all
    }

    /// With these living ones as if they left now. Those that are doomed are returned apart. Runs user code.
    pub fn with_the_living(&self, spawner: &Spawner, lives: &[LifeId]) -> (Vec<Absentee>, Vec<LifeSnapshot>) {
        self.read_leavers();
        let (mut all, mut doomed) = (Vec::new(), Vec::new());
        let arriving: FxHashSet<_> = self
            .all
            .borrow()
            .values()
            .filter_map(|it| if let Way::Arriving(life) = it.way { Some(life) } else { None })
            .collect();
        let away: Vec<_> = self.all.borrow().values().cloned().collect();
        // All are sighted before any hook can end one.
        let sightings: Vec<_> = lives
            .iter()
            .filter(|life| !arriving.contains(life))
            .filter_map(|life| Some((spawner.lives.is_doomed(*life), spawner.lives.snapshot(*life)?)))
            .collect();
        let remembering = self.remembering.borrow().clone();
        for (is_doomed, snapshot) in sightings {
            if is_doomed {
                doomed.push(snapshot);
            } else {
                all.push(Absentee {
                    state: snapshot.root.get().and_then(|root| remembering.capture(&root)),
                    ..self.absentee_of(&snapshot)
                });
            }
        }
        all.extend(away);
        (all, doomed)
    }

    fn take_arriving(&self, life: LifeId) -> Option<Absentee> {
        self.all.borrow_mut().extract_if(.., |_, it| it.way == Way::Arriving(life)).next().map(|(_, it)| it)
    }

    fn absentee_of(&self, snapshot: &LifeSnapshot) -> Absentee {
        let place = snapshot
            .frame
            .filter(|_| self.remembering.borrow().keeps_transform)
            .map(|it| self.level_frame().inverse() * it);
        let place = place.filter(Affine3A::is_finite);
        Absentee {
            scene: self.name_of(snapshot.scene.as_ref()),
            slot: snapshot.slot,
            place,
            health: snapshot.health,
            state: None,
            way: Way::Away,
        }
    }
}

impl Absentee {
    pub fn of(record: Record, scene: Rc<FileName>, slot: Option<usize>) -> Self {
        Self {
            scene,
            slot,
            place: record.place.map(|it| Affine3A::from_cols_array(&it)),
            health: record.health,
            state: record.state,
            way: Way::Away,
        }
    }

    pub fn add_to(self, memory: &mut Memory, name: String) {
        let (scene, place) = (memory.scene_index(&self.scene), self.place.map(|it| it.to_cols_array()));
        memory.records.push(Record {
            name: name.into(),
            scene,
            killed: None,
            place,
            health: self.health,
            state: self.state,
        });
    }
}

/// With the paths that they have now.
pub fn scenes_of(memory: &Memory) -> Vec<Rc<FileName>> {
    memory.scenes.iter().map(|name| Rc::new(FileName { path: present_path(name), ..name.clone() })).collect()
}

impl LifeMemory for Absentees {
    fn left(&self, life: LifeId, snapshot: LifeSnapshot) -> bool {
        // One that had yet to be given its state is as it was.
        if let Some(arriving) =
            snapshot.scene.as_ref().filter(|_| !snapshot.root.was_set()).and_then(|_| self.take_arriving(life))
        {
            self.insert(Absentee { way: Way::Away, ..arriving });
            return true;
        }
        let number = self.insert(self.absentee_of(&snapshot));
        self.leavers.borrow_mut().extend(snapshot.root.was_set().then_some((number, snapshot.root)));
        true
    }

    fn read_leavers(&self) {
        let next = || self.leavers.borrow_mut().pop();
        while let Some((number, root)) = next() {
            let remembering = self.remembering.borrow().clone();
            let state = root.get().and_then(|root| remembering.capture(&root));
            self.all.borrow_mut().entry(number).and_modify(|absentee| absentee.state = state);
        }
    }
}

#[derive(Clone)]
struct Return {
    absentees: Rc<Absentees>,
    number: u64,
    is_a_member: bool,
}

impl Return {
    fn set_way(&self, way: Way) {
        self.absentees.all.borrow_mut().entry(self.number).and_modify(|absentee| absentee.way = way);
    }

    fn complete(&self) {
        self.absentees.all.borrow_mut().remove(&self.number);
    }
}

impl LifeObserver for Return {
    fn carried(&self) -> Option<Rc<dyn Carried>> {
        let (all, remembering) = (self.absentees.all.borrow(), self.absentees.remembering.borrow().clone());
        Some(Rc::new(Homecoming(self.clone(), Recollection::new(remembering, all.get(&self.number)?.state.as_ref()))))
    }

    fn accepted(&self, request: RequestId) {
        self.set_way(Way::Waiting(request));
    }

    fn cancelled(&self) {
        self.set_way(Way::Away);
        self.absentees.has_changed.set(true);
    }

    fn born(&self, life: LifeId) {
        if self.is_a_member { self.complete() } else { self.set_way(Way::Arriving(life)) }
    }

    fn ended(&self, _life: LifeId, _reason: Reason) {}
}

struct Homecoming(Return, Recollection);

impl Carried for Homecoming {
    fn names(&self) -> Vec<StringName> {
        self.1.names()
    }

    fn set_on(&self, root: &Gd<Node>) {
        self.1.set_on(root);
    }

    fn finish(&self, root: &Gd<Node>) {
        self.1.finish(root);
        self.0.complete();
    }
}

impl Drop for Homecoming {
    /// The spawn is over, however it went.
    fn drop(&mut self) {
        let has_arrived =
            self.0.absentees.all.borrow().get(&self.0.number).is_some_and(|it| matches!(it.way, Way::Arriving(_)));
        has_arrived.then(|| self.0.complete());
    }
}
