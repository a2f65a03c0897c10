//! Names of methods, signals and groups for hot paths.

/// A `&'static StringName`, interned once: building one from text takes a global lock.
macro_rules! name {
    ($text:literal) => {{
        static NAME: std::sync::LazyLock<godot::builtin::StringName> =
            std::sync::LazyLock::new(|| godot::builtin::StringName::__cstr_with_static($text, true));
        &*NAME
    }};
}
pub(crate) use name;
