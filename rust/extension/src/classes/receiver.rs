//! Where the engine calls back to. Each layer adds its own methods to this class, in a secondary `#[godot_api]` block.
//!
//! They are plain methods on a hidden object, not Rust closures: the engine may still hold a callable after this
//! library has been unloaded.

use godot::prelude::*;

use crate::engine::Valid;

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
}

impl Drop for Receiver {
    fn drop(&mut self) {
        if let Some(receiver) = self.0.valid() {
            receiver.free();
        }
    }
}
