//! The scenes of one streamer's records: loading each on a thread when it is needed, and letting it go.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use godot::classes::resource_loader::ThreadLoadStatus;
use godot::classes::{Os, ResourceLoader};
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::saves::FileName;

use crate::engine::files::file_named;
use crate::engine::{StateCell, Stopwatch, messages};
use crate::scenes::{Measures, Measuring, PhysicsRole, misfit};
use crate::space::RootKind;

/// The engine never frees a file that `load_threaded_get` takes in the instant that its thread finishes.
const MILLISECONDS_BEFORE_TAKING: f64 = 8.0;

#[derive(Clone, Default)]
enum Loading {
    #[default]
    Unloaded,
    Requested,
    /// Its thread has finished, this long ago. The engine holds the file until it is taken.
    Finished(Stopwatch),
    Loaded(Gd<PackedScene>),
    Failed,
}

pub(super) struct SceneFile {
    pub name: FileName,
    pub measures: OnceCell<Measures>,
    /// The streamer's frame in which a record last needed it.
    pub needed_in: Cell<u32>,
    /// Its added records are dropped items: each is a new one, and only a save brings it back.
    pub is_addable: Cell<bool>,
    /// Its measures were saved with the level, and it may have been edited since.
    pub is_to_be_checked: Cell<bool>,
    loading: StateCell<Loading>,
}

impl SceneFile {
    fn new(name: FileName) -> Self {
        Self {
            name,
            measures: OnceCell::new(),
            needed_in: Cell::new(0),
            is_addable: Cell::new(false),
            is_to_be_checked: Cell::new(false),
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

    /// Starts loading it, and gives it once it is there, or with `waits` at once. Loading may run a script.
    pub fn scene(&self, streamer: &Node, kind: RootKind, waits: bool) -> Option<Gd<PackedScene>> {
        let mut loader = ResourceLoader::singleton();
        let path = &self.name.path;
        let loaded = match self.poll(waits) {
            Loading::Loaded(scene) => return Some(scene),
            Loading::Failed | Loading::Requested => return None,
            Loading::Unloaded if !loader.exists(path) => None,
            Loading::Unloaded if waits || loader.has_cached(path) => loader.load(path),
            Loading::Unloaded => {
                self.call_loader("load_threaded_request");
                self.loading.replace(Loading::Requested);
                return None;
            }
            Loading::Finished(_) => self.call_loader("load_threaded_get").try_to().ok(),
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

    /// Without `waits`, one that is still being loaded is left alone.
    pub fn let_go(&self, waits: bool) {
        match self.poll(waits) {
            Loading::Finished(_) => {
                // Taken only so that the engine stops holding it.
                self.call_loader("load_threaded_get");
            }
            Loading::Loaded(_) => {}
            Loading::Unloaded | Loading::Requested | Loading::Failed => return,
        }
        self.loading.replace(Loading::Unloaded);
    }

    /// By name, as gdext leaves the threaded methods out of a build without threads. There Godot loads the file when it
    /// is requested.
    fn call_loader(&self, method: &str) -> Variant {
        ResourceLoader::singleton().call(method, vslice![self.name.path.as_str()])
    }

    /// Gives `Finished` only once the file may be taken.
    fn poll(&self, waits: bool) -> Loading {
        while self.is_loading() {
            if !waits {
                return Loading::Requested;
            }
            Os::singleton().delay_msec(1);
        }
        self.loading.borrow().clone()
    }

    /// Also notes when its thread has finished.
    fn is_loading(&self) -> bool {
        let loading = self.loading.borrow().clone();
        match loading {
            Loading::Requested => {
                if self.call_loader("load_threaded_get_status") != ThreadLoadStatus::IN_PROGRESS.to_variant() {
                    self.loading.replace(Loading::Finished(Stopwatch::start()));
                }
                true
            }
            Loading::Finished(since) => since.milliseconds() < MILLISECONDS_BEFORE_TAKING,
            Loading::Unloaded | Loading::Loaded(_) | Loading::Failed => false,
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
    has_grown: Cell<bool>,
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
        self.has_grown.set(true);
        file
    }

    /// Only one that the level or a script has named.
    pub fn known(&self, path: &str) -> Option<Rc<SceneFile>> {
        self.by_name.borrow().values().find(|file| file.name.path == path).cloned()
    }

    /// Whether one has been named since the last call.
    pub fn take_has_grown(&self) -> bool {
        self.has_grown.take()
    }

    pub fn all(&self) -> Vec<Rc<SceneFile>> {
        self.by_name.borrow().values().cloned().collect()
    }

    pub fn is_loading(&self) -> bool {
        self.all().iter().any(|file| file.is_loading())
    }

    pub fn has_one_to_measure(&self) -> bool {
        !self.to_measure.borrow().is_empty()
    }
}
