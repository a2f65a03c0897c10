//! A source as the spawner sees it, whatever its class.

use std::cell::Cell;
use std::rc::Rc;

use godot::builtin::AnyDictionary;
use godot::prelude::*;
use spawn_budget_core::spawner::{EntryRules, pick_weighted};
use spawn_budget_core::{Odometer, Random};

use super::{Herd, Keeper, Placement};
use crate::engine::{Link, NodeRef, is_authority, messages};
use crate::scheduler::BudgetGroup;
use crate::space::Spatial;

/// Read anew at each use, because a script may change an array or an entry in place.
pub trait SourceNode {
    /// The entries that can be picked, and what is wrong with others.
    fn choices(&self) -> (Vec<Choice>, Vec<String>);
    fn placement(&self) -> Placement;
    fn options(&self) -> SourceOptions;
}

pub struct SourceOptions {
    pub weight: f64,
    pub authority_only: bool,
    pub spawn_parent: NodeRef<Node>,
    pub properties: AnyDictionary,
    pub group: BudgetGroup,
    pub is_direct_child: bool,
    pub is_seeded: bool,
    /// `Some(None)` where its crowd has been freed.
    pub herd: Option<Option<Rc<dyn Herd>>>,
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
}

impl Choice {
    /// For a pick that is no part of a wave. Exact counts stand in for weights only where no entry comes by weight.
    pub fn pick(choices: &[Self], random: &mut Random) -> usize {
        let weights = choices.iter().map(|it| if it.rules.exact_count > 0 { 0.0 } else { it.rules.weight });
        pick_weighted(weights, random)
            .or_else(|| pick_weighted(choices.iter().map(|it| it.rules.exact_count as f32), random))
            .unwrap_or(0)
    }

    /// Says once what is wrong with the node's other entries.
    pub fn with_warnings(node: &Node, (choices, problems): (Vec<Self>, Vec<String>)) -> Vec<Self> {
        problems.iter().for_each(|problem| messages::warn(format!("{}: {problem}", messages::describe(node))));
        choices
    }
}

pub struct SourceData {
    pub link: Link<dyn SourceNode>,
    pub spatial: Spatial,
    pub random: Random,
    pub keeper: Option<Rc<dyn Keeper>>,
    /// They ring when it moves or goes.
    pub alarms: Vec<Rc<Alarm>>,
    /// Each entry that it has had, with how many of the same came before it in the list.
    pub known_entries: Vec<(InstanceId, usize)>,
}

impl SourceData {
    /// Gives each choice a number that stays when the list is reordered.
    pub(super) fn renumber(&mut self, choices: &mut [Choice]) {
        for at in 0..choices.len() {
            let entry = choices[at].entry.instance_id_unchecked();
            let key = (entry, choices[..at].iter().filter(|it| it.entry.instance_id_unchecked() == entry).count());
            let known = &mut self.known_entries;
            // The number of one that has been freed is used again, so that the list cannot grow without bound.
            let is_new = !known.contains(&key);
            known
                .iter_mut()
                .filter(|(other, _)| !other.lookup_validity())
                .take(usize::from(is_new))
                .for_each(|gone| *gone = key);
            choices[at].index =
                known.iter().position(|other| *other == key).unwrap_or_else(|| (known.len(), known.push(key)).0);
        }
    }
}

impl Drop for SourceData {
    fn drop(&mut self) {
        self.alarms.iter().for_each(|alarm| alarm.ring());
    }
}

/// The odometer's reading until which someone sleeps.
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
