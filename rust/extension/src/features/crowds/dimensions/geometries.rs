//! The shapes of a level's walls, each read once however many bodies share it.

use std::sync::Arc;

use glam::Affine3A;
use godot::classes::{CollisionObject2D, CollisionObject3D, PhysicsServer2D, PhysicsServer3D};
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::crowds::{Geometry, Shape, Sides};
use spawn_budget_paired::paired;

use super::shape_reading::{SharedPoints, read_shape_2d, read_shape_3d};
use crate::engine::{direct, name};

pub struct KnownShape {
    /// With where that is within the engine's shape. `None` for one that stops nothing.
    pub geometry: Option<(Arc<Geometry>, Affine3A)>,
    /// For one that is too large to read in each round.
    version: Option<Version>,
    checked_in: u32,
}

/// What tells that a mesh or a height map has changed.
enum Version {
    Points(SharedPoints),
    /// A CSG node makes a new mesh each time.
    Csg(InstanceId, Variant),
    Fixed,
}

fn mesh_of_csg(node: InstanceId) -> Variant {
    direct::from_id::<Node>(node).map(|mut node| node.call(name!(c"get_base"), &[])).unwrap_or_default()
}

impl KnownShape {
    pub fn is_large(&self) -> bool {
        self.version.is_some()
    }

    fn may_have_changed(&self) -> bool {
        match &self.version {
            None => true,
            Some(Version::Points(points)) => points.have_changed(),
            Some(Version::Csg(node, mesh)) => mesh_of_csg(*node) != *mesh,
            Some(Version::Fixed) => false,
        }
    }
}

#[paired]
#[derive(Default)]
pub struct Geometries3D {
    known: FxHashMap<Rid, KnownShape>,
    round: u32,
}

#[paired]
impl Geometries3D {
    pub fn begin_round(&mut self) {
        const ROUNDS_KEPT: u32 = 16;
        self.round = self.round.wrapping_add(1);
        if self.round.is_multiple_of(ROUNDS_KEPT) {
            self.known.retain(|_, shape| self.round.wrapping_sub(shape.checked_in) <= ROUNDS_KEPT);
        }
    }

    /// As it is in this round. Its geometry is a new one only if the shape has changed.
    pub fn get(&mut self, server: &Gd<PhysicsServer3D>, rid: Rid, node: Option<InstanceId>) -> &KnownShape {
        let unread = KnownShape { geometry: None, version: None, checked_in: self.round.wrapping_sub(1) };
        let known = self.known.entry(rid).or_insert(unread);
        if std::mem::replace(&mut known.checked_in, self.round) == self.round || !known.may_have_changed() {
            return known;
        }
        let Some((mut shape, offset)) = read_shape_3d(server, rid) else {
            known.geometry = None;
            return known;
        };
        if matches!(shape, Shape::Mesh(..) | Shape::Heights { .. } | Shape::Segments { .. }) {
            known.version = Some(Self::version_of(rid, node));
        }
        if let (Shape::Mesh(_, sides), Some(Version::Csg(..))) = (&mut shape, &known.version) {
            *sides = Sides::Closed;
        }
        if known.geometry.as_ref().is_none_or(|(geometry, place)| *geometry.shape() != shape || *place != offset) {
            known.geometry = Some((Arc::new(Geometry::new(shape)), offset));
        }
        known
    }

    fn version_of(shape: Rid, node: Option<InstanceId>) -> Version {
        let Some(node) = node.and_then(direct::from_id::<Node>) else { return Version::Fixed };
        if node.is_class("CSGShape3D") {
            return Version::Csg(node.instance_id(), mesh_of_csg(node.instance_id()));
        }
        let Ok(body) = node.try_cast::<CollisionObject3D>() else { return Version::Fixed };
        for owner in body.get_shape_owners().as_slice().iter().map(|owner| *owner as u32) {
            let mut shapes = (0..body.shape_owner_get_shape_count(owner))
                .filter_map(|index| body.shape_owner_get_shape(owner, index));
            if let Some(resource) = shapes.find(|resource| resource.get_rid() == shape) {
                return Version::Points(SharedPoints::of(resource.upcast()));
            }
        }
        Version::Fixed
    }
}
