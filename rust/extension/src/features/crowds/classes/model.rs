//! The resource that holds a crowd's baked, animated mesh.

use godot::classes::ArrayMesh;
use godot::prelude::*;
use spawn_budget_core::crowds::{Clip, Clips};
use spawn_budget_core::find_animation;

use crate::classes::{PropertyMap, require_main_thread};
use crate::engine::messages;
use crate::features::crowds::dimensions::{BakedModel, bake};

const MOST_FRAMES_PER_SECOND: i64 = 240;

/// An animated scene, baked into one mesh whose shader plays its animations. It is the look of a `SpawnBudgetCrowd`.
///
/// ```gdscript
/// var crowd := SpawnBudgetCrowd.new()
/// crowd.model = SpawnBudgetCrowdModel.bake(preload("res://enemy.tscn"), ["idle", "walk"])
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct SpawnBudgetCrowdModel {
    /// All the scene's surfaces, with their materials.
    #[export]
    pub mesh: Option<Gd<ArrayMesh>>,

    /// For each name a Vector3: its first frame, its number of frames, and its length in seconds.
    #[export]
    animations: PropertyMap,

    base: Base<Resource>,
}

#[godot_api]
impl SpawnBudgetCrowdModel {
    /// Bakes these animations of a scene, such as an imported glTF. A name that it lacks is skipped, with a warning.
    /// Returns null, with an error, for a scene that cannot be baked.
    #[func]
    fn bake(
        scene: Option<Gd<PackedScene>>,
        animations: PackedStringArray,
        #[opt(default = 30)] frames_per_second: i64,
    ) -> Option<Gd<Self>> {
        if !require_main_thread("SpawnBudgetCrowdModel.bake") {
            return None;
        }
        let subject = scene.as_ref().map_or("A scene".into(), |it| format!("Scene \"{}\"", messages::scene_label(it)));
        let names: Vec<_> = animations.as_slice().iter().map(GString::to_string).collect();
        let baked = match scene {
            None => Err("it is null. Pass a PackedScene.".into()),
            Some(_) if !(1..=MOST_FRAMES_PER_SECOND).contains(&frames_per_second) => {
                Err(format!("frames_per_second must be from 1 to {MOST_FRAMES_PER_SECOND}."))
            }
            Some(scene) => bake(&scene, &names, frames_per_second as f64),
        };
        let BakedModel { mesh, clips, remarks } = match baked {
            Ok(baked) => baked,
            Err(cause) => {
                messages::error(format!("{subject} cannot be baked: {cause}"));
                return None;
            }
        };
        for remark in remarks {
            messages::warn(format!("{subject} is baked, but {remark}"));
        }
        let entry = |(name, clip): (String, Clip)| {
            (name.to_variant(), Vector3::new(clip.first, clip.frames, clip.seconds).to_variant())
        };
        let animations = PropertyMap(clips.into_iter().map(entry).collect::<VarDictionary>().upcast_any_dictionary());
        Some(Gd::from_init_fn(|base| Self { mesh: Some(mesh), animations, base }))
    }

    /// The names of its animations.
    #[func]
    pub fn get_animation_names(&self) -> PackedStringArray {
        self.animations.0.iter_shared().map(|(name, _)| name.stringify()).collect()
    }
}

impl SpawnBudgetCrowdModel {
    pub fn clips(&self, names: [&StringName; 4]) -> Clips {
        let known = self.known_names();
        names.map(|name| self.clip_among(&name.to_string(), &known))
    }

    pub fn clip_named(&self, name: &str) -> Option<Clip> {
        self.clip_among(name, &self.known_names())
    }

    fn known_names(&self) -> Vec<String> {
        self.get_animation_names().as_slice().iter().map(GString::to_string).collect()
    }

    fn clip_among(&self, name: &str, known: &[String]) -> Option<Clip> {
        let numbers: Vector3 = self.animations.0.get(&find_animation(name, known)?.to_variant())?.try_to().ok()?;
        numbers.is_finite().then_some(Clip { first: numbers.x, frames: numbers.y, seconds: numbers.z })
    }
}
