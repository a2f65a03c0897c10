//! The autoload's methods. Each takes `gd_self`, because a bind must not last while user code runs.

use godot::prelude::*;

use super::{SpawnBudgetServer, with};
use crate::classes::Running;
use crate::engine::{count_from, messages, object_from, requested_count};
use crate::scenes::check_scene;
use crate::server::service::Service;
use crate::sources::{SpawnSource, SpawnSource2D};
use crate::spawning::PrewarmRequest;
use crate::tools::classes::SpawnBudgetStats;
use crate::tools::commands;
use crate::tools::stats::Stats;

#[godot_api(secondary)]
impl SpawnBudgetServer {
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
        match Service::current() {
            Some(service) => service.pool.hand_out(&service.pool.scene(&scene)),
            None => scene.instantiate(),
        }
    }

    /// Despawns an instance as a kill, from any callback. It is parked when `queue_free()` would have freed it.
    /// Returns false for null, a freed or foreign node, and a second release.
    #[func(gd_self)]
    fn release(_this: Gd<Self>, node: Variant) -> bool {
        with("SpawnBudget.release", |service| {
            let Some(root) = node.object_id_unchecked() else { return false };
            service.spawner.lives.release(root)
        })
    }

    /// Counts the kill now and leaves the body: `despawned` comes, the slot is free and `is_alive` is false. The body
    /// runs on until it is released or freed, or passes its despawn ring. Returns false for anything but a live
    /// instance.
    #[func(gd_self)]
    fn mark_dead(_this: Gd<Self>, node: Variant) -> bool {
        with("SpawnBudget.mark_dead", |service| {
            let lives = &service.spawner.lives;
            let Some(life) = node.object_id_unchecked().and_then(|root| lives.life_of(root)) else { return false };
            lives.mark_dead(life)
        })
    }

    /// As `queue_free()`, but an instance can be reused: it releases an instance, frees any other node, and ignores a
    /// repeat. From another thread it is deferred.
    #[func(gd_self)]
    fn release_or_free(mut this: Gd<Self>, node: Variant) {
        if !godot::init::is_main_thread() {
            this.call_deferred("release_or_free", &[node]);
            return;
        }
        with("SpawnBudget.release_or_free", |service| {
            if let Some(node) = node.object_id_unchecked() {
                service.spawner.lives.release_or_free(node);
            }
        });
    }

    /// Calls `release_or_free` after this much game time, unless the present life ends first. A second call replaces
    /// the first.
    #[func(gd_self)]
    fn release_after(_this: Gd<Self>, node: Variant, seconds: f64) {
        with("SpawnBudget.release_after", |service| {
            if let Some(node) = node.object_id_unchecked() {
                service.spawner.lives.release_after(node, seconds);
            }
        });
    }

    /// As `is_instance_valid()`, for a game that releases: false for null and for a freed, released or parked node or
    /// any part of one, true for any other. From another thread, a release shows only at the end of its frame.
    #[func(gd_self)]
    fn is_alive(_this: Gd<Self>, node: Variant) -> bool {
        if !godot::init::is_main_thread() {
            // Every parked node blocks its signals.
            return object_from::<Object>(&node)
                .is_some_and(|object| !object.is_queued_for_deletion() && !object.is_blocking_signals());
        }
        with("SpawnBudget.is_alive", |service| {
            node.object_id_unchecked().is_some_and(|node| service.spawner.lives.is_alive(node))
        })
    }

    /// A number that is new for every life, and 0 for anything but a live instance. It tells a remembered target from
    /// its reuse.
    #[func(gd_self)]
    fn get_life_id(_this: Gd<Self>, node: Variant) -> i64 {
        with("SpawnBudget.get_life_id", |service| {
            node.object_id_unchecked().map_or(0, |node| service.spawner.lives.life_number(node))
        })
    }

    /// Spreads extra requests over the sources in range, ignoring `max_alive`. Returns how many were accepted.
    #[func(gd_self)]
    fn request_stress(_this: Gd<Self>, #[opt(default = 1000)] count: i64) -> i64 {
        with("SpawnBudget.request_stress", |service| {
            let Some(count) = requested_count("SpawnBudget.request_stress", count) else { return 0 };
            service.spawner.sources.request_stress(count) as i64
        })
    }

    /// Cancels every waiting spawn, and touches nothing alive.
    #[func(gd_self)]
    fn flush_queue(_this: Gd<Self>) {
        with("SpawnBudget.flush_queue", |service| service.spawner.requests.cancel_where(|_| true));
    }

    /// Cancels every spawn and despawns everything at once. What is parked or stocked is freed under the budget.
    #[func(gd_self)]
    fn clear_all(_this: Gd<Self>) {
        with("SpawnBudget.clear_all", |service| service.spawner.clear_all());
    }

    /// Sets the three limits of a frame. A negative value leaves that limit as it is.
    #[func(gd_self)]
    fn set_budget(
        _this: Gd<Self>,
        spawns: i64,
        #[opt(default = -1)] despawns: i64,
        #[opt(default = -1.0)] milliseconds: f64,
    ) {
        let given = |count: i64| (count >= 0).then(|| count_from(count));
        let time = (milliseconds >= 0.0).then_some(if milliseconds.is_finite() { milliseconds } else { 0.0 });
        with("SpawnBudget.set_budget", |service| service.spawner.set_ceilings(given(spawns), given(despawns), time));
    }

    /// The number of live instances.
    #[func(gd_self)]
    fn get_population(_this: Gd<Self>) -> i64 {
        with("SpawnBudget.get_population", |service| service.spawner.population.borrow().live_count() as i64)
    }

    /// Waiting spawns plus waiting despawns.
    #[func(gd_self)]
    fn get_queue_length(this: Gd<Self>) -> i64 {
        Self::get_spawn_queue_length(this.clone()) + Self::get_despawn_queue_length(this)
    }

    /// The number of requests that wait to be spawned.
    #[func(gd_self)]
    fn get_spawn_queue_length(_this: Gd<Self>) -> i64 {
        with("SpawnBudget.get_spawn_queue_length", |service| service.spawner.population.borrow().waiting() as i64)
    }

    /// The number of live instances that wait to be despawned.
    #[func(gd_self)]
    fn get_despawn_queue_length(_this: Gd<Self>) -> i64 {
        with("SpawnBudget.get_despawn_queue_length", |service| {
            service.spawner.population.borrow().despawns_waiting() as i64
        })
    }

    /// Cancels a source's waiting requests and despawns its instances, under the budget.
    #[func(gd_self)]
    fn despawn_source(_this: Gd<Self>, source: Variant) {
        with("SpawnBudget.despawn_source", |_| {
            if let Some(source) = object_from(&source) {
                SpawnSource::despawn_all(source);
            } else if let Some(source) = object_from(&source) {
                SpawnSource2D::despawn_all(source);
            }
        });
    }

    /// A snapshot of every statistic.
    #[func(gd_self)]
    fn get_stats(_this: Gd<Self>) -> Gd<SpawnBudgetStats> {
        let stats = Service::for_call("SpawnBudget.get_stats").map(|service| Stats::read(&service));
        stats.map_or_else(SpawnBudgetStats::new_gd, SpawnBudgetStats::of)
    }

    /// Runs one command, such as `budget 8`, and answers in text. `help` lists them.
    #[func(gd_self)]
    fn run_command(_this: Gd<Self>, line: GString) -> GString {
        with("SpawnBudget.run_command", |service| GString::from(&commands::run(service, &line.to_string())))
    }

    /// What keeps a scene out of the pool or the stock, each with its node and its fix. Empty when there is nothing.
    #[func(gd_self)]
    fn check_scene(_this: Gd<Self>, scene: Option<Gd<PackedScene>>) -> PackedStringArray {
        with("SpawnBudget.check_scene", |service| {
            let findings = match scene {
                Some(scene) => check_scene(&scene, Some(&service.pool), false),
                None => vec!["The scene is null. Pass a PackedScene.".into()],
            };
            findings.iter().map(GString::from).collect()
        })
    }

    /// Builds instances under the budget until `count` are ready, in the default parent's pool or in the stock, and
    /// compiles the scene's shaders. It works while paused.
    #[func(gd_self)]
    fn prewarm(_this: Gd<Self>, scene: Option<Gd<PackedScene>>, count: i64) {
        with("SpawnBudget.prewarm", |service| {
            service.spawner.prewarming.request(PrewarmRequest::of_a_call(scene, count))
        });
    }

    /// How much of the prewarming is done, from 0 to 1. It is 1 when there is none.
    #[func(gd_self)]
    fn get_prewarm_progress(_this: Gd<Self>) -> f64 {
        with("SpawnBudget.get_prewarm_progress", |service| service.spawner.prewarming.progress())
    }
}
