//! The headless editor, on an empty project into which the addon has just been installed.

use std::fs;

use anyhow::Result;

use super::suites::run_runner;
use crate::addon::Addon;
use crate::godot::Godot;
use crate::tally::Tally;
use crate::workspace::{Workspace, empty_folder};

const PLUGIN: &str = r#"[plugin]
name="Tests"
description=""
author=""
version=""
script="test.gd"
"#;
const WITH_THE_TESTS_ENABLED: &str = r#"config_version=5
[editor]
run/main_run_args="--headless"
[editor_plugins]
enabled=PackedStringArray("res://addons/test/plugin.cfg")
"#;

pub fn run(workspace: &Workspace, godot: &Godot, addon: &Addon, tally: &mut Tally) -> Result<()> {
    if !tally.wants("editor/") {
        return Ok(());
    }
    let project = workspace.scratch("editor")?;
    fs::write(project.join("project.godot"), "config_version=5\n")?;
    godot.prepare(&project, addon)?;
    let plugin = empty_folder(project.join("addons/test"))?;
    fs::copy(workspace.tests().join("editor/editor_test.gd"), plugin.join("test.gd"))?;
    fs::write(plugin.join("plugin.cfg"), PLUGIN)?;
    fs::write(project.join("project.godot"), WITH_THE_TESTS_ENABLED)?;
    let mut command = godot.headless(&project);
    command.arg("--editor");
    run_runner("editor", command, tally)
}
