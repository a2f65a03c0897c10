//! Whether a scene's scripts could tell that it was put together in stages. In doubt, they could.

use rustc_hash::{FxHashMap, FxHashSet};

use super::mentions::Mention;
use super::outline::Outline;
use super::syntax::{Declaration, Declared, Expression};
use super::vocabulary::{LATER_SIGNALS, is_among};
use crate::scenes::staging::Wiring;

/// They run while a scene is instantiated.
const EARLY_CALLBACKS: [&str; 3] = ["_init", "_notification", "_set"];
/// What the engine may call as a node becomes ready.
const ENTRY_CALLBACKS: &str = "_ready _get _set _get_minimum_size";
/// The order of these among siblings is the order in which those were added, and scenery is added first.
const ORDERED_CALLBACKS: [&str; 2] = ["_enter_tree", "_exit_tree"];
const ORDERED_SIGNALS: &str = "tree_entered child_entered_tree tree_exiting tree_exited child_exiting_tree";
/// Every way from a node to what is not below it, to code that is not in the scene's scripts, or to a member by text.
const WAYS_OUT: &str = "get_parent get_parent_node_3d get_parent_control find_parent owner get_owner get_index \
    add_sibling reparent replace_by free is_greater_than get_tree get_main_loop root get_viewport get_window \
    get_last_exclusive_window get_canvas_layer_node get_world_2d get_world_3d multiplayer get_multiplayer rpc rpc_id \
    move_and_slide move_and_collide test_move apply_floor_snap force_raycast_update force_shapecast_update \
    PhysicsServer2D PhysicsServer3D Performance get_singleton instance_from_id get_incoming_connections \
    get_signal_connection_list get_connections get_local_scene load ResourceLoader ClassDB Expression instantiate \
    create_instance set_script call callv Callable Signal emit_signal propagate_call notification \
    propagate_notification get_indexed set_indexed advance seek custom_step";
/// What depends on the frame in which it runs.
const TIMED: &str = "Time get_process_frames get_physics_frames get_frames_drawn get_main_loop call_deferred \
    set_deferred CONNECT_DEFERRED queue_free";

impl Outline {
    /// What in the script could tell that it was made some frames early, while the scenery was missing.
    pub fn staging_obstacle(
        &self,
        variables: &[String],
        wiring: &Wiring,
        is_autoload: impl Fn(&str) -> bool,
    ) -> Option<String> {
        if self.has_gaps {
            return Some("cannot be read".into());
        }
        if let Some(callback) = EARLY_CALLBACKS.iter().find(|callback| self.function(callback).is_some()) {
            return Some(format!("has {callback}"));
        }
        if self.may_use_signal("child_order_changed") || wiring.signals.contains("child_order_changed") {
            return Some("listens to child_order_changed".into());
        }
        if let Some(name) = variables.iter().find(|name| wiring.set_late.contains(*name) && self.has_setter(name)) {
            return Some(format!("has a setter for \"{name}\", which may look at other nodes"));
        }
        let mut run_at_once = Vec::new();
        for name in variables {
            let Some(variable) = self.variable(name).filter(|it| !it.is_onready) else { continue };
            if let Some(value) = &variable.value {
                value.visit(0, &mut |expression, line| self.add_mentions(expression, line, &mut run_at_once));
            }
            if wiring.stored.contains(name)
                && let Some(setter) = &variable.setter
            {
                run_at_once.extend(self.mentions_in_function(setter));
            }
        }
        let reached = Index::of(&[self]).reached(run_at_once.into_iter().map(|it| (self, it)).collect());
        let is_timed = |it: &Mention| is_among(TIMED, it.name) || (it.is_bare() && is_autoload(it.name));
        let name = reached.iter().filter(|it| !it.is_own && is_timed(it)).map(|it| it.name).min()?;
        Some(format!("uses {name} as it is made"))
    }

    /// One of the engine's, as a member or by its name, as in `connect("renamed", …)`.
    fn may_use_signal(&self, signal: &str) -> bool {
        self.mentions().iter().any(|mention| mention.may_be(signal) || connects_to(mention) == Some(signal))
    }
}

/// Whether all that the scripts do as they become ready is to their own nodes and those below them. They then cannot
/// tell what else is in the tree, or is ready. `is_global_class` is for the game's own classes.
pub fn are_self_contained(
    scripts: &[&Outline],
    wiring: &Wiring,
    is_autoload: impl Fn(&str) -> bool,
    is_global_class: impl Fn(&str) -> bool,
) -> bool {
    let can_tell = |script: &&Outline| {
        script.texts().iter().any(|text| may_lead_out(text, wiring))
            || ORDERED_CALLBACKS.iter().any(|callback| script.function(callback).is_some())
            || ORDERED_SIGNALS.split(' ').any(|signal| script.may_use_signal(signal))
    };
    if wiring.reaches_anywhere || scripts.iter().any(can_tell) {
        return false;
    }

    let index = Index::of(scripts);
    let mut starts = Vec::new();
    let mut setters = Vec::new();
    for &script in scripts {
        for declaration in &script.declarations {
            let name = declaration.name.as_str();
            let is_a_callback = declaration.function().is_some() && is_among(ENTRY_CALLBACKS, name);
            if is_a_callback || wiring.animated.contains(name) || declaration.variable().is_some_and(|it| it.is_onready)
            {
                starts.extend(run_by(script, declaration));
            }
            if script.has_setter(name) {
                setters.extend(run_by(script, declaration));
            }
        }
    }
    // A setter may await one of these, and then goes on as its node enters.
    if index.reached(setters.clone()).iter().any(|it| it.may_be("ready") || it.may_be("visibility_changed")) {
        starts.extend(setters);
    }
    let reached = index.reached(starts);
    let is_a_way_out = |it: &Mention| {
        let is_scripts_own_class = scripts.iter().any(|script| script.global_name == it.name);
        let is_global = is_autoload(it.name) || (is_global_class(it.name) && !is_scripts_own_class);
        wiring.scripted_values.contains(it.name)
            || (!it.is_own && (is_among(WAYS_OUT, it.name) || (it.is_bare() && is_global)))
    };
    let stays_quiet = |signal: &String| {
        if index.declares_signal(signal) {
            !reached.iter().any(|it| it.name == signal)
        } else {
            is_among(LATER_SIGNALS, signal)
        }
    };
    !reached.iter().any(is_a_way_out) && wiring.signals.iter().all(stays_quiet)
}

/// A path that leads up, from the root or to another part, the owner by name, or a file that may bring a script.
fn may_lead_out(text: &str, wiring: &Wiring) -> bool {
    let is_a_way_out = |step: &str| {
        matches!(step, ".." | "root" | "owner")
            || step.strip_prefix('%').is_some_and(|name| name.is_empty() || wiring.unique_names.contains(name))
    };
    text.split(['/', ':']).any(is_a_way_out)
        || text.starts_with("uid:")
        || [".gd", ".tres", ".res"].iter().any(|ending| text.ends_with(ending))
}

fn connects_to<'a>(mention: &Mention<'a>) -> Option<&'a str> {
    let is_by_name = mention.may_be("connect") || mention.may_be("Signal");
    let text =
        |argument: &'a Expression| if let Expression::Text(name) = argument { Some(name.as_str()) } else { None };
    if is_by_name { mention.arguments?.iter().find_map(text) } else { None }
}

/// What a declaration mentions, each with its script. In `timeout.connect(close)`, `close` does not run yet.
fn run_by<'a>(script: &'a Outline, declaration: &'a Declaration) -> Vec<(&'a Outline, Mention<'a>)> {
    let mut later_handlers = Vec::new();
    let mut mentions = Vec::new();
    declaration.visit(&mut |expression, line| {
        if let Expression::Call { receiver, method, arguments } = expression
            && let Expression::Member(emitter, signal) = &**receiver
            && method == "connect"
            && is_among(LATER_SIGNALS, signal)
            && !(**emitter == Expression::This && script.declares(signal))
        {
            later_handlers.extend(arguments.first());
        }
        if !later_handlers.iter().any(|handler| std::ptr::eq(*handler, expression)) {
            script.add_mentions(expression, line, &mut mentions);
        }
    });
    mentions.into_iter().map(|mention| (script, mention)).collect()
}

/// The declarations of some scripts by name, each with the class that it is in.
struct Index<'a>(FxHashMap<&'a str, Vec<(&'a Outline, &'a Declaration)>>);

impl<'a> Index<'a> {
    fn of(scripts: &[&'a Outline]) -> Self {
        let mut index = FxHashMap::<_, Vec<_>>::default();
        for (class, declaration) in scripts.iter().flat_map(|script| script.all_declarations()) {
            index.entry(declaration.name.as_str()).or_default().push((class, declaration));
        }
        Self(index)
    }

    fn named(&self, name: &str) -> &[(&'a Outline, &'a Declaration)] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    fn declares_signal(&self, name: &str) -> bool {
        self.named(name).iter().any(|(_, declaration)| declaration.what == Declared::Signal)
    }

    /// These mentions, and those of all that they may run. A member of another object may be any script's.
    fn reached(&self, mut pending: Vec<(&'a Outline, Mention<'a>)>) -> Vec<Mention<'a>> {
        let mut seen = FxHashSet::default();
        let mut mentions = Vec::new();
        while let Some((script, mention)) = pending.pop() {
            mentions.push(mention);
            let mut meant = Vec::new();
            if mention.is_own {
                meant.extend(script.named(mention.name).map(|declaration| (script, declaration)));
            } else if !mention.is_bare() {
                meant.extend(self.named(mention.name));
            }
            while let Some((class, declaration)) = meant.pop() {
                if let Declared::Class(inner) = &declaration.what {
                    meant.extend(inner.all_declarations());
                } else if seen.insert(std::ptr::from_ref(declaration)) {
                    pending.extend(run_by(class, declaration));
                }
            }
        }
        mentions
    }
}
