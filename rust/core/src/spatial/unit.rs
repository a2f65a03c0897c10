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

    /// Such as "31.0 m".
    pub fn show(self, metres: f32, decimals: usize) -> String {
        format!("{:.decimals$} {}", metres * self.per_metre(), if self == Self::Metres { "m" } else { "px" })
    }
}
