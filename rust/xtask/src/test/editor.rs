//! The headless editor, on an empty project into which the addon has just been installed.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::runner;
use crate::addon::{Addon, read_folder};
use crate::export::Export;
use crate::godot::{Godot, run_cleanly};
use crate::tally::Tally;
use crate::workspace::{Workspace, empty_folder};

const WITH_THE_DRIVER_ENABLED: &str = r#"config_version=5
[editor]
run/main_run_args="--headless"
[editor_plugins]
enabled=PackedStringArray("res://addons/driver/plugin.cfg")
"#;

pub fn run(workspace: &Workspace, godot: &Godot, addon: &Addon, tally: &mut Tally) -> Result<()> {
    tally.check("editor/selected-scenes", || export_selected_scenes(workspace, godot, addon));
    if !tally.wants("editor/") {
        return Ok(());
    }
    let project = workspace.scratch("editor")?;
    fs::write(project.join("project.godot"), "config_version=5\n")?;
    godot.prepare(workspace, &project, addon)?;
    runner::run("editor", with_driver(workspace, godot, &project, "editor_test.gd")?, runner::TIME_LIMIT, tally)
}

/// The export must hold what the one selected level streams, and know how large that is by now.
fn export_selected_scenes(workspace: &Workspace, godot: &Godot, addon: &Addon) -> Result<()> {
    let project = workspace.scratch("selected-scenes")?;
    for (name, bytes) in read_folder(&workspace.tests().join("editor/selected_scenes"))? {
        fs::write(project.join(name), bytes)?;
    }
    godot.prepare(workspace, &project, addon)?;
    let folder = workspace.scratch("selected-scenes-export")?;
    let mut command = Export::selected(godot, &project, &folder, "res://level.tscn")?.command("")?;
    command.arg("--headless");
    let transcript = run_cleanly(command, 60)?;
    let is_whole = transcript.lines.iter().any(|line| line == "live: 2, wall: true, unused: false");
    ensure!(is_whole, "the export is not as the level says:\n{}", transcript.tail());
    Ok(())
}

/// Opens the editor with a script of `tests/editor` as a plugin, which does what a person would.
pub fn with_driver(workspace: &Workspace, godot: &Godot, project: &Path, script: &str) -> Result<Command> {
    let plugin = empty_folder(project.join("addons/driver"))?;
    for file in ["driver.gd", script] {
        fs::copy(workspace.tests().join("editor").join(file), plugin.join(file))?;
    }
    let description =
        format!("[plugin]\nname=\"Driver\"\ndescription=\"\"\nauthor=\"\"\nversion=\"\"\nscript=\"{script}\"\n");
    fs::write(plugin.join("plugin.cfg"), description)?;
    fs::write(project.join("project.godot"), WITH_THE_DRIVER_ENABLED)?;
    let mut command = godot.headless(project);
    command.arg("--editor");
    Ok(command)
}
