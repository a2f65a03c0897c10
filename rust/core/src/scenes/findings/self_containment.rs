//! Whether a scene's scripts could tell that it was put together in stages. In doubt, they could.

use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::{Declaration, Outline};
use crate::scenes::staging::Wiring;

/// What the engine may call as a node becomes ready.
const ENTRY_CALLBACKS: &str = "_ready _get _set _get_minimum_size";
/// The order of these among siblings is the order in which those were added, and scenery is added first.
const ORDERED_CALLBACKS: &str =
    "_enter_tree tree_entered child_entered_tree _exit_tree tree_exiting tree_exited child_exiting_tree";
/// Every way from a node to what is not below it, to code that is not in the scene's scripts, or to a member by text.
const WAYS_OUT: &str = "get_parent get_parent_node_3d get_parent_control find_parent owner get_owner get_index \
    add_sibling reparent replace_by free is_greater_than get_tree get_main_loop root get_viewport get_window \
    get_last_exclusive_window get_canvas_layer_node get_world_2d get_world_3d multiplayer get_multiplayer rpc rpc_id \
    move_and_slide move_and_collide test_move apply_floor_snap force_raycast_update force_shapecast_update \
    PhysicsServer2D PhysicsServer3D Performance get_singleton instance_from_id get_incoming_connections \
    get_signal_connection_list get_connections get_local_scene load ResourceLoader ClassDB Expression instantiate \
    create_instance set_script call callv Callable Signal emit_signal propagate_call notification \
    propagate_notification get_indexed set_indexed advance seek custom_step";
/// In a string: a path that leads up or starts at the root, the owner by name, or a file that may bring a script.
const TEXTS_THAT_LEAD_OUT: [&str; 7] = ["..", "root", "owner", ".gd", ".tres", ".res", "uid:"];
/// The engine's signals that come from a later step or frame, never from a node that enters the tree.
const LATER_SIGNALS: &str = "body_entered body_exited body_shape_entered body_shape_exited area_entered area_exited \
    area_shape_entered area_shape_exited input_event mouse_entered mouse_exited screen_entered screen_exited timeout \
    finished animation_finished animation_looped velocity_computed";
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
        if let Some(callback) = self.early_callback() {
            return Some(format!("has {callback}"));
        }
        if self.mentions("child_order_changed") || wiring.signals.contains("child_order_changed") {
            return Some("listens to child_order_changed".into());
        }
        let index = Index::of(&[self]);
        let has_a_setter = |name: &&String| index.named(name).any(has_setter);
        if let Some(name) = variables.iter().filter(|name| wiring.set_late.contains(*name)).find(has_a_setter) {
            return Some(format!("has a setter for \"{name}\", which may look at other nodes"));
        }
        let mut run_at_once = Vec::new();
        for name in variables {
            for declaration in index.named(name).filter(|it| !it.is_onready) {
                let first_value = declaration.words().take_while(|word| !["get", "set"].contains(word));
                run_at_once.extend(first_value.filter(|word| word != name));
                if wiring.stored.contains(name) {
                    run_at_once.push(name.as_str());
                }
            }
        }
        let words = index.words_reached(run_at_once);
        let word = words.into_iter().filter(|word| is_among(TIMED, word) || is_autoload(word)).min()?;
        Some(format!("uses {word} as it is made"))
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
    let index = Index::of(scripts);
    let names_another_part = |texts: &str| wiring.unique_names.iter().any(|name| texts.contains(&format!("%{name}")));
    let leads_out = |texts: &str| TEXTS_THAT_LEAD_OUT.iter().any(|it| texts.contains(it)) || names_another_part(texts);
    let can_tell = |script: &&Outline| {
        leads_out(&script.literals) || ORDERED_CALLBACKS.split(' ').any(|callback| script.mentions(callback))
    };
    if wiring.reaches_anywhere || scripts.iter().any(can_tell) {
        return false;
    }

    let declarations = || scripts.iter().flat_map(|script| &script.declarations);
    let mut starts: Vec<_> = ENTRY_CALLBACKS.split(' ').collect();
    starts.extend(wiring.animated.iter().map(String::as_str));
    starts.extend(declarations().filter(|it| it.is_onready).flat_map(Declaration::words));
    // A setter may await one of these, and then goes on as its node enters.
    let setters: Vec<_> = declarations().filter(|it| has_setter(it)).flat_map(Declaration::words).collect();
    if index.words_reached(setters.clone()).iter().any(|word| ["ready", "visibility_changed"].contains(word)) {
        starts.extend(setters);
    }
    let words = index.words_reached(starts);
    let is_a_way_out = |word: &&str| {
        is_among(WAYS_OUT, word)
            || wiring.scripted_values.contains(*word)
            || wiring.unique_names.contains(*word)
            || is_autoload(word)
            || (!index.declares(word) && is_global_class(word))
    };
    let stays_quiet = |signal: &String| {
        (is_among(LATER_SIGNALS, signal) && !index.declares(signal))
            || (index.declares(signal) && !words.contains(signal.as_str()))
    };
    !words.iter().any(is_a_way_out) && wiring.signals.iter().all(stays_quiet)
}

/// The declarations of some scripts by name. A name stands for all that have it, since any of them may be meant.
struct Index<'a>(FxHashMap<&'a str, Vec<&'a Declaration>>);

impl<'a> Index<'a> {
    fn of(scripts: &[&'a Outline]) -> Self {
        let mut index = FxHashMap::<_, Vec<_>>::default();
        for declaration in scripts.iter().flat_map(|script| &script.declarations) {
            // The constants in an annotation's arguments come before the name.
            for word in &declaration.lines[0] {
                index.entry(word.as_str()).or_default().push(declaration);
                if word.contains(char::is_lowercase) {
                    break;
                }
            }
        }
        Self(index)
    }

    fn declares(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &'a Declaration> + use<'a, '_> {
        self.0.get(name).into_iter().flatten().copied()
    }

    /// These words, and those of all that they may run.
    fn words_reached(&self, mut pending: Vec<&'a str>) -> FxHashSet<&'a str> {
        let mut words = FxHashSet::default();
        while let Some(word) = pending.pop() {
            if words.insert(word) {
                let lines = self.named(word).flat_map(|declaration| &declaration.lines);
                pending.extend(lines.flat_map(|line| self.without_later_handler(line)).map(String::as_str));
            }
        }
        words
    }

    /// In `timeout.connect(close)`, `close` does not run yet.
    fn without_later_handler(&self, line: &'a [String]) -> &'a [String] {
        let [.., signal, connect, _handler] = line else { return line };
        let is_later = connect == "connect" && is_among(LATER_SIGNALS, signal) && !self.declares(signal);
        if is_later { &line[..line.len() - 1] } else { line }
    }
}

fn has_setter(declaration: &Declaration) -> bool {
    declaration.words().any(|word| word == "set")
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}
