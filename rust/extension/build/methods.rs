//! A safe function for each engine method that is called often enough for the cost of the call to matter.

use crate::api::{Api, Class, Value};

/// The module, the class and its methods. A 3D class stands for its 2D twin too.
const WANTED: &[(&str, &str, &[&str])] = &[
    (
        "object",
        "Object",
        &[
            "get",
            "get_meta_list",
            "get_script",
            "has_connections",
            "is_queued_for_deletion",
            "set",
            "set_block_signals",
            "set_script",
        ],
    ),
    (
        "node",
        "Node",
        &[
            "can_process",
            "get_child_count",
            "get_groups",
            "get_index",
            "get_multiplayer_authority",
            "get_name",
            "get_owner",
            "get_parent",
            "is_inside_tree",
            "is_physics_interpolated_and_enabled",
            "is_physics_processing",
            "is_processing",
            "set_physics_process",
            "set_process",
            "set_process_input",
            "set_process_shortcut_input",
            "set_process_unhandled_input",
            "set_process_unhandled_key_input",
        ],
    ),
    (
        "node_3d",
        "Node3D",
        &["get_global_position", "get_global_transform", "is_set_as_top_level", "set_position", "set_transform"],
    ),
    (
        "character_body_3d",
        "CharacterBody3D",
        &["get_position_delta", "get_up_direction", "get_velocity", "is_on_floor", "move_and_slide", "set_velocity"],
    ),
    ("scene_state", "SceneState", &["get_node_type"]),
    ("ray_query_3d", "PhysicsRayQueryParameters3D", &["set_from", "set_to"]),
    ("space_3d", "PhysicsDirectSpaceState3D", &["intersect_ray"]),
];

pub fn generate(api: &Api) -> Result<String, String> {
    let mut code = String::new();
    for (name, class, methods) in WANTED {
        code += &module(api, name, class, methods)?;
    }
    for (name, class, methods) in WANTED {
        if name.ends_with("3d") {
            code += &module(api, &name.replace("3d", "2d"), &class.replace("3D", "2D"), methods)?;
        }
    }
    Ok(code)
}

fn module(api: &Api, name: &str, class: &str, methods: &[&str]) -> Result<String, String> {
    let mut code = format!("pub mod {name} {{\nuse super::*;\n");
    for method in methods {
        let function = api.class(class).and_then(|class| function(api, class, method));
        code += &function.ok_or(format!("{class}.{method} does not exist, or has a type that is not handled"))?;
    }
    Ok(code + "}\n")
}

fn function(api: &Api, class: &Class, name: &str) -> Option<String> {
    let method = api.lineage(class).find_map(|base| base.method(name))?;
    let mut parameters = String::new();
    let mut pointers = String::new();
    let mut variants = String::new();
    for (index, argument) in method.arguments.iter().enumerate() {
        // Holding a counted object keeps it alive. Any other could have been freed.
        let (kind, pointer) = match api.class(argument.kind()) {
            Some(class) if class.is_refcounted => (
                format!("&Gd<godot::classes::{}>", class.name),
                format!("std::ptr::from_ref(&a{index}.obj_sys()).cast()"),
            ),
            _ if matches!(argument.kind(), "StringName" | "Variant") => {
                (format!("&{}", argument.kind()), format!("a{index}.sys()"))
            }
            _ => (rust_type(argument)?.into(), format!("a{index}.sys()")),
        };
        parameters += &format!(", a{index}: {kind}");
        pointers += &format!("{pointer}, ");
        variants += &format!("a{index}.to_variant(), ");
    }
    let (returns, call, convert) = match &method.return_value {
        None => (String::new(), "call", "try_to().unwrap_or_default()"),
        Some(value) if value.kind() == "Node" => ("-> Option<InstanceId>".into(), "call_for_node", "object_id()"),
        Some(value) => (format!("-> {}", rust_type(value)?), "call", "try_to().unwrap_or_default()"),
    };
    Some(format!(
        "#[inline]
        pub fn {name}(object: &impl Handle<godot::classes::{class}>{parameters}) {returns} {{
            static METHOD: Method = Method::new({class:?}, {name:?}, {hash});
            if !Internal::DirectCalls.holds() {{
                return METHOD.call_by_name(object.object(), &[{variants}]).{convert};
            }}
            // SAFETY: the class and the types are those that the engine declares for this hash.
            unsafe {{ METHOD.{call}(object.object(), &[{pointers}]) }}
        }}\n",
        class = class.name,
        hash = method.hash?,
    ))
}

fn rust_type(value: &Value) -> Option<&str> {
    Some(match value.kind() {
        kind @ ("bool" | "Vector2" | "Vector3" | "Transform2D" | "Transform3D" | "StringName" | "Variant") => kind,
        "int" => "i64",
        "float" => "f64",
        "Dictionary" => "VarDictionary",
        "typedarray::StringName" => "Array<StringName>",
        _ => return None,
    })
}
