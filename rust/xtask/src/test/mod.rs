//! `cargo xtask test`.

mod demo;
mod docs;
mod editor;
mod install;
mod rust;
mod suites;

use anyhow::Result;

use crate::addon::Addon;
use crate::godot::Godot;
use crate::lint;
use crate::tally::Tally;
use crate::workspace::Workspace;

pub fn run(workspace: &Workspace, filter: &str) -> Result<bool> {
    let mut tally = Tally::new(filter);
    lint::check_text(workspace, &mut tally);
    if let Err(error) = rust::run(workspace, &mut tally).and_then(|()| in_godot(workspace, &mut tally)) {
        tally.fail("setting up", &format!("{error:#}"));
    }
    Ok(tally.finish())
}

/// The chaos test, for half an hour of game time on each physics engine.
pub fn soak(workspace: &Workspace) -> Result<bool> {
    let mut tally = Tally::new("/toughness/chaos");
    suites::run(
        workspace,
        &Godot::find(workspace)?,
        &Addon::build(workspace)?,
        &mut tally,
        &["--seeds=36", "--frames=3000"],
    )?;
    Ok(tally.finish())
}

fn in_godot(workspace: &Workspace, tally: &mut Tally) -> Result<()> {
    let (godot, addon) = (Godot::find(workspace)?, Addon::build(workspace)?);
    println!("Godot {}", godot.version);
    demo::run(workspace, &godot, &addon, tally)?;
    editor::run(workspace, &godot, &addon, tally)?;
    docs::run(workspace, &godot, &addon, tally)?;
    suites::run(workspace, &godot, &addon, tally, &[])?;
    install::run(workspace, &godot, tally)
}
