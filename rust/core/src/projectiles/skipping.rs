//! Whether skipping empty space pays. The hits are the same either way, so the clock may decide.

use crate::Bounds;

/// With fewer projectiles than this for each shape, reading the shapes costs more than it saves.
const PROJECTILES_PER_SHAPE: usize = 4;
const LEAST_PROJECTILES: usize = 128;
/// Godot Physics silently looks no further than 2,048 shapes.
const MOST_SHAPES: usize = 1500;
/// Overlap tests lose precision in a larger region.
const LARGEST_REGION: f32 = 8000.0;
/// Sweeping a ball costs about as much as so many rays.
const RAYS_PER_BALL: usize = 8;
/// For a ray, until a tick has swept them all.
const GUESSED_MILLISECONDS: f64 = 0.001;
const SLOW_TICKS_TOLERATED: u32 = 8;
const FIRST_REST_TICKS: u32 = 30;
const LONGEST_REST_TICKS: u32 = 960;

#[derive(Debug, Default)]
pub struct Skipping {
    /// From the last tick that swept them all.
    milliseconds_per_sweep: Option<f64>,
    rays_per_sweep: usize,
    slow_ticks: u32,
    rest_ticks_left: u32,
    last_rest_ticks: u32,
}

impl Skipping {
    /// The most shapes that are worth reading in this tick. `None` sweeps every projectile.
    pub fn begin_tick(&mut self, projectiles: usize, are_balls: bool, region: Bounds) -> Option<usize> {
        self.rays_per_sweep = if are_balls { RAYS_PER_BALL } else { 1 };
        let rays = projectiles * self.rays_per_sweep;
        self.rest_ticks_left = self.rest_ticks_left.saturating_sub(1);
        let may_pay = rays >= LEAST_PROJECTILES && region.size().max_element() <= LARGEST_REGION;
        (may_pay && self.rest_ticks_left == 0).then(|| MOST_SHAPES.min(rays / PROJECTILES_PER_SHAPE))
    }

    pub fn swept_all(&mut self, milliseconds: f64, projectiles: usize) {
        self.milliseconds_per_sweep = Some(milliseconds / projectiles.max(1) as f64);
    }

    /// `milliseconds` is what it took to find that so many need no sweep.
    pub fn skipped(&mut self, milliseconds: f64, projectiles: usize) {
        let each = self.milliseconds_per_sweep.unwrap_or(GUESSED_MILLISECONDS * self.rays_per_sweep as f64);
        if milliseconds < each * projectiles as f64 {
            self.slow_ticks = 0;
            self.last_rest_ticks = 0;
        } else if self.slow_ticks < SLOW_TICKS_TOLERATED {
            self.slow_ticks += 1;
        } else {
            self.rest();
        }
    }

    /// Sweeps them all for a while, and twice as long each time in a row.
    pub fn rest(&mut self) {
        self.last_rest_ticks = (self.last_rest_ticks * 2).clamp(FIRST_REST_TICKS, LONGEST_REST_TICKS);
        self.rest_ticks_left = self.last_rest_ticks;
        self.slow_ticks = 0;
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    /// In how many of 1,000 ticks it tries to skip, where sweeping all costs 1 ms.
    fn tries(projectiles: usize, cost: f64) -> usize {
        let mut skipping = Skipping::default();
        let mut tries = 0;
        for _ in 0..1000 {
            if skipping.begin_tick(projectiles, false, Bounds::between(Vec3::ZERO, Vec3::ONE)).is_some() {
                skipping.skipped(cost, projectiles);
                tries += 1;
            } else {
                skipping.swept_all(1.0, projectiles);
            }
        }
        tries
    }

    #[test]
    fn it_goes_on_while_it_pays_and_is_tried_ever_less_often_where_it_does_not() {
        assert_eq!([tries(5000, 0.2), tries(5000, 9.0), tries(100, 0.2)], [1000, 54, 0]);
    }
}
