//! What the player can be shown: the overlay with its graph and command line, and debug drawing in the world.
//!
//! `panel` lays out the `rows` and the `graph`. `debug_draw` gathers lines, and `dimensions` draws them.

mod command_line;
mod debug_draw;
mod dimensions;
mod graph;
mod panel;
mod rows;
mod style;

use godot::classes::{InputEvent, InputEventKey};
use godot::global::Key;
use godot::prelude::*;

use super::context::ToolContext;
use crate::engine::StateCell;
use command_line::CommandLine;
use debug_draw::DebugDraw;
use panel::Panel;

/// Its nodes are made when they are first shown, and made again if the game frees them.
#[derive(Default)]
pub struct Overlay {
    panel: StateCell<Option<Panel>>,
    command_line: CommandLine,
    drawing: StateCell<DebugDraw>,
}

impl Overlay {
    pub fn update(&self, context: &ToolContext) {
        // Taken out, not borrowed: adding a node emits the tree's signals, which the game may listen to.
        let mut panel = self.panel.take().and_then(Panel::if_intact);
        if context.display.visible.get() {
            panel = panel.or_else(|| Panel::new(context));
        }
        if let Some(panel) = panel.as_mut().filter(|panel| panel.is_intact()) {
            panel.update(context);
        }
        self.panel.replace(panel);
        let mut drawing = self.drawing.take();
        drawing.update(context);
        self.drawing.replace(drawing);
        if !context.display.command_line.get().is_granted() {
            self.command_line.close();
        }
    }

    pub fn handle_input(&self, context: &ToolContext, event: Gd<InputEvent>) {
        let Some(key) = event.try_cast::<InputEventKey>().ok().filter(|key| key.is_pressed()) else { return };
        let toggle = context.display.toggle_key.get().unwrap_or(Key::NONE);
        let is_toggle =
            toggle != Key::NONE && !key.is_echo() && [key.get_keycode(), key.get_physical_keycode()].contains(&toggle);
        let was_used = if !is_toggle {
            self.command_line.handle_key(context, key.get_keycode())
        } else if !key.is_shift_pressed() {
            context.display.visible.update(|visible| !visible);
            true
        } else if context.display.command_line.get().is_granted() {
            self.command_line.toggle(context);
            true
        } else {
            false
        };
        if was_used && let Some(mut viewport) = context.server_node().and_then(|server| server.get_viewport()) {
            viewport.set_input_as_handled();
        }
    }
}
