//! What the values in a scene's files hold: paths, scripts, local resources and animations.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::Script;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashSet;
use spawn_budget_core::scenes::staging::{ValueFacts, Wiring};

use crate::engine::object_from;
use crate::scenes::findings::Property;

/// A collection can hold itself.
const DEEPEST: usize = 16;

/// The objects that have been found in values, each once, and are yet to be read.
#[derive(Default)]
pub(super) struct Finds {
    pub scripts: Vec<Gd<Script>>,
    pub local_resources: Vec<Gd<Resource>>,
    pub animations: Vec<Gd<Object>>,
    seen: FxHashSet<InstanceId>,
}

impl Finds {
    pub fn read(&mut self, value: &Variant) -> ValueFacts {
        let mut facts = ValueFacts::default();
        self.add(value, &mut facts, 0);
        facts
    }

    /// Finds the local resources in one, which the engine copies with it.
    pub fn read_resource(&mut self, resource: &Resource) {
        let may_hold_one = [VariantType::OBJECT, VariantType::ARRAY, VariantType::DICTIONARY];
        for property in Property::list(&resource.get_property_list()) {
            if property.has(PropertyUsageFlags::STORAGE) && may_hold_one.contains(&property.kind) {
                self.read(&resource.get(&property.name));
            }
        }
    }

    fn add(&mut self, value: &Variant, facts: &mut ValueFacts, depth: usize) {
        match value.get_type() {
            VariantType::ARRAY | VariantType::DICTIONARY if depth == DEEPEST => facts.is_local = true,
            VariantType::ARRAY => {
                for item in value.to::<AnyArray>().iter_shared() {
                    self.add(&item, facts, depth + 1);
                }
            }
            VariantType::DICTIONARY => {
                for (key, item) in value.to::<AnyDictionary>().iter_shared() {
                    self.add(&key, facts, depth + 1);
                    self.add(&item, facts, depth + 1);
                }
            }
            VariantType::NODE_PATH => facts.paths.push(value.to::<NodePath>().to_string()),
            VariantType::OBJECT => self.add_object(value, facts),
            _ => {}
        }
    }

    fn add_object(&mut self, value: &Variant, facts: &mut ValueFacts) {
        let Some(mut resource) = object_from::<Resource>(value) else {
            let is_an_object = object_from::<Object>(value).is_some();
            facts.is_local |= is_an_object;
            facts.has_script |= is_an_object;
            return;
        };
        let script = resource.clone().try_cast::<Script>().ok();
        let is_local = resource.is_local_to_scene();
        facts.has_script |= script.is_some() || resource.get_script().is_some();
        facts.is_local |= is_local;
        if !self.seen.insert(resource.instance_id()) {
            return;
        }
        self.scripts.extend(script);
        if resource.is_class("AnimationLibrary") {
            let names = resource.call("get_animation_list", &[]).to::<AnyArray>();
            for name in names.iter_shared() {
                self.animations.extend(object_from(&resource.call("get_animation", &[name])));
            }
        }
        if is_local {
            self.local_resources.push(resource);
        }
    }
}

/// A player with `autoplay` may look up its tracks' nodes, and set their properties, as it becomes ready.
pub(super) fn read_tracks(mut animation: Gd<Object>, wiring: &mut Wiring) {
    for track in 0..animation.call("get_track_count", &[]).to::<i64>() {
        let path = animation.call("track_get_path", vslice![track]).to_string();
        wiring.reaches_anywhere |= path.starts_with('/') || path.contains("..") || path.contains('%');
        wiring.animated.extend(path.split(':').skip(1).map(str::to_owned));
    }
}
