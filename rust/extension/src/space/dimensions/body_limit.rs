//! Past Jolt's limit on bodies, new ones are not solid.

use std::sync::LazyLock;

use godot::classes::ProjectSettings;
use godot::prelude::*;

const SETTING: &str = "physics/jolt_physics_3d/limits/max_bodies";

pub static IS_JOLT: LazyLock<bool> = LazyLock::new(|| {
    ProjectSettings::singleton().get_setting_with_override("physics/3d/physics_engine").to_string() == "Jolt Physics"
});

static MOST_BODIES: LazyLock<Option<usize>> = LazyLock::new(|| {
    if !*IS_JOLT {
        return None;
    }
    let most = ProjectSettings::singleton().get_setting_with_override(SETTING).try_to::<u32>().ok()?;
    Some(most as usize)
});

pub fn body_limit_warning(colliders: usize) -> Option<String> {
    let most = MOST_BODIES.filter(|most| colliders >= *most)?;
    Some(format!(
        "The live instances have reached Jolt's limit of {most} bodies, and further ones are not solid. \
         Raise {SETTING}, or lower max_population."
    ))
}
