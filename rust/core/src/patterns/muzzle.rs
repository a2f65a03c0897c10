//! Where a volley comes from, and which way it faces.

use glam::{Affine3A, Quat, Vec3};

use super::rules::Aim;
use crate::Unit;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Muzzle {
    pub position: Vec3,
    pub velocity: Vec3,
    /// Of length 1, and at right angles. For an emitter that is mirrored, `right` is on the left.
    pub forward: Vec3,
    pub right: Vec3,
    pub dimension: Unit,
}

/// Where a target is, and how it moves.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sighting {
    pub position: Vec3,
    pub velocity: Vec3,
}

impl Muzzle {
    /// At the origin, facing +X in 2D and -Z in 3D.
    pub fn unturned(dimension: Unit) -> Self {
        let (forward, right) = if dimension == Unit::Pixels { (Vec3::X, Vec3::Z) } else { (Vec3::NEG_Z, Vec3::X) };
        Self { position: Vec3::ZERO, velocity: Vec3::ZERO, forward, right, dimension }
    }

    /// That of a node with this global transform, whose scale does not count.
    pub fn of(frame: Affine3A, dimension: Unit) -> Self {
        let plain = Self::unturned(dimension);
        let [forward, right] = [plain.forward, plain.right].map(|axis| frame.transform_vector3(axis));
        Self { position: frame.translation.into(), ..plain.with_axes(forward, right) }
    }

    /// That of a projectile, which is upright unless its emitter was mirrored.
    pub fn of_projectile([position, heading, velocity]: [Vec3; 3], dimension: Unit, is_mirrored: bool) -> Self {
        let right = heading.cross(if is_mirrored { Vec3::NEG_Y } else { Vec3::Y });
        Self { position, velocity, ..Self::unturned(dimension).with_axes(heading, right) }
    }

    /// A share of the way from this one to a later one.
    pub fn towards(&self, later: &Self, share: f32) -> Self {
        let position = self.position.lerp(later.position, share);
        // One that has flipped round was never in between.
        if self.forward.dot(later.forward) < 0.0 || self.right.dot(later.right) < 0.0 || self.forward == later.forward {
            return Self { position, ..*later };
        }
        let turn = Quat::IDENTITY.slerp(Quat::from_rotation_arc(self.forward, later.forward), share);
        Self { position, ..later.with_axes(turn * self.forward, self.right.lerp(later.right, share)) }
    }

    /// With no target it stays as it is.
    pub fn aimed(&self, aim: Aim, target: Option<Sighting>, speed: f32) -> Self {
        let direction = match (aim, target) {
            (Aim::Fixed, _) => {
                let Self { forward, right, .. } = Self::unturned(self.dimension);
                return Self { forward, right, ..*self };
            }
            (Aim::AtTarget, Some(target)) => target.position - self.position,
            (Aim::AheadOfTarget, Some(target)) => {
                let offset = target.position - self.position;
                offset + target.velocity * seconds_to_meet(offset, target.velocity, speed).unwrap_or(0.0)
            }
            _ => return *self,
        };
        self.facing(direction)
    }

    /// Or upside down, which comes to the same.
    pub fn is_mirrored(&self) -> bool {
        self.up().y < -1e-3
    }

    pub fn up(&self) -> Vec3 {
        self.right.cross(self.forward)
    }

    /// Where a positive angle turns `forward` to, as Godot's own rotations do.
    pub fn side(&self) -> Vec3 {
        self.right * -self.dimension.turn_about_y(1.0)
    }

    /// Without rolling over.
    pub(super) fn facing(&self, direction: Vec3) -> Self {
        if direction.try_normalize().is_none() { *self } else { self.with_axes(direction, direction.cross(self.up())) }
    }

    /// They need not be of length 1, or at right angles.
    pub fn with_axes(&self, forward: Vec3, right: Vec3) -> Self {
        let forward = forward.normalize_or(self.forward);
        let across = |axis: Vec3| Some(axis.reject_from_normalized(forward)).filter(|it| it.length_squared() > 1e-12);
        let right = across(right).or(across(self.right)).unwrap_or(self.forward).normalize_or(self.right);
        Self { forward, right, ..*self }
    }
}

/// The first time at which a shot can be where the target is. `None` if it cannot catch up.
fn seconds_to_meet(offset: Vec3, velocity: Vec3, speed: f32) -> Option<f32> {
    let receding = offset.dot(velocity);
    let advantage = speed * speed - velocity.length_squared();
    let root = (receding * receding + advantage * offset.length_squared()).sqrt();
    Some(offset.length_squared() / (root - receding)).filter(|seconds| seconds.is_finite() && *seconds >= 0.0)
}
