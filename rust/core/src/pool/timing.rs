//! What in a script would come out differently if it were called less often.

use super::Outline;

const FORCES: [&str; 3] = ["apply_force", "apply_central_force", "apply_torque"];

impl Outline {
    /// The cause, then the fix.
    pub fn need_for_every_tick(&self) -> Option<&'static str> {
        if FORCES.iter().any(|force| self.mentions(force)) {
            return Some(
                "its script applies a force, which lasts one tick. Use constant_force, or an impulse times delta.",
            );
        }
        (self.mentions("move_and_slide") && self.lines().any(scales_velocity)).then_some(
            "its script may multiply its velocity by delta, which move_and_slide does too. Leave delta out, or \
             accelerate with move_toward.",
        )
    }
}

/// An outline has no operators, so a line that adds an acceleration is told apart only by its words.
fn scales_velocity(words: &[String]) -> bool {
    let has = |is_it: fn(&str) -> bool| words.iter().skip(1).any(|word| is_it(&word.to_lowercase()));
    words[0] == "velocity"
        && has(|word| matches!(word.trim_start_matches('_'), "delta" | "dt"))
        && words.get(1).is_some_and(|axis| axis != "y")
        && !has(|word| {
            matches!(word, "velocity" | "down") || ["grav", "accel", "root_motion"].iter().any(|it| word.contains(it))
        })
}
