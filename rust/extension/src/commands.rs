//! Carries out the commands that the core has read.

use godot::prelude::*;
use spawn_budget_core::commands::{COMMANDS, Command, parse};
use spawn_budget_core::nearest_name;

use crate::director::SpawnBudgetDirector;
use crate::engine::{Valid, messages};
use crate::runtime::Runtime;
use crate::spawner::{PoolRow, SpawnSource};
use crate::stats::SpawnBudgetStats;

/// A longer list ends with a count of the rest.
const MOST_LINES: usize = 200;

pub fn run(runtime: &Runtime, line: &str) -> String {
    let command = match parse(line) {
        Ok(command) => command,
        Err(problem) => return problem.to_string(),
    };
    match command {
        Command::Help => lines(COMMANDS.iter().map(|command| format!("{}: {}", command.usage, command.help)), ""),
        Command::Stats => {
            let entries = SpawnBudgetStats::read(runtime).entries();
            lines(entries.into_iter().map(|(name, value)| format!("{name}: {value}")), "")
        }
        Command::Sources => list_sources(runtime),
        Command::Pools => list_pools(runtime),
        Command::Budget { spawns, despawns, milliseconds } => {
            let ceilings = &mut runtime.budget.borrow_mut().ceilings;
            ceilings.change(spawns, despawns, milliseconds);
            let time = if ceilings.milliseconds > 0.0 {
                format!("{} ms", ceilings.milliseconds)
            } else {
                "no time limit".into()
            };
            format!("Budget: {} spawns, {} despawns and {time} per frame.", ceilings.spawns, ceilings.despawns)
        }
        Command::Population(most) => {
            let mut population = runtime.population.borrow_mut();
            population.limits.max_population = most.unwrap_or(population.limits.max_population);
            format!("Population: {} of at most {}.", population.live_count(), population.limits.max_population)
        }
        Command::Rings(scale) => {
            let limits = &mut runtime.population.borrow_mut().limits;
            limits.ring_scale = scale.unwrap_or(limits.ring_scale);
            format!("Ring scale: {}.", limits.ring_scale)
        }
        Command::Pool(wanted) => switch("Pooling", wanted, runtime.pool.settings.get().enabled, |on| {
            runtime.pool.configure(|pool| pool.enabled = on)
        }),
        Command::Stress(count) => {
            let count = count.unwrap_or(1000);
            match runtime.request_stress(count) {
                accepted if accepted == count => format!("Requested {count}."),
                accepted => format!(
                    "Requested {accepted} of {count}. The rest needs more room under the ceilings, or a source in range."
                ),
            }
        }
        Command::Directors => list_directors(runtime),
        Command::Trigger(name) => trigger(runtime, &name),
        Command::Ticks(wanted) => {
            switch("Tick groups", wanted, runtime.ticks.is_throttling(), |on| runtime.ticks.set_throttling(on))
        }
        Command::Clear => {
            runtime.clear_all();
            "Cleared.".into()
        }
        Command::Overlay(wanted) => {
            switch("Overlay", wanted, runtime.overlay.visible.get(), |on| runtime.overlay.visible.set(on))
        }
        Command::Debug(wanted) => {
            switch("Debug drawing", wanted, runtime.overlay.debug_draw.get(), |on| runtime.overlay.debug_draw.set(on))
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

fn list_sources(runtime: &Runtime) -> String {
    let describe = |(id, node): (_, Gd<SpawnSource>)| {
        let blocker = runtime.source_blocker(id).map(|blocker| format!(" | {blocker}")).unwrap_or_default();
        let population = runtime.population.borrow();
        let Some(source) = population.get_source(id) else { return String::new() };
        let distance = population.source_distance(id).map_or("no distance".into(), |metres| format!("{metres:.1} m"));
        let rings = source.rules.rings.in_force(population.limits.ring_scale as f32);
        format!(
            "{}: {distance}, {} alive, {} waiting, rings {:.0}/{:.0}/{:.0}{blocker}",
            messages::path_of(node.upcast_ref()),
            source.census(),
            source.pending,
            rings.spawn_in,
            rings.keep_alive,
            rings.despawn
        )
    };
    lines(runtime.sources_nearest_first().into_iter().map(describe), "No sources.")
}

fn list_pools(runtime: &Runtime) -> String {
    let describe = |row: PoolRow| match row.why_not_pooled {
        Some(reason) => format!("{}: not pooled. {reason}", row.scene),
        None => format!(
            "{} under {}: {} parked of at most {}, {} in use",
            row.scene, row.parent, row.parked, row.limit, row.in_use
        ),
    };
    lines(runtime.pool_rows().into_iter().map(describe), "No pools yet.")
}

pub fn directors(runtime: &Runtime) -> Vec<(String, Gd<SpawnBudgetDirector>)> {
    runtime
        .directors
        .all()
        .iter()
        .filter_map(|it| it.node())
        .map(|node| (messages::path_of(node.upcast_ref()), node))
        .collect()
}

fn list_directors(runtime: &Runtime) -> String {
    let describe = |(path, node): (String, Gd<SpawnBudgetDirector>)| {
        let director = node.bind();
        let blocker =
            Some(director.get_blocker()).filter(|it| !it.is_empty()).map(|it| format!(" | {it}")).unwrap_or_default();
        let (alive, total, rate) =
            (director.get_live_count(), director.get_total_spawned(), director.get_current_rate());
        format!("{path}: {alive} alive, {total} in all, {rate:.1} a second{blocker}")
    };
    lines(directors(runtime).into_iter().map(describe), "No directors.")
}

/// A whole path wins over a name, which several directors may share.
fn trigger(runtime: &Runtime, typed: &str) -> String {
    let (all, wanted) = (directors(runtime), typed.to_lowercase());
    let ends_with_it = |path: &str| path.to_lowercase().ends_with(&format!("/{wanted}"));
    let exact: Vec<_> = all.iter().filter(|(path, _)| path.to_lowercase() == wanted).collect();
    let found = if exact.is_empty() { all.iter().filter(|(path, _)| ends_with_it(path)).collect() } else { exact };
    match found[..] {
        [(path, node)] => {
            SpawnBudgetDirector::trigger(node.clone());
            match node.valid().filter(|node| !node.bind().is_running()) {
                Some(node) => format!("{path} did not start. {}", node.bind().get_blocker()),
                None => format!("Triggered {path}."),
            }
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
