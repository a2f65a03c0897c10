//! Making an instance inert, so that it can be reused.
//!
//! Only what the game could observe is done here. `restore` does the rest, under the budget.

use std::rc::Rc;

use godot::prelude::*;

use super::added::added_children;
use super::free_list::FreeList;
use crate::engine::internals::groups::leave_groups;
use crate::engine::{Valid, direct, name};
use crate::scenes::callbacks::run_exit_callbacks;
use crate::scenes::findings::NodeTemplate;
use crate::scenes::instance::{Condition, Instance};
use crate::scenes::pool::Pool;
use crate::scenes::strays::{Strays, free_unused};

/// Whether the node's connections are cut at parking, and not left to `restore`. A signal that reaches a script, a
/// root or a node that acts could be noticed while it is parked.
pub(super) fn is_cut_at_parking(part: &NodeTemplate) -> bool {
    part.script.is_some() || part.parent.is_none() || part.handlers.acts
}

impl Pool {
    /// Whether an instance whose life has ended may be parked for reuse. Notes why where it has lost a node.
    pub(in crate::scenes) fn check_for_reuse(&self, instance: &Instance) -> bool {
        if instance.holder.is_none() {
            return false;
        }
        if let Some(part) = instance.missing_part() {
            if part.index > 0 {
                let cause = format!("its node \"{}\" had been freed or moved. Hide it instead.", part.name);
                self.note_retirement(&instance.scene, cause);
            }
            return false;
        }
        instance.template.examine_once(|| instance.all_nodes());
        !instance.scene.is_unpoolable() && !instance.scene.ends_by_freeing()
    }

    /// False where it has to be freed after all.
    pub(in crate::scenes) fn park_for_reuse(&self, instance: &Instance) -> bool {
        if instance.template.options.full_reset {
            self.strip(instance) && instance.leave_the_siblings()
        } else {
            self.suspend(instance)
        }
    }

    pub(in crate::scenes) fn move_away(&self, instance: &Instance) {
        let settings = self.settings.get();
        if settings.move_parked
            && let Some(root) = instance.spatial
        {
            root.park_at(settings.park_location);
        }
    }

    /// Builds one instance straight into the pool. It runs no `_ready`, makes no sound and touches nothing.
    pub fn prewarm_one(&self, free_list: &Rc<FreeList>) -> bool {
        let Some(root) = self.instantiate(&free_list.scene) else { return false };
        let _strays = Strays::of(&root, &self.classes);
        let Some(instance) = self.adopt(root, &free_list.scene, Some(free_list)) else { return false };
        if instance.free_list().is_some()
            && let Ok(holder) = Gd::<Node>::try_from_instance_id(free_list.holder)
            && let Some(root) = instance.root()
        {
            self.enter_parked(&instance, &root, holder);
            self.parking.add(&instance);
            self.add_to_free_list(&instance, free_list);
            instance.set_slow_parts_aside(free_list);
            return true;
        }
        if let Some(root) = instance.root() {
            free_unused(&root, &self.classes);
        }
        false
    }

    fn enter_parked(&self, instance: &Instance, root: &Gd<Node>, mut holder: Gd<Node>) {
        instance.block_signals();
        instance.remove_scripts(|_| true);
        for (part, node) in instance.parts().rev() {
            part.handlers.set_parked_values(&node, None);
            leave_groups(&node, |_| {});
        }
        self.move_away(instance);
        let undos: Vec<_> = instance.parts().flat_map(|(part, node)| part.handlers.before_prewarming(&node)).collect();
        holder.add_child(root);
        for undo in undos {
            undo();
        }
        instance.tell_handlers_it_is_parked();
        instance.remember_name();
    }

    /// Ends the life as `free()` would, but keeps the nodes. False if the game has freed or moved the root meanwhile.
    fn strip(&self, instance: &Instance) -> bool {
        if !instance.has_found_resources() {
            // Now, while the scripts whose variables hold them are there.
            instance.find_resources(true);
        }
        run_exit_callbacks(instance);
        self.tell_the_parent(instance, name!(c"child_exiting_tree"));
        for (part, node) in instance.parts().rev() {
            // An added node's own `_exit_tree` may free the next one.
            for added in added_children(&node, part, instance).iter().filter_map(Valid::valid) {
                added.free();
            }
        }
        for (part, node) in instance.parts_where(|part| part.handlers.acts) {
            part.handlers.life_ends(&node, &self.context);
        }
        if let Some(cause) = self.context.take_unfit_for_reuse() {
            self.note_retirement(&instance.scene, cause.into());
            instance.is_unwanted.set(true);
        }
        // Before the scripts go: they have to hear an area report the exit of all that it held, as a freed one does.
        for (part, node) in instance.parts().rev() {
            part.handlers.set_parked_values(&node, None);
        }
        self.end_scripts(instance, is_cut_at_parking);
        self.context.reenter_stripped();
        stop_acting_parts(instance);
        let is_analysed = instance.template.authored.get().is_some();
        instance.condition.set(if is_analysed { Condition::Unrestored } else { Condition::ParkedBeforeAnalysis });
        // Only the root is checked here. The children are checked before they are restored.
        instance.root().is_some_and(|root| {
            direct::node::get_parent(&root) == instance.holder && !direct::object::is_queued_for_deletion(&root)
        })
    }
}

impl Instance {
    pub(super) fn tell_handlers_it_is_parked(&self) {
        for (part, node) in self.parts() {
            part.handlers.parked(&node);
        }
    }
}

fn stop_acting_parts(instance: &Instance) {
    for (part, mut node) in instance.parts_where(|part| part.handlers.acts) {
        for property in &part.handlers.restored_at_parking {
            if let Some(authored) = instance.authored(part) {
                authored.snapshot.restore_one(node.upcast_mut(), property, instance);
            }
        }
        part.handlers.parked(&node);
        part.handlers.stop(&node);
    }
}
