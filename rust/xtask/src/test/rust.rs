//! The Rust tests. The extension has none of its own: it is tested in Godot.

use std::time::Duration;

use anyhow::Result;

use crate::process::{announce, capture};
use crate::tally::Tally;
use crate::workspace::Workspace;

pub fn run(workspace: &Workspace, tally: &mut Tally) -> Result<()> {
    let filter = if tally.wants("rust/") { "" } else { tally.filter.trim_start_matches("rust/") };
    if filter.contains('/') {
        return Ok(());
    }
    announce("rust");
    let mut command = workspace.cargo("test --no-fail-fast --package spawn_budget_core --package xtask --");
    command.arg(filter);
    let transcript = capture(command, Duration::from_secs(1800), |line| {
        if line.trim_start().starts_with("Compiling") {
            eprintln!("{line}");
        }
    })?;
    tally.passed +=
        transcript.lines.iter().filter(|line| line.starts_with("test ") && line.ends_with("... ok")).count();
    if transcript.failure.is_some() {
        let details: Vec<_> =
            transcript.lines.iter().map(String::as_str).filter(|line| !line.ends_with("... ok")).collect();
        tally.fail("rust", &details.join("\n"));
    }
    Ok(())
}
