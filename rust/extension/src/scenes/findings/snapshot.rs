//! The authored state of one object, a node or a local resource, and putting it back.

use godot::classes::Script;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::authored::{Authored, InstanceObjects, Numbering};
use super::classes::{Class, Property};
use super::hidden_state::HiddenState;
use crate::engine::direct::Watchlist;
use crate::engine::{direct, name};

/// Classes whose instances list properties that ClassDB does not know: bones, surfaces, theme overrides, uniforms.
const WITH_DYNAMIC_PROPERTIES: [&str; 13] = [
    "AnimationMixer",
    "AudioStreamPlayer",
    "AudioStreamPlayer2D",
    "AudioStreamPlayer3D",
    "BoneAttachment3D",
    "CanvasItem",
    "GeometryInstance3D",
    "GridMap",
    "Joint3D",
    "PhysicalBone3D",
    "Resource",
    "Skeleton3D",
    "SkeletonModifier3D",
];

pub type Values = Vec<(StringName, Authored)>;

#[derive(Debug, Default)]
pub struct Snapshot {
    pub script: Option<Gd<Script>>,
    /// The script's variables that the scene sets. A new script instance gives the others their defaults.
    pub(super) exports: Values,
    pub hidden_state: HiddenState,
    properties: Values,
    watchlist: Watchlist,
    metadata: Values,
}

impl Snapshot {
    /// Reads the engine's properties, but for those that `is_managed_elsewhere`.
    pub(super) fn take(
        object: &Gd<Object>,
        class: &Class,
        numbering: &mut Numbering,
        is_managed_elsewhere: impl Fn(&StringName) -> bool,
    ) -> Self {
        let script = object.get_script();
        let mut read = |name: StringName, value: Variant| (name, numbering.capture(&value));
        let names = stored_properties(object, class).into_iter().filter(|name| !is_managed_elsewhere(name));
        let properties: Values = names.map(|name| read(name.clone(), object.get(&name))).collect();
        let watchlist =
            Watchlist::new(object, properties.iter().map(|(name, authored)| (name, authored.shared_value())));
        let keys = object.get_meta_list();
        let metadata = keys.iter_shared().map(|key| read(key.clone(), object.get_meta(&key))).collect();
        Self { script, exports: Vec::new(), hidden_state: HiddenState::take(object), properties, watchlist, metadata }
    }

    pub fn tracks(&self, property: &StringName) -> bool {
        self.properties.iter().any(|(name, _)| name == property)
    }

    /// Puts the local resources that `object` holds into `found`, each at its number.
    pub fn find_resources(&self, object: &Gd<Object>, found: &mut [Option<Gd<Resource>>]) {
        for (name, authored) in self.properties.iter().chain(&self.exports).filter(|(_, value)| value.is_per_instance())
        {
            authored.find_resources(&object.get(name), found);
        }
        for (key, authored) in
            self.metadata.iter().filter(|(key, value)| value.is_per_instance() && object.has_meta(key))
        {
            authored.find_resources(&object.get_meta(key), found);
        }
    }

    /// Needs the script gone, so that no user code runs. Fails with a property that would not take its value back.
    /// `will_lose` is shown each object or collection before it is replaced.
    pub fn restore(
        &self,
        object: &mut Gd<Object>,
        instance: &impl InstanceObjects,
        will_lose: impl Fn(&Variant),
    ) -> Result<(), StringName> {
        for key in direct::object::get_meta_list(object).iter_shared().filter_map(|key| key.try_to::<StringName>().ok())
        {
            object.remove_meta(&key);
        }
        for (key, authored) in &self.metadata {
            object.set_meta(key, &authored.value_for(instance));
        }
        // Setting is what costs, so each is compared first. One that is clamped by a later one takes a second pass.
        let id = object.instance_id_unchecked();
        let mut rejected = None;
        for _pass in 0..3 {
            rejected = None;
            for index in self.watchlist.suspects(id) {
                let (name, authored) = &self.properties[index];
                if !self.watchlist.is_plain(index) {
                    let value = direct::object::get(&id, name);
                    if authored.matches(&value, instance) {
                        continue;
                    }
                    will_lose(&value);
                }
                direct::object::set(&id, name, &authored.value_for(instance));
                if !self.watchlist.is_as_expected(id, index)
                    && !authored.matches(&direct::object::get(&id, name), instance)
                {
                    rejected = Some(name);
                }
            }
            if rejected.is_none() {
                break;
            }
        }
        rejected.map_or(Ok(()), |name| Err(name.clone()))
    }

    pub fn restore_one(&self, object: &mut Object, property: &StringName, instance: &impl InstanceObjects) {
        if let Some((name, authored)) = self.properties.iter().find(|(name, _)| name == property)
            && !authored.matches(&object.get(name), instance)
        {
            object.set(name, &authored.value_for(instance));
        }
    }

    /// Runs user code: `_init` and the setters of exports.
    pub fn install_script(
        &self,
        object: InstanceId,
        instance: &impl InstanceObjects,
        is_wanted: impl Fn(&Authored) -> bool,
    ) {
        if let Some(script) = &self.script
            && direct::object::get_script(&object).is_nil()
        {
            direct::object::set_script(&object, &script.to_variant());
        }
        for (name, authored) in self.exports.iter().filter(|(_, authored)| is_wanted(authored)) {
            direct::object::set(&object, name, &authored.value_for(instance));
        }
    }
}

/// ClassDB's list counts too, because an instance hides the properties that its present mode ignores.
fn stored_properties(object: &Gd<Object>, class: &Class) -> Vec<StringName> {
    let stored = class.properties.iter().filter(|property| property.has(PropertyUsageFlags::STORAGE));
    let mut names: Vec<_> = stored.map(|property| property.name.clone()).collect();
    if WITH_DYNAMIC_PROPERTIES.iter().any(|class| object.is_class(*class)) {
        let is_dynamic = |property: &Property| {
            !property.has(PropertyUsageFlags::SCRIPT_VARIABLE)
                && class.properties.iter().all(|known| known.name != property.name)
                && &property.name != name!(c"script")
                && !property.name.begins_with("metadata/")
                && (property.has(PropertyUsageFlags::STORAGE | PropertyUsageFlags::CHECKABLE)
                    || property.name.begins_with("instance_shader_parameters/"))
        };
        let listed = Property::list(&object.get_property_list());
        names.extend(listed.into_iter().filter(is_dynamic).map(|property| property.name));
    }
    // Changing `top_level` rewrites the transform, so it has to come first.
    names.sort_by_key(|name| name != name!(c"top_level"));
    names
}
