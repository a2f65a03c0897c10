//! Holds the extension's source to the layers of `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use regex::Regex;

use crate::addon::read_folder;
use crate::workspace::Workspace;

/// Lowest first. A file belongs to the longest path that it is in, and `*` stands for each folder there.
/// Those of one layer do not use each other.
const LAYERS: &[&[&str]] = &[
    &["engine"],
    &["classes", "space"],
    &["scheduler"],
    &["scenes/handlers"],
    &["scenes/findings"],
    &["scenes"],
    &["lives"],
    &["spawning"],
    &["sources"],
    &["spawner"],
    &["persistence", "sharing"],
    &["features/*"],
    &["features"],
    &["runtime"],
    &["tools"],
    &["server"],
];
/// Folders of `scenes/` whose code does not name each other, in a path or as a field such as `pool.stock`. They cannot
/// be layers, because they use the files beside them, and those use them.
const SCENE_JOBS: [&str; 3] = ["stock", "reuse", "staging"];
/// What code may be found only in folders of which names.
const CONFINED: [(&str, &[&str]); 2] = [
    (r"#\[(func|signal|godot_api)\b|\bderive\(GodotClass", &["classes"]),
    (
        r"\b([A-Z]\w*[23][Dd]|Vector3|Basis|Aabb|ThreeD|THREE_D|TwoD|TWO_D)\b",
        &["classes", "dimensions", "space", "server"],
    ),
];

pub fn check(workspace: &Workspace) -> Result<()> {
    let files = read_folder(&workspace.root.join("rust/extension/src"))?;
    let mut sources = BTreeMap::new();
    for (name, text) in files.iter().filter(|(name, _)| name.ends_with(".rs") && *name != "lib.rs") {
        sources.insert(name.as_str(), str::from_utf8(text)?);
    }
    let faults = faults(&sources)?;
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

fn faults(sources: &BTreeMap<&str, &str>) -> Result<Vec<String>> {
    let not_code = Regex::new(r#"(?s)"(\\.|[^"\\])*"|//[^\n]*"#)?;
    let confined = CONFINED.iter().map(|(pattern, folders)| Ok((Regex::new(pattern)?, *folders)));
    let confined: Vec<_> = confined.collect::<Result<_>>()?;
    let imports = Regex::new(r"\buse [^;]*;")?;
    let tokens = Regex::new(r"::\{|::|\w+|\S")?;
    let files: BTreeMap<_, _> = sources.keys().map(|file| (module_of(file), *file)).collect();
    let mut faults = Vec::new();
    for (file, source) in sources {
        let code = not_code.replace_all(source, "");
        let without_imports = imports.replace_all(&code, "");
        for (pattern, folders) in &confined {
            if !file.split('/').any(|folder| folders.contains(&folder))
                && let Some(found) = pattern.find(&without_imports)
            {
                let folders = folders.join(" or ");
                faults.push(format!("{file} has `{}`, which belongs in a folder named {folders}", found.as_str()));
            }
        }
        if let ["scenes", job, ..] = module_of(file)[..]
            && SCENE_JOBS.contains(&job)
        {
            let mut words = tokens.find_iter(&code).map(|token| token.as_str());
            if let Some(other) = words.find(|word| *word != job && SCENE_JOBS.contains(word)) {
                faults.push(format!("{file} uses {other}, which is another job of scenes"));
            }
        }
        let Some((layer, home)) = home_of(file) else {
            faults.push(format!("{file} is in no layer"));
            continue;
        };
        for other in imports_of(file, &code, &tokens, &files) {
            if home_of(other).is_some_and(|(its_layer, its_home)| its_home != home && its_layer >= layer) {
                faults.push(format!("{file} uses {other}, which is not below it"));
            }
        }
    }
    Ok(faults)
}

fn module_of(file: &str) -> Vec<&str> {
    file.trim_end_matches(".rs").trim_end_matches("/mod").split('/').collect()
}

/// The number of the file's layer, and the module there that it is part of.
fn home_of(file: &str) -> Option<(usize, Vec<&str>)> {
    let module = module_of(file);
    let mut homes = Vec::new();
    for (layer, paths) in LAYERS.iter().enumerate() {
        for path in paths.iter().map(|path| path.split('/').collect::<Vec<_>>()) {
            if path.len() <= module.len() && path.iter().zip(&module).all(|(part, own)| *part == "*" || part == own) {
                homes.push((layer, module[..path.len()].to_vec()));
            }
        }
    }
    homes.into_iter().max_by_key(|(_, home)| home.len())
}

/// The files that its paths lead to, in `use` lines or anywhere else.
fn imports_of<'a>(file: &str, code: &str, tokens: &Regex, files: &BTreeMap<Vec<&str>, &'a str>) -> BTreeSet<&'a str> {
    let (mut found, mut open, mut path) = (BTreeSet::new(), Vec::new(), Vec::new());
    let mut last = "";
    for token in tokens.find_iter(code) {
        let (token, rest) = (token.as_str(), &code[token.end()..]);
        match token {
            "::" => {}
            "::{" => open.push(path.clone()),
            "}" => _ = open.pop(),
            _ => {
                if last != "::" {
                    path = open.last().cloned().unwrap_or_else(|| module_of(file));
                }
                match token {
                    "crate" => path.clear(),
                    "super" => _ = path.pop(),
                    "self" => {}
                    name => path.push(name),
                }
                // The last name of a path decides which file it leads to.
                if !rest.starts_with("::") && (last == "::" || !open.is_empty()) {
                    found.extend((1..=path.len()).rev().find_map(|length| files.get(&path[..length])));
                }
            }
        }
        last = token;
    }
    found.remove(file);
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults_with(file: &str, source: &str) -> String {
        let mut sources = BTreeMap::from([
            ("engine/mod.rs", "pub use inner::deep::Thing;"),
            ("engine/inner/deep.rs", ""),
            ("scenes/pool.rs", "use super::{reuse::Reuse, stock::Stocking};"),
            ("scenes/reuse/mod.rs", "use super::pool::Pool; fn f(pool: &Pool) { pool.reuse.f() } // stock"),
            ("lives/mod.rs", "use crate::engine::{self, Thing}; // crate::features::ticks"),
            ("features/mod.rs", ""),
            ("features/ticks/mod.rs", "use crate::{engine, lives::Lives}; const NAME: &str = \"Node3D\";"),
            ("features/director/mod.rs", ""),
        ]);
        sources.insert(file, source);
        faults(&sources).unwrap().join("\n")
    }

    #[test]
    fn a_feature_may_have_its_classes_and_its_dimensions_in_its_own_folder() {
        let class = "#[func] fn at() -> Vector3 { crate::features::ticks::at() }";
        assert_eq!(faults_with("features/ticks/classes/client.rs", class), "");
        assert_eq!(faults_with("features/weather/dimensions/rain.rs", "fn f(node: Gd<Node3D>) {}"), "");
    }

    #[test]
    fn each_kind_of_fault_is_found() {
        for (file, source, fault) in [
            (
                "lives/end.rs",
                "use crate::{engine, features::ticks::{Pass}};",
                "uses features/ticks/mod.rs, which is not",
            ),
            (
                "lives/classes/end.rs",
                "fn f() { super::super::super::features::director::f() }",
                "uses features/director",
            ),
            ("features/director/mod.rs", "use crate::features::ticks;", "not below it"),
            ("features/director/mod.rs", "use super::ticks::Pass;", "not below it"),
            ("features/ticks/pass.rs", "fn f(node: Gd<Node3D>) {}", "has `Node3D`"),
            ("lives/end.rs", "#[func] fn f() {}", "belongs in a folder named classes"),
            ("scenes/findings/survey.rs", "use crate::scenes::pool::Pool;", "not below it"),
            ("scenes/stock/mod.rs", "use super::reuse::FreeList;", "uses reuse, which is another job"),
            ("scenes/staging/build.rs", "fn f(pool: &Pool) { pool.stock.f() }", "uses stock, which is another job"),
            ("weather/mod.rs", "", "is in no layer"),
        ] {
            assert!(faults_with(file, source).contains(fault), "{source}: {}", faults_with(file, source));
        }
    }
}
