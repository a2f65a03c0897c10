//! What the text of a script tells about throttling it. Each script is read once.

use godot::classes::Script;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::pass::Pass;
use crate::engine::StateCell;
use crate::engine::internals::scripts::outline_of;

/// By [`Pass`]: the methods with which a script switches its processing, or reads it.
const SWITCHES: [[&str; 2]; 2] = [["set_process", "is_processing"], ["set_physics_process", "is_physics_processing"]];

#[derive(Clone, Copy)]
struct ScriptFacts {
    /// By [`Pass`].
    may_stop_itself: [bool; 2],
    need_for_every_tick: Option<&'static str>,
}

impl ScriptFacts {
    fn of(script: &Gd<Script>) -> Self {
        let outline = if script.is_class("GDScript") { outline_of(script) } else { None };
        // A script that cannot be read may do anything.
        let Some(outline) = outline else { return Self { may_stop_itself: [true; 2], need_for_every_tick: None } };
        Self {
            may_stop_itself: SWITCHES.map(|names| names.iter().any(|name| outline.mentions(name))),
            need_for_every_tick: outline.need_for_every_tick(),
        }
    }
}

#[derive(Default)]
pub(super) struct Scripts(StateCell<FxHashMap<InstanceId, ScriptFacts>>);

impl Scripts {
    /// Why it must run at full rate, if it must.
    pub fn need_for_every_tick(&self, script: &Gd<Script>) -> Option<&'static str> {
        self.facts(script).need_for_every_tick
    }

    /// Whether it may switch its own processing.
    pub fn may_stop_itself(&self, script: &Gd<Script>, pass: Pass) -> bool {
        self.facts(script).may_stop_itself[pass as usize]
    }

    fn facts(&self, script: &Gd<Script>) -> ScriptFacts {
        *self.0.borrow_mut().entry(script.instance_id()).or_insert_with(|| ScriptFacts::of(script))
    }
}
