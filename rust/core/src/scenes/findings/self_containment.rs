//! Whether a scene's scripts could tell that it was put together in stages. In doubt, they could.

use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::{Declaration, Outline};
use crate::scenes::staging::Wiring;

/// What the engine may call as a node becomes ready.
const ENTRY_CALLBACKS: &str = "_ready _get _set _get_minimum_size";
/// The order of these among siblings is the order in which those were added, and scenery is added first.
const ORDERED_CALLBACKS: &str = "_enter_tree _exit_tree tree_exiting tree_exited child_exiting_tree";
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
const CLOCKS: &str = "Time get_process_frames get_physics_frames get_frames_drawn";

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
        let has_a_setter = |name: &&String| index.named(name).any(|it| it.words().any(|word| word == "set"));
        if let Some(name) = variables.iter().filter(|name| wiring.set_late.contains(*name)).find(has_a_setter) {
            return Some(format!("has a setter for \"{name}\", which may look at other nodes"));
        }
        let made_at_once = variables.iter().flat_map(|name| index.named(name)).filter(|it| !it.is_onready);
        let words = index.words_reached(made_at_once.collect());
        let word = words.into_iter().filter(|word| is_among(CLOCKS, word) || is_autoload(word)).min()?;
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

    let names = ENTRY_CALLBACKS.split(' ').chain(wiring.animated.iter().map(String::as_str));
    let on_ready = scripts.iter().flat_map(|script| &script.declarations).filter(|it| it.is_onready);
    let words = index.words_reached(names.flat_map(|name| index.named(name)).chain(on_ready).collect());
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

    /// The words of these declarations, and of all that they may run.
    fn words_reached(&self, mut pending: Vec<&'a Declaration>) -> FxHashSet<&'a str> {
        let mut words = FxHashSet::default();
        while let Some(declaration) = pending.pop() {
            for line in &declaration.lines {
                for (at, word) in line.iter().enumerate() {
                    let is_called_later = matches!(&line[..at], [.., signal, connect]
                        if connect == "connect" && is_among(LATER_SIGNALS, signal) && !self.declares(signal));
                    let is_a_function = || self.named(word).any(|it| it.lines.len() > 1);
                    if !(is_called_later && at + 1 == line.len() && is_a_function()) && words.insert(word.as_str()) {
                        pending.extend(self.named(word));
                    }
                }
            }
        }
        words
    }
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}
