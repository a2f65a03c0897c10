//! The `properties` of a request, a source or an entry, set on the root for one life.

use std::rc::Rc;

use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;
use spawn_budget_core::nearest_name;

use super::findings::{copy_of, is_array_of_objects, typed_like};
use super::instance::Instance;
use super::scene::Scene;
use crate::engine::{Valid, in_tree, messages, names_in};

/// State that a feature gives an instance before its `_ready`. What the scene lacks is skipped in silence.
pub trait Carried {
    /// The root's properties that it sets.
    fn names(&self) -> Vec<StringName>;
    /// Runs user code. It may be called more than once.
    fn set_on(&self, root: &Gd<Node>);
    /// After `_ready`, and again after any `_on_spawned_from_pool`.
    fn finish(&self, root: &Gd<Node>) {
        self.set_on(root);
    }
}

#[derive(Clone, Default)]
pub struct SpawnProperties {
    /// A later one knows better than an earlier one.
    pub carried: Vec<Rc<dyn Carried>>,
    values: Vec<(StringName, Variant)>,
    /// The source that they came from. Node paths start there, and messages name it.
    source: Option<Gd<Node>>,
    /// A signal of the root, and what to connect to it before `_ready`.
    pub listener: Option<(StringName, Callable)>,
}

impl SpawnProperties {
    pub fn of_request(values: &AnyDictionary) -> Self {
        let mut properties = Self::default();
        properties.add(values, Variant::clone);
        properties
    }

    /// Later layers win. Each instance gets its own copy of an array or dictionary.
    pub fn of_source(source: Gd<Node>, layers: [&AnyDictionary; 2]) -> Self {
        Self { source: Some(source), ..Self::layered(layers) }
    }

    pub fn layered(layers: [&AnyDictionary; 2]) -> Self {
        let mut properties = Self::default();
        for layer in layers {
            properties.add(layer, copy_of);
        }
        properties
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// False where one of the setters would tell a reused instance from a new one.
    pub fn allow_reuse(&self, scene: &Scene) -> bool {
        let carried: Vec<_> = self.carried.iter().flat_map(|carried| carried.names()).collect();
        let Some(report) = scene.template.get().and_then(|template| template.report()) else { return true };
        !self.values.iter().map(|(name, _)| name).chain(&carried).any(|name| report.unsafe_to_set.contains(name))
    }

    /// Runs user code: the root's setters.
    pub(super) fn apply(&self, instance: &Instance, wanted: impl Fn(&StringName) -> bool) {
        self.listen(instance);
        for (name, value) in self.values.iter().filter(|(name, _)| wanted(name)) {
            let Some(root) = instance.root() else { return };
            match self.fitted(name, value, &root, instance) {
                Ok(value) => set_for_one_life(instance, &root, name, &value),
                Err(problem) => self.warn_of_skipped(instance, name, &problem),
            }
        }
        for carried in &self.carried {
            let Some(root) = instance.root() else { return };
            carried.set_on(&root);
        }
    }

    /// After `_ready`. Runs user code.
    pub fn finish(&self, instance: &Instance) {
        for carried in &self.carried {
            let Some(root) = instance.root() else { return };
            carried.finish(&root);
        }
    }

    /// After `_ready`, which may have added the signal.
    pub fn listen_or_warn(&self, instance: &Instance, is_alive: impl Fn() -> bool) {
        if let Some((signal, _)) = &self.listener
            && let Some(source) = self.live_source()
            && is_alive()
            && !self.listen(instance)
        {
            let source = messages::describe(&source);
            messages::warn(format!("{source}: {}", no_death_signal(&instance.scene.label(), signal)));
        }
    }

    /// What `apply` would say of the keys, for the editor.
    pub(super) fn unknown_keys(&self, root: &Gd<Node>) -> Vec<(StringName, String)> {
        // In the editor, a script that is no tool shows only its exported variables.
        let of_script = root.get_script().map(|script| names_in(&script.get_script_property_list()));
        let mut known = names_in(&root.get_property_list());
        known.extend(of_script.unwrap_or_default());
        let unknown = self.values.iter().filter(|(name, _)| !known.contains(name));
        unknown.filter_map(|(name, _)| Some((name.clone(), lacking(name, root, known.iter())?))).collect()
    }

    fn live_source(&self) -> Option<Gd<Node>> {
        self.source.as_ref()?.valid()
    }

    fn warn_of_skipped(&self, instance: &Instance, name: &StringName, problem: &str) {
        let kind = instance.kind();
        let asker = match self.live_source() {
            Some(source) => messages::describe(&source),
            None if kind.dimension().is_some() => kind.class("SpawnBudgetRequest"),
            None => "SpawnBudgetNodeRequest".into(),
        };
        let scene = instance.scene.label();
        messages::warn(format!("{asker}: \"{name}\" in properties is skipped for scene \"{scene}\": {problem}"));
    }

    /// Connects the listener. False where the root has no such signal.
    fn listen(&self, instance: &Instance) -> bool {
        let Some((signal, listener)) = &self.listener else { return true };
        let Some(mut root) = instance.root() else { return true };
        root.has_signal(signal)
            && (root.is_connected(signal, listener) || root.connect(signal, listener) == godot::global::Error::OK)
    }

    fn add(&mut self, layer: &AnyDictionary, take: impl Fn(&Variant) -> Variant) {
        for (key, value) in layer.iter_shared() {
            let name =
                key.try_to_relaxed().unwrap_or_else(|_| StringName::from(&format!("<{:?} key>", key.get_type())));
            self.values.retain(|(earlier, _)| *earlier != name);
            self.values.push((name, take(&value)));
        }
    }

    /// The value in the form that the property takes, or what is wrong and how to fix it.
    fn fitted(
        &self,
        name: &StringName,
        value: &Variant,
        root: &Gd<Node>,
        instance: &Instance,
    ) -> Result<Variant, String> {
        let known = instance.template.root_properties(root);
        let Some(&wanted) = known.get(name) else {
            return lacking(name, root, known.keys()).map_or_else(|| Ok(value.clone()), Err);
        };
        match (wanted, value.get_type()) {
            (_, VariantType::OBJECT) if !value.object_id_unchecked().is_some_and(InstanceId::lookup_validity) => {
                Ok(Variant::nil())
            }
            (VariantType::OBJECT, VariantType::NODE_PATH) => self.resolve(&value.to(), instance),
            (VariantType::ARRAY, VariantType::ARRAY) | (VariantType::DICTIONARY, VariantType::DICTIONARY) => {
                self.fitted_collection(&root.get(name), value, instance)
            }
            (VariantType::NODE_PATH, VariantType::NODE_PATH) => Ok(self.rebased(value.to(), root).to_variant()),
            (VariantType::NIL, _) | (VariantType::OBJECT, VariantType::NIL) => Ok(value.clone()),
            (wanted, given) if converts(given, wanted) => Ok(value.clone()),
            (wanted, given) => {
                let [wanted, given] = [wanted, given].map(|kind| godot::global::type_string(kind.ord().into()));
                Err(format!("it takes {wanted}, not {given}. Correct the value."))
            }
        }
    }

    /// Typed as the property's `current` value is. In an array of objects, a path stands for a node.
    fn fitted_collection(&self, current: &Variant, value: &Variant, instance: &Instance) -> Result<Variant, String> {
        if !is_array_of_objects(current) {
            return Ok(typed_like(current, value));
        }
        let resolve = |item: Variant| match item.get_type() {
            VariantType::NODE_PATH => self.resolve(&item.to(), instance),
            _ => Ok(item),
        };
        let nodes = value.to::<AnyArray>().iter_shared().map(resolve).collect::<Result<VarArray, _>>()?;
        Ok(typed_like(current, &nodes.to_variant()))
    }

    /// A path that was picked in a source's inspector starts at the source. One that leads into the instance stays.
    fn rebased(&self, path: NodePath, root: &Gd<Node>) -> NodePath {
        let Some(source) = self.source.as_ref().and_then(in_tree) else { return path };
        let leads_into_the_instance =
            || root.get_node_or_null(&path).is_some_and(|node| node == *root || root.is_ancestor_of(&node));
        if path.is_absolute() || path.get_subname_count() != 0 || leads_into_the_instance() {
            return path;
        }
        source.get_node_or_null(&path).map_or(path, |node| node.get_path())
    }

    fn resolve(&self, path: &NodePath, instance: &Instance) -> Result<Variant, String> {
        let start = self.live_source().or_else(|| instance.free_list()?.parent());
        let node = start.and_then(|start| start.get_node_or_null(path));
        node.map(|node| node.to_variant()).ok_or_else(|| format!("there is no node at \"{path}\". Correct the path."))
    }
}

/// Under `RESET_NONE` nothing restores the property, so its old value is kept for when the life ends.
fn set_for_one_life(instance: &Instance, root: &Gd<Node>, name: &StringName, value: &Variant) {
    if !instance.template.options.full_reset {
        instance.note_overwritten(name, root.get(name));
    }
    if let Some(mut root) = root.valid() {
        root.set(name, value);
    }
}

/// What to say of a key that is not among the root's properties, unless the root may take it anyway.
fn lacking<'a>(name: &StringName, root: &Node, known: impl Iterator<Item = &'a StringName>) -> Option<String> {
    if name.begins_with("metadata/") || root.has_method("_set") {
        return None;
    }
    let names: Vec<_> = known.map(StringName::to_string).collect();
    Some(match nearest_name(&name.to_string(), names.iter().map(String::as_str)) {
        Some(nearest) => format!("its root has no such property. Did you mean \"{nearest}\"?"),
        None => "its root has no such property. Correct the key, or declare the variable.".into(),
    })
}

pub fn no_death_signal(scene: &str, signal: &StringName) -> String {
    format!(
        "the root of scene \"{scene}\" has no signal \"{signal}\". \
         Correct the entry's death_signal_name, or declare the signal."
    )
}

fn converts(from: VariantType, to: VariantType) -> bool {
    // SAFETY: a pure function of two type numbers, available while the extension is loaded.
    unsafe {
        godot::sys::interface_fn!(variant_can_convert_strict)(from.sys(), to.sys()) != 0 && from != VariantType::NIL
    }
}
