//! The `properties` of a request, a source or an entry, set on the root for one life.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;
use spawn_budget_core::nearest_name;

use super::authored::{copy_of, emptied};
use super::{Instance, Scene};
use crate::engine::{Valid, in_tree, messages};

#[derive(Clone, Default)]
pub struct SpawnProperties {
    values: Vec<(StringName, Variant)>,
    /// The source that they came from. Node paths start there, and messages name it.
    source: Option<Gd<Node>>,
}

impl SpawnProperties {
    pub fn of_request(values: &AnyDictionary) -> Self {
        let mut properties = Self::default();
        properties.add(values, Variant::clone);
        properties
    }

    /// Later layers win. Each instance gets its own copy of an array or dictionary.
    pub fn of_source(source: Gd<Node>, layers: [&AnyDictionary; 2]) -> Self {
        let mut properties = Self { values: Vec::new(), source: Some(source) };
        layers.into_iter().for_each(|layer| properties.add(layer, copy_of));
        properties
    }

    /// False where one of the setters would tell a reused instance from a new one.
    pub fn allow_reuse(&self, scene: &Scene) -> bool {
        let is_unsafe =
            |name| scene.template.get().and_then(|it| it.report()).is_some_and(|it| it.unsafe_to_set.contains(name));
        !self.values.iter().any(|(name, _)| is_unsafe(name))
    }

    /// Runs user code: the root's setters.
    pub(super) fn apply(&self, instance: &Instance, wanted: impl Fn(&StringName) -> bool) {
        for (name, value) in self.values.iter().filter(|(name, _)| wanted(name)) {
            let Some(root) = instance.root() else { return };
            match self.fitted(name, value, &root, instance) {
                Ok(value) => {
                    if !instance.template.options.full_reset {
                        let before = root.get(name);
                        instance
                            .suspension
                            .borrow_mut()
                            .get_or_insert_default()
                            .overwritten
                            .push((name.clone(), before));
                    }
                    root.valid().inspect(|root| root.clone().set(name, &value));
                }
                Err(problem) => {
                    let source = self.source.as_ref().and_then(Valid::valid);
                    let asker = source.map_or("SpawnBudgetRequest".into(), |source| messages::describe(&source));
                    let scene = instance.scene.label();
                    messages::warn(format!(
                        "{asker}: \"{name}\" in properties is skipped for scene \"{scene}\": {problem}"
                    ));
                }
            }
        }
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
            if name.begins_with("metadata/") || root.has_method("_set") {
                return Ok(value.clone());
            }
            let names: Vec<_> = known.keys().map(StringName::to_string).collect();
            return Err(match nearest_name(&name.to_string(), names.iter().map(String::as_str)) {
                Some(nearest) => format!("its root has no such property. Did you mean \"{nearest}\"?"),
                None => "its root has no such property. Correct the key, or declare the variable.".into(),
            });
        };
        match (wanted, value.get_type()) {
            (_, VariantType::OBJECT) if !value.object_id_unchecked().is_some_and(InstanceId::lookup_validity) => {
                Ok(Variant::nil())
            }
            (VariantType::OBJECT, VariantType::NODE_PATH) => self.resolve(&value.to(), instance),
            (VariantType::ARRAY, VariantType::ARRAY) | (VariantType::DICTIONARY, VariantType::DICTIONARY) => {
                let current = root.get(name);
                let holds_nodes = current.try_to::<AnyArray>().is_ok()
                    && current.call("get_typed_builtin", &[]) == VariantType::OBJECT.ord().to_variant();
                let resolve = |item: Variant| match item.get_type() {
                    VariantType::NODE_PATH => self.resolve(&item.to(), instance),
                    _ => Ok(item),
                };
                let nodes = holds_nodes
                    .then(|| value.to::<AnyArray>().iter_shared().map(resolve).collect::<Result<VarArray, _>>());
                Ok(typed_like(&current, &nodes.transpose()?.map_or_else(|| value.clone(), |nodes| nodes.to_variant())))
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

    /// A path that was picked in a source's inspector starts at the source. One that leads into the instance stays.
    fn rebased(&self, path: NodePath, root: &Gd<Node>) -> NodePath {
        let is_its_own =
            || root.get_node_or_null(&path).is_some_and(|node| node == *root || root.is_ancestor_of(&node));
        let source = self
            .source
            .as_ref()
            .and_then(in_tree)
            .filter(|_| !path.is_absolute() && path.get_subname_count() == 0 && !is_its_own());
        source.and_then(|source| source.get_node_or_null(&path)).map_or(path, |node| node.get_path())
    }

    fn resolve(&self, path: &NodePath, instance: &Instance) -> Result<Variant, String> {
        let holder = || Gd::<Node>::try_from_instance_id(instance.holder?).ok()?.get_parent();
        let start = self.source.as_ref().and_then(Valid::valid).or_else(holder);
        let node = start.and_then(|start| start.get_node_or_null(path));
        node.map(|node| node.to_variant()).ok_or_else(|| format!("there is no node at \"{path}\". Correct the path."))
    }
}

fn converts(from: VariantType, to: VariantType) -> bool {
    // SAFETY: a pure function of two type numbers, available while the extension is loaded.
    unsafe {
        godot::sys::interface_fn!(variant_can_convert_strict)(from.sys(), to.sys()) != 0 && from != VariantType::NIL
    }
}

/// A typed variable silently turns down an untyped collection, and a literal in `properties` is always untyped.
pub(super) fn typed_like(current: &Variant, value: &Variant) -> Variant {
    let is_true = |answer: Variant| answer.booleanize();
    if current.get_type() != value.get_type()
        || !is_true(current.call("is_typed", &[]))
        || is_true(current.call("is_same_typed", std::slice::from_ref(value)))
    {
        return value.clone();
    }
    let typed = emptied(current);
    typed.call("assign", std::slice::from_ref(value));
    typed
}
