//! Building the Windows library on Linux.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::library::Library;
use crate::process::{announce, output_of, run};
use crate::tools::{install_from_debian, unpack_from_conda_forge};
use crate::workspace::Workspace;

pub const NAME: &str = "spawn_budget.windows.x86_64.dll";
const TARGET: &str = "x86_64-pc-windows-gnu";
const LINKER: &str = "x86_64-w64-mingw32-gcc";
const STD_SOURCE: &str = "lib/rustlib/src/rust/library";

pub struct Toolchain {
    /// Where the target's standard library is not installed, it is built from this.
    std_source: Option<PathBuf>,
}

impl Toolchain {
    pub fn find(workspace: &Workspace) -> Result<Self> {
        let has_linker = || which::which(LINKER).ok().map(drop);
        has_linker().or_else(|| install_from_debian("gcc-mingw-w64-x86-64")).context(
            "the Windows library needs MinGW. Install it (on Debian: sudo apt-get install gcc-mingw-w64-x86-64)",
        )?;
        let rustc = |argument: &str| output_of(Command::new("rustc").current_dir(&workspace.root).arg(argument));
        let sysroot = PathBuf::from(rustc("--print=sysroot")?.trim());
        if sysroot.join("lib/rustlib").join(TARGET).exists() {
            return Ok(Self { std_source: None });
        }
        let version = rustc("--version")?.split(' ').nth(1).unwrap_or_default().to_owned();
        let folder = workspace.target.join(format!("rust-src-{version}"));
        let source = Some(sysroot.join(STD_SOURCE))
            .filter(|source| source.exists())
            .or_else(|| unpack_from_conda_forge(&format!("rust-src={version}"), &folder, STD_SOURCE))
            .with_context(|| {
                format!("the Windows library needs Rust's target for it. Run: rustup target add {TARGET}")
            })?;
        Ok(Self { std_source: Some(source) })
    }

    pub fn build(&self, workspace: &Workspace) -> Result<Library> {
        // A folder of its own: build scripts watch RUSTC_BOOTSTRAP, and would run again for the other library.
        let folder = workspace.target.join("cross");
        announce("Building the Windows library (about 5 minutes, the first time)");
        let mut cargo = workspace.cargo(&format!("build --release --package spawn_budget --target {TARGET}"));
        if let Some(source) = &self.std_source {
            cargo.arg("-Zbuild-std").env("RUSTC_BOOTSTRAP", "1").env("__CARGO_TESTS_ONLY_SRC_ROOT", source);
        }
        run(cargo.arg("--target-dir").arg(&folder))?;
        Ok(Library { name: NAME.into(), file: folder.join(TARGET).join("release/spawn_budget.dll") })
    }
}
