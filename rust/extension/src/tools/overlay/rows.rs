//! The overlay's lines of text.

use crate::tools::stats::Stats;

pub struct Row {
    pub label: &'static str,
    pub value: fn(&Stats) -> String,
}

/// Side by side, in large type: in a steady state the first climbs and the second stands still.
pub const HEADLINES: [Row; 2] = [
    Row { label: "pool hits", value: |it| it.pool_hits.to_string() },
    Row { label: "new allocations", value: |it| it.new_allocations.to_string() },
];

pub const ROWS: &[Row] = &[
    Row { label: "Budgeted time", value: budgeted_time },
    Row { label: "Whole tick", value: |it| format!("{:.2} ms", it.tick_milliseconds) },
    Row {
        label: "Spawns",
        value: |it| {
            format!("{} / {}, {} waiting", it.spawns_this_frame, it.max_spawns_per_frame, it.spawn_queue_length)
        },
    },
    Row {
        label: "Despawns",
        value: |it| {
            format!("{} / {}, {} waiting", it.despawns_this_frame, it.max_despawns_per_frame, it.despawn_queue_length)
        },
    },
    Row { label: "Population", value: |it| format!("{} / {}", it.population, it.max_population) },
    Row { label: "Parked", value: |it| if it.pooling_enabled { it.parked.to_string() } else { "pool off".into() } },
    Row {
        label: "Sources",
        value: |it| format!("{} / {} active, rings ×{:.2}", it.active_sources, it.registered_sources, it.ring_scale),
    },
    Row { label: "Spawned", value: |it| format!("{} of {} accepted", it.spawned, it.accepted) },
    Row { label: "Cancelled, refused", value: |it| format!("{}, {}", it.cancelled, it.refused) },
    Row { label: "Freed by the game", value: |it| it.freed_by_game.to_string() },
    Row { label: "Tick tiers", value: tick_tiers },
    Row { label: "Projectiles", value: |it| format!("{} in {:.2} ms", it.projectiles, it.projectile_milliseconds) },
];

/// The last figure takes in all further tiers.
fn tick_tiers(stats: &Stats) -> String {
    let count =
        |tiers: std::ops::Range<usize>| tiers.filter_map(|tier| stats.tick_clients_per_tier.get(tier)).sum::<i32>();
    let further = count(2..stats.tick_clients_per_tier.len());
    format!("{} / {} / {further} in {:.2} ms", count(0..1), count(1..2), stats.tick_group_milliseconds)
}

fn budgeted_time(stats: &Stats) -> String {
    let stop = match (stats.time_slice_hit, stats.budget_saturated) {
        (true, _) => "time full · ",
        (_, true) => "count full · ",
        _ => "",
    };
    match stats.max_milliseconds_per_frame {
        0.0 => format!("{stop}{:.2} ms, no limit", stats.service_milliseconds),
        most => format!("{stop}{:.2} / {most:.2} ms", stats.service_milliseconds),
    }
}
