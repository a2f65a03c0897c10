//! `cargo xtask api`: Godot's description of its API, cut down to what the library and gdext name.
//!
//! gdext looks up every method that it knows of when it starts, and fails on one that an export template has left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde_json::{Value, json};

use crate::process::output_of;
use crate::rename::in_2d;
use crate::workspace::{Workspace, empty_folder, files_below};

const FOLDER: &str = "rust/extension/api";
/// By the start of their names. They come from modules, and may only be reached by name.
const OPTIONAL: [&str; 12] = [
    "GridMap",
    "CSG",
    "MultiplayerS",
    "OfflineMultiplayer",
    "SceneMultiplayer",
    "SceneReplication",
    "RegEx",
    "Noise",
    "GLTF",
    "ENet",
    "WebRTC",
    "WebSocket",
];

pub fn run(workspace: &Workspace) -> Result<bool> {
    let metadata: Value = serde_json::from_str(&output_of(&mut workspace.cargo("metadata --format-version=1"))?)?;
    let source_of = |name: &str| {
        let package = metadata["packages"].as_array()?.iter().find(|it| it["name"] == name)?;
        Some(Path::new(package["manifest_path"].as_str()?).with_file_name("src"))
    };
    let [core, macros, whole] =
        ["godot-core", "godot-macros", "gdextension-api"].map(|name| source_of(name).context(name));
    let words = words_in(&[&workspace.root.join("rust/extension/src"), &core?, &macros?])?;
    let api = serde_json::from_str(&fs::read_to_string(whole?.join("4.4/extension_api.json"))?)?;
    let text = text_of(&trim(api, &words)?);

    // gdext is built again when the path changes, and not when the file does.
    let digest = text.bytes().fold(0_u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    let name = format!("{digest:08x}.json");
    if fs::read_to_string(workspace.root.join(FOLDER).join(&name)).is_ok_and(|before| before == text) {
        println!("{FOLDER}/{name} is up to date");
        return Ok(true);
    }
    fs::write(empty_folder(workspace.root.join(FOLDER))?.join(&name), text)?;
    let path = workspace.root.join(".cargo/config.toml");
    let config = Regex::new(r"api/\w+\.json")?.replace(&fs::read_to_string(&path)?, format!("api/{name}")).into_owned();
    fs::write(path, config)?;
    println!("Wrote {FOLDER}/{name}");
    Ok(true)
}

/// Outside comments and texts, in lower case, with their names in 2D, and without a builder's `_ex` or an interface's `I`.
fn words_in(folders: &[&Path]) -> Result<BTreeSet<String>> {
    let not_code = Regex::new(r#"(?s)'"'|"(\\.|[^"\\])*"|//[^\n]*"#)?;
    let word = Regex::new(r"\w+")?;
    let mut words = BTreeSet::new();
    for folder in folders {
        for file in files_below(folder)?.iter().filter(|file| file.extension().is_some_and(|it| it == "rs")) {
            let code = not_code.replace_all(&fs::read_to_string(file)?, "").into_owned();
            for found in word.find_iter(&code).map(|it| it.as_str().trim_end_matches("_ex")) {
                words.extend([key_of(found), key_of(&in_2d(found)), key_of(found.trim_start_matches('I'))]);
            }
        }
    }
    Ok(words)
}

/// gdext writes GPUParticles3D as GpuParticles3D, and gives a `raw_` to the methods that it wraps.
fn key_of(name: &str) -> String {
    let class_mark = if name.starts_with(char::is_uppercase) { "^" } else { "" };
    format!("{class_mark}{}", name.trim_start_matches('_').trim_start_matches("raw_").to_lowercase())
}

fn trim(mut api: Value, words: &BTreeSet<String>) -> Result<Value> {
    let name_of = |it: &Value| it["name"].as_str().unwrap_or_default().to_owned();
    let is_named = |it: &Value| words.contains(&key_of(&name_of(it)));
    drop_help(&mut api);
    let mut classes: BTreeMap<_, _> =
        items(&mut api["classes"]).into_iter().map(|class| (name_of(&class), class)).collect();
    for (name, class) in &mut classes {
        for members in ["methods", "signals"] {
            // gdext needs the root to have signals.
            let is_needed = |it: &Value| is_named(it) || (name == "Object" && members == "signals");
            class[members] = items(&mut class[members]).into_iter().filter(is_needed).collect();
        }
        class["properties"] = json!([]);
    }
    let structures: Vec<_> = items(&mut api["native_structures"]).into_iter().filter(is_named).collect();
    // A class brings along its base, and the types that its methods take and give.
    let word = Regex::new(r"\w+")?;
    let mut kept = BTreeSet::new();
    let mut mentions: Vec<_> = classes.values().filter(|it| is_named(it)).map(name_of).collect();
    mentions.extend(structures.iter().map(Value::to_string));
    while let Some(text) = mentions.pop() {
        for (name, class) in word.find_iter(&text).filter_map(|it| classes.get_key_value(it.as_str())) {
            if kept.insert(name.clone()) {
                mentions.push(format!("{} {} {}", class["inherits"], class["methods"], class["signals"]));
            }
        }
    }
    let optional: Vec<_> = kept.iter().filter(|name| OPTIONAL.iter().any(|start| name.starts_with(start))).collect();
    ensure!(optional.is_empty(), "an export template may lack {optional:?}. Use is_class and call for them");
    api["singletons"] = items(&mut api["singletons"]).into_iter().filter(|it| kept.contains(&name_of(it))).collect();
    api["classes"] = classes.into_iter().filter(|(name, _)| kept.contains(name)).map(|(_, class)| class).collect();
    api["native_structures"] = structures.into();
    Ok(api)
}

fn items(list: &mut Value) -> Vec<Value> {
    list.as_array_mut().map(std::mem::take).unwrap_or_default()
}

fn drop_help(value: &mut Value) {
    match value {
        Value::Array(items) => {
            for item in items {
                drop_help(item);
            }
        }
        Value::Object(fields) => {
            fields.retain(|key, _| !key.ends_with("description"));
            for field in fields.values_mut() {
                drop_help(field);
            }
        }
        _ => {}
    }
}

/// With a line for each class and method, so that a change can be reviewed.
fn text_of(api: &Value) -> String {
    api.to_string().replace("},{\"name\":", "},\n{\"name\":") + "\n"
}
