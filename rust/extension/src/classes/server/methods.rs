//! The autoload's methods. Each takes `gd_self`, because a bind must not last while user code runs.

use godot::prelude::*;

use super::{SpawnBudgetServer, with};
use crate::classes::request::SpawnBudgetRequest;
use crate::classes::service::Service;
use crate::classes::source::SpawnSource;
use crate::classes::stats::SpawnBudgetStats;
use crate::engine::{count_from, messages, object_from};
use crate::pool;
use crate::space::{Pose, THREE_D, ToCore};
use crate::spawner::{PrewarmRequest, SpawnOptions};
use crate::tools::commands;
use crate::tools::stats::Stats;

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
        with("SpawnBudget.request_spawn", |it| {
            let (request, options) = SpawnBudgetRequest::plain(scene, transform, weight);
            it.spawner.enqueue(Ok(options)).then_some(request)
        })
    }

    /// Spawns at once, from the pool, and charges the time to this frame's budget. Returns null when it is refused.
    #[func(gd_self)]
    fn spawn_now(_this: Gd<Self>, scene: Option<Gd<PackedScene>>, transform: Transform3D) -> Option<Gd<Node3D>> {
        let options = SpawnOptions::plain(scene, Pose::ThreeD(transform));
        with("SpawnBudget.spawn_now", |it| it.spawner.spawn_immediately(Ok(options))?.try_cast().ok())
    }

    /// For a puff or a coin: spawns at once at a global position, with the scene's own rotation and scale.
    /// It is never refused for a ceiling.
    #[func(gd_self)]
    fn spawn_at(_this: Gd<Self>, scene: Option<Gd<PackedScene>>, position: Vector3) -> Option<Gd<Node3D>> {
        let options = SpawnOptions::incidental(scene, Pose::ThreeD(Transform3D::new(Basis::IDENTITY, position)));
        with("SpawnBudget.spawn_at", |it| it.spawner.spawn_immediately(Ok(options))?.try_cast().ok())
    }

    /// For a game that has moved its world by `offset`: adds it to every waiting request and every projectile.
    /// Instances are nodes, and move with their parent.
    #[func(gd_self)]
    fn shift_origin(_this: Gd<Self>, offset: Vector3) {
        if !offset.is_finite() {
            return messages::warn("SpawnBudget.shift_origin: offset must be finite, so nothing moves.".into());
        }
        with("SpawnBudget.shift_origin", |it| it.shift_origin(offset.to_core(), THREE_D));
    }

    /// The drop-in for `scene.instantiate()`: a fresh instance outside the tree that is the caller's own. It comes
    /// from the stock when there is one.
    #[func(gd_self)]
    fn instantiate(_this: Gd<Self>, scene: Option<Gd<PackedScene>>) -> Option<Gd<Node>> {
        let Some(scene) = scene.filter(|scene| scene.can_instantiate()) else {
            messages::error(
                "SpawnBudget.instantiate: the scene is null or empty. Pass a PackedScene with a root.".into(),
            );
            return None;
        };
        Service::current().map_or_else(|| scene.instantiate(), |it| it.pool.hand_out(&it.pool.scene(&scene)))
    }

    /// Queues a request that has options. Returns false when it is refused.
    #[func(gd_self)]
    fn submit(_this: Gd<Self>, request: Option<Gd<SpawnBudgetRequest>>) -> bool {
        with("SpawnBudget.submit", |it| it.spawner.enqueue(options_of(it, request)))
    }

    /// Spawns a request that has options at once. Returns null when it is refused.
    #[func(gd_self)]
    fn submit_now(_this: Gd<Self>, request: Option<Gd<SpawnBudgetRequest>>) -> Option<Gd<Node3D>> {
        with("SpawnBudget.submit_now", |it| it.spawner.spawn_immediately(options_of(it, request))?.try_cast().ok())
    }

    /// Ends an instance's life, from any callback. It is parked when `queue_free()` would have freed it.
    /// Returns false for null, a freed or foreign node, and a second release.
    #[func(gd_self)]
    fn release(_this: Gd<Self>, node: Variant) -> bool {
        with("SpawnBudget.release", |it| node.object_id_unchecked().is_some_and(|root| it.spawner.release(root)))
    }

    /// Counts the kill now and leaves the body: `despawned` comes, the slot is free and `is_alive` is false. The body runs
    /// on until it is released or freed, or passes its despawn ring. Returns false for anything but a live instance.
    #[func(gd_self)]
    fn mark_dead(_this: Gd<Self>, node: Variant) -> bool {
        with("SpawnBudget.mark_dead", |it| {
            node.object_id_unchecked()
                .and_then(|root| it.spawner.life_of(root))
                .is_some_and(|live| it.spawner.mark_dead(&live))
        })
    }

    /// As `queue_free()`, but an instance can be reused: it releases an instance, frees any other node, and ignores a repeat.
    /// From another thread it is deferred.
    #[func(gd_self)]
    fn release_or_free(mut this: Gd<Self>, node: Variant) {
        if !godot::init::is_main_thread() {
            return drop(this.call_deferred("release_or_free", &[node]));
        }
        with("SpawnBudget.release_or_free", |it| {
            node.object_id_unchecked().map(|node| it.spawner.release_or_free(node))
        });
    }

    /// Calls `release_or_free` after this much game time, unless the present life ends first. A second call replaces
    /// the first.
    #[func(gd_self)]
    fn release_after(_this: Gd<Self>, node: Variant, seconds: f64) {
        with("SpawnBudget.release_after", |it| {
            node.object_id_unchecked().map(|node| it.spawner.release_after(node, seconds))
        });
    }

    /// As `is_instance_valid()`, for a game that releases: false for null and for a freed, released or parked node or any part
    /// of one, true for any other. From another thread, a release shows only at the end of its frame.
    #[func(gd_self)]
    fn is_alive(_this: Gd<Self>, node: Variant) -> bool {
        if !godot::init::is_main_thread() {
            // Every parked node blocks its signals.
            return object_from::<Object>(&node)
                .is_some_and(|it| !it.is_queued_for_deletion() && !it.is_blocking_signals());
        }
        with("SpawnBudget.is_alive", |it| node.object_id_unchecked().is_some_and(|node| it.spawner.is_alive(node)))
    }

    /// The source of a live instance, or null.
    #[func(gd_self)]
    fn get_source_of(_this: Gd<Self>, node: Variant) -> Option<Gd<SpawnSource>> {
        with("SpawnBudget.get_source_of", |it| {
            it.spawner.life_of(node.object_id_unchecked()?)?.source_node()?.try_cast().ok()
        })
    }

    /// A number that is new for every life, and 0 for anything but a live instance. It tells a remembered target from
    /// its reuse.
    #[func(gd_self)]
    fn get_life_id(_this: Gd<Self>, node: Variant) -> i64 {
        with("SpawnBudget.get_life_id", |it| node.object_id_unchecked().map_or(0, |node| it.spawner.life_number(node)))
    }

    /// Spreads extra requests over the sources in range, ignoring `max_alive`. Returns how many were accepted.
    #[func(gd_self)]
    fn request_stress(_this: Gd<Self>, #[opt(default = 1000)] count: i64) -> i64 {
        with("SpawnBudget.request_stress", |it| it.spawner.request_stress(count_from(count)) as i64)
    }

    /// Cancels every waiting spawn, and touches nothing alive.
    #[func(gd_self)]
    fn flush_queue(_this: Gd<Self>) {
        with("SpawnBudget.flush_queue", |it| it.spawner.flush_queue());
    }

    /// Cancels every spawn and despawns everything at once. What is parked or stocked is freed under the budget.
    #[func(gd_self)]
    fn clear_all(_this: Gd<Self>) {
        with("SpawnBudget.clear_all", |it| it.spawner.clear_all());
    }

    /// Sets the three ceilings of a frame. A negative value leaves that ceiling alone.
    #[func(gd_self)]
    fn set_budget(
        _this: Gd<Self>,
        spawns: i64,
        #[opt(default = -1)] despawns: i64,
        #[opt(default = -1.0)] milliseconds: f64,
    ) {
        let given = |count: i64| (count >= 0).then(|| count_from(count));
        let time = (milliseconds >= 0.0).then_some(if milliseconds.is_finite() { milliseconds } else { 0.0 });
        with("SpawnBudget.set_budget", |it| it.spawner.set_ceilings(given(spawns), given(despawns), time));
    }

    /// The number of live instances.
    #[func(gd_self)]
    fn get_population(_this: Gd<Self>) -> i64 {
        with("SpawnBudget.get_population", |it| it.spawner.population.borrow().live_count() as i64)
    }

    /// Waiting spawns plus waiting despawns.
    #[func(gd_self)]
    fn get_queue_length(this: Gd<Self>) -> i64 {
        Self::get_spawn_queue_length(this.clone()) + Self::get_despawn_queue_length(this)
    }

    /// The number of requests that wait to be spawned.
    #[func(gd_self)]
    fn get_spawn_queue_length(_this: Gd<Self>) -> i64 {
        with("SpawnBudget.get_spawn_queue_length", |it| it.spawner.population.borrow().waiting() as i64)
    }

    /// The number of live instances that wait to be despawned.
    #[func(gd_self)]
    fn get_despawn_queue_length(_this: Gd<Self>) -> i64 {
        with("SpawnBudget.get_despawn_queue_length", |it| it.spawner.population.borrow().despawns_waiting() as i64)
    }

    /// Every source in the tree.
    #[func(gd_self)]
    fn get_sources(_this: Gd<Self>) -> Array<Gd<SpawnSource>> {
        with("SpawnBudget.get_sources", |it| {
            it.spawner.sources().into_iter().filter_map(|(_, source)| source.try_cast().ok()).collect()
        })
    }

    /// Cancels a source's waiting requests and despawns its instances, under the budget.
    #[func(gd_self)]
    fn despawn_source(_this: Gd<Self>, source: Variant) {
        with("SpawnBudget.despawn_source", |_| object_from(&source).map(SpawnSource::despawn_all));
    }

    /// A snapshot of every statistic.
    #[func(gd_self)]
    fn get_stats(_this: Gd<Self>) -> Gd<SpawnBudgetStats> {
        let stats = Service::for_call("SpawnBudget.get_stats").map(|it| Stats::read(&it));
        stats.map_or_else(SpawnBudgetStats::new_gd, SpawnBudgetStats::of)
    }

    /// Runs one command, such as `budget 8`, and answers in text. `help` lists them.
    #[func(gd_self)]
    fn run_command(_this: Gd<Self>, line: GString) -> GString {
        with("SpawnBudget.run_command", |it| GString::from(&commands::run(it, &line.to_string())))
    }

    /// What in a scene will defeat pooling, each with its node and its fix. Empty when there is nothing.
    #[func(gd_self)]
    fn check_scene(_this: Gd<Self>, scene: Option<Gd<PackedScene>>) -> PackedStringArray {
        with("SpawnBudget.check_scene", |it| {
            let findings = scene.map(|scene| pool::check_scene(&scene, Some(&it.pool), false));
            let findings = findings.unwrap_or_else(|| vec!["The scene is null. Pass a PackedScene.".into()]);
            findings.iter().map(GString::from).collect()
        })
    }

    /// Builds instances under the budget until `count` are ready, in the default parent's pool or in the stock, and
    /// compiles the scene's shaders. It works while paused.
    #[func(gd_self)]
    fn prewarm(_this: Gd<Self>, scene: Option<Gd<PackedScene>>, count: i64) {
        with("SpawnBudget.prewarm", |it| it.spawner.prewarm(PrewarmRequest::Scene(scene, count_from(count))));
    }

    /// How much of the prewarming is done, from 0 to 1. It is 1 when there is none.
    #[func(gd_self)]
    fn get_prewarm_progress(_this: Gd<Self>) -> f64 {
        with("SpawnBudget.get_prewarm_progress", |it| it.spawner.prewarm_progress())
    }
}

fn options_of(service: &Service, request: Option<Gd<SpawnBudgetRequest>>) -> Result<SpawnOptions, &'static str> {
    SpawnBudgetRequest::options_of(request).inspect(|_| service.groups.apply_changes(service))
}
