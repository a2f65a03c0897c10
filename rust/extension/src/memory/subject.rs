//! What a memory remembers for, and the streamer as such.

use std::rc::Rc;

use spawn_budget_core::memory::Memory;

use crate::pool::Remembering;
use crate::spawner::Spawner;
use crate::streaming::{StreamerState, Streamers};

#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub spawner: &'a Spawner,
    pub streamers: &'a Streamers,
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

impl Subject for StreamerState {
    fn set_remembering(&self, remembering: Rc<Remembering>) {
        StreamerState::set_remembering(self, Some(remembering));
    }

    fn detach(&self, _spawner: &Spawner) {
        StreamerState::set_remembering(self, None);
    }

    fn snapshot(&self, spawner: &Spawner) -> Memory {
        StreamerState::snapshot(self, spawner)
    }

    fn restore(self: Rc<Self>, spawner: &Spawner, memory: Option<Memory>, is_a_load: bool) {
        StreamerState::restore(&self, spawner, memory, is_a_load);
    }

    fn counts(&self, _spawner: &Spawner) -> [usize; 2] {
        StreamerState::counts(self)
    }

    fn is_attended(&self, _spawner: &Spawner) -> bool {
        self.live_count() > 0
    }
}
