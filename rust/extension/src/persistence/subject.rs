//! What a memory needs of its parent: a source, a director or a streamer.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::saves::Memory;

use super::instance_state::MemorySettings;
use crate::spawner::Spawner;

/// How far the viewers have moved, by an `Odometer`.
#[derive(Clone, Copy)]
pub struct ViewerTravel {
    pub metres: f64,
    /// The odometer has started again from 0, so earlier readings mean nothing.
    pub has_restarted: bool,
}

#[derive(Default)]
pub struct MemoryCounts {
    /// Those that will come back as themselves.
    pub away: usize,
    pub killed: usize,
}

/// The state of a memory's parent. The methods that take the spawner may run user code.
pub trait Subject {
    fn set_settings(&self, settings: Rc<MemorySettings>);
    fn attach(self: Rc<Self>, _spawner: &Spawner) {}
    fn detach(&self, spawner: &Spawner);
    fn tick(self: Rc<Self>, _spawner: &Spawner, _travel: ViewerTravel) {}
    /// All that is to be saved, with the living as they are at this moment. It changes nothing in the game.
    fn snapshot(&self, spawner: &Spawner) -> Memory;
    /// Replaces all that is there. With `None` it starts afresh.
    fn restore(self: Rc<Self>, spawner: &Spawner, memory: Option<Memory>, is_a_load: bool);
    fn counts(&self, spawner: &Spawner) -> MemoryCounts;
    /// Whether a viewer is there, so that the time does not count towards `forget_after`.
    fn is_attended(&self, spawner: &Spawner) -> bool;
}

/// A class that a SpawnBudgetMemory may be a child of.
pub trait SubjectNode {
    /// Places are kept relative to `level`.
    fn subject(&self, level: Option<Gd<Node>>) -> Option<Rc<dyn Subject>>;
}
