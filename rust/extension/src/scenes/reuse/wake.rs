//! Starting a life. The order of the steps is what makes an instance appear at its new place, and nowhere else.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;

use crate::engine::{Valid, direct, name};
use crate::scenes::Pool;
use crate::scenes::callbacks::run_entry_callbacks;
use crate::scenes::findings::Authored;
use crate::scenes::handlers::{HandlerSet, ReplacedValue, Waking};
use crate::scenes::instance::Instance;
use crate::scenes::spawn_properties::SpawnProperties;
use crate::space::Pose;

impl Pool {
    /// Puts a new instance into the tree, in place from the start so that it touches nothing at the origin.
    pub fn enter(&self, instance: &Instance, holder: &Gd<Node>, at: Pose, properties: &SpawnProperties) {
        instance.spatial.inspect(|root| root.set_pose_under(holder, at));
        properties.apply(instance, |_| true);
        if let Some((root, mut holder)) = instance.root().zip(holder.valid()) {
            holder.add_child(&root);
            instance.remember_name();
        }
    }

    /// Wakes an instance from [`Pool::take`].
    pub fn wake(&self, instance: &Instance, holder: &Gd<Node>, at: Pose, properties: &SpawnProperties) {
        self.make_last(instance);
        instance.spatial.inspect(|root| root.set_pose_under(holder, at));
        if instance.stripped.replace(false) {
            self.begin_anew(instance, properties);
        } else {
            self.resume(instance, properties);
        }
        reset_interpolation(instance);
    }

    /// Moves a live instance as cleanly as a wake-up does, with its state intact.
    pub fn relocate(&self, instance: &Instance, position: Vec3) {
        let Some(spatial) = instance.spatial else { return };
        let (added, mut held) = (instance.added(&self.classes), Vec::new());
        instance.with_added(&added).rev().for_each(|(handlers, node)| handlers.hold(&node, Some(&mut held)));
        let body_offset =
            instance.position().zip(spatial.position()).map_or(Vec3::ZERO, |(body, root)| (body - root).with_y(0.0));
        spatial.set_position(position - body_offset);
        self.reappear(instance, &added, &mut held, Waking::Relocated);
        reset_interpolation(instance);
    }

    fn begin_anew(&self, instance: &Instance, properties: &SpawnProperties) {
        let special = || instance.parts_where(|part| part.handlers.acts);
        special().for_each(|(part, node)| part.handlers.moved(&node, &self.context));
        install_scripts(instance);
        let is_held = |property: &StringName| instance.template.parts[0].handlers.holds(property);
        properties.apply(instance, |property| !is_held(property));
        special().for_each(|(part, node)| part.handlers.place(&node));
        for (part, node) in instance.authored_parts(|part| !part.held.is_empty()) {
            for (property, authored) in &part.held {
                direct::object::set(&node, property, &authored.value_for(instance));
            }
        }
        properties.apply(instance, is_held);
        special().for_each(|(part, node)| part.handlers.woken(&node, Waking::Reborn, &self.context));
        for (part, mut node) in instance.authored_parts(|_| true) {
            direct::object::set_block_signals(&node, false);
            part.groups.iter().for_each(|group| node.add_to_group_ex(group).persistent(true).done());
            part.links.iter().for_each(|link| link.ensure(&node, instance));
        }
        self.tell_the_parent(instance, name!(c"child_entered_tree"));
        run_entry_callbacks(instance);
    }

    pub fn reappear(
        &self,
        instance: &Instance,
        added: &[(Gd<Node>, Rc<HandlerSet>)],
        held: &mut Vec<ReplacedValue>,
        waking: Waking,
    ) {
        let special = || instance.with_added(added).filter(|(handlers, _)| handlers.acts);
        special().for_each(|(handlers, node)| handlers.moved(&node, &self.context));
        special().for_each(|(handlers, node)| handlers.place(&node));
        held.drain(..).rev().for_each(ReplacedValue::release);
        special().for_each(|(handlers, node)| handlers.woken(&node, waking, &self.context));
    }
}

/// As in `instantiate()`, references to nodes are set last, when every node has its script.
fn install_scripts(instance: &Instance) {
    for (snapshot, _, mut resource) in instance.resources().rev().filter(|(snapshot, ..)| snapshot.script.is_some()) {
        snapshot.install_script(resource.instance_id(), instance, &mut |_| true);
        if resource.has_method(name!(c"_setup_local_to_scene")) {
            let _ = resource.try_call(name!(c"_setup_local_to_scene"), &[]);
        }
    }
    let names_nodes = |value: &Authored| value.is_personal() && !matches!(value, Authored::Resource(_));
    for nodes_turn in [false, true] {
        for (part, node) in instance.authored_parts(|part| part.snapshot.script.is_some()) {
            part.snapshot
                .install_script(node.instance_id_unchecked(), instance, &mut |value| names_nodes(value) == nodes_turn);
        }
    }
}

/// Last, because a hidden node ignores it and `_ready` may move the root again.
fn reset_interpolation(instance: &Instance) {
    if let Some(mut root) = instance
        .root()
        .filter(|root| direct::node::is_inside_tree(root) && direct::node::is_physics_interpolated_and_enabled(root))
    {
        root.reset_physics_interpolation();
    }
}
