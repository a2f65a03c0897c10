//! What the physics engine spends on a new body, in the step after its spawn.

use super::cost::Cost;

/// It is learnt from how the time of a physics step changes with the number of bodies that are new to it.
#[derive(Clone, Copy, Debug, Default)]
pub struct NewBodyCost {
    /// The new bodies and the milliseconds of the last step.
    previous: Option<(usize, f64)>,
    per_body: Cost,
}

impl NewBodyCost {
    /// Only a large change in the number tells anything, as when a burst begins or ends.
    pub fn note_step(&mut self, new_bodies: usize, milliseconds: f64) {
        if let Some((before, milliseconds_before)) = self.previous.replace((new_bodies, milliseconds))
            && new_bodies.abs_diff(before) >= (new_bodies.max(before) / 2).max(2)
        {
            let slope = (milliseconds - milliseconds_before) / (new_bodies as f64 - before as f64);
            self.per_body.record(slope.max(0.0));
        }
    }

    /// A step's time includes the game's own work, so the estimate is capped at twice the spawn's cost.
    pub fn of_a_spawn_costing(&self, milliseconds: f64) -> f64 {
        self.per_body.typical().unwrap_or(0.0).min(2.0 * milliseconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_learns_the_cost_of_a_body_and_not_that_of_the_crowd_or_of_a_hiccup() {
        let mut cost = NewBodyCost::default();
        for step in 0..100 {
            let new_bodies = if step / 10 % 2 == 1 { 8 } else { 0 };
            let hiccup = if step == 50 { 30.0 } else { 0.0 };
            cost.note_step(new_bodies, 5.0 + new_bodies as f64 * 0.125 + hiccup);
        }
        assert_eq!([1.0, 0.01].map(|spawn| cost.of_a_spawn_costing(spawn)), [0.125, 0.02]);
    }
}
