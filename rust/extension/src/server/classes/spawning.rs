//! The autoload's methods that belong to one kind of root.

use godot::prelude::*;
use spawn_budget_paired::paired;

use super::{SpawnBudgetServer, with};
use crate::engine::{cast, messages, object_from};
use crate::lives::SpawnOptions;
use crate::sources::{SpawnSource, SpawnSource2D};
use crate::space::{Pose, THREE_D, TWO_D, ToCore};
use crate::spawning::{SpawnBudgetNodeRequest, SpawnBudgetRequest, SpawnBudgetRequest2D};

#[paired]
#[godot_api(secondary)]
impl SpawnBudgetServer {
    /// Queues one instance at a global transform. Returns null when it is refused.
    #[func(gd_self)]
    fn request_spawn(
        _this: Gd<Self>,
        scene: Option<Gd<PackedScene>>,
        transform: Transform3D,
        #[opt(default = 1.0)] weight: f64,
    ) -> Option<Gd<SpawnBudgetRequest>> {
        with("SpawnBudget.request_spawn", |service| {
            let (request, options) = SpawnBudgetRequest::plain(scene, transform, weight);
            let is_accepted = service.spawner.spawning.enqueue(Ok(options));
            is_accepted.then_some(request)
        })
    }

    /// Spawns at once, from the pool, and charges the time to this frame's budget. Returns null when it is refused.
    #[func(gd_self)]
    fn spawn_now(_this: Gd<Self>, scene: Option<Gd<PackedScene>>, transform: Transform3D) -> Option<Gd<Node3D>> {
        let options = SpawnOptions::plain(scene, Pose::ThreeD(transform));
        with("SpawnBudget.spawn_now", |service| cast(&service.spawner.spawning.spawn_immediately(Ok(options))?))
    }

    /// For a puff or a coin: spawns at once at a global position, with the scene's own rotation and scale.
    /// `max_population` does not stop it.
    #[func(gd_self)]
    fn spawn_at(_this: Gd<Self>, scene: Option<Gd<PackedScene>>, position: Vector3) -> Option<Gd<Node3D>> {
        let options =
            SpawnOptions::incidental(scene, Pose::ThreeD(Transform3D { origin: position, ..Transform3D::IDENTITY }));
        with("SpawnBudget.spawn_at", |service| cast(&service.spawner.spawning.spawn_immediately(Ok(options))?))
    }

    /// For a game that has moved its world by `offset`: adds it to every waiting request, projectile and
    /// member of a crowd. Instances are nodes, and move with their parent.
    #[func(gd_self)]
    fn shift_origin(_this: Gd<Self>, offset: Vector3) {
        if !offset.is_finite() {
            messages::warn("SpawnBudget.shift_origin: offset must be finite, so nothing moves.".into());
            return;
        }
        with("SpawnBudget.shift_origin", |service| service.move_world(offset.to_core(), THREE_D));
    }

    /// Queues a request that has options. Returns false when it is refused.
    #[func(gd_self)]
    fn submit(_this: Gd<Self>, request: Option<Gd<SpawnBudgetRequest>>) -> bool {
        with("SpawnBudget.submit", |service| service.spawner.spawning.enqueue(SpawnBudgetRequest::options_of(request)))
    }

    /// Spawns a request that has options at once. Returns null when it is refused.
    #[func(gd_self)]
    fn submit_now(_this: Gd<Self>, request: Option<Gd<SpawnBudgetRequest>>) -> Option<Gd<Node3D>> {
        with("SpawnBudget.submit_now", |service| {
            cast(&service.spawner.spawning.spawn_immediately(SpawnBudgetRequest::options_of(request))?)
        })
    }

    /// The source of a live instance, or null.
    #[func(gd_self)]
    fn get_source_of(_this: Gd<Self>, node: Variant) -> Option<Gd<SpawnSource>> {
        with("SpawnBudget.get_source_of", |service| {
            let lives = &service.spawner.lives;
            lives.source_of(lives.life_of(node.object_id_unchecked()?)?)?.try_cast().ok()
        })
    }

    /// Every SpawnSource in the tree.
    #[func(gd_self)]
    fn get_sources(_this: Gd<Self>) -> Array<Gd<SpawnSource>> {
        with("SpawnBudget.get_sources", |service| {
            service.spawner.sources.all().into_iter().filter_map(|(_, source)| source.try_cast().ok()).collect()
        })
    }
}

#[godot_api(secondary)]
impl SpawnBudgetServer {
    /// Spawns a scene whose root is a Control or a plain Node at once, as the last child of `parent`. No ring applies
    /// to it. Returns null when it is refused.
    #[func(gd_self)]
    fn spawn_node_now(_this: Gd<Self>, scene: Option<Gd<PackedScene>>, parent: Variant) -> Option<Gd<Node>> {
        with("SpawnBudget.spawn_node_now", |service| {
            service.spawner.spawning.spawn_immediately(placeless(scene, &parent))
        })
    }

    /// Queues what `spawn_node_now` does. A weight of 1 queues as if it were 1 m from a viewer. Returns null when it is
    /// refused.
    #[func(gd_self)]
    fn request_spawn_node(
        _this: Gd<Self>,
        scene: Option<Gd<PackedScene>>,
        parent: Variant,
        #[opt(default = 1.0)] weight: f64,
    ) -> Option<Gd<SpawnBudgetNodeRequest>> {
        with("SpawnBudget.request_spawn_node", |service| {
            let (request, handle) = SpawnBudgetNodeRequest::with_handle();
            let options =
                placeless(scene, &parent).map(|options| SpawnOptions { weight, handle: Some(handle), ..options });
            let is_accepted = service.spawner.spawning.enqueue(options);
            is_accepted.then_some(request)
        })
    }
}

fn placeless(scene: Option<Gd<PackedScene>>, parent: &Variant) -> Result<SpawnOptions, &'static str> {
    let parent = object_from::<Node>(parent).ok_or("its parent is null or freed. Pass a node that is in the tree")?;
    Ok(SpawnOptions { parent: (&parent).into(), despawn_distance: 0.0, ..SpawnOptions::plain(scene, Pose::Nowhere) })
}
