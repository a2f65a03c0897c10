//! Telling the game's connections from the engine's own, which only their text shows.

use godot::classes::{Label, LabelSettings};
use godot::prelude::*;

/// The engine connects pointers to C++ methods. Their text is `Class::method` in a debug build, and empty in release.
pub fn is_the_games(callable: &Callable) -> bool {
    let Some(target) = callable.object_id() else { return true };
    if !callable.is_custom() {
        return true;
    }
    let text: String = callable.to_variant().stringify().chars().iter().collect();
    let Some((class, method)) = text.split_once("::") else { return !text.is_empty() };
    // `bind` and `unbind` make a custom callable of a game's plain one, and its text is `Class::method` too.
    let wraps_a_method = || {
        let has_it = |target: Gd<Object>| target.get_class() == class && target.has_method(method);
        callable.get_bound_arguments_count() + unbound_count(callable) > 0
            && Gd::try_from_instance_id(target).is_ok_and(has_it)
    };
    // C# wraps its listeners in these two.
    class.contains('(') || class.ends_with("Delegate") || class.ends_with("Middleman") || wraps_a_method()
}

/// An entry of a list of connections, with its flags. Reading by position spares hashing three keys.
pub fn read_connection(entry: &VarDictionary) -> Option<(Signal, Callable, u32)> {
    let values = entry.values_array();
    Some((values.get(0)?.try_to().ok()?, values.get(1)?.try_to().ok()?, values.get(2)?.try_to().ok()?))
}

/// gdext has no binding for this method.
pub fn unbound_count(callable: &Callable) -> usize {
    callable.to_variant().call("get_unbound_arguments_count", &[]).try_to::<u32>().unwrap_or(0) as usize
}

pub(super) fn self_check(server: &Gd<Node>) -> bool {
    let mut label = Label::new_alloc();
    let mut settings = LabelSettings::new_gd();
    label.set_label_settings(&settings);
    settings.connect("changed", &server.callable("is_in_group").bind(vslice!["any"]));
    let connections = settings.get_signal_connection_list("changed");
    let verdicts: Vec<_> = connections.iter_shared().map(|it| Some(is_the_games(&read_connection(&it)?.1))).collect();
    label.free();
    verdicts == [Some(false), Some(true)]
}
