//! What the player can be shown: the overlay with its graph and command line, and debug drawing in the world.

mod command_line;
mod debug_draw;
mod graph;
mod panel;
mod rows;
mod style;

use std::cell::{Cell, RefCell};

use godot::classes::{InputEvent, InputEventKey, Os};
use godot::global::Key;
use godot::prelude::*;

use crate::runtime::Runtime;
use command_line::CommandLine;
use debug_draw::DebugDraw;
pub use panel::Corner;
use panel::Panel;

#[derive(Clone, Copy, Debug, Default)]
pub enum CommandLineAccess {
    #[default]
    DebugBuilds,
    Never,
    Always,
}

impl CommandLineAccess {
    /// In the order of the setting's choices.
    pub const ALL: [Self; 3] = [Self::DebugBuilds, Self::Never, Self::Always];

    fn is_granted(self) -> bool {
        match self {
            Self::DebugBuilds => Os::singleton().is_debug_build(),
            Self::Never => false,
            Self::Always => true,
        }
    }
}

/// Its nodes are made when they are first shown, and made again if the game frees them.
pub struct Overlay {
    pub visible: Cell<bool>,
    pub debug_draw: Cell<bool>,
    pub corner: Cell<Corner>,
    pub scale: Cell<f32>,
    pub toggle_key: Cell<Key>,
    pub command_line: Cell<CommandLineAccess>,
    panel: RefCell<Option<Panel>>,
    console: CommandLine,
    drawing: RefCell<DebugDraw>,
}

impl Default for Overlay {
    fn default() -> Self {
        Self {
            visible: Cell::default(),
            debug_draw: Cell::default(),
            corner: Cell::default(),
            scale: Cell::new(1.0),
            toggle_key: Cell::new(Key::NONE),
            command_line: Cell::default(),
            panel: RefCell::default(),
            console: CommandLine::default(),
            drawing: RefCell::default(),
        }
    }
}

impl Overlay {
    pub fn update(&self, runtime: &Runtime) {
        // Taken out, not borrowed: adding a node emits the tree's signals, which the game may listen to.
        let mut panel = self.panel.take().and_then(Panel::if_intact);
        if self.visible.get() {
            panel = panel.or_else(|| Panel::new(runtime));
        }
        if let Some(panel) = panel.as_mut().filter(|panel| panel.is_intact()) {
            panel.update(runtime);
        }
        self.panel.replace(panel);
        self.drawing.borrow_mut().update(runtime);
        if !self.command_line.get().is_granted() {
            self.console.close();
        }
    }

    pub fn handle_input(&self, runtime: &Runtime, event: Gd<InputEvent>) {
        let Some(key) = event.try_cast::<InputEventKey>().ok().filter(|key| key.is_pressed()) else { return };
        let toggle = self.toggle_key.get();
        let is_toggle =
            toggle != Key::NONE && !key.is_echo() && [key.get_keycode(), key.get_physical_keycode()].contains(&toggle);
        let was_used = match (is_toggle, key.is_shift_pressed()) {
            (true, true) if self.command_line.get().is_granted() => self.console.toggle(runtime),
            (true, true) => false,
            (true, false) => {
                self.visible.update(|visible| !visible);
                true
            }
            (false, _) => self.console.handle_key(runtime, key.get_keycode()),
        };
        if let Some(mut viewport) = runtime.server_node().and_then(|server| server.get_viewport()).filter(|_| was_used)
        {
            viewport.set_input_as_handled();
        }
    }
}
