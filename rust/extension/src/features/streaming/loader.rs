//! Loading scene files on a thread of our own.
//!
//! Godot's threaded loading waits in the WorkerThreadPool, behind the game's own tasks. And a load belongs to the
//! loader, not to its streamer, so that leaving a level never waits for one.

use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use godot::classes::{ClassDb, Os, RenderingServer, ResourceLoader};
use godot::prelude::*;

use super::files::SceneFile;
use crate::engine::{StateCell, object_from};

/// None of them can be used before all are there.
const FILES_PER_BATCH: usize = 8;

struct Batch {
    /// A Godot Thread, which is called by name: it runs no code of ours.
    thread: Variant,
    files: Vec<Weak<SceneFile>>,
    /// The thread's callable does not keep its array alive.
    _paths: VarArray,
}

#[derive(Default)]
pub(super) struct Loader {
    waiting: StateCell<VecDeque<Weak<SceneFile>>>,
    running: StateCell<Option<Batch>>,
}

impl Loader {
    pub fn request(&self, file: &Rc<SceneFile>) {
        self.waiting.borrow_mut().push_back(Rc::downgrade(file));
    }

    pub fn is_busy(&self) -> bool {
        self.running.borrow().is_some() || !self.waiting.borrow().is_empty()
    }

    /// Hands over what has been loaded, and starts on the next files.
    pub fn poll(&self) {
        if let Some(batch) = self.running.take() {
            if batch.is_running() {
                self.running.replace(Some(batch));
                return;
            }
            let loaded: VarArray = batch.thread.call("wait_to_finish", &[]).try_to().unwrap_or_default();
            for (index, file) in batch.files.iter().enumerate() {
                if let Some(file) = file.upgrade() {
                    file.note_loaded(loaded.get(index).as_ref().and_then(object_from));
                }
            }
        }
        let mut files = Vec::new();
        while files.len() < FILES_PER_BATCH {
            let Some(file) = self.waiting.borrow_mut().pop_front() else { break };
            files.extend(file.upgrade().filter(|file| file.is_requested()));
        }
        if !files.is_empty() {
            let batch = Batch::start(&files);
            self.running.replace(Some(batch));
        }
    }
}

impl Batch {
    fn start(files: &[Rc<SceneFile>]) -> Self {
        let paths: VarArray = files.iter().map(|file| file.name.path.to_variant()).collect();
        let load = Callable::from_object_method(&ResourceLoader::singleton(), "load");
        let load_all = Callable::from_variant_method(&paths.to_variant(), "map").bind(&[load.to_variant()]);
        let thread = ClassDb::singleton().instantiate("Thread");
        thread.call("start", &[load_all.to_variant()]);
        Self { thread, files: files.iter().map(Rc::downgrade).collect(), _paths: paths }
    }

    fn is_running(&self) -> bool {
        self.thread.call("is_alive", &[]).booleanize()
    }
}

/// The game is quitting, and the engine must not go while a thread uses it.
impl Drop for Loader {
    fn drop(&mut self) {
        let Some(batch) = self.running.take() else { return };
        while batch.is_running() {
            // The thread may be waiting for the renderer.
            RenderingServer::singleton().call("force_sync", &[]);
            Os::singleton().delay_msec(1);
        }
        batch.thread.call("wait_to_finish", &[]);
    }
}
