//! When a script's callback may skip ticks and still come out as it does at full rate.
//!
//! The callback is followed through `statements`, `expressions` and `calls`, which note its `effects`. `plan` sorts
//! those by one rule: whatever the callback both changes and reads must be at rest before a tick is skipped. Anything
//! that cannot be followed, or watched while the game runs, means full rate.

mod calls;
mod effects;
mod expressions;
mod plan;
mod statements;

use rustc_hash::FxHashMap;

use super::outline::Outline;
use super::syntax::{Function, Local};
pub use effects::Place;
use effects::{Effects, Value};

const CALLBACKS: [&str; 2] = ["_process", "_physics_process"];

/// What has to be known of a running script to let one of its callbacks skip ticks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TickPlan {
    /// Ticks are skipped only after a call that changed none of these.
    pub watched: Vec<Place>,
    pub countdowns: Vec<Countdown>,
    /// A call gets all the time since the last one. Otherwise it gets one tick's, and the rest is made up for it.
    pub takes_long_delta: bool,
    /// It moves its node with `move_and_slide` or `move_and_collide`.
    pub slides: bool,
    /// It sets its node's position or rotation.
    pub sets_pose: bool,
    /// It acts on where some node is, which may change as another script moves the client's parent.
    pub reads_a_position: bool,
}

/// A variable that only ever gains or loses `delta`, or is set anew, and is only compared.
#[derive(Clone, Debug, PartialEq)]
pub struct Countdown {
    pub variable: String,
    /// What it is compared with. The tick in which it passes one of these must not be skipped.
    pub bounds: Vec<Bound>,
    /// The callback sets it anew when it runs out.
    pub restarts: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Bound {
    Number(f64),
    /// One of the script's variables or constants.
    Named(String),
}

/// Fails with why the script needs every tick.
type Followed<T = Value> = Result<T, String>;

struct Run<'a> {
    script: &'a Outline,
    effects: Effects,
    running: Vec<&'a Function>,
    /// The variables that the conditions around the running statement compare with a bound.
    tested: Vec<(String, Bound)>,
    /// The running statement runs once when a countdown runs out, and not in each tick.
    is_in_an_event: bool,
    /// It does not run in every call.
    is_conditional: bool,
    steps_left: usize,
    depth: usize,
}

/// One call of a function.
#[derive(Default)]
struct Frame {
    /// That of the declaration that is running.
    level: usize,
    locals: FxHashMap<Local, Value>,
    result: Option<Value>,
}

impl Outline {
    /// For `_process` and for `_physics_process`. Each fails with why it needs every tick.
    /// `whole_numbers` are the variables whose type holds no fractions.
    pub fn tick_plans(&self, whole_numbers: &[String]) -> [Result<TickPlan, String>; 2] {
        let [process, physics] = CALLBACKS.map(|callback| self.effects_of(callback));
        let plan = |own: &Followed<Effects>, other: &Followed<Effects>| {
            own.as_ref().map_err(String::clone)?.plan(self, other.as_ref().ok(), whole_numbers)
        };
        [plan(&process, &physics), plan(&physics, &process)]
    }

    fn effects_of(&self, callback: &str) -> Followed<Effects> {
        if self.has_gaps {
            return Err("its script, or one that it extends, is an inner class, which cannot be read.".into());
        }
        let mut run = Run {
            script: self,
            effects: Effects::default(),
            running: Vec::new(),
            tested: Vec::new(),
            is_in_an_event: false,
            is_conditional: false,
            steps_left: 20_000,
            depth: 0,
        };
        if let Some((declaration, function)) = self.function_from(0, callback) {
            run.run_function(function, declaration.level, vec![Value::delta()])?;
        }
        Ok(run.effects)
    }
}
