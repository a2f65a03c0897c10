//! Putting a parked instance back as it was authored. Its scripts are off, so no user code of its own runs.

use godot::classes::ClassDb;
use godot::prelude::*;

use super::added::added_children;
use super::park::is_cut_at_parking;
use crate::engine::{direct, messages, object_from, owners_below};
use crate::scenes::connections::cut_runtime_connections;
use crate::scenes::findings::{NodeTemplate, Snapshot};
use crate::scenes::instance::{Condition, Instance};
use crate::scenes::pool::Pool;

const SERVER_PEER: i32 = 1;

impl Pool {
    /// False when the instance cannot be made as new, and has to be freed.
    pub(super) fn restore(&self, instance: &Instance) -> bool {
        if instance.is_restored() {
            return true;
        }
        let was_parked_before_analysis =
            instance.condition.replace(Condition::Clean) == Condition::ParkedBeforeAnalysis;
        if !find_and_strip_resources(instance) {
            return false;
        }
        if instance.root().is_some_and(|root| instance.template.parts[0].handlers.needs_a_new_node(&root)) {
            let cause = "its root keeps state that no setter reaches. Give the scene a plain node as its root.";
            self.note_retirement(&instance.scene, cause.into());
            return false;
        }
        if instance.colliders() > 0 {
            self.end_exceptions_of_casts(instance);
        }
        if let Err(property) = restore_objects(instance, was_parked_before_analysis) {
            let obstacle = format!(
                "{property} does not take its authored value back, so the scene is not pooled. \
                 Leave it unchanged during a life, or use RESET_NONE and reset it in a hook."
            );
            messages::warn(format!("Scene \"{}\": {obstacle}", instance.scene.label()));
            instance.scene.discovered_obstacle.replace(Some(obstacle));
            return false;
        }
        if let Some(getter) = changed_hidden_state(instance) {
            self.note_retirement(&instance.scene, format!("{getter} had changed, and cannot be put back."));
            return false;
        }
        true
    }
}

/// An instance that was made before the analysis is searched for its local resources only now.
fn find_and_strip_resources(instance: &Instance) -> bool {
    if instance.has_found_resources() {
        return true;
    }
    let are_found = instance.find_resources(true);
    instance.strip_resources();
    are_found
}

/// The first getter that shows a change which no property undoes, with its object, worded for a message.
fn changed_hidden_state(instance: &Instance) -> Option<String> {
    for (part, node) in instance.parts() {
        if let Some(authored) = instance.authored(part)
            && let Some(object) = direct::as_object(&node)
            && let Some(getter) = authored.snapshot.hidden_state.changed_in(&object)
        {
            return Some(format!("{getter}() of node \"{}\"", part.name));
        }
    }
    for (authored, resource) in instance.resources() {
        if let Some(getter) = authored.snapshot.hidden_state.changed_in(&resource.clone().upcast()) {
            return Some(format!("{getter}() of a local {}", resource.get_class()));
        }
    }
    None
}

/// Fails with a property that would not take its value back, with its object, worded for a message.
fn restore_objects(instance: &Instance, was_parked_before_analysis: bool) -> Result<(), String> {
    let mut has_reentered = false;
    for (part, node) in instance.parts() {
        let Some(authored) = instance.authored(part) else { continue };
        // Added while it was parked, through a reference from its last life.
        for mut added in added_children(&node, part, instance) {
            added.queue_free();
        }
        if !is_cut_at_parking(part) || was_parked_before_analysis {
            cut_runtime_connections(&node, Some(part), part.class.signals().iter(), instance);
            // Again, because until now the game's signals could still reach it and change them.
            part.handlers.set_parked_values(&node, None);
        }
        let restored = if part.parent.is_some() && part.handlers.needs_a_new_node(&node) {
            has_reentered |= !part.children.is_empty();
            replace_with_new_node(instance, part, &authored.snapshot, node)
        } else {
            restore_node(instance, part, &authored.snapshot, node)
        };
        restored.map_err(|property| format!("Node \"{}\": {property}", part.name))?;
    }
    restore_order_of_children(instance);
    for (authored, resource) in instance.resources() {
        let restored = authored.snapshot.restore(&mut resource.clone().upcast(), instance, |_| {});
        restored.map_err(|property| format!("A local {}: {property}", resource.get_class()))?;
    }
    if has_reentered {
        instance.tell_handlers_it_is_parked();
    }
    Ok(())
}

fn restore_order_of_children(instance: &Instance) {
    for (part, mut node) in instance.parts_where(|part| part.children.len() > 1) {
        let children = part.children.iter().filter_map(|&child| instance.node(child));
        for (position, child) in (0..).zip(children) {
            let is_out_of_place = direct::node::get_index(&child, false) != i64::from(position);
            if is_out_of_place && child.get_parent().as_ref() == Some(&node) {
                node.move_child(&child, position);
            }
        }
    }
}

fn restore_node(
    instance: &Instance,
    part: &NodeTemplate,
    snapshot: &Snapshot,
    mut node: Gd<Node>,
) -> Result<(), StringName> {
    restore_unstored_state(&mut node, part, instance);
    let Some(mut object) = direct::as_object(&node) else { return Ok(()) };
    let will_lose = |value: &Variant| part.handlers.will_restore(&node, value, &|name| snapshot.tracks(name));
    snapshot.restore(&mut object, instance, will_lose)
}

/// What a node has besides its stored properties.
fn restore_unstored_state(node: &mut Gd<Node>, part: &NodeTemplate, instance: &Instance) {
    let is_root = part.parent.is_none();
    let root_name = is_root.then(|| instance.root_name.borrow().clone());
    let name = root_name.as_ref().unwrap_or(&part.name);
    if direct::node::get_name(node) != *name {
        node.set_name(&GString::from(name));
        if is_root {
            instance.remember_name();
        }
    }
    if direct::node::get_multiplayer_authority(node) != i64::from(SERVER_PEER) {
        node.set_multiplayer_authority_ex(SERVER_PEER).recursive(false).done();
    }
    if part.script.is_some() {
        direct::node::set_process(node, false);
        direct::node::set_physics_process(node, false);
        direct::node::set_process_input(node, false);
        direct::node::set_process_shortcut_input(node, false);
        direct::node::set_process_unhandled_input(node, false);
        direct::node::set_process_unhandled_key_input(node, false);
    }
}

/// For a node whose inner state no setter reaches. Its children move to the new one.
fn replace_with_new_node(
    instance: &Instance,
    part: &NodeTemplate,
    snapshot: &Snapshot,
    mut old: Gd<Node>,
) -> Result<(), StringName> {
    let class = StringName::from(&old.get_class());
    let Some(mut new) = object_from::<Node>(&ClassDb::singleton().instantiate(&class)) else { return Ok(()) };
    let Some(mut parent) = old.get_parent() else { return Ok(()) };
    new.set_block_signals(true);
    new.set_name(&GString::from(&part.name));
    new.set_scene_file_path(&old.get_scene_file_path());
    let restored = snapshot.restore(&mut new.clone().upcast(), instance, |_| {});
    part.handlers.set_parked_values(&new, None);

    let owners = owners_below(&old);
    let position = old.get_index();
    parent.remove_child(&old);
    for mut child in part.children.iter().filter_map(|&child| instance.node(child)) {
        child.set_owner(Gd::null_arg());
        old.remove_child(&child);
        new.add_child(&child);
    }
    for (node, _) in &owners {
        node.clone().set_owner(Gd::null_arg());
    }
    parent.add_child(&new);
    parent.move_child(&new, position);
    let swapped = |node: Gd<Node>| if node == old { new.clone() } else { node };
    for (node, owner) in owners {
        swapped(node).set_owner(&swapped(owner));
    }
    old.free();
    part.handlers.parked(&new);
    instance.replace_node(part.index, new);
    restored
}
