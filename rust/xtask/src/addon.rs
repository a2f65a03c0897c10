//! Building the addon and putting it into a project.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::process::{announce, run};
use crate::workspace::{Workspace, files_below};

pub const FOLDER: &str = "addons/spawn_budget";
const EXTENSION: &str = "res://addons/spawn_budget/spawn_budget.gdextension";

pub struct Addon {
    folder: PathBuf,
    licence: PathBuf,
}

impl Addon {
    /// Always the optimised library: one profile serves every task, so the `godot` crate is built once.
    pub fn build(workspace: &Workspace) -> Result<Self> {
        let built = workspace.target.join("release").join(format!("{DLL_PREFIX}spawn_budget{DLL_SUFFIX}"));
        announce(if built.exists() {
            "Building the library"
        } else {
            "Building the library (about 3 minutes, the first time)"
        });
        run(&mut workspace.cargo("build --release --package spawn_budget"))?;
        let folder = workspace.root.join(FOLDER);
        copy_if_changed(&built, &folder.join("bin").join(library_name()))?;
        Ok(Self { folder, licence: workspace.root.join("LICENSE") })
    }

    /// Replaces an earlier copy, and returns the addon's folder in the project.
    pub fn install(&self, project: &Path) -> Result<PathBuf> {
        let destination = project.join(FOLDER);
        ensure!(
            destination.canonicalize().ok() != self.folder.canonicalize().ok(),
            "that project already links to this addon"
        );
        let mut installed = vec![destination.join("LICENSE")];
        copy_if_changed(&self.licence, &installed[0])?;
        for file in files_below(&self.folder)? {
            installed.push(destination.join(file.strip_prefix(&self.folder)?));
            copy_if_changed(&file, &installed[installed.len() - 1])?;
        }
        // Godot's own side files stay with their originals, and so do the libraries of other platforms.
        let is_side_file = |file: &Path| {
            file.extension().is_some_and(|it| it == "import" || it == "uid")
                && installed.contains(&file.with_extension(""))
        };
        for file in files_below(&destination)? {
            if !(installed.contains(&file) || is_side_file(&file) || file.starts_with(destination.join("bin"))) {
                fs::remove_file(&file)?;
            }
        }
        register_extension(project)?;
        Ok(destination)
    }
}

pub fn require_project(folder: &Path) -> Result<()> {
    ensure!(
        folder.join("project.godot").is_file(),
        "{} holds no project.godot. Name the folder of a Godot project.",
        folder.display()
    );
    Ok(())
}

/// As `spawn_budget.gdextension` names it.
fn library_name() -> String {
    let platform = match (OS, ARCH) {
        ("macos", _) => OS.to_owned(),
        (_, "aarch64") => format!("{OS}.arm64"),
        _ => format!("{OS}.{ARCH}"),
    };
    format!("{DLL_PREFIX}spawn_budget.{platform}{DLL_SUFFIX}")
}

/// Removes the old file first: writing into a library that an open editor has loaded would crash it.
fn copy_if_changed(from: &Path, to: &Path) -> Result<()> {
    let contents = fs::read(from).with_context(|| format!("reading {}", from.display()))?;
    if fs::read(to).is_ok_and(|present| present == contents) {
        return Ok(());
    }
    to.parent().map(fs::create_dir_all).transpose()?;
    if to.exists() {
        fs::remove_file(to)
            .with_context(|| format!("replacing {}. If Godot has the project open, close it", to.display()))?;
    }
    fs::copy(from, to).with_context(|| format!("writing {}", to.display()))?;
    Ok(())
}

/// Without this list, a project that has never been opened does not load the extension, and its first import aborts.
fn register_extension(project: &Path) -> Result<()> {
    let path = project.join(".godot/extension_list.cfg");
    let listed = fs::read_to_string(&path).unwrap_or_default();
    if !listed.lines().any(|line| line == EXTENSION) {
        fs::create_dir_all(project.join(".godot"))?;
        fs::write(path, listed.lines().chain([EXTENSION, ""]).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(())
}
