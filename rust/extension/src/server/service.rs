//! What the autoload owns: the runtime, with the tools and the settings on top of it.

use std::ops::Deref;
use std::rc::Rc;

use godot::classes::{Engine, ProjectSettings};
use godot::prelude::*;

use super::settings::SettingsReader;
use crate::classes::{Running, is_running, run_before_each_call, stop_all_parts};
use crate::engine::{direct, name};
use crate::lives::apply_group_changes;
use crate::runtime::Runtime;
use crate::scheduler::FrameClock;
use crate::tools::context::ToolContext;
use crate::tools::debugger::Debugger;
use crate::tools::overlay::Overlay;

pub struct Service {
    context: ToolContext,
    pub overlay: Overlay,
    pub debugger: Debugger,
    pub settings: SettingsReader,
}

impl Running for Service {}

impl Deref for Service {
    type Target = ToolContext;

    fn deref(&self) -> &ToolContext {
        &self.context
    }
}

impl Service {
    /// `None` off the main thread, in the editor, and where another server is running already.
    pub fn start_for(server: InstanceId) -> Option<Rc<Self>> {
        if !godot::init::is_main_thread() || Engine::singleton().is_editor_hint() || is_running() {
            return None;
        }
        let service = Self {
            context: ToolContext { runtime: Runtime::new(server), display: Default::default() },
            overlay: Overlay::default(),
            debugger: Debugger::default(),
            settings: SettingsReader::default(),
        }
        .start();
        run_before_each_call(apply_group_changes);
        service.settings.apply_changes(&service);
        let receiver = &service.spawner.lives.receiver;
        ProjectSettings::singleton().connect("settings_changed", &receiver.method(name!(c"settings_changed")));
        // Not `on_notification`, which would cost a system call in every frame.
        direct::from_id::<Node>(server)?.connect("ready", &receiver.method(name!(c"server_ready")));
        FrameClock::connect(receiver);
        Debugger::connect(&receiver.method(name!(c"statistic")), &receiver.method(name!(c"debugger_message")));
        Some(service)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        stop_all_parts();
    }
}
