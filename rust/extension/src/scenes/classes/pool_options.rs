//! The node by which a scene chooses how it is pooled. `findings/options.rs` reads it.

use godot::prelude::*;

use crate::classes::{clamped, setters};

/// Tells the pool how to treat one scene.
///
/// Add it as a child of the scene's root. Without one, a scene is pooled and gets the full reset.
///
/// ```gdscript
/// var options := SpawnBudgetPoolOptions.new()
/// options.reset = SpawnBudgetPoolOptions.RESET_NONE
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct SpawnBudgetPoolOptions {
    /// Off, instances are still spawned under the budget, but each is freed when its life ends.
    #[export]
    #[var(set)]
    #[init(val = true)]
    pooled: bool,
    /// The most instances kept parked under one parent. -1 uses `spawn_budget/pool/max_parked_per_scene`.
    #[export(range = (-1.0, 1024.0, or_greater))]
    #[var(set)]
    #[init(val = -1)]
    max_parked: i64,
    /// What happens to an instance between two lives: `RESET_FULL` or `RESET_NONE`.
    #[export(enum = (Full = 0, None = 1))]
    #[var(set)]
    reset: i64,
    /// If the scene takes longer than the budget, a queued instance is built, and later taken down, over several
    /// frames.
    #[export]
    #[var(set)]
    staged: bool,
    base: Base<Node>,
}

#[godot_api(secondary)]
impl SpawnBudgetPoolOptions {
    /// A reused instance behaves like a new one: its scripts, properties and connections are as authored.
    #[constant]
    const RESET_FULL: i64 = 0;
    /// The fast, classic pool: `_ready` runs once, the instance comes back as it left, and the hooks do the rest.
    #[constant]
    const RESET_NONE: i64 = 1;

    fn edited(&mut self) {}
}

setters!(SpawnBudgetPoolOptions {
    set_pooled => pooled: [bool],
    set_max_parked => max_parked: [i64]; clamped,
    set_reset => reset: [i64] in 0..=1,
    set_staged => staged: [bool],
});
