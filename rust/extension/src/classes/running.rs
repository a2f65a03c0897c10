//! How a class finds its part of the running game, without knowing the autoload that owns them all.

use std::any::{Any, TypeId};
use std::cell::Cell;
use std::rc::{Rc, Weak};

use godot::classes::{Engine, ProjectSettings};
use godot::prelude::*;
use spawn_budget_core::sources::Blocker;

use crate::engine::{StateCell, borrows, messages};

thread_local! {
    /// Only ever filled on the main thread, so no other finds a part.
    static PARTS: StateCell<Vec<(TypeId, Weak<dyn Any>)>> = StateCell::default();
    static BEFORE_EACH_CALL: Cell<fn()> = const { Cell::new(|| {}) };
}

/// One part of the running game, of which there is at most one.
pub trait Running: Sized + 'static {
    /// Registers it, so that [`Self::current`] finds it.
    fn start(self) -> Rc<Self> {
        let part = Rc::new(self);
        let entry = (TypeId::of::<Self>(), Rc::downgrade(&part) as Weak<dyn Any>);
        PARTS.with(|parts| parts.borrow_mut().push(entry));
        part
    }

    /// `None` off the main thread, in the editor, and without the autoload.
    fn current() -> Option<Rc<Self>> {
        borrows::require_none("A call from the game");
        let part = find_part()?;
        BEFORE_EACH_CALL.get()();
        Some(part)
    }

    /// For a member that a script calls: off the main thread it says so.
    fn for_call(member: &str) -> Option<Rc<Self>> {
        if require_main_thread(member) { Self::current() } else { None }
    }

    /// For one of our nodes that has entered the tree: without the autoload it says so.
    fn for_node(node: &Node) -> Option<Rc<Self>> {
        if Engine::singleton().is_editor_hint() {
            return None;
        }
        let part = Self::current();
        if part.is_none() {
            messages::warn(format!(
                "{} does nothing without the SpawnBudget autoload. Enable the plugin in Project Settings > Plugins.",
                node.get_class()
            ));
        }
        part
    }
}

/// As [`Running::current`], but it does not call the function that was given to [`run_before_each_call`].
pub fn find_part<Part: Running>() -> Option<Rc<Part>> {
    let find = |parts: &StateCell<Vec<(TypeId, Weak<dyn Any>)>>| {
        parts.borrow().iter().find(|(class, _)| *class == TypeId::of::<Part>())?.1.upgrade()
    };
    PARTS.try_with(find).ok()??.downcast().ok()
}

/// For edits that the game may have made on any thread, and that have to hold by its next call.
pub fn run_before_each_call(catch_up: fn()) {
    BEFORE_EACH_CALL.set(catch_up);
}

/// Call it before the parts are dropped, which frees nodes, whose scripts may call in.
pub fn stop_all_parts() {
    // The thread's own storage may be gone already, and then no part can be found.
    let _ = PARTS.try_with(StateCell::take);
}

pub fn is_running() -> bool {
    PARTS.try_with(|parts| !parts.borrow().is_empty()).unwrap_or(false)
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

pub fn missing_plugin_warning() -> Option<String> {
    let is_enabled = ProjectSettings::singleton().has_setting("autoload/SpawnBudget") || is_running();
    (!is_enabled).then(|| Blocker::NoServer.to_string())
}
