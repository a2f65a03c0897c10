//! The top layer: the autoload's class in `classes`, the `service` that it owns, and the project `settings`.

mod classes;
mod service;
mod setting_kind;
pub mod settings;
