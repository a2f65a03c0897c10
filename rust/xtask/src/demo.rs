use std::process::Command;

use anyhow::Result;

use crate::addon::Addon;
use crate::godot::{Godot, has_display, run_cleanly};
use crate::process::{self, announce};
use crate::workspace::Workspace;

pub fn run(workspace: &Workspace) -> Result<bool> {
    let godot = Godot::find(workspace)?;
    godot.prepare(workspace, &workspace.demo(), &Addon::build(workspace)?)?;
    if has_display() {
        announce("Opening the demo");
        process::run(&mut godot.command(&workspace.demo()))?;
    } else {
        announce("There is no display, so a scripted tour plays without one");
        println!("{}", tour(godot.headless(&workspace.demo()))?);
    }
    Ok(true)
}

/// Walks laps of the valley, and fails if a lap with warm pools allocates.
pub fn tour(mut headless: Command) -> Result<String> {
    headless.args(["--fixed-fps", "60", "--", "--tour"]);
    Ok(run_cleanly(headless, 600)?.lines.join("\n"))
}
