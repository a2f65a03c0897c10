//! What is found in scripts without running them.

mod creation;
mod reading;
mod renaming;
#[path = "../support/mod.rs"]
mod support;
mod tick_rate;
