//! `cargo xtask package`: the zip that users install.

pub mod cross;
mod inspection;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use self::cross::{Platform, Toolchain};
use crate::addon::{self, Addon, read_folder};
use crate::library::Library;
use crate::workspace::{Workspace, read};

/// Beside `addons` in the zip. It has to be there: the Asset Library strips a sole top-level folder.
pub const EXAMPLES: &str = "spawn_budget_examples";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn run(workspace: &Workspace, more: &[Platform], built_elsewhere: &[PathBuf]) -> Result<bool> {
    ensure!(cfg!(all(target_os = "linux", target_arch = "x86_64")), "the zip is built on Linux x86_64");
    let mut libraries = Vec::new();
    for file in built_elsewhere {
        ensure!(file.is_file(), "{} is no file", file.display());
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        libraries.push(Library { name, file: file.clone() });
    }
    for platform in [Platform::Windows].iter().chain(more) {
        if libraries.iter().all(|library| library.name != platform.library_name()) {
            libraries.push(Toolchain::find(workspace, *platform)?.build(workspace)?);
        }
    }
    libraries.insert(0, Library::build(workspace)?);
    for library in &libraries {
        println!("{}: {}", library.name, inspect(library)?);
    }
    let zip = write(workspace, &libraries, &workspace.root.join("dist"))?;
    println!("Wrote {} ({:.1} MB)", zip.display(), zip.metadata()?.len() as f64 / 1e6);
    Ok(true)
}

/// `cargo xtask build`.
pub fn build_one(workspace: &Workspace, platform: Platform) -> Result<bool> {
    let library = Toolchain::find(workspace, platform)?.build(workspace)?;
    let folder = workspace.root.join("dist");
    let needs = inspect(&library)?;
    fs::create_dir_all(&folder)?;
    fs::copy(&library.file, folder.join(&library.name))?;
    println!("Wrote dist/{}, which {needs}", library.name);
    Ok(true)
}

/// What the library needs of a player's machine. Fails if that is more than the manual promises.
pub fn inspect(library: &Library) -> Result<String> {
    inspection::inspect(&read(&library.file)?).with_context(|| format!("{} cannot be shipped", library.name))
}

/// The same files always give the same bytes: they are in a fixed order, and carry no time.
pub fn write(workspace: &Workspace, libraries: &[Library], folder: &Path) -> Result<PathBuf> {
    let addon = Addon::with(workspace, libraries)?.files(|_| false);
    let states_the_version = String::from_utf8_lossy(&addon["plugin.cfg"]).contains(&format!("version=\"{VERSION}\""));
    ensure!(states_the_version, "plugin.cfg does not have Cargo.toml's version, {VERSION}");
    let examples = read_folder(&workspace.demo().join(EXAMPLES))?;

    fs::create_dir_all(folder)?;
    let path = folder.join(format!("spawn_budget-{VERSION}.zip"));
    let mut zip = ZipWriter::new(File::create(&path)?);
    for (top, files) in [(addon::FOLDER, addon), (EXAMPLES, examples)] {
        for (name, contents) in files {
            zip.start_file(format!("{top}/{name}"), SimpleFileOptions::DEFAULT.unix_permissions(0o644))?;
            zip.write_all(&contents)?;
        }
    }
    zip.finish()?;
    Ok(path)
}
