//! The overlay, the commands, the debugger's feed and the statistics. They read; only commands write.

pub mod classes;
pub mod commands;
pub mod context;
pub mod debugger;
pub mod overlay;
mod pool_rows;
pub mod stats;
