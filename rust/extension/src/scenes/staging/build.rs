//! Building one instance in steps: unpacking it, adding its scenery to the tree, and giving that its scripts.

use std::rc::Rc;

use godot::prelude::*;

use super::NODES_PER_STEP;
use super::taking_down::Pieces;
use super::unpacking::Unpacking;
use crate::engine::{Valid, direct, in_tree};
use crate::scenes::callbacks::run_entry_callbacks;
use crate::scenes::findings::{SceneTemplate, StateWalk};
use crate::scenes::instance::Instance;
use crate::scenes::pool::Pool;
use crate::scenes::scene::Scene;
use crate::scenes::spawn_properties::SpawnProperties;
use crate::space::{Pose, spatial};

/// What a node costs to make and add, for a scene that has not been measured.
const MILLISECONDS_PER_NODE: f64 = 0.005;

/// A node that enters the tree in one step.
#[derive(Clone, Copy)]
struct Unit {
    /// Among the unpacked nodes.
    index: usize,
    is_with_children: bool,
    /// Scenery enters as its turn comes, and all else in [`StagedBuild::finish`].
    is_scenery: bool,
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
    /// Empty until it has been unpacked.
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
            scene.packed.get_state().is_some_and(|state| state.get_node_count() as usize > nodes)
                || StateWalk::of(&scene.packed).nth(nodes).is_some()
        };
        milliseconds > 0.0
            && !scene.staging.is_unfit.get()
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
        if self.units.is_empty() {
            let is_unpacked = match self.unpacking.step(NODES_PER_STEP, &pool.classes) {
                Ok(is_unpacked) => is_unpacked,
                Err(cause) => return Stage::Unfit(cause),
            };
            if is_unpacked {
                if !self.place_root(holder, at, keeps_scale) {
                    return Stage::Lost;
                }
                self.plan_units();
            }
        } else if self.units_done < self.units.len() {
            if !self.assemble_some(holder) {
                return Stage::Lost;
            }
        } else {
            self.install_some_scripts();
        }
        if self.is_ready() { Stage::Ready } else { Stage::GoesOn }
    }

    /// Runs user code: variables' initial values, and setters. The instance is yet to [`Pool::enter_staged`].
    /// `None` if a part of it has been freed.
    pub fn finish(&mut self, pool: &Pool) -> Option<Rc<Instance>> {
        for unit in self.units.iter().filter(|unit| !unit.is_scenery && unit.index > 0) {
            self.insert_among_siblings(unit.index)?;
            self.unpacking.set_owners(unit.index, true);
        }
        let order = self.unpacking.below(0, true);
        for &index in &order {
            self.unpacking.install_script(index);
        }
        self.unpacking.link();

        // The instance's parts are only the root and the nodes that have to hear of the tree.
        let nodes = &self.unpacking.nodes;
        let parts = order.into_iter().filter(|index| *index == 0 || nodes[*index].needs_callbacks());
        let parts: Vec<_> = parts.map(|index| direct::alive(&nodes[index].node)).collect::<Option<_>>()?;
        let template = Rc::new(SceneTemplate::read(&parts, &pool.classes));
        let instance = Instance::new(parts, &self.scene, template, None);
        if self.units[0].is_scenery {
            let pieces = Pieces { scenery: self.nodes_of_units(true), acting: self.nodes_of_units(false) };
            instance.pieces.set(Some(Box::new(pieces)));
        }
        pool.allocations.update(|count| count + 1);
        self.unpacking.nodes.clear();
        Some(Rc::new(instance))
    }

    /// Leaves what has been built for the budget to free.
    pub fn abandon(mut self, pool: &Pool) {
        pool.free_each_later(self.unpacking.take_nodes(), &self.scene);
    }

    /// False without a 2D or 3D root.
    fn place_root(&self, holder: &Gd<Node>, at: Pose, keeps_scale: bool) -> bool {
        let Some(first) = self.unpacking.nodes.first() else { return false };
        let Some(root) = spatial(&first.node) else { return false };
        if let Some(name) = &self.name {
            first.node.clone().set_name(name);
        }
        root.set_pose_under(holder, if keeps_scale { at.scaled(root.scale()) } else { at });
        true
    }

    /// A node enters with its children, unless it is scenery with too many nodes, or with any that act, below it.
    fn plan_units(&mut self) {
        let nodes = &self.unpacking.nodes;
        // The size of each one's subtree, where all of that is scenery.
        let mut sizes: Vec<_> = nodes.iter().map(|node| node.is_scenery.then_some(1)).collect();
        for index in self.unpacking.below(0, true).into_iter().rev() {
            if let Some(parent) = nodes[index].parent {
                sizes[parent] = sizes[parent].zip(sizes[index]).map(|(so_far, own)| so_far + own);
            }
        }
        let mut pending = vec![0];
        while let Some(index) = pending.pop() {
            let is_scenery = nodes[index].is_scenery;
            let is_with_children = !is_scenery || sizes[index].is_some_and(|size| size <= NODES_PER_STEP);
            self.units.push(Unit { index, is_with_children, is_scenery });
            if !is_with_children {
                pending.extend(nodes[index].children.iter().rev());
            }
        }
    }

    /// Puts the next units together, and adds those that are scenery to the tree. False if a node has been freed.
    fn assemble_some(&mut self, holder: &Gd<Node>) -> bool {
        let mut count = 0;
        while count < NODES_PER_STEP
            && let Some(&unit) = self.units.get(self.units_done)
        {
            let members = self.unpacking.below(unit.index, unit.is_with_children);
            for &index in &members[1..] {
                if !self.attach(index, holder) {
                    return false;
                }
            }
            if unit.is_scenery && !self.attach(unit.index, holder) {
                return false;
            }
            if unit.is_scenery || unit.index == 0 {
                self.unpacking.set_owners(unit.index, unit.is_with_children);
            }
            self.units_done += 1;
            count += members.len();
        }
        true
    }

    /// Adds a node to its parent, or the root to `holder`. False if either has gone.
    fn attach(&self, index: usize, holder: &Gd<Node>) -> bool {
        let nodes = &self.unpacking.nodes;
        let parent = match nodes[index].parent {
            Some(parent) => direct::alive(&nodes[parent].node),
            None => in_tree(holder),
        };
        let Some(mut parent) = parent else { return false };
        let Some(node) = direct::alive(&nodes[index].node) else { return false };
        parent.add_child(&node);
        true
    }

    /// Adds a node at its authored place, between siblings that entered before it. `None` if either has been freed.
    fn insert_among_siblings(&self, index: usize) -> Option<()> {
        let nodes = &self.unpacking.nodes;
        let node = direct::alive(&nodes[index].node)?;
        let parent = &nodes[nodes[index].parent?];
        direct::alive(&parent.node)?.add_child(&node);
        let position = parent.children.iter().position(|child| *child == index)? as i32;
        // `add_child` may have run user code.
        let mut parent = direct::alive(&parent.node)?;
        let node = node.valid()?;
        let last = parent.get_child_count() - 1;
        parent.move_child(&node, position.min(last));
        Some(())
    }

    /// Without `NOTIFICATION_READY`, a script does not process.
    fn install_some_scripts(&mut self) {
        let mut count = 0;
        while count < NODES_PER_STEP
            && let Some(node) = self.unpacking.nodes.get(self.scripts_done)
        {
            if node.needs_callbacks() && direct::node::is_inside_tree(&node.node) {
                self.unpacking.install_script(self.scripts_done);
                count += 1;
            }
            self.scripts_done += 1;
        }
    }

    fn nodes_of_units(&self, is_scenery: bool) -> Vec<Gd<Node>> {
        let units = self.units.iter().filter(|unit| unit.is_scenery == is_scenery);
        units.filter_map(|unit| direct::alive(&self.unpacking.nodes[unit.index].node)).collect()
    }
}

impl Pool {
    /// As [`Pool::enter`], for an instance from [`StagedBuild::finish`]. A root that is scenery is in the tree already.
    pub fn enter_staged(&self, instance: &Instance, holder: &Gd<Node>, properties: &SpawnProperties) {
        properties.apply(instance, |_| true);
        if let Some(root) = instance.root()
            && let Some(mut holder) = holder.valid()
        {
            if root.is_inside_tree() {
                run_entry_callbacks(instance);
            } else {
                holder.add_child(&root);
            }
        }
        instance.remember_name();
    }
}
