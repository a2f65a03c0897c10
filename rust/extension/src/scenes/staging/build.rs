//! Building one instance in steps: reading the scene, making its frame, and adding its slices.

use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::scenes::staging::Step;

use super::has_game_listeners;
use super::reading::{CutFile, CutScene, Obstacle, Reading};
use super::taking_down::{Piece, Pieces};
use crate::engine::{direct, in_tree, name, nodes_from, scene_tree};
use crate::scenes::findings::{SceneTemplate, StateWalk};
use crate::scenes::instance::Instance;
use crate::scenes::pool::Pool;
use crate::scenes::scene::Scene;
use crate::scenes::spawn_properties::SpawnProperties;
use crate::scheduler::CostMeter;
use crate::space::Pose;

/// What a node costs to make and add, for a scene that has not been measured.
const MILLISECONDS_PER_NODE: f64 = 0.005;

pub enum Stage {
    GoesOn,
    /// All that is left is to enter.
    Ready,
    /// It cannot be built this way. With why, unless it merely has no scenery.
    Unfit(Option<String>),
    /// The game has freed a part of it.
    Lost,
}

enum Phase {
    Reading(Box<Reading>),
    /// With the frame as a scene.
    Packed(CutScene, Gd<PackedScene>),
    /// With the frame's root.
    Instantiated(CutScene, Gd<Node>),
    Assembling(Box<Assembly>),
    Over,
}

pub struct StagedBuild {
    /// For its root, in place of the scene's own.
    pub name: Option<GString>,
    scene: Rc<Scene>,
    phase: Phase,
}

impl StagedBuild {
    pub fn new(scene: &Rc<Scene>) -> Self {
        Self { name: None, scene: scene.clone(), phase: Phase::Reading(Box::default()) }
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

    /// For a progress bar. Until the scene has been cut it is a guess.
    pub fn steps_left(&self) -> usize {
        match &self.phase {
            Phase::Assembling(assembly) => assembly.cut.plan.steps.len() - assembly.steps_done,
            _ => self.scene.packed.get_state().map_or(0, |state| state.get_node_count() as usize / 8) + 1,
        }
    }

    pub fn is_ready(&self) -> bool {
        matches!(self.phase, Phase::Assembling(_)) && self.steps_left() == 0
    }

    /// The few steps that grow with the scene have a meter of their own, so that none is begun late in a frame.
    pub fn meter_of_next_step<'a>(&self, scene: &'a Scene) -> &'a CostMeter {
        match &self.phase {
            _ if self.is_ready() => &scene.costs.last_stage,
            Phase::Reading(reading) if !reading.has_a_long_step_next() => &scene.costs.stage,
            Phase::Assembling(_) => &scene.costs.stage,
            _ => &scene.costs.long_stage,
        }
    }

    /// Runs user code: variables' initial values, and setters. `pose_for` gives the instance's place.
    pub fn step(&mut self, pool: &Pool, holder: &Gd<Node>, pose_for: impl Fn(&Instance) -> Pose) -> Stage {
        self.phase = match std::mem::replace(&mut self.phase, Phase::Over) {
            Phase::Reading(reading) => match self.read(reading, pool) {
                Ok(phase) => phase,
                Err(cause) => return Stage::Unfit(cause),
            },
            Phase::Packed(cut, frame) => match frame.instantiate() {
                Some(root) => Phase::Instantiated(cut, root),
                None => return Stage::Unfit(None),
            },
            Phase::Instantiated(cut, root) => match Assembly::begin(cut, &root, &self.scene, pool) {
                Some(assembly) => Phase::Assembling(Box::new(assembly)),
                None => {
                    pool.free_unused_later(Vec::from_iter(direct::alive(&root)), &self.scene);
                    return Stage::Unfit(None);
                }
            },
            Phase::Assembling(mut assembly) => {
                let is_whole = assembly.step(pool, holder, self.name.as_ref(), pose_for).is_some();
                self.phase = Phase::Assembling(assembly);
                if !is_whole {
                    return Stage::Lost;
                }
                return if self.is_ready() { Stage::Ready } else { Stage::GoesOn };
            }
            Phase::Over => return Stage::Lost,
        };
        Stage::GoesOn
    }

    /// The instance is yet to [`Pool::enter_staged`]. `None` if its root has been freed.
    pub fn finish(&mut self, pool: &Pool) -> Option<Rc<Instance>> {
        let Phase::Assembling(assembly) = &mut self.phase else { return None };
        assembly.instance.root()?;
        let instance = assembly.instance.clone();
        instance.pieces.set(Some(Box::new(std::mem::take(&mut assembly.pieces))));
        pool.allocations.update(|count| count + 1);
        Some(instance)
    }

    /// Leaves what has been built for the budget to free.
    pub fn abandon(mut self, pool: &Pool) {
        let nodes = match std::mem::replace(&mut self.phase, Phase::Over) {
            Phase::Instantiated(_, root) => direct::alive(&root).map(nodes_from).unwrap_or_default(),
            Phase::Assembling(mut assembly) => assembly.pieces.take_nodes(),
            _ => Vec::new(),
        };
        pool.free_unused_later(nodes, &self.scene);
    }

    fn read(&self, mut reading: Box<Reading>, pool: &Pool) -> Result<Phase, Obstacle> {
        let Some(cut) = reading.step(&self.scene.packed, &pool.classes)? else { return Ok(Phase::Reading(reading)) };
        let _earlier = self.scene.staging.scripts.replace(cut.scripts.clone());
        let mut frames = FxHashMap::<usize, Gd<PackedScene>>::default();
        for &index in &cut.plan.files {
            let CutFile { cut, tables, scenes } = &cut.files[index];
            let frame = tables.pack_frame(&cut.frame(), |value| Some(frames.get(scenes.get(&value)?)?.to_variant()));
            frames.insert(index, frame);
        }
        let frame = frames.remove(&(cut.files.len() - 1)).ok_or(None)?;
        Ok(Phase::Packed(cut, frame))
    }
}

impl Drop for StagedBuild {
    /// When the game quits, nothing else frees a frame that has just been made.
    fn drop(&mut self) {
        if let Phase::Instantiated(_, root) = &self.phase
            && let Some(root) = direct::alive(root)
        {
            root.free();
        }
    }
}

impl Drop for Assembly {
    /// When the game quits, nothing else frees what is outside the tree.
    fn drop(&mut self) {
        for node in self.pieces.take_nodes().iter().filter_map(direct::alive) {
            if node.get_parent().is_none() {
                node.free();
            }
        }
    }
}

/// An instance whose frame has been made. The engine visits children in the order they were added, so each holder is
/// emptied, and then gets all its children in the order of the file.
struct Assembly {
    cut: CutScene,
    /// Its parts are the nodes of the frame.
    instance: Rc<Instance>,
    /// They begin with one for each of the plan's frame nodes.
    pieces: Pieces,
    /// For each of those, the owner that it had before it was taken from its parent.
    owners: Vec<Option<Gd<Node>>>,
    steps_done: usize,
}

impl Assembly {
    /// `None` if a holder has other children than planned: a setter added one, or one had lost its own parent.
    fn begin(cut: CutScene, root: &Gd<Node>, scene: &Rc<Scene>, pool: &Pool) -> Option<Self> {
        let frame = &cut.plan.frame;
        let mut nodes = vec![direct::alive(root)?; frame.len()];
        for (index, planned) in frame.iter().enumerate().filter(|(_, planned)| planned.is_holder) {
            let count = direct::node::get_child_count(&nodes[index], false) as usize;
            if count != planned.own_children + planned.children.len() {
                return None;
            }
            for (at, &child) in planned.children.iter().enumerate() {
                nodes[child] = nodes[index].get_child((planned.own_children + at) as i32)?;
            }
        }
        let owners = nodes.iter().map(|node| node.get_owner()).collect();
        let parts = nodes_from(nodes[0].clone());
        let template = Rc::new(SceneTemplate::read(&parts, &pool.classes));
        let instance = Rc::new(Instance::new(parts, scene, template, None));

        let mut pieces = Pieces::default();
        for (node, planned) in nodes.into_iter().zip(frame) {
            let is_still = planned.is_holder && !planned.acts;
            pieces.all.push(Piece {
                name: direct::node::get_name(&node),
                node,
                parent: planned.parent,
                is_sliced: false,
                is_still,
            });
        }
        Some(Self { cut, instance, pieces, owners, steps_done: 0 })
    }

    /// `None` if a node has been freed.
    fn step(
        &mut self,
        pool: &Pool,
        holder: &Gd<Node>,
        name: Option<&GString>,
        pose_for: impl Fn(&Instance) -> Pose,
    ) -> Option<()> {
        let step = self.cut.plan.steps.get(self.steps_done)?.clone();
        self.steps_done += 1;
        match step {
            Step::Empty(index) => {
                for &child in self.cut.plan.frame[index].children.iter().rev() {
                    let mut child = self.node(child)?;
                    // `add_child` warns of a node that has an owner.
                    child.set_owner(Gd::null_arg());
                    self.node(index)?.remove_child(&child);
                }
            }
            Step::Enter => {
                if let Some(name) = name {
                    self.node(0)?.set_name(name);
                }
                if self.cut.is_self_contained && !is_entry_watched(holder, pool) {
                    let pose = pose_for(&self.instance);
                    self.instance.spatial?.set_pose_under(holder, pose);
                    self.pieces.entered_at = Some(pose);
                    in_tree(holder)?.add_child(&self.node(0)?);
                }
            }
            Step::Attach(index) => {
                let planned = &self.cut.plan.frame[index];
                let owner = self.owners[index].take();
                if planned.is_late && self.pieces.entered_at.is_some() {
                    let parent = self.node(planned.parent)?;
                    self.pieces.late.push(Late { node: self.node(index)?, parent, owner, position: planned.position });
                } else {
                    self.node(planned.parent)?.add_child(&self.node(index)?);
                    give_back_owner(&self.node(index)?, owner.as_ref());
                }
            }
            Step::Slice { file, entries, parent, owner } => self.add_slice(file, &entries, parent, owner)?,
        }
        Some(())
    }

    fn add_slice(&mut self, file: usize, entries: &[usize], parent: usize, owner: usize) -> Option<()> {
        let CutFile { cut, tables, .. } = &self.cut.files[file];
        let mut carrier = tables.pack_slice(&cut.slice(entries)).instantiate()?;
        let first = self.pieces.all.len();
        let is_still = self.pieces.all[parent].is_still;
        let tops: Vec<_> = carrier.get_children().iter_shared().collect();
        for top in &tops {
            self.pieces.add_sliced(top.clone(), parent, is_still);
        }
        let carrier_id = carrier.instance_id();
        let was_owned = |piece: &&Piece| direct::node::get_owner(&piece.node) == Some(carrier_id);
        let owned: Vec<_> = self.pieces.all[first..].iter().filter(was_owned).map(|it| it.node.clone()).collect();
        for top in &tops {
            carrier.remove_child(top);
        }
        carrier.free();

        for top in &tops {
            self.node(parent)?.add_child(&direct::alive(top)?);
        }
        let owner = self.node(owner)?;
        for node in &owned {
            give_back_owner(node, Some(&owner));
        }
        Some(())
    }

    fn node(&self, index: usize) -> Option<Gd<Node>> {
        direct::alive(&self.pieces.all[index].node)
    }
}

/// Whether the game would hear of the root while its children are missing.
fn is_entry_watched(holder: &Gd<Node>, pool: &Pool) -> bool {
    has_game_listeners(holder, name!(c"child_entered_tree"))
        || scene_tree().is_some_and(|tree| pool.is_node_added_heard(&tree))
}

impl Pool {
    /// As [`Pool::enter`], for an instance from [`StagedBuild::finish`]. Its scenery may be in the tree already.
    pub fn enter_staged(&self, instance: &Instance, holder: &Gd<Node>, at: Pose, properties: &SpawnProperties) {
        let Some(mut pieces) = instance.pieces.take() else { return };
        let entered_at = pieces.entered_at;
        let late = std::mem::take(&mut pieces.late);
        instance.pieces.set(Some(pieces));
        let Some(entered_at) = entered_at else {
            self.enter(instance, holder, at, properties);
            return;
        };
        if entered_at != at
            && let Some(root) = instance.spatial
        {
            root.set_pose_under(holder, at);
        }
        properties.apply(instance, |_| true);
        for node in late {
            node.enter();
        }
        instance.remember_name();
    }
}

/// A node that acts, and waits outside the tree for the last step.
pub(super) struct Late {
    node: Gd<Node>,
    parent: Gd<Node>,
    owner: Option<Gd<Node>>,
    position: usize,
}

impl Late {
    fn enter(self) {
        let Some(node) = direct::alive(&self.node) else { return };
        let Some(mut parent) = direct::alive(&self.parent) else { return };
        parent.add_child(&node);
        // Its `_ready` has run.
        if direct::node::get_parent(&node) == Some(parent.instance_id_unchecked()) {
            let last = parent.get_child_count() - 1;
            parent.move_child(&node, last.min(self.position as i32));
            give_back_owner(&node, self.owner.as_ref());
        }
    }
}

impl Drop for Late {
    /// Nothing else frees one that could not enter.
    fn drop(&mut self) {
        if let Some(node) = direct::alive(&self.node)
            && node.get_parent().is_none()
        {
            node.free();
        }
    }
}

/// Unless the game has moved it away meanwhile.
fn give_back_owner(node: &Gd<Node>, owner: Option<&Gd<Node>>) {
    if let Some(mut node) = direct::alive(node)
        && let Some(owner) = owner.and_then(direct::alive)
        && owner.is_ancestor_of(&node)
    {
        node.set_owner(&owner);
    }
}
