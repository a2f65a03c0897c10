//! Where the engine calls back to about the settings and the debugger.

use godot::prelude::*;

use crate::classes::{Running, SpawnBudgetCallbackReceiver};
use crate::server::service::Service;
use crate::tools::stats::Stats;

#[godot_api(secondary)]
impl SpawnBudgetCallbackReceiver {
    #[func(gd_self)]
    fn debugger_message(_this: Gd<Self>, message: GString, data: VarArray) -> bool {
        let Some(service) = Service::current() else { return false };
        let line = data.front().map(|line| line.to_string()).unwrap_or_default();
        service.debugger.answer(&service, &message.to_string(), &line);
        true
    }

    #[func(gd_self)]
    fn statistic(_this: Gd<Self>, name: GString) -> Variant {
        let entries = Service::current().map(|service| Stats::read(&service).entries()).unwrap_or_default();
        entries.into_iter().find(|(other, _)| name == *other).map_or(0.to_variant(), |(_, value)| value)
    }

    #[func(gd_self)]
    fn settings_changed(_this: Gd<Self>) {
        if let Some(service) = Service::current() {
            service.settings.apply_changes(&service);
        }
    }
}
