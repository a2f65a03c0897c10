//! Tweens that outside nodes made during an instance's life. Nothing tells what one animates, so it may be that
//! instance, and would go on in its next life. The instance is kept off its free list until they have ended.

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::Tween;
use godot::prelude::*;
use rustc_hash::FxHashSet;

use super::free_list::FreeList;
use crate::engine::internals::age::Age;
use crate::engine::{StateCell, direct, nodes_from};
use crate::scenes::instance::{Instance, State};
use crate::scenes::pool::Pool;

/// In seconds. It is freed then, since a tween may loop for ever.
const LONGEST_WAIT: f64 = 5.0;

struct Waiting {
    instance: Rc<Instance>,
    tweens: Vec<InstanceId>,
    /// In game time.
    until: f64,
}

#[derive(Default)]
pub(super) struct Tweened {
    waiting: StateCell<Vec<Waiting>>,
    /// Taken at this frame's first spawn.
    frame_age: Cell<Option<Age>>,
}

impl Pool {
    pub(in crate::scenes) fn note_life_begins(&self, instance: &Instance) {
        let age = self.reuse.tweened.frame_age.get().unwrap_or_else(Age::now);
        self.reuse.tweened.frame_age.set(Some(age));
        instance.life_began.set(age);
    }

    /// The running tweens that were made since the oldest of these lives began. One that is bound to a node of an
    /// instance is taken to animate that instance, and is left out.
    pub(in crate::scenes) fn outside_tweens(&self, batch: &[Rc<Instance>]) -> Vec<InstanceId> {
        let Some(since) = batch.iter().map(|instance| instance.life_began.get()).min() else { return Vec::new() };
        let mut tweens = self.tweens.made_after(since);
        tweens.retain(|(tween, _)| !has_ended(*tween));
        if !tweens.is_empty() {
            let free_lists = self.free_lists();
            tweens.retain(|(_, name)| !free_lists.iter().any(|list| self.has_a_node_named(list, name)));
        }
        if !tweens.is_empty() {
            // Under `RESET_NONE` its own go on, also those of nodes that were added or renamed.
            let nodes = batch.iter().filter(|it| !it.is_stripped()).filter_map(|it| it.root()).flat_map(nodes_from);
            let names: FxHashSet<_> = nodes.map(|node| direct::node::get_name(&node)).collect();
            tweens.retain(|(_, name)| !names.contains(name));
        }
        tweens.into_iter().map(|(tween, _)| tween).collect()
    }

    /// Whether one of the list's instances that may have a tween has a node of that name.
    fn has_a_node_named(&self, free_list: &FreeList, name: &StringName) -> bool {
        let Some(template) = free_list.scene.template.get() else { return false };
        let root = &template.parts[0];
        // Where the holder is the game's own node, its other children are no instances.
        let may_be_a_root = free_list.scene.dimension().is_some()
            || root.name == *name
            || name.contains(&GString::from(&root.class.name));
        let is_a_root = || {
            let child =
                direct::from_id::<Node>(free_list.holder).and_then(|it| it.get_node_or_null(&NodePath::from(name)));
            child.is_some_and(|child| self.parking.get(child.instance_id()).is_none_or(|it| !it.is_stripped()))
        };
        template.parts[1..].iter().any(|part| part.name == *name) || (may_be_a_root && !name.is_empty() && is_a_root())
    }

    /// False where none of the tweens was made during its life.
    pub(in crate::scenes) fn wait_for_tweens(&self, instance: &Rc<Instance>, tweens: &[InstanceId]) -> bool {
        let is_of_its_life = |tween: &InstanceId| Age::of(*tween) > instance.life_began.get();
        let tweens: Vec<_> = tweens.iter().copied().filter(is_of_its_life).collect();
        if tweens.is_empty() {
            return false;
        }
        let until = self.now.get() + LONGEST_WAIT;
        self.reuse.tweened.waiting.borrow_mut().push(Waiting { instance: instance.clone(), tweens, until });
        true
    }

    pub(in crate::scenes) fn waiting_for_tweens(&self) -> Vec<Rc<Instance>> {
        self.reuse.tweened.waiting.borrow().iter().map(|waiting| waiting.instance.clone()).collect()
    }

    /// Once a frame.
    pub fn look_at_tweens(&self) {
        let tweened = &self.reuse.tweened;
        tweened.frame_age.set(None);
        for mut waiting in tweened.waiting.take() {
            let instance = &waiting.instance;
            if instance.state.get() != State::JustParked {
                continue;
            }
            while waiting.tweens.pop_if(|tween| has_ended(*tween)).is_some() {}
            if waiting.tweens.is_empty() || instance.is_unwanted.get() {
                self.keep_or_free(instance);
            } else if self.now.get() >= waiting.until {
                self.retire_parked(instance, "a tween from outside, which may animate it, ran on long after its life.");
            } else {
                tweened.waiting.borrow_mut().push(waiting);
            }
        }
    }
}

fn has_ended(tween: InstanceId) -> bool {
    direct::from_id::<Tween>(tween).is_none_or(|tween| !direct::tween::is_valid(&tween))
}
