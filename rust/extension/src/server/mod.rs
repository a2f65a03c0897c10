//! The autoload's class, and the project settings.

mod classes;
mod service;
pub mod settings;
