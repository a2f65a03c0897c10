use godot::prelude::*;
use spawn_budget_core::spawner::{LifeId, RequestId};

use crate::engine::{NodeRef, PropertyMap, Valid};
use crate::runtime::Runtime;

/// The `despawn_distance` that stands for the project's.
pub(super) const DEFAULT_RING: f64 = -1.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Progress {
    #[default]
    Unused,
    Waiting(RequestId),
    Spawned(LifeId),
    /// Cancelled, or in the middle of an immediate spawn.
    Spent,
}

/// One spawn with options. It is used once.
///
/// ```gdscript
/// var request := SpawnBudgetRequest.create(preload("res://enemy.tscn"), global_transform)
/// request.essential = true
/// if SpawnBudget.submit(request):
///     var boss: Node3D = await request.finished
/// ```
#[derive(GodotClass)]
#[class(init, base = RefCounted)]
pub struct SpawnBudgetRequest {
    /// The scene to spawn. Its root must be a Node3D.
    #[var]
    pub(super) scene: Option<Gd<PackedScene>>,
    /// The instance's global transform.
    #[var]
    pub(super) transform: Transform3D,
    /// 2.0 queues as if half as far away.
    #[var]
    #[init(val = 1.0)]
    pub(super) weight: f64,
    /// An essential request is never refused for a ceiling, and its instance is never despawned for one.
    #[var]
    pub(super) essential: bool,
    /// The instance lives in a container under this node. Null is the default parent.
    #[var]
    pub(super) parent: NodeRef<Node>,
    /// Its despawn ring. -1 is the project's default, or never if it is essential. 0 is never.
    #[var]
    #[init(val = DEFAULT_RING)]
    pub(super) despawn_distance: f64,
    /// Set on the root before its `_ready`, for that life only.
    #[var]
    pub(super) properties: PropertyMap,
    pub(super) progress: Progress,
    base: Base<RefCounted>,
}

#[godot_api]
impl SpawnBudgetRequest {
    /// The request ended: `node` is its instance, or null when it was cancelled.
    #[signal]
    fn finished(node: Option<Gd<Node3D>>);

    /// A request for one instance of `scene` at a global transform, for `SpawnBudget.submit` or `submit_now`.
    #[func]
    fn create(scene: Option<Gd<PackedScene>>, transform: Transform3D) -> Gd<Self> {
        Self::plain(scene, transform, 1.0, Progress::Unused)
    }

    /// Whole from the start: with threads on, each bind costs a system call.
    pub(super) fn plain(
        scene: Option<Gd<PackedScene>>,
        transform: Transform3D,
        weight: f64,
        progress: Progress,
    ) -> Gd<Self> {
        Gd::from_init_fn(|base| Self {
            scene,
            transform,
            weight,
            progress,
            essential: false,
            parent: NodeRef::default(),
            despawn_distance: DEFAULT_RING,
            properties: PropertyMap::default(),
            base,
        })
    }

    /// Takes it out of the queue. Returns false when it was not waiting.
    #[func(gd_self)]
    fn cancel(this: Gd<Self>) -> bool {
        let Progress::Waiting(id) = this.bind().progress else { return false };
        Runtime::for_call("SpawnBudgetRequest.cancel").is_some_and(|runtime| runtime.cancel(id))
    }

    /// Whether it waits in the queue.
    #[func]
    fn is_pending(&self) -> bool {
        matches!(self.progress, Progress::Waiting(_))
    }

    /// Its instance. Null before the spawn, and once that life is over.
    #[func]
    fn get_instance(&self) -> Option<Gd<Node3D>> {
        let Progress::Spawned(life) = self.progress else { return None };
        Runtime::for_call("SpawnBudgetRequest.get_instance")?.population.borrow().get_life(life)?.data.root.valid()
    }
}
