//! Times the parts of each frame, for a budget that follows a target rate. The core's `Pace` decides by them.

use std::cell::Cell;

use godot::classes::{Engine, Os, RenderingServer};
use godot::prelude::*;
use spawn_budget_core::{FrameEnd, Pace};

use crate::classes::Receiver;
use crate::engine::internals::groups::viewports;
use crate::engine::{StateCell, Stopwatch, direct, name, scene_tree};

/// For a display that does not tell its own.
const USUAL_RATE: f64 = 60.0;
/// Asking the window system can take long, and a window seldom moves to another display.
const FRAMES_PER_LOOK_AT_THE_DISPLAY: u64 = 60;

/// Milliseconds since the frame began.
#[derive(Clone, Copy)]
struct Frame {
    number: u64,
    start: Stopwatch,
    spent_at: Option<f64>,
    scripts_end: f64,
    drawing_end: Option<f64>,
}

#[derive(Clone, Copy)]
struct Display {
    read_in: u64,
    rate: f64,
    has_vsync: bool,
}

#[derive(Default)]
pub struct FrameClock {
    /// 0 is the fixed budget, and -1 follows the engine's limit or the display.
    pub target_fps: Cell<i64>,
    pub max_spare_milliseconds: Cell<f64>,
    frame: Cell<Option<Frame>>,
    display: Cell<Option<Display>>,
    pace: StateCell<Pace>,
}

impl FrameClock {
    /// Call it early in the game: a listener that is connected sooner runs before the clock starts.
    pub fn connect(receiver: &Receiver) {
        if let Some(mut tree) = scene_tree() {
            for signal in ["physics_frame", "process_frame"] {
                tree.connect(signal, &receiver.method(name!(c"pass_begins")));
            }
        }
        for signal in ["frame_pre_draw", "frame_post_draw"] {
            RenderingServer::singleton().connect(signal, &receiver.method(name!(c"drawing_goes_on")));
        }
    }

    /// The first pass of a frame begins it, and ends the one before.
    pub fn note_pass_begins(&self) {
        if self.target_fps.get() == 0 {
            self.frame.set(None);
            return;
        }
        let number = Engine::singleton().get_process_frames();
        let last = self.frame.get();
        if last.is_some_and(|last| last.number == number) {
            return;
        }
        let start = Stopwatch::start();
        self.frame.set(Some(Frame { number, start, spent_at: None, scripts_end: 0.0, drawing_end: None }));
        if let Some(end) = last.and_then(|last| self.end_of(last)) {
            self.pace.borrow_mut().note_frame(end);
        }
    }

    /// The budget of this frame, which has `spent` some of it already. `None` where it is fixed.
    pub fn spare_milliseconds(&self, spent: f64, least: f64) -> Option<f64> {
        let used = self.frame.get()?.start.milliseconds() - spent;
        let rate = match (self.target_fps.get(), direct::engine::get_max_fps(&Engine::singleton())) {
            (0, _) => return None,
            (..0, max_fps @ 1..) => max_fps as f64,
            (..0, _) => self.display().rate,
            (rate, _) => rate as f64,
        };
        Some(self.pace.borrow_mut().spare(1000.0 / rate, used.max(0.0), least, self.max_spare_milliseconds.get()))
    }

    pub fn note_budget_is_spent(&self, receiver: &Receiver) {
        if self.frame.get().is_some() {
            self.note(|frame, now| frame.spent_at = Some(now));
            receiver.call_at_end_of_frame(name!(c"scripts_end"));
        }
    }

    pub fn note_scripts_end(&self) {
        self.note(|frame, now| frame.scripts_end = now);
    }

    /// With a thread for drawing, the wait for it ends before a draw, and the end of one comes at any time.
    pub fn note_drawing_goes_on(&self) {
        self.note(|frame, now| {
            if frame.scripts_end > 0.0 {
                frame.drawing_end = Some(now);
            }
        });
    }

    fn note(&self, change: impl FnOnce(&mut Frame, f64)) {
        if let Some(mut frame) = self.frame.get() {
            let now = frame.start.milliseconds();
            change(&mut frame, now);
            self.frame.set(Some(frame));
        }
    }

    fn end_of(&self, frame: Frame) -> Option<FrameEnd> {
        let whole = frame.start.milliseconds();
        let spent_at = frame.spent_at?;
        let scripts_end = frame.scripts_end.max(spent_at);
        let drawing_end = frame.drawing_end.unwrap_or(scripts_end);
        let display = self.display();
        let was_drawn = frame.drawing_end.is_some();
        let has_vsync = was_drawn && display.has_vsync;
        Some(FrameEnd {
            whole,
            scripts: scripts_end - spent_at,
            drawing: drawing_end - scripts_end,
            rendering: if has_vsync { rendering_milliseconds() } else { 0.0 },
            gap: whole - drawing_end,
            refresh: has_vsync.then_some(1000.0 / display.rate),
            shortest: shortest_frame(was_drawn),
        })
    }

    fn display(&self) -> Display {
        let now = Engine::singleton().get_process_frames();
        if let Some(display) = self.display.get().filter(|it| now < it.read_in + FRAMES_PER_LOOK_AT_THE_DISPLAY) {
            return display;
        }
        let server = Engine::singleton().get_singleton(name!(c"DisplayServer"));
        let ask = |question: &str| server.clone().map(|mut server| server.call(question, &[])).unwrap_or_default();
        let rate = ask("screen_get_refresh_rate").try_to::<f64>().ok().filter(|rate| rate.is_normal() && *rate > 0.0);
        let has_vsync = ask("window_get_vsync_mode").booleanize();
        let display = Display { read_in: now, rate: rate.unwrap_or(USUAL_RATE), has_vsync };
        self.display.set(Some(display));
        display
    }
}

/// The engine sleeps for `max_fps`, and also in its low processor mode and while it cannot draw.
fn shortest_frame(was_drawn: bool) -> f64 {
    let max_fps = direct::engine::get_max_fps(&Engine::singleton());
    let for_max_fps = if max_fps > 0 { 1000.0 / max_fps as f64 } else { 0.0 };
    let os = Os::singleton();
    if was_drawn && !os.get(name!(c"low_processor_usage_mode")).booleanize() {
        return for_max_fps;
    }
    let microseconds: f64 = os.get(name!(c"low_processor_usage_mode_sleep_usec")).try_to_relaxed().unwrap_or_default();
    for_max_fps.max(microseconds / 1000.0)
}

/// The main thread's part of the last draw, without the wait for the display.
fn rendering_milliseconds() -> f64 {
    let mut server = RenderingServer::singleton();
    let Some(tree) = scene_tree() else { return 0.0 };
    if !server.call(name!(c"is_on_render_thread"), &[]).booleanize() {
        return 0.0;
    }
    let mut ask = |method: &StringName, arguments: &[Variant]| server.call(method, arguments).try_to().unwrap_or(0.0);
    let mut milliseconds: f64 = ask(name!(c"get_frame_setup_time_cpu"), &[]);
    for viewport in viewports(&tree) {
        let viewport = direct::viewport::get_viewport_rid(&viewport);
        ask(name!(c"viewport_set_measure_render_time"), vslice![viewport, true]);
        milliseconds += ask(name!(c"viewport_get_measured_render_time_cpu"), vslice![viewport]);
    }
    milliseconds
}
