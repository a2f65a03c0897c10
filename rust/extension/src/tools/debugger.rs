//! The game's side of the editor's debugger tab, and the performance monitors. It only answers when it is asked.

use godot::classes::{EngineDebugger, Performance};
use godot::prelude::*;
use spawn_budget_core::FrameReport;

use super::commands;
use super::context::ToolContext;
use super::directors::{DirectorRow, director_rows};
use super::pool_rows::pool_rows;
use super::source_row::SourceRow;
use super::stats::Stats;
use crate::engine::StateCell;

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
/// Frame times are kept from one report to the next. After this many with no report, the editor has stopped asking.
const MOST_UNCLAIMED_FRAMES: usize = 240;
const MOST_SOURCES: usize = 200;

#[derive(Default)]
pub struct Debugger {
    frames: StateCell<Option<Vec<FrameReport>>>,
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

    pub fn note_frame(&self, frame: FrameReport) {
        let mut kept = self.frames.borrow_mut();
        let Some(frames) = kept.as_mut() else { return };
        if frames.len() < MOST_UNCLAIMED_FRAMES {
            frames.push(frame);
        } else {
            *kept = None;
        }
    }

    pub fn answer(&self, context: &ToolContext, message: &str, line: &str) {
        let (kind, answer) = match message {
            "command" => ("answer", commands::run(context, line).to_variant()),
            _ => ("report", self.report(context).to_variant()),
        };
        EngineDebugger::singleton().send_message(&format!("{CAPTURE}:{kind}"), &varray![&answer]);
    }

    fn report(&self, context: &ToolContext) -> VarDictionary {
        let stats = Stats::read(context);
        let frames = self.frames.replace(Some(Vec::new())).unwrap_or_default();
        let nearest = context.spawner.sources.nearest_first().into_iter().take(MOST_SOURCES);
        let sources = nearest.filter_map(|(id, node)| SourceRow::read(context, id, &node)).map(|row| {
            let distance = row.distance_text(0).unwrap_or_default();
            [row.path, distance, row.alive, row.waiting.to_string(), row.blocker.unwrap_or_default()]
        });
        let pools = pool_rows(&context.pool).into_iter().map(|pool| {
            let [parked, limit, in_use] = [pool.parked, pool.limit, pool.in_use].map(|count| count.to_string());
            [pool.title(), parked, limit, in_use, pool.notes().join(", ")]
        });
        let directors = director_rows(context).into_iter().map(|DirectorRow { path, alive, total, rate, blocker }| {
            [path, alive.to_string(), total.to_string(), format!("{rate:.1}"), blocker.unwrap_or_default()]
        });
        vdict! {
            "stats" => &stats.to_dictionary(),
            "frames" => &frames.iter().map(|it| Vector2::new(it.milliseconds as f32, it.ceiling as f32)).collect::<PackedVector2Array>(),
            "Sources" => &table(sources),
            "Pools" => &table(pools),
            "Directors" => &table(directors),
            "Stats" => &table(stats.entries().into_iter().map(|(name, value)| [name.to_owned(), value.to_string()])),
        }
    }
}

impl Drop for Debugger {
    fn drop(&mut self) {
        let mut performance = Performance::singleton();
        let mut debugger = EngineDebugger::singleton();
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
