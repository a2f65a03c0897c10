//! The part of a member that every tick reads, packed into 32 bytes.

use glam::{Vec2, Vec3};

/// In place of an index, of a body or of a polygon.
pub(super) const NONE: u32 = u32::MAX;
pub(super) const SLOT_BITS: u32 = 20;

// The flags in `Body::tag`.
/// The member was removed, or has a newer body elsewhere in the list. `Crowd::sort` drops this one.
pub(super) const GONE: u32 = 1 << 20;
/// An instance stands in for it, and moves it.
pub(super) const PROMOTED: u32 = 1 << 21;
/// That instance has colliders of its own.
pub(super) const SOLID: u32 = 1 << 22;
/// Its velocity is from a shove, which dies down before it steers again.
pub(super) const SHOVED: u32 = 1 << 23;
pub(super) const ATTACKING: u32 = 1 << 24;
/// It has arrived, or stands behind one that has.
pub(super) const HALTED: u32 = 1 << 25;
/// Its record has a colour or a flash.
pub(super) const PAINTED: u32 = 1 << 26;
/// Which of the two navmeshes its polygon is in.
pub(super) const ON_SECOND_MESH: u32 = 1 << 27;
/// `Terrain` has no fresh height for where it is going.
pub(super) const LACKS_GROUND: u32 = 1 << 28;
const LEVEL_SHIFT: u32 = 29;
/// At level `n` it decides once in 2ⁿ ticks, and goes straight on in between.
pub(super) const SLOWEST_LEVEL: u32 = 4;

const RISE_PER_METRE: f32 = 256.0;

/// What a tick reads of a member. Two fit a cache line.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Body {
    /// X and Z.
    pub at: Vec2,
    pub velocity: Vec2,
    pub y: f32,
    /// The navmesh polygon that it will be in when it next decides.
    pub polygon: u32,
    /// Its slot, its flags and its level.
    tag: u32,
    facing: [i8; 2],
    /// Its upward speed, in steps of 1 / `RISE_PER_METRE`.
    rise: i16,
}

impl Body {
    pub fn new(slot: u32, position: Vec3, facing: Vec2) -> Self {
        let mut body = Self { at: flat(position), y: position.y, polygon: NONE, tag: slot, ..Self::default() };
        body.face(facing);
        body
    }

    #[inline]
    pub fn slot(&self) -> u32 {
        self.tag & ((1 << SLOT_BITS) - 1)
    }

    #[inline]
    pub fn is(&self, any_of: u32) -> bool {
        self.tag & any_of != 0
    }

    #[inline]
    pub fn set(&mut self, flags: u32, is_on: bool) {
        self.tag = self.tag & !flags | if is_on { flags } else { 0 };
    }

    #[inline]
    pub fn level(&self) -> u32 {
        self.tag >> LEVEL_SHIFT
    }

    #[inline]
    pub fn set_level(&mut self, level: u32) {
        self.tag = self.tag & ((1 << LEVEL_SHIFT) - 1) | level << LEVEL_SHIFT;
    }

    #[inline]
    pub fn position(&self) -> Vec3 {
        Vec3::new(self.at.x, self.y, self.at.y)
    }

    #[inline]
    pub fn motion(&self) -> Vec3 {
        Vec3::new(self.velocity.x, f32::from(self.rise) / RISE_PER_METRE, self.velocity.y)
    }

    #[inline]
    pub fn set_rise(&mut self, speed: f32) {
        self.rise = (speed * RISE_PER_METRE) as i16;
    }

    /// Its length is within a hundredth of 1.
    #[inline]
    pub fn facing(&self) -> Vec2 {
        Vec2::new(self.facing[0].into(), self.facing[1].into()) * (1.0 / 127.0)
    }

    #[inline]
    pub fn face(&mut self, direction: Vec2) {
        let scaled = direction * 127.0 + 128.5;
        self.facing = [(scaled.x as i32 - 128) as i8, (scaled.y as i32 - 128) as i8];
    }
}

/// Its X and Z.
#[inline]
pub(super) fn flat(point: Vec3) -> Vec2 {
    Vec2::new(point.x, point.z)
}
