//! Calling `_on_spawned_from_pool` and `_on_returned_to_pool` on the scripts that have them, children first.

use godot::prelude::*;

use super::findings::Callbacks;
use super::instance::Instance;
use crate::engine::{messages, name};

impl Instance {
    pub fn has_spawned_hooks(&self) -> bool {
        self.template.has_spawned_hooks
    }

    /// Stops as soon as `goes_on` says that the life has ended.
    pub fn call_spawned_hooks(&self, source: &Variant, was_pooled: bool, goes_on: impl Fn() -> bool) {
        let arguments = [source.clone(), was_pooled.to_variant()];
        let signature = || format!("(source: {}, was_pooled: bool)", self.kind().class("SpawnSource"));
        self.call_hooks(|has| has.spawned_hook && goes_on(), name!(c"_on_spawned_from_pool"), &arguments, signature);
    }

    pub fn call_returned_hooks(&self) {
        self.call_hooks(|has| has.returned_hook, name!(c"_on_returned_to_pool"), &[], || "()".into());
    }

    fn call_hooks(
        &self,
        wanted: impl Fn(Callbacks) -> bool,
        hook: &StringName,
        arguments: &[Variant],
        signature: impl Fn() -> String,
    ) {
        if !self.template.has_scripts {
            return;
        }
        for &index in &self.template.ready_order {
            let part = &self.template.parts[index];
            if !wanted(part.callbacks) {
                continue;
            }
            let Some(mut node) = self.node(index) else { continue };
            let has_failed = node.try_call(hook, arguments).is_err();
            if has_failed && node.is_instance_valid() && node.has_method(hook) {
                messages::error(format!(
                    "Scene \"{}\", node \"{}\": {hook} has the wrong parameters and is not called. \
                     Declare it as {hook}{}.",
                    self.scene.label(),
                    part.name,
                    signature()
                ));
            }
        }
    }
}
