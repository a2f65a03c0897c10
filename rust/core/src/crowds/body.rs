//! The part of a member that every tick reads, packed into 32 bytes.

use glam::{Vec2, Vec3};

/// In place of an index.
pub(super) const NONE: u32 = u32::MAX;

// The fields of `Body::tag`, from its lowest bits up.
pub(super) const NUMBER_BITS: u32 = 20;
pub(super) const KIND_BITS: u32 = 10;
const POLYGON_SHIFT: u32 = 30;
pub(super) const NO_POLYGON: u32 = (1 << 21) - 1;
/// The member was removed, or has a newer body elsewhere in the list. `Simulation::sort` drops this one.
pub(super) const GONE: u64 = 1 << 51;
/// An instance stands in for it, and moves it.
pub(super) const PROMOTED: u64 = 1 << 52;
/// That instance has colliders of its own.
pub(super) const SOLID: u64 = 1 << 53;
/// Its velocity is from a shove, which dies down before it steers again.
pub(super) const SHOVED: u64 = 1 << 54;
pub(super) const ATTACKING: u64 = 1 << 55;
/// It has arrived, or stands behind one that has.
pub(super) const HALTED: u64 = 1 << 56;
/// Its record has a colour or a flash.
pub(super) const PAINTED: u64 = 1 << 57;
/// It has been put on the floor since it was added or moved. Until then it does not move.
pub(super) const LANDED: u64 = 1 << 58;
/// A wall has stopped it, and it follows the `Detours` where there are any.
pub(super) const DETOURING: u64 = 1 << 59;
/// Its crowd cannot process.
pub(super) const PAUSED: u64 = 1 << 60;
const LEVEL_SHIFT: u32 = 61;
/// At level `n` it decides once in 2ⁿ ticks, and goes straight on in between.
pub(super) const SLOWEST_LEVEL: u32 = 5;
/// A step neither steers nor moves such a body.
pub(super) const INERT: u64 = GONE | PROMOTED | PAUSED;

const RISE_PER_METRE: f32 = 256.0;

/// What a tick reads of a member. Two fit a cache line.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Body {
    /// X and Z.
    pub at: Vec2,
    pub velocity: Vec2,
    pub y: f32,
    facing: [i8; 2],
    /// Its upward speed, in steps of 1 / `RISE_PER_METRE`.
    rise: i16,
    /// Its number, its kind, its polygon, its flags and its level.
    tag: u64,
}

impl Body {
    pub fn new(kind: usize, number: u32, position: Vec3, facing: Vec2) -> Self {
        let mut body = Self { at: flat(position), y: position.y, tag: number.into(), ..Self::default() };
        body.set_kind(kind);
        body.set_polygon(NO_POLYGON);
        body.face(facing);
        body
    }

    /// Within its kind.
    #[inline]
    pub fn number(&self) -> u32 {
        self.tag as u32 & ((1 << NUMBER_BITS) - 1)
    }

    #[inline]
    pub fn kind(&self) -> usize {
        (self.tag >> NUMBER_BITS) as usize & ((1 << KIND_BITS) - 1)
    }

    pub fn set_kind(&mut self, kind: usize) {
        self.tag = self.tag & !(((1 << KIND_BITS) - 1) << NUMBER_BITS) | (kind as u64) << NUMBER_BITS;
    }

    /// Its number and its kind together.
    #[inline]
    pub fn identity(&self) -> u32 {
        self.tag as u32 & ((1 << POLYGON_SHIFT) - 1)
    }

    /// The navmesh polygon that it will be in when it next decides.
    #[inline]
    pub fn polygon(&self) -> u32 {
        (self.tag >> POLYGON_SHIFT) as u32 & NO_POLYGON
    }

    #[inline]
    pub fn set_polygon(&mut self, polygon: u32) {
        self.tag = self.tag & !(u64::from(NO_POLYGON) << POLYGON_SHIFT) | u64::from(polygon) << POLYGON_SHIFT;
    }

    #[inline]
    pub fn is(&self, any_of: u64) -> bool {
        self.tag & any_of != 0
    }

    #[inline]
    pub fn set(&mut self, flags: u64, is_on: bool) {
        self.tag = self.tag & !flags | if is_on { flags } else { 0 };
    }

    #[inline]
    pub fn level(&self) -> u32 {
        (self.tag >> LEVEL_SHIFT) as u32
    }

    #[inline]
    pub fn set_level(&mut self, level: u32) {
        self.tag = self.tag & ((1 << LEVEL_SHIFT) - 1) | u64::from(level) << LEVEL_SHIFT;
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

    /// It stands, and decides again in the next tick.
    #[inline]
    pub fn stop(&mut self) {
        self.velocity = Vec2::ZERO;
        self.rise = 0;
        self.set_level(0);
    }

    /// For one that has been put somewhere else.
    pub fn start_afresh(&mut self) {
        self.stop();
        self.set_polygon(NO_POLYGON);
        self.set(SHOVED | ATTACKING | HALTED | LANDED | DETOURING, false);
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

#[inline]
pub(super) fn at_height(point: Vec2, y: f32) -> Vec3 {
    Vec3::new(point.x, y, point.y)
}
