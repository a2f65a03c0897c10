//! Turning what an encounter wants into requests, and following what becomes of them.

use std::rc::Rc;

use godot::prelude::*;
use rand::{Rng, SeedableRng};
use spawn_budget_core::Random;
use spawn_budget_core::director::{Encounter, EntryKey, Role};
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::requests::RequestId;

use super::state::{DirectorState, Lives, Setup};
use crate::engine::messages;
use crate::lives::{LifeMemory, LifeObserver, Telegraph};
use crate::scenes::fits;
use crate::sources::{Choice, OrderOptions, ReadySource};
use crate::spawner::Spawner;

/// Goes with each request, and reports back.
struct Order {
    state: Rc<DirectorState>,
    era: u32,
    role: Role,
}

impl Order {
    fn report(&self, change: impl FnOnce(&mut Encounter, &mut Lives)) {
        if self.era == self.state.era.get() {
            change(&mut self.state.encounter.borrow_mut(), &mut self.state.lives.borrow_mut());
        }
    }
}

impl LifeObserver for Order {
    fn node(&self) -> Option<InstanceId> {
        self.state.id()
    }

    fn memory(&self) -> Option<Rc<dyn LifeMemory>> {
        let is_owed = self.era == self.state.era.get() && self.role != Role::Guest(None);
        Some(self.state.memory.borrow().clone().filter(|_| is_owed)?)
    }

    fn accepted(&self, _request: RequestId) {
        self.report(|encounter, _| encounter.requested(self.role));
    }

    fn cancelled(&self) {
        self.report(|encounter, _| encounter.cancelled(self.role));
    }

    fn born(&self, life: LifeId) {
        self.report(|encounter, lives| (encounter.born(self.role), lives.insert(life, self.role)).0);
    }

    fn ended(&self, life: LifeId, reason: Reason) {
        self.report(|encounter, lives| {
            match reason {
                Reason::Unloaded | Reason::Distance => encounter.unloaded(self.role),
                _ => encounter.ended(self.role, reason.is_kill()),
            }
            lives.swap_remove(&life);
        });
    }
}

/// A source that can take an order.
struct Post {
    source: ReadySource,
    /// The list that its choices are from.
    list: usize,
    /// It failed lately, and gets a single request.
    is_on_trial: bool,
}

impl DirectorState {
    /// False, with no message, for what is dead or has a director.
    pub fn adopt(self: &Rc<Self>, spawner: &Spawner, node: InstanceId) -> bool {
        let Some((life, instance)) =
            spawner.lives.life_of(node).and_then(|life| Some((life, spawner.lives.instance(life)?)))
        else {
            let node = Gd::<Node>::try_from_instance_id(node).ok().filter(|_| spawner.lives.is_alive(node));
            node.zip(self.node()).inspect(|(node, director)| {
                let (director, class) = (messages::describe(director), node.get_class());
                messages::warn(format!("{director} cannot adopt a {class} that SpawnBudget did not spawn. Make it with spawn_now or a source."));
            });
            return false;
        };
        if let Some((director, _)) = self.node().zip(self.setup().filter(|it| it.dimension.kind() != instance.kind())) {
            let (director, scene) = (messages::describe(&director), instance.scene.label());
            let fix = if instance.spatial.is_some() {
                instance.kind().advice(Some("SpawnBudgetDirector"))
            } else {
                "It has no place in a fight.".into()
            };
            messages::warn(format!(
                "{director} cannot adopt an instance of \"{scene}\", which is not of its dimension. {fix}"
            ));
            return false;
        }
        // One that has a source of its own is that source's to bring back.
        let has_scene =
            |choice: &Choice| choice.scene == instance.scene.packed && spawner.lives.source_of(life).is_none();
        let choice = self.guest_choices().into_iter().find(has_scene);
        let role = Role::Guest(choice.as_ref().map(|it| EntryKey { list: 0, entry: it.index }));
        let is_open = self.is_present.get() && !self.encounter.borrow().is_cleared();
        let is_adopted = is_open && spawner.lives.observe(life, self.order_for(role));
        if is_adopted {
            self.encounter.borrow_mut().adopted(role);
            self.lives.borrow_mut().insert(life, role);
            self.alarm.ring();
            choice.inspect(|choice| spawner.lives.listen_for_death(life, &choice.entry));
        }
        is_adopted
    }

    pub(super) fn request_wanted(self: &Rc<Self>, spawner: &Spawner) {
        if !self.encounter.borrow().is_active() || !self.is_present.get() {
            return;
        }
        let Some(setup) = self.setup().filter(|setup| !self.is_dormant_now(spawner, setup)) else { return };
        let wanted = self.encounter.borrow().wanted(&setup.rules);
        self.drive(spawner, &setup.sources);
        if wanted == 0 {
            return;
        }
        let (mut posts, lists) = self.posts(spawner, &setup);
        let marker = setup.warning_scene.clone().filter(|scene| {
            self.node().is_some_and(|node| fits(&node, "warning_scene", scene, setup.dimension.kind()))
        });
        // With no entries at all it is blocked, which is not to have finished.
        if lists.iter().all(Vec::is_empty) {
            return;
        }
        let entries = |(list, choices): (usize, &Vec<Choice>)| {
            choices.iter().map(|it| (EntryKey { list, entry: it.index }, it.rules)).collect()
        };
        let entries: Vec<Vec<_>> = lists.iter().enumerate().map(entries).collect();
        let draws = || self.encounter.borrow_mut().draws(&entries, &setup.rules);
        for _ in (0..wanted).take_while(|_| self.encounter.borrow().wanted(&setup.rules) > 0) {
            let before = {
                let encounter = self.encounter.borrow();
                (encounter.random.clone(), encounter.turn)
            };
            let owed = self.next_owed(&posts, &lists);
            let memory = self.memory.borrow().clone().filter(|_| owed.is_some());
            let next = owed.or_else(|| {
                let draws = draws();
                let (post, draw) = (0..posts.len())
                    .map(|_| self.take_turn(posts.len()))
                    .find_map(|it| Some((it, draws[posts[it].list].clone().ok()?)))?;
                let (Post { source, list, .. }, seed) = (&posts[post], self.encounter.borrow_mut().random.next_u64());
                let mut random = if setup.random_seed == 0 && source.is_seeded() {
                    spawner.sources.next_random(source.id)
                } else {
                    Random::seed_from_u64(seed)
                };
                let choice = lists[*list][draw.index(&mut random)].clone();
                Some((post, Role::Member(EntryKey { list: *list, entry: choice.index }), choice, random))
            });
            let Some((post, role, choice, random)) = next else { break };
            let (observer, era) = (self.order_for(role), self.era.get());
            let recall =
                memory.and_then(|it| it.recall((!posts[post].source.makes_members()).then_some(&choice.scene)));
            let telegraph = Telegraph::new(setup.warning_seconds, marker.clone()).filter(|_| recall.is_none());
            if !spawner.sources.order_if_room(
                &posts[post].source,
                &choice,
                random,
                OrderOptions { observer: Some(observer), essential: setup.essential, telegraph, returning: recall },
            ) {
                // So that the sequence does not depend on how full the game was.
                let mut encounter = self.encounter.borrow_mut();
                (era == self.era.get()).then(|| (encounter.random, encounter.turn) = before);
                return;
            }
            if posts[post].is_on_trial {
                posts.remove(post);
            }
        }
        draws();
    }

    /// It comes back as the entry that it was, and uses up nothing of the sequence.
    fn next_owed(&self, posts: &[Post], lists: &[Vec<Choice>]) -> Option<(usize, Role, Choice, Random)> {
        while !posts.is_empty() {
            let role = self.encounter.borrow().next_owed()?;
            let (Role::Member(key) | Role::Guest(Some(key))) = role else { return None };
            let list = if matches!(role, Role::Guest(_)) {
                &self.guest_choices()[..]
            } else {
                lists.get(key.list).map_or(&[][..], Vec::as_slice)
            };
            self.replacements.update(|count| count.wrapping_add(1));
            let mut turns = (0..posts.len()).map(|turn| (turn + self.replacements.get()) % posts.len());
            let post = turns.find(|post| key.list == 0 || posts[*post].list == key.list);
            if let Some((post, choice)) = post.zip(list.iter().find(|choice| choice.index == key.entry)) {
                let seed =
                    self.encounter.borrow().random.clone().next_u64().wrapping_add(self.replacements.get() as u64);
                return Some((post, role, choice.clone(), Random::seed_from_u64(seed)));
            }
            self.encounter.borrow_mut().write_off(role);
        }
        None
    }

    fn order_for(self: &Rc<Self>, role: Role) -> Rc<dyn LifeObserver> {
        Rc::new(Order { state: self.clone(), era: self.era.get(), role })
    }

    fn guest_choices(&self) -> Vec<Choice> {
        self.node.get().and_then(|node| node.read(|it| it.guest_choices())).unwrap_or_default()
    }

    /// With the lists of entries in use: its own first, and else those of its enabled sources.
    fn posts(&self, spawner: &Spawner, setup: &Setup) -> (Vec<Post>, Vec<Vec<Choice>>) {
        let read = self.node().zip(self.node.get().and_then(|node| node.read(|it| it.choices())));
        let own = read.map(|(node, choices)| Choice::with_warnings(&node, choices)).unwrap_or_default();
        let (mut posts, mut lists) = (Vec::new(), vec![own.clone()]);
        for &id in &setup.sources {
            let population = spawner.population.borrow();
            let (source, setback) = (population.get_source(id), population.setback(id));
            let is_enabled = source.is_some_and(|source| source.rules.enabled);
            let is_due = source
                .is_some_and(|it| it.rules.can_process && setback.is_none_or(|(_, is_due)| is_due && it.pending == 0));
            drop(population);
            let ready = (is_enabled && is_due).then(|| spawner.sources.ready(id, own.clone()));
            let ready = ready
                .and_then(|it| it.inspect_err(|blocker| spawner.population.borrow_mut().set_back(id, *blocker)).ok());
            if own.is_empty() {
                let unready = || if is_enabled { spawner.sources.choices_of(id) } else { Vec::new() };
                lists.push(ready.as_ref().map_or_else(unready, |source| source.choices.clone()));
            }
            posts.extend(ready.map(|source| Post { source, list: lists.len() - 1, is_on_trial: setback.is_some() }));
        }
        (posts, lists)
    }
}
