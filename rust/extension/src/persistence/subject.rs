//! What a memory remembers for.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::saves::Memory;

use super::remembering::Remembering;
use crate::spawner::Spawner;

#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub spawner: &'a Spawner,
    /// The reading of an odometer of the viewers.
    pub travelled: f64,
    pub are_readings_void: bool,
}

/// A source, a director or a streamer. Those that take the spawner may run user code.
pub trait Subject {
    fn set_remembering(&self, remembering: Rc<Remembering>);
    fn attach(self: Rc<Self>, _spawner: &Spawner) {}
    fn detach(&self, spawner: &Spawner);
    fn tick(self: Rc<Self>, _around: Surroundings) {}
    /// With the living as they are now. It disturbs nothing.
    fn snapshot(&self, spawner: &Spawner) -> Memory;
    /// Replaces all that is there. With `None` it starts afresh.
    fn restore(self: Rc<Self>, spawner: &Spawner, memory: Option<Memory>, is_a_load: bool);
    /// Those that are away, and those that were killed.
    fn counts(&self, spawner: &Spawner) -> [usize; 2];
    /// Whether a viewer is there, so that it does not forget.
    fn is_attended(&self, spawner: &Spawner) -> bool;
}

/// A class that a SpawnBudgetMemory may be a child of.
pub trait SubjectNode {
    /// Places are kept relative to `level`.
    fn subject(&self, level: Option<Gd<Node>>) -> Option<Rc<dyn Subject>>;
}
