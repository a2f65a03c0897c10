//! Installing as a user would, outside the checkout: from the zip and from a clone, and then once more on top.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::docs::{as_functions, snippets};
use super::editor::with_driver;
use crate::addon::{self, Files, read_folder};
use crate::export::{Export, Preset};
use crate::godot::{Godot, run_cleanly};
use crate::library::{self, Library, MANIFEST};
use crate::package::cross::{Platform, Toolchain};
use crate::package::{self, EXAMPLES};
use crate::process::{self, capture};
use crate::tally::Tally;
use crate::workspace::Workspace;

const WINDOWS: &str = "install/windows-library";
const FROM_THE_ZIP: &str = "install/zip";
const FROM_A_CLONE: &str = "install/clone";

pub fn run(workspace: &Workspace, godot: &Godot, tally: &mut Tally) -> Result<()> {
    if ![WINDOWS, FROM_THE_ZIP, FROM_A_CLONE].iter().any(|name| tally.wants(name)) {
        return Ok(());
    }
    let mut libraries = vec![Library::build(workspace)?];
    match Toolchain::find(workspace, Platform::Windows) {
        Err(missing) => tally.skip(WINDOWS, &missing.to_string()),
        Ok(toolchain) => tally.check(WINDOWS, || {
            libraries.push(toolchain.build(workspace)?);
            package::inspect(&libraries[1])
        }),
    }
    let zip = package::write(workspace, &libraries, &workspace.scratch("package")?)?;
    tally.check(FROM_THE_ZIP, || from_the_zip(&Game::new(workspace, godot)?, &zip));
    if workspace.root.join(".git").exists() {
        tally.check(FROM_A_CLONE, || from_a_clone(&Game::new(workspace, godot)?));
    } else {
        tally.skip(FROM_A_CLONE, "this is no git checkout");
    }
    Ok(())
}

fn from_the_zip(game: &Game, zip: &Path) -> Result<()> {
    let unzip = || Ok::<_, anyhow::Error>(zip::ZipArchive::new(File::open(zip)?)?.extract(game.project())?);
    unzip()?;
    check_contents(&game.addon()?)?;
    game.follow_the_quick_start()?;
    game.export_and_play()?;
    game.export_to_another_platform()?;
    game.open_where_no_library_fits()?;
    let files = read_folder(&game.project().join(EXAMPLES))?;
    let examples: Vec<_> = files.keys().filter(|name| name.ends_with(".tscn")).collect();
    ensure!(!examples.is_empty(), "the zip holds no example");
    for example in examples {
        let mut command = game.godot.headless(&game.project());
        command.args(["--fixed-fps", "60", "--quit-after", "120"]).arg(format!("res://{EXAMPLES}/{example}"));
        run_cleanly(command, 120)?;
    }

    for folder in [addon::FOLDER, EXAMPLES] {
        fs::remove_dir_all(game.project().join(folder))?;
    }
    unzip()?;
    // Nothing may depend on the examples.
    fs::remove_dir_all(game.project().join(EXAMPLES))?;
    game.export_and_play()
}

fn from_a_clone(game: &Game) -> Result<()> {
    let clone = game.folder.path().join("clone");
    let url = format!("file://{}", game.workspace.root.display());
    process::run(Command::new("git").args(["clone", "--quiet", &url]).arg(&clone))?;
    // Apart from ours: cargo would take the clone's build for this checkout's.
    let target = game.workspace.target.join("clone");
    for profile in ["debug", "release"] {
        copy_dependencies(&game.workspace.target.join(profile), &target.join(profile))?;
    }
    let install = || {
        let mut cargo = game.workspace.cargo("xtask install");
        cargo.current_dir(&clone).env("CARGO_TARGET_DIR", &target);
        process::run(cargo.arg(game.project()))
    };
    install()?;
    let installed = game.addon()?;
    check_contents(&installed)?;
    game.follow_the_quick_start()?;
    game.export_and_play()?;

    let left_by_an_older_version = [
        ("plugin.cfg", "[plugin]\nversion=\"0.0.1\"\n"),
        ("editor/plugin.gd", "extends Nothing\n"),
        ("editor/retired.gd", "extends Nothing\n"),
        ("bin/libspawn_budget.linux.arm64.so", ""),
    ];
    for (name, text) in left_by_an_older_version {
        fs::write(game.project().join(addon::FOLDER).join(name), text)?;
    }
    install()?;
    ensure!(game.addon()? == installed, "a second install left something other than a first one does");
    game.export_and_play()
}

/// Spares the clone the long build of the bindings. Cargo goes by the files' times, so those are kept.
fn copy_dependencies(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let name = entry.file_name();
        if ["spawn_budget", "xtask", "incremental"].iter().any(|ours| name.to_string_lossy().contains(ours)) {
            continue;
        }
        let metadata = entry.metadata()?;
        let copy = to.join(&name);
        if metadata.is_dir() {
            copy_dependencies(&entry.path(), &copy)?;
        } else if !copy.exists() {
            fs::copy(entry.path(), &copy)?;
            File::options().write(true).open(copy)?.set_modified(metadata.modified()?)?;
        }
    }
    Ok(())
}

fn check_contents(addon: &Files) -> Result<()> {
    let scripts = addon.keys().filter(|name| name.ends_with(".gd") || *name == MANIFEST);
    let others = ["LICENSE", "README.md", "THIRD_PARTY_NOTICES.txt", "icons/SpawnSource.svg"].map(String::from);
    for name in scripts.map(|name| format!("{name}.uid")).chain(others) {
        ensure!(addon.contains_key(&name), "{name} is missing");
    }
    let manifest = String::from_utf8_lossy(&addon[MANIFEST]);
    let mut listed: Vec<_> = manifest.lines().filter_map(library::named_by).collect();
    listed.sort_unstable();
    let held: Vec<_> = addon.keys().filter_map(|name| name.strip_prefix("bin/")).collect();
    ensure!(listed == held, "the manifest lists {listed:?}, and bin holds {held:?}");
    Ok(())
}

/// A user's project, empty at first and never opened.
struct Game<'a> {
    workspace: &'a Workspace,
    godot: &'a Godot,
    folder: TempDir,
}

impl<'a> Game<'a> {
    fn new(workspace: &'a Workspace, godot: &'a Godot) -> Result<Self> {
        let game = Self { workspace, godot, folder: TempDir::new()? };
        fs::create_dir(game.project())?;
        fs::write(game.project().join("project.godot"), "config_version=5\n")?;
        Ok(game)
    }

    fn project(&self) -> PathBuf {
        self.folder.path().join("my game")
    }

    fn addon(&self) -> Result<Files> {
        read_folder(&self.project().join(addon::FOLDER))
    }

    /// In the editor, which is handed the README's own steps and code.
    fn follow_the_quick_start(&self) -> Result<()> {
        let readme = fs::read_to_string(self.workspace.root.join("README.md"))?;
        let quick_start =
            readme.split("\n## ").find(|section| section.starts_with("Quick start")).context("no quick start")?;
        let code = snippets(quick_start, "gdscript").next().context("the quick start has no code")?;
        let mut command = with_driver(self.workspace, self.godot, &self.project(), "quick_start.gd")?;
        command.env("QUICK_START", quick_start).env("QUICK_START_CODE", as_functions(code, "_as_in_the_readme"));
        let transcript = run_cleanly(command, 90)?;
        ensure!(
            transcript.lines.iter().any(|line| line == "DONE"),
            "the editor did not finish:\n{}",
            transcript.tail()
        );
        Ok(fs::remove_dir_all(self.project().join("addons/driver"))?)
    }

    fn export_and_play(&self) -> Result<()> {
        let folder = TempDir::new()?;
        let mut command = Export::release(self.godot, &self.project(), folder.path())?.command("")?;
        command.args(["--headless", "--fixed-fps", "60", "--quit-after", "300"]);
        let transcript = run_cleanly(command, 120)?;
        for life in ["new on the ground", "reused on the ground"] {
            ensure!(transcript.lines.iter().any(|line| line == life), "no enemy was {life}:\n{}", transcript.tail());
        }
        Ok(())
    }

    /// With the tags turned round, this Godot is to the addon what a double-precision one is.
    fn open_where_no_library_fits(&self) -> Result<()> {
        let path = self.project().join(addon::FOLDER).join(MANIFEST);
        let manifest = fs::read_to_string(&path)?;
        fs::write(&path, manifest.replace(".single", ".other"))?;
        let mut command = self.godot.headless(&self.project());
        command.args(["--editor", "--quit-after", "5"]).env("GODOT_EDITOR_CUSTOM_FEATURES", "double");
        let transcript = capture(command, Duration::from_secs(120), |_| {})?;
        let is_told = transcript.lines.iter().any(|line| line.contains("does not work in a double-precision"));
        ensure!(is_told, "the editor did not say why the addon is off:\n{}", transcript.tail());
        Ok(fs::write(path, manifest)?)
    }

    fn export_to_another_platform(&self) -> Result<()> {
        let _preset = Preset::write(&self.project(), "Linux", "binary_format/architecture=\"rv64\"", "")?;
        let mut command = self.godot.headless(&self.project());
        command.args(["--export-pack", "release"]).arg(self.folder.path().join("game.pck"));
        let transcript = capture(command, Duration::from_secs(120), |_| {})?;
        let is_told =
            transcript.lines.iter().any(|line| line.contains("SpawnBudget: There is no library for Linux on rv64"));
        ensure!(is_told, "the export did not say that the platform has no library:\n{}", transcript.tail());
        Ok(())
    }
}
