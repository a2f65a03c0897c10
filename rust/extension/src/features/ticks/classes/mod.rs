//! The Godot classes of tick groups, and what the rest of the feature needs to make or recognise one.

mod client;
mod gate;
mod profile;
mod volume;

use godot::classes::ResourceLoader;
use godot::prelude::*;

use super::profile::Profile;
use crate::space::RootKind;
use client::{TickGroupClient, TickGroupClient2D};
use gate::SpawnBudgetTickGate;
use profile::{TickGroupProfile, TickGroupProfile2D};

pub fn new_gate() -> Gd<Node> {
    SpawnBudgetTickGate::new_alloc().upcast()
}

pub fn is_client(node: &Gd<Node>) -> bool {
    node.is_dynamic_class_of::<TickGroupClient>() || node.is_dynamic_class_of::<TickGroupClient2D>()
}

pub fn load_profile(path: &GString, kind: RootKind) -> Option<Profile> {
    if !ResourceLoader::singleton().exists(path) {
        return None;
    }
    if kind == RootKind::TwoD {
        Some(try_load::<TickGroupProfile2D>(path).ok()?.into_dyn().upcast())
    } else {
        Some(try_load::<TickGroupProfile>(path).ok()?.into_dyn().upcast())
    }
}

pub fn new_profile(kind: RootKind) -> Profile {
    if kind == RootKind::TwoD {
        TickGroupProfile2D::new_gd().into_dyn().upcast()
    } else {
        TickGroupProfile::new_gd().into_dyn().upcast()
    }
}
