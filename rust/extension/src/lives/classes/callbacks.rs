//! Where the engine calls back to about lives.

use godot::prelude::*;
use spawn_budget_core::lives::LifeId;

use crate::classes::{Receiver, Running, SpawnBudgetCallbackReceiver};
use crate::engine::{name, scene_tree};
use crate::lives::Lives;

#[godot_api(secondary)]
impl SpawnBudgetCallbackReceiver {
    #[func(gd_self)]
    fn park_ended(_this: Gd<Self>) {
        if let Some(lives) = Lives::current() {
            lives.park_ended();
        }
    }

    #[func(gd_self)]
    fn child_exiting(_this: Gd<Self>, child: Variant) {
        if let Some(lives) = Lives::current()
            && let Some(child) = child.object_id_unchecked()
        {
            lives.notice_exit(child);
        }
    }
}

/// Queued for deletion, it marks the moment at which `queue_free()` would act.
#[derive(GodotClass)]
#[class(no_init, internal, base = Object)]
struct SpawnBudgetSentinel {
    /// Deferred once more: timers and tweens have just run, and a call that they deferred needs its script.
    then: Callable,
}

impl Drop for SpawnBudgetSentinel {
    fn drop(&mut self) {
        if self.then.is_valid() {
            self.then.call_deferred(&[]);
        }
    }
}

/// Has `Lives::park_ended` called when `queue_free()` would act.
pub fn park_at_end_of_frame(receiver: &Receiver) {
    if let Some(mut tree) = scene_tree() {
        tree.queue_delete(&Gd::from_object(SpawnBudgetSentinel { then: receiver.method(name!(c"park_ended")) }));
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
