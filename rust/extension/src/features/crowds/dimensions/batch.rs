//! The MultiMesh of one group of the members that are in view, as 2D and 3D crowds both fill it.

use std::ops::Range;

use godot::classes::MultiMesh;
use godot::classes::multi_mesh::TransformFormat;
use godot::prelude::*;
use spawn_budget_core::crowds::{Appearance, DrawTime, Threads};

use crate::features::crowds::state::CrowdState;
use crate::space::fit_buffer;

/// The members are culled one by one, so the renderer is told that they may be anywhere.
pub(super) const ANYWHERE: f32 = 1e6;
pub(super) const EVERYWHERE: Aabb = Aabb::new(Vector3::splat(-ANYWHERE), Vector3::splat(2.0 * ANYWHERE));

/// Each member has a row of `FLOATS` in the buffer: a transform, a colour and custom data.
pub(super) struct Batch<const FLOATS: usize> {
    pub multimesh: Gd<MultiMesh>,
    buffer: PackedFloat32Array,
    count: usize,
}

impl<const FLOATS: usize> Batch<FLOATS> {
    pub fn new(format: TransformFormat) -> Self {
        let mut multimesh = MultiMesh::new_gd();
        multimesh.set_transform_format(format);
        multimesh.set_use_colors(true);
        multimesh.set_use_custom_data(true);
        multimesh.set_custom_aabb(EVERYWHERE);
        Self { multimesh, buffer: PackedFloat32Array::new(), count: 0 }
    }

    /// Sends the renderer a row for each in that range of those that are visible.
    pub fn draw(
        &mut self,
        crowd: &CrowdState,
        range: Range<usize>,
        (time, threads): (&DrawTime, &Threads),
        row_of: impl Fn(Appearance) -> [f32; FLOATS] + Sync,
    ) {
        let (count, length_before) = (range.len(), self.buffer.len());
        fit_buffer(&mut self.multimesh, &mut self.buffer, count, FLOATS);
        if count > 0 {
            crowd.members(|members| members.draw(range, self.buffer.as_mut_slice(), time, threads, row_of));
            self.multimesh.set_buffer(&self.buffer);
        }
        if count != self.count || self.buffer.len() != length_before {
            self.multimesh.set_visible_instance_count(count as i32);
        }
        self.count = count;
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn empty(&mut self) {
        if std::mem::take(&mut self.count) > 0 {
            self.multimesh.set_visible_instance_count(0);
        }
    }
}

#[inline]
pub(super) fn color_of(appearance: &Appearance) -> [f32; 4] {
    appearance.color.map(|channel| f32::from(channel) * (1.0 / 255.0))
}
