//! The game's side of the editor's debugger tab, and the performance monitors. It only answers when it is asked.

use std::cell::RefCell;

use godot::classes::{EngineDebugger, Performance};
use godot::prelude::*;

use crate::commands;
use crate::engine::messages;
use crate::receiver::CallbackReceiver;
use crate::runtime::Runtime;
use crate::stats::SpawnBudgetStats;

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
    frames: RefCell<Option<Vec<f32>>>,
}

impl Debugger {
    pub fn connect(receiver: &CallbackReceiver) {
        for statistic in MONITORED {
            Performance::singleton().add_custom_monitor(&monitor_id(statistic), &receiver.statistic(statistic));
        }
        if EngineDebugger::singleton().is_active() {
            EngineDebugger::singleton().register_message_capture(CAPTURE, &receiver.debugger_message());
        }
    }

    pub fn note_frame(&self, milliseconds: f64) {
        let mut frames = self.frames.borrow_mut();
        frames.take_if(|frames| frames.len() >= MOST_UNCLAIMED_FRAMES);
        frames.iter_mut().for_each(|frames| frames.push(milliseconds as f32));
    }

    pub fn answer(&self, runtime: &Runtime, message: &str, line: &str) {
        let (kind, answer) = match message {
            "command" => ("answer", commands::run(runtime, line).to_variant()),
            _ => ("report", self.report(runtime).to_variant()),
        };
        EngineDebugger::singleton().send_message(&format!("{CAPTURE}:{kind}"), &varray![&answer]);
    }

    fn report(&self, runtime: &Runtime) -> VarDictionary {
        let (stats, frames) =
            (SpawnBudgetStats::read(runtime), self.frames.replace(Some(Vec::new())).unwrap_or_default());
        let sources = runtime.sources_nearest_first().into_iter().take(MOST_SOURCES).filter_map(|(id, node)| {
            let blocker = runtime.source_blocker(id).map(|blocker| blocker.to_string()).unwrap_or_default();
            let population = runtime.population.borrow();
            let (source, distance) =
                (population.get_source(id)?, population.source_distance(id).map(|metres| format!("{metres:.0} m")));

            Some([
                messages::path_of(node.upcast_ref()),
                distance.unwrap_or_default(),
                source.census(),
                source.pending.to_string(),
                blocker,
            ])
        });
        let pools = runtime.pool_rows().into_iter().map(|pool| {
            let [parked, limit, in_use] = [pool.parked, pool.limit, pool.in_use].map(|count| count.to_string());
            [
                format!("{} under {}", pool.scene, pool.parent),
                parked,
                limit,
                in_use,
                pool.why_not_pooled.unwrap_or_default(),
            ]
        });
        let directors = commands::directors(runtime).into_iter().map(|(path, node)| {
            let node = node.bind();
            let [alive, total] = [node.get_live_count(), node.get_total_spawned()].map(|count| count.to_string());
            [path, alive, total, format!("{:.1}", node.get_current_rate()), node.get_blocker().to_string()]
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
