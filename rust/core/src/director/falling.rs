/// Telling an instance that has fallen out of the world from one that is merely far below.
#[derive(Clone, Copy, Debug)]
pub struct Fall {
    height: f32,
    looks: u32,
}

impl Fall {
    pub const SECONDS_PER_LOOK: f64 = 1.0;
    /// Below every source and from every viewer, in metres.
    pub const DEPTH: f32 = 100.0;
    /// Faster than a lift, and slower than anything that gravity has had for 100 m.
    const METRES_PER_LOOK: f32 = 8.0;
    const LOOKS: u32 = 3;

    pub fn seen(before: Option<Self>, height: f32) -> Self {
        let goes_on = before.filter(|before| before.height - height >= Self::METRES_PER_LOOK);
        Self { height, looks: goes_on.map_or(0, |before| before.looks + 1) }
    }

    pub fn is_endless(self) -> bool {
        self.looks >= Self::LOOKS
    }
}
