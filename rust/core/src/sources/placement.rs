//! The rules that a spawn point has to pass.

use super::Blocker;
use crate::{Place, Viewers};

/// An instance is larger than its origin, so "out of view" holds for a sphere of this many metres around it.
pub const VIEW_MARGIN: f32 = 2.0;

/// Where, relative to the viewers, nothing may appear.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Keepout {
    pub min_viewer_distance: f32,
    pub avoid_view: bool,
    pub despawn_distance: Option<f32>,
}

impl Keepout {
    pub fn check(&self, place: Place, viewers: &Viewers) -> Result<(), Blocker> {
        let Some(distance) = viewers.distance(place) else { return Ok(()) };
        if distance < self.min_viewer_distance {
            Err(Blocker::TooNearViewer)
        } else if self.despawn_distance.is_some_and(|ring| distance > ring) {
            Err(Blocker::BeyondDespawnRing)
        } else if self.avoid_view && viewers.sees(place, VIEW_MARGIN) {
            Err(Blocker::InView)
        } else {
            Ok(())
        }
    }
}

/// Picks, from floors met top down, the one nearest a height.
#[derive(Clone, Copy, Debug)]
pub struct FloorSearch {
    wanted_height: f32,
    best: Option<f32>,
}

impl FloorSearch {
    pub fn new(wanted_height: f32) -> Self {
        Self { wanted_height, best: None }
    }

    pub fn would_take(&self, height: f32) -> bool {
        self.best.is_none_or(|best| (height - self.wanted_height).abs() < (best - self.wanted_height).abs())
    }

    pub fn take(&mut self, height: f32) {
        self.best = Some(height);
    }

    /// How far down a better floor could still lie.
    pub fn lowest_useful_height(&self) -> f32 {
        self.best.map_or(f32::NEG_INFINITY, |best| self.wanted_height - (best - self.wanted_height).abs())
    }
}
