//! Reading a scene as it was authored, from a sample that never enters the tree. Each step is a slice of the budget.

use std::rc::Rc;

use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashMap;

use super::authored::{Authored, Numbering};
use super::classes::{Classes, Property, signals_of};
use super::connections::{SavedConnection, saved_connections};
use super::report::{self, Report};
use super::snapshot::{Snapshot, Values};
use super::state_walk::StateWalk;
use super::template::{NodeTemplate, SceneTemplate};
use super::values::is_reference;
use crate::engine::internals::groups::game_groups;
use crate::engine::{direct, name};

const ENTRIES_PER_STEP: usize = 32;

pub struct AuthoredNode {
    pub groups: Vec<StringName>,
    pub connections: Vec<SavedConnection>,
    /// The authored values of the properties that parking changes.
    pub replaced_at_parking: Values,
    pub snapshot: Snapshot,
}

/// A local-to-scene one.
pub struct AuthoredResource {
    pub snapshot: Snapshot,
    pub signals: Vec<StringName>,
}

pub struct AuthoredScene {
    pub parts: Vec<AuthoredNode>,
    pub resources: Vec<AuthoredResource>,
    pub(super) report: Report,
}

pub struct Analysis {
    pub template: Rc<SceneTemplate>,
    /// The sample's, parents first.
    pub nodes: Vec<Gd<Node>>,
    /// Until `saved` is complete.
    walk: Option<StateWalk>,
    /// What the scene files set on each scripted node, base and nested scenes first.
    saved: FxHashMap<InstanceId, Vec<(StringName, Variant)>>,
    numbering: Numbering,
    parts: Vec<AuthoredNode>,
    resources: Vec<AuthoredResource>,
}

impl Analysis {
    pub fn new(packed: &PackedScene, template: Rc<SceneTemplate>, nodes: Vec<Gd<Node>>) -> Self {
        let mut numbering = Numbering::default();
        numbering.parts.extend(nodes.iter().enumerate().map(|(index, node)| (node.instance_id_unchecked(), index)));
        Self {
            walk: template.has_scripts.then(|| StateWalk::of(packed)),
            template,
            nodes,
            saved: FxHashMap::default(),
            numbering,
            parts: Vec::new(),
            resources: Vec::new(),
        }
    }

    /// False when it is over. It has then filled in the template, unless a script freed a part of the sample.
    pub fn step(&mut self, classes: &Classes) -> bool {
        let Some(root) = direct::alive(&self.nodes[0]) else { return false };
        let template = self.template.clone();
        if let Some(walk) = self.walk.take() {
            self.read_some_entries(walk, &root);
        } else if let Some(part) = template.parts.get(self.parts.len()) {
            let Some(node) = direct::alive(&self.nodes[part.index]) else { return false };
            let part = self.read_node(part, &node, classes);
            self.parts.push(part);
        } else if let Some(resource) = self.numbering.resources.get(self.resources.len()).cloned() {
            let resource = self.read_resource(&resource.upcast(), classes);
            self.resources.push(resource);
        } else {
            self.finish();
            return false;
        }
        true
    }

    fn read_some_entries(&mut self, mut walk: StateWalk, root: &Gd<Node>) {
        let entries: Vec<_> = walk.by_ref().take(ENTRIES_PER_STEP).collect();
        if !entries.is_empty() {
            self.walk = Some(walk);
        }
        for entry in entries {
            if let Some(node) = root.get_node_or_null(&entry.path())
                && node.get_script().is_some()
            {
                self.saved.entry(node.instance_id()).or_default().extend(entry.values());
            }
        }
    }

    fn finish(&mut self) {
        let Some(nodes) = self.nodes.iter().map(direct::alive).collect::<Option<Vec<_>>>() else { return };
        let report = report::examine(&self.template, &nodes, &self.parts, &self.numbering.resources);
        let parts = std::mem::take(&mut self.parts);
        let resources = std::mem::take(&mut self.resources);
        let _ = self.template.authored.set(AuthoredScene { parts, resources, report });
    }

    fn read_node(&mut self, part: &NodeTemplate, node: &Gd<Node>, classes: &Classes) -> AuthoredNode {
        let object = node.clone().upcast::<Object>();
        let class = classes.get(&part.class.name);
        let mut snapshot = Snapshot::take(&object, &class, &mut self.numbering, |it| part.handlers.manages(node, it));
        snapshot.exports = self.read_exports(part, node, &snapshot);
        let groups = game_groups(node);
        let connections = saved_connections(&object, part, &self.numbering);
        let mut replaced_at_parking = Vec::new();
        for parked in &part.handlers.parked_values {
            let authored = node.get(&parked.property);
            if parked.value != authored {
                replaced_at_parking.push((parked.property.clone(), self.numbering.capture(&authored)));
            }
        }
        AuthoredNode { groups, connections, replaced_at_parking, snapshot }
    }

    /// Plain values are the file's, because a setter may have changed them. Objects and collections are the instance's,
    /// because only there are node paths resolved, local resources copied and arrays typed.
    fn read_exports(&mut self, part: &NodeTemplate, node: &Gd<Node>, snapshot: &Snapshot) -> Values {
        let Some(saved) = self.saved.remove(&node.instance_id()) else { return Vec::new() };
        let Some(script) = &part.script else { return Vec::new() };
        let sets_its_own = node.has_method("_set");
        let is_the_scripts = |name: &StringName| {
            script.variables().iter().any(|variable| variable.name == *name)
                || (sets_its_own
                    && !snapshot.tracks(name)
                    && name != name!(c"script")
                    && !name.begins_with("metadata/"))
        };
        let read = |(name, in_file): (StringName, Variant)| {
            let on_node = node.get(&name);
            let is_plain = on_node.get_type() == in_file.get_type() && !is_reference(in_file.get_type());
            (name, if is_plain { Authored::Shared(in_file) } else { self.numbering.capture(&on_node) })
        };
        saved.into_iter().filter(|(name, _)| is_the_scripts(name)).map(read).collect()
    }

    fn read_resource(&mut self, resource: &Gd<Object>, classes: &Classes) -> AuthoredResource {
        let class = StringName::from(&resource.get_class());
        let mut snapshot = Snapshot::take(resource, &classes.get(&class), &mut self.numbering, |_| false);
        let mut signals = signals_of(&class);
        if let Some(script) = snapshot.script.clone().map(|script| classes.of_script(script)) {
            let stored = script.variables().iter().filter(|variable| variable.has(PropertyUsageFlags::STORAGE));
            for Property { name, .. } in stored {
                snapshot.exports.push((name.clone(), self.numbering.capture(&resource.get(name))));
            }
            signals.extend_from_slice(script.signals());
        }
        AuthoredResource { snapshot, signals }
    }
}
