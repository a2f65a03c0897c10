//! How an instance of a scene is made, and made again. Nothing here knows of the spawner.
//!
//! Two lower layers use nothing else of this folder:
//! - `handlers/`: what each class of node needs to be parked and woken.
//! - `findings/`: what a scene and its scripts show, and how it was authored.
//!
//! Three jobs each keep their own state, and do not use each other:
//! - `stock/`: fresh instances that are made ahead of time.
//! - `reuse/`: instances that are parked in the tree, reset, and woken as if new.
//! - `staging/`: large instances that arrive and leave over several frames.
//!
//! The files beside this one are what the jobs share: the [`Pool`] that owns them, a [`Scene`] for each PackedScene,
//! and an [`Instance`] for each copy of one. `building`, `parking` and `freeing` are an instance's way in and out, and
//! hand it to the job that it needs.
//!
//! Nearly every step here can run user code, so each works on an `Rc` and takes its borrows for a single statement.

mod building;
mod callbacks;
mod check;
mod classes;
mod connections;
mod costs;
mod dimensions;
mod findings;
mod freeing;
mod handlers;
mod hooks;
mod instance;
mod local_resources;
mod parking;
mod parts;
mod pool;
mod reuse;
mod scene;
mod spawn_properties;
mod staging;
mod stock;
mod strays;
mod stripping;
mod tweens;

pub use check::{check_root, check_scene};
pub use dimensions::{WarmUp, new_warm_up};
pub use findings::{
    Misfit, Property, ScriptFacts, fits, misfit, property_misfit, root_class, set_as_authored, typed_like,
};
pub use instance::Instance;
pub use pool::Pool;
pub use reuse::FreeList;
pub use scene::Scene;
pub use spawn_properties::{Carried, SpawnProperties};
pub use staging::{Measures, Measuring, PhysicsRole, Stage, StagedBuild};
pub use strays::free_unused;
