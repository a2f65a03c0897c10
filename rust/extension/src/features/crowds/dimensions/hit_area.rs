//! The area of a hitbox.

use glam::Affine3A;
use godot::classes::{Area2D, Area3D, PhysicsServer2D, PhysicsServer3D};
use godot::prelude::*;
use spawn_budget_core::crowds::Geometry;
use spawn_budget_paired::paired;

use super::shape_reading::{read_shape_2d, read_shape_3d, switches_of_2d, switches_of_3d};
use crate::engine::direct::{
    self, area_2d, area_3d, collider_2d, collider_3d, node_2d, node_3d, physics_2d, physics_3d,
};
use crate::engine::{NodeRef, name};
use crate::features::crowds::hitboxes::HitArea;
use crate::space::{affine_2d, affine_3d};

#[paired]
pub struct HitArea3D {
    area: NodeRef<Area3D>,
    server: Gd<PhysicsServer3D>,
    /// By the shape's index, kept for as long as it stays the same.
    geometries: Vec<Option<Geometry>>,
}

#[paired]
impl HitArea3D {
    pub fn new(area: &Gd<Area3D>) -> Self {
        Self { area: area.into(), server: PhysicsServer3D::singleton(), geometries: Vec::new() }
    }
}

#[paired]
impl HitArea for HitArea3D {
    fn visit_shapes(&mut self, visit: &mut dyn FnMut(&Geometry, Affine3A, u32)) {
        let Self { area, server, geometries } = self;
        if !area_3d::is_monitoring(area) || !direct::node::is_inside_tree(area) || !direct::node::can_process(area) {
            return;
        }
        let rid = collider_3d::get_rid(area);
        let mask = collider_3d::get_collision_mask(area) as u32;
        let frame = node_3d::get_global_transform(area);
        geometries.resize_with(physics_3d::area_get_shape_count(server, rid) as usize, || None);
        for (known, index) in geometries.iter_mut().zip(0..) {
            if switches_of_3d(&area.upcast(), index).is_disabled {
                continue;
            }
            let Some((shape, offset)) = read_shape_3d(server, physics_3d::area_get_shape(server, rid, index)) else {
                continue;
            };
            known.take_if(|known| *known.shape() != shape);
            let frame = affine_3d(frame * physics_3d::area_get_shape_transform(server, rid, index)) * offset;
            visit(known.get_or_insert_with(|| Geometry::new(shape)), frame, mask);
        }
    }

    fn is_listened_to(&self) -> bool {
        let signals = [
            name!(c"body_entered"),
            name!(c"area_entered"),
            name!(c"body_shape_entered"),
            name!(c"area_shape_entered"),
        ];
        self.area.id().is_some_and(|area| !direct::connected(area, signals.into_iter()).is_empty())
    }
}
