//! Fetching the programs that some tasks need, where this machine has a way to.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{announce, run};

/// Works for root on Debian, as in a fresh container. Anyone else is told what to install.
pub fn install_from_debian(package: &str) -> Option<()> {
    let apt = which::which("apt-get").ok()?;
    announce(&format!("Installing {package}"));
    run(Command::new(&apt).args(["-qq", "update"])).ok()?;
    run(Command::new(&apt).args(["-qq", "-y", "install", "--no-install-recommends", package])).ok()
}

/// Unpacks a conda-forge package into `folder`, once, if micromamba is installed. Returns the path of `wanted` in it.
pub fn unpack_from_conda_forge(package: &str, folder: &Path, wanted: &str) -> Option<PathBuf> {
    let path = folder.join(wanted);
    if !path.exists() {
        let mut create = Command::new(which::which("micromamba").ok()?);
        announce(&format!("Fetching {package}"));
        create.args(["create", "--quiet", "--yes", "--no-deps", "--channel", "conda-forge", package, "--prefix"]);
        run(create.arg(folder)).ok()?;
    }
    path.exists().then_some(path)
}
