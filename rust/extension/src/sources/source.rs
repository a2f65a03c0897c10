//! A source as this layer sees it, whatever its class.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::saves::{EntryName, FileName};
use spawn_budget_core::sources::{EntryRules, pick_weighted};
use spawn_budget_core::{Odometer, Random};

use super::placement::Placement;
use crate::engine::{Link, NodeRef, is_authority, messages};
use crate::lives::{MemberHost, MemberHostNode};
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
    pub is_essential: bool,
    pub crowd: TargetCrowd,
}

/// The crowd that a source or an entry names.
#[derive(Clone, Default)]
pub enum TargetCrowd {
    #[default]
    Unset,
    /// For one that was an instance, and comes back as one whatever its source says.
    Never,
    Missing,
    /// With the scene that it promotes to.
    Set(Rc<dyn MemberHost>, Option<InstanceId>),
}

impl TargetCrowd {
    pub(super) fn of(node: Option<Gd<Node>>) -> Self {
        let Some(crowd) = node.and_then(|node| node.try_dynify::<dyn MemberHostNode>().ok()) else {
            return Self::Missing;
        };
        let crowd = crowd.dyn_bind();
        crowd.member_host().map_or(Self::Missing, |host| Self::Set(host, crowd.member_scene()))
    }

    pub fn is_set(&self) -> bool {
        matches!(self, Self::Missing | Self::Set(..))
    }

    pub fn host(&self) -> Option<&Rc<dyn MemberHost>> {
        if let Self::Set(host, _) = self { Some(host) } else { None }
    }

    /// `None` for one that is named and is not there.
    pub(super) fn room(&self) -> Option<usize> {
        if self.is_set() { self.host()?.room() } else { Some(usize::MAX) }
    }
}

impl SourceOptions {
    /// The entry's own, or else the source's if that is a crowd of the entry's scene.
    pub fn crowd_for<'a>(&'a self, choice: &'a Choice) -> &'a TargetCrowd {
        match (&choice.crowd, &self.crowd) {
            (TargetCrowd::Unset, TargetCrowd::Set(_, scene)) if *scene != Some(choice.scene.instance_id()) => {
                &choice.crowd
            }
            (TargetCrowd::Unset, of_the_source) => of_the_source,
            (own, _) => own,
        }
    }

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
    pub crowd: TargetCrowd,
    /// It makes members, and its `scene` only gives it a name.
    pub is_sceneless: bool,
}

impl Choice {
    /// With no entry.
    pub fn of_scene(scene: Gd<PackedScene>, rules: EntryRules, crowd: TargetCrowd) -> Self {
        let (entry, is_sceneless) = (scene.clone().upcast(), crowd.is_set());
        Self { entry, scene, index: 0, rules, summoner: NodeRef::default(), crowd, is_sceneless }
    }

    pub fn kept_an_instance(self) -> Self {
        if self.is_sceneless { self } else { Self { crowd: TargetCrowd::Never, ..self } }
    }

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
