//! A source as this layer sees it, whatever its class.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::saves::{EntryName, FileName};
use spawn_budget_core::sources::{Blocker, EntryRules, pick_weighted};
use spawn_budget_core::{Odometer, Random};

use super::placement::Placement;
use crate::engine::{Link, NodeRef, is_authority, messages};
use crate::lives::MemberHost;
use crate::scheduler::BudgetGroup;
use crate::space::Spatial;

/// Read anew at each use, because a script may change an array or an entry in place.
pub trait SourceNode {
    /// The entries that can be picked, and what is wrong with others.
    fn choices(&self) -> (Vec<Choice>, Vec<String>);
    /// With those that are off or have no weight.
    fn all_choices(&self) -> Vec<Choice>;
    fn placement(&self) -> Placement;
    fn options(&self) -> SourceOptions;
}

pub struct SourceOptions {
    pub weight: f64,
    pub authority_only: bool,
    pub spawn_parent: NodeRef<Node>,
    pub group: BudgetGroup,
    pub is_direct_child: bool,
    pub is_seeded: bool,
    pub keeps_instances_on_exit: bool,
    pub crowd: TargetCrowd,
}

pub enum TargetCrowd {
    /// The source spawns instances.
    Unset,
    Freed,
    Set(Rc<dyn MemberHost>),
}

impl TargetCrowd {
    pub fn is_set(&self) -> bool {
        !matches!(self, Self::Unset)
    }

    pub(super) fn host(&self) -> Option<&Rc<dyn MemberHost>> {
        if let Self::Set(host) = self { Some(host) } else { None }
    }

    pub(super) fn check_room(&self) -> Result<(), Blocker> {
        if !self.is_set() {
            return Ok(());
        }
        match self.host().and_then(|host| host.room()) {
            None => Err(Blocker::NoCrowd),
            Some(0) => Err(Blocker::CrowdFull),
            Some(_) => Ok(()),
        }
    }
}

impl SourceOptions {
    pub(super) fn may_run_on(&self, node: &Node) -> bool {
        !self.authority_only || is_authority(node)
    }
}

/// An entry that can be picked.
#[derive(Clone)]
pub struct Choice {
    pub entry: Gd<Resource>,
    pub scene: Gd<PackedScene>,
    /// Its position in its list.
    pub index: usize,
    pub rules: EntryRules,
    /// For a summon that comes back: the source that it first came from, whose `properties` it gets.
    pub summoner: NodeRef<Node>,
}

impl Choice {
    /// For a pick that is no part of a wave. Exact counts stand in for weights only where no entry comes by weight.
    pub fn pick(choices: &[Self], random: &mut Random) -> usize {
        let weights = choices.iter().map(|it| if it.rules.exact_count > 0 { 0.0 } else { it.rules.weight });
        pick_weighted(weights, random)
            .or_else(|| pick_weighted(choices.iter().map(|it| it.rules.exact_count as f32), random))
            .unwrap_or(0)
    }

    /// What a save knows each of one list's entries by. The UIDs are left for whoever saves.
    pub fn names_of(choices: &[Self], source: &str) -> Vec<EntryName> {
        let mut names = Vec::<EntryName>::with_capacity(choices.len());
        for choice in choices {
            let path = messages::scene_label(&choice.scene);
            let order = names.iter().filter(|earlier| earlier.scene.path == path).count();
            names.push(EntryName { scene: FileName { path, uid: String::new() }, order, source: source.into() });
        }
        names
    }

    /// Says once what is wrong with the node's other entries.
    pub fn with_warnings(node: &Node, (choices, problems): (Vec<Self>, Vec<String>)) -> Vec<Self> {
        for problem in problems {
            messages::warn(format!("{}: {problem}", messages::describe(node)));
        }
        choices
    }
}

pub(super) struct SourceState {
    pub link: Link<dyn SourceNode>,
    pub spatial: Spatial,
    pub random: Random,
    /// Those of the directors that drive it.
    pub alarms: Vec<Rc<Alarm>>,
    /// Each entry that it has had, with how many of the same came before it in the list.
    known_entries: Vec<(InstanceId, usize)>,
}

impl SourceState {
    pub fn new(link: Link<dyn SourceNode>, spatial: Spatial, random: Random) -> Self {
        Self { link, spatial, random, alarms: Vec::new(), known_entries: Vec::new() }
    }

    pub fn ring_alarms(&self) {
        for alarm in &self.alarms {
            alarm.ring();
        }
    }

    /// Gives each choice a number that stays when the list is reordered.
    pub fn renumber(&mut self, choices: &mut [Choice]) {
        for at in 0..choices.len() {
            let entry = choices[at].entry.instance_id_unchecked();
            let repeats = choices[..at].iter().filter(|it| it.entry.instance_id_unchecked() == entry).count();
            choices[at].index = self.number_of((entry, repeats));
        }
    }

    fn number_of(&mut self, key: (InstanceId, usize)) -> usize {
        let known = &mut self.known_entries;
        if let Some(number) = known.iter().position(|other| *other == key) {
            return number;
        }
        // The number of an entry that has been freed is used again, so that the list cannot grow without bound.
        if let Some(number) = known.iter().position(|(entry, _)| !entry.lookup_validity()) {
            known[number] = key;
            return number;
        }
        known.push(key);
        known.len() - 1
    }
}

/// A director sleeps until the viewers' odometer reaches this reading. Ringing it wakes the director at once.
pub struct Alarm(pub Cell<f64>);

impl Default for Alarm {
    fn default() -> Self {
        Self(Cell::new(Odometer::AT_ONCE))
    }
}

impl Alarm {
    pub fn ring(&self) {
        self.0.set(Odometer::AT_ONCE);
    }
}

impl Link<dyn SourceNode> {
    pub(super) fn choices(self) -> Vec<Choice> {
        let read = self.node().zip(self.read(|source| source.choices()));
        read.map(|(node, choices)| Choice::with_warnings(&node, choices)).unwrap_or_default()
    }
}
