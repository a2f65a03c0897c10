//! Handing a scene's files and scripts to the core, a little at a time, to be cut.

use std::rc::Rc;

use godot::classes::{ClassDb, ProjectSettings};
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use spawn_budget_core::scenes::are_self_contained;
use spawn_budget_core::scenes::staging::{Bundle, ClassRole, Cut, FileFacts, Plan, Wiring};

use super::dimensions::role_of;
use super::values::{Finds, read_tracks};
use crate::engine::internals::bundles::SceneTables;
use crate::engine::object_from;
use crate::scenes::findings::{Classes, ScriptFacts};

/// Rows of a file's tables.
const ROWS_PER_STEP: usize = 200;
/// Opening or cutting a file with more is a long step.
const NODES_OF_A_SMALL_FILE: usize = 300;

/// Why a scene arrives in one go, where its author could change that.
pub(super) type Obstacle = Option<String>;

/// A scene that has been read and cut.
pub(super) struct CutScene {
    pub plan: Plan,
    /// The scene's own is last.
    pub files: Vec<CutFile>,
    /// No node of it could tell that its scenery entered the tree before it.
    pub is_self_contained: bool,
    pub scripts: Vec<Rc<ScriptFacts>>,
}

pub(super) struct CutFile {
    pub cut: Cut,
    pub tables: SceneTables,
    /// The file that each value is, for those that are instanced scenes.
    pub scenes: FxHashMap<usize, usize>,
}

struct OpenFile {
    id: InstanceId,
    tables: SceneTables,
    bundle: Bundle,
    facts: FileFacts,
    /// The values that are instanced scenes and are yet to be read.
    unread_scenes: Vec<usize>,
    scenes: FxHashMap<usize, usize>,
}

#[derive(Default)]
pub(super) struct Reading {
    /// The innermost is last.
    open: Vec<OpenFile>,
    cuts: Vec<Cut>,
    tables: Vec<(SceneTables, FxHashMap<usize, usize>)>,
    /// Each file's index among the cuts.
    indices: FxHashMap<InstanceId, usize>,
    roles: FxHashMap<String, ClassRole>,
    finds: Finds,
    scripts: Vec<Rc<ScriptFacts>>,
    wiring: Wiring,
}

impl Reading {
    pub fn has_a_long_step_next(&self) -> bool {
        match self.open.last() {
            Some(file) => file.is_read() && file.bundle.node_count() > NODES_OF_A_SMALL_FILE,
            None => self.cuts.is_empty(),
        }
    }

    /// The last step gives the result.
    pub fn step(&mut self, scene: &Gd<PackedScene>, classes: &Classes) -> Result<Option<CutScene>, Obstacle> {
        if let Some(file) = self.open.pop() {
            self.go_on_with(file)?;
        } else if self.cuts.is_empty() {
            self.open_file(scene)?;
        } else if let Some(cut) = self.cuts.last().filter(|cut| !cut.has_scenery()) {
            return Err(cut.obstacle.map(str::to_owned));
        } else if let Some(resource) = self.finds.local_resources.pop() {
            if resource.get_script().is_some() {
                return Err(Some("a resource in it is Local to Scene and has a script".into()));
            }
            self.finds.read_resource(&resource);
        } else if let Some(script) = self.finds.scripts.pop() {
            let script = classes.of_script(script);
            self.check_script(&script)?;
            self.scripts.push(script);
        } else if self.wiring.has_autoplay
            && !self.wiring.reaches_anywhere
            && let Some(animation) = self.finds.animations.pop()
        {
            read_tracks(animation, &mut self.wiring);
        } else {
            return Ok(Some(std::mem::take(self).finish()));
        }
        Ok(None)
    }

    fn open_file(&mut self, scene: &Gd<PackedScene>) -> Result<(), Obstacle> {
        let id = scene.instance_id();
        if self.open.iter().any(|file| file.id == id) {
            return Err(None);
        }
        let (tables, bundle) = SceneTables::of(scene).ok_or_else(unknown_format)?;
        let mut facts = FileFacts { editable: texts(tables.editable.iter_shared()), ..FileFacts::default() };
        for index in bundle.classes() {
            let class = tables.names.get(index).ok_or_else(unknown_format)?.to_string();
            let role = self.roles.entry(class).or_insert_with_key(|class| role_of(class, &ClassDb::singleton()));
            facts.classes.insert(index, *role);
        }
        let unread_scenes = bundle.instanced_scenes();
        self.open.push(OpenFile { id, tables, bundle, facts, unread_scenes, scenes: FxHashMap::default() });
        Ok(())
    }

    /// Its tables come first, then the scenes that it instances, and then it is cut.
    fn go_on_with(&mut self, mut file: OpenFile) -> Result<(), Obstacle> {
        if file.is_read() {
            let cut = Cut::of(file.bundle, &file.facts, &self.cuts, &mut self.wiring).ok_or_else(unknown_format)?;
            self.indices.insert(file.id, self.cuts.len());
            self.cuts.push(cut);
            self.tables.push((file.tables, file.scenes));
            return Ok(());
        }
        let mut unread = None;
        if !file.are_tables_read() {
            file.read_some_rows(&mut self.finds);
        } else if let Some(&value) = file.unread_scenes.last() {
            let scene = file.tables.values.get(value).and_then(|it| object_from::<PackedScene>(&it)).ok_or(None)?;
            if let Some(&index) = self.indices.get(&scene.instance_id()) {
                file.facts.values[value].file = Some(index);
                file.scenes.insert(value, index);
                file.unread_scenes.pop();
            } else {
                unread = Some(scene);
            }
        }
        self.open.push(file);
        match unread {
            Some(scene) => self.open_file(&scene),
            None => Ok(()),
        }
    }

    fn check_script(&self, script: &ScriptFacts) -> Result<(), Obstacle> {
        let variables: Vec<_> = script.variables().iter().map(|it| it.name.to_string()).collect();
        let problem = match script.outline() {
            Ok(outline) => outline.staging_obstacle(&variables, &self.wiring, is_autoload),
            Err(_) => Some("is no GDScript that can be read".into()),
        };
        match problem {
            Some(problem) => Err(Some(format!("the script \"{}\" {problem}", script.script.get_path()))),
            None => Ok(()),
        }
    }

    fn finish(mut self) -> CutScene {
        let plan = Plan::of(&self.cuts, &mut self.wiring);
        let outlines: Vec<_> = self.scripts.iter().filter_map(|script| script.outline().ok().map(Rc::as_ref)).collect();
        let is_self_contained = !plan.frame[0].acts && {
            let classes = if outlines.is_empty() { FxHashSet::default() } else { global_classes() };
            are_self_contained(&outlines, &self.wiring, is_autoload, |word| classes.contains(word))
        };
        let files = self.cuts.into_iter().zip(self.tables);
        let files = files.map(|(cut, (tables, scenes))| CutFile { cut, tables, scenes }).collect();
        CutScene { plan, files, is_self_contained, scripts: self.scripts }
    }
}

impl OpenFile {
    fn are_tables_read(&self) -> bool {
        let Self { tables, facts, .. } = self;
        facts.names.len() == tables.names.len()
            && facts.paths.len() == tables.paths.len()
            && facts.values.len() == tables.values.len()
    }

    fn is_read(&self) -> bool {
        self.are_tables_read() && self.unread_scenes.is_empty()
    }

    fn read_some_rows(&mut self, finds: &mut Finds) {
        let Self { tables, facts, .. } = self;
        for _ in 0..ROWS_PER_STEP {
            if let Some(name) = tables.names.get(facts.names.len()) {
                facts.names.push(name.to_string());
            } else if let Some(path) = tables.paths.get(facts.paths.len()) {
                facts.paths.push(path.to_string());
            } else if let Some(value) = tables.values.get(facts.values.len()) {
                facts.values.push(finds.read(&value));
            } else {
                break;
            }
        }
    }
}

fn unknown_format() -> Obstacle {
    Some("this version of Godot stores it in an unknown format. Update SpawnBudget.".into())
}

fn texts(values: impl Iterator<Item = Variant>) -> Vec<String> {
    values.map(|value| value.to_string()).collect()
}

fn is_autoload(name: &str) -> bool {
    ProjectSettings::singleton().has_setting(&format!("autoload/{name}"))
}

fn global_classes() -> FxHashSet<String> {
    let classes = ProjectSettings::singleton().call("get_global_class_list", &[]).to::<Array<VarDictionary>>();
    classes.iter_shared().filter_map(|class| Some(class.get("class")?.to_string())).collect()
}
