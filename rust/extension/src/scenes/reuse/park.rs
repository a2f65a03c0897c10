//! Ending a life and making the instance inert. Never call this inside a physics callback or from a script's stack.
//!
//! Only what the game could observe is done here. Restoring does the rest, under the budget.

use std::rc::Rc;

use godot::classes::Engine;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::scenes::reusable_at;

use super::added::added_children;
use super::free_list::FreeList;
use crate::engine::internals::groups::leave_groups;
use crate::engine::{Stopwatch, Valid, direct, name};
use crate::scenes::callbacks::{notify_script, run_exit_callbacks};
use crate::scenes::connections::Connection;
use crate::scenes::findings::NodeTemplate;
use crate::scenes::instance::{Instance, State};
use crate::scenes::{Pool, connections};

/// A signal that reaches a script, a root or a node that acts could be noticed while it is parked.
pub fn is_cut_at_parking(part: &NodeTemplate) -> bool {
    part.script.is_some() || part.parent.is_none() || part.handlers.acts
}

impl Pool {
    /// Parks the instance, or frees it where it cannot be parked. [`Pool::settle`] must follow a batch of these.
    pub fn put_away(&self, instance: &Rc<Instance>) {
        let (template, costs, stopwatch) = (&instance.template, &instance.scene.costs, Stopwatch::start());
        let is_whole = instance.holder.is_some() && instance.is_whole();
        if is_whole {
            template.examine_once(|| instance.all_nodes());
        } else if let Some(part) = instance.holder.and_then(|_| instance.missing_part()).filter(|part| part.index > 0) {
            self.note_retirement(
                &instance.scene,
                format!("its node \"{}\" had been freed or moved. Hide it instead.", part.name),
            );
        }
        let is_parked = match is_whole && !instance.scene.is_unpoolable() && !instance.scene.ends_by_freeing() {
            true if template.options.full_reset => self.strip(instance) && self.leave_the_siblings(instance),
            true => self.suspend(instance),
            false => self.begin_taking_down(instance),
        };
        match instance.root() {
            Some(_) if is_parked => {
                is_whole.then(|| self.move_away(instance));
                let is_in_a_step = Engine::singleton().is_in_physics_frame();
                instance.reusable_at.set(reusable_at(self.context.steps(), template.colliders > 0, is_in_a_step));
                instance.state.set(State::JustParked);
                self.parked.borrow_mut().insert(instance.id, instance.clone());
                self.just_parked.borrow_mut().push(instance.clone());
                costs.park.record(stopwatch);
            }
            _ => self.free_now(instance),
        }
    }

    pub fn free_now(&self, instance: &Instance) {
        if let (Some(root), stopwatch) =
            (instance.root().filter(|root| !root.is_queued_for_deletion()), Stopwatch::start())
        {
            root.free();
            instance.scene.costs.free.record(stopwatch);
        }
        (!instance.is_unwanted.get()).then(|| self.note_used_up(&instance.scene));
    }

    /// Kills the tweens of the instances just parked, and puts them on their free lists.
    pub fn settle(&self) {
        let batch = self.just_parked.take();
        let stripped = || batch.iter().filter(|instance| instance.stripped.get());
        if stripped().next().is_some() {
            let unrenamed: Vec<_> = stripped().filter(|instance| !instance.was_renamed()).collect();
            self.tweens.kill_those_bound_to(stripped().flat_map(|instance| instance.parts().map(|(_, node)| node)));
            // A name that Godot made up cannot be set, so a root that bore a mark gets a slightly different one back.
            unrenamed.iter().filter(|instance| instance.was_renamed()).for_each(|instance| instance.remember_name());
        }
        for instance in batch.iter().filter(|instance| instance.state.get() == State::JustParked) {
            match instance
                .free_list()
                .filter(|list| list.configured_limit(self.settings.get()).is_some() && !instance.is_unwanted.get())
            {
                Some(free_list) => self.add_to_free_list(instance, &free_list),
                None => self.free_later(instance),
            }
        }
    }

    /// `timeout.connect(SpawnBudget.release_or_free.bind(self))` touches no node of the instance, so it would outlast
    /// the life and end the next. Without the reset only timers go: `_ready` will not make the others again.
    pub fn cut_calls_about_the_parked(&self, server: &Gd<Node>) {
        let batch = self.just_parked.borrow().clone();
        if batch.is_empty() {
            return;
        }
        let mut owners = None;
        for connection in Connection::to_object(server) {
            let Some(subject) = connection.first_bound_object() else { continue };
            let is_from_a_timer = || connection.emitter().is_some_and(|emitter| emitter.is_class("SceneTreeTimer"));
            let by_node = || {
                batch
                    .iter()
                    .flat_map(|it| (0..it.template.parts.len()).map(move |part| (it.node_id(part), it)))
                    .collect()
            };
            let instance = FxHashMap::get(owners.get_or_insert_with(by_node), &subject);
            if instance.is_some_and(|instance| instance.stripped.get() || is_from_a_timer()) {
                connection.cut();
            }
        }
    }

    /// Builds one instance straight into the pool. It runs no `_ready`, makes no sound and touches nothing.
    pub fn prewarm_one(&self, free_list: &Rc<FreeList>) -> bool {
        let Some(instance) =
            self.instantiate(&free_list.scene).and_then(|root| self.adopt(root, &free_list.scene, Some(free_list)))
        else {
            return false;
        };
        let holder = Gd::<Node>::try_from_instance_id(free_list.holder).ok().filter(|_| instance.free_list().is_some());
        let (Some(root), Some(mut holder)) = (instance.root(), holder) else {
            instance.queue_free();
            return false;
        };
        instance.block_signals();
        self.remove_scripts(&instance, |_| true);
        for (part, node) in instance.parts().rev() {
            part.handlers.hold(&node, None);
            leave_groups(&node, |_| {});
        }
        self.move_away(&instance);
        let undo: Vec<_> = instance.parts().flat_map(|(part, node)| part.handlers.before_prewarming(&node)).collect();
        holder.add_child(&root);
        undo.into_iter().for_each(|undo| undo());
        instance.parts().for_each(|(part, node)| part.handlers.parked(&node));
        instance.remember_name();
        self.parked.borrow_mut().insert(instance.id, instance.clone());
        self.add_to_free_list(&instance, free_list);
        true
    }

    /// Ends the life as `free()` would, but keeps the nodes.
    fn strip(&self, instance: &Instance) -> bool {
        if !instance.has_resources() {
            // Now, while the scripts that hold them are there.
            instance.find_resources(true);
        }
        run_exit_callbacks(instance);
        self.tell_the_parent(instance, name!(c"child_exiting_tree"));
        for (part, node) in instance.parts().rev() {
            // An added node's own `_exit_tree` may free the next one.
            added_children(&node, part, instance).iter().filter_map(Valid::valid).for_each(Gd::free);
        }
        let acting = || instance.parts_where(|part| part.handlers.acts);
        acting().for_each(|(part, node)| part.handlers.life_ends(&node, &self.context));
        instance.is_unwanted.update(|is_unwanted| is_unwanted | self.context.take_doubt());
        // Scripts are still listening here: an area that is freed reports the exit of all that it held.
        instance.parts().rev().for_each(|(part, node)| part.handlers.hold(&node, None));
        self.silence(instance, is_cut_at_parking);
        self.context.reenter_stripped();
        for (part, mut node) in acting() {
            for property in &part.handlers.restored_at_parking {
                instance.authored(part).inspect(|it| it.snapshot.restore_one(node.upcast_mut(), property, instance));
            }
            part.handlers.parked(&node);
            part.handlers.stop(&node);
        }
        instance.needs_restoring.set(true);
        instance.was_parked_unanalysed.set(instance.template.authored.get().is_none());
        // Restoring looks at the other parts again.
        instance.root().is_some_and(|root| {
            direct::node::get_parent(&root) == instance.holder && !direct::object::is_queued_for_deletion(&root)
        })
    }

    /// The last that a script hears, and then it is gone, with its groups and its signals.
    pub fn silence(&self, instance: &Instance, is_cut: impl Fn(&NodeTemplate) -> bool) {
        let (mut is_renamed, minds_names) = (instance.was_renamed(), self.tweens.knows_names());
        for (part, node) in instance.parts().rev() {
            is_renamed |= minds_names && part.parent.is_some() && direct::node::get_name(&node) != part.name;
            leave_groups(&node, |_| {});
            connections::emit_to(&node, name!(c"tree_exited"), Connection::is_the_games);
        }
        if is_renamed {
            self.tweens.forget_names();
        }
        for (part, node) in instance.parts_where(|part| part.callbacks.notification) {
            notify_script(&node, part, NodeNotification::PREDELETE);
        }
        instance.block_signals();
        self.remove_scripts(instance, is_cut);
    }

    fn remove_scripts(&self, instance: &Instance, is_cut: impl Fn(&NodeTemplate) -> bool) {
        for (part, node) in instance.parts() {
            let script = direct::object::get_script(&node).object_id_unchecked();
            if script.is_some() || is_cut(part) {
                let own = part.script.iter().filter(|own| Some(own.script.instance_id_unchecked()) == script);
                let signals = part.class.signals().iter().chain(own.flat_map(|own| own.signals()));
                direct::as_object(&node).inspect(|it| connections::cut_those_of_the_life(it, signals, instance));
            }
            script.inspect(|_| direct::object::set_script(&node, &Variant::nil()));
        }
        self.strip_resources(instance);
        instance.stripped.set(true);
    }

    pub fn strip_resources(&self, instance: &Instance) {
        for (_, signals, mut resource) in instance.resources() {
            let signals = signals.iter().filter(|signal| resource.has_signal(*signal));
            connections::cut_those_of_the_life(&resource.clone().upcast(), signals, instance);
            resource.get_script().inspect(|_| resource.set_script(Gd::null_arg()));
        }
    }

    fn move_away(&self, instance: &Instance) {
        let settings = self.settings.get();
        if settings.move_parked {
            instance.spatial.inspect(|root| root.park_at(settings.park_location));
        }
    }
}
