//! The request that a script fills in or waits on, in 3D and in 2D.

use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::classes::{PropertyMap, Running};
use crate::engine::NodeRef;
use crate::lives::{
    Lives, Progress, RequestHandle, SharedProgress, SpawnBudgetGroup, SpawnOptions, apply_group_changes,
};
use crate::scenes::SpawnProperties;
use crate::space::Pose;
use crate::spawning::Requests;

#[paired]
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
    scene: Option<Gd<PackedScene>>,
    /// The instance's global transform.
    #[var]
    #[init(val = Transform3D::IDENTITY)]
    transform: Transform3D,
    /// Its priority in the queue: at 2.0 it spawns as soon as one that is half as far away.
    #[var]
    #[init(val = 1.0)]
    weight: f64,
    /// On, it ignores `max_population` and `max_queue_length`, as a boss should.
    #[var]
    essential: bool,
    /// The instance lives in a container under this node. Null is the default parent.
    #[var]
    parent: NodeRef<Node>,
    /// Its despawn ring. -1 is the project's default, or never if it is essential. 0 is never.
    #[var]
    #[init(val = SpawnOptions::DEFAULT_RING)]
    despawn_distance: f64,
    /// Set on the root before its `_ready`, for that life only.
    #[var]
    properties: PropertyMap,
    /// After this much game time in the queue it is spawned whatever the budget. 0 is never.
    #[var]
    max_wait_seconds: f64,
    /// The group whose limits and share of the budget apply to it.
    #[var]
    budget_group: Option<Gd<SpawnBudgetGroup>>,
    /// A scene that takes longer than the budget is built, and later taken down, over several frames. Not with
    /// `submit_now`.
    #[var]
    staged: bool,
    /// Puts the instance right under its parent, with no container. It is then always a fresh one, and never staged.
    #[var]
    direct_child: bool,
    progress: SharedProgress,
    base: Base<RefCounted>,
}

#[paired]
#[godot_api]
impl SpawnBudgetRequest {
    /// The request ended: `node` is its instance, or null when it was cancelled.
    #[signal]
    fn finished(node: Option<Gd<Node3D>>);

    /// A request for one instance of `scene` at a global transform, for `SpawnBudget.submit` or `submit_now`.
    #[func]
    fn create(scene: Option<Gd<PackedScene>>, transform: Transform3D) -> Gd<Self> {
        Self::plain(scene, transform, 1.0).0
    }

    /// Takes it out of the queue. Returns false when it was not waiting.
    #[func(gd_self)]
    fn cancel(this: Gd<Self>) -> bool {
        let progress = this.bind().progress.get();
        cancel(progress, "SpawnBudgetRequest.cancel")
    }

    /// Whether it waits in the queue.
    #[func]
    fn is_pending(&self) -> bool {
        matches!(self.progress.get(), Progress::Waiting(_))
    }

    /// Its instance. Null before the spawn, and once that life is over.
    #[func]
    fn get_instance(&self) -> Option<Gd<Node3D>> {
        instance_of(self.progress.get(), "SpawnBudgetRequest.get_instance")
    }
}

#[paired]
impl SpawnBudgetRequest {
    /// The request and its options are built together, so that it need not be bound: with threads on, each bind costs
    /// a system call.
    pub fn plain(scene: Option<Gd<PackedScene>>, transform: Transform3D, weight: f64) -> (Gd<Self>, SpawnOptions) {
        let options = SpawnOptions::plain(scene.clone(), Pose::ThreeD(transform));
        let progress = SharedProgress::default();
        let SpawnOptions { essential, parent, despawn_distance, .. } = options;
        let request = Gd::from_init_fn(|base| Self {
            scene,
            transform,
            weight,
            essential,
            parent,
            despawn_distance,
            properties: PropertyMap::default(),
            max_wait_seconds: 0.0,
            budget_group: None,
            staged: false,
            direct_child: false,
            progress: progress.clone(),
            base,
        });
        let handle = Some(RequestHandle { object: request.clone().upcast(), progress });
        (request, SpawnOptions { weight, handle, ..options })
    }

    pub fn options_of(this: Option<Gd<Self>>) -> Result<SpawnOptions, &'static str> {
        let this = this.ok_or("the request is null. Make one with SpawnBudgetRequest.create")?;
        let request = this.bind();
        if request.progress.get() != Progress::Unused {
            return Err("the request has been used. Make a new one for each spawn");
        }
        let group = SpawnBudgetGroup::in_use(&request.budget_group);
        apply_group_changes();
        Ok(SpawnOptions {
            weight: request.weight,
            max_wait_seconds: request.max_wait_seconds,
            group,
            is_staged: request.staged,
            is_direct_child: request.direct_child,
            essential: request.essential,
            parent: request.parent,
            despawn_distance: request.despawn_distance,
            properties: SpawnProperties::of_request(&request.properties.0),
            handle: Some(RequestHandle { object: this.clone().upcast(), progress: request.progress.clone() }),
            ..SpawnOptions::plain(request.scene.clone(), Pose::ThreeD(request.transform))
        })
    }
}

pub(super) fn cancel(progress: Progress, member: &str) -> bool {
    let Progress::Waiting(id) = progress else { return false };
    let Some(requests) = Requests::for_call(member) else { return false };
    requests.cancel(id)
}

pub(super) fn instance_of<Root: Inherits<Node>>(progress: Progress, member: &str) -> Option<Gd<Root>> {
    let Progress::Spawned(life) = progress else { return None };
    Lives::for_call(member)?.root(life)?.try_cast().ok()
}
