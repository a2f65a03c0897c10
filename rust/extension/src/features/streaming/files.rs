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
use crate::scenes::{Footing, Measures, Measuring, misfit};
use crate::space::RootKind;

/// The engine never lets go of a file that is taken in the instant that its thread finishes.
const MILLISECONDS_TO_LEAVE_A_FILE: f64 = 8.0;

#[derive(Clone, Default)]
enum Loading {
    #[default]
    Unloaded,
    Asked,
    /// Since then.
    Arrived(Stopwatch),
    Loaded(Gd<PackedScene>),
    Failed,
}

pub(super) struct SceneFile {
    pub name: FileName,
    pub measures: OnceCell<Measures>,
    /// The streamer's frame in which a record last needed it.
    pub needed_in: Cell<u32>,
    /// Its records are dropped items: each is a new one, and only a save brings it back.
    pub is_addable: Cell<bool>,
    /// Its measures were saved with the level, and it may have been edited since.
    pub is_to_be_checked: Cell<bool>,
    loading: StateCell<Loading>,
}

impl SceneFile {
    /// Until it has been measured, it may be a floor.
    pub fn footing(&self) -> Footing {
        self.measures.get().map_or(Footing::Floor, |it| it.footing)
    }

    pub fn has_failed(&self) -> bool {
        matches!(*self.loading.borrow(), Loading::Failed)
    }

    /// Asks for it, and gives it once it is there. It may run a script.
    pub fn scene(&self, streamer: &Node, kind: RootKind, waits: bool) -> Option<Gd<PackedScene>> {
        let (mut loader, path, loading) = (ResourceLoader::singleton(), &self.name.path, self.poll(waits));
        let loaded = match loading {
            Loading::Loaded(scene) => return Some(scene),
            Loading::Failed => return None,
            Loading::Unloaded if !loader.exists(path) => None,
            Loading::Unloaded if waits || loader.has_cached(path) => loader.load(path),
            Loading::Unloaded => {
                self.ask_loader("load_threaded_request");
                self.loading.replace(Loading::Asked);
                return None;
            }
            Loading::Asked => return None,
            Loading::Arrived(_) => self.ask_loader("load_threaded_get").try_to().ok(),
        };
        let scene = loaded
            .and_then(|it| it.try_cast::<PackedScene>().ok())
            .ok_or("cannot be loaded. Correct its path.".to_owned());
        let fitting = |scene: Gd<PackedScene>| match misfit(&scene, kind, Some("SpawnBudgetStreamer")) {
            Some(misfit) => Err(format!("{}. {}", misfit.problem, misfit.fix)),
            None => Ok(scene),
        };
        let complain = |problem| {
            messages::warn(format!(
                "{} skips the records of scene \"{path}\", which {problem}",
                messages::describe(streamer)
            ))
        };
        let scene = scene.and_then(fitting).map_err(complain).ok();
        self.loading.replace(scene.clone().map_or(Loading::Failed, Loading::Loaded));
        scene
    }

    /// The engine holds a file that was asked for until it is taken.
    pub fn let_go(&self, waits: bool) {
        match self.poll(waits) {
            Loading::Arrived(_) => drop(self.ask_loader("load_threaded_get")),
            Loading::Loaded(_) => {}
            _ => return,
        }
        self.loading.take();
    }

    fn is_on_its_thread(&self) -> bool {
        self.ask_loader("load_threaded_get_status") == ThreadLoadStatus::IN_PROGRESS.to_variant()
    }

    /// By name, as gdext leaves these out of a build without threads. There Godot loads the file when it is asked for.
    fn ask_loader(&self, method: &str) -> Variant {
        ResourceLoader::singleton().call(method, vslice![self.name.path.as_str()])
    }

    /// `Arrived` only once it may be taken.
    fn poll(&self, waits: bool) -> Loading {
        while self.is_on_its_way() {
            if !waits {
                return Loading::Asked;
            }
            Os::singleton().delay_msec(1);
        }
        self.loading.borrow().clone()
    }

    fn is_on_its_way(&self) -> bool {
        let loading = self.loading.borrow().clone();
        match loading {
            Loading::Asked if self.is_on_its_thread() => true,
            Loading::Asked => {
                self.loading.replace(Loading::Arrived(Stopwatch::start()));
                true
            }
            Loading::Arrived(since) => since.milliseconds() < MILLISECONDS_TO_LEAVE_A_FILE,
            _ => false,
        }
    }
}

#[derive(Default)]
pub(super) struct Files {
    /// By each path or UID that it has been called.
    by_name: StateCell<FxHashMap<GString, Rc<SceneFile>>>,
    has_grown: Cell<bool>,
    pub to_measure: StateCell<Vec<(Rc<SceneFile>, Measuring)>>,
}

impl Files {
    pub fn get(&self, path: &GString) -> Rc<SceneFile> {
        if let Some(file) = self.by_name.borrow().get(path) {
            return file.clone();
        }
        let (name, mut by_name) = (file_named(path), self.by_name.borrow_mut());
        let new = || {
            Rc::new(SceneFile {
                name: name.clone(),
                measures: OnceCell::new(),
                needed_in: Cell::new(0),
                is_addable: Cell::new(false),
                is_to_be_checked: Cell::new(false),
                loading: StateCell::default(),
            })
        };
        let file = by_name.entry(GString::from(&name.path)).or_insert_with(new).clone();
        by_name.insert(path.clone(), file.clone());
        self.has_grown.set(true);
        file
    }

    /// Only one that the level or a script has named.
    pub fn known(&self, path: &str) -> Option<Rc<SceneFile>> {
        self.by_name.borrow().values().find(|file| file.name.path == path).cloned()
    }

    /// Whether one has been named since the last call.
    pub fn has_news(&self) -> bool {
        self.has_grown.take()
    }

    pub fn all(&self) -> Vec<Rc<SceneFile>> {
        self.by_name.borrow().values().cloned().collect()
    }

    pub fn is_loading(&self) -> bool {
        self.all().iter().any(|file| file.is_on_its_way())
    }

    pub fn has_one_to_measure(&self) -> bool {
        !self.to_measure.borrow().is_empty()
    }
}
