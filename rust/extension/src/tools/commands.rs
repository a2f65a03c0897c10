//! Carries out the commands that the core has read.

use godot::prelude::*;
use spawn_budget_core::commands::{COMMANDS, Command, parse};
use spawn_budget_core::lives::Rings;

use super::context::ToolContext;
use super::directors::{DirectorRow, director_rows, trigger};
use super::pool_rows::{PoolRow, pool_rows};
use super::source_row::SourceRow;
use super::stats::Stats;
use crate::engine::messages;
use crate::scheduler::NamedCost;

/// A longer list ends with a count of the rest.
const MOST_LINES: usize = 200;
const MOST_ACCOUNTS: usize = 5;

pub fn run(context: &ToolContext, line: &str) -> String {
    let command = match parse(line) {
        Ok(command) => command,
        Err(problem) => return problem.to_string(),
    };
    match command {
        Command::Help => lines(COMMANDS.iter().map(|command| format!("{}: {}", command.usage, command.help)), ""),
        Command::Stats => {
            let entries = Stats::read(context).entries();
            lines(entries.into_iter().map(|(name, value)| format!("{name}: {value}")), "")
        }
        Command::Sources => list_sources(context),
        Command::Pools => list_pools(context),
        Command::Budget { spawns, despawns, milliseconds, target_fps } => {
            context.spawner.set_ceilings(spawns, despawns, milliseconds);
            if let Some(rate) = target_fps {
                context.scheduler.clock.target_fps.set(rate);
            }
            describe_budget(context)
        }
        Command::Population(most) => {
            let mut population = context.spawner.population.borrow_mut();
            if let Some(most) = most {
                population.limits.max_population = most;
            }
            format!("Population: {} of at most {}.", population.live_count(), population.limits.max_population)
        }
        Command::Rings(scale) => {
            let limits = &mut context.spawner.population.borrow_mut().limits;
            if let Some(scale) = scale {
                limits.ring_scale = scale;
            }
            format!("Ring scale: {}.", limits.ring_scale)
        }
        Command::Pool(wanted) => switch("Pooling", wanted, context.pool.settings.get().enabled, |on| {
            context.pool.configure(|pool| pool.enabled = on)
        }),
        Command::Stress(count) => stress(context, count.unwrap_or(1000)),
        Command::Directors => list_directors(context),
        Command::Trigger(name) => trigger(context, &name),
        Command::Ticks(wanted) => switch_ticks(context, wanted),
        Command::Clear => {
            context.spawner.clear_all();
            "Cleared.".into()
        }
        Command::Overlay(wanted) => {
            switch("Overlay", wanted, context.display.visible.get(), |on| context.display.visible.set(on))
        }
        Command::Debug(wanted) => {
            switch("Debug drawing", wanted, context.display.debug_draw.get(), |on| context.display.debug_draw.set(on))
        }
    }
}

fn describe_budget(context: &ToolContext) -> String {
    let stats = Stats::read(context);
    let most = stats.max_milliseconds_per_frame;
    let time = if most > 0.0 { format!("{most} ms") } else { "no time limit".into() };
    let clock = &context.scheduler.clock;
    let spare = clock.max_spare_milliseconds.get();
    let growth = match clock.target_fps.get() {
        rate if rate == 0 || most == 0.0 || spare <= most => String::new(),
        ..0 => format!(" It grows up to {spare} ms, at the game's own rate."),
        rate => format!(" It grows up to {spare} ms, at {rate} frames a second."),
    };
    format!(
        "Budget: {} spawns, {} despawns and {time} per frame.{growth}",
        stats.max_spawns_per_frame, stats.max_despawns_per_frame
    )
}

fn stress(context: &ToolContext, count: usize) -> String {
    let accepted = context.spawner.sources.request_stress(count);
    if accepted == count {
        return format!("Requested {count}.");
    }
    format!(
        "Requested {accepted} of {count}. \
         The rest needs a higher max_population or max_queue_length, or a source in range."
    )
}

fn switch_ticks(context: &ToolContext, wanted: Option<bool>) -> String {
    let describe = |(node, cause): (Gd<Node>, _)| format!("{} runs at full rate: {cause}", messages::path_of(&node));
    let mut answer: Vec<_> = context.ticks.held_at_full_rate().into_iter().map(describe).collect();
    let state = switch("Tick groups", wanted, context.ticks.is_throttling(), |on| context.ticks.set_throttling(on));
    answer.insert(0, state);
    lines(answer.into_iter(), "")
}

fn switch(label: &str, wanted: Option<bool>, is_on: bool, set: impl FnOnce(bool)) -> String {
    let on = wanted.unwrap_or(!is_on);
    set(on);
    format!("{label}: {}.", if on { "on" } else { "off" })
}

fn lines(all: impl ExactSizeIterator<Item = String>, when_empty: &str) -> String {
    let left_out = all.len().saturating_sub(MOST_LINES);
    let mut shown: Vec<_> = all.take(MOST_LINES).collect();
    if left_out > 0 {
        shown.push(format!("... and {left_out} more."));
    }
    if shown.is_empty() { when_empty.into() } else { shown.join("\n") }
}

fn list_sources(context: &ToolContext) -> String {
    let describe = |(id, node): (_, Gd<Node>)| {
        let Some(row) = SourceRow::read(context, id, &node) else { return String::new() };
        let distance = row.distance_text(1).unwrap_or_else(|| "no distance".into());
        let Rings { spawn_in, keep_alive, despawn } = row.rings;
        format!(
            "{}: {distance}, {} alive, {} waiting, rings {spawn_in:.0}/{keep_alive:.0}/{despawn:.0}{}",
            row.path,
            row.alive,
            row.waiting,
            blocker_suffix(row.blocker)
        )
    };
    lines(context.spawner.sources.nearest_first().into_iter().map(describe), "No sources.")
}

fn list_pools(context: &ToolContext) -> String {
    let describe = |row: PoolRow| {
        let mut parts = row.notes();
        if !row.parent.is_empty() {
            parts.insert(0, format!("{} parked of at most {}, {} in use", row.parked, row.limit, row.in_use));
        }
        format!("{}: {}", row.title(), if parts.is_empty() { "none made yet".into() } else { parts.join(", ") })
    };
    let mut answer = lines(pool_rows(&context.pool).into_iter().map(describe), "No pools yet.");
    let accounts = context.scheduler.accounts.borrow();
    for NamedCost { label, milliseconds } in accounts.costliest().iter().take(MOST_ACCOUNTS) {
        answer += &format!("\nCostly: {label}, {milliseconds:.3} ms a frame");
    }
    if let Some(NamedCost { label, milliseconds }) = &accounts.last_overrun {
        answer += &format!("\nLast frame over budget: {milliseconds:.2} ms, most of it {label}");
    }
    answer
}

fn list_directors(context: &ToolContext) -> String {
    let describe = |DirectorRow { path, alive, total, rate, blocker }| {
        format!("{path}: {alive} alive, {total} in all, {rate:.1} a second{}", blocker_suffix(blocker))
    };
    lines(director_rows(context).into_iter().map(describe), "No directors.")
}

fn blocker_suffix(blocker: Option<String>) -> String {
    blocker.map(|blocker| format!(" | {blocker}")).unwrap_or_default()
}
