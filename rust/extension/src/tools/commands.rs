//! Carries out the commands that the core has read.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::commands::{COMMANDS, Command, parse};
use spawn_budget_core::nearest_name;

use super::context::ToolContext;
use super::pool_rows::{PoolRow, pool_rows};
use super::stats::Stats;
use crate::engine::messages;
use crate::features::director::DirectorState;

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
        Command::Budget { spawns, despawns, milliseconds } => {
            context.spawner.set_ceilings(spawns, despawns, milliseconds);
            let Stats {
                max_spawns_per_frame: spawns,
                max_despawns_per_frame: despawns,
                max_milliseconds_per_frame: most,
                ..
            } = Stats::read(context);
            let time = if most > 0.0 { format!("{most} ms") } else { "no time limit".into() };
            format!("Budget: {spawns} spawns, {despawns} despawns and {time} per frame.")
        }
        Command::Population(most) => {
            let mut population = context.spawner.population.borrow_mut();
            population.limits.max_population = most.unwrap_or(population.limits.max_population);
            format!("Population: {} of at most {}.", population.live_count(), population.limits.max_population)
        }
        Command::Rings(scale) => {
            let limits = &mut context.spawner.population.borrow_mut().limits;
            limits.ring_scale = scale.unwrap_or(limits.ring_scale);
            format!("Ring scale: {}.", limits.ring_scale)
        }
        Command::Pool(wanted) => switch("Pooling", wanted, context.pool.settings.get().enabled, |on| {
            context.pool.configure(|pool| pool.enabled = on)
        }),
        Command::Stress(count) => {
            let count = count.unwrap_or(1000);
            match context.spawner.sources.request_stress(count) {
                accepted if accepted == count => format!("Requested {count}."),
                accepted => format!(
                    "Requested {accepted} of {count}. The rest needs a higher max_population or max_queue_length, or a source in range."
                ),
            }
        }
        Command::Directors => list_directors(context),
        Command::Trigger(name) => trigger(context, &name),
        Command::Ticks(wanted) => {
            let describe =
                |(node, cause): (Gd<Node>, _)| format!("{} runs at full rate: {cause}", messages::path_of(&node));
            let held: Vec<_> = context.ticks.held_at_full_rate().into_iter().map(describe).collect();
            let state =
                switch("Tick groups", wanted, context.ticks.is_throttling(), |on| context.ticks.set_throttling(on));
            lines([vec![state], held].concat().into_iter(), "")
        }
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

fn switch(label: &str, wanted: Option<bool>, is_on: bool, set: impl FnOnce(bool)) -> String {
    let on = wanted.unwrap_or(!is_on);
    set(on);
    format!("{label}: {}.", if on { "on" } else { "off" })
}

fn lines(all: impl ExactSizeIterator<Item = String>, when_empty: &str) -> String {
    let left_out = all.len().saturating_sub(MOST_LINES);
    let shown: Vec<_> =
        all.take(MOST_LINES).chain((left_out > 0).then(|| format!("... and {left_out} more."))).collect();
    if shown.is_empty() { when_empty.into() } else { shown.join("\n") }
}

fn list_sources(context: &ToolContext) -> String {
    let describe = |(id, node): (_, Gd<Node>)| {
        let blocker =
            context.spawner.sources.blocker_text(id).map(|blocker| format!(" | {blocker}")).unwrap_or_default();
        let population = context.spawner.population.borrow();
        let Some(source) = population.get_source(id) else { return String::new() };
        let distance =
            population.source_distance(id).map_or("no distance".into(), |metres| source.rules.unit.show(metres, 1));
        let rings = source.rules.rings.in_force(population.limits.ring_scale as f32 * source.rules.unit.per_metre());
        format!(
            "{}: {distance}, {} alive, {} waiting, rings {:.0}/{:.0}/{:.0}{blocker}",
            messages::path_of(&node),
            source.census(),
            source.pending,
            rings.spawn_in,
            rings.keep_alive,
            rings.despawn
        )
    };
    lines(context.spawner.sources.nearest_first().into_iter().map(describe), "No sources.")
}

fn list_pools(context: &ToolContext) -> String {
    let describe = |row: PoolRow| {
        let counts = format!("{} parked of at most {}, {} in use", row.parked, row.limit, row.in_use);
        let parts: Vec<_> = (!row.parent.is_empty()).then_some(counts).into_iter().chain(row.notes()).collect();
        format!("{}: {}", row.title(), if parts.is_empty() { "none made yet".into() } else { parts.join(", ") })
    };
    let pools = lines(pool_rows(&context.pool).into_iter().map(describe), "No pools yet.");
    let accounts = context.scheduler.accounts.borrow();
    let costliest = accounts
        .costliest()
        .into_iter()
        .take(MOST_ACCOUNTS)
        .map(|(label, cost)| format!("\nCostly: {label}, {cost:.3} ms a frame"));
    let overrun = accounts
        .last_overrun
        .iter()
        .map(|(label, cost)| format!("\nLast frame over budget: {cost:.2} ms, most of it {label}"));
    std::iter::once(pools).chain(costliest).chain(overrun).collect()
}

pub struct DirectorRow {
    pub path: String,
    pub alive: usize,
    pub total: usize,
    pub rate: f64,
    pub blocker: Option<String>,
}

pub fn director_rows(context: &ToolContext) -> Vec<DirectorRow> {
    let row = |(path, state): (String, Rc<DirectorState>)| {
        let (rules, blocker, encounter) =
            (state.setup()?.rules, state.blocker(&context.spawner), state.encounter.borrow());
        Some(DirectorRow {
            path,
            alive: encounter.live(),
            total: encounter.total_spawned(),
            rate: rules.rate_at(encounter.elapsed()),
            blocker,
        })
    };
    directors(context).into_iter().filter_map(row).collect()
}

fn directors(context: &ToolContext) -> Vec<(String, Rc<DirectorState>)> {
    context.directors.all().into_iter().filter_map(|state| Some((messages::path_of(&*state.node()?), state))).collect()
}

fn list_directors(context: &ToolContext) -> String {
    let describe = |DirectorRow { path, alive, total, rate, blocker }| {
        let blocker = blocker.map(|it| format!(" | {it}")).unwrap_or_default();
        format!("{path}: {alive} alive, {total} in all, {rate:.1} a second{blocker}")
    };
    lines(director_rows(context).into_iter().map(describe), "No directors.")
}

/// A whole path wins over a name, which several directors may share.
fn trigger(context: &ToolContext, typed: &str) -> String {
    let (all, wanted) = (directors(context), typed.to_lowercase());
    let ends_with_it = |path: &str| path.to_lowercase().ends_with(&format!("/{wanted}"));
    let is_whole =
        |state: &DirectorState| state.node().is_some_and(|node| node.get_path().to_string().to_lowercase() == wanted);
    let exact: Vec<_> = all.iter().filter(|(path, state)| path.to_lowercase() == wanted || is_whole(state)).collect();
    let found = if exact.is_empty() { all.iter().filter(|(path, _)| ends_with_it(path)).collect() } else { exact };
    match found[..] {
        [(path, state)] => {
            state.trigger(Some(&context.spawner));
            if state.node().is_none() || state.encounter.borrow().is_running() {
                return format!("Triggered {path}.");
            }
            format!("{path} did not start. {}", state.blocker(&context.spawner).unwrap_or_default())
        }
        [] => match nearest_name(typed, all.iter().filter_map(|(path, _)| path.rsplit('/').next())) {
            Some(nearest) => format!("No director is called \"{typed}\". Did you mean \"{nearest}\"?"),
            None => format!("No director is called \"{typed}\". Type directors for the list."),
        },
        _ => format!(
            "Several are called that. Give a path: {}.",
            found.iter().map(|(path, _)| &path[..]).collect::<Vec<_>>().join(", ")
        ),
    }
}
