//! All that we lean on and that Godot or gdext does not promise. Each has a self-check, and what depends on one that
//! fails is turned off. `direct` and the `name!` macro also lean on gdext's layout, so its version is pinned.

pub mod age;
pub mod bundles;
pub mod callables;
pub mod direct;
pub mod groups;
pub mod scripts;
pub(super) mod trust;
pub mod tweens;

use godot::prelude::*;

use super::messages;

pub use trust::Internal;

type SelfCheck = fn(&Gd<Node>) -> bool;

const NOT_POOLED: &str = "no scene is pooled";

/// The server must be ready. `direct` comes first, because the others use it.
pub fn check(server: &Gd<Node>) {
    let checks: [(Internal, SelfCheck, &str, &str); 7] = [
        (Internal::DirectCalls, direct::self_check, "its direct calls", "it calls the engine the slower way"),
        (Internal::TweenText, tweens::self_check, "the text of a tween", NOT_POOLED),
        (Internal::CallableText, callables::self_check, "the text of a callable", NOT_POOLED),
        (Internal::ObjectAge, age::self_check, "the order of objects' ids", NOT_POOLED),
        (Internal::EngineGroups, groups::self_check, "the engine's own groups", NOT_POOLED),
        (
            Internal::ViewportGroup,
            groups::lists_the_root,
            "the list of viewports",
            "only the main window's camera counts",
        ),
        (Internal::ScriptTokens, scripts::self_check, "exported scripts", "scenes that have one are not pooled"),
    ];
    for (internal, holds, what, consequence) in checks {
        if server.is_instance_valid() && (!holds(server) || is_failed_by_a_test(internal)) {
            internal.distrust();
            messages::warn(format!(
                "SpawnBudget cannot rely on {what} in this version of Godot, so {consequence}. Update SpawnBudget."
            ));
        }
    }
}

fn is_failed_by_a_test(internal: Internal) -> bool {
    let arguments = || godot::classes::Os::singleton().get_cmdline_user_args();
    cfg!(feature = "checked") && arguments().contains(&format!("--fail-self-check={internal:?}"))
}
