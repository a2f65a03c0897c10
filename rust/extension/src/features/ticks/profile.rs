//! A `TickGroupProfile` of either dimension, and the one that clients get by default.

use std::sync::Arc;

use godot::prelude::*;
use spawn_budget_core::ticks::Tiers;

use super::classes;
use crate::engine::{StateCell, messages};
use crate::space::RootKind;

pub trait ProfileResource {
    fn tiers(&self) -> Arc<Tiers>;
    fn warnings(&self) -> Vec<String>;
}

pub type Profile = DynGd<Resource, dyn ProfileResource>;

/// The profile of clients that have none. It is loaded when the first of them needs it.
#[derive(Default)]
pub struct DefaultProfile {
    path: StateCell<GString>,
    loaded: StateCell<Option<Profile>>,
}

impl DefaultProfile {
    pub fn set_path(&self, path: GString) {
        self.path.replace(path);
        self.loaded.take();
    }

    pub(super) fn get(&self, kind: RootKind) -> Profile {
        if let Some(profile) = self.loaded.borrow().clone() {
            return profile;
        }
        let path = self.path.borrow().clone();
        let profile = load(&path, kind).unwrap_or_else(|| classes::new_profile(kind));
        self.loaded.replace(Some(profile.clone()));
        profile
    }
}

/// `None` for an empty path, and with a warning for one that leads to no profile of that dimension.
fn load(path: &GString, kind: RootKind) -> Option<Profile> {
    if path.is_empty() {
        return None;
    }
    let profile = classes::load_profile(path, kind);
    if profile.is_none() {
        let setting = ["tick/default_profile", "2d/default_tick_profile"][kind.unit() as usize];
        let class = kind.class("TickGroupProfile");
        messages::warn(format!(
            "Project setting \"spawn_budget/{setting}\": \"{path}\" is no {class}, so the built-in one is used. \
             Correct the path."
        ));
    }
    profile
}
