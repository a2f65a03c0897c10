//! A source as the spawner sees it, whatever its class.

use godot::builtin::AnyDictionary;
use godot::prelude::*;
use spawn_budget_core::Random;

use super::Placement;
use crate::engine::{Link, NodeRef, is_authority, messages};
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
    pub weight: f32,
}

impl Choice {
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
}

impl Link<dyn SourceNode> {
    pub(super) fn choices(self) -> Vec<Choice> {
        let read = self.node().zip(self.read(|source| source.choices()));
        read.map(|(node, choices)| Choice::with_warnings(&node, choices)).unwrap_or_default()
    }
}
