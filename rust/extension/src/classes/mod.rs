//! Every class that Godot sees, and the project settings. They check arguments, convert and delegate.

mod collections;
mod container;
mod crowd;
mod crowd_model;
mod director;
mod entry;
mod group;
mod job;
mod membership;
mod node_request;
mod pacing;
mod pool_options;
mod projectiles;
mod properties;
mod receiver;
mod request;
mod server;
mod service;
pub mod settings;
mod source;
mod stats;
mod tick_client;
mod tick_gate;
mod tick_profile;
mod tick_volume;
mod warnings;
