//! Reading a scene as it was authored, from a sample that never enters the tree. Each step is a slice of the budget.

use std::rc::Rc;

use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashMap;

use super::authored::{Authored, Numbering};
use super::classes::{Classes, Property, signals_of};
use super::report;
use super::report::Report;
use super::snapshot::{Snapshot, Values};
use super::state_walk::StateWalk;
use super::template::{NodeTemplate, SceneTemplate};
use crate::engine::internals::groups::game_groups;
use crate::engine::{direct, name};
use crate::scenes::connections;
use crate::scenes::connections::Link;

const ENTRIES_PER_STEP: usize = 32;

pub struct AuthoredNode {
    pub groups: Vec<StringName>,
    pub links: Vec<Link>,
    /// The authored values of the properties that parking changes.
    pub held: Values,
    pub snapshot: Snapshot,
}

pub struct AuthoredScene {
    pub parts: Vec<AuthoredNode>,
    /// The local-to-scene ones, each with its signals.
    pub resources: Vec<(Snapshot, Vec<StringName>)>,
    pub report: Report,
}

pub struct Analysis {
    pub template: Rc<SceneTemplate>,
    /// The sample's, parents first.
    pub nodes: Vec<Gd<Node>>,
    walk: Option<StateWalk>,
    /// What the scene files set on each scripted node, base and nested scenes first.
    saved: FxHashMap<InstanceId, Vec<(StringName, Variant)>>,
    numbering: Numbering,
    parts: Vec<AuthoredNode>,
    resources: Vec<(Snapshot, Vec<StringName>)>,
}

impl Analysis {
    pub fn new(packed: &PackedScene, template: Rc<SceneTemplate>, nodes: Vec<Gd<Node>>) -> Self {
        let (mut numbering, saved, parts, resources): (Numbering, _, _, _) = Default::default();
        numbering.parts.extend(nodes.iter().enumerate().map(|(index, node)| (node.instance_id_unchecked(), index)));
        Self {
            walk: template.has_scripts.then(|| StateWalk::of(packed)),
            template,
            nodes,
            saved,
            numbering,
            parts,
            resources,
        }
    }

    /// `None` when it is over. It has then filled in the template, unless a script freed a part of the sample.
    pub fn step(&mut self, classes: &Classes) -> Option<()> {
        let root = direct::alive(&self.nodes[0])?;
        if let Some(mut walk) = self.walk.take() {
            let entries: Vec<_> = walk.by_ref().take(ENTRIES_PER_STEP).collect();
            self.walk = (!entries.is_empty()).then_some(walk);
            for entry in entries {
                let node = root.get_node_or_null(&entry.path()).filter(|node| node.get_script().is_some());
                node.inspect(|node| self.saved.entry(node.instance_id()).or_default().extend(entry.values()));
            }
        } else if let Some(part) = self.template.clone().parts.get(self.parts.len()) {
            let part = self.read_node(part, &direct::alive(&self.nodes[part.index])?, classes);
            self.parts.push(part);
        } else if let Some(resource) = self.numbering.resources.get(self.resources.len()).cloned() {
            let resource = self.read_resource(&resource.upcast(), classes);
            self.resources.push(resource);
        } else {
            let nodes: Vec<_> = self.nodes.iter().map(direct::alive).collect::<Option<_>>()?;
            let report = report::examine(&self.template, &nodes, &self.parts, &self.numbering.resources);
            let (parts, resources) = (std::mem::take(&mut self.parts), std::mem::take(&mut self.resources));
            let _ = self.template.authored.set(AuthoredScene { parts, resources, report });
            return None;
        }
        Some(())
    }

    fn read_node(&mut self, part: &NodeTemplate, node: &Gd<Node>, classes: &Classes) -> AuthoredNode {
        let (object, class, handlers) =
            (node.clone().upcast::<Object>(), classes.get(&part.class.name), &part.handlers);
        let mut snapshot = Snapshot::take(&object, &class, &mut self.numbering, |it| handlers.manages(node, it));
        snapshot.exports = self.read_exports(part, node, &snapshot);
        let held = handlers
            .holds
            .iter()
            .map(|hold| (hold, node.get(&hold.property)))
            .filter(|(hold, now)| hold.parked != *now);
        AuthoredNode {
            groups: game_groups(node),
            links: connections::authored_links(&object, part, &self.numbering),
            held: held.map(|(hold, now)| (hold.property.clone(), self.numbering.capture(&now))).collect(),
            snapshot,
        }
    }

    /// Plain values are the file's, because a setter may have changed them. Objects and collections are the instance's,
    /// because only there are node paths resolved, local resources copied and arrays typed.
    fn read_exports(&mut self, part: &NodeTemplate, node: &Gd<Node>, snapshot: &Snapshot) -> Values {
        let (Some(script), Some(saved)) = (&part.script, self.saved.remove(&node.instance_id())) else {
            return Vec::new();
        };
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
            let is_plain =
                on_node.get_type() == in_file.get_type() && in_file.get_type().ord() < VariantType::OBJECT.ord();
            (name, if is_plain { Authored::Shared(in_file) } else { self.numbering.capture(&on_node) })
        };
        saved.into_iter().filter(|(name, _)| is_the_scripts(name)).map(read).collect()
    }

    fn read_resource(&mut self, resource: &Gd<Object>, classes: &Classes) -> (Snapshot, Vec<StringName>) {
        let class = StringName::from(&resource.get_class());
        let mut snapshot = Snapshot::take(resource, &classes.get(&class), &mut self.numbering, |_| false);
        let mut signals = signals_of(&class);
        if let Some(script) = snapshot.script.clone().map(|script| classes.of_script(script)) {
            let stored = script.variables().iter().filter(|variable| variable.has(PropertyUsageFlags::STORAGE));
            let read = |it: &Property| (it.name.clone(), self.numbering.capture(&resource.get(&it.name)));
            snapshot.exports.extend(stored.map(read));
            signals.extend_from_slice(script.signals());
        }
        (snapshot, signals)
    }
}
