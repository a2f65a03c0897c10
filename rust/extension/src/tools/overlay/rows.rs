//! The overlay's lines of text.

use crate::scheduler::NamedCost;
use crate::tools::context::ToolContext;
use crate::tools::stats::Stats;

pub struct Row {
    pub label: &'static str,
    pub value: fn(&Stats, &ToolContext) -> String,
}

/// Side by side, in large type: where instances came from.
pub const HEADLINES: [Row; 3] = [
    Row { label: "pool hits", value: |stats, _| stats.pool_hits.to_string() },
    Row { label: "stock hits", value: |stats, _| stats.stock_hits.to_string() },
    Row { label: "new allocations", value: |stats, _| stats.new_allocations.to_string() },
];

pub const ROWS: &[Row] = &[
    Row { label: "Budgeted time", value: budgeted_time },
    Row { label: "Whole tick", value: |stats, _| format!("{:.2} ms", stats.tick_milliseconds) },
    Row {
        label: "Spawns",
        value: |stats, context| {
            let limit = context.spawner.population.borrow().limits.spawns.limit();
            format!("{} / {limit}, {} waiting", stats.spawns_this_frame, stats.spawn_queue_length)
        },
    },
    Row {
        label: "Despawns",
        value: |stats, context| {
            let limit = context.spawner.population.borrow().limits.despawns.limit();
            format!("{} / {limit}, {} waiting", stats.despawns_this_frame, stats.despawn_queue_length)
        },
    },
    Row { label: "Population", value: |stats, _| format!("{} / {}", stats.population, stats.max_population) },
    Row {
        label: "Parked, stocked",
        value: |stats, _| {
            let parked = if stats.pooling_enabled { stats.parked.to_string() } else { "pool off".into() };
            format!("{parked}, {}", stats.stocked)
        },
    },
    Row {
        label: "Sources",
        value: |stats, _| {
            format!("{} / {} active, rings ×{:.2}", stats.active_sources, stats.registered_sources, stats.ring_scale)
        },
    },
    Row { label: "Spawned", value: |stats, _| format!("{} of {} accepted", stats.spawned, stats.accepted) },
    Row { label: "Cancelled, refused", value: |stats, _| format!("{}, {}", stats.cancelled, stats.refused) },
    Row { label: "Costliest", value: |_, context| costliest(context, false) },
    Row { label: "Costliest group", value: |_, context| costliest(context, true) },
    Row {
        label: "Last overrun",
        value: |_, context| named_cost(context.scheduler.accounts.borrow().last_overrun.clone()),
    },
    Row { label: "Tick tiers", value: tick_tiers },
    Row {
        label: "Projectiles",
        value: |stats, _| format!("{} in {:.2} ms", stats.projectiles, stats.projectile_milliseconds),
    },
    Row {
        label: "Crowds",
        value: |stats, _| {
            format!("{}, {} promoted, {:.2} ms", stats.crowd_members, stats.crowd_promoted, stats.crowd_milliseconds)
        },
    },
    Row {
        label: "Co-op",
        value: |stats, _| {
            let [sent, received] =
                [stats.sent_bytes_per_second, stats.received_bytes_per_second].map(|it| it as f64 / 1000.0);
            format!("{sent:.1} out, {received:.1} in KB/s")
        },
    },
];

/// The third number counts all further tiers.
fn tick_tiers(stats: &Stats, _: &ToolContext) -> String {
    let count =
        |tiers: std::ops::Range<usize>| tiers.filter_map(|tier| stats.tick_clients_per_tier.get(tier)).sum::<i32>();
    let further = count(2..stats.tick_clients_per_tier.len());
    format!("{} / {} / {further} in {:.2} ms", count(0..1), count(1..2), stats.tick_group_milliseconds)
}

fn budgeted_time(stats: &Stats, _: &ToolContext) -> String {
    let stop = if stats.time_slice_hit {
        "time full · "
    } else if stats.budget_saturated {
        "count full · "
    } else {
        ""
    };
    match stats.budget_milliseconds {
        0.0 => format!("{stop}{:.2} ms, no limit", stats.service_milliseconds),
        most => format!("{stop}{:.2} / {most:.2} ms", stats.service_milliseconds),
    }
}

fn costliest(context: &ToolContext, of_groups: bool) -> String {
    let all = context.scheduler.accounts.borrow().costliest();
    named_cost(all.into_iter().find(|cost| cost.label.starts_with("Group ") == of_groups))
}

/// A file's name alone, and as much of it as the row has room for.
fn named_cost(cost: Option<NamedCost>) -> String {
    const MOST_LETTERS: usize = 20;
    let Some(NamedCost { label, milliseconds }) = cost else { return "none".into() };
    let name = label.trim_start_matches("Group ").rsplit('/').next().unwrap_or_default();
    let name: String = name.chars().filter(|letter| !letter.is_control()).take(MOST_LETTERS).collect();
    format!("{name} {milliseconds:.2} ms")
}
