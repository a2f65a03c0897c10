//! An emitter node as its state sees it, whatever its class.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::patterns::{Built, Shape, When};

use super::gun::{Pattern, PatternKey, build};
use crate::engine::{direct, scene_tree};
use crate::space::Spatial;

pub trait EmitterNode {
    fn properties(&self) -> EmitterProperties;
}

/// The node's properties, copied out so that it is not bound while user code runs.
#[derive(Clone)]
pub struct EmitterProperties {
    pub node: Spatial,
    pub projectiles: Option<InstanceId>,
    pub projectiles_group: StringName,
    pub pattern: Option<PatternKey>,
    /// With its id, because it may have been freed.
    pub target: Option<(Spatial, InstanceId)>,
    pub target_group: StringName,
    pub shooter: Option<InstanceId>,
    pub random_seed: i64,
    pub as_pattern: fn(Gd<Resource>) -> Option<PatternKey>,
}

impl EmitterProperties {
    /// The node that it fires, unless a pattern names another.
    pub fn own_projectiles(&self) -> Option<InstanceId> {
        if self.projectiles.is_some() || self.projectiles_group.is_empty() {
            return self.projectiles;
        }
        Some(scene_tree()?.get_first_node_in_group(&self.projectiles_group)?.instance_id())
    }

    /// With none set, the collider above it, or the root of its scene unless that is the level.
    pub fn shooter(&self) -> Option<InstanceId> {
        let (node, dimension) = (self.node.node()?, self.node.dimension().projectiles());
        let collider_above = || direct::lineage_ids(&node).find(|id| dimension.collision_object(*id).is_some());
        let own_scene = || {
            let (root, projectiles) = (node.get_owner()?, direct::from_id::<Node>(self.own_projectiles()?)?);
            let is_the_level =
                root.is_ancestor_of(&projectiles) || scene_tree()?.get_current_scene().as_ref() == Some(&root);
            (!is_the_level).then(|| root.instance_id())
        };
        self.shooter.or_else(collider_above).or_else(own_scene)
    }

    /// What the editor can tell before it plays.
    pub fn problems(&self) -> Vec<String> {
        let Some(key) = self.pattern else { return vec!["It fires nothing. Set pattern.".into()] };
        let Built { root, contains_itself } = match build(key, &Rc::default(), None, None) {
            Ok(built) => built,
            Err(refusal) => return vec![format!("Its pattern is not played, because {refusal}.")],
        };
        let patterns = root.all();
        let any = |holds: &dyn Fn(&Pattern) -> bool| patterns.iter().any(|it| it.rules.count > 0 && holds(it));
        let has_no_node = self.projectiles.is_none() && self.projectiles_group.is_empty();
        let has_no_target = self.target.is_none() && self.target_group.is_empty();
        let is_missing = |path: &str| self.node.node().is_some_and(|it| it.is_inside_tree() && !it.has_node(path));
        let problems = [
            (contains_itself, "Its pattern contains itself, and is cut off. To repeat it, set loops."),
            (
                has_no_node && any(&|it| it.gun.path.is_empty()),
                "It has nothing to fire. Set projectiles or projectiles_group.",
            ),
            (
                any(&|it| !it.gun.path.is_empty() && is_missing(&it.gun.path)),
                "A pattern's projectiles leads to no node. Give it a path from the emitter.",
            ),
            (
                has_no_target && any(&|it| it.rules.aim.needs_a_target()),
                "Its pattern aims at nothing. Set target or target_group.",
            ),
            (
                any(&|it| it.rules.shape == Shape::Path && it.rules.path.is_empty()),
                "A pattern has the shape Path and no points. Set its path.",
            ),
            (
                patterns.iter().any(|it| it.next.is_some() && it.rules.volleys == 0),
                "A pattern has a next and fires for ever, so that never comes. Set its volleys.",
            ),
            (
                any(&|it| {
                    it.child.is_some()
                        && it.rules.child_when == When::Timer
                        && it.rules.launch.lifetime.is_some_and(|life| f64::from(life) + 1e-4 < it.rules.child_after)
                }),
                "A pattern's projectiles expire before their child is due. Lower its child_after.",
            ),
            (any(&|it| it.rules.gap_count >= it.rules.count), "A pattern is all gap. Lower its gap_count."),
        ];
        problems.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.into()).collect()
    }
}
