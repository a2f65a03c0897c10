//! `adopt_instance`: making an instance that was spawned some other way part of an encounter.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::director::Role;

use super::observer::EncounterObserver;
use super::state::DirectorState;
use crate::engine::messages;
use crate::lives::LifeObserver;
use crate::scenes::Instance;
use crate::spawner::Spawner;

impl DirectorState {
    /// False, with no message, for what is dead or has a director.
    pub(super) fn adopt(self: &Rc<Self>, spawner: &Spawner, node: InstanceId) -> bool {
        let found = spawner.lives.life_of(node).and_then(|life| Some((life, spawner.lives.instance(life)?)));
        let Some((life, instance)) = found else {
            self.warn_if_not_spawned(spawner, node);
            return false;
        };
        if let Some(director) = self.node()
            && self.setup().is_some_and(|setup| setup.dimension.kind() != instance.kind())
        {
            warn_of_another_dimension(&director, &instance);
            return false;
        }
        if !self.is_present.get() || self.encounter.borrow().is_cleared() {
            return false;
        }
        let Some(setup) = self.setup() else { return false };
        let listed = self.listed(spawner, &setup);
        let entry = listed.iter().find(|entry| entry.list == 0 && entry.choice.scene == instance.scene.packed);
        // Without a memory of the director's, one that has a source of its own is that source's to bring back.
        let is_its_to_keep = self.ledger.borrow().is_some() || spawner.lives.source_of(life).is_none();
        let key = match entry {
            _ if !is_its_to_keep => None,
            Some(entry) => Some(entry.key),
            None => Some(self.key_for_summon(&instance.scene.packed, spawner.lives.source_of(life))),
        };
        let role = Role::Adopted(key);
        let observer = EncounterObserver::new(self, role);
        if !spawner.lives.observe(life, observer.clone()) {
            return false;
        }
        self.encounter.borrow_mut().adopted(key);
        self.roles.borrow_mut().insert(life, role);
        self.alarm.ring();
        if let Some(follower) = observer.follow() {
            spawner.lives.replace_follower(life, follower);
        }
        if let Some(entry) = entry
            && spawner.lives.source_of(life).is_none()
        {
            spawner.lives.listen_for_death(life, &entry.choice.entry);
        }
        true
    }

    fn warn_if_not_spawned(&self, spawner: &Spawner, id: InstanceId) {
        if let Ok(node) = Gd::<Node>::try_from_instance_id(id)
            && spawner.lives.is_alive(id)
            && let Some(director) = self.node()
        {
            messages::warn(format!(
                "{} cannot adopt a {} that SpawnBudget did not spawn. Make it with spawn_now or a source.",
                messages::describe(&director),
                node.get_class()
            ));
        }
    }
}

fn warn_of_another_dimension(director: &Gd<Node>, instance: &Instance) {
    let director = messages::describe(director);
    let scene = instance.scene.label();
    let fix = if instance.spatial.is_some() {
        instance.kind().advice(Some("SpawnBudgetDirector"))
    } else {
        "It has no place in a fight.".into()
    };
    messages::warn(format!("{director} cannot adopt an instance of \"{scene}\", which is not of its dimension. {fix}"));
}
