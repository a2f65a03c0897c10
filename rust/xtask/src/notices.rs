//! The notices that the crates inside the library ask for.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::process::output_of;
use crate::workspace::Workspace;

const PREAMBLE: &str = "\
SpawnBudget's libraries hold the software below, unmodified. Ship this file, or what it says, with your game.

They also hold parts of Rust's standard library (MIT, https://github.com/rust-lang/rust) and, on Windows, may hold parts
of the mingw-w64 runtime (https://www.mingw-w64.org, whose COPYING files give its terms).
";
/// Its crates carry no copy, and it asks only that a reader be told where to get the terms and the source.
const MPL: &str = "MPL-2.0";
const WHERE_TO_GET_THE_MPL: &str =
    "The terms are at https://mozilla.org/MPL/2.0/, and the source is at the address above.";

pub fn write(workspace: &Workspace) -> Result<String> {
    let tree = "tree --package spawn_budget --edges normal,no-proc-macro --prefix none";
    let linked = output_of(&mut workspace.cargo(tree))?;
    let linked: BTreeSet<_> = linked.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    let metadata: Value = serde_json::from_str(&output_of(&mut workspace.cargo("metadata --format-version=1"))?)?;

    let mut crates_by_terms = BTreeMap::<String, String>::new();
    for package in metadata["packages"].as_array().context("cargo lists no packages")? {
        let [name, version, licence, source, manifest] = ["name", "version", "license", "repository", "manifest_path"]
            .map(|key| package[key].as_str().unwrap_or(""));
        // Our own crates are listed with their folder, and so do not match.
        if linked.contains(format!("{name} v{version}").as_str()) {
            let terms = if licence == MPL { WHERE_TO_GET_THE_MPL.into() } else { terms_beside(Path::new(manifest))? };
            ensure!(!terms.is_empty(), "the crate {name} carries no licence text");
            *crates_by_terms.entry(terms).or_default() += &format!("{name} {version} ({licence}), {source}\n");
        }
    }
    let mut sections: Vec<_> = crates_by_terms.iter().map(|(terms, crates)| format!("{crates}\n{terms}\n")).collect();
    sections.sort();
    sections.insert(0, PREAMBLE.into());
    Ok(sections.join(&format!("\n{}\n\n", "-".repeat(80))))
}

/// The MIT licence where there is a choice, else all that the crate carries.
fn terms_beside(manifest: &Path) -> Result<String> {
    let folder = manifest.parent().context("a crate has no folder")?;
    let mut names: Vec<_> =
        fs::read_dir(folder)?.flatten().map(|it| it.file_name().to_string_lossy().into_owned()).collect();
    names.retain(|name| name.to_uppercase().starts_with("LICENSE"));
    if names.iter().any(|name| name.contains("MIT")) {
        names.retain(|name| name.contains("MIT"));
    }
    names.sort();
    let texts: Result<Vec<_>, _> = names.iter().map(|name| fs::read_to_string(folder.join(name))).collect();
    Ok(texts?.join("\n").trim().replace("\r\n", "\n"))
}
