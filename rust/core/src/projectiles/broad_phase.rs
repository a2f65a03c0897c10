//! Tells, without asking the physics server, which colliders a stretch of flight comes near.

use glam::Vec3;

use crate::Bounds;

const SLABS: usize = 64;

/// All that is within `radius` of a box.
#[derive(Clone, Copy, Debug)]
pub struct RoundedBox {
    pub inner: Bounds,
    pub radius: f32,
}

impl RoundedBox {
    fn outer(&self) -> Bounds {
        self.inner.grown(self.radius)
    }
}

/// Each axis is cut into slabs, and each slab has a bit for every collider that reaches into it. Unlike a grid's cells,
/// slabs cost the same for a pebble and for a floor.
#[derive(Debug, Default)]
pub struct BroadPhase {
    colliders: Vec<RoundedBox>,
    occupied: Option<Bounds>,
    /// By axis, then slab, then word.
    bits: Vec<u64>,
    words: usize,
    origin: Vec3,
    slabs_per_metre: Vec3,
}

impl BroadPhase {
    /// `region` only spaces the slabs. Answers outside it are right too.
    pub fn fill(&mut self, region: Bounds, colliders: impl Iterator<Item = RoundedBox>) {
        self.colliders.clear();
        self.colliders.extend(colliders);
        self.occupied = self.colliders.iter().map(RoundedBox::outer).reduce(Bounds::with);
        let occupied = self.occupied.unwrap_or(region);
        self.origin = region.min.max(occupied.min);
        self.slabs_per_metre = SLABS as f32 / (region.max.min(occupied.max) - self.origin).max(Vec3::splat(0.01));
        self.words = self.colliders.len().div_ceil(64);
        self.bits.clear();
        self.bits.resize(3 * SLABS * self.words, 0);
        for index in 0..self.colliders.len() {
            let bounds = self.colliders[index].outer();
            let (first, last) = (self.slabs_of(bounds.min), self.slabs_of(bounds.max));
            for axis in 0..3 {
                for slab in first[axis]..=last[axis] {
                    self.bits[(axis * SLABS + slab) * self.words + index / 64] |= 1 << (index % 64);
                }
            }
        }
    }

    /// Around all its colliders.
    pub fn occupied(&self) -> Bounds {
        self.occupied.unwrap_or(Bounds::EMPTY)
    }

    /// Whether `is_wanted` holds for the index of any collider within `reach` of the stretch.
    #[inline]
    pub fn any_near(&self, stretch: &Bounds, reach: f32, mut is_wanted: impl FnMut(usize) -> bool) -> bool {
        let outer = stretch.grown(reach);
        if !self.occupied.is_some_and(|occupied| occupied.touches(&outer)) {
            return false;
        }
        let (first, last) = (self.slabs_of(outer.min), self.slabs_of(outer.max));
        for word in 0..self.words {
            let along = |axis: usize| {
                (first[axis]..last[axis] + 1)
                    .fold(0, |all, slab| all | self.bits[(axis * SLABS + slab) * self.words + word])
            };
            let mut near = along(0) & along(2) & along(1);
            while near != 0 {
                let index = word * 64 + near.trailing_zeros() as usize;
                let RoundedBox { inner, radius } = &self.colliders[index];
                if inner.gap_squared(stretch) <= (radius + reach).powi(2) && is_wanted(index) {
                    return true;
                }
                near &= near - 1;
            }
        }
        false
    }

    #[inline]
    fn slabs_of(&self, point: Vec3) -> [usize; 3] {
        ((point - self.origin) * self.slabs_per_metre).to_array().map(|slab| (slab as u32 as usize).min(SLABS - 1))
    }
}
