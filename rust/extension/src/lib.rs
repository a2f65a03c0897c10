//! The extension reads the world, asks the core, and acts on the answer. `docs/architecture.md` has its layers.

mod classes;
mod engine;
mod features;
mod lives;
mod persistence;
mod runtime;
mod scenes;
mod scheduler;
mod server;
mod sharing;
mod sources;
mod space;
mod spawner;
mod spawning;
mod tools;

use godot::prelude::*;

struct SpawnBudgetExtension;

// SAFETY: gdext asks for `unsafe` because it cannot check what scripts do with our classes.
#[cfg_attr(not(feature = "checked"), gdextension(entry_symbol = spawn_budget_init))]
#[cfg_attr(feature = "checked", gdextension(entry_symbol = spawn_budget_init_unchecked))]
unsafe impl ExtensionLibrary for SpawnBudgetExtension {
    /// Also the first of our code to run, which the warning below needs.
    fn min_level() -> InitLevel {
        silence_warning_about_embedded_help();
        InitLevel::Scene
    }

    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Scene {
            server::settings::register();
            #[cfg(feature = "checked")]
            engine::borrow_check::self_check();
        }
    }
}

#[cfg(feature = "checked")]
#[unsafe(no_mangle)]
unsafe extern "C" fn spawn_budget_init(
    look_up: godot::sys::GDExtensionInterfaceGetProcAddress,
    library: godot::sys::GDExtensionClassLibraryPtr,
    initialization: *mut godot::sys::GDExtensionInitialization,
) -> godot::sys::GDExtensionBool {
    // SAFETY: the engine's arguments are passed on, and the look-up gives functions of the same signatures.
    unsafe { spawn_budget_init_unchecked(engine::borrow_check::intercepting(look_up), library, initialization) }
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
