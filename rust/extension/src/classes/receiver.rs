//! Where the engine calls back to, and where the layers below get the objects of our classes.
//!
//! These are plain methods on a hidden object, not Rust closures: the engine may still hold a callable after this
//! library has been unloaded.

use godot::classes::{ProjectSettings, ResourceLoader};
use godot::prelude::*;
use spawn_budget_core::spawner::LifeId;

use super::container::{SpawnBudgetContainer, SpawnBudgetContainer2D};
use super::service::Service;
use super::tick_client::{TickGroupClient, TickGroupClient2D};
use super::tick_gate::SpawnBudgetTickGate;
use super::tick_profile::{TickGroupProfile, TickGroupProfile2D};
use crate::engine::{Valid, name, scene_tree};
use crate::space::RootKind;
use crate::spawner::SpawnerCallbacks;
use crate::ticks::{Profile, TickCallbacks};
use crate::tools::debugger::Debugger;
use crate::tools::stats::Stats;

#[derive(GodotClass)]
#[class(init, internal, base = Object)]
struct SpawnBudgetCallbackReceiver {}

#[godot_api]
impl SpawnBudgetCallbackReceiver {
    #[func(gd_self)]
    fn park_ended(_this: Gd<Self>) {
        Service::current().inspect(|service| service.spawner.park_ended());
    }

    #[func(gd_self)]
    fn child_exiting(_this: Gd<Self>, child: Variant) {
        Service::current()
            .zip(child.object_id_unchecked())
            .inspect(|(service, child)| service.spawner.notice_exit(*child));
    }

    #[func(gd_self)]
    fn parent_exiting(_this: Gd<Self>, parent: InstanceId) {
        Service::current().inspect(|service| service.spawner.close_parent(parent));
    }

    #[func(gd_self)]
    fn debugger_message(_this: Gd<Self>, message: GString, data: VarArray) -> bool {
        let line = data.front().map(|line| line.to_string()).unwrap_or_default();
        Service::current().inspect(|service| service.debugger.answer(service, &message.to_string(), &line)).is_some()
    }

    #[func(gd_self)]
    fn statistic(_this: Gd<Self>, name: GString) -> Variant {
        let entries = Service::current().map(|service| Stats::read(&service).entries()).unwrap_or_default();
        entries.into_iter().find(|(other, _)| name == *other).map_or(0.to_variant(), |(_, value)| value)
    }

    #[func(gd_self)]
    fn settings_changed(_this: Gd<Self>) {
        Service::current().inspect(|service| service.settings.apply_changes(service));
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
    pub fn listen(&self) {
        ProjectSettings::singleton().connect("settings_changed", &self.method(name!(c"settings_changed")));
        Debugger::connect(&self.method(name!(c"statistic")), &self.method(name!(c"debugger_message")));
    }

    fn method(&self, name: &StringName) -> Callable {
        self.0.valid().map_or_else(Callable::invalid, |receiver| receiver.callable(name))
    }
}

impl SpawnerCallbacks for CallbackReceiver {
    fn child_exiting(&self) -> Callable {
        self.method(name!(c"child_exiting"))
    }

    fn parent_exiting(&self, parent: InstanceId) -> Callable {
        self.method(name!(c"parent_exiting")).bind(&[parent.to_variant()])
    }

    /// The one closure, because no method takes any arguments. It is disconnected when the life ends.
    fn death_listener(&self, life: LifeId) -> Callable {
        #[cfg(feature = "threads")]
        let from = Callable::from_sync_fn;
        #[cfg(not(feature = "threads"))]
        let from = Callable::from_fn;
        from("mark_dead", move |_: &[&Variant]| {
            let service = Service::for_call("The signal of a death_signal_name");
            service.inspect(|it| _ = it.spawner.life_by_id(life).map(|live| it.spawner.mark_dead(&live)));
        })
    }

    fn park_at_end_of_frame(&self) {
        if let Some(mut tree) = scene_tree() {
            tree.queue_delete(&Gd::from_object(SpawnBudgetSentinel { then: self.method(name!(c"park_ended")) }));
        }
    }

    fn new_container(&self, parent: InstanceId, kind: RootKind) -> Gd<Node> {
        if kind == RootKind::TwoD { SpawnBudgetContainer2D::under(parent) } else { SpawnBudgetContainer::under(parent) }
    }
}

impl TickCallbacks for CallbackReceiver {
    fn new_gate(&self) -> Gd<Node> {
        SpawnBudgetTickGate::new_alloc().upcast()
    }

    fn is_client(&self, node: &Gd<Node>) -> bool {
        node.is_dynamic_class_of::<TickGroupClient>() || node.is_dynamic_class_of::<TickGroupClient2D>()
    }

    fn load_profile(&self, path: &GString, kind: RootKind) -> Option<Profile> {
        ResourceLoader::singleton().exists(path).then_some(())?;
        if kind == RootKind::TwoD {
            Some(try_load::<TickGroupProfile2D>(path).ok()?.into_dyn().upcast())
        } else {
            Some(try_load::<TickGroupProfile>(path).ok()?.into_dyn().upcast())
        }
    }

    fn new_profile(&self, kind: RootKind) -> Profile {
        if kind == RootKind::TwoD {
            TickGroupProfile2D::new_gd().into_dyn().upcast()
        } else {
            TickGroupProfile::new_gd().into_dyn().upcast()
        }
    }
}

impl Drop for CallbackReceiver {
    fn drop(&mut self) {
        if let Some(receiver) = self.0.valid() {
            receiver.free();
        }
    }
}
