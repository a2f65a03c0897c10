//! The autoload's class: its properties and signals. It only converts and delegates.
//!
//! Its constants are in `reasons`, and its methods in `methods`, `spawning`, `work` and `world`.

mod callbacks;
mod methods;
mod rays;
mod reasons;
mod spawning;
mod work;
mod world;

use std::rc::Rc;

use godot::classes::InputEvent;
use godot::classes::node::ProcessMode;
use godot::prelude::*;

use crate::classes::Running;
use crate::engine::{count_from, messages};
use crate::server::service::Service;
use crate::sources::{SpawnSource, SpawnSource2D};

/// Spawns and despawns inside a frame budget, from a pool whose reused instances behave like fresh ones.
///
/// The plugin adds it as the autoload `SpawnBudget`. Every member may be called from any hook, signal handler or
/// callback on the main thread.
///
/// ```gdscript
/// SpawnBudget.request_spawn(preload("res://enemy.tscn"), global_transform)
/// var job := SpawnBudget.queue_job(func() -> void: print("There was room."))
/// await job.finished
/// ```
#[derive(GodotClass)]
#[class(base = Node)]
pub struct SpawnBudgetServer {
    /// Off, sources register, requests queue and the overlay draws, but nothing is spawned or despawned.
    #[var(get = is_enabled, set)]
    enabled: PhantomVar<bool>,
    /// The most instances that the queue spawns in one frame. 0 makes them all wait.
    #[var(get, set)]
    max_spawns_per_frame: PhantomVar<i64>,
    /// The most instances that are removed in one frame, kills aside. 0 makes them all wait.
    #[var(get, set)]
    max_despawns_per_frame: PhantomVar<i64>,
    /// The time that one frame may spend on placing, spawning, despawning and upkeep. 0 is no limit.
    #[var(get, set)]
    max_milliseconds_per_frame: PhantomVar<f64>,
    /// Above 0, the budget grows into the time that a frame at this rate would wait, and the two counts grow with it.
    /// -1 is `Engine.max_fps` where that is set, else the display's rate. 0 keeps the budget fixed.
    #[var(get, set)]
    target_fps: PhantomVar<i64>,
    /// The most that a frame's budget grows to under `target_fps`.
    #[var(get, set)]
    max_spare_milliseconds: PhantomVar<f64>,
    /// Live instances plus waiting requests. Lowering it cancels the least urgent requests, then despawns the furthest.
    #[var(get, set)]
    max_population: PhantomVar<i64>,
    /// The most waiting requests.
    #[var(get, set)]
    max_queue_length: PhantomVar<i64>,
    /// Multiplies every ring.
    #[var(get, set)]
    ring_scale: PhantomVar<f64>,
    /// Off, every spawn is a fresh instance, and the parked ones are freed under the budget.
    #[var(get = is_pooling_enabled, set)]
    pooling_enabled: PhantomVar<bool>,
    /// Whether the overlay shows.
    #[var(get = is_overlay_visible, set)]
    overlay_visible: PhantomVar<bool>,
    /// Draws the rings and the waiting spawn points.
    #[var(get, set)]
    debug_draw: PhantomVar<bool>,
    /// The parent of instances that name none. Null is the current scene.
    #[var(get, set)]
    default_parent: PhantomVar<Option<Gd<Node>>>,
    /// Only the first server owns one. Its methods find it through `Service::current`, which needs no bind.
    service: Option<Rc<Service>>,
    base: Base<Node>,
}

#[godot_api]
impl INode for SpawnBudgetServer {
    fn init(base: Base<Node>) -> Self {
        let mut node = base.to_init_gd();
        node.set_process_mode(ProcessMode::ALWAYS);
        // Last of all: the cameras have moved by then, and immediate spawns have been charged.
        node.set_process_priority(i32::MAX);
        node.set_physics_process_priority(i32::MAX);
        Self {
            enabled: PhantomVar::default(),
            max_spawns_per_frame: PhantomVar::default(),
            max_despawns_per_frame: PhantomVar::default(),
            max_milliseconds_per_frame: PhantomVar::default(),
            target_fps: PhantomVar::default(),
            max_spare_milliseconds: PhantomVar::default(),
            max_population: PhantomVar::default(),
            max_queue_length: PhantomVar::default(),
            ring_scale: PhantomVar::default(),
            pooling_enabled: PhantomVar::default(),
            overlay_visible: PhantomVar::default(),
            debug_draw: PhantomVar::default(),
            default_parent: PhantomVar::default(),
            service: Service::start_for(node.instance_id()),
            base,
        }
    }

    fn enter_tree(&mut self) {
        if self.service.is_none() {
            let node = messages::describe(&self.base());
            messages::warn(format!(
                "{node} does nothing: the SpawnBudget autoload is the one server. Remove this node."
            ));
        }
    }

    #[func(gd_self)]
    fn process(this: Gd<Self>, delta: f64) {
        let Some(service) = owned_by(&this) else { return };
        service.tick(delta, || {
            service.overlay.update(&service);
            service.debugger.note_frame(service.scheduler.last_frame.get().budgeted);
        });
    }

    #[func(gd_self)]
    fn physics_process(this: Gd<Self>, delta: f64) {
        if let Some(service) = owned_by(&this) {
            service.physics_tick(delta);
        }
    }

    #[func(gd_self)]
    fn input(this: Gd<Self>, event: Gd<InputEvent>) {
        if let Some(service) = owned_by(&this) {
            service.overlay.handle_input(&service, event);
        }
    }
}

fn owned_by(server: &Gd<SpawnBudgetServer>) -> Option<Rc<Service>> {
    Service::current().filter(|service| service.server == server.instance_id_unchecked())
}

/// Off the main thread a member does nothing, says why, and answers with its type's default.
fn with<R: Default>(member: &str, act: impl FnOnce(&Service) -> R) -> R {
    match Service::for_call(member) {
        Some(service) => act(&service),
        None => R::default(),
    }
}

/// Turns down a negative or non-finite value for a ceiling.
fn set_amount(member: &str, value: f64, set: impl FnOnce(&Service)) {
    if value >= 0.0 && value.is_finite() {
        with(member, set);
    } else {
        messages::warn(format!("{member} must be a number of 0 or more, so it keeps its value."));
    }
}

#[godot_api]
impl SpawnBudgetServer {
    /// A 3D instance was spawned. `source` is null for a direct request.
    #[signal]
    fn spawned(node: Gd<Node3D>, source: Option<Gd<SpawnSource>>);
    /// A 3D instance was killed or removed. It comes exactly once for each spawn, while the node is still valid.
    /// `reason` is a `REASON_` constant.
    #[signal]
    fn despawned(node: Gd<Node3D>, source: Option<Gd<SpawnSource>>, reason: i64);
    /// As `spawned`, for a 2D instance.
    #[signal]
    fn spawned_2d(node: Gd<Node2D>, source: Option<Gd<SpawnSource2D>>);

    /// As `despawned`, for a 2D instance.
    #[signal]
    fn despawned_2d(node: Gd<Node2D>, source: Option<Gd<SpawnSource2D>>, reason: i64);

    /// As `spawned`, for a Control or a plain Node.
    #[signal]
    fn spawned_node(node: Gd<Node>);

    /// As `despawned`, for a Control or a plain Node.
    #[signal]
    fn despawned_node(node: Gd<Node>, reason: i64);

    /// A request was not accepted. It comes at most once a frame for each reason.
    #[signal]
    fn refused(scene: Option<Gd<PackedScene>>, reason: GString);
    /// All that was asked of `prewarm` is done. It always comes, and never inside the call.
    #[signal]
    fn prewarm_finished();
    /// There is room in the frame's budget. It comes at most once a frame, for a loop that found it spent.
    #[signal]
    fn budget_available();
    /// `settle` is over. It always comes, and never inside the call.
    #[signal]
    fn settled();

    // The properties' accessors. None of them runs user code, so they may bind.

    #[func]
    fn is_enabled(&self) -> bool {
        with("SpawnBudget.enabled", |service| service.spawner.lives.is_enabled.get())
    }

    #[func]
    fn set_enabled(&mut self, value: bool) {
        with("SpawnBudget.enabled", |service| service.spawner.lives.is_enabled.set(value));
    }

    #[func]
    fn get_max_spawns_per_frame(&self) -> i64 {
        with("SpawnBudget.max_spawns_per_frame", |service| {
            service.spawner.population.borrow().limits.spawns.most as i64
        })
    }

    #[func]
    fn set_max_spawns_per_frame(&mut self, value: i64) {
        set_amount("SpawnBudget.max_spawns_per_frame", value as f64, |service| {
            service.spawner.population.borrow_mut().limits.spawns.most = count_from(value)
        });
    }

    #[func]
    fn get_max_despawns_per_frame(&self) -> i64 {
        with("SpawnBudget.max_despawns_per_frame", |service| {
            service.spawner.population.borrow().limits.despawns.most as i64
        })
    }

    #[func]
    fn set_max_despawns_per_frame(&mut self, value: i64) {
        set_amount("SpawnBudget.max_despawns_per_frame", value as f64, |service| {
            service.spawner.population.borrow_mut().limits.despawns.most = count_from(value)
        });
    }

    #[func]
    fn get_max_milliseconds_per_frame(&self) -> f64 {
        with("SpawnBudget.max_milliseconds_per_frame", |service| service.scheduler.budget.borrow().max_milliseconds)
    }

    #[func]
    fn set_max_milliseconds_per_frame(&mut self, value: f64) {
        set_amount("SpawnBudget.max_milliseconds_per_frame", value, |service| {
            service.scheduler.budget.borrow_mut().max_milliseconds = value
        });
    }

    #[func]
    fn get_target_fps(&self) -> i64 {
        with("SpawnBudget.target_fps", |service| service.scheduler.clock.target_fps.get())
    }

    #[func]
    fn set_target_fps(&mut self, value: i64) {
        if value >= -1 {
            with("SpawnBudget.target_fps", |service| service.scheduler.clock.target_fps.set(value));
        } else {
            messages::warn("SpawnBudget.target_fps must be -1 or more, so it keeps its value.".into());
        }
    }

    #[func]
    fn get_max_spare_milliseconds(&self) -> f64 {
        with("SpawnBudget.max_spare_milliseconds", |service| service.scheduler.clock.max_spare_milliseconds.get())
    }

    #[func]
    fn set_max_spare_milliseconds(&mut self, value: f64) {
        set_amount("SpawnBudget.max_spare_milliseconds", value, |service| {
            service.scheduler.clock.max_spare_milliseconds.set(value)
        });
    }

    #[func]
    fn get_max_population(&self) -> i64 {
        with("SpawnBudget.max_population", |service| service.spawner.population.borrow().limits.max_population as i64)
    }

    #[func]
    fn set_max_population(&mut self, value: i64) {
        set_amount("SpawnBudget.max_population", value as f64, |service| {
            service.spawner.population.borrow_mut().limits.max_population = count_from(value)
        });
    }

    #[func]
    fn get_max_queue_length(&self) -> i64 {
        with("SpawnBudget.max_queue_length", |service| {
            service.spawner.population.borrow().limits.max_queue_length as i64
        })
    }

    #[func]
    fn set_max_queue_length(&mut self, value: i64) {
        set_amount("SpawnBudget.max_queue_length", value as f64, |service| {
            service.spawner.population.borrow_mut().limits.max_queue_length = count_from(value)
        });
    }

    #[func]
    fn get_ring_scale(&self) -> f64 {
        with("SpawnBudget.ring_scale", |service| service.spawner.population.borrow().limits.ring_scale)
    }

    #[func]
    fn set_ring_scale(&mut self, value: f64) {
        set_amount("SpawnBudget.ring_scale", value, |service| {
            service.spawner.population.borrow_mut().limits.ring_scale = value
        });
    }

    #[func]
    fn is_pooling_enabled(&self) -> bool {
        with("SpawnBudget.pooling_enabled", |service| service.pool.settings.get().enabled)
    }

    #[func]
    fn set_pooling_enabled(&mut self, value: bool) {
        with("SpawnBudget.pooling_enabled", |service| service.pool.configure(|pool| pool.enabled = value));
    }

    #[func]
    fn is_overlay_visible(&self) -> bool {
        with("SpawnBudget.overlay_visible", |service| service.display.visible.get())
    }

    #[func]
    fn set_overlay_visible(&mut self, value: bool) {
        with("SpawnBudget.overlay_visible", |service| service.display.visible.set(value));
    }

    #[func]
    fn get_debug_draw(&self) -> bool {
        with("SpawnBudget.debug_draw", |service| service.display.debug_draw.get())
    }

    #[func]
    fn set_debug_draw(&mut self, value: bool) {
        with("SpawnBudget.debug_draw", |service| service.display.debug_draw.set(value));
    }

    #[func]
    fn get_default_parent(&self) -> Option<Gd<Node>> {
        with("SpawnBudget.default_parent", |service| service.spawner.parents.default.get().get())
    }

    #[func]
    fn set_default_parent(&mut self, value: Option<Gd<Node>>) {
        with("SpawnBudget.default_parent", |service| service.spawner.parents.default.set(value.into()));
    }
}
