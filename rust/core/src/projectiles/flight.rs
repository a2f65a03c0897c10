//! How one projectile flies, homes in and bounces. Each step follows the true curve, so the tick rate does not matter.

use glam::{Vec2, Vec3, Vec3A, Vec3Swizzles};

use super::motion::{Course, Motion, Step};

/// Tick lengths add up with rounding errors, which must not cost a whole tick.
pub const ROUNDING: f32 = 1e-4;
/// Beyond this, physics queries lose all precision. A projectile that gets this far or this fast expires.
pub(super) const MOST_METRES: f32 = 1e9;
/// In one tick.
const LONGEST_DASH: f32 = 10.0;

/// For a position or a velocity. False for one that is not finite.
#[inline]
pub fn is_in_range(vector: Vec3) -> bool {
    vector.abs().cmplt(Vec3::splat(MOST_METRES)).all()
}

/// Whether a node that has moved so far in one tick was put there, and did not pass what lies between.
pub fn is_a_jump(shift: Vec3, shift_before: Vec3) -> bool {
    !shift.is_finite() || (shift - shift_before).length().min(shift.length()) > LONGEST_DASH
}

/// What every tick reads of a projectile, laid out for the processor's vector unit.
#[derive(Clone, Copy, Debug)]
pub struct Flight {
    /// Where this tick's stretch began.
    pub(super) previous: Vec3A,
    pub(super) position: Vec3A,
    /// Before its speed curve.
    velocity: Vec3A,
    /// One that stands still keeps it.
    heading: Vec3A,
    /// Along its heading, so below 0 it flies backwards.
    speed: f32,
    /// Below 0 it waits.
    pub age: f32,
    pub lifetime: f32,
    /// Before its scale curve.
    pub scale: f32,
}

impl Flight {
    /// `heading`, of length 1, counts only where it has no velocity.
    #[inline]
    pub fn new(origin: Vec3, velocity: Vec3, heading: Vec3, lifetime: f32) -> Self {
        let [position, velocity, heading] = [origin, velocity, heading].map(Vec3A::from);
        let mut flight =
            Self { previous: position, position, velocity, heading, speed: 0.0, age: 0.0, lifetime, scale: 1.0 };
        flight.take_velocity(velocity);
        flight
    }

    #[inline]
    pub fn position(&self) -> Vec3 {
        self.position.into()
    }

    #[inline]
    pub fn previous(&self) -> Vec3 {
        self.previous.into()
    }

    /// That share of the way along its last stretch.
    #[inline]
    pub fn on_the_way(&self, share: f32) -> Vec3A {
        self.previous + (self.position - self.previous) * share
    }

    /// Its last stretch ends there instead.
    pub fn end_stretch_at(&mut self, position: Vec3) {
        self.position = position.into();
    }

    /// With no stretch that leads there.
    pub fn jump_to(&mut self, position: Vec3) {
        self.position = position.into();
        self.previous = self.position;
    }

    /// Whether the box around its last stretch touches the bounds.
    #[inline]
    pub fn comes_into(&self, [min, max]: [Vec3A; 2]) -> bool {
        (self.previous.min(self.position).cmple(max) & self.previous.max(self.position).cmpge(min)).all()
    }

    #[inline]
    pub fn heading(&self) -> Vec3 {
        self.heading.into()
    }

    pub fn velocity(&self, motion: &Motion) -> Vec3 {
        (self.velocity * self.speed_multiple(motion)).into()
    }

    pub fn set_velocity(&mut self, velocity: Vec3, motion: &Motion) {
        let multiple = self.speed_multiple(motion);
        self.take_velocity(if multiple.abs() > 1e-3 { velocity / multiple } else { velocity }.into());
    }

    /// The multiple of its radius and of its look.
    #[inline]
    pub fn size(&self, motion: &Motion) -> f32 {
        match &motion.scale_curve {
            Some(curve) => self.scale * curve.at(self.share_at(self.age)).max(0.0),
            None => self.scale,
        }
    }

    #[inline]
    pub fn has_outlived(&self) -> bool {
        (self.age + ROUNDING >= self.lifetime) & (self.age >= 0.0)
    }

    /// Its position, its heading and its velocity at an age within its last step, which was so many seconds long.
    pub fn as_it_was(&self, age: f32, seconds: f32, motion: &Motion) -> [Vec3; 3] {
        let flown = seconds.min(self.age);
        let since = (self.age - age).min(flown).max(0.0);
        let age = self.age - since;
        let mut turned = motion.turn_rate * since;
        if let Some(curve) = &motion.turn_curve {
            turned += curve.at(self.share_at(self.age)) - curve.at(self.share_at(age));
        }
        let mut then = Self { age, ..*self };
        then.heading = turned_by(self.heading, Vec2::from_angle(-turned));
        then.take_velocity(then.heading * self.speed - Vec3A::from(motion.gravity) * since);
        let share = if flown > 0.0 { since / flown } else { 0.0 };
        [self.on_the_way(1.0 - share).into(), then.heading(), then.velocity(motion)]
    }

    /// Turns towards the target by at most the angle of which `turn` is the cosine and the sine.
    #[inline]
    pub fn home_in(&mut self, target: Vec3, turn: Vec2) {
        let Some(wanted) = (Vec3A::from(target) - self.position).try_normalize() else { return };
        let alike = self.heading.dot(wanted);
        self.heading = if alike >= turn.x {
            wanted
        } else {
            let any_side = || self.heading.cross(Vec3A::Y).normalize_or(Vec3A::X);
            let sideways = wanted - self.heading * alike;
            let sideways = if sideways.length_squared() > 1e-8 { sideways.normalize() } else { any_side() };
            (self.heading * turn.x + sideways * turn.y).normalize_or(wanted)
        };
        self.velocity = self.heading * self.speed;
    }

    pub fn bounce(&mut self, normal: Vec3, bounciness: f32, motion: &Motion) {
        let towards = Vec3A::from(if self.speed_multiple(motion) < 0.0 { -normal } else { normal });
        self.take_velocity((self.velocity - 2.0 * self.velocity.dot(towards).min(0.0) * towards) * bounciness);
    }

    /// For one that has been heard of so many seconds late. It is not swept on the way.
    pub fn catch_up(&mut self, seconds: f32, motion: &Motion) {
        const LONGEST_STEP: f32 = 0.05;
        let flown = (self.age + seconds).min(seconds);
        if flown <= 0.0 {
            self.age += seconds;
            return;
        }
        let steps = (flown / LONGEST_STEP).ceil().min(128.0);
        let step = motion.step(flown / steps, false);
        self.age = self.age.max(0.0);
        for _ in 0..steps as u32 {
            self.fly(&step, motion);
            self.age += step.seconds;
        }
        self.previous = self.position;
    }

    /// Its velocity before its speed curve, and whether that is against its heading.
    pub fn own_velocity(&self) -> (Vec3, bool) {
        (self.velocity.into(), self.speed < 0.0)
    }

    /// For a new one that flies backwards.
    pub fn reverse(&mut self) {
        self.speed = -self.speed;
        self.heading = -self.heading;
    }

    /// It does not age here.
    #[inline(always)]
    pub(super) fn fly(&mut self, step: &Step, motion: &Motion) {
        match step.course {
            Course::Straight => self.position += self.velocity * step.seconds,
            Course::Steered => {
                let mean_speed = self.accelerate(step);
                let midway = turned_by(self.heading, step.half_turn);
                self.position += midway * (mean_speed * step.stretch_seconds);
                self.heading = turned_by(midway, step.half_turn);
                self.velocity = self.heading * self.speed;
            }
            Course::Any => self.fly_any_course(step, motion),
        }
    }

    /// Turning in many small steps lets the heading's length drift.
    pub(super) fn mend_heading(&mut self) {
        self.heading *= 1.5 - 0.5 * self.heading.length_squared();
    }

    #[inline(never)]
    fn fly_any_course(&mut self, step: &Step, motion: &Motion) {
        let [from, to] = [self.age, self.age + step.seconds].map(|age| self.share_at(age));
        let mean_speed = self.accelerate(step);
        let mut midway = turned_by(self.heading, step.half_turn);
        self.heading = turned_by(midway, step.half_turn);
        if let Some(curve) = &motion.turn_curve {
            let so_far = if self.age > 0.0 { curve.at(from) } else { 0.0 };
            midway = turned_by(midway, Vec2::from_angle(curve.mean(from, to) - so_far));
            self.heading = turned_by(self.heading, Vec2::from_angle(curve.at(to) - so_far));
        }
        let multiple = motion.speed_curve.as_ref().map_or(1.0, |curve| curve.mean(from, to));
        self.position += (midway * (mean_speed * step.stretch_seconds) + step.fall) * multiple;
        self.speed *= step.damping;
        self.velocity = self.heading * self.speed;
        if step.fall_speed != Vec3A::ZERO {
            self.take_velocity(self.velocity + turned_by(step.fall_speed, step.half_turn));
        }
    }

    /// Returns its mean speed, for which it matters when in the step a limit was reached.
    #[inline(always)]
    fn accelerate(&mut self, step: &Step) -> f32 {
        let limited = |speed: f32| {
            let speed = if speed < step.min_speed { step.min_speed } else { speed };
            if speed > step.max_speed { step.max_speed } else { speed }
        };
        let before = limited(self.speed);
        self.speed = limited(before + step.speed_gain);
        self.speed - (self.speed - before) * (self.speed - before) * step.half_inverse_gain
    }

    /// One that flies backwards goes on doing so.
    #[inline]
    fn take_velocity(&mut self, velocity: Vec3A) {
        let length = velocity.length();
        self.velocity = velocity;
        self.speed = if self.speed < 0.0 { -length } else { length };
        if length > 1e-12 {
            self.heading = velocity / self.speed;
        }
    }

    fn speed_multiple(&self, motion: &Motion) -> f32 {
        motion.speed_curve.as_ref().map_or(1.0, |curve| curve.at(self.share_at(self.age)))
    }

    #[inline]
    fn share_at(&self, age: f32) -> f32 {
        age / self.lifetime.max(ROUNDING)
    }
}

/// About +Y, by the angle of which `turn` is the cosine and the sine.
#[inline(always)]
fn turned_by(vector: Vec3A, turn: Vec2) -> Vec3A {
    vector * Vec3A::new(turn.x, 1.0, turn.x) + vector.zyx() * Vec3A::new(turn.y, 0.0, -turn.y)
}
