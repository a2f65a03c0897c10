//! The options of one spawn. Whoever asks fills them in once, and they are passed on as they are.

use std::rc::Rc;
use std::sync::{Arc, Mutex};

use godot::prelude::*;
use spawn_budget_core::lives::LifeId;
use spawn_budget_core::requests::RequestId;

use super::{Follower, LifeObserver, MemberHost, Origin, Returning};
use crate::engine::NodeRef;
use crate::scenes::SpawnProperties;
use crate::scheduler::BudgetGroup;
use crate::space::Pose;

/// What an instance keeps of its scene's own transform.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kept {
    Nothing,
    Scale,
    RotationAndScale,
}

pub struct SpawnOptions {
    pub scene: Option<Gd<PackedScene>>,
    /// A source finds a pose later, and leaves this one at `Nowhere`.
    pub pose: Pose,
    pub kept: Kept,
    pub parent: NodeRef<Node>,
    pub is_direct_child: bool,
    /// For a direct child that has a name of its own. Unlike others, it may be staged.
    pub name: Option<GString>,
    pub is_staged: bool,
    pub properties: SpawnProperties,

    pub weight: f64,
    pub essential: bool,
    /// It has the default ring even if it is essential.
    pub is_incidental: bool,
    pub despawn_distance: f64,
    pub group: BudgetGroup,
    pub max_wait_seconds: f64,

    pub handle: Option<RequestHandle>,
    pub observer: Option<Rc<dyn LifeObserver>>,
    /// For one that a memory brings back.
    pub returning: Option<Returning>,
    /// For a corpse that the game took away and has put back.
    pub is_corpse: bool,
    /// For a member of a crowd, whose scene is not used.
    pub crowd: Option<Rc<dyn MemberHost>>,
    /// For the instance that a source's member is promoted to.
    pub origin: Option<Rc<Origin>>,
}

impl SpawnOptions {
    /// The `despawn_distance` that stands for the project's.
    pub const DEFAULT_RING: f64 = -1.0;

    pub fn plain(scene: Option<Gd<PackedScene>>, pose: Pose) -> Self {
        Self {
            scene,
            pose,
            kept: Kept::Nothing,
            parent: NodeRef::default(),
            is_direct_child: false,
            name: None,
            is_staged: false,
            properties: SpawnProperties::default(),
            weight: 1.0,
            essential: false,
            is_incidental: false,
            despawn_distance: Self::DEFAULT_RING,
            group: BudgetGroup::default(),
            max_wait_seconds: 0.0,
            handle: None,
            observer: None,
            returning: None,
            is_corpse: false,
            crowd: None,
            origin: None,
        }
    }

    /// As for a puff or a coin.
    pub fn incidental(scene: Option<Gd<PackedScene>>, pose: Pose) -> Self {
        Self { essential: true, is_incidental: true, kept: Kept::RotationAndScale, ..Self::plain(scene, pose) }
    }

    pub fn follower(&self) -> Option<&Rc<dyn Follower>> {
        Some(&self.returning.as_ref()?.follower)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    Unused,
    Waiting(RequestId),
    Spawned(LifeId),
    Cancelled,
}

/// Beside the request's object, not in it: with threads on, each bind costs a system call.
#[derive(Clone, Default)]
pub struct SharedProgress(Arc<Mutex<Progress>>);

impl SharedProgress {
    pub fn get(&self) -> Progress {
        self.0.lock().map_or(Progress::Cancelled, |progress| *progress)
    }

    pub fn set(&self, progress: Progress) {
        if let Ok(mut shared) = self.0.lock() {
            *shared = progress;
        }
    }
}

/// The object that a script holds. It emits `finished`.
pub struct RequestHandle {
    pub object: Gd<RefCounted>,
    pub progress: SharedProgress,
}
