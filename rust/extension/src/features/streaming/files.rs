//! The scenes of one streamer's records: loading each on a thread when it is needed, and letting it go.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use godot::classes::ResourceLoader;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::saves::FileName;

use super::loader::Loader;
use crate::engine::files::file_named;
use crate::engine::{StateCell, messages};
use crate::scenes::{Measures, Measuring, PhysicsRole, misfit};
use crate::space::RootKind;

#[derive(Clone, Default)]
enum Loading {
    #[default]
    Unloaded,
    Requested,
    /// The loader has handed it over, and it is yet to be checked.
    Arrived(Option<Gd<Resource>>),
    Loaded(Gd<PackedScene>),
    Failed,
}

pub(super) struct SceneFile {
    pub name: FileName,
    pub measures: OnceCell<Measures>,
    /// The `stream_distance` of its root, in metres.
    pub distance: Cell<Option<f32>>,
    /// The streamer's frame in which a record last needed it.
    pub needed_in: Cell<u32>,
    /// Its added records are dropped items: each is a new one, and only a save brings it back.
    pub is_addable: Cell<bool>,
    loading: StateCell<Loading>,
}

impl SceneFile {
    fn new(name: FileName) -> Self {
        Self {
            name,
            measures: OnceCell::new(),
            distance: Cell::new(None),
            needed_in: Cell::new(0),
            is_addable: Cell::new(false),
            loading: StateCell::default(),
        }
    }

    /// True for a floor, and for any scene that has yet to be measured.
    pub fn may_be_a_floor(&self) -> bool {
        self.measures.get().is_none_or(|measures| measures.physics_role == PhysicsRole::Floor)
    }

    pub fn needs_a_floor(&self) -> bool {
        self.measures.get().is_some_and(|measures| measures.physics_role == PhysicsRole::Body)
    }

    pub fn has_failed(&self) -> bool {
        matches!(*self.loading.borrow(), Loading::Failed)
    }

    /// Gives it once the loader has loaded it, or without one at once. Loading may run a script.
    pub fn scene(
        self: &Rc<Self>,
        streamer: &Node,
        kind: RootKind,
        on_a_thread: Option<&Loader>,
    ) -> Option<Gd<PackedScene>> {
        let mut engine = ResourceLoader::singleton();
        let path = &self.name.path;
        let loading = self.loading.borrow().clone();
        let loader = if cfg!(feature = "threads") { on_a_thread } else { None };
        let loaded = match (loading, loader) {
            (Loading::Loaded(scene), _) => return Some(scene),
            (Loading::Failed, _) | (Loading::Requested, Some(_)) => return None,
            (Loading::Arrived(loaded), _) => loaded,
            (Loading::Unloaded, _) if !engine.exists(path) => None,
            (Loading::Unloaded, Some(loader)) if !engine.has_cached(path) => {
                loader.request(self);
                self.loading.replace(Loading::Requested);
                return None;
            }
            (Loading::Unloaded | Loading::Requested, _) => engine.load(path),
        };
        match usable_scene(loaded, kind) {
            Ok(scene) => {
                self.loading.replace(Loading::Loaded(scene.clone()));
                Some(scene)
            }
            Err(problem) => {
                let streamer = messages::describe(streamer);
                messages::warn(format!("{streamer} skips the records of scene \"{path}\", which {problem}"));
                self.loading.replace(Loading::Failed);
                None
            }
        }
    }

    pub fn is_requested(&self) -> bool {
        matches!(*self.loading.borrow(), Loading::Requested)
    }

    pub fn is_held(&self) -> bool {
        !matches!(*self.loading.borrow(), Loading::Unloaded | Loading::Failed)
    }

    pub fn note_loaded(&self, loaded: Option<Gd<Resource>>) {
        if self.is_requested() {
            self.loading.replace(Loading::Arrived(loaded));
        }
    }

    /// If it is still being loaded, the loader will drop it.
    pub fn let_go(&self) {
        if self.is_held() {
            self.loading.replace(Loading::Unloaded);
        }
    }
}

/// The error is the problem and its fix, as the end of a message.
fn usable_scene(loaded: Option<Gd<Resource>>, kind: RootKind) -> Result<Gd<PackedScene>, String> {
    let Some(scene) = loaded.and_then(|resource| resource.try_cast::<PackedScene>().ok()) else {
        return Err("cannot be loaded. Correct its path.".into());
    };
    match misfit(&scene, kind, Some("SpawnBudgetStreamer")) {
        Some(misfit) => Err(format!("{}. {}", misfit.problem, misfit.fix)),
        None => Ok(scene),
    }
}

#[derive(Default)]
pub(super) struct Files {
    /// A file is here under its path, and under each other name, such as a UID, that it has been called by.
    by_name: StateCell<FxHashMap<GString, Rc<SceneFile>>>,
    /// The last is measured first.
    pub to_measure: StateCell<Vec<(Rc<SceneFile>, Measuring)>>,
}

impl Files {
    /// The file with this path or UID, which is added if it is new.
    pub fn get(&self, path: &GString) -> Rc<SceneFile> {
        if let Some(file) = self.by_name.borrow().get(path) {
            return file.clone();
        }
        let name = file_named(path);
        let mut by_name = self.by_name.borrow_mut();
        let file = by_name.entry(GString::from(&name.path)).or_insert_with(|| Rc::new(SceneFile::new(name))).clone();
        by_name.insert(path.clone(), file.clone());
        file
    }

    /// Only one that the level or a script has named.
    pub fn known(&self, path: &str) -> Option<Rc<SceneFile>> {
        self.by_name.borrow().get(&GString::from(path)).filter(|file| file.name.path == path).cloned()
    }

    pub fn all(&self) -> Vec<Rc<SceneFile>> {
        self.by_name.borrow().values().cloned().collect()
    }

    pub fn holds_any(&self) -> bool {
        self.by_name.borrow().values().any(|file| file.is_held())
    }

    pub fn has_one_to_measure(&self) -> bool {
        !self.to_measure.borrow().is_empty()
    }
}
