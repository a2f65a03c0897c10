//! Large scenes that arrive, and leave, over several frames.
//!
//! The scene is built from its files a few nodes at a time, with no scripts. Scenery then enters the tree bit by bit.
//! All that acts enters at the end, when the scripts hear what the engine would have told them, in its order.

mod measuring;
mod unpacking;

use std::rc::Rc;

use godot::prelude::*;

use super::Pool;
use super::callbacks::{run_entry_callbacks, run_exit_callbacks};
use super::findings::{SceneTemplate, StateWalk};
use super::instance::Instance;
use super::scene::Scene;
use super::spawn_properties::SpawnProperties;
use crate::engine::{Valid, direct, in_tree};
use crate::space::{Pose, spatial};
use unpacking::Unpacking;

pub use measuring::{Footing, Measures, Measuring};

const NODES_PER_STEP: usize = 16;
/// What a node costs to make and add, for a scene that has not been measured.
const MILLISECONDS_PER_NODE: f64 = 0.005;

/// The nodes by which a staged instance is taken down, parents first.
pub struct Pieces {
    pub early: Vec<Gd<Node>>,
    late: Vec<Gd<Node>>,
}

/// A node that enters the tree in one step.
#[derive(Clone, Copy)]
struct Unit {
    index: usize,
    is_with_children: bool,
    is_early: bool,
}

pub enum Stage {
    GoesOn,
    /// All that is left is to enter.
    Ready,
    /// With why it cannot be built this way.
    Unfit(String),
    /// The game has freed a part of it.
    Lost,
}

pub struct StagedBuild {
    /// For its root, in place of the scene's own.
    pub name: Option<GString>,
    scene: Rc<Scene>,
    unpacking: Unpacking,
    /// Once it has been unpacked.
    units: Vec<Unit>,
    units_done: usize,
    /// The nodes before this one have their scripts, if they are in the tree.
    scripts_done: usize,
}

impl StagedBuild {
    pub fn new(scene: &Rc<Scene>) -> Self {
        Self {
            name: None,
            scene: scene.clone(),
            unpacking: Unpacking::of(&scene.packed),
            units: Vec::new(),
            units_done: 0,
            scripts_done: 0,
        }
    }

    /// Whether one go would take more than `milliseconds`.
    pub fn is_worthwhile(scene: &Scene, milliseconds: f64) -> bool {
        let nodes = (milliseconds / MILLISECONDS_PER_NODE) as usize;
        let is_large = || {
            scene.packed.get_state().is_some_and(|it| it.get_node_count() as usize > nodes)
                || StateWalk::of(&scene.packed).nth(nodes).is_some()
        };
        milliseconds > 0.0
            && !scene.cannot_be_staged.get()
            && scene.costs.spawn_new.typical().map_or_else(is_large, |cost| cost > milliseconds)
    }

    /// It only ever falls, for a progress bar.
    pub fn steps_left(&self) -> usize {
        let unpacked = self.unpacking.nodes.len();
        if self.units.is_empty() {
            2 * unpacked / NODES_PER_STEP + 1
        } else {
            (self.units.len() - self.units_done + unpacked - self.scripts_done) / NODES_PER_STEP
        }
    }

    pub fn is_ready(&self) -> bool {
        !self.units.is_empty() && self.scripts_done == self.unpacking.nodes.len()
    }

    pub fn step(&mut self, pool: &Pool, holder: &Gd<Node>, at: Pose, keeps_scale: bool) -> Stage {
        let done = if self.units.is_empty() {
            match self.unpacking.step(NODES_PER_STEP, &pool.classes) {
                Ok(true) => self.plan(holder, at, keeps_scale),
                Ok(false) => Some(()),
                Err(cause) => return Stage::Unfit(cause),
            }
        } else if self.units_done < self.units.len() {
            self.assemble_some(holder)
        } else {
            self.install_some_scripts()
        };
        match done {
            None => Stage::Lost,
            Some(()) if self.is_ready() => Stage::Ready,
            Some(()) => Stage::GoesOn,
        }
    }

    /// Runs user code: variables' initial values, and setters. The instance is yet to [`Pool::enter_staged`].
    pub fn finish(&mut self, pool: &Pool) -> Option<Rc<Instance>> {
        let Unpacking { nodes, .. } = &self.unpacking;
        for unit in self.units.iter().filter(|unit| !unit.is_early && unit.index > 0) {
            let (node, parent) = (direct::alive(&nodes[unit.index].node)?, &nodes[nodes[unit.index].parent?]);
            direct::alive(&parent.node)?.add_child(&node);
            let position = parent.children.iter().position(|child| *child == unit.index)? as i32;
            direct::alive(&parent.node)?.move_child(&node.valid()?, position.min(parent.node.get_child_count() - 1));
            self.unpacking.set_owners(unit.index, true);
        }
        let order = self.unpacking.below(0, true);
        order.iter().for_each(|index| self.unpacking.install_script(*index));
        self.unpacking.link();
        let Unpacking { nodes, .. } = &self.unpacking;
        let parts = order.into_iter().filter(|index| *index == 0 || nodes[*index].needs_callbacks());
        let parts: Vec<_> = parts.map(|index| direct::alive(&nodes[index].node)).collect::<Option<_>>()?;
        let template = Rc::new(SceneTemplate::read(&parts, &pool.classes));
        let instance = Instance::new(parts, &self.scene, template, None);
        let pieces = |is_early| {
            self.units
                .iter()
                .filter(|it| it.is_early == is_early)
                .filter_map(|it| direct::alive(&nodes[it.index].node))
                .collect()
        };
        instance
            .pieces
            .set(self.units[0].is_early.then(|| Box::new(Pieces { early: pieces(true), late: pieces(false) })));
        pool.allocations.update(|count| count + 1);
        self.unpacking.nodes.clear();
        Some(Rc::new(instance))
    }

    /// Leaves what has been built for the budget to free.
    pub fn abandon(mut self, pool: &Pool) {
        let nodes: Vec<_> = std::mem::take(&mut self.unpacking.nodes).into_iter().map(|it| it.node).collect();
        nodes
            .first()
            .map(Gd::instance_id_unchecked)
            .into_iter()
            .zip([nodes])
            .for_each(|(root, nodes)| pool.push_unwanted(root, nodes, &self.scene));
    }

    fn plan(&mut self, holder: &Gd<Node>, at: Pose, keeps_scale: bool) -> Option<()> {
        let nodes = &self.unpacking.nodes;
        let root = spatial(&nodes.first()?.node)?;
        self.name.as_ref().inspect(|name| nodes[0].node.clone().set_name(*name));
        root.set_pose_under(holder, if keeps_scale { at.scaled(root.scale()) } else { at });
        // The size of each one's subtree, where all of that is scenery.
        let mut sizes: Vec<_> = nodes.iter().map(|node| node.is_scenery.then_some(1)).collect();
        for index in self.unpacking.below(0, true).into_iter().rev() {
            nodes[index].parent.inspect(|parent| sizes[*parent] = sizes[*parent].zip(sizes[index]).map(|(a, b)| a + b));
        }
        let mut pending = vec![0];
        while let Some(index) = pending.pop() {
            let is_early = nodes[index].is_scenery;
            let is_with_children = !is_early || sizes[index].is_some_and(|size| size <= NODES_PER_STEP);
            self.units.push(Unit { index, is_with_children, is_early });
            pending.extend(nodes[index].children.iter().rev().filter(|_| !is_with_children));
        }
        Some(())
    }

    fn assemble_some(&mut self, holder: &Gd<Node>) -> Option<()> {
        let (nodes, mut count) = (&self.unpacking.nodes, 0);
        while let Some(unit) = self.units.get(self.units_done).filter(|_| count < NODES_PER_STEP) {
            let attach = |index: usize| {
                let mut parent =
                    nodes[index].parent.map_or_else(|| in_tree(holder), |it| direct::alive(&nodes[it].node))?;
                parent.add_child(&direct::alive(&nodes[index].node)?);
                Some(())
            };
            let members = self.unpacking.below(unit.index, unit.is_with_children);
            members[1..].iter().chain(unit.is_early.then_some(&unit.index)).try_for_each(|index| attach(*index))?;
            (unit.is_early || unit.index == 0).then(|| self.unpacking.set_owners(unit.index, unit.is_with_children));
            (self.units_done, count) = (self.units_done + 1, count + members.len());
        }
        Some(())
    }

    /// Without `NOTIFICATION_READY`, a script does not process.
    fn install_some_scripts(&mut self) -> Option<()> {
        let mut count = 0;
        while let Some(node) = self.unpacking.nodes.get(self.scripts_done).filter(|_| count < NODES_PER_STEP) {
            if node.needs_callbacks() && direct::node::is_inside_tree(&node.node) {
                self.unpacking.install_script(self.scripts_done);
                count += 1;
            }
            self.scripts_done += 1;
        }
        Some(())
    }
}

impl Pool {
    pub fn enter_staged(&self, instance: &Instance, holder: &Gd<Node>, properties: &SpawnProperties) {
        properties.apply(instance, |_| true);
        match instance.root().zip(holder.valid()) {
            Some((root, _)) if root.is_inside_tree() => run_entry_callbacks(instance),
            Some((root, mut holder)) => holder.add_child(&root),
            None => {}
        }
        instance.remember_name();
    }

    /// Ends its scripts and all that acts at once, and leaves the scenery. False for one that did not come in stages.
    pub fn begin_taking_down(&self, instance: &Instance) -> bool {
        let Some(pieces) = instance.pieces.take() else { return false };
        run_exit_callbacks(instance);
        let children = instance.parts().flat_map(|(_, node)| node.get_children().iter_shared().collect::<Vec<_>>());
        let added: Vec<_> = children.filter(|child| direct::node::get_owner(child).is_none()).collect();
        added.iter().rev().filter_map(direct::alive).for_each(Gd::free);
        self.silence(instance, |_| true);
        pieces.late.iter().rev().filter_map(direct::alive).for_each(Gd::free);
        instance.pieces.set(Some(pieces));
        true
    }
}
