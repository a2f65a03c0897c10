//! gdformat and gdlint, installed on first use in a folder of their own.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::{announce, run};
use crate::tools::from_debian;
use crate::workspace::Workspace;

/// Pinned, because each release formats a little differently.
const VERSION: &str = "4.5.0";
const NEEDS_PYTHON: &str = "gdformat and gdlint need Python 3 with pip";

pub struct Gdtoolkit {
    python: PathBuf,
    packages: PathBuf,
}

impl Gdtoolkit {
    pub fn install(workspace: &Workspace) -> Result<Self> {
        let mut python = python_with_pip();
        if python.is_none() {
            from_debian("pip3", "python3-pip").context(NEEDS_PYTHON)?;
            python = python_with_pip();
        }
        let python = python.context(NEEDS_PYTHON)?;
        let packages = workspace.target.join(format!("gdtoolkit-{VERSION}"));
        let complete = packages.join("installed");
        if !complete.exists() {
            announce("Installing gdtoolkit");
            let mut pip = Command::new(&python);
            pip.args(["-m", "pip", "install", "--quiet", "--upgrade", "--target"])
                .arg(&packages)
                .env("PIP_ROOT_USER_ACTION", "ignore");
            run(pip.arg(format!("gdtoolkit=={VERSION}")))?;
            std::fs::write(complete, "")?;
        }
        Ok(Self { python, packages })
    }

    /// `tool` is "formatter" or "linter".
    pub fn command(&self, tool: &str, folder: &Path) -> Command {
        let mut command = Command::new(&self.python);
        command.arg("-m").arg(format!("gdtoolkit.{tool}")).env("PYTHONPATH", &self.packages).current_dir(folder);
        command
    }
}

fn python_with_pip() -> Option<PathBuf> {
    let has_pip = |python: &PathBuf| {
        Command::new(python).args(["-m", "pip", "--version"]).output().is_ok_and(|it| it.status.success())
    };
    ["python3", "python", "py"].into_iter().filter_map(|name| which::which(name).ok()).find(has_pip)
}
