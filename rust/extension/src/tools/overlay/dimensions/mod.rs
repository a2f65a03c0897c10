//! Debug lines in 2D and 3D worlds.

mod lines_2d;
mod lines_3d;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::WorldId;

use crate::space::{canvas_of, world_3d_of};

/// Each has two ends and a colour.
pub type Lines = Vec<([Vec3; 2], Color)>;

/// Lines in one world, straight in the renderer. They go when this does.
pub trait LineDrawing {
    fn show(&self, lines: &Lines);
}

/// `None` for a world that has gone.
pub fn new_line_drawing(world: WorldId) -> Option<Box<dyn LineDrawing>> {
    match world_3d_of(world) {
        Some(world) => Some(Box::new(lines_3d::LineMesh::new(&world))),
        None => Some(Box::new(lines_2d::CanvasLines::new(canvas_of(world)?))),
    }
}
