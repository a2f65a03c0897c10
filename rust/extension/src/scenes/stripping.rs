//! Taking an instance's scripts, groups and connections away while its nodes stay in the tree.

use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use super::callbacks::notify_script;
use super::connections::{cut_runtime_connections, emit_to};
use super::findings::{Connection, NodeTemplate};
use super::instance::{Condition, Instance};
use super::pool::Pool;
use crate::engine::internals::groups::leave_groups;
use crate::engine::{direct, name};

impl Pool {
    /// Gives the scripts the last that `free()` would, `tree_exited` and `NOTIFICATION_PREDELETE`, and removes them.
    /// `is_cut` is as for [`Instance::remove_scripts`].
    pub(super) fn end_scripts(&self, instance: &Instance, is_cut: impl Fn(&NodeTemplate) -> bool) {
        let mut is_renamed = instance.was_renamed();
        let names_matter = self.tweens.knows_names();
        for (part, node) in instance.parts().rev() {
            is_renamed |= names_matter && part.parent.is_some() && direct::node::get_name(&node) != part.name;
            leave_groups(&node, |_| {});
            emit_to(&node, name!(c"tree_exited"), Connection::is_the_games);
        }
        if is_renamed {
            self.tweens.forget_names();
        }
        for (part, node) in instance.parts_where(|part| part.callbacks.notification) {
            notify_script(&node, part, NodeNotification::PREDELETE);
        }
        instance.block_signals();
        instance.remove_scripts(is_cut);
    }
}

impl Instance {
    pub(super) fn block_signals(&self) {
        for (_, node) in self.parts() {
            direct::object::set_block_signals(&node, true);
        }
    }

    /// Also cuts what the game connected to each scripted node, and to each other one for which `is_cut` is true.
    pub(super) fn remove_scripts(&self, is_cut: impl Fn(&NodeTemplate) -> bool) {
        for (part, node) in self.parts() {
            let script = direct::object::get_script(&node).object_id_unchecked();
            if script.is_some() || is_cut(part) {
                // The game may have swapped the script, and the authored one's signals have then gone with it.
                let authored = part.script.as_ref().filter(|own| Some(own.script.instance_id_unchecked()) == script);
                let signals = part.class.signals().iter().chain(authored.map_or(&[][..], |own| own.signals()));
                cut_runtime_connections(&node, Some(part), signals, self);
            }
            if script.is_some() {
                direct::object::set_script(&node, &Variant::nil());
            }
        }
        self.strip_resources();
        self.condition.set(Condition::Clean);
    }

    pub(super) fn strip_resources(&self) {
        for (authored, mut resource) in self.resources() {
            let signals = authored.signals.iter().filter(|signal| resource.has_signal(*signal));
            cut_runtime_connections(&resource, None, signals, self);
            if resource.get_script().is_some() {
                resource.set_script(Gd::null_arg());
            }
        }
    }
}
