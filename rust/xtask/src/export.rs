//! Release exports for this machine.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::godot::{Godot, run_cleanly};
use crate::process::announce;

pub struct Export {
    program: PathBuf,
}

impl Export {
    /// The project must have been prepared.
    pub fn release(godot: &Godot, project: &Path, folder: &Path) -> Result<Self> {
        Self::of(godot, project, folder, &all_files_but(""))
    }

    /// With only this scene and its dependencies.
    pub fn selected(godot: &Godot, project: &Path, folder: &Path, scene: &str) -> Result<Self> {
        let filters = format!(
            "export_filter=\"scenes\"\nexport_files=PackedStringArray(\"{scene}\")\n\
             include_filter=\"\"\nexclude_filter=\"\""
        );
        Self::of(godot, project, folder, &filters)
    }

    fn of(godot: &Godot, project: &Path, folder: &Path, filters: &str) -> Result<Self> {
        announce(&format!("Exporting {}", project.file_name().unwrap_or_default().display()));
        let (platform, file, inside) = match OS {
            "windows" => ("Windows Desktop", "game.exe", None),
            "macos" => ("macOS", "game.app", Some("Contents/MacOS")),
            _ => ("Linux", "game", None),
        };
        let architecture = match (OS, ARCH) {
            ("macos", _) => "universal",
            (_, "aarch64") => "arm64",
            _ => ARCH,
        };
        // Debian's template, where `tools/get-godot` left one. Otherwise Godot looks for the official ones.
        let template = godot.editor.parent().and_then(|bin| bin.join("../templates/linux_release").canonicalize().ok());
        let options = format!(
            "custom_template/release=\"{}\"\nbinary_format/architecture=\"{architecture}\"",
            template.unwrap_or_default().display()
        );
        let _preset = Preset::with_filters(project, platform, &options, filters)?;
        let mut command = godot.headless(project);
        command.args(["--export-release", "release"]).arg(folder.join(file));
        run_cleanly(command, 300)
            .context("exporting needs Godot's export templates (Editor > Manage Export Templates)")?;

        let program = match inside {
            Some(inside) => {
                fs::read_dir(folder.join(file).join(inside))?.next().context("the export holds no program")??.path()
            }
            None => folder.join(file),
        };
        Ok(Self { program })
    }

    /// `features` are the feature tags that select settings in `project.godot`, separated by commas.
    pub fn command(&self, features: &str) -> Result<Command> {
        fs::write(self.program.with_file_name("override.cfg"), format!("_custom_features=\"{features}\"\n"))?;
        let mut command = Command::new(&self.program);
        command.env("GODOT_SILENCE_ROOT_WARNING", "1");
        Ok(command)
    }
}

/// A preset called "release". The project's own, if it has any, are put back when this goes.
pub struct Preset {
    file: PathBuf,
    own: Option<Vec<u8>>,
}

impl Preset {
    /// `left_out` is a filter of files, as in the export dialog.
    pub fn write(project: &Path, platform: &str, options: &str, left_out: &str) -> Result<Self> {
        Self::with_filters(project, platform, options, &all_files_but(left_out))
    }

    fn with_filters(project: &Path, platform: &str, options: &str, filters: &str) -> Result<Self> {
        let file = project.join("export_presets.cfg");
        let own = fs::read(&file).ok();
        fs::write(&file, preset(platform, options, filters))?;
        Ok(Self { file, own })
    }
}

impl Drop for Preset {
    fn drop(&mut self) {
        let restored = match &self.own {
            Some(own) => fs::write(&self.file, own),
            None => fs::remove_file(&self.file),
        };
        if let Err(error) = restored {
            eprintln!("warning: {} was not put back: {error}", self.file.display());
        }
    }
}

fn all_files_but(left_out: &str) -> String {
    format!("export_filter=\"all_resources\"\ninclude_filter=\"*.json,*.txt\"\nexclude_filter=\"{left_out}\"")
}

fn preset(platform: &str, options: &str, filters: &str) -> String {
    format!(
        r#"[preset.0]
name="release"
platform="{platform}"
runnable=true
{filters}
export_path=""
script_export_mode=2

[preset.0.options]
{options}
application/bundle_identifier="org.example.spawnbudget"
application/modify_resources=false
"#
    )
}
