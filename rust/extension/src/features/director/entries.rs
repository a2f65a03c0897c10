//! Which entry each row of the encounter stands for, and the scenes of summons, which have none.

use godot::classes::ResourceLoader;
use godot::prelude::*;
use spawn_budget_core::director::{EntryKey, Role};
use spawn_budget_core::saves::{EntryName, FileName};
use spawn_budget_core::sources::{EntryRules, SourceId};

use super::state::{DirectorState, Setup};
use crate::engine::{in_tree, messages};
use crate::scenes::misfit;
use crate::sources::{Choice, TargetCrowd};
use crate::spawner::Spawner;

/// Starts the `source` in the name of a summon's scene, which no node's name can. The path from the director to the
/// source that it came from follows, if there is one.
const SUMMONED: &str = ":summoned";

/// An entry of the director or of one of its sources, also if it is off.
pub(super) struct Listed {
    pub key: EntryKey,
    /// 0 is the director's own list, and those of its sources follow from 1.
    pub list: usize,
    pub choice: Choice,
}

impl DirectorState {
    pub(super) fn listed(&self, spawner: &Spawner, setup: &Setup) -> Vec<Listed> {
        let own = self.link.get().and_then(|link| link.read(|node| node.all_choices())).unwrap_or_default();
        let mut lists = vec![(String::new(), own)];
        for &source in &setup.sources {
            lists.push((name_of_source(spawner, source), spawner.sources.all_choices(source)));
        }
        let mut names = Vec::<(EntryKey, EntryName)>::new();
        let mut choices = Vec::new();
        for (list, (source, of_list)) in lists.into_iter().enumerate() {
            // Sources in different rooms may have the same name.
            let is_taken = names.iter().any(|(_, name)| name.source == source);
            let source = if is_taken { format!("{source}:{list}") } else { source };
            let positions = of_list.iter().map(|choice| EntryKey { list, entry: choice.index });
            names.extend(positions.zip(Choice::names_of(&of_list, &source)));
            choices.extend(of_list.into_iter().map(|choice| (list, choice)));
        }
        let keys = self.encounter.borrow_mut().keys_for(&names);
        keys.into_iter().zip(choices).map(|(key, (list, choice))| Listed { key, list, choice }).collect()
    }

    /// For a scene that no entry of the director's has. Call [`Self::listed`] first.
    pub(super) fn key_for_summon(&self, scene: &Gd<PackedScene>, summoner: Option<Gd<Node>>) -> EntryKey {
        let ends = self.node().zip(summoner.as_ref().and_then(in_tree));
        let way = ends.map(|(director, summoner)| director.get_path_to(&summoner).to_string()).unwrap_or_default();
        let path = messages::scene_label(scene);
        let _earlier = self.summoned_scenes.borrow_mut().insert(path.clone(), scene.clone());
        let name =
            EntryName { scene: FileName { path, uid: String::new() }, order: 0, source: format!("{SUMMONED}{way}") };
        self.encounter.borrow_mut().key_for_unlisted(&name)
    }

    /// Whether one that is removed can be spawned again as an entry says. A summon would lack what it was given.
    pub(super) fn has_an_entry_for(&self, role: Role) -> bool {
        let encounter = self.encounter.borrow();
        role.entry().is_some_and(|key| encounter.name_of(key).is_none_or(|name| !name.source.starts_with(SUMMONED)))
    }

    /// What brings back one that was saved under this name: an entry with its scene, or else a summon's scene.
    /// A save alone loads no scene, so the game must have that loaded.
    pub(super) fn choice_named(
        &self,
        spawner: &Spawner,
        name: &EntryName,
        listed: &[Listed],
        setup: &Setup,
    ) -> Option<Choice> {
        let path = &name.scene.path;
        if let Some(entry) = listed.iter().find(|entry| messages::scene_label(&entry.choice.scene) == *path) {
            return Some(entry.choice.clone());
        }
        let way = name.source.strip_prefix(SUMMONED)?;
        if let Some(summoner) = self.node()?.get_node_or_null(way)
            && let Some((source, _)) = spawner.sources.all().into_iter().find(|(_, node)| *node == summoner)
            && let Some(choice) =
                spawner.sources.all_choices(source).into_iter().find(|it| messages::scene_label(&it.scene) == *path)
        {
            return Some(Choice { summoner: (&summoner).into(), ..choice.kept_an_instance() });
        }
        let adopted = self.summoned_scenes.borrow().get(path).cloned();
        let scene = adopted.or_else(|| loaded_scene(path))?;
        if misfit(&scene, setup.dimension.kind(), None).is_some() {
            return None;
        }
        Some(Choice::of_scene(scene, EntryRules::default(), TargetCrowd::Never))
    }

    /// For a row whose instances were alive, and cannot come back.
    pub(super) fn warn_of_lost(&self, name: &EntryName) {
        if let Some(node) = self.node() {
            messages::warn(format!(
                "{} cannot bring back its instances of \"{}\", because no entry has that scene. \
                 Give it an entry with that scene and a weight of 0.",
                messages::describe(&node),
                name.scene.path
            ));
        }
    }
}

fn name_of_source(spawner: &Spawner, source: SourceId) -> String {
    let node = spawner.population.borrow().get_source(source).and_then(|source| source.data.node.get());
    let name = node.map(|node| node.get_name().to_string()).unwrap_or_default();
    // Godot makes up another name in each run.
    if name.starts_with('@') { "@".into() } else { name }
}

fn loaded_scene(path: &str) -> Option<Gd<PackedScene>> {
    let mut loader = ResourceLoader::singleton();
    if path.contains("://") && loader.has_cached(path) { loader.load(path)?.try_cast().ok() } else { None }
}
