//! Where the engine calls back to about lives.

use godot::prelude::*;
use spawn_budget_core::lives::LifeId;

use crate::classes::{Running, SpawnBudgetCallbackReceiver};
use crate::lives::Lives;

#[godot_api(secondary)]
impl SpawnBudgetCallbackReceiver {
    #[func]
    fn park_ended() {
        if let Some(lives) = Lives::current() {
            lives.park_ended();
        }
    }

    #[func]
    fn child_exiting(child: Variant) {
        if let Some(lives) = Lives::current()
            && let Some(child) = child.object_id_unchecked()
        {
            lives.notice_exit(child);
        }
    }
}

/// Calls `Lives::mark_dead`. It is a closure, because it has to take any arguments, which no method does.
pub fn death_listener(life: LifeId) -> Callable {
    #[cfg(feature = "threads")]
    let from = Callable::from_sync_fn;
    #[cfg(not(feature = "threads"))]
    let from = Callable::from_fn;
    from("mark_dead", move |_: &[&Variant]| {
        if let Some(lives) = Lives::for_call("The signal of a death_signal_name") {
            lives.mark_dead(life);
        }
    })
}
