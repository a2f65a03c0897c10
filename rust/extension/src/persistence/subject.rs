//! What a memory remembers for.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::saves::{FileName, Identity, Memory, Record};

use super::node_ids::Tables;
use super::{Anchor, MemorySettings, NodeIds};
use crate::engine::files::present_path;
use crate::space::Dimension;
use crate::spawner::Spawner;

/// A class that a SpawnBudgetMemory may be a child of.
pub trait SubjectNode {
    /// Places are kept relative to `level`.
    fn subject(&self, level: Option<Gd<Node>>) -> Option<Rc<dyn Subject>>;
}

#[derive(Default)]
pub struct MemoryCounts {
    /// Those that will come back as themselves.
    pub away: usize,
    pub killed: usize,
}

/// What a subject's tick is handed.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub spawner: &'a Spawner,
    /// The reading of an odometer of the viewers.
    pub travelled: f64,
    /// A viewer has come or gone, so earlier readings say nothing.
    pub are_readings_void: bool,
}

/// The parent of a memory that has entered the tree.
pub struct Owner<'a> {
    pub identity: &'a Identity,
    pub(super) node: &'a Gd<Node>,
    pub(super) tables: &'a Tables,
}

impl Owner<'_> {
    /// The files of the scenes that it was saved in.
    pub fn files(&self) -> Vec<String> {
        let roots = std::iter::successors(Some(self.node.clone()), |node| node.get_owner());
        roots.map(|root| root.get_scene_file_path().to_string()).filter(|file| !file.is_empty()).collect()
    }

    pub fn ids_below(&self) -> NodeIds {
        NodeIds::below(self.node, self.tables)
    }
}

/// A memory, ready for the running game.
#[derive(Default)]
pub struct Loaded {
    pub director: Option<String>,
    /// Each with its scene under the path that it has now, and with game times.
    pub records: Vec<(Rc<FileName>, Record)>,
}

impl Loaded {
    pub(super) fn of(memory: Memory, now: f64) -> Self {
        let present = |name: &FileName| Rc::new(FileName { path: present_path(name), uid: name.uid.clone() });
        let scenes: Vec<_> = memory.scenes.iter().map(present).collect();
        let with_scene = |mut record: Record| {
            record.start_clock(now);
            Some((scenes.get(record.scene)?.clone(), record))
        };
        let records = memory.records.into_iter().filter_map(with_scene).collect();
        Self { director: memory.director.map(|json| json.get().to_owned()), records }
    }
}

/// A source, a director, a streamer or a crowd. Those that take the spawner may run user code.
pub trait Subject {
    fn set_settings(&self, settings: Rc<MemorySettings>);
    fn attach(self: Rc<Self>, spawner: &Spawner, owner: &Owner);
    /// Whether its instances stay when it leaves the tree. It then goes on following them after `detach`.
    fn leaves_instances_behind(&self, _spawner: &Spawner) -> bool {
        false
    }
    fn detach(&self, spawner: &Spawner);
    /// Whether `tick` has anything to do. It is asked in every frame.
    fn has_work(&self) -> bool {
        false
    }
    fn tick(self: Rc<Self>, _around: Surroundings) {}
    /// With the living as they are now. It disturbs nothing.
    fn snapshot(&self, spawner: &Spawner) -> Memory;
    /// Replaces all that is there. With `None` it starts afresh.
    fn restore(self: Rc<Self>, spawner: &Spawner, memory: Option<Loaded>);
    fn counts(&self, spawner: &Spawner) -> MemoryCounts;
    /// Whether a viewer is there, so that it does not forget.
    fn is_attended(&self, spawner: &Spawner) -> bool;
    /// The paths of the scenes that it spawns.
    fn scenes(&self, spawner: &Spawner) -> Vec<String>;
    /// What it keeps for an entry or a child that it does not have. `with_generated` adds the records that no script
    /// has added in this run, which is no fault.
    fn unclaimed(&self, spawner: &Spawner, with_generated: bool) -> Vec<String>;
    /// `None` where its things move with its own node.
    fn anchor(&self) -> Option<(&Anchor, &'static dyn Dimension)> {
        None
    }
}
