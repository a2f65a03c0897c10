//! What the extension keeps in a life's row. Its state is in the core's half of that row.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::crowds::MemberId;
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::requests::RequestId;

use super::notices::Notices;
use super::{Follower, MemberHost, Origin, SlotMemory, SpawnParent};
use crate::engine::NodeRef;
use crate::scenes::{Carried, Instance};
use crate::scheduler::BudgetGroup;
use crate::space::Spatial;

pub struct LifeData {
    pub(super) body: Body,
    pub(super) observer: Option<Rc<dyn LifeObserver>>,
    pub(super) follower: Option<Rc<dyn Follower>>,
    /// Its source's node, which is still told of its end after it has left the tree.
    pub(super) source: NodeRef<Node>,
}

pub(super) enum Body {
    Instance {
        /// A copy of the instance's own, so that the ring scan follows no pointer.
        located_at: Option<Spatial>,
        rest: Box<InstanceLife>,
    },
    Member(Rc<dyn MemberHost>, MemberId, Rc<Origin>),
}

pub(super) struct InstanceLife {
    pub instance: Rc<Instance>,
    pub parent: Rc<SpawnParent>,
    pub group: BudgetGroup,
    /// It is right under its parent, and so is never parked.
    pub is_direct_child: bool,
    /// The signal of its root that makes it a corpse, and what listens to it.
    pub death_listener: Option<(StringName, Callable)>,
    pub notices: Notices,
    /// Its body has left, and no memory will bring it back.
    pub is_gone_for_good: bool,
}

impl LifeData {
    pub fn position(&self) -> Option<Vec3> {
        match &self.body {
            Body::Instance { located_at, rest } => {
                (*located_at)?.position().or_else(|| rest.instance.position()).filter(|position| position.is_finite())
            }
            Body::Member(host, member, _) => host.position(*member),
        }
    }

    pub fn source_node(&self) -> Option<InstanceId> {
        self.source.id()
    }

    pub fn observer_node(&self) -> Option<InstanceId> {
        self.observer.as_ref()?.node()
    }

    /// The nodes of its source and of its observer.
    pub(super) fn owners(&self) -> impl Iterator<Item = InstanceId> {
        self.source.id().into_iter().chain(self.observer_node())
    }

    pub(super) fn is_scenery(&self) -> bool {
        self.observer.as_ref().is_some_and(|observer| observer.is_scenery())
    }

    pub(super) fn of_instance(&self) -> Option<&InstanceLife> {
        match &self.body {
            Body::Instance { rest, .. } => Some(rest),
            Body::Member(..) => None,
        }
    }

    pub(super) fn of_instance_mut(&mut self) -> Option<&mut InstanceLife> {
        match &mut self.body {
            Body::Instance { rest, .. } => Some(rest),
            Body::Member(..) => None,
        }
    }
}

/// What a source's lives need to know of it.
pub struct SourceData {
    pub node: NodeRef<Node>,
    pub memory: Option<Rc<dyn SlotMemory>>,
}

/// A feature that orders spawns and follows what becomes of them. It runs no user code.
pub trait LifeObserver {
    /// What the instance is given before its `_ready` and again after it.
    fn carried(&self) -> Option<Rc<dyn Carried>> {
        None
    }

    /// For a life that did not come back from its memory.
    fn follow(&self) -> Option<Rc<dyn Follower>> {
        None
    }

    /// Emits `spawned(node)` and `despawned(node, reason)`, after the source and before the server.
    fn node(&self) -> Option<InstanceId> {
        None
    }

    /// It belongs to the level, as if it had been placed by hand, so things may be put on it.
    fn is_scenery(&self) -> bool {
        false
    }

    fn accepted(&self, _request: RequestId) {}
    fn cancelled(&self) {}
    fn born(&self, _life: LifeId) {}
    fn ended(&self, _life: LifeId, _reason: Reason) {}
}
