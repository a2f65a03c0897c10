//! Putting a parked instance back as it was authored. Its scripts are off, so no user code of its own runs.

use std::rc::Rc;

use godot::classes::ClassDb;
use godot::prelude::*;

use super::added::added_children;
use super::park::is_cut_at_parking;
use crate::engine::{direct, messages, object_from, owners_below};
use crate::scenes::Pool;
use crate::scenes::connections::cut_those_of_the_life;
use crate::scenes::findings::{AuthoredNode, NodeTemplate, Snapshot};
use crate::scenes::instance::Instance;
use crate::scenes::scene::Scene;

const SERVER_PEER: i32 = 1;

impl Pool {
    /// False when the instance is past saving.
    pub fn restore(&self, instance: &Instance) -> bool {
        if !instance.needs_restoring.replace(false) {
            return true;
        }
        if !self.adopt_resources(instance) {
            return false;
        }
        (instance.colliders() > 0).then(|| self.end_exceptions_with(instance));
        let Err(stubborn) = self.restore_objects(instance) else { return self.is_as_new(instance) };
        let obstacle = format!(
            "{stubborn} does not take its authored value back, so the scene is not pooled. \
             Leave it unchanged during a life, or use RESET_NONE and reset it in a hook."
        );
        messages::warn(format!("Scene \"{}\": {obstacle}", instance.scene.label()));
        instance.scene.discovered_obstacle.replace(Some(obstacle));
        false
    }

    fn is_as_new(&self, instance: &Instance) -> bool {
        let of_node = |(part, node): (&NodeTemplate, Gd<Node>)| {
            let getter = instance.authored(part)?.snapshot.telltales.changed_in(&direct::as_object(&node)?)?;
            Some(format!("{getter}() of node \"{}\"", part.name))
        };
        let of_resource = |(snapshot, _, resource): (&Snapshot, _, Gd<Resource>)| {
            Some(format!(
                "{}() of a local {}",
                snapshot.telltales.changed_in(&resource.clone().upcast())?,
                resource.get_class()
            ))
        };
        let Some(changed) = instance.parts().find_map(of_node).or_else(|| instance.resources().find_map(of_resource))
        else {
            return true;
        };
        self.note_retirement(&instance.scene, format!("{changed} had changed, and cannot be put back."));
        false
    }

    pub fn note_retirement(&self, scene: &Rc<Scene>, cause: String) {
        scene.last_retirement.replace(Some(cause));
        self.note_used_up(scene);
    }

    /// An instance that was made before the analysis is searched for its local resources only now.
    fn adopt_resources(&self, instance: &Instance) -> bool {
        if instance.has_resources() {
            return true;
        }
        let is_adopted = instance.find_resources(true);
        self.strip_resources(instance);
        is_adopted
    }

    fn restore_objects(&self, instance: &Instance) -> Result<(), String> {
        let mut reentered = false;
        for (index, part) in instance.template.parts.iter().enumerate() {
            let Some((mut node, AuthoredNode { snapshot, .. })) = instance.node(index).zip(instance.authored(part))
            else {
                continue;
            };
            // Added while it was parked, through a reference from its last life.
            added_children(&node, part, instance).iter_mut().for_each(|child| child.queue_free());
            if !is_cut_at_parking(part) || instance.was_parked_unanalysed.get() {
                direct::as_object(&node).inspect(|it| cut_those_of_the_life(it, part.class.signals().iter(), instance));
                // Until now the game's signals could still reach it.
                part.handlers.hold(&node, None);
            }
            let restored = if part.handlers.is_spent(&node) {
                reentered |= !part.children.is_empty();
                renew(instance, part, snapshot, node)
            } else {
                restore_node_state(&mut node, part, instance);
                let will_lose =
                    |value: &Variant| part.handlers.will_restore(&node, value, &|name| snapshot.tracks(name));
                direct::as_object(&node).map_or(Ok(()), |mut it| snapshot.restore(&mut it, instance, will_lose))
            };
            restored.map_err(|property| format!("Node \"{}\": {property}", part.name))?;
        }
        for (part, mut node) in instance.parts_where(|part| part.children.len() > 1) {
            for (position, child) in (0..).zip(part.children.iter().filter_map(|&child| instance.node(child))) {
                if direct::node::get_index(&child, false) != i64::from(position)
                    && child.get_parent().as_ref() == Some(&node)
                {
                    node.move_child(&child, position);
                }
            }
        }
        for (snapshot, _, resource) in instance.resources() {
            let restored = snapshot.restore(&mut resource.clone().upcast(), instance, |_| {});
            restored.map_err(|property| format!("A local {}: {property}", resource.get_class()))?;
        }
        instance.was_parked_unanalysed.set(false);
        if reentered {
            instance.parts().for_each(|(part, node)| part.handlers.parked(&node));
        }
        Ok(())
    }
}

/// What a node has besides its stored properties.
fn restore_node_state(node: &mut Gd<Node>, part: &NodeTemplate, instance: &Instance) {
    let root_name = part.parent.is_none().then(|| instance.root_name.borrow().clone());
    let name = root_name.as_ref().unwrap_or(&part.name);
    if direct::node::get_name(node) != *name {
        node.set_name(&GString::from(name));
        root_name.is_some().then(|| instance.remember_name());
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

/// Swaps in a new node, for the handlers whose inner state no setter reaches.
fn renew(instance: &Instance, part: &NodeTemplate, snapshot: &Snapshot, mut old: Gd<Node>) -> Result<(), StringName> {
    let new = object_from::<Node>(&ClassDb::singleton().instantiate(&StringName::from(&old.get_class())));
    let (Some(mut new), Some(mut parent)) = (new, old.get_parent()) else { return Ok(()) };
    new.set_block_signals(true);
    new.set_name(&GString::from(&part.name));
    new.set_scene_file_path(&old.get_scene_file_path());
    let restored = snapshot.restore(&mut new.clone().upcast(), instance, |_| {});
    part.handlers.hold(&new, None);

    let owners = owners_below(&old);
    let position = old.get_index();
    parent.remove_child(&old);
    for child in part.children.iter().filter_map(|&child| instance.node(child)) {
        child.clone().set_owner(Gd::null_arg());
        old.remove_child(&child);
        new.add_child(&child);
    }
    owners.iter().for_each(|(node, _)| node.clone().set_owner(Gd::null_arg()));
    parent.add_child(&new);
    parent.move_child(&new, position);
    let swapped = |node: Gd<Node>| if node == old { new.clone() } else { node };
    for (node, owner) in owners {
        swapped(node).set_owner(&swapped(owner));
    }
    old.free();
    instance.replace_node(part.index, new);
    restored
}
