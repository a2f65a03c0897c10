//! Holds the extension's source to the layers of `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use regex::Regex;

use crate::addon::read_folder;
use crate::workspace::Workspace;

/// Lowest first. Those of one layer do not use each other.
const LAYERS: [&[&str]; 10] = [
    &["engine"],
    &["space"],
    &["scheduler"],
    &["pool"],
    &["spawner"],
    &["director", "jobs", "ticks", "projectiles", "crowds", "streaming"],
    &["memory"],
    &["runtime"],
    &["tools"],
    &["classes"],
];
/// What code may be found only in which places.
const CONFINED: [(&str, &[&str]); 2] = [
    (r"#\[(func|signal|godot_api)\b|\bderive\(GodotClass", &["classes/"]),
    (r"\b([A-Z]\w*[23][Dd]|Vector3|Basis|Aabb|ThreeD|THREE_D|TwoD|TWO_D)\b", &["classes/", "space/"]),
];

pub fn check(workspace: &Workspace) -> Result<()> {
    let files = read_folder(&workspace.root.join("rust/extension/src"))?;
    let faults =
        faults(files.iter().map(|(name, text)| Ok((name.as_str(), str::from_utf8(text)?))).collect::<Result<_>>()?)?;
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

fn faults(mut sources: BTreeMap<&str, &str>) -> Result<Vec<String>> {
    sources.remove("lib.rs");
    let not_code = Regex::new(r#"(?s)"(\\.|[^"\\])*"|//[^\n]*"#)?;
    let files: BTreeMap<_, _> = sources.keys().map(|file| (module_of(file), *file)).collect();
    let (mut faults, mut imports) = (Vec::new(), BTreeMap::new());
    for (file, source) in sources {
        let code = not_code.replace_all(source, "");
        for (pattern, places) in CONFINED.iter().filter(|(_, places)| !places.iter().any(|it| file.starts_with(it))) {
            let found = Regex::new(pattern)?.find(&code);
            faults.extend(
                found.map(|it| format!("{file} has `{}`, which belongs in {}", it.as_str(), places.join(" or "))),
            );
        }
        let used = imports_of(file, &code, &files)?;
        faults.extend(layer_of(file).is_none().then(|| format!("{file} is in no layer")));
        let is_not_below =
            |other: &&&str| module_of(other)[0] != module_of(file)[0] && layer_of(other) >= layer_of(file);
        faults.extend(
            used.iter().filter(is_not_below).map(|other| format!("{file} uses {other}, which is not below it")),
        );
        imports.insert(file, used);
    }
    let folder_of = |file: &str| file.rsplit_once('/').map(|(folder, _)| folder.to_owned());
    for (file, used) in &imports {
        for other in used.iter().filter(|other| folder_of(other) != folder_of(file) && reaches(&imports, other, file)) {
            faults.push(format!("{file} uses {other}, which leads back to it from another folder"));
        }
    }
    Ok(faults)
}

fn module_of(file: &str) -> Vec<&str> {
    file.trim_end_matches(".rs").trim_end_matches("/mod").split('/').collect()
}

fn layer_of(file: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module_of(file)[0]))
}

/// The files that its paths lead to, in `use` lines or anywhere else.
fn imports_of<'a>(file: &str, code: &str, files: &BTreeMap<Vec<&str>, &'a str>) -> Result<BTreeSet<&'a str>> {
    let (mut found, mut open, mut path) = (BTreeSet::new(), Vec::new(), Vec::new());
    let mut last = "";
    for token in Regex::new(r"::\{|::|\w+|\S")?.find_iter(code) {
        let (token, rest) = (token.as_str(), &code[token.end()..]);
        match token {
            "::" => {}
            "::{" => open.push(path.clone()),
            "}" => drop(open.pop()),
            _ => {
                if last != "::" {
                    path = open.last().cloned().unwrap_or_else(|| module_of(file));
                }
                match token {
                    "crate" => path.clear(),
                    "super" => drop(path.pop()),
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
    Ok(found)
}

fn reaches(imports: &BTreeMap<&str, BTreeSet<&str>>, from: &str, to: &str) -> bool {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
    while let Some(file) = pending.pop() {
        pending.extend(imports.get(file).into_iter().flatten().filter(|next| seen.insert(**next)));
    }
    seen.contains(to)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults_with(file: &str, source: &str) -> String {
        let mut sources = BTreeMap::from([
            ("engine/mod.rs", "pub use inner::deep::Thing;"),
            ("engine/inner/deep.rs", ""),
            ("pool/mod.rs", "use crate::engine::{self, Thing}; // crate::ticks"),
            ("ticks/mod.rs", "use crate::{engine, pool::Pool}; const NAME: &str = \"Node3D\";"),
            ("director/mod.rs", ""),
        ]);
        sources.insert(file, source);
        faults(sources).unwrap().join("\n")
    }

    #[test]
    fn each_kind_of_fault_is_found_and_a_clean_tree_has_none() {
        assert_eq!(faults_with("classes/mod.rs", "#[func] fn at() -> Vector3 { crate::ticks::at() }"), "");
        for (file, source, fault) in [
            ("pool/park.rs", "use crate::{engine, ticks::{Pass}};", "uses ticks/mod.rs, which is not below it"),
            ("pool/park.rs", "fn f() { super::super::director::f() }", "uses director/mod.rs"),
            ("director/mod.rs", "use crate::ticks;", "not below it"),
            ("engine/inner/deep.rs", "use crate::engine::Other;", "leads back to it"),
            ("pool/park.rs", "fn f(node: Gd<Node3D>) {}", "has `Node3D`"),
            ("pool/park.rs", "#[func] fn f() {}", "belongs in classes/"),
            ("weather/mod.rs", "", "is in no layer"),
        ] {
            assert!(faults_with(file, source).contains(fault), "{source}: {}", faults_with(file, source));
        }
    }
}
