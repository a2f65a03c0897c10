//! Metres and pixels.

/// What a game measures lengths in. The core always counts metres, and 2D enters it as `(x, 0, y)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unit {
    #[default]
    Metres,
    Pixels,
}

impl Unit {
    /// A power of two, so that no conversion rounds.
    pub const fn per_metre(self) -> f32 {
        match self {
            Self::Metres => 1.0,
            Self::Pixels => 32.0,
        }
    }

    /// Godot's positive angles turn about +Y in 3D. In 2D they go from X to Z, which is the other way.
    pub const fn turn_about_y(self, angle: f32) -> f32 {
        match self {
            Self::Metres => angle,
            Self::Pixels => -angle,
        }
    }

    /// Such as "31.0 m".
    pub fn show(self, metres: f32, decimals: usize) -> String {
        format!("{:.decimals$} {}", metres * self.per_metre(), if self == Self::Metres { "m" } else { "px" })
    }
}
