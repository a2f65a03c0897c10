//! Everything that one running game shares, and the order of a frame.
//!
//! User code can run at almost any step and may call back in. So all state is behind `Cell` and `RefCell`, and no
//! borrow lasts across a call that can reach a script.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use godot::classes::{Engine, ProjectSettings};
use godot::prelude::*;
use spawn_budget_core::spawner::Blocker;
use spawn_budget_core::{Budget, FrameReport};

use crate::debugger::Debugger;
use crate::director::Directors;
use crate::engine::{Stopwatch, direct, messages};
use crate::overlay::Overlay;
use crate::pool::Pool;
use crate::projectiles::Projectiles;
use crate::receiver::CallbackReceiver;
use crate::settings::SettingsReader;
use crate::spawner::{Population, Spawning};
use crate::ticks::{Pass, Ticks};
use crate::viewers::ViewerReader;

/// How many frames pass between two looks for scenes and parents that are gone.
const TIDY_INTERVAL: u64 = 120;

thread_local! {
    /// Only ever set on the main thread, which is how a call from any other is caught.
    static CURRENT: RefCell<Weak<Runtime>> = const { RefCell::new(Weak::new()) };
}

#[derive(Clone, Copy, Debug, Default)]
pub struct LastFrame {
    pub budgeted: FrameReport,
    pub tick_milliseconds: f64,
}

pub struct Runtime {
    pub server: InstanceId,
    pub receiver: CallbackReceiver,
    pub budget: RefCell<Budget>,
    pub population: RefCell<Population>,
    pub spawning: Spawning,
    pub debugger: Debugger,
    pub pool: Pool,
    pub directors: Directors,
    pub ticks: Ticks,
    pub projectiles: Projectiles,
    pub viewers: ViewerReader,
    pub overlay: Overlay,
    pub settings: SettingsReader,
    pub last_frame: Cell<LastFrame>,
    /// The cost of this frame's ticks so far, beyond what was charged to the budget.
    unbudgeted_milliseconds: Cell<f64>,
    is_ticking: Cell<bool>,
}

impl Runtime {
    /// `None` off the main thread, in the editor, and where another server is running already.
    pub fn start(server: InstanceId) -> Option<Rc<Self>> {
        if !godot::init::is_main_thread() || Engine::singleton().is_editor_hint() || Self::current().is_some() {
            return None;
        }
        let runtime = Rc::new(Self {
            server,
            receiver: CallbackReceiver::default(),
            budget: RefCell::default(),
            population: RefCell::default(),
            spawning: Spawning::default(),
            debugger: Debugger::default(),
            pool: Pool::default(),
            directors: Directors::default(),
            ticks: Ticks::default(),
            projectiles: Projectiles::default(),
            viewers: ViewerReader::default(),
            overlay: Overlay::default(),
            settings: SettingsReader::default(),
            last_frame: Cell::default(),
            unbudgeted_milliseconds: Cell::new(0.0),
            is_ticking: Cell::new(false),
        });
        CURRENT.set(Rc::downgrade(&runtime));
        runtime.settings.follow(&runtime);
        Debugger::connect(&runtime.receiver);
        Some(runtime)
    }

    pub fn current() -> Option<Rc<Self>> {
        CURRENT.try_with(|current| current.borrow().upgrade()).ok().flatten()
    }

    /// For a member that a script calls: off the main thread it says so.
    pub fn for_call(member: &str) -> Option<Rc<Self>> {
        require_main_thread(member).then(Self::current).flatten()
    }

    /// For one of our nodes that has entered the tree: without the autoload it says so.
    pub fn for_node(node: &Node) -> Option<Rc<Self>> {
        if Engine::singleton().is_editor_hint() {
            return None;
        }
        let runtime = Self::current();
        if runtime.is_none() {
            messages::warn(format!(
                "{} does nothing without the SpawnBudget autoload. Enable the plugin in Project Settings > Plugins.",
                node.get_class()
            ));
        }
        runtime
    }

    pub fn server_node(&self) -> Option<Gd<Node>> {
        Gd::try_from_instance_id(self.server).ok()
    }

    pub fn tree(&self) -> Option<Gd<SceneTree>> {
        Engine::singleton().get_main_loop()?.try_cast().ok()
    }

    pub fn is_paused(&self) -> bool {
        self.tree().is_some_and(|tree| tree.is_paused())
    }

    /// Runs `work` and charges its time to the millisecond ceiling, less what it charged itself.
    pub fn charged<R>(&self, work: impl FnOnce() -> R) -> R {
        let (stopwatch, before) = (Stopwatch::start(), self.budget.borrow().spent());
        let result = work();
        let mut budget = self.budget.borrow_mut();
        let already = budget.spent() - before;
        budget.charge((stopwatch.milliseconds() - already).max(0.0));
        result
    }

    /// Adds work that a frame reserved time for, and that ran after its tick.
    pub fn amend_last_frame(&self, milliseconds: f64) {
        let mut frame = self.last_frame.get();
        frame.budgeted.milliseconds += milliseconds;
        frame.tick_milliseconds += milliseconds;
        self.last_frame.set(frame);
    }

    pub fn tick(&self, delta: f64) {
        self.exclusively(|| {
            self.timed(|| self.viewers.read(self));
            self.ticks.run(self, Pass::Process, delta);
            self.projectiles.draw(self);
            self.timed(|| self.tick_spawner(delta));
            self.debugger.note_frame(self.last_frame.get().budgeted.milliseconds);
            let budgeted = self.budget.borrow_mut().close_frame();
            let tick_milliseconds = budgeted.milliseconds + self.unbudgeted_milliseconds.take();
            self.last_frame.set(LastFrame { budgeted, tick_milliseconds });
        });
    }

    pub fn physics_tick(&self, delta: f64) {
        self.exclusively(|| {
            self.ticks.run(self, Pass::Physics, delta);
            if !self.is_paused() {
                self.timed(|| {
                    self.pool.physics_stepped();
                    self.place_waiting();
                    self.directors.physics_tick(self);
                });
            }
            self.projectiles.physics_tick(self, delta);
        });
    }

    fn tick_spawner(&self, delta: f64) {
        let paused = self.is_paused();
        if !paused {
            self.population.borrow_mut().advance(delta);
            self.release_those_due();
            self.directors.tick(self, delta);
            self.fill_sources();
            self.scan_rings();
        }
        self.enforce_ceiling();
        self.population.borrow_mut().rescore_if_due();
        self.serve(paused);
        self.report_prewarming();
        if Engine::singleton().get_process_frames().is_multiple_of(TIDY_INTERVAL) {
            self.close_lost_parents();
            self.pool.forget_unused_scenes();
        }
        self.overlay.update(self);
    }

    /// Keeps a script from starting one tick inside another.
    fn exclusively(&self, tick: impl FnOnce()) {
        if !self.is_ticking.replace(true) {
            let _reset = Reset(&self.is_ticking);
            tick();
        }
    }

    /// Counts the time towards `tick_milliseconds`.
    fn timed(&self, work: impl FnOnce()) {
        let (stopwatch, before) = (Stopwatch::start(), self.budget.borrow().spent());
        work();
        let budgeted = self.budget.borrow().spent() - before;
        self.unbudgeted_milliseconds.update(|so_far| so_far + (stopwatch.milliseconds() - budgeted).max(0.0));
    }
}

/// Clears the flag even when a tick unwinds, so that one fault does not stop the addon for good.
struct Reset<'a>(&'a Cell<bool>);

impl Drop for Reset<'_> {
    fn drop(&mut self) {
        self.0.set(false);
    }
}

pub fn missing_plugin_warning() -> Option<String> {
    let is_enabled = ProjectSettings::singleton().has_setting("autoload/SpawnBudget") || Runtime::current().is_some();
    (!is_enabled).then(|| Blocker::NoServer.to_string())
}

pub fn require_main_thread(member: &str) -> bool {
    let is_main = godot::init::is_main_thread();
    if !is_main {
        messages::error(format!(
            "{member} was used from another thread and did nothing. Use call_deferred or set_deferred."
        ));
    }
    is_main
}

/// A node's entry in the runtime, which it may outlive.
pub struct Membership<Id> {
    runtime: Weak<Runtime>,
    pub id: Id,
}

impl<Id: Copy> Membership<Id> {
    pub fn new(runtime: &Rc<Runtime>, id: Id) -> Self {
        Self { runtime: Rc::downgrade(runtime), id }
    }

    pub fn open(&self, member: &str) -> Option<(Rc<Runtime>, Id)> {
        Some((require_main_thread(member).then(|| self.runtime.upgrade())??, self.id))
    }
}

/// The node, if it has not been freed and is in the tree.
pub fn in_tree<T: Inherits<Node>>(node: &Gd<T>) -> Option<Gd<T>> {
    direct::node::is_inside_tree(node).then(|| direct::alive(node))?
}
