//! Ending a life and making the instance inert. Never call this inside a physics callback or from a script's stack.

use std::rc::Rc;

use godot::classes::Engine;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use super::callbacks::{announce_exit, call_script, notify_script};
use super::connections::{self, Connection};
use super::groups::leave_groups;
use super::guests::guests_of;
use super::instance::State;
use super::{Instance, Pool, Shelf};
use crate::engine::{Valid, direct, name};

impl Pool {
    /// Parks the instance, or frees it where it cannot be parked. [`Pool::settle`] must follow a batch of these.
    pub fn put_away(&self, instance: &Rc<Instance>) {
        let can_be_parked = instance.shelf().is_some() && instance.is_whole();
        let is_parked = can_be_parked
            && if instance.blueprint.options.full_reset { self.strip(instance) } else { self.suspend(instance) };
        match instance.root() {
            Some(mut root) if is_parked => {
                self.move_away(&mut root);
                // Physics reports an exit one step after it happens, and a step in progress has yet to be run.
                let steps = if Engine::singleton().is_in_physics_frame() { 1 } else { 2 };
                instance.reusable_at.set(if instance.blueprint.has_colliders {
                    self.context.steps() + steps
                } else {
                    0
                });
                instance.state.set(State::JustParked);
                self.parked.borrow_mut().insert(instance.id, instance.clone());
                self.just_parked.borrow_mut().push(instance.clone());
            }
            Some(root) if !root.is_queued_for_deletion() => root.free(),
            _ => {}
        }
    }

    /// Kills the tweens of the instances just parked, and shelves them.
    pub fn settle(&self) {
        let batch = self.just_parked.take();
        let stripped = || batch.iter().filter(|instance| instance.stripped.get());
        if stripped().next().is_some() {
            self.tweens.kill_those_bound_to(stripped().flat_map(|instance| instance.parts().map(|(_, node)| node)));
        }
        for instance in batch.iter().filter(|instance| instance.state.get() == State::JustParked) {
            match instance.shelf().filter(|shelf| shelf.len() < shelf.limit(self.settings.get())) {
                Some(shelf) => self.shelve(instance, &shelf),
                None => self.condemn(instance),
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
    pub fn prewarm_one(&self, shelf: &Rc<Shelf>) -> bool {
        let Some(instance) = self.build(&shelf.scene, Some(shelf)) else { return false };
        let holder = Gd::<Node>::try_from_instance_id(shelf.holder).ok().filter(|_| instance.shelf().is_some());
        let (Some(mut root), Some(mut holder)) = (instance.root(), holder) else {
            instance.queue_free();
            return false;
        };
        instance.block_signals();
        self.remove_scripts(&instance);
        for (part, node) in instance.parts().rev() {
            part.treatment.hold(&node, None);
            leave_groups(&node, |_| {});
        }
        self.move_away(&mut root);
        let undo: Vec<_> = instance.parts().flat_map(|(part, node)| part.treatment.before_prewarming(&node)).collect();
        holder.add_child(&root);
        undo.into_iter().for_each(|undo| undo());
        instance.parts().for_each(|(part, node)| part.treatment.parked(&node));
        instance.remember_name();
        self.parked.borrow_mut().insert(instance.id, instance.clone());
        self.shelve(&instance, shelf);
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
            // A guest's own `_exit_tree` may free the next one.
            guests_of(&node, part, instance).iter().filter_map(Valid::valid).for_each(Gd::free);
        }
        for (part, node) in instance.parts_where(|part| part.treatment.has_kinds()) {
            part.treatment.life_ends(&node, &self.context);
        }
        // Scripts are still listening here: an area that is freed reports the exit of all that it held.
        instance.parts().rev().for_each(|(part, node)| part.treatment.hold(&node, None));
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
        for (part, mut node) in instance.parts_where(|part| part.treatment.has_kinds()) {
            for property in &part.treatment.restored_at_parking {
                part.snapshot.restore_one(node.upcast_mut(), property, instance);
            }
            part.treatment.parked(&node);
            part.treatment.stop(&node);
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
        let resources = instance.blueprint.resources.iter().zip(&instance.resources);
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

    fn move_away(&self, root: &mut Gd<Node3D>) {
        let settings = self.settings.get();
        if settings.move_parked {
            root.set_position(settings.park_location);
        }
    }
}
