//! What projectiles need of the renderer.

use glam::{Vec3, Vec3A};
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{Material, Mesh, MultiMesh, Texture2D};
use godot::prelude::*;
use spawn_budget_core::Bounds;

use crate::features::projectiles::set::{Projectile, Store};
use crate::space::{Spatial, ToEngine, fit_buffer};

#[derive(Clone)]
pub enum Look {
    Mesh { mesh: Gd<Mesh>, material: Option<Gd<Material>> },
    Sprite(Sprite),
}

#[derive(Clone, PartialEq)]
pub struct Sprite {
    pub texture: Gd<Texture2D>,
    /// Across and down.
    pub frames: Vector2i,
    pub frames_per_second: f32,
}

/// Draws all of one node's projectiles through the RenderingServer, until it is dropped.
pub trait ProjectileDrawing {
    /// May drop a resource. `is_decorated` says that some have a colour or a frame of their own.
    fn set_look(&mut self, node: Spatial, look: Look, is_decorated: bool);
    /// The oldest first, each that share of the way along its last stretch.
    fn show(&mut self, store: &mut Store, share: f32);
}

/// A MultiMesh with a row of floats for each projectile: a transform, and perhaps a colour and custom data.
pub(super) struct Rows {
    pub multimesh: Gd<MultiMesh>,
    buffer: PackedFloat32Array,
}

impl Rows {
    pub fn new(format: TransformFormat, is_decorated: bool) -> Self {
        let mut multimesh = MultiMesh::new_gd();
        multimesh.set_transform_format(format);
        multimesh.set_use_colors(is_decorated);
        multimesh.set_use_custom_data(is_decorated);
        Self { multimesh, buffer: PackedFloat32Array::new() }
    }

    /// `row_of` gets each with its position and its size. Returns their bounds, where one of size 1 reaches so far.
    #[inline]
    pub fn fill<const FLOATS: usize>(
        &mut self,
        store: &mut Store,
        share: f32,
        reach: f32,
        row_of: impl Fn(&Projectile, Vec3, f32) -> [f32; FLOATS],
    ) -> Option<Bounds> {
        let count = store.count();
        fit_buffer(&mut self.multimesh, &mut self.buffer, count, FLOATS);
        self.multimesh.set_visible_instance_count(count as i32);
        if count == 0 {
            return None;
        }
        let (mut min, mut max) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
        let mut largest = 0.0;
        for (row, projectile) in self.buffer.as_mut_slice().as_chunks_mut().0.iter_mut().zip(store.iter()) {
            let flight = &*projectile.flight;
            let at = flight.on_the_way(share);
            let size = flight.size(&projectile.kind.motion);
            *row = row_of(&projectile, at.into(), size);
            (min, max) = (min.min(at), max.max(at));
            largest = if size > largest { size } else { largest };
        }
        // Given the bounds, the renderer need not work them out from every copy.
        let bounds = Bounds { min: min.into(), max: max.into() }.grown(reach * largest);
        self.multimesh.set_custom_aabb(Aabb::new(bounds.min.to_3d(), bounds.size().to_3d()));
        self.multimesh.set_buffer(&self.buffer);
        Some(bounds)
    }
}
