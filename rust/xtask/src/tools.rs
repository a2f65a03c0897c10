//! Fetching the programs that some tasks need, where this machine has a way to.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::{announce, run};
use crate::workspace::Workspace;

const EMSCRIPTEN: &str = "4.0.9";

/// Finds a program. For root on Debian, as in a fresh container, it installs one that is missing.
pub fn from_debian(program: &str, packages: &str) -> Result<PathBuf> {
    let missing = || format!("{program} is missing. Install it (on Debian: sudo apt-get install {packages})");
    if which::which(program).is_err() {
        install_with_apt(packages).with_context(missing)?;
    }
    which::which(program).with_context(missing)
}

fn install_with_apt(packages: &str) -> Result<()> {
    let apt = which::which("apt-get")?;
    announce(&format!("Installing {packages}"));
    run(Command::new(&apt).args(["-qq", "update"]))?;
    run(Command::new(&apt).args(["-qq", "-y", "install", "--no-install-recommends"]).args(packages.split(' ')))
}

/// Unpacks a conda-forge package into `folder`, once, if micromamba is installed. Returns the path of `wanted` in it.
pub fn unpack_from_conda_forge(package: &str, folder: &Path, wanted: &str) -> Option<PathBuf> {
    let path = folder.join(wanted);
    if !path.exists() {
        let mut create = Command::new(which::which("micromamba").ok()?);
        announce(&format!("Fetching {package}"));
        create.args(["create", "--quiet", "--yes", "--channel", "conda-forge"]).args(package.split(' '));
        run(create.arg("--prefix").arg(folder)).ok()?;
    }
    path.exists().then_some(path)
}

/// The path of `emcc`. Debian's is too old for Godot.
pub fn emscripten(workspace: &Workspace) -> Result<PathBuf> {
    if let Ok(installed) = which::which("emcc") {
        return Ok(installed);
    }
    let folder = workspace.target.join(format!("emscripten-{EMSCRIPTEN}"));
    unpack_from_conda_forge(&format!("emscripten={EMSCRIPTEN}"), &folder, "bin/emcc")
        .with_context(|| format!("the web needs Emscripten. Install {EMSCRIPTEN}, and put emcc on the PATH"))
}

/// The PATH, with the folder of a program first, so that it finds its helpers.
pub fn path_with(program: &Path) -> Result<OsString> {
    let rest = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths(program.parent().map(Path::to_owned).into_iter().chain(env::split_paths(&rest)))?)
}
