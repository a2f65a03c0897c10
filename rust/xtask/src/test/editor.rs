//! The headless editor, on an empty project into which the addon has just been installed.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::runner;
use crate::addon::Addon;
use crate::godot::Godot;
use crate::tally::Tally;
use crate::workspace::{Workspace, empty_folder};

const WITH_THE_DRIVER_ENABLED: &str = r#"config_version=5
[editor]
run/main_run_args="--headless"
[editor_plugins]
enabled=PackedStringArray("res://addons/driver/plugin.cfg")
"#;

pub fn run(workspace: &Workspace, godot: &Godot, addon: &Addon, tally: &mut Tally) -> Result<()> {
    if !tally.wants("editor/") {
        return Ok(());
    }
    let project = workspace.scratch("editor")?;
    fs::write(project.join("project.godot"), "config_version=5\n")?;
    godot.prepare(workspace, &project, addon)?;
    runner::run("editor", with_driver(workspace, godot, &project, "editor_test.gd")?, runner::TIME_LIMIT, tally)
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
