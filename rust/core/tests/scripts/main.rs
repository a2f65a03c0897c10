//! What is found in scripts without running them.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

mod creation;
mod reading;
mod renaming;
#[path = "../support/mod.rs"]
mod support;
mod tick_rate;
