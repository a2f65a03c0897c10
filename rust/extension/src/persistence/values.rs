//! Godot's values as JSON that keeps their types. Reading one builds no object, and loads only a project's plain resources.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::{Json, Marshalls, ResourceLoader};
use godot::global::type_string;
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
/// Loading one of these would run code or bring a scene.
const CODE_AND_SCENES: [&str; 11] =
    ["gd", "gdc", "cs", "gdextension", "tscn", "scn", "escn", "glb", "gltf", "blend", "fbx"];
/// Bounds the work on an array that holds itself many times over.
const MOST_ITEMS: usize = 200_000;

#[derive(Default)]
pub(super) struct Writer {
    /// What has been left out.
    pub omissions: Vec<String>,
    items: usize,
}

impl Writer {
    pub fn write(&mut self, value: &Variant, depth: usize) -> Option<Value> {
        self.items += 1;
        let kind = value.get_type();
        Some(match kind {
            VariantType::NIL => Value::Null,
            VariantType::BOOL => value.booleanize().into(),
            VariantType::INT => format!("i:{}", value.to::<i64>()).into(),
            VariantType::FLOAT => format!("f:{:?}", value.to::<f64>()).into(),
            VariantType::STRING if is_printable(&value.to_string()) => format!("s:{value}").into(),
            VariantType::ARRAY | VariantType::DICTIONARY if depth >= DEEPEST_VALUE || self.items > MOST_ITEMS => {
                return self.omit("a collection that is too large, nested too deeply or holds itself".into());
            }
            VariantType::ARRAY => {
                let head = ["Array".into(), type_of_items(value, "get_typed_builtin")];
                let items = value.to::<AnyArray>();
                head.into_iter().chain(items.iter_shared().filter_map(|item| self.write(&item, depth + 1))).collect()
            }
            VariantType::DICTIONARY => {
                let head = [
                    "Dictionary".into(),
                    type_of_items(value, "get_typed_key_builtin"),
                    type_of_items(value, "get_typed_value_builtin"),
                ];
                let pairs = value.to::<AnyDictionary>();
                let pair = |(key, item)| Some([self.write(&key, depth + 1)?, self.write(&item, depth + 1)?]);
                head.into_iter().chain(pairs.iter_shared().filter_map(pair).flatten()).collect()
            }
            VariantType::OBJECT => match object_from::<Object>(value).map(Gd::try_cast::<Resource>) {
                None => Value::Null,
                Some(Ok(resource)) if is_plain_resource(&resource) => {
                    let FileName { path, uid } = file_named(&resource.get_path());
                    ["Resource".into(), path, uid].into_iter().collect()
                }
                Some(other) => {
                    return self.omit(format!("a {}", other.map_or_else(|it| it.get_class(), |it| it.get_class())));
                }
            },
            _ if NOT_PLAIN.contains(&kind) => return self.omit(format!("a {}", name_of(kind))),
            _ => format!("{}:{}", name_of(kind), Marshalls::singleton().variant_to_base64(value)).into(),
        })
    }

    fn omit(&mut self, what: String) -> Option<Value> {
        (!self.omissions.contains(&what)).then(|| self.omissions.push(what));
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
            ("s", text) => (!text.contains('\0')).then(|| text.to_variant()),
            (_, encoded) => read_plain(encoded),
        },
        Value::Array(items) => match (items.first()?.as_str()?, &items[1..]) {
            ("Array", [kind, items @ ..]) => Some(typed(
                "Array",
                &[("elem_type", kind)],
                items.iter().filter_map(read).collect::<VarArray>().to_variant(),
            )),
            ("Dictionary", [keys, values, items @ ..]) => {
                let pairs = items.chunks_exact(2).filter_map(|pair| Some((read(&pair[0])?, read(&pair[1])?)));
                Some(typed(
                    "Dictionary",
                    &[("key_type", keys), ("value_type", values)],
                    pairs.collect::<VarDictionary>().to_variant(),
                ))
            }
            ("Resource", [path, uid]) => load(&FileName { path: path.as_str()?.into(), uid: uid.as_str()?.into() }),
            _ => None,
        },
        _ => None,
    }
}

/// Godot's JSON writes other control characters in ways that are no JSON.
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

fn typed(class: &str, kinds: &[(&str, &Value)], untyped: Variant) -> Variant {
    let mut description = vdict! { "type" => class, "args" => &VarArray::new() };
    for (key, kind) in kinds {
        let mut names =
            (1..VariantType::MAX.ord()).map(VariantType::from_ord).filter(|it| *it != VariantType::OBJECT).map(name_of);
        kind.as_str()
            .filter(|kind| !kind.is_empty() && names.any(|it| it == *kind))
            .inspect(|kind| description.set(*key, *kind));
    }
    if description.len() == 2 {
        return untyped;
    }
    let typed = muted(|| Json::to_native(&description.to_variant()));
    (typed.get_type() == untyped.get_type())
        .then(|| muted(|| typed.call("assign", std::slice::from_ref(&untyped))))
        .map_or(untyped, |_| typed)
}

/// The first byte of Godot's own encoding is the type, which is checked before anything is built.
fn read_plain(encoded: &str) -> Option<Variant> {
    let encoded = GString::from(Some(encoded).filter(|it| it.is_ascii() && !it.contains('\0'))?);
    let bytes = muted(|| Marshalls::singleton().base64_to_raw(&encoded));
    let kind = i32::from(bytes.get(0)?);
    let is_plain = kind < VariantType::MAX.ord() && !NOT_PLAIN.iter().any(|it| it.ord() == kind);
    is_plain.then(|| muted(|| godot::global::bytes_to_var(&bytes))).filter(|value| !value.is_nil())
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

fn load(name: &FileName) -> Option<Variant> {
    let path =
        Some(present_path(name)).filter(|path| is_a_plain_file(path) && ResourceLoader::singleton().exists(path))?;
    Some(ResourceLoader::singleton().load(&path).filter(is_plain_resource)?.to_variant())
}
