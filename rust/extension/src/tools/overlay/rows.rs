//! The overlay's lines of text.

use crate::tools::context::ToolContext;
use crate::tools::stats::Stats;

pub struct Row {
    pub label: &'static str,
    pub value: fn(&Stats, &ToolContext) -> String,
}

/// Side by side, in large type: where instances came from.
pub const HEADLINES: [Row; 3] = [
    Row { label: "pool hits", value: |it, _| it.pool_hits.to_string() },
    Row { label: "stock hits", value: |it, _| it.stock_hits.to_string() },
    Row { label: "new allocations", value: |it, _| it.new_allocations.to_string() },
];

pub const ROWS: &[Row] = &[
    Row { label: "Budgeted time", value: budgeted_time },
    Row { label: "Whole tick", value: |it, _| format!("{:.2} ms", it.tick_milliseconds) },
    Row {
        label: "Spawns",
        value: |it, _| {
            format!("{} / {}, {} waiting", it.spawns_this_frame, it.max_spawns_per_frame, it.spawn_queue_length)
        },
    },
    Row {
        label: "Despawns",
        value: |it, _| {
            format!("{} / {}, {} waiting", it.despawns_this_frame, it.max_despawns_per_frame, it.despawn_queue_length)
        },
    },
    Row { label: "Population", value: |it, _| format!("{} / {}", it.population, it.max_population) },
    Row {
        label: "Parked, stocked",
        value: |it, _| {
            format!("{}, {}", if it.pooling_enabled { it.parked.to_string() } else { "pool off".into() }, it.stocked)
        },
    },
    Row {
        label: "Sources",
        value: |it, _| format!("{} / {} active, rings ×{:.2}", it.active_sources, it.registered_sources, it.ring_scale),
    },
    Row { label: "Spawned", value: |it, _| format!("{} of {} accepted", it.spawned, it.accepted) },
    Row { label: "Cancelled, refused", value: |it, _| format!("{}, {}", it.cancelled, it.refused) },
    Row { label: "Costliest", value: |_, context| costliest(context, false) },
    Row { label: "Costliest group", value: |_, context| costliest(context, true) },
    Row {
        label: "Last overrun",
        value: |_, context| named_cost(context.scheduler.accounts.borrow().last_overrun.clone()),
    },
    Row { label: "Tick tiers", value: tick_tiers },
    Row { label: "Projectiles", value: |it, _| format!("{} in {:.2} ms", it.projectiles, it.projectile_milliseconds) },
    Row {
        label: "Crowds",
        value: |it, _| format!("{}, {} promoted, {:.2} ms", it.crowd_members, it.crowd_promoted, it.crowd_milliseconds),
    },
];

/// The last figure takes in all further tiers.
fn tick_tiers(stats: &Stats, _: &ToolContext) -> String {
    let count =
        |tiers: std::ops::Range<usize>| tiers.filter_map(|tier| stats.tick_clients_per_tier.get(tier)).sum::<i32>();
    let further = count(2..stats.tick_clients_per_tier.len());
    format!("{} / {} / {further} in {:.2} ms", count(0..1), count(1..2), stats.tick_group_milliseconds)
}

fn budgeted_time(stats: &Stats, _: &ToolContext) -> String {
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

fn costliest(context: &ToolContext, of_groups: bool) -> String {
    let all = context.scheduler.accounts.borrow().costliest();
    named_cost(all.into_iter().find(|(label, _)| label.starts_with("Group ") == of_groups))
}

/// A file's name alone, and as much of it as the row has room for.
fn named_cost(cost: Option<(String, f64)>) -> String {
    const MOST_LETTERS: usize = 20;
    let Some((label, milliseconds)) = cost else { return "none".into() };
    let name = label.trim_start_matches("Group ").rsplit('/').next().unwrap_or_default();
    let name: String = name.chars().filter(|letter| !letter.is_control()).take(MOST_LETTERS).collect();
    format!("{name} {milliseconds:.2} ms")
}
