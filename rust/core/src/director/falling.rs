//! Telling an instance that has fallen out of the world from one that is merely far below.

/// The checks of one instance that is far below.
#[derive(Clone, Copy, Debug)]
pub struct Fall {
    height: f32,
    /// At how many checks in a row it had dropped further.
    drops: u32,
}

impl Fall {
    pub const SECONDS_PER_CHECK: f64 = 1.0;
    /// How far it has to be below every source, and away from every viewer, in metres.
    pub const DEPTH: f32 = 100.0;
    /// Faster than a lift, and slower than anything that has fallen freely for 100 m.
    const METRES_PER_CHECK: f32 = 8.0;
    const DROPS_OF_AN_ENDLESS_FALL: u32 = 3;

    /// `before` is what the last check gave, if it was far below then too.
    pub fn checked(before: Option<Self>, height: f32) -> Self {
        match before {
            Some(before) if before.height - height >= Self::METRES_PER_CHECK => {
                Self { height, drops: before.drops + 1 }
            }
            _ => Self { height, drops: 0 },
        }
    }

    pub fn is_endless(self) -> bool {
        self.drops >= Self::DROPS_OF_AN_ENDLESS_FALL
    }
}
