//! How one projectile flies, homes in and bounces.

use glam::Vec3;

/// Tick lengths add up with rounding errors, which must not cost a whole tick.
const ROUNDING: f32 = 1e-4;

#[derive(Clone, Copy, Debug, Default)]
pub struct Forces {
    pub gravity: Vec3,
    pub drag: f32,
}

#[derive(Debug)]
pub struct Projectile<T> {
    /// Where this tick's stretch began.
    pub previous: Vec3,
    pub position: Vec3,
    pub velocity: Vec3,
    pub age: f32,
    /// Most have none, and stay small.
    pub extra: Option<Box<T>>,
}

impl<T> Projectile<T> {
    pub fn new(origin: Vec3, velocity: Vec3) -> Self {
        Self { previous: origin, position: origin, velocity, age: 0.0, extra: None }
    }

    /// `damping` comes from [`Forces::damping`].
    #[inline]
    pub fn fly(&mut self, seconds: f32, gravity: Vec3, damping: f32) {
        self.velocity = (self.velocity + gravity * seconds) * damping;
        self.previous = self.position;
        self.position += self.velocity * seconds;
        self.age += seconds;
    }

    #[inline]
    pub fn has_outlived(&self, lifetime: f32) -> bool {
        self.age + ROUNDING >= lifetime
    }

    /// Turns by at most `radians`, at the same speed.
    pub fn home_in(&mut self, target: Vec3, radians: f32) {
        let Some(heading) = self.velocity.try_normalize() else { return };
        let Some(wanted) = (target - self.position).try_normalize() else { return };
        let angle = heading.cross(wanted).length().atan2(heading.dot(wanted)).min(radians.max(0.0));
        let any_side = || heading.cross(Vec3::Y).normalize_or(Vec3::X);
        let sideways = wanted.reject_from_normalized(heading).try_normalize().unwrap_or_else(any_side);
        self.velocity = (heading * angle.cos() + sideways * angle.sin()) * self.velocity.length();
    }

    pub fn bounce(&mut self, normal: Vec3, bounciness: f32) {
        self.velocity = (self.velocity - 2.0 * self.velocity.dot(normal).min(0.0) * normal) * bounciness;
    }
}

impl Forces {
    pub fn damping(&self, seconds: f32) -> f32 {
        (-self.drag * seconds).exp()
    }
}
