//! What in a script would come out differently if it were called less often.

use super::outline::Outline;

const FORCES: [&str; 3] = ["apply_force", "apply_central_force", "apply_torque"];

impl Outline {
    /// The cause, then the fix.
    pub fn need_for_every_tick(&self) -> Option<&'static str> {
        if FORCES.iter().any(|force| self.mentions(force)) {
            return Some(
                "its script applies a force, which lasts one tick. Use constant_force, or an impulse times delta.",
            );
        }
        let parameters = self.named("_physics_process").filter_map(|it| it.lines[0].get(1)).map(String::as_str);
        let deltas: Vec<_> = parameters.chain(["delta", "_delta", "dt"]).collect();
        (self.mentions("move_and_slide") && self.lines().any(|words| scales_velocity(words, &deltas))).then_some(
            "its script may multiply its velocity by delta, which move_and_slide does too. Leave delta out, or \
             accelerate with move_toward.",
        )
    }
}

/// An outline has no operators, so a line that adds an acceleration is told apart only by its words.
fn scales_velocity(words: &[String], deltas: &[&str]) -> bool {
    let has = |is_it: fn(&str) -> bool| words.iter().skip(1).any(|word| is_it(&word.to_lowercase()));
    words[0] == "velocity"
        && words.iter().any(|word| deltas.contains(&word.as_str()))
        && words.get(1).is_some_and(|axis| axis != "y")
        && !has(|word| {
            matches!(word, "velocity" | "down") || ["grav", "accel", "root_motion"].iter().any(|it| word.contains(it))
        })
}
