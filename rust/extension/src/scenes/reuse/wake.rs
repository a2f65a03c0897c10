//! Waking a parked instance. The order of the steps is what makes it appear at its new place, and nowhere else.

use glam::Vec3;
use godot::prelude::*;

use super::added::AddedNode;
use crate::engine::{direct, name};
use crate::scenes::callbacks::run_entry_callbacks;
use crate::scenes::findings::Authored;
use crate::scenes::handlers::{ReplacedValue, Waking};
use crate::scenes::instance::{Condition, Instance};
use crate::scenes::pool::Pool;
use crate::scenes::spawn_properties::SpawnProperties;
use crate::space::{Pose, RootKind};

impl Instance {
    /// False while it waits for the analysis of its scene.
    pub(super) fn can_wake(&self) -> bool {
        !self.is_stripped() || self.template.authored.get().is_some()
    }

    /// Whether waking it takes its root out of the tree for a moment.
    pub fn needs_idle_parent(&self) -> bool {
        self.kind() == RootKind::Placeless || self.template.parts[0].handlers.reenters()
    }
}

impl Pool {
    /// Wakes an instance from [`Pool::take`].
    pub fn wake(&self, instance: &Instance, holder: &Gd<Node>, at: Pose, properties: &SpawnProperties) {
        self.note_life_begins(instance);
        instance.join_the_siblings();
        if let Some(root) = instance.spatial {
            root.set_pose_under(holder, at);
        }
        if instance.is_stripped() {
            instance.condition.set(Condition::Scripted);
            self.begin_anew(instance, properties);
        } else {
            self.resume(instance, properties);
        }
        reset_interpolation(instance);
    }

    /// Moves a live instance as cleanly as a wake-up does, with its state intact.
    pub fn relocate(&self, instance: &Instance, position: Vec3) {
        let Some(root) = instance.spatial else { return };
        let body_offset = match (instance.position(), root.position()) {
            (Some(of_body), Some(of_root)) => (of_body - of_root).with_y(0.0),
            _ => Vec3::ZERO,
        };
        self.move_cleanly(instance, || root.set_position(position - body_offset));
    }

    /// The same, for any change of its nodes' transforms. It touches nothing on the way.
    pub fn move_cleanly(&self, instance: &Instance, set_transforms: impl FnOnce()) {
        let added = instance.added_nodes(&self.classes);
        let mut replaced = Vec::new();
        for (handlers, node) in instance.with_added(&added).rev() {
            handlers.set_parked_values(&node, Some(&mut replaced));
        }
        set_transforms();
        self.reappear(instance, &added, &mut replaced, Waking::Relocated);
        reset_interpolation(instance);
    }

    /// Enables an instance that has kept its scripts, at the place that its root has been moved to.
    pub(super) fn reappear(
        &self,
        instance: &Instance,
        added: &[AddedNode],
        replaced: &mut Vec<ReplacedValue>,
        waking: Waking,
    ) {
        let acting = || instance.with_added(added).filter(|(handlers, _)| handlers.acts);
        for (handlers, node) in acting() {
            handlers.moved(&node, waking, &self.context);
        }
        for (handlers, node) in acting() {
            handlers.place(&node);
        }
        for value in replaced.drain(..).rev() {
            value.put_back();
        }
        for (handlers, node) in acting() {
            handlers.woken(&node, waking, &self.context);
        }
    }

    /// Gives a stripped instance what `instantiate()` and `add_child()` give a new one.
    fn begin_anew(&self, instance: &Instance, properties: &SpawnProperties) {
        let acting = || instance.parts_where(|part| part.handlers.acts);
        for (part, node) in acting() {
            part.handlers.moved(&node, Waking::Reborn, &self.context);
        }
        install_scripts(instance);
        // A property that keeps the root inert, such as `visible`, has to wait until the instance is in place.
        let keeps_it_inert = |property: &StringName| instance.template.parts[0].handlers.has_parked_value(property);
        properties.apply(instance, |property| !keeps_it_inert(property));
        for (part, node) in acting() {
            part.handlers.place(&node);
        }
        for (part, node) in instance.authored_parts(|part| !part.replaced_at_parking.is_empty()) {
            for (property, authored) in &part.replaced_at_parking {
                direct::object::set(&node, property, &authored.value_for(instance));
            }
        }
        properties.apply(instance, keeps_it_inert);
        for (part, node) in acting() {
            part.handlers.woken(&node, Waking::Reborn, &self.context);
        }
        restore_groups_and_signals(instance);
        self.tell_the_parent(instance, name!(c"child_entered_tree"));
        run_entry_callbacks(instance, self);
    }
}

/// As in `instantiate()`, references to nodes are set last, when every node has its script.
fn install_scripts(instance: &Instance) {
    for (authored, mut resource) in instance.resources().rev() {
        if authored.snapshot.script.is_none() {
            continue;
        }
        authored.snapshot.install_script(resource.instance_id(), instance, |_| true);
        if resource.has_method(name!(c"_setup_local_to_scene")) {
            let _ = resource.try_call(name!(c"_setup_local_to_scene"), &[]);
        }
    }
    let may_hold_nodes = |value: &Authored| value.is_per_instance() && !matches!(value, Authored::Resource(_));
    let scripted = || instance.authored_parts(|part| part.snapshot.script.is_some());
    for (part, node) in scripted() {
        part.snapshot.install_script(node.instance_id_unchecked(), instance, |value| !may_hold_nodes(value));
    }
    for (part, node) in scripted() {
        part.snapshot.install_script(node.instance_id_unchecked(), instance, may_hold_nodes);
    }
}

fn restore_groups_and_signals(instance: &Instance) {
    for (part, mut node) in instance.authored_parts(|_| true) {
        direct::object::set_block_signals(&node, false);
        for group in &part.groups {
            node.add_to_group_ex(group).persistent(true).done();
        }
        for connection in &part.connections {
            connection.ensure(&node, instance);
        }
    }
}

/// Call it last, because a hidden node ignores it and `_ready` may move the root again.
fn reset_interpolation(instance: &Instance) {
    if let Some(mut root) = instance.root()
        && direct::node::is_inside_tree(&root)
        && direct::node::is_physics_interpolated_and_enabled(&root)
    {
        root.reset_physics_interpolation();
    }
}
