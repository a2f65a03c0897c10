//! Tells, without asking the physics server, that a stretch of flight is nowhere near any collider.

use glam::Vec3;

use crate::Bounds;

const SLABS: usize = 64;

/// Each axis is cut into slabs, and each slab has a bit for every collider that reaches into it. Unlike a grid's cells,
/// slabs cost the same for a pebble and for a floor.
#[derive(Debug, Default)]
pub struct BroadPhase {
    colliders: Vec<Bounds>,
    /// By axis, then slab, then word.
    bits: Vec<u64>,
    words: usize,
    origin: Vec3,
    slabs_per_metre: Vec3,
}

impl BroadPhase {
    /// `region` only spaces the slabs. Answers outside it are right too.
    pub fn fill(&mut self, region: Bounds, colliders: impl Iterator<Item = Bounds>) {
        self.colliders.clear();
        self.colliders.extend(colliders);
        let occupied = self.colliders.iter().fold(Bounds::EMPTY, |all, bounds| all.with(*bounds));
        self.origin = region.min.max(occupied.min);
        self.slabs_per_metre = SLABS as f32 / (region.max.min(occupied.max) - self.origin).max(Vec3::splat(0.01));
        self.words = self.colliders.len().div_ceil(64);
        self.bits.clear();
        self.bits.resize(3 * SLABS * self.words, 0);
        for index in 0..self.colliders.len() {
            let bounds = self.colliders[index];
            let (first, last) = (self.slabs_of(bounds.min), self.slabs_of(bounds.max));
            for (axis, slab) in (0..3).flat_map(|axis| (first[axis]..=last[axis]).map(move |slab| (axis, slab))) {
                self.bits[(axis * SLABS + slab) * self.words + index / 64] |= 1 << (index % 64);
            }
        }
    }

    #[inline]
    pub fn touches(&self, stretch: &Bounds) -> bool {
        let (first, last) = (self.slabs_of(stretch.min), self.slabs_of(stretch.max));
        (0..self.words).any(|word| {
            let along = |axis: usize| {
                (first[axis]..last[axis] + 1)
                    .fold(0, |all, slab| all | self.bits[(axis * SLABS + slab) * self.words + word])
            };
            let mut near = along(0) & along(2) & along(1);
            while near != 0 {
                if self.colliders[word * 64 + near.trailing_zeros() as usize].touches(stretch) {
                    return true;
                }
                near &= near - 1;
            }
            false
        })
    }

    #[inline]
    fn slabs_of(&self, point: Vec3) -> [usize; 3] {
        ((point - self.origin) * self.slabs_per_metre).to_array().map(|slab| (slab as u32 as usize).min(SLABS - 1))
    }
}
