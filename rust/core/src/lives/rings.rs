//! The distances at which a source fills and an instance is despawned.

use crate::Unit;
use crate::sources::Scatter;

/// In metres between the spawn-in and despawn rings. With less, a viewer that walks to and fro makes instances flicker.
const LEAST_DEAD_BAND: f32 = 5.0;

/// A source's three distances, as the designer stored them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rings {
    pub spawn_in: f32,
    pub keep_alive: f32,
    pub despawn: f32,
}

impl Default for Rings {
    fn default() -> Self {
        Self { spawn_in: 30.0, keep_alive: 45.0, despawn: 60.0 }
    }
}

impl Rings {
    /// The rings as they are used: scaled, with a smaller outer ring raised to the inner one.
    pub fn in_force(self, scale: f32) -> Self {
        let spawn_in = self.spawn_in.max(0.0);
        let keep_alive = self.keep_alive.max(spawn_in);
        let despawn = self.despawn.max(keep_alive);
        Self { spawn_in: spawn_in * scale, keep_alive: keep_alive * scale, despawn: despawn * scale }
    }

    /// What is wrong with them, and the fix.
    pub fn warning(self, scatter: Scatter, unit: Unit) -> Option<String> {
        let rings = self.in_force(1.0);
        let reach = match scatter {
            Scatter::Circle { inner_radius, radius } => radius.max(inner_radius),
            Scatter::Box { extents } => extents.length(),
            Scatter::Point | Scatter::Path { .. } | Scatter::ScreenEdge { .. } => 0.0,
        };
        let least = rings.spawn_in + LEAST_DEAD_BAND;
        if rings != self {
            return Some("The rings are out of order. Make ring_spawn_in <= ring_keep_alive <= ring_despawn.".into());
        }
        if reach > rings.despawn {
            return Some(format!(
                "The scatter area reaches {}, beyond the despawn ring. Shrink it, or raise ring_despawn.",
                unit.show(reach, 0)
            ));
        }
        if rings.despawn < least {
            return Some(format!(
                "The band between filling and despawning is so narrow that instances will flicker. \
                 Raise ring_despawn to {} or more.",
                unit.show(least, 0)
            ));
        }
        None
    }
}

/// How far from every viewer an instance may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DespawnRing {
    /// Its source's, whose other rings then rule the request too.
    OfSource,
    ProjectDefault,
    Metres(f32),
    Never,
}

impl DespawnRing {
    /// Reads a request's `despawn_distance`: negative is the default, and 0 is never.
    pub fn from_distance(distance: f32, essential: bool) -> Self {
        match distance {
            0.0 => Self::Never,
            metres if metres > 0.0 => Self::Metres(metres),
            _ if essential => Self::Never,
            _ => Self::ProjectDefault,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outer_rings_are_raised_to_inner_ones_and_then_scaled() {
        let rings = Rings { spawn_in: 50.0, keep_alive: 45.0, despawn: f32::NAN }.in_force(2.0);
        assert_eq!(rings, Rings { spawn_in: 100.0, keep_alive: 100.0, despawn: 100.0 });
    }
}
