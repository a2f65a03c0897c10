//! Where the engine calls back to. Each layer adds its own methods to this class, in a secondary `#[godot_api]` block.
//!
//! They are plain methods on a hidden object, not Rust closures: the engine may still hold a callable after this
//! library has been unloaded.

use godot::prelude::*;

use crate::engine::{Valid, scene_tree};

#[derive(GodotClass)]
#[class(init, internal, base = Object)]
pub struct SpawnBudgetCallbackReceiver {}

#[godot_api]
impl SpawnBudgetCallbackReceiver {}

/// Owns the one hidden object.
pub struct Receiver(Gd<Object>);

impl Default for Receiver {
    fn default() -> Self {
        Self(SpawnBudgetCallbackReceiver::new_alloc().upcast())
    }
}

impl Receiver {
    pub fn method(&self, name: &StringName) -> Callable {
        self.0.valid().map_or_else(Callable::invalid, |receiver| receiver.callable(name))
    }

    /// Has the method called when `queue_free()` would act.
    pub fn call_at_end_of_frame(&self, method: &StringName) {
        if let Some(mut tree) = scene_tree() {
            tree.queue_delete(&Gd::from_object(SpawnBudgetSentinel { then: self.method(method) }));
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

impl Drop for Receiver {
    fn drop(&mut self) {
        if let Some(receiver) = self.0.valid() {
            receiver.free();
        }
    }
}
