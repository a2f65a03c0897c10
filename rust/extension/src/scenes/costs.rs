//! What each kind of work on one scene has been measured to take.

use crate::scheduler::CostMeter;

#[derive(Default)]
pub struct Costs {
    pub instantiate: CostMeter,
    /// A whole spawn, by where its instance came from.
    pub spawn_new: CostMeter,
    pub spawn_stocked: CostMeter,
    pub spawn_reused: CostMeter,
    pub restore_and_spawn: CostMeter,
    /// Announcing the end of a life.
    pub despawn: CostMeter,
    pub park: CostMeter,
    pub restore: CostMeter,
    pub free: CostMeter,
    pub prewarm: CostMeter,
    /// One slice of each.
    pub analysis: CostMeter,
    pub stage: CostMeter,
    pub long_stage: CostMeter,
    pub last_stage: CostMeter,
    pub free_piece: CostMeter,
}

impl Costs {
    /// What ending a life takes at the end of its frame.
    pub fn predict_end(&self) -> f64 {
        [&self.park, &self.free]
            .into_iter()
            .map(CostMeter::predict)
            .find(|cost| cost.is_finite())
            .unwrap_or(f64::INFINITY)
    }

    /// A whole life's, as far as each step has been measured. The time that the game takes to free one is not seen.
    pub fn of_a_new_and_a_reused_life(&self) -> [Option<f64>; 2] {
        let plus = |cost: Option<f64>, step: &CostMeter| Some(cost? + step.typical().unwrap_or(0.0));
        let new_spawn = plus(self.spawn_stocked.typical(), &self.instantiate).or(self.spawn_new.typical());
        let reused_spawn = plus(self.spawn_reused.typical(), &self.restore).or(self.restore_and_spawn.typical());
        [plus(new_spawn, &self.free), plus(reused_spawn, &self.park)]
    }
}
