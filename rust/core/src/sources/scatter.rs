//! Random points and weighted picks.

use std::f32::consts::TAU;

use glam::Vec3;
use rand::RngExt;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

use crate::Random;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scatter {
    Point,
    Circle { inner_radius: f32, radius: f32 },
    Box { extents: Vec3 },
    Path { inner_radius: f32, radius: f32 },
    ScreenEdge { margin: f32 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sample {
    /// Level, in metres from the source, however that is turned or scaled.
    Offset(Vec3),
    /// In the source's own space.
    Local(Vec3),
    /// A share of the path's length, and metres to its right.
    OnPath {
        share: f32,
        sideways: f32,
    },
    OffScreen {
        margin: f32,
    },
}

impl Scatter {
    /// Uniform by area, volume or length.
    pub fn sample(self, random: &mut Random) -> Sample {
        let mut unit = || random.random::<f32>();
        match self {
            Self::Point => Sample::Offset(Vec3::ZERO),
            Self::ScreenEdge { margin } => Sample::OffScreen { margin },
            Self::Circle { inner_radius, radius } => {
                let (inner, outer) = ordered(inner_radius, radius);
                let distance = (inner * inner + unit() * (outer * outer - inner * inner)).sqrt();
                let (sine, cosine) = (unit() * TAU).sin_cos();
                Sample::Offset(Vec3::new(cosine, 0.0, sine) * distance)
            }
            Self::Box { extents } => Sample::Local((Vec3::new(unit(), unit(), unit()) * 2.0 - 1.0) * extents),
            Self::Path { inner_radius, radius } => {
                let (inner, outer) = ordered(inner_radius, radius);
                let side = if unit() < 0.5 { -1.0 } else { 1.0 };
                Sample::OnPath { share: unit(), sideways: side * (inner + unit() * (outer - inner)) }
            }
        }
    }
}

/// As with rings, a smaller outer radius is raised to the inner one.
fn ordered(inner: f32, outer: f32) -> (f32, f32) {
    let inner = inner.max(0.0);
    (inner, outer.max(inner))
}

/// The index of one weight, by its share. `None` when none is above 0.
pub fn pick_weighted(weights: impl IntoIterator<Item = f32>, random: &mut Random) -> Option<usize> {
    Some(WeightedIndex::new(weights.into_iter().map(usable)).ok()?.sample(random))
}

/// Shares `total` out by weight, in whole numbers that add up to it.
pub fn share_by_weight(weights: &[f32], total: usize) -> Vec<usize> {
    let sum: f64 = weights.iter().copied().map(usable).sum();
    let mut shares = Vec::with_capacity(weights.len());
    let mut weight_so_far = 0.0;
    let mut given = 0;
    for &weight in weights {
        weight_so_far += usable(weight);
        let due = (total as f64 * weight_so_far / sum).round() as usize;
        shares.push(due - given);
        given = due;
    }
    shares
}

fn usable(weight: f32) -> f64 {
    if weight.is_finite() && weight > 0.0 { weight.into() } else { 0.0 }
}
