//! The properties of a source that the population decides by.

use crate::lives::Rings;
use crate::{GroupId, Screen, Unit, WorldViewers};

/// The part of a source's properties that decides when it asks, and for how many.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SourceRules {
    pub rings: Rings,
    pub max_alive: usize,
    pub batch: usize,
    pub enabled: bool,
    pub essential: bool,
    pub refill_interval: f64,
    /// Negative is for ever.
    pub respawn_delay: f64,
    pub can_process: bool,
    /// It could, were the tree not paused.
    pub can_process_unpaused: bool,
    pub group: GroupId,
    pub unit: Unit,
    /// For one that scatters along the edge of the screen.
    pub screen_margin: Option<f32>,
}

impl SourceRules {
    /// The least despawn ring of a source that scatters along the edge of the screen. However far the camera zooms
    /// out, what appears there has to stay.
    pub fn ring_around_the_screen(&self, viewers: &WorldViewers) -> Option<f32> {
        let margin = self.screen_margin?;
        let furthest_corner = viewers.screens().iter().map(Screen::reach).fold(0.0, f32::max);
        Some(1.5 * (furthest_corner + 3.0 * margin))
    }

    pub fn may_process(&self, is_settling: bool) -> bool {
        if is_settling { self.can_process_unpaused } else { self.can_process }
    }
}

impl Default for SourceRules {
    fn default() -> Self {
        Self {
            rings: Rings::default(),
            max_alive: 24,
            batch: 16,
            enabled: true,
            essential: false,
            refill_interval: 0.0,
            respawn_delay: 0.0,
            can_process: true,
            can_process_unpaused: true,
            group: GroupId::default(),
            unit: Unit::default(),
            screen_margin: None,
        }
    }
}
