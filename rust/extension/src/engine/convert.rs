//! Between the engine's values and the core's.

use std::hash::{BuildHasher, RandomState};

use godot::prelude::*;
use rand::SeedableRng;
use spawn_budget_core::Random;
use spawn_budget_core::population::MOST_INSTANCES;

use super::messages;

/// A script's integer as a count of instances.
pub fn count_from(value: i64) -> usize {
    value.clamp(0, MOST_INSTANCES as i64) as usize
}

/// The same for a count that a method is asked for. Past the limit it gives a message, and `None`.
pub fn requested_count(method: &str, value: i64) -> Option<usize> {
    if value > MOST_INSTANCES as i64 {
        messages::error(format!(
            "{method}: a count of {value} is refused, because the limit is {MOST_INSTANCES}. Ask for fewer."
        ));
        return None;
    }
    Some(count_from(value))
}

/// A seed of 0 gives other numbers on every run, without drawing on the game's own generator.
pub fn random_from(seed: i64) -> Random {
    Random::seed_from_u64(if seed == 0 { RandomState::new().hash_one(0) } else { seed as u64 })
}

/// From a list of properties, methods or signals.
pub fn names_in(entries: &Array<VarDictionary>) -> Vec<StringName> {
    let key = "name".to_variant();
    entries.iter_shared().filter_map(|entry| entry.get(&key)?.try_to_relaxed().ok()).collect()
}

pub fn is_object_class(class: &str) -> bool {
    godot::classes::ClassDb::singleton().class_exists(class)
}
