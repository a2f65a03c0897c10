//! What a request is for, from the call until it is spawned.

use std::rc::Rc;
use std::sync::{Arc, Mutex};

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::Random;
use spawn_budget_core::spawner::{LifeId, RequestId};

use super::{Herd, LifeObserver, Recall, SpawnParent, Telegraph};
use crate::engine::NodeRef;
use crate::pool::{Scene, SpawnProperties};
use crate::scheduler::{BudgetGroup, Payer};
use crate::space::{Pose, Spatial};

/// What an instance keeps of its scene's own transform.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kept {
    Nothing,
    Scale,
    RotationAndScale,
}

/// A direct request's options, copied out so that its object is not bound while user code runs.
pub struct SpawnOptions {
    pub scene: Option<Gd<PackedScene>>,

    pub pose: Pose,
    pub weight: f64,
    pub essential: bool,
    pub parent: NodeRef<Node>,
    pub despawn_distance: f64,
    pub properties: SpawnProperties,
    pub handle: Option<RequestHandle>,
    pub group: BudgetGroup,
    pub max_wait_seconds: f64,
    pub is_staged: bool,
    pub is_direct_child: bool,
    pub kept: Kept,
    /// It has the default ring even if it is essential.
    pub is_incidental: bool,
}

impl SpawnOptions {
    /// The `despawn_distance` that stands for the project's.
    pub const DEFAULT_RING: f64 = -1.0;

    /// As for a puff or a coin.
    pub fn incidental(scene: Option<Gd<PackedScene>>, pose: Pose) -> Self {
        Self { essential: true, is_incidental: true, kept: Kept::RotationAndScale, ..Self::plain(scene, pose) }
    }

    pub fn plain(scene: Option<Gd<PackedScene>>, pose: Pose) -> Self {
        let (parent, properties, handle, group, max_wait_seconds, is_staged, is_direct_child) = Default::default();
        let despawn_distance = Self::DEFAULT_RING;
        Self {
            scene,
            pose,
            weight: 1.0,
            essential: false,
            parent,
            despawn_distance,
            properties,
            handle,
            group,
            max_wait_seconds,
            is_staged,
            is_direct_child,
            kept: Kept::Nothing,
            is_incidental: false,
        }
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

    pub(super) fn set(&self, progress: Progress) {
        self.0.lock().into_iter().for_each(|mut shared| *shared = progress);
    }
}

/// The object that a script holds. It emits `finished`.
pub struct RequestHandle {
    pub object: Gd<RefCounted>,
    pub progress: SharedProgress,
}

pub struct RequestData {
    pub(super) scene: Rc<Scene>,
    pub(super) spawn_parent: Rc<SpawnParent>,
    /// For a source's request, only once it has been placed.
    pub(super) pose: Option<Pose>,
    pub(super) origin: Origin,
    pub(super) observer: Option<Rc<dyn LifeObserver>>,
    pub(super) group: BudgetGroup,
    pub(super) is_staged: bool,
    pub(super) is_direct_child: bool,
    pub(super) kept: Kept,
    pub(super) telegraph: Option<Telegraph>,
    /// For a member, whose scene is not used.
    pub(super) herd: Option<Rc<dyn Herd>>,
    pub(super) recall: Option<Recall>,
    /// For a direct child that has one of its own.
    pub(super) name: Option<GString>,
}

impl RequestData {
    pub(super) fn payer(&self) -> Payer {
        Payer { account: Some(self.scene.account.clone()), group: self.group.id }
    }
}

pub(super) enum Origin {
    Direct {
        handle: Option<RequestHandle>,
        properties: SpawnProperties,
    },
    /// Each request draws from its own generator, so its point does not depend on when the others are placed.
    Source {
        entry: Gd<Resource>,
        random: Random,
        attempts: usize,
        deck: Option<Deck>,
    },
}

/// What a waiting point moves with.
#[derive(Clone, Copy)]
pub(super) struct Deck {
    pub node: Spatial,
    /// In the node's own space.
    pub point: Vec3,
    /// Otherwise it is the source.
    pub is_a_floor: bool,
}
