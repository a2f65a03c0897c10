//! The MultiMesh of the members that are in view, as 2D and 3D crowds both fill it.

use godot::classes::MultiMesh;
use godot::classes::multi_mesh::TransformFormat;
use godot::prelude::*;
use spawn_budget_core::crowds::{Appearance, Crowd, DrawTime, Threads};

use crate::space::fit_buffer;

/// The members are culled one by one, so the renderer is told that they may be anywhere.
pub(super) const ANYWHERE: f32 = 1e6;

/// Each member has a row of `FLOATS` in the buffer: a transform, a colour and custom data.
pub(super) struct Batch<const FLOATS: usize> {
    pub multimesh: Gd<MultiMesh>,
    buffer: PackedFloat32Array,
}

impl<const FLOATS: usize> Batch<FLOATS> {
    pub fn new(format: TransformFormat) -> Self {
        let mut multimesh = MultiMesh::new_gd();
        multimesh.set_transform_format(format);
        multimesh.set_use_colors(true);
        multimesh.set_use_custom_data(true);
        multimesh.set_custom_aabb(Aabb::new(Vector3::splat(-ANYWHERE), Vector3::splat(2.0 * ANYWHERE)));
        Self { multimesh, buffer: PackedFloat32Array::new() }
    }

    /// Sends the renderer a row for each that is visible, and returns their number.
    pub fn draw(
        &mut self,
        crowd: &mut Crowd,
        time: &DrawTime,
        threads: &Threads,
        row_of: impl Fn(Appearance) -> [f32; FLOATS] + Sync,
    ) -> usize {
        let count = crowd.visible_count();
        fit_buffer(&mut self.multimesh, &mut self.buffer, count, FLOATS);
        if count > 0 {
            crowd.draw(self.buffer.as_mut_slice(), time, threads, row_of);
            self.multimesh.set_buffer(&self.buffer);
        }
        self.multimesh.set_visible_instance_count(count as i32);
        count
    }
}

#[inline]
pub(super) fn color_of(appearance: &Appearance) -> [f32; 4] {
    appearance.color.map(|channel| f32::from(channel) * (1.0 / 255.0))
}
