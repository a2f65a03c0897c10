//! The extension's library on each platform, and the `.gdextension` that lists them.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::path::PathBuf;

use anyhow::Result;

use crate::process::{announce, run};
use crate::workspace::Workspace;

pub const MANIFEST: &str = "spawn_budget.gdextension";

pub struct Library {
    /// As the manifest names it, without its folder.
    pub name: String,
    pub file: PathBuf,
}

impl Library {
    /// As it is shipped.
    pub fn build(workspace: &Workspace) -> Result<Self> {
        Self::build_with(workspace, &[])
    }

    /// With the checks that only tests have, and quick to build again. It shares every dependency with the other.
    pub fn build_checked(workspace: &Workspace) -> Result<Self> {
        let mut options = vec!["--features=checked".to_owned()];
        for setting in ["opt-level=1", "incremental=true", "overflow-checks=true"] {
            options.push(format!("--config=profile.release.package.spawn_budget.{setting}"));
        }
        Self::build_with(workspace, &options)
    }

    /// Always in the release profile: each further profile would cost the long build of the bindings again.
    fn build_with(workspace: &Workspace, options: &[String]) -> Result<Self> {
        let file = workspace.target.join("release").join(format!("{DLL_PREFIX}spawn_budget{DLL_SUFFIX}"));
        announce(if file.exists() {
            "Building the library"
        } else {
            "Building the library (about 3 minutes, the first time)"
        });
        run(workspace.cargo("build --release --package spawn_budget").args(options))?;
        let platform = match (OS, ARCH) {
            ("macos", _) => OS.to_owned(),
            (_, "aarch64") => format!("{OS}.arm64"),
            _ => format!("{OS}.{ARCH}"),
        };
        Ok(Self { name: format!("{DLL_PREFIX}spawn_budget.{platform}{DLL_SUFFIX}"), file })
    }
}

/// The library that a line of the manifest names.
pub fn named_by(line: &str) -> Option<&str> {
    line.split_once("= \"bin/")?.1.strip_suffix('"')
}

/// The manifest without the libraries that are absent, so that Godot can tell when a platform has none.
pub fn manifest_listing(template: &str, is_present: impl Fn(&str) -> bool) -> String {
    template.lines().filter(|line| named_by(line).is_none_or(&is_present)).flat_map(|line| [line, "\n"]).collect()
}
