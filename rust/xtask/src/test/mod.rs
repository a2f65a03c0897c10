//! `cargo xtask test`.

mod demo;
mod docs;
mod editor;
mod elsewhere;
mod install;
mod rust;
mod suites;

use anyhow::Result;
pub use elsewhere::run as elsewhere;
use suites::{CHECKED, QUICK, SHIPPED};

use crate::addon::Addon;
use crate::godot::Godot;
use crate::lint;
use crate::tally::Tally;
use crate::workspace::Workspace;

/// The checks that are no suites, and that need the library.
const OTHERS: [&str; 5] = ["lint/types", "demo/", "editor/", "docs/", "install/"];

pub fn run(workspace: &Workspace, filter: &str, is_quick: bool) -> Result<bool> {
    let mut tally = Tally::new(filter);
    (if is_quick { lint::check_shape } else { lint::check_text })(workspace, &mut tally);
    if let Err(error) = rust::run(workspace, &mut tally).and_then(|()| in_godot(workspace, is_quick, &mut tally)) {
        tally.fail("setting up", &format!("{error:#}"));
    }
    Ok(tally.finish())
}

/// The chaos test, for half an hour of game time on each physics engine.
pub fn soak(workspace: &Workspace) -> Result<bool> {
    let (mut tally, godot) = (Tally::new("/toughness/chaos"), Godot::find(workspace)?);
    suites::run(workspace, &godot, CHECKED, Addon::build_checked, &mut tally, &["--seeds=36", "--frames=3000"])?;
    Ok(tally.finish())
}

fn in_godot(workspace: &Workspace, is_quick: bool, tally: &mut Tally) -> Result<()> {
    let godot = Godot::find(workspace)?;
    println!("Godot {}", godot.version);
    if is_quick {
        return suites::run(workspace, &godot, QUICK, Addon::build_checked, tally, &["--seeds=2", "--frames=400"]);
    }
    if !OTHERS.iter().chain(&["lint/", "rust/"]).any(|other| tally.filter.starts_with(other)) {
        suites::run(workspace, &godot, CHECKED, Addon::build_checked, tally, &[])?;
        suites::run(workspace, &godot, SHIPPED, Addon::build, tally, &[])?;
    }
    if suites::is_named_by(&tally.filter) {
        return Ok(());
    }
    let addon = Addon::build(workspace)?;
    demo::run(workspace, &godot, &addon, tally)?;
    editor::run(workspace, &godot, &addon, tally)?;
    docs::run(workspace, &godot, &addon, tally)?;
    install::run(workspace, &godot, tally)
}
