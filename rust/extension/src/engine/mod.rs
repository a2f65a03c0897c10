//! Small, safe ways to touch the engine, shared by every feature.

mod collections;
mod convert;
pub mod direct;
pub mod messages;
mod objects;
mod presence;
mod properties;
mod query_sphere;
mod stopwatch;

pub use collections::{ObjectList, PropertyMap};
pub use convert::{ToCore, ToEngine, affine_of, count_from, random_from, rotation_of, transform_of, world_of};
pub use objects::{NodeRef, Valid, emit, lineage, object_from};
pub use presence::Presence;
pub(crate) use properties::setters;
pub use properties::{Checked, drop_unbound, hide_unless, refresh_in_editor};
pub use query_sphere::QuerySphere;
pub use stopwatch::Stopwatch;

/// A `&'static StringName`, interned once: building one from text takes a global lock.
macro_rules! name {
    ($text:literal) => {{
        static NAME: std::sync::LazyLock<godot::builtin::StringName> =
            std::sync::LazyLock::new(|| godot::builtin::StringName::__cstr_with_static($text, true));
        &*NAME
    }};
}
pub(crate) use name;
