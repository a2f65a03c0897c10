//! The overlay, the commands, the debugger's feed and the statistics. They read; only commands write.

pub mod commands;
pub mod context;
pub mod debugger;
pub mod overlay;
pub mod stats;
