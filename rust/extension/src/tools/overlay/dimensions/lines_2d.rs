//! Debug lines in a 2D world.

use godot::classes::RenderingServer;
use godot::prelude::*;

use super::{LineDrawing, Lines};
use crate::space::{CanvasItemRid, ToEngine};

pub(super) struct CanvasLines(CanvasItemRid);

impl CanvasLines {
    pub fn new(canvas: Rid) -> Self {
        let mut server = RenderingServer::singleton();
        let item = CanvasItemRid::new();
        server.canvas_item_set_parent(item.0, canvas);
        server.canvas_item_set_z_index(item.0, RenderingServer::CANVAS_ITEM_Z_MAX);
        Self(item)
    }
}

impl LineDrawing for CanvasLines {
    fn show(&self, lines: &Lines) {
        let ends: PackedVector2Array = lines.iter().flat_map(|(ends, _)| ends.map(ToEngine::to_2d)).collect();
        let mut server = RenderingServer::singleton();
        server.canvas_item_clear(self.0.0);
        server.canvas_item_add_multiline(self.0.0, &ends, &lines.iter().map(|(_, color)| *color).collect());
    }
}
