//! The game's side of the editor's debugger tab, and the performance monitors. It only answers when it is asked.

use godot::classes::{EngineDebugger, Performance};
use godot::prelude::*;

use super::commands;
use super::context::ToolContext;
use super::pool_rows::pool_rows;
use super::stats::Stats;
use crate::engine::{StateCell, messages};

const CAPTURE: &str = "spawn_budget";
const MONITORED: [&str; 10] = [
    "population",
    "spawn_queue_length",
    "parked",
    "pool_hits",
    "new_allocations",
    "service_milliseconds",
    "tick_milliseconds",
    "tick_group_milliseconds",
    "projectiles",
    "projectile_milliseconds",
];
/// Frames are noted after a report has been asked for, until this many have gone unclaimed.
const MOST_UNCLAIMED_FRAMES: usize = 240;
const MOST_SOURCES: usize = 200;

#[derive(Default)]
pub struct Debugger {
    frames: StateCell<Option<Vec<f32>>>,
}

impl Debugger {
    /// `statistic` takes a name and gives its value. `on_message` calls [`Self::answer`].
    pub fn connect(statistic: &Callable, on_message: &Callable) {
        for name in MONITORED {
            Performance::singleton().add_custom_monitor(&monitor_id(name), &statistic.bind(vslice![name]));
        }
        if EngineDebugger::singleton().is_active() {
            EngineDebugger::singleton().register_message_capture(CAPTURE, on_message);
        }
    }

    pub fn note_frame(&self, milliseconds: f64) {
        let mut frames = self.frames.borrow_mut();
        frames.take_if(|frames| frames.len() >= MOST_UNCLAIMED_FRAMES);
        frames.iter_mut().for_each(|frames| frames.push(milliseconds as f32));
    }

    pub fn answer(&self, context: &ToolContext, message: &str, line: &str) {
        let (kind, answer) = match message {
            "command" => ("answer", commands::run(context, line).to_variant()),
            _ => ("report", self.report(context).to_variant()),
        };
        EngineDebugger::singleton().send_message(&format!("{CAPTURE}:{kind}"), &varray![&answer]);
    }

    fn report(&self, context: &ToolContext) -> VarDictionary {
        let (stats, frames) = (Stats::read(context), self.frames.replace(Some(Vec::new())).unwrap_or_default());
        let sources =
            context.spawner.sources.nearest_first().into_iter().take(MOST_SOURCES).filter_map(|(id, node)| {
                let blocker = context.spawner.sources.blocker_text(id).unwrap_or_default();
                let population = context.spawner.population.borrow();
                let source = population.get_source(id)?;
                let distance = population.source_distance(id).map(|metres| source.rules.unit.show(metres, 0));

                Some([
                    messages::path_of(&node),
                    distance.unwrap_or_default(),
                    source.census(),
                    source.pending.to_string(),
                    blocker,
                ])
            });
        let pools = pool_rows(&context.pool).into_iter().map(|pool| {
            let [parked, limit, in_use] = [pool.parked, pool.limit, pool.in_use].map(|count| count.to_string());
            [pool.title(), parked, limit, in_use, pool.notes().join(", ")]
        });
        let directors = commands::director_rows(context).into_iter().map(|it| {
            [
                it.path,
                it.alive.to_string(),
                it.total.to_string(),
                format!("{:.1}", it.rate),
                it.blocker.unwrap_or_default(),
            ]
        });
        vdict! {
            "stats" => &stats.to_dictionary(),
            "frames" => &PackedFloat32Array::from(frames),
            "Sources" => &table(sources),
            "Pools" => &table(pools),
            "Directors" => &table(directors),
            "Stats" => &table(stats.entries().into_iter().map(|(name, value)| [name.to_owned(), value.to_string()])),
        }
    }
}

impl Drop for Debugger {
    fn drop(&mut self) {
        let (mut performance, mut debugger) = (Performance::singleton(), EngineDebugger::singleton());
        for id in MONITORED.map(monitor_id) {
            if performance.has_custom_monitor(&id) {
                performance.remove_custom_monitor(&id);
            }
        }
        if debugger.has_capture(CAPTURE) {
            debugger.unregister_message_capture(CAPTURE);
        }
    }
}

fn monitor_id(statistic: &str) -> String {
    format!("SpawnBudget/{statistic}")
}

fn table<const COLUMNS: usize>(rows: impl Iterator<Item = [String; COLUMNS]>) -> VarArray {
    rows.map(|row| row.iter().map(GString::from).collect::<PackedStringArray>().to_variant()).collect()
}
