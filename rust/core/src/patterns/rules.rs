//! What one pattern says, apart from the patterns that it holds.

use std::sync::Arc;

use glam::Vec2;

use super::muzzle::Muzzle;
use crate::Unit;
use crate::projectiles::{Motion, Table};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Ring,
    Fan,
    Line,
    Random,
    Path,
    Cone,
    Sphere,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aim {
    #[default]
    Forward,
    AtTarget,
    AheadOfTarget,
    /// The world's forward, however the emitter is turned.
    Fixed,
}

impl Aim {
    pub fn needs_a_target(self) -> bool {
        matches!(self, Self::AtTarget | Self::AheadOfTarget)
    }
}

/// When a projectile begins its `child` pattern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum When {
    #[default]
    Timer,
    Hit,
    Expired,
}

/// Angles are in degrees, and lengths in its `unit`.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// `None` is that of the emitter's dimension.
    pub unit: Option<Unit>,
    pub shape: Shape,
    pub count: u32,
    /// An angle, but the width of a line.
    pub spread: f32,
    pub start_radius: f32,
    /// One point for each of `count`. X is ahead, and Y to the right.
    pub path: Vec<Vec2>,
    pub path_grows: bool,
    pub offset: Vec2,
    pub gap_count: u32,
    /// As shares of the shape.
    pub gap_position: f32,
    pub gap_variation: f32,

    pub speed: f32,
    pub speed_step: f32,
    pub layers: u32,
    pub layer_speed_step: f32,
    pub layer_angle_step: f32,
    pub speed_variation: f32,
    pub angle_variation: f32,
    pub inherit_velocity: f32,

    /// 0 is for ever, as for `loops`.
    pub volleys: u64,
    pub loops: u64,
    pub interval: f64,
    pub delay: f64,
    pub hold: f32,
    pub hold_step: f32,

    pub aim: Aim,
    pub locks_aim: bool,
    pub angle: f32,
    pub flight_angle: f32,
    pub spin: f64,
    pub spin_acceleration: f64,
    /// With the seconds after which it repeats.
    pub sway: Option<(Arc<Table>, f64)>,

    pub launch: Launch,
    pub child_when: When,
    pub child_after: f64,
    pub child_ends_parent: bool,
}

/// What a pattern changes about the projectiles of the node that it fires.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub color: [f32; 4],
    pub scale: f32,
    pub frame: Option<u16>,
    pub lifetime: Option<f32>,
    pub acceleration: f32,
    /// Where that ends.
    pub final_speed: f32,
    pub turn_rate: f32,
    pub speed_curve: Option<Arc<Table>>,
    pub turn_curve: Option<Arc<Table>>,
    pub scale_curve: Option<Arc<Table>>,
    pub follows_emitter: bool,
}

impl Rules {
    /// From its lengths to metres, in a dimension that counts in that unit.
    pub fn metres_per_unit(&self, dimension: Unit) -> f32 {
        1.0 / self.unit.unwrap_or(dimension).per_metre()
    }

    /// The motion of its projectiles, given that of their node's own.
    pub fn motion(&self, own: &Motion, muzzle: &Muzzle) -> Motion {
        let (launch, dimension) = (&self.launch, muzzle.dimension);
        let sign = if muzzle.is_mirrored() { -1.0 } else { 1.0 };
        let metres = self.metres_per_unit(dimension);
        let about_y = |degrees: f32| dimension.turn_about_y(sign * degrees.to_radians());
        let mut motion = own.clone();
        motion.acceleration += launch.acceleration * metres;
        motion.turn_rate += about_y(launch.turn_rate);
        if launch.acceleration < 0.0 {
            motion.min_speed = launch.final_speed * metres;
        } else if launch.acceleration > 0.0 && launch.final_speed > 0.0 {
            motion.max_speed = launch.final_speed * metres;
        }
        motion.speed_curve = launch.speed_curve.clone().or(motion.speed_curve);
        motion.scale_curve = launch.scale_curve.clone();
        motion.turn_curve = launch.turn_curve.as_ref().map(|it| Arc::new(Table::new(|share| about_y(it.at(share)))));
        motion
    }
}
