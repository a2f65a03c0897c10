//! What the tools work on: the runtime, and the settings of the overlay.

use std::cell::Cell;
use std::ops::Deref;

use godot::classes::Os;
use godot::global::Key;
use godot::prelude::*;

use crate::runtime::Runtime;

/// All that a tool may read, and that a command, a setting or a script may change.
pub struct ToolContext {
    pub runtime: Runtime,
    pub display: DisplaySettings,
}

impl Deref for ToolContext {
    type Target = Runtime;

    fn deref(&self) -> &Runtime {
        &self.runtime
    }
}

impl ToolContext {
    pub fn server_node(&self) -> Option<Gd<Node>> {
        Gd::try_from_instance_id(self.server).ok()
    }
}

#[derive(Default)]
pub struct DisplaySettings {
    pub visible: Cell<bool>,
    pub debug_draw: Cell<bool>,
    pub corner: Cell<Corner>,
    pub scale: Cell<f32>,
    pub toggle_key: Cell<Option<Key>>,
    pub command_line: Cell<CommandLineAccess>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Corner {
    pub right: bool,
    pub bottom: bool,
}

impl Corner {
    /// In the order of the setting's choices.
    pub const ALL: [Self; 4] = [
        Self { right: false, bottom: false },
        Self { right: true, bottom: false },
        Self { right: false, bottom: true },
        Self { right: true, bottom: true },
    ];
}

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

    pub fn is_granted(self) -> bool {
        match self {
            Self::DebugBuilds => Os::singleton().is_debug_build(),
            Self::Never => false,
            Self::Always => true,
        }
    }
}
