//! How a class finds the running game.

use std::ops::Deref;
use std::rc::{Rc, Weak};

use godot::classes::Engine;
use godot::prelude::*;

use super::group::GroupReader;
use super::receiver::CallbackReceiver;
use super::settings::SettingsReader;
use crate::engine::{StateCell, borrows, messages};
use crate::runtime::Runtime;
use crate::tools::context::ToolContext;
use crate::tools::debugger::Debugger;
use crate::tools::overlay::Overlay;

thread_local! {
    /// Only ever set on the main thread, which is how a call from any other is caught.
    static CURRENT: StateCell<Weak<Service>> = StateCell::default();
}

/// The runtime, with the tools and the settings on top of it. The server owns it.
pub struct Service {
    context: ToolContext,
    pub overlay: Overlay,
    pub debugger: Debugger,
    pub settings: SettingsReader,
    pub groups: GroupReader,
}

impl Deref for Service {
    type Target = ToolContext;

    fn deref(&self) -> &ToolContext {
        &self.context
    }
}

impl Service {
    /// `None` off the main thread, in the editor, and where another server is running already.
    pub fn start(server: InstanceId) -> Option<Rc<Self>> {
        if !godot::init::is_main_thread() || Engine::singleton().is_editor_hint() || Self::current().is_some() {
            return None;
        }
        let (receiver, (display, overlay, debugger, settings, groups)) =
            (Rc::new(CallbackReceiver::default()), Default::default());
        let context = ToolContext { runtime: Runtime::new(server, receiver.clone()), display };
        let service = Rc::new(Self { context, overlay, debugger, settings, groups });
        CURRENT.with(|current| current.replace(Rc::downgrade(&service)));
        service.settings.apply_changes(&service);
        receiver.listen();
        Some(service)
    }

    pub fn current() -> Option<Rc<Self>> {
        borrows::require_none("A call from the game");
        CURRENT
            .try_with(|current| current.borrow().upgrade())
            .ok()
            .flatten()
            .inspect(|service| service.groups.apply_changes(service))
    }

    /// For a member that a script calls: off the main thread it says so.
    pub fn for_call(member: &str) -> Option<Rc<Self>> {
        require_main_thread(member).then(Self::current).flatten()
    }

    /// For one of our nodes that has entered the tree: without the autoload it says so.
    pub fn for_node(node: &Node) -> Option<Rc<Self>> {
        if Engine::singleton().is_editor_hint() {
            return None;
        }
        let service = Self::current();
        if service.is_none() {
            messages::warn(format!(
                "{} does nothing without the SpawnBudget autoload. Enable the plugin in Project Settings > Plugins.",
                node.get_class()
            ));
        }
        service
    }
}

pub fn require_main_thread(member: &str) -> bool {
    borrows::require_none(member);
    let is_main = godot::init::is_main_thread();
    if !is_main {
        messages::error(format!(
            "{member} was used from another thread and did nothing. Use call_deferred or set_deferred."
        ));
    }
    is_main
}
