//! Numbers as they travel. Whatever bytes they are read from, each is finite.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// In `STEPS`ths of a metre, or of a metre a second. Small ones take few bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point<const STEPS: u32>([i32; 3]);

/// Of length 1, to a hundredth of a degree.
pub type Direction = Point<8191>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f32")]
pub struct Number(f32);

impl<const STEPS: u32> Point<STEPS> {
    #[inline]
    pub fn of(point: Vec3) -> Self {
        Self((point * STEPS as f32).round().as_ivec3().to_array())
    }

    #[inline]
    pub fn get(self) -> Vec3 {
        glam::IVec3::from(self.0).as_vec3() / STEPS as f32
    }
}

impl Number {
    const MOST: f32 = 1e30;

    pub fn of(number: f32) -> Self {
        Self(if number.is_nan() { 0.0 } else { number.clamp(-Self::MOST, Self::MOST) })
    }

    pub fn get(self) -> f32 {
        self.0
    }
}

impl TryFrom<f32> for Number {
    type Error = &'static str;

    fn try_from(number: f32) -> Result<Self, Self::Error> {
        if number.abs() <= Self::MOST { Ok(Self(number)) } else { Err("out of range") }
    }
}
