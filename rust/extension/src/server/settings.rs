//! The project settings. Each is declared once, here: its default, its hint, its help and where it takes effect.
//!
//! `cargo xtask docs` takes the one line of comment above each `setting` as its help.

use godot::classes::ProjectSettings;
use godot::prelude::*;
use godot::register::info::PropertyHint;
use spawn_budget_core::Budget;
use spawn_budget_core::population::Limits;

use super::setting_kind::Kind;
use crate::engine::{StateCell, messages};
use crate::space::{METRE_2D, ToCore, metres_2d};
use crate::tools::context::{CommandLineAccess, Corner, ToolContext};

const PREFIX: &str = "spawn_budget/";
const MOST_SCATTER_ATTEMPTS: usize = 1024;

struct Setting {
    path: &'static str,
    kind: Kind,
}

fn table() -> Vec<Setting> {
    use Kind::*;
    let limits = Limits::default();
    let setting = |path, kind| Setting { path, kind };
    vec![
        // Off, sources register and requests queue, but nothing is spawned or despawned.
        setting("general/enabled", Switch(true, |context, on| context.spawner.lives.is_enabled.set(on))),
        // The most instances that the queue spawns in one frame. 0 makes them all wait.
        setting(
            "budget/max_spawns_per_frame",
            Count(limits.spawns.most, "0,256,1,or_greater", |context, most| {
                context.spawner.population.borrow_mut().limits.spawns.most = most
            }),
        ),
        // The most instances that are removed in one frame, kills aside. 0 makes them all wait.
        setting(
            "budget/max_despawns_per_frame",
            Count(limits.despawns.most, "0,256,1,or_greater", |context, most| {
                context.spawner.population.borrow_mut().limits.despawns.most = most
            }),
        ),
        // The time that one frame may spend on placing, spawning, despawning and upkeep. 0 is no limit.
        setting(
            "budget/max_milliseconds_per_frame",
            Amount(Budget::DEFAULT_MILLISECONDS, "0,16,0.05,or_greater,suffix:ms", |context, most| {
                context.scheduler.budget.borrow_mut().max_milliseconds = most
            }),
        ),
        // Above 0, the budget grows into the time that a frame at this rate would wait. -1 is `max_fps`, or the display's rate.
        setting("budget/target_fps", Rate(|context, rate| context.scheduler.clock.target_fps.set(rate))),
        // The most that a frame's budget grows to under `target_fps`.
        setting(
            "budget/max_spare_milliseconds",
            Amount(Budget::DEFAULT_SPARE_MILLISECONDS, "0,16,0.05,or_greater,suffix:ms", |context, most| {
                context.scheduler.clock.max_spare_milliseconds.set(most)
            }),
        ),
        // Live instances plus waiting requests. Only essential requests go past it.
        setting(
            "budget/max_population",
            Count(limits.max_population, "0,20000,1,or_greater", |context, most| {
                context.spawner.population.borrow_mut().limits.max_population = most
            }),
        ),
        // Waiting requests. Only essential requests go past it.
        setting(
            "budget/max_queue_length",
            Count(limits.max_queue_length, "0,20000,1,or_greater", |context, most| {
                context.spawner.population.borrow_mut().limits.max_queue_length = most
            }),
        ),
        // How many instances are checked against their despawn ring in one frame. 0 checks all.
        setting(
            "budget/max_live_scans_per_frame",
            Count(limits.max_live_scans_per_frame, "0,4096,1,or_greater", |context, most| {
                context.spawner.population.borrow_mut().limits.max_live_scans_per_frame = most
            }),
        ),
        // Seconds between two sortings of the queue. 0 sorts in every frame.
        setting(
            "budget/rescore_interval",
            Amount(limits.rescore_interval, "0,2,0.01,or_greater,suffix:s", |context, seconds| {
                context.spawner.population.borrow_mut().limits.rescore_interval = seconds
            }),
        ),
        // A request in view queues as if it were this many times nearer.
        setting(
            "budget/visible_weight_multiplier",
            Amount(limits.visible_weight_multiplier.into(), "0.1,10,0.1,or_greater", |context, factor| {
                context.spawner.population.borrow_mut().limits.visible_weight_multiplier =
                    (factor as f32).clamp(1e-3, 1e6)
            }),
        ),
        // Off, every spawn is a new instance.
        setting("pool/enabled", Switch(true, |context, on| context.pool.configure(|pool| pool.enabled = on))),
        // The most parked instances of one scene under one parent.
        setting(
            "pool/max_parked_per_scene",
            Count(256, "0,4096,1,or_greater", |context, most| {
                context.pool.configure(|pool| pool.max_parked_per_scene = most)
            }),
        ),
        // A pool or stock that has not been used for this long shrinks to what was prewarmed. 0 is never.
        setting(
            "pool/trim_after",
            Amount(60.0, "0,600,1,or_greater,suffix:s", |context, seconds| {
                context.pool.configure(|pool| pool.trim_after = seconds)
            }),
        ),
        // Prewarming also draws each scene once where nobody sees it, so that its shaders are compiled.
        setting(
            "pool/warm_shaders",
            Switch(true, |context, on| context.pool.configure(|pool| pool.warms_shaders = on)),
        ),
        // Moves parked instances to `park_location`, so that a stray reference to one is obvious.
        setting("pool/move_parked", Switch(true, |context, on| context.pool.configure(|pool| pool.move_parked = on))),
        // Where parked instances wait, relative to their parent. In 2D, down is down the screen and a metre is 32 pixels.
        setting(
            "pool/park_location",
            Position(Vector3::new(0.0, -1000.0, 0.0), |context, at| {
                context.pool.configure(|pool| pool.park_location = at.to_core())
            }),
        ),
        // Multiplies every ring.
        setting(
            "rings/scale",
            Amount(limits.ring_scale, "0.1,4,0.05,or_greater", |context, scale| {
                context.spawner.population.borrow_mut().limits.ring_scale = scale
            }),
        ),
        // The despawn ring of instances that have no source. 0 is none.
        setting(
            "rings/default_despawn",
            Amount(limits.default_despawn[0].into(), "0,500,1,or_greater,suffix:m", |context, metres| {
                context.spawner.population.borrow_mut().limits.default_despawn[0] = metres as f32
            }),
        ),
        // The physics layers that count as ground.
        setting(
            "placement/ground_collision_mask",
            Layers(PropertyHint::LAYERS_3D_PHYSICS, |context, mask| {
                context.spawner.sources.placer.ground_masks[0].set(mask)
            }),
        ),
        // How many points are tried for one request before it is cancelled.
        setting(
            "placement/max_scatter_attempts",
            Count(8, "1,64,1,or_greater", |context, most| {
                context.spawner.sources.placer.max_attempts.set(most.clamp(1, MOST_SCATTER_ATTEMPTS))
            }),
        ),
        // The TickGroupProfile of clients that have none. Empty is the built-in one.
        setting("tick/default_profile", File(|context, path| context.ticks.default_profiles[0].set_path(path))),
        // Only ranks 2D requests against 3D ones in the queue.
        setting(
            "2d/pixels_per_meter",
            Amount(METRE_2D.into(), "1,256,1,or_greater,suffix:px", |context, pixels| {
                context.spawner.spawning.pixels_per_metre.set((pixels as f32).clamp(1e-3, 1e6))
            }),
        ),
        // The despawn ring of 2D instances that have no source. 0 is none.
        setting(
            "2d/default_despawn",
            Amount(
                (limits.default_despawn[1] * METRE_2D).into(),
                "0,16000,1,or_greater,suffix:px",
                |context, pixels| context.spawner.population.borrow_mut().limits.default_despawn[1] = metres_2d(pixels),
            ),
        ),
        // The 2D physics layers that count as floors and walls.
        setting(
            "2d/ground_collision_mask",
            Layers(PropertyHint::LAYERS_2D_PHYSICS, |context, mask| {
                context.spawner.sources.placer.ground_masks[1].set(mask)
            }),
        ),
        // The TickGroupProfile2D of 2D clients that have none. Empty is the built-in one.
        setting("2d/default_tick_profile", File(|context, path| context.ticks.default_profiles[1].set_path(path))),
        // Whether the overlay shows when the game starts.
        setting("overlay/visible", Switch(true, |context, on| context.display.visible.set(on))),
        // The corner of the window that the overlay sits in.
        setting(
            "overlay/corner",
            Choice("Top Left,Top Right,Bottom Left,Bottom Right", |context, index| {
                context.display.corner.set(Corner::ALL[index])
            }),
        ),
        // The overlay's size, on top of its scaling with the window.
        setting(
            "overlay/scale",
            Amount(1.0, "0.5,3,0.05", |context, scale| context.display.scale.set((scale as f32).clamp(0.25, 8.0))),
        ),
        // The key that shows and hides the overlay. With Shift it opens the command line. Empty is none.
        setting("overlay/toggle_key", Key("F3", |context, key| context.display.toggle_key.set(Some(key)))),
        // The builds in which the overlay's command line can be opened.
        setting(
            "overlay/command_line",
            Choice("Debug Builds Only,Never,Always", |context, index| {
                context.display.command_line.set(CommandLineAccess::ALL[index])
            }),
        ),
        // Draws the rings, the waiting spawn points and the tick volumes.
        setting("debug/draw", Switch(false, |context, on| context.display.debug_draw.set(on))),
    ]
}

/// Godot does not save a setting that has its default, so this runs in exported games too.
pub fn register() {
    let mut project = ProjectSettings::singleton();
    for (order, setting) in (0..).zip(table()) {
        let path = format!("{PREFIX}{}", setting.path);
        let (default, hint, hint_string) = setting.kind.default_and_hint();
        if !project.has_setting(&path) {
            project.set_setting(&path, &default);
        }
        project.set_initial_value(&path, &default);
        project.set_as_basic(&path, true);
        // In this table's order, whichever of them the project file mentions.
        project.set_order(&path, (1 << 20) + order);
        let kind = default.get_type().ord();
        let info: VarDictionary =
            vdict! { "name" => path, "type" => kind, "hint" => hint.ord(), "hint_string" => hint_string };
        project.add_property_info(&info);
    }
}

/// Applies the settings at the start and whenever one is edited.
#[derive(Default)]
pub struct SettingsReader {
    /// A setting that has not changed is not applied again: a script may have changed its property since.
    last_read: StateCell<Vec<Variant>>,
}

impl SettingsReader {
    pub fn apply_changes(&self, context: &ToolContext) {
        let project = ProjectSettings::singleton();
        let before = self.last_read.take();
        let mut values = Vec::new();
        for (index, setting) in table().into_iter().enumerate() {
            let path = format!("{PREFIX}{}", setting.path);
            let (default, ..) = setting.kind.default_and_hint();
            let value =
                if project.has_setting(&path) { project.get_setting_with_override(&path) } else { default.clone() };
            if before.get(index) != Some(&value)
                && let Err(expected) = setting.kind.apply(context, &value)
            {
                messages::warn(format!(
                    "Project setting \"{path}\" must be {expected}, so its default of {default} is used."
                ));
                // A default is always valid.
                let _ = setting.kind.apply(context, &default);
            }
            values.push(value);
        }
        self.last_read.replace(values);
    }
}
