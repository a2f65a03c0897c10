//! Godot's values as JSON that keeps their types. Reading one builds no object, and loads no script and no scene that
//! the game does not have.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::{ClassDb, Marshalls, ResourceLoader, Script};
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
/// Stands between a file's path and the id of a resource that is built into it.
const BUILT_IN: &str = "::";
/// Bounds the work on an array that holds itself many times over.
pub(super) const MOST_ITEMS: usize = 200_000;

#[derive(Default)]
pub(super) struct Writer {
    /// What has been left out.
    pub omissions: Vec<String>,
    /// The resources that were written as a path into another file.
    pub built_ins: Vec<Gd<Resource>>,
    items: usize,
}

impl Writer {
    pub fn write(&mut self, value: &Variant, depth: usize) -> Option<Value> {
        self.items += 1;
        let kind = value.get_type();
        match kind {
            VariantType::NIL => Some(Value::Null),
            VariantType::BOOL => Some(value.booleanize().into()),
            VariantType::INT => Some(format!("i:{}", value.to::<i64>()).into()),
            VariantType::FLOAT => Some(format!("f:{:?}", value.to::<f64>()).into()),
            VariantType::STRING if is_printable(&value.to_string()) => Some(format!("s:{value}").into()),
            VariantType::ARRAY | VariantType::DICTIONARY if depth >= DEEPEST_VALUE || self.items > MOST_ITEMS => {
                self.omit("a collection that is too large, nested too deeply or holds itself".into())
            }
            VariantType::ARRAY => {
                let mut json = vec!["Array".into(), type_of_items(value, "get_typed")];
                json.extend(value.to::<AnyArray>().iter_shared().filter_map(|item| self.write(&item, depth + 1)));
                Some(json.into())
            }
            VariantType::DICTIONARY => {
                let types = ["get_typed_key", "get_typed_value"].map(|getters| type_of_items(value, getters));
                let mut json: Vec<Value> = std::iter::once("Dictionary".into()).chain(types).collect();
                for (key, item) in value.to::<AnyDictionary>().iter_shared() {
                    if let Some(key) = self.write(&key, depth + 1)
                        && let Some(item) = self.write(&item, depth + 1)
                    {
                        json.extend([key, item]);
                    }
                }
                Some(json.into())
            }
            VariantType::OBJECT => object_from(value).map_or(Some(Value::Null), |object| self.write_object(object)),
            _ if NOT_PLAIN.contains(&kind) => self.omit(format!("a {}", name_of(kind))),
            _ => Some(format!("{}:{}", name_of(kind), Marshalls::singleton().variant_to_base64(value)).into()),
        }
    }

    fn write_object(&mut self, object: Gd<Object>) -> Option<Value> {
        let class = object.get_class();
        let Some(resource) = object.try_cast::<Resource>().ok().filter(|resource| !is_code_or_scene(resource)) else {
            return self.omit(format!("a {class}"));
        };
        let path = resource.get_path().to_string();
        let file = match path.split_once(BUILT_IN) {
            Some((file, _)) if !file.is_empty() => {
                self.built_ins.push(resource);
                file
            }
            _ if is_a_plain_file(&path) => &path,
            _ => return self.omit(format!("a {class}")),
        };
        let uid = file_named(&GString::from(file)).uid;
        Some(["Resource".into(), path, uid].into_iter().collect())
    }

    fn omit(&mut self, what: String) -> Option<Value> {
        if !self.omissions.contains(&what) {
            self.omissions.push(what);
        }
        None
    }
}

pub(super) struct Reader<'a> {
    /// The paths of the resources that have gone.
    pub missing: Vec<String>,
    /// Whether a scene is the level's.
    knows_file: &'a dyn Fn(&str) -> bool,
}

impl<'a> Reader<'a> {
    pub fn new(knows_file: &'a dyn Fn(&str) -> bool) -> Self {
        Self { missing: Vec::new(), knows_file }
    }

    /// `None` for what is damaged, and for a resource that has gone.
    pub fn read(&mut self, json: &Value) -> Option<Variant> {
        match json {
            Value::Null => Some(Variant::nil()),
            Value::Bool(value) => Some(value.to_variant()),
            Value::String(text) => match text.split_once(':')? {
                ("i", digits) => Some(digits.parse::<i64>().ok()?.to_variant()),
                ("f", digits) => Some(digits.parse::<f64>().ok()?.to_variant()),
                ("s", text) => (!text.contains('\0')).then(|| text.to_variant()),
                (_, encoded) => read_plain(encoded),
            },
            Value::Array(parts) => match (parts.first()?.as_str()?, &parts[1..]) {
                ("Array", [kind, items @ ..]) => {
                    let items: VarArray = items.iter().filter_map(|item| self.read(item)).collect();
                    Some(typed("Array([], a, b, c)", &[kind], items.to_variant()))
                }
                ("Dictionary", [keys, values, items @ ..]) => {
                    let pairs = items.chunks_exact(2).filter_map(|pair| self.read(&pair[0]).zip(self.read(&pair[1])));
                    let pairs = pairs.collect::<VarDictionary>().to_variant();
                    Some(typed("Dictionary({}, a, b, c, d, e, f)", &[keys, values], pairs))
                }
                ("Resource", [path, uid]) => self.read_resource(path.as_str()?, uid.as_str()?),
                _ => None,
            },
            _ => None,
        }
    }

    fn read_resource(&mut self, path: &str, uid: &str) -> Option<Variant> {
        if path.contains('\0') || uid.contains('\0') {
            return None;
        }
        let mut loader = ResourceLoader::singleton();
        let (file, id) = path.split_once(BUILT_IN).map_or((path, None), |(file, id)| (file, Some(id)));
        let file = present_path(&FileName { path: file.into(), uid: uid.into() });
        let resource = match id {
            None if !is_a_plain_file(&file) => return None,
            None if loader.exists(&file) => loader.load(&file),
            None => None,
            Some(id) => {
                let path = format!("{file}{BUILT_IN}{id}");
                let may_load = (self.knows_file)(&file) || is_a_plain_file(&file);
                let _holder = if may_load && !loader.has_cached(&path) && loader.exists(&file) {
                    loader.load(&file)
                } else {
                    None
                };
                cached(&path)
            }
        };
        if resource.is_none() {
            self.missing.push(path.to_owned());
        }
        Some(resource.filter(|resource| !is_code_or_scene(resource))?.to_variant())
    }
}

/// Whether the resource with this path is no part of another file, and was not made in code.
pub(super) fn has_a_file_of_its_own(path: &str) -> bool {
    !path.is_empty() && !path.contains(BUILT_IN)
}

/// Godot's JSON writes other control characters in ways that are no JSON.
fn is_printable(text: &str) -> bool {
    text.chars().all(|letter| !letter.is_control() || matches!(letter, '\n' | '\t'))
}

fn name_of(kind: VariantType) -> String {
    type_string(kind.ord().into()).to_string()
}

/// A type's name, or for objects `Object:CLASS:SCRIPT`. Empty where they may be anything.
fn type_of_items(collection: &Variant, getters: &str) -> Value {
    let ask = |what: &str| collection.call(&format!("{getters}_{what}"), &[]);
    match VariantType::from_ord(ask("builtin").try_to().unwrap_or(0)) {
        VariantType::NIL => "".into(),
        VariantType::OBJECT => {
            let script = object_from::<Script>(&ask("script")).map(|script| script.get_path()).unwrap_or_default();
            format!("Object:{}:{script}", ask("class_name")).into()
        }
        kind => name_of(kind).into(),
    }
}

/// The type, the class and the script that a typed collection's constructor takes. A script must be loaded already.
fn constructor_arguments(type_name: &str) -> [Variant; 3] {
    let mut kind = VariantType::NIL;
    let mut class = StringName::default();
    let mut script = None;
    if let Some((name, path)) = type_name.strip_prefix("Object:").and_then(|rest| rest.split_once(':')) {
        if !type_name.contains('\0') && ClassDb::singleton().class_exists(name) {
            kind = VariantType::OBJECT;
            class = name.into();
            script = cached(path).filter(|script| script.is_class("Script"));
        }
    } else if !type_name.is_empty() {
        let mut plain = (1..VariantType::MAX.ord()).map(VariantType::from_ord).filter(|it| *it != VariantType::OBJECT);
        kind = plain.find(|it| name_of(*it) == type_name).unwrap_or(kind);
    }
    [kind.ord().to_variant(), class.to_variant(), script.to_variant()]
}

/// Only an Expression can call the constructors that take a type at run time. Items that do not fit stay untyped.
fn typed(constructor: &str, types: &[&Value], untyped: Variant) -> Variant {
    if types.iter().all(|name| name.as_str().is_none_or(str::is_empty)) {
        return untyped;
    }
    let arguments: VarArray =
        types.iter().flat_map(|name| constructor_arguments(name.as_str().unwrap_or_default())).collect();
    let names: PackedStringArray = ["a", "b", "c", "d", "e", "f"].into_iter().map(GString::from).collect();
    let expression = ClassDb::singleton().instantiate("Expression");
    muted(|| {
        expression.call("parse", vslice![constructor, names]);
        let typed = expression.call("execute", vslice![arguments]);
        if typed.get_type() != untyped.get_type() {
            return untyped;
        }
        typed.call("assign", std::slice::from_ref(&untyped));
        if typed.call("size", &[]) == untyped.call("size", &[]) { typed } else { untyped }
    })
}

/// The first byte of Godot's own encoding is the type, which is checked before anything is built.
fn read_plain(encoded: &str) -> Option<Variant> {
    if !encoded.is_ascii() || encoded.contains('\0') {
        return None;
    }
    let bytes = muted(|| Marshalls::singleton().base64_to_raw(encoded));
    let kind = i32::from(bytes.get(0)?);
    if kind >= VariantType::MAX.ord() || NOT_PLAIN.iter().any(|it| it.ord() == kind) {
        return None;
    }
    Some(muted(|| godot::global::bytes_to_var(&bytes))).filter(|value| !value.is_nil())
}

fn is_a_plain_file(path: &str) -> bool {
    let extension = path.rsplit('.').next().unwrap_or_default().to_lowercase();
    path.starts_with("res://")
        && ![BUILT_IN, "..", "\\", "\0"].iter().any(|it| path.contains(it))
        && !CODE_AND_SCENES.contains(&extension.as_str())
}

fn is_code_or_scene(resource: &Gd<Resource>) -> bool {
    resource.is_class("Script") || resource.is_class("PackedScene")
}

/// Never loads.
fn cached(path: &str) -> Option<Gd<Resource>> {
    let mut loader = ResourceLoader::singleton();
    if path.is_empty() || !loader.has_cached(path) {
        return None;
    }
    object_from(&loader.call("get_cached_ref", vslice![path]))
}
