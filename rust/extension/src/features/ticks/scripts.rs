//! What a script's code tells about throttling it. Each script is read once.

use std::rc::Rc;

use godot::classes::Script;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::client_state::ClientSettings;
use super::dimensions::character_body;
use super::pass::Pass;
use super::stepping::Plan;
use crate::engine::StateCell;
use crate::engine::internals::scripts::outline_of;
use crate::scenes::Property;

/// By [`Pass`]: the methods with which a script switches its processing, or reads it.
const SWITCHES: [[&str; 2]; 2] = [["set_process", "is_processing"], ["set_physics_process", "is_physics_processing"]];
const UNREADABLE: &str = "its script is no GDScript that can be read, so it may count on every tick.";
const SLIDES_ANOTHER: &str = "its script slides something other than its own CharacterBody.";
const MOVES_A_SOLID: &str = "its script moves a body that physics moves too, or that others may stand on.";

/// Fails with why the script needs every tick.
type Planned = Result<Rc<Plan>, Rc<str>>;

/// Each part is by [`Pass`].
struct ScriptFacts {
    may_stop_itself: [bool; 2],
    plans: [Planned; 2],
}

impl ScriptFacts {
    fn of(script: &Gd<Script>) -> Self {
        let outline = if script.is_class("GDScript") { outline_of(script) } else { None };
        let Some(outline) = outline else {
            return Self { may_stop_itself: [true; 2], plans: [UNREADABLE; 2].map(|cause| Err(cause.into())) };
        };
        let variables = Property::list(&script.get_script_property_list());
        let is_whole =
            |it: &&Property| [VariantType::INT, VariantType::VECTOR2I, VariantType::VECTOR3I].contains(&it.kind);
        let whole_numbers: Vec<_> = variables.iter().filter(is_whole).map(|it| it.name.to_string()).collect();
        Self {
            may_stop_itself: SWITCHES.map(|names| names.iter().any(|name| outline.uses(name))),
            plans: outline
                .tick_plans(&whole_numbers)
                .map(|plan| plan.map(|plan| Rc::new(Plan::new(plan))).map_err(Rc::from)),
        }
    }
}

#[derive(Default)]
pub(super) struct Scripts(StateCell<FxHashMap<InstanceId, Rc<ScriptFacts>>>);

impl Scripts {
    /// Why the scripts of these nodes must run at full rate, if they must.
    pub fn need_for_every_tick(&self, nodes: &[Gd<Node>], settings: ClientSettings) -> Option<Rc<str>> {
        let mut passes = [Pass::Physics, Pass::Process].into_iter().filter(|pass| settings.passes[*pass as usize]);
        passes.find_map(|pass| nodes.iter().find_map(|node| self.plan(node, pass)?.err()))
    }

    /// `None` for a node that has no script with that pass's callback.
    pub fn plan(&self, node: &Gd<Node>, pass: Pass) -> Option<Planned> {
        let script = node.get_script()?;
        if !node.has_method(pass.callback()) {
            return None;
        }
        let planned = self.facts(&script).plans[pass as usize].clone();
        let is_a_character = character_body(node).is_some();
        let is_a_body = || node.is_class("PhysicsBody3D") || node.is_class("PhysicsBody2D");
        Some(match planned {
            Ok(plan) if plan.slides && !is_a_character => Err(SLIDES_ANOTHER.into()),
            Ok(plan) if plan.sets_pose && !is_a_character && is_a_body() => Err(MOVES_A_SOLID.into()),
            other => other,
        })
    }

    /// Whether the node's script may switch its own processing.
    pub fn may_stop_itself(&self, node: &Gd<Node>, pass: Pass) -> bool {
        node.get_script().is_some_and(|script| self.facts(&script).may_stop_itself[pass as usize])
    }

    fn facts(&self, script: &Gd<Script>) -> Rc<ScriptFacts> {
        if let Some(facts) = self.0.borrow().get(&script.instance_id()) {
            return facts.clone();
        }
        let facts = Rc::new(ScriptFacts::of(script));
        self.0.borrow_mut().insert(script.instance_id(), facts.clone());
        facts
    }
}
