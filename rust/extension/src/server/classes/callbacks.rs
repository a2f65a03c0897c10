//! Where the engine calls back to about the autoload, the settings, the debugger and the parts of a frame.

use godot::prelude::*;

use crate::classes::{Running, SpawnBudgetCallbackReceiver, find_part};
use crate::engine::{direct, internals};
use crate::server::service::Service;
use crate::tools::stats::Stats;

#[godot_api(secondary)]
impl SpawnBudgetCallbackReceiver {
    #[func]
    fn debugger_message(message: GString, data: VarArray) -> bool {
        let Some(service) = Service::current() else { return false };
        let line = data.front().map(|line| line.to_string()).unwrap_or_default();
        service.debugger.answer(&service, &message.to_string(), &line);
        true
    }

    #[func]
    fn statistic(name: GString) -> Variant {
        let entries = Service::current().map(|service| Stats::read(&service).entries()).unwrap_or_default();
        entries.into_iter().find(|(other, _)| name == *other).map_or(0.to_variant(), |(_, value)| value)
    }

    #[func]
    fn pass_begins() {
        if let Some(service) = find_part::<Service>() {
            service.scheduler.clock.note_pass_begins();
        }
    }

    #[func]
    fn scripts_end() {
        if let Some(service) = find_part::<Service>() {
            service.scheduler.clock.note_scripts_end();
        }
    }

    #[func]
    fn drawing_goes_on() {
        if let Some(service) = find_part::<Service>() {
            service.scheduler.clock.note_drawing_goes_on();
        }
    }

    #[func]
    fn server_ready() {
        if let Some(server) = Service::current().and_then(|service| direct::from_id(service.server)) {
            internals::check(&server);
        }
    }

    #[func]
    fn settings_changed() {
        if let Some(service) = Service::current() {
            service.settings.apply_changes(&service);
        }
    }
}
