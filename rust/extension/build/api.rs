//! The part of `extension_api.json` that is needed here.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Api {
    pub classes: Vec<Class>,
}

#[derive(Deserialize)]
pub struct Class {
    pub name: String,
    pub api_type: String,
    pub is_refcounted: bool,
    inherits: Option<String>,
    #[serde(default)]
    pub methods: Vec<Method>,
    #[serde(default)]
    pub properties: Vec<Property>,
}

#[derive(Deserialize)]
pub struct Method {
    pub name: String,
    pub hash: Option<u32>,
    #[serde(default)]
    pub arguments: Vec<Value>,
    pub return_value: Option<Value>,
    is_static: bool,
    is_vararg: bool,
    is_virtual: bool,
}

#[derive(Deserialize)]
pub struct Value {
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
pub struct Property {
    pub name: String,
    pub getter: Option<String>,
    pub index: Option<i64>,
}

impl Api {
    pub fn class(&self, name: &str) -> Option<&Class> {
        self.classes.iter().find(|class| class.name == name)
    }

    /// The class, and then each of its bases.
    pub fn lineage<'a>(&'a self, class: &'a Class) -> impl Iterator<Item = &'a Class> {
        std::iter::successors(Some(class), |class| self.class(class.inherits.as_ref()?))
    }
}

impl Class {
    /// One that takes an object and a fixed list of arguments.
    pub fn method(&self, name: &str) -> Option<&Method> {
        self.methods.iter().find(|it| it.name == name && !(it.is_static || it.is_vararg || it.is_virtual))
    }
}

impl Value {
    /// Enums and flags cross as integers.
    pub fn kind(&self) -> &str {
        if self.kind.starts_with("enum::") || self.kind.starts_with("bitfield::") { "int" } else { &self.kind }
    }
}
