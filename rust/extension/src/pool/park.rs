//! Ending a life and making the instance inert. Never call this inside a physics callback or from a script's stack.

use std::rc::Rc;

use godot::classes::Engine;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use spawn_budget_core::pool::reusable_at;

use super::added::added_children;
use super::callbacks::{announce_exit, call_script, notify_script};
use super::connections::{self, Connection};
use super::instance::State;
use super::{FreeList, Instance, Pool};
use crate::engine::internals::groups::leave_groups;
use crate::engine::{Valid, direct, name};

impl Pool {
    /// Parks the instance, or frees it where it cannot be parked. [`Pool::settle`] must follow a batch of these.
    pub fn put_away(&self, instance: &Rc<Instance>) {
        let can_be_parked = instance.free_list().is_some() && instance.is_whole();
        let is_parked = can_be_parked
            && if instance.template.options.full_reset { self.strip(instance) } else { self.suspend(instance) };
        match instance.root() {
            Some(_) if is_parked => {
                self.move_away(instance);
                let (has_colliders, is_in_a_step) =
                    (instance.template.has_colliders, Engine::singleton().is_in_physics_frame());
                instance.reusable_at.set(reusable_at(self.context.steps(), has_colliders, is_in_a_step));
                instance.state.set(State::JustParked);
                self.parked.borrow_mut().insert(instance.id, instance.clone());
                self.just_parked.borrow_mut().push(instance.clone());
            }
            Some(root) if !root.is_queued_for_deletion() => root.free(),
            _ => {}
        }
    }

    /// Kills the tweens of the instances just parked, and free lists them.
    pub fn settle(&self) {
        let batch = self.just_parked.take();
        let stripped = || batch.iter().filter(|instance| instance.stripped.get());
        if stripped().next().is_some() {
            self.tweens.kill_those_bound_to(stripped().flat_map(|instance| instance.parts().map(|(_, node)| node)));
        }
        for instance in batch.iter().filter(|instance| instance.state.get() == State::JustParked) {
            match instance.free_list().filter(|free_list| free_list.parked() < free_list.limit(self.settings.get())) {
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
        for connection in Connection::to_object(server) {
            let Some(subject) = connection.first_bound_object() else { continue };
            let is_from_a_timer = || connection.emitter().is_some_and(|emitter| emitter.is_class("SceneTreeTimer"));
            let instance = batch.iter().find(|instance| instance.owns(subject));
            if instance.is_some_and(|instance| instance.stripped.get() || is_from_a_timer()) {
                connection.cut();
            }
        }
    }

    /// Builds one instance straight into the pool. It runs no `_ready`, makes no sound and touches nothing.
    pub fn prewarm_one(&self, free_list: &Rc<FreeList>) -> bool {
        let Some(instance) = self.build(&free_list.scene, Some(free_list)) else { return false };
        let holder = Gd::<Node>::try_from_instance_id(free_list.holder).ok().filter(|_| instance.free_list().is_some());
        let (Some(root), Some(mut holder)) = (instance.root(), holder) else {
            instance.queue_free();
            return false;
        };
        instance.block_signals();
        self.remove_scripts(&instance);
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
        for (part, node) in instance.parts().rev() {
            call_script(&node, part.callbacks.exit_tree, name!(c"_exit_tree"), &[]);
            announce_exit(&node, true);
            notify_script(&node, part, NodeNotification::EXIT_TREE);
        }
        for (part, node) in instance.parts().rev() {
            // An added node's own `_exit_tree` may free the next one.
            added_children(&node, part, instance).iter().filter_map(Valid::valid).for_each(Gd::free);
        }
        for (part, node) in instance.parts_where(|part| part.handlers.is_special()) {
            part.handlers.life_ends(&node, &self.context);
        }
        // Scripts are still listening here: an area that is freed reports the exit of all that it held.
        instance.parts().rev().for_each(|(part, node)| part.handlers.hold(&node, None));
        for (_, node) in instance.parts().rev() {
            leave_groups(&node, |_| {});
            connections::emit_to(&node, name!(c"tree_exited"), Connection::is_the_games);
        }
        for (part, node) in instance.parts_where(|part| part.callbacks.notification) {
            notify_script(&node, part, NodeNotification::PREDELETE);
        }
        instance.block_signals();
        self.remove_scripts(instance);
        self.context.reenter_stripped();
        for (part, mut node) in instance.parts_where(|part| part.handlers.is_special()) {
            for property in &part.handlers.restored_at_parking {
                part.snapshot.restore_one(node.upcast_mut(), property, instance);
            }
            part.handlers.parked(&node);
            part.handlers.stop(&node);
        }
        if instance.parts().any(|(part, node)| part.parent.is_some() && direct::node::get_name(&node) != part.name)
            || instance.was_renamed()
        {
            self.tweens.forget_names();
        }
        instance.needs_restoring.set(true);
        instance.is_whole()
    }

    fn remove_scripts(&self, instance: &Instance) {
        let resources = instance.template.resources.iter().zip(&instance.resources);
        let resources =
            resources.filter_map(|(snapshot, resource)| Some((snapshot, resource.clone()?.upcast::<Object>())));
        for (snapshot, mut object) in
            instance.parts().map(|(part, node)| (&part.snapshot, node.upcast())).chain(resources)
        {
            connections::cut_those_of_the_life(&object, snapshot, instance);
            if !direct::object::get_script(&object).is_nil() {
                object.set_script(Gd::null_arg());
            }
        }
        instance.stripped.set(true);
    }

    fn move_away(&self, instance: &Instance) {
        let settings = self.settings.get();
        if settings.move_parked {
            instance.spatial.set_local_position(settings.park_location);
        }
    }
}
