//! The request that a script holds for a scene that has no place.

use godot::prelude::*;

use super::request::{cancel, instance_of};
use crate::classes::PropertyMap;
use crate::lives::{Progress, RequestHandle, SharedProgress};

/// A waiting spawn of a Control or a plain Node, from `SpawnBudget.request_spawn_node`.
///
/// ```gdscript
/// var request := SpawnBudget.request_spawn_node(preload("res://enemy.tscn"), self)
/// request.properties = {"text": "12"}
/// var label: Node = await request.finished
/// ```
#[derive(GodotClass)]
#[class(init, base = RefCounted)]
pub struct SpawnBudgetNodeRequest {
    /// Set on the root before its `_ready`, for that life only. They may be changed while it waits.
    #[var]
    properties: PropertyMap,
    progress: SharedProgress,
    base: Base<RefCounted>,
}

#[godot_api]
impl SpawnBudgetNodeRequest {
    /// The request ended: `node` is its instance, or null when it was cancelled.
    #[signal]
    fn finished(node: Option<Gd<Node>>);

    /// Takes it out of the queue. Returns false when it was not waiting.
    #[func(gd_self)]
    fn cancel(this: Gd<Self>) -> bool {
        let progress = this.bind().progress.get();
        cancel(progress, "SpawnBudgetNodeRequest.cancel")
    }

    /// Whether it waits in the queue.
    #[func]
    fn is_pending(&self) -> bool {
        matches!(self.progress.get(), Progress::Waiting(_))
    }

    /// Its instance. Null before the spawn, and once that life is over.
    #[func]
    fn get_instance(&self) -> Option<Gd<Node>> {
        instance_of(self.progress.get(), "SpawnBudgetNodeRequest.get_instance")
    }
}

impl SpawnBudgetNodeRequest {
    pub fn with_handle() -> (Gd<Self>, RequestHandle) {
        let progress = SharedProgress::default();
        let request =
            Gd::from_init_fn(|base| Self { properties: PropertyMap::default(), progress: progress.clone(), base });
        (request.clone(), RequestHandle { object: request.upcast(), progress })
    }
}
