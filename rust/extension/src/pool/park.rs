//! Ending a life and making the instance inert. Never call this inside a physics callback or from a script's stack.

use std::rc::Rc;

use godot::classes::notify::NodeNotification;
use godot::classes::{Area3D, Engine, Joint3D, RigidBody3D};
use godot::prelude::*;

use super::blueprint::{Part, nodes_from};
use super::connections::{self, Connection};
use super::instance::State;
use super::kinds::{Held, Treatment};
use super::{Instance, Pool, Shelf};
use crate::engine::{Valid, direct, name};

/// Groups that the engine keeps for itself.
const ENGINE_GROUPS: [&str; 8] = [
    "_vp_",
    "_viewports",
    "_picking_viewports",
    "_root_canvas",
    "root_canvas",
    "_canvas_modulate",
    "_world_",
    "__cameras",
];

/// All that parking changed in an instance that gets no reset.
#[derive(Default)]
pub(super) struct Suspension {
    pub held: Vec<Held>,
    pub groups: Vec<(Gd<Node>, StringName)>,
    pub connections: Vec<Connection>,
    /// Nodes added during its lives.
    pub guests: Vec<(Gd<Node>, Treatment)>,
    /// What the spawn's `properties` replaced, to be put back when the life ends.
    pub overwritten: Vec<(StringName, Variant)>,
}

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
        instance.block_signals(true);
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
        instance.block_signals(true);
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

    /// Makes the instance inert and leaves everything else as it is.
    fn suspend(&self, instance: &Instance) -> bool {
        let mut suspension = instance.suspension.take().unwrap_or_default();
        for (property, value) in suspension.overwritten.drain(..) {
            instance.root().inspect(|root| root.clone().set(&property, &value));
        }
        suspension.guests = instance.guests();
        if suspension
            .guests
            .iter()
            .any(|(node, treatment)| treatment.obstacle(node).is_some_and(|it| it.even_without_reset))
        {
            return false;
        }
        let Suspension { held, groups, connections, guests, .. } = &mut *suspension;
        instance.with_guests(guests).for_each(|(_, node)| announce_exit(&node, false));
        instance.with_guests(guests).rev().for_each(|(treatment, node)| treatment.hold(&node, Some(held)));
        for (treatment, node) in instance.with_guests(guests) {
            direct::object::set_block_signals(&node, true);
            leave_groups(&node, |group| groups.push((node.clone(), group)));
            if !direct::object::get_script(&node).is_nil() {
                let is_from_outside =
                    |connection: &Connection| connection.signal.object_id().is_none_or(|id| !instance.owns(id));
                connections.extend(
                    Connection::to_object(&node).into_iter().filter(is_from_outside).filter(Connection::is_the_games),
                );
            }
            treatment.parked(&node);
        }
        connections.iter().for_each(Connection::cut);
        instance.suspension.replace(Some(suspension));
        true
    }

    fn move_away(&self, root: &mut Gd<Node3D>) {
        let settings = self.settings.get();
        if settings.move_parked {
            root.set_position(settings.park_location);
        }
    }
}

impl Instance {
    /// Call it once the root is in the tree.
    pub fn remember_name(&self) {
        if let Some(root) = self.root() {
            self.root_name.replace(root.get_name());
        }
    }

    pub(super) fn was_renamed(&self) -> bool {
        self.root().is_some_and(|root| direct::node::get_name(&root) != *self.root_name.borrow())
    }

    /// The nodes added since `instantiate()`, parents first.
    pub(super) fn guests(&self) -> Vec<(Gd<Node>, Treatment)> {
        let guests = self.parts().flat_map(|(part, node)| guests_of(&node, part, self)).flat_map(nodes_from);
        guests.map(|node| (node.clone(), Treatment::of(&node, false))).collect()
    }

    pub(super) fn with_guests<'a>(
        &'a self,
        guests: &'a [(Gd<Node>, Treatment)],
    ) -> impl DoubleEndedIterator<Item = (&'a Treatment, Gd<Node>)> {
        let guests = guests.iter().filter_map(|(node, treatment)| Some((treatment, direct::alive(node)?)));
        self.parts().map(|(part, node)| (&part.treatment, node)).chain(guests)
    }

    fn owns(&self, node: InstanceId) -> bool {
        (0..self.blueprint.parts.len()).any(|index| self.node_id(index) == node)
    }
}

/// The children that were not there at `instantiate()`.
pub(super) fn guests_of(node: &Gd<Node>, part: &Part, instance: &Instance) -> Vec<Gd<Node>> {
    let include_internal = !part.has_internal_children;
    if direct::node::get_child_count(node, include_internal) as usize == part.children.len() {
        return Vec::new();
    }
    let is_guest = |child: &Gd<Node>| part.children.iter().all(|&own| instance.node_id(own) != child.instance_id());
    node.get_children_ex().include_internal(include_internal).done().iter_shared().filter(is_guest).collect()
}

pub(super) fn game_groups(node: &Gd<Node>) -> Vec<StringName> {
    let is_the_games = |group: &StringName| {
        let group = group.to_string();
        !ENGINE_GROUPS.iter().any(|prefix| group.starts_with(prefix))
    };
    direct::node::get_groups(node).iter_shared().filter(is_the_games).collect()
}

fn leave_groups(node: &Gd<Node>, mut left: impl FnMut(StringName)) {
    for group in game_groups(node) {
        node.clone().remove_from_group(&group);
        left(group);
    }
}

/// Areas, contact monitors and joints listen to `tree_exiting`, and so report the exit now instead of a step later.
fn announce_exit(node: &Gd<Node>, for_good: bool) {
    connections::emit_to(node, name!(c"tree_exiting"), |listener| {
        if listener.is_the_games() {
            return for_good;
        }
        let Some(target) = listener.target() else { return false };
        // A sleeping body would keep the contact on its books until the node's next life.
        let is_touching = target.clone().try_cast::<RigidBody3D>().map(|mut body| body.set_sleeping(false)).is_ok();
        is_touching || target.is_dynamic_class_of::<Area3D>() || (for_good && target.is_dynamic_class_of::<Joint3D>())
    });
}

pub(super) fn call_script(node: &Gd<Node>, has_method: bool, method: &StringName, arguments: &[Variant]) {
    if has_method && let Some(mut node) = node.valid() {
        // It fails only where the game has swapped the script for one without the method.
        let _ = node.try_call(method, arguments);
    }
}

/// Tells the script alone: the engine's side of the node never leaves the tree.
pub(super) fn notify_script(node: &Gd<Node>, part: &Part, what: NodeNotification) {
    if part.callbacks.notification {
        call_script(node, true, name!(c"_notification"), &[i32::from(what).to_variant()]);
    }
}
