//! What the remembered values of one instance began as, so that only a change has to be kept.

use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashMap;

use super::MemorySettings;
use super::fingerprint::Fingerprint;
use super::properties::find_property;
use crate::engine::Valid;
use crate::scenes::Pool;

#[derive(Clone, Copy)]
pub(super) struct FirstValue {
    pub fingerprint: u64,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// Every instance of the scene begins with it.
    Scene,
    /// The script's initializers may give another the next time.
    Initializer,
    /// `_ready` may.
    Ready,
}

/// What the values of one instance began as. One that is missing here counts as changed.
#[derive(Clone, Default)]
pub(super) struct FirstValues {
    pub by_name: FxHashMap<String, FirstValue>,
    /// See `Extra::stamp`. `None` where the instance does not begin as its scene says.
    pub stamp: Option<String>,
    /// The nodes whose script may begin otherwise the next time.
    pub unsteady: Vec<InstanceId>,
    pub was_recalled: bool,
    pub built_ins: FxHashMap<InstanceId, u64>,
}

impl FirstValues {
    /// Call it before any remembered value is set. Runs user code.
    pub fn begin(&mut self, root: &Gd<Node>, settings: &MemorySettings, pool: &Pool) {
        if self.stamp.is_some() {
            return;
        }
        let mut holders: Vec<_> = root.valid().into_iter().collect();
        for (holder, _) in settings.properties.iter().filter_map(|listed| find_property(root, listed)) {
            if !holders.contains(&holder) {
                holders.push(holder);
            }
        }
        let mut stamp = Fingerprint::for_authored_values();
        for holder in &holders {
            let Some(script) = holder.valid().and_then(|holder| holder.get_script()) else { continue };
            let (facts, hash) = settings.read_script(script, pool);
            stamp.add_number(hash);
            let unsteady = facts.moment_dependence();
            for variable in facts.variables().iter().filter(|it| it.has(PropertyUsageFlags::STORAGE)) {
                if unsteady.is_none_or(|name| variable.name != name)
                    && let Some(holder) = holder.valid()
                {
                    stamp.add(&holder.get(&variable.name), 0);
                }
            }
            if unsteady.is_some() {
                self.unsteady.push(holder.instance_id_unchecked());
            }
        }
        self.stamp = Some(format!("{:x}", stamp.number()));
    }

    pub fn note(&mut self, name: &str, value: &Variant, origin: impl FnOnce(Option<FirstValue>, u64) -> Origin) {
        if self.stamp.is_none() {
            return;
        }
        let seen = Fingerprint::of(value);
        let origin = origin(self.by_name.get(name).copied(), seen.number());
        self.by_name.insert(name.to_owned(), FirstValue { fingerprint: seen.number(), origin });
        for resource in seen.built_ins {
            self.built_ins.insert(resource.instance_id(), Fingerprint::of(&resource.to_variant()).number());
        }
    }
}
