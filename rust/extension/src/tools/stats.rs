//! The statistics. Each is declared once, here: its property, its help and its place in the dictionary follow.

use godot::prelude::*;

use super::context::ToolContext;

/// Hands the list to another macro. The Godot class is made from it too.
macro_rules! statistics {
    ($then:ident) => {
        $then! { |context, frame, population, tier_counts|
            /// Instances that the queue spawned in the last frame. Immediate spawns are not among them.
            spawns_this_frame: [i64] = population.limits.spawns.used_last_frame as i64,
            /// Instances that the budget despawned in the last frame. Releases are not among them.
            despawns_this_frame: [i64] = population.limits.despawns.used_last_frame as i64,
            /// All the time that the spawner and the pool took in the last frame.
            tick_milliseconds: [f64] = frame.tick_milliseconds,
            /// The part of that time which counts against the budget.
            service_milliseconds: [f64] = frame.budgeted.milliseconds,
            /// This frame's budget: `max_milliseconds_per_frame`, or more under `target_fps` or `settle`. 0 is no limit.
            budget_milliseconds: [f64] = context.scheduler.budget.borrow().finite_ceiling(),
            /// Whether a limit left work waiting in the last frame.
            budget_saturated: [bool] = frame.budgeted.saturated,
            /// Whether that was the time limit.
            time_slice_hit: [bool] = frame.budgeted.time_slice_hit,
            /// Live instances.
            population: [i64] = population.live_count() as i64,
            /// Requests that wait to be spawned.
            spawn_queue_length: [i64] = population.waiting() as i64,
            /// Live instances that wait to be despawned.
            despawn_queue_length: [i64] = population.despawns_waiting() as i64,
            /// Instances that wait in a pool for another life.
            parked: [i64] = context.pool.parked_count() as i64,
            /// Fresh instances that wait in a stock, outside the tree.
            stocked: [i64] = context.pool.stocked_count() as i64,
            /// Sources that are enabled, can process and are inside their keep-alive ring.
            active_sources: [i64] = population.active_sources() as i64,
            /// Sources in the tree.
            registered_sources: [i64] = population.source_ids().len() as i64,
            /// Requests accepted since the start. Always `spawned + cancelled + spawn_queue_length`.
            accepted: [i64] = population.totals().accepted as i64,
            /// Spawns since the start.
            spawned: [i64] = population.totals().spawned as i64,
            /// Accepted requests that ended without an instance.
            cancelled: [i64] = population.totals().cancelled as i64,
            /// Requests that were not accepted.
            refused: [i64] = population.totals().refused as i64,
            /// Spawns that reused a parked instance.
            pool_hits: [i64] = context.pool.reuse_hits() as i64,
            /// Spawns, and calls of `instantiate`, that took an instance from a stock.
            stock_hits: [i64] = context.pool.stock_hits() as i64,
            /// Scenes instantiated, prewarmed and stocked ones included. It stands still while instances are reused.
            new_allocations: [i64] = context.pool.allocations.get() as i64,
            /// Live instances that the game freed or reparented itself.
            freed_by_game: [i64] = context.spawner.lives.freed_by_game.get() as i64,
            /// Requests and jobs that were done whatever the budget, because their `max_wait_seconds` had passed.
            overdue: [i64] = (context.spawner.spawning.overdue.get() + context.jobs.overdue.get()) as i64,
            /// Tick group clients in the tree, parked ones aside.
            tick_clients: [i64] = tier_counts.iter().sum::<i32>().into(),
            /// How many of them are in each tier.
            tick_clients_per_tier: [PackedInt32Array] = tier_counts.as_slice().into(),
            /// The time of the tick groups' loop in the last frame, with the scripts that it ran.
            tick_group_milliseconds: [f64] = context.ticks.last_frame_milliseconds.get(),
            /// Projectiles in flight.
            projectiles: [i64] = context.projectiles.count() as i64,
            /// The time of moving, sweeping and drawing them in the last frame, with the handlers of their signals.
            projectile_milliseconds: [f64] = context.projectiles.last_frame_milliseconds.get(),
            /// Members of crowds, promoted ones included.
            crowd_members: [i64] = context.crowds.member_count() as i64,
            /// Members that an instance stands in for.
            crowd_promoted: [i64] = context.crowds.promoted_count() as i64,
            /// The time of moving and drawing crowds in the last frame, with the handlers of their signals.
            crowd_milliseconds: [f64] = context.crowds.last_frame_milliseconds.get(),
            /// What all synchronizers have sent in the last second, to all peers together.
            sent_bytes_per_second: [i64] = context.network.sent_bytes_per_second(),
            /// What they have received in that second, without the network's own headers.
            received_bytes_per_second: [i64] = context.network.received_bytes_per_second(),
            /// Their time in the last physics tick.
            network_milliseconds: [f64] = context.network.last_tick_milliseconds.get(),
            /// The spawn limit, before it grows with the budget.
            max_spawns_per_frame: [i64] = population.limits.spawns.most as i64,
            /// The despawn limit, before it grows with the budget.
            max_despawns_per_frame: [i64] = population.limits.despawns.most as i64,
            /// The time limit, before it grows.
            max_milliseconds_per_frame: [f64] = context.scheduler.budget.borrow().max_milliseconds,
            /// The population limit in force.
            max_population: [i64] = population.limits.max_population as i64,
            /// Whether instances are reused.
            pooling_enabled: [bool] = context.pool.settings.get().enabled,
            /// The factor on every ring.
            ring_scale: [f64] = population.limits.ring_scale,
        }
    };
}
pub(crate) use statistics;

macro_rules! declare {
    (
        |$context:ident, $frame:ident, $population:ident, $tier_counts:ident|
        $($(#[$help:meta])+ $name:ident: [$type:ty] = $value:expr,)+
    ) => {
        pub struct Stats {
            $(pub $name: $type,)+
        }

        impl Stats {
            pub fn read($context: &ToolContext) -> Self {
                let $frame = $context.scheduler.last_frame.get();
                let $population = $context.spawner.population.borrow();
                let $tier_counts = $context.ticks.census();
                Self { $($name: $value,)+ }
            }

            pub fn entries(&self) -> Vec<(&'static str, Variant)> {
                vec![$((stringify!($name), self.$name.to_variant()),)+]
            }
        }
    };
}
statistics!(declare);

impl Stats {
    pub fn to_dictionary(&self) -> VarDictionary {
        self.entries().into_iter().map(|(name, value)| (name.to_variant(), value)).collect()
    }
}
