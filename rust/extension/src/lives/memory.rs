//! What a memory needs of lives: to hear of those that leave alive, and to bring them back as themselves.

use std::rc::Rc;

use glam::Affine3A;
use godot::prelude::*;
use spawn_budget_core::lives::{LifeId, LifeState};

use super::{LifeObserver, Lives};
use crate::engine::NodeRef;
use crate::space::Pose;

/// A life as it is now.
pub struct LifeSnapshot {
    /// `None` for a member of a crowd.
    pub scene: Option<Gd<PackedScene>>,
    /// The number of its entry, if it holds one of its source's slots.
    pub slot: Option<usize>,
    pub frame: Option<Affine3A>,
    /// Unset while it is entering the tree, when it has no state of its own yet.
    pub root: NodeRef<Node>,
    pub health: Option<f32>,
}

pub trait LifeMemory {
    /// It has ended without being killed. Returns whether its slot is to be kept. Runs no user code.
    fn left(&self, life: LifeId, snapshot: LifeSnapshot) -> bool;
    /// Those that have left are still whole. Runs user code.
    fn read_leavers(&self);
}

/// Goes with the request for one that a memory brings back.
#[derive(Clone)]
pub struct Returning {
    /// Without one it is placed as any other.
    pub pose: Option<Pose>,
    /// The slot that was kept for it.
    pub slot: Option<usize>,
    pub health: Option<f32>,
    /// It hears of the request's end, and not of the life's.
    pub observer: Rc<dyn LifeObserver>,
}

impl Lives {
    /// For a member that is promoted, this runs user code.
    pub fn snapshot(&self, life: LifeId) -> Option<LifeSnapshot> {
        let population = self.population.borrow();
        let row = population.get_life(life)?;
        let slot = if row.holds_a_slot() { row.entry } else { None };
        if let Some(body) = row.data.of_instance() {
            let is_entering = matches!(row.state(), LifeState::Entering { .. });
            return Some(LifeSnapshot {
                scene: Some(body.instance.scene.packed.clone()),
                slot,
                frame: body.instance.frame(),
                root: if is_entering { NodeRef::default() } else { body.instance.root().into() },
                health: None,
            });
        }
        let frame = row.data.position().map(Affine3A::from_translation);
        drop(population);
        let (host, member) = self.member(life)?;
        Some(LifeSnapshot { scene: None, slot, frame, root: NodeRef::default(), health: host.health(self, member) })
    }

    /// Call it just before the life stops counting.
    pub(super) fn tell_memory(&self, life: LifeId) {
        let Some(memory) = self.memory_of(life) else { return };
        let Some(snapshot) = self.snapshot(life) else { return };
        let Some(source) = self.population.borrow().get_life(life).map(|row| row.source) else { return };
        let slot = snapshot.slot;
        if memory.left(life, snapshot)
            && let Some((source, slot)) = source.zip(slot)
        {
            self.population.borrow_mut().keep_slot(source, slot, true);
        }
        self.edit_instance(life, |it| it.notices.memory = Some(memory.clone()));
    }

    pub(super) fn give_kept_slot(&self, life: LifeId, slot: usize) {
        let mut population = self.population.borrow_mut();
        if let Some(source) = population.get_life(life).and_then(|row| row.source) {
            population.keep_slot(source, slot, false);
            population.give_slot(life, slot);
        }
    }

    /// Its source's, for one that holds a slot, and otherwise its observer's.
    fn memory_of(&self, life: LifeId) -> Option<Rc<dyn LifeMemory>> {
        let population = self.population.borrow();
        let row = population.get_life(life)?;
        match row.source.and_then(|source| population.get_source(source)) {
            Some(source) if row.holds_a_slot() => source.data.memory.clone(),
            _ => row.data.observer.as_ref()?.memory(),
        }
    }
}
