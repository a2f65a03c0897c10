//! Godot's values as JSON that keeps their types.
//!
//! A save may come from anywhere, so reading builds no object, and loads only the project's resources that are neither
//! code nor scenes.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::{Json, Marshalls, ResourceLoader};
use godot::global::{bytes_to_var, type_string};
use godot::prelude::*;
use serde_json::Value;
use spawn_budget_core::saves::{DEEPEST_VALUE, FileName};

use crate::engine::files::{file_named, present_path};
use crate::engine::{muted, object_from};

/// The types that hold other values, or mean nothing in another run.
const NOT_PLAIN: [VariantType; 6] = [
    VariantType::OBJECT,
    VariantType::ARRAY,
    VariantType::DICTIONARY,
    VariantType::CALLABLE,
    VariantType::SIGNAL,
    VariantType::RID,
];
/// Loading a file with one of these extensions would run code or bring a scene.
const CODE_AND_SCENES: [&str; 11] =
    ["gd", "gdc", "cs", "gdextension", "tscn", "scn", "escn", "glb", "gltf", "blend", "fbx"];
/// Bounds the work on an array that holds itself many times over.
const MOST_ITEMS: usize = 200_000;

#[derive(Default)]
pub(super) struct Writer {
    /// What has been left out, in words for a message.
    pub omissions: Vec<String>,
    item_count: usize,
}

impl Writer {
    /// `None` for a value that is left out.
    pub fn write(&mut self, value: &Variant, depth: usize) -> Option<Value> {
        self.item_count += 1;
        let kind = value.get_type();
        let is_too_much = depth >= DEEPEST_VALUE || self.item_count > MOST_ITEMS;
        match kind {
            VariantType::NIL => Some(Value::Null),
            VariantType::BOOL => Some(value.booleanize().into()),
            VariantType::INT => Some(format!("i:{}", value.to::<i64>()).into()),
            VariantType::FLOAT => Some(format!("f:{:?}", value.to::<f64>()).into()),
            VariantType::STRING if is_printable(&value.to_string()) => Some(format!("s:{value}").into()),
            VariantType::ARRAY | VariantType::DICTIONARY if is_too_much => {
                self.omit("a collection that is too large, nested too deeply or holds itself".into())
            }
            VariantType::ARRAY => Some(self.write_array(value, depth)),
            VariantType::DICTIONARY => Some(self.write_dictionary(value, depth)),
            VariantType::OBJECT => self.write_object(value),
            _ if NOT_PLAIN.contains(&kind) => self.omit(format!("a {}", name_of(kind))),
            _ => Some(format!("{}:{}", name_of(kind), Marshalls::singleton().variant_to_base64(value)).into()),
        }
    }

    fn write_array(&mut self, array: &Variant, depth: usize) -> Value {
        let mut list = vec!["Array".into(), type_of_items(array, "get_typed_builtin")];
        for item in array.to::<AnyArray>().iter_shared() {
            if let Some(item) = self.write(&item, depth + 1) {
                list.push(item);
            }
        }
        Value::Array(list)
    }

    fn write_dictionary(&mut self, dictionary: &Variant, depth: usize) -> Value {
        let mut list = vec![
            "Dictionary".into(),
            type_of_items(dictionary, "get_typed_key_builtin"),
            type_of_items(dictionary, "get_typed_value_builtin"),
        ];
        for (key, item) in dictionary.to::<AnyDictionary>().iter_shared() {
            if let Some(key) = self.write(&key, depth + 1)
                && let Some(item) = self.write(&item, depth + 1)
            {
                list.extend([key, item]);
            }
        }
        Value::Array(list)
    }

    fn write_object(&mut self, value: &Variant) -> Option<Value> {
        let Some(object) = object_from::<Object>(value) else { return Some(Value::Null) };
        match object.try_cast::<Resource>() {
            Ok(resource) if is_plain_resource(&resource) => {
                let FileName { path, uid } = file_named(&resource.get_path());
                Some(Value::Array(vec!["Resource".into(), path.into(), uid.into()]))
            }
            Ok(resource) => self.omit(format!("a {}", resource.get_class())),
            Err(object) => self.omit(format!("a {}", object.get_class())),
        }
    }

    fn omit(&mut self, what: String) -> Option<Value> {
        if !self.omissions.contains(&what) {
            self.omissions.push(what);
        }
        None
    }
}

/// `None` for what is damaged, and for a resource that has gone.
pub(super) fn read(json: &Value) -> Option<Variant> {
    match json {
        Value::Null => Some(Variant::nil()),
        Value::Bool(value) => Some(value.to_variant()),
        Value::String(text) => match text.split_once(':')? {
            ("i", digits) => Some(digits.parse::<i64>().ok()?.to_variant()),
            ("f", digits) => Some(digits.parse::<f64>().ok()?.to_variant()),
            ("s", text) if text.contains('\0') => None,
            ("s", text) => Some(text.to_variant()),
            (_, base64) => read_base64(base64),
        },
        Value::Array(items) => match (items.first()?.as_str()?, &items[1..]) {
            ("Array", [item_type, items @ ..]) => {
                let array: VarArray = items.iter().filter_map(read).collect();
                Some(with_types("Array", &[("elem_type", item_type)], array.to_variant()))
            }
            ("Dictionary", [key_type, value_type, items @ ..]) => {
                let read_pair = |pair: &[Value]| Some((read(&pair[0])?, read(&pair[1])?));
                let dictionary: VarDictionary = items.chunks_exact(2).filter_map(read_pair).collect();
                let types = [("key_type", key_type), ("value_type", value_type)];
                Some(with_types("Dictionary", &types, dictionary.to_variant()))
            }
            ("Resource", [path, uid]) => {
                load_resource(&FileName { path: path.as_str()?.into(), uid: uid.as_str()?.into() })
            }
            _ => None,
        },
        _ => None,
    }
}

/// Godot's `JSON.stringify` writes the other control characters in ways that are not valid JSON.
fn is_printable(text: &str) -> bool {
    text.chars().all(|letter| !letter.is_control() || matches!(letter, '\n' | '\t'))
}

fn name_of(kind: VariantType) -> String {
    type_string(kind.ord().into()).to_string()
}

/// Empty where they may be anything, or are objects.
fn type_of_items(collection: &Variant, getter: &str) -> Value {
    let kind = VariantType::from_ord(collection.call(getter, &[]).try_to().unwrap_or(0));
    if kind == VariantType::NIL || kind == VariantType::OBJECT { "".into() } else { name_of(kind).into() }
}

/// Whether `type_of_items` could have given this name.
fn is_an_item_type(name: &str) -> bool {
    let mut kinds = (1..VariantType::MAX.ord()).map(VariantType::from_ord);
    !name.is_empty() && kinds.any(|kind| kind != VariantType::OBJECT && name_of(kind) == name)
}

/// A typed copy of an array or a dictionary. `JSON.to_native` makes the empty one from a description of its types.
fn with_types(class: &str, types: &[(&str, &Value)], untyped: Variant) -> Variant {
    let mut description = vdict! { "type" => class, "args" => &VarArray::new() };
    let mut has_a_type = false;
    for (key, name) in types {
        if let Some(name) = name.as_str()
            && is_an_item_type(name)
        {
            description.set(*key, name);
            has_a_type = true;
        }
    }
    if !has_a_type {
        return untyped;
    }
    let typed = muted(|| Json::to_native(&description.to_variant()));
    if typed.get_type() != untyped.get_type() {
        return untyped;
    }
    muted(|| typed.call("assign", std::slice::from_ref(&untyped)));
    typed
}

/// The first byte of Godot's own encoding is the type, which is checked before anything is built.
fn read_base64(base64: &str) -> Option<Variant> {
    if !base64.is_ascii() || base64.contains('\0') {
        return None;
    }
    let bytes = muted(|| Marshalls::singleton().base64_to_raw(base64));
    let kind = i32::from(bytes.get(0)?);
    if kind >= VariantType::MAX.ord() || NOT_PLAIN.iter().any(|it| it.ord() == kind) {
        return None;
    }
    let value = muted(|| bytes_to_var(&bytes));
    if value.is_nil() { None } else { Some(value) }
}

fn is_a_plain_file(path: &str) -> bool {
    let extension = path.rsplit('.').next().unwrap_or_default().to_lowercase();
    path.starts_with("res://")
        && !["::", "..", "\\", "\0"].iter().any(|it| path.contains(it))
        && !CODE_AND_SCENES.contains(&extension.as_str())
}

fn is_plain_resource(resource: &Gd<Resource>) -> bool {
    is_a_plain_file(&resource.get_path().to_string())
        && !resource.is_class("Script")
        && !resource.is_class("PackedScene")
}

fn load_resource(name: &FileName) -> Option<Variant> {
    let path = present_path(name);
    if !is_a_plain_file(&path) || !ResourceLoader::singleton().exists(&path) {
        return None;
    }
    let resource = ResourceLoader::singleton().load(&path).filter(is_plain_resource)?;
    Some(resource.to_variant())
}
