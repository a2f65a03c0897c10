//! A streamer as the subject of a memory.

use std::rc::Rc;

use spawn_budget_core::saves::Memory;

use super::StreamerState;
use crate::persistence::{Remembering, Subject};
use crate::spawner::Spawner;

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
