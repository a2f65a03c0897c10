//! State that no stored property shows. An instance in which it has changed is retired.
//!
//! The suite `reuse/every_method` calls every method of every class, and fails on a getter that is missing here.

use godot::prelude::*;

use crate::engine::direct::Watchlist;

/// Each class with the getters that show its hidden state.
const GETTERS: &[(&str, &[&str])] = &[
    ("AnimationPlayer", &["get_animation_library_list"]),
    ("Bone2D", &["get_length", "get_bone_angle"]),
    ("BoneConstraint3D", &["get_setting_count"]),
    ("CSGShape3D", &["get_snap"]),
    ("CanvasItem", &["is_transform_notification_enabled", "is_local_transform_notification_enabled"]),
    ("CollisionObject2D", &["get_shape_owners"]),
    ("CollisionObject3D", &["get_shape_owners"]),
    ("LineEdit", &["has_undo"]),
    ("Mesh", &["get_surface_count"]),
    ("Node3D", &["is_scale_disabled", "is_transform_notification_enabled", "is_local_transform_notification_enabled"]),
    ("RichTextLabel", &["get_parsed_text", "get_paragraph_count"]),
    ("Skeleton3D", &["get_concatenated_bone_names"]),
    ("TileMapLayer", &["get_tile_map_data_as_array"]),
    ("Viewport", &["get_canvas_transform", "get_global_canvas_transform"]),
    ("VisualInstance3D", &["get_sorting_offset", "is_sorting_use_aabb_center"]),
];

/// These switch their transform notifications themselves, as they enter the tree.
const SELF_SWITCHING: [&str; 5] =
    ["AnimatableBody2D", "AnimatableBody3D", "BoneAttachment3D", "SpawnSource", "SpawnSource2D"];

#[derive(Debug, Default)]
pub struct HiddenState {
    values: Vec<(StringName, Variant)>,
    watchlist: Watchlist,
}

impl HiddenState {
    pub(super) fn take(sample: &Gd<Object>) -> Self {
        let is_self_switching = SELF_SWITCHING.iter().any(|class| sample.is_class(*class));
        let getters = GETTERS.iter().filter(|(class, _)| sample.is_class(*class)).flat_map(|(_, getters)| *getters);
        let mut values = Vec::new();
        for &getter in getters {
            if is_self_switching && getter.contains("notification") {
                continue;
            }
            if let Ok(value) = sample.clone().try_call(getter, &[]) {
                values.push((StringName::from(getter), value));
            }
        }
        let watchlist = Watchlist::new(sample, values.iter().map(|(getter, value)| (getter, Some(value))));
        Self { values, watchlist }
    }

    /// The first getter that no longer gives what it did.
    pub fn changed_in(&self, object: &Gd<Object>) -> Option<&StringName> {
        for index in self.watchlist.suspects(object.instance_id_unchecked()) {
            let (getter, authored) = &self.values[index];
            if object.clone().try_call(getter, &[]).ok().as_ref() != Some(authored) {
                return Some(getter);
            }
        }
        None
    }
}
