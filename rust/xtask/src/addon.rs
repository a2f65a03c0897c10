//! The addon's folder as a user gets it, and putting it into a project.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::library::{self, Library, MANIFEST};
use crate::notices;
use crate::workspace::{Workspace, files_below, read, write_if_changed};

pub const FOLDER: &str = "addons/spawn_budget";
const PLUGIN: &str = "plugin.cfg";

/// Contents by path, with forward slashes.
pub type Files = BTreeMap<String, Vec<u8>>;

pub struct Addon {
    files: Files,
}

impl Addon {
    /// With this machine's library alone.
    pub fn build(workspace: &Workspace) -> Result<Self> {
        Self::with(workspace, &[Library::build(workspace)?])
    }

    pub fn build_checked(workspace: &Workspace) -> Result<Self> {
        Self::with(workspace, &[Library::build_checked(workspace)?])
    }

    pub fn with(workspace: &Workspace, libraries: &[Library]) -> Result<Self> {
        let mut files = read_folder(&workspace.root.join(FOLDER))?;
        files.insert("LICENSE".into(), read(&workspace.root.join("LICENSE"))?);
        files.insert("THIRD_PARTY_NOTICES.txt".into(), notices::write(workspace)?.into());
        let template = String::from_utf8_lossy(&files[MANIFEST]).into_owned();
        for Library { name, file } in libraries {
            let known: Vec<_> = template.lines().filter_map(library::named_by).collect();
            ensure!(known.contains(&name.as_str()), "{name} is no library's name. Use one of: {}", known.join(", "));
            files.insert(format!("bin/{name}"), read(file)?);
        }
        Ok(Self { files })
    }

    /// `others` tells of the libraries that will lie beside its own.
    pub fn files(&self, others: impl Fn(&str) -> bool) -> Files {
        let is_present = |name: &str| self.files.contains_key(&format!("bin/{name}")) || others(name);
        let manifest = library::manifest_listing(&String::from_utf8_lossy(&self.files[MANIFEST]), is_present);
        let mut files = self.files.clone();
        files.insert(MANIFEST.into(), manifest.into());
        files
    }

    /// Replaces an earlier copy, and returns the addon's folder in the project.
    pub fn install(&self, workspace: &Workspace, project: &Path) -> Result<PathBuf> {
        let destination = project.join(FOLDER);
        let is_linked = destination.canonicalize().ok() == workspace.root.join(FOLDER).canonicalize().ok();
        ensure!(!is_linked, "that project already links to this addon");
        fs::create_dir_all(&destination)?;

        // A team installs once on each of its platforms. A library of another version would not fit these scripts.
        let is_same_version = fs::read(destination.join(PLUGIN)).is_ok_and(|plugin| plugin == self.files[PLUGIN]);
        let files = self.files(|name| is_same_version && destination.join("bin").join(name).exists());
        for old in files_below(&destination)? {
            let name = name_below(&destination, &old)?;
            let is_library = name.starts_with("bin/");
            if !(files.contains_key(&name) || (is_library && is_same_version)) {
                fs::remove_file(&old)?;
                if is_library {
                    println!("Removed {name}, which was of another version. Install on that platform again.");
                }
            }
        }
        for (name, contents) in &files {
            write_if_changed(&destination.join(name), contents)?;
        }
        register_extension(project)?;
        Ok(destination)
    }
}

pub fn read_folder(folder: &Path) -> Result<Files> {
    files_below(folder)?.iter().map(|file| Ok((name_below(folder, file)?, read(file)?))).collect()
}

fn name_below(folder: &Path, file: &Path) -> Result<String> {
    Ok(file.strip_prefix(folder)?.to_string_lossy().replace('\\', "/"))
}

pub fn require_project(folder: &Path) -> Result<()> {
    ensure!(
        folder.join("project.godot").is_file(),
        "{} holds no project.godot. Name the folder of a Godot project.",
        folder.display()
    );
    Ok(())
}

/// Without this list, a project that has never been opened does not load the extension, and its first import aborts.
fn register_extension(project: &Path) -> Result<()> {
    let path = project.join(".godot/extension_list.cfg");
    let extension = format!("res://{FOLDER}/{MANIFEST}");
    let listed = fs::read_to_string(&path).unwrap_or_default();
    if !listed.lines().any(|line| line == extension) {
        fs::create_dir_all(project.join(".godot"))?;
        fs::write(path, listed.lines().chain([&extension, ""]).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(())
}
