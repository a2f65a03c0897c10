//! What the extension keeps with a request, from the call until its life begins.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::Random;
use spawn_budget_core::lives::LifeId;

use super::{SpawnOptions, SpawnParent};
use crate::engine::NodeRef;
use crate::scenes::Scene;
use crate::scheduler::Payer;
use crate::space::{Pose, Spatial};

pub struct RequestData {
    pub options: Rc<SpawnOptions>,
    pub scene: Rc<Scene>,
    pub parent: Rc<SpawnParent>,
    /// Where it will appear. A source's request has none until it has been placed.
    pub pose: Option<Pose>,
    /// Only a source's request has this.
    pub placing: Option<Placing>,
    pub telegraph: Option<Telegraph>,
}

impl RequestData {
    pub fn payer(&self) -> Payer {
        Payer { account: Some(self.scene.account.clone()), group: self.options.group.id }
    }

    pub fn marker(&self) -> Option<LifeId> {
        self.telegraph.as_ref()?.marker
    }

    /// Moves the point to where its anchor has taken it, and returns that place. `None` if it has not moved.
    pub fn follow_anchor(&mut self, drawn_at: Vec3) -> Option<Vec3> {
        const LEAST_MOVE: f32 = 0.01;
        let anchor = self.placing.as_ref()?.anchor?;
        let position = anchor.node.frame()?.transform_point3(anchor.point);
        let last_seen = self.pose.map_or(drawn_at, Pose::position);
        if !position.is_finite() || position.distance(last_seen).max(position.distance(drawn_at)) <= LEAST_MOVE {
            return None;
        }
        self.pose = self.pose.map(|pose| pose.with_position(position));
        Some(position)
    }
}

/// The search for a point.
pub struct Placing {
    pub entry: Gd<Resource>,
    /// See `Choice::summoner`.
    pub summoner: NodeRef<Node>,
    /// Each request has its own, so its point does not depend on when the others are placed.
    pub random: Random,
    pub attempts: usize,
    pub anchor: Option<PointAnchor>,
}

/// What a waiting point moves with: the floor under it, or else its source.
#[derive(Clone, Copy)]
pub struct PointAnchor {
    pub node: Spatial,
    /// In the node's own space.
    pub point: Vec3,
    pub is_a_floor: bool,
}

/// A spawn is announced, and its point marked, this long before it happens.
#[derive(Clone)]
pub struct Telegraph {
    pub seconds: f64,
    pub scene: Option<Gd<PackedScene>>,
    pub is_announced: bool,
    pub marker: Option<LifeId>,
}

impl Telegraph {
    pub fn new(seconds: f64, scene: Option<Gd<PackedScene>>) -> Option<Self> {
        (seconds > 0.0).then_some(Self { seconds, scene, is_announced: false, marker: None })
    }
}
