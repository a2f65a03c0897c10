//! The Godot classes of SpawnBudget: they read the world, ask the core, and act on the answer.

mod commands;
mod debugger;
mod director;
mod engine;
mod overlay;
mod pool;
mod projectiles;
mod receiver;
mod runtime;
mod server;
mod settings;
mod spawner;
mod stats;
mod ticks;
mod viewers;

use godot::prelude::*;

struct SpawnBudgetExtension;

// SAFETY: gdext asks for `unsafe` because it cannot check what scripts do with our classes.
#[gdextension(entry_symbol = spawn_budget_init)]
unsafe impl ExtensionLibrary for SpawnBudgetExtension {
    /// Also the first of our code to run, which the warning below needs.
    fn min_level() -> InitLevel {
        silence_warning_about_embedded_help();
        InitLevel::Scene
    }

    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Scene {
            settings::register();
        }
    }
}

/// One library serves the editor and exported games, and gdext would warn every player about the help text in it.
fn silence_warning_about_embedded_help() {
    const VARIABLE: &str = "GDRUST_SUPPRESSED_WARNINGS";
    const WARNING: &str = "RegisterDocsInExport";
    let others = std::env::var(VARIABLE).unwrap_or_default();
    if !others.contains(WARNING) {
        // SAFETY: the engine is still loading its extensions, and starts no work on other threads until it is done.
        unsafe { std::env::set_var(VARIABLE, format!("{others},{WARNING}")) };
    }
}
