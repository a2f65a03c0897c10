//! The overlay, the commands, the debugger's feed and the statistics. They read; only commands write.
//!
//! `directors`, `pool_rows` and `source_row` gather what both the commands and the debugger list.

pub mod classes;
pub mod commands;
pub mod context;
pub mod debugger;
mod directors;
pub mod overlay;
mod pool_rows;
mod source_row;
pub mod stats;
