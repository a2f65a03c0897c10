//! Posing a scene by an animation's tracks. An AnimationPlayer would need the tree, and would call the scene's
//! methods.

use godot::classes::animation::TrackType;
use godot::classes::{Animation, AnimationMixer, Skeleton3D};
use godot::prelude::*;
use spawn_budget_core::find_animation;

use crate::engine::{cast, nodes_from};

const POSING_PROPERTIES: [&str; 8] =
    ["position", "rotation", "rotation_degrees", "quaternion", "basis", "scale", "transform", "visible"];

struct Track {
    index: i32,
    node: Gd<Node3D>,
    property: NodePath,
    before: Variant,
    /// A skeleton's, for the positions of its bones.
    motion_scale: f32,
}

pub(super) struct Tracks {
    pub seconds: f64,
    animation: Gd<Animation>,
    tracks: Vec<Track>,
}

impl Tracks {
    pub fn find(root: &Gd<Node>, wanted: &str) -> Result<Self, String> {
        let mixers: Vec<_> = nodes_from(root.clone()).iter().filter_map(cast::<AnimationMixer>).collect();
        let names_of = |mixer: &Gd<AnimationMixer>| {
            mixer.get_animation_list().as_slice().iter().map(GString::to_string).collect::<Vec<_>>()
        };
        let found = mixers.iter().find_map(|mixer| {
            let animation = mixer.get_animation(find_animation(wanted, &names_of(mixer))?)?;
            // An AnimationTree plays its player's animations, and may be the one that names the root motion.
            let is_root_motion =
                |index: &i32| mixers.iter().any(|any| any.get_root_motion_track() == animation.track_get_path(*index));
            let posing = (0..animation.get_track_count()).filter(|index| !is_root_motion(index));
            let tracks = posing.filter_map(|index| track_of(mixer, &animation, index)).collect();
            Some(Self { seconds: animation.get_length().into(), animation, tracks })
        });
        found.ok_or_else(|| {
            let known: Vec<_> = mixers.iter().flat_map(names_of).collect();
            let known = if mixers.is_empty() { "none".into() } else { known.join(", ") };
            format!("it has no animation \"{wanted}\", which is skipped. It has: {known}.")
        })
    }

    pub fn apply(&self, seconds: f64) {
        for Track { index, node, property, motion_scale, .. } in &self.tracks {
            let animation = &self.animation;
            let value = match animation.track_get_type(*index) {
                TrackType::POSITION_3D => {
                    (animation.position_track_interpolate(*index, seconds) * *motion_scale).to_variant()
                }
                TrackType::ROTATION_3D => animation.rotation_track_interpolate(*index, seconds).to_variant(),
                TrackType::SCALE_3D => animation.scale_track_interpolate(*index, seconds).to_variant(),
                TrackType::BEZIER => animation.bezier_track_interpolate(*index, seconds).to_variant(),
                _ => animation.value_track_interpolate(*index, seconds),
            };
            node.clone().set_indexed(property, &value);
        }
    }

    pub fn undo(&self) {
        for track in &self.tracks {
            track.node.clone().set_indexed(&track.property, &track.before);
        }
    }
}

/// `None` for one that poses nothing.
fn track_of(mixer: &AnimationMixer, animation: &Animation, index: i32) -> Option<Track> {
    let path = animation.track_get_path(index);
    if !animation.track_is_enabled(index) || animation.track_get_key_count(index) <= 0 {
        return None;
    }
    let node = cast::<Node3D>(&mixer.get_node_or_null(&mixer.get_root_node())?.get_node_or_null(&path)?)?;
    let subnames =
        if path.get_subname_count() > 0 { path.get_concatenated_subnames().to_string() } else { String::new() };
    let (of_a_node, of_a_bone) = match animation.track_get_type(index) {
        TrackType::POSITION_3D => ("position", Some("position")),
        TrackType::ROTATION_3D => ("quaternion", Some("rotation")),
        TrackType::SCALE_3D => ("scale", Some("scale")),
        TrackType::VALUE | TrackType::BEZIER if POSING_PROPERTIES.contains(&subnames.split(':').next()?) => {
            (subnames.as_str(), None)
        }
        _ => return None,
    };
    let (property, motion_scale) = match of_a_bone {
        Some(part) if !subnames.is_empty() => {
            let skeleton = node.clone().try_cast::<Skeleton3D>().ok()?;
            let bone = skeleton.find_bone(&subnames);
            if bone < 0 {
                return None;
            }
            (format!(":bones/{bone}/{part}"), skeleton.get_motion_scale())
        }
        _ => (format!(":{of_a_node}"), 1.0),
    };
    let property = NodePath::from(&property);
    Some(Track { index, before: node.get_indexed(&property), node, property, motion_scale })
}
