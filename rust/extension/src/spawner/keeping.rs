//! What a memory needs of the spawner: to hear of those that leave alive, and to bring them back as themselves.

use std::rc::Rc;

use glam::Affine3A;
use godot::prelude::*;
use spawn_budget_core::spawner::{LifeId, RequestId, SourceId};

use super::{Choice, LifeData, LifeObserver, Spawner};
use crate::engine::NodeRef;
use crate::space::Pose;

/// A life as it is now.
pub struct Sighting {
    /// `None` for a member of a crowd.
    pub scene: Option<Gd<PackedScene>>,
    /// The number of its entry, if it holds one of its source's slots.
    pub slot: Option<usize>,
    pub frame: Option<Affine3A>,
    /// Unset while it is being born, when it has no state of its own yet.
    pub root: NodeRef<Node>,
    pub health: Option<f32>,
}

pub trait Keeper {
    /// It has ended without being killed. Returns whether its slot is to be kept. Runs no user code.
    fn left(&self, life: LifeId, sighting: Sighting) -> bool;
    /// Those that have left are still whole. Runs user code.
    fn read_leavers(&self);
}

/// Goes with the request for one that returns.
#[derive(Clone)]
pub struct Recall {
    /// Without one it is placed as any other.
    pub pose: Option<Pose>,
    /// The slot that was kept for it.
    pub slot: Option<usize>,
    pub health: Option<f32>,
    /// It hears of the request's end, and not of the life's.
    pub follower: Rc<dyn LifeObserver>,
}

impl Spawner {
    /// For a member that is promoted, this runs user code.
    pub fn sight(&self, id: LifeId) -> Option<Sighting> {
        let population = self.population.borrow();
        let life = population.get_life(id)?;
        let slot = life.entry.filter(|_| life.holds_a_slot());
        match &life.data {
            LifeData::Instance { live, .. } => {
                let root = live.instance.root().filter(|_| live.has_its_state.get()).into();
                Some(Sighting {
                    scene: Some(live.instance.scene.packed.clone()),
                    slot,
                    frame: live.instance.frame(),
                    root,
                    health: None,
                })
            }
            LifeData::Member(member) => {
                let (frame, member) = (life.data.position().map(Affine3A::from_translation), member.clone());
                drop(population);
                Some(Sighting {
                    scene: None,
                    slot,
                    frame,
                    root: NodeRef::default(),
                    health: member.herd.health(self, member.id),
                })
            }
        }
    }

    /// With the numbers that its slots go by, each after its place in the list.
    pub fn numbered_choices(&self, source: SourceId) -> Vec<(usize, Choice)> {
        let mut choices = self.choices_of(source);
        let places: Vec<_> = choices.iter().map(|choice| choice.index).collect();
        self.population.borrow_mut().source_data_mut(source).into_iter().for_each(|data| data.renumber(&mut choices));
        places.into_iter().zip(choices).collect()
    }

    pub fn has_a_crowd(&self, source: SourceId) -> bool {
        self.source(source).and_then(|(link, _)| link.read(|it| it.options().herd.is_some())).unwrap_or(false)
    }

    pub fn source_may_run(&self, source: SourceId) -> bool {
        self.source(source).and_then(|(link, _)| link.node()).is_some_and(|node| self.may_run(&node))
    }

    /// False where the source cannot take it now. Runs user code.
    pub fn recall(&self, source: SourceId, choice: &Choice, recall: Recall) -> bool {
        let Ok(ready) = self.ready_source(source, Vec::new()) else { return false };
        let has_room = self.room_for_members(&ready) > 0
            && self.population.borrow().room_in_queue(ready.essential, ready.group.id).is_ok();
        has_room && self.order(&ready, choice, self.next_random(source), None, Some(recall)).is_ok()
    }

    /// Its source's, for one that holds a slot, and otherwise its observer's.
    pub(super) fn keeper_of(&self, id: LifeId, observer: Option<&Rc<dyn LifeObserver>>) -> Option<Rc<dyn Keeper>> {
        let population = self.population.borrow();
        let source = population
            .get_life(id)
            .filter(|life| life.holds_a_slot())
            .and_then(|life| population.get_source(life.source?));
        source.map_or_else(|| observer?.keeper(), |source| source.data.keeper.clone())
    }

    /// Call it just before the life ends.
    pub(super) fn tell_keeper(&self, id: LifeId, keeper: &dyn Keeper) -> Option<()> {
        let (sighting, source) = (self.sight(id)?, self.population.borrow().get_life(id)?.source);
        let slot = sighting.slot;
        keeper.left(id, sighting).then_some(())?;
        self.population.borrow_mut().keep_slot(source?, slot?, true);
        Some(())
    }

    pub(super) fn note_return(&self, life: LifeId, recall: &Recall) {
        let source = self.population.borrow().get_life(life).and_then(|life| life.source);
        if let Some((source, slot)) = source.zip(recall.slot) {
            let mut population = self.population.borrow_mut();
            population.keep_slot(source, slot, false);
            population.give_slot(life, slot);
        }
        recall.follower.born(life);
    }

    pub(super) fn is_a_return(&self, request: RequestId) -> bool {
        self.population
            .borrow()
            .get_request(request)
            .and_then(|it| it.data.recall.as_ref())
            .is_some_and(|it| it.pose.is_some())
    }
}
