//! Where the engine calls back to.
//!
//! These are plain methods on a hidden object, not Rust closures: the engine may still hold a callable after this
//! library has been unloaded.

use godot::prelude::*;

use crate::engine::{Valid, name};
use crate::runtime::Runtime;
use crate::stats::SpawnBudgetStats;

#[derive(GodotClass)]
#[class(init, internal, base = Object)]
struct SpawnBudgetCallbackReceiver {}

#[godot_api]
impl SpawnBudgetCallbackReceiver {
    #[func(gd_self)]
    fn park_ended(_this: Gd<Self>) {
        Runtime::current().inspect(|runtime| runtime.park_ended());
    }

    #[func(gd_self)]
    fn child_exiting(_this: Gd<Self>, child: Variant) {
        Runtime::current().zip(child.object_id_unchecked()).inspect(|(runtime, child)| runtime.notice_exit(*child));
    }

    #[func(gd_self)]
    fn parent_exiting(_this: Gd<Self>, parent: InstanceId) {
        Runtime::current().inspect(|runtime| runtime.close_parent(parent));
    }

    #[func(gd_self)]
    fn debugger_message(_this: Gd<Self>, message: GString, data: VarArray) -> bool {
        let line = data.front().map(|line| line.to_string()).unwrap_or_default();
        Runtime::current().inspect(|runtime| runtime.debugger.answer(runtime, &message.to_string(), &line)).is_some()
    }

    #[func(gd_self)]
    fn statistic(_this: Gd<Self>, name: GString) -> Variant {
        let entries = Runtime::current().map(|runtime| SpawnBudgetStats::read(&runtime).entries()).unwrap_or_default();
        entries.into_iter().find(|(other, _)| name == *other).map_or(0.to_variant(), |(_, value)| value)
    }

    #[func(gd_self)]
    fn settings_changed(_this: Gd<Self>) {
        Runtime::current().inspect(|runtime| runtime.settings.apply_changes(runtime));
    }
}

/// Queued for deletion, it marks the moment at which `queue_free()` would act.
#[derive(GodotClass)]
#[class(no_init, internal, base = Object)]
struct SpawnBudgetSentinel {
    /// Deferred once more: timers and tweens have just run, and a call that they deferred needs its script.
    then: Callable,
}

impl Drop for SpawnBudgetSentinel {
    fn drop(&mut self) {
        if self.then.is_valid() {
            self.then.call_deferred(&[]);
        }
    }
}

pub struct CallbackReceiver(Gd<Object>);

impl Default for CallbackReceiver {
    fn default() -> Self {
        Self(SpawnBudgetCallbackReceiver::new_alloc().upcast())
    }
}

impl CallbackReceiver {
    pub fn child_exiting(&self) -> Callable {
        self.method(name!(c"child_exiting"))
    }

    pub fn parent_exiting(&self, parent: InstanceId) -> Callable {
        self.method(name!(c"parent_exiting")).bind(&[parent.to_variant()])
    }

    pub fn debugger_message(&self) -> Callable {
        self.method(name!(c"debugger_message"))
    }

    pub fn statistic(&self, name: &str) -> Callable {
        self.method(name!(c"statistic")).bind(&[name.to_variant()])
    }

    pub fn settings_changed(&self) -> Callable {
        self.method(name!(c"settings_changed"))
    }

    pub fn park_at_end_of_frame(&self, tree: &mut Gd<SceneTree>) {
        tree.queue_delete(&Gd::from_object(SpawnBudgetSentinel { then: self.method(name!(c"park_ended")) }));
    }

    fn method(&self, name: &StringName) -> Callable {
        self.0.valid().map_or_else(Callable::invalid, |receiver| receiver.callable(name))
    }
}

impl Drop for CallbackReceiver {
    fn drop(&mut self) {
        if let Some(receiver) = self.0.valid() {
            receiver.free();
        }
    }
}
