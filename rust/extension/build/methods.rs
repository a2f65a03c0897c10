//! A safe function for each engine method that is called often enough for the cost of the call to matter.

use crate::api::{Api, Class, Value};

/// The module, the class and its methods. A 3D class stands for its 2D twin too.
const WANTED: &[(&str, &str, &[&str])] = &[
    (
        "object",
        "Object",
        &[
            "get",
            "get_incoming_connections",
            "get_meta_list",
            "get_script",
            "has_connections",
            "is_blocking_signals",
            "is_queued_for_deletion",
            "notification",
            "set",
            "set_block_signals",
            "set_script",
        ],
    ),
    (
        "node",
        "Node",
        &[
            "add_child",
            "can_process",
            "get_child",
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
            "move_child",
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
        &[
            "force_update_transform",
            "get_global_position",
            "get_global_transform",
            "get_transform",
            "is_set_as_top_level",
            "set_global_transform",
            "set_position",
            "set_transform",
        ],
    ),
    (
        "character_body_3d",
        "CharacterBody3D",
        &["get_position_delta", "get_up_direction", "get_velocity", "is_on_floor", "move_and_slide", "set_velocity"],
    ),
    (
        "collider_3d",
        "CollisionObject3D",
        &[
            "get_collision_layer",
            "get_collision_mask",
            "get_rid",
            "get_shape_owners",
            "is_shape_owner_disabled",
            "shape_find_owner",
            "shape_owner_get_owner",
            "shape_owner_get_shape_count",
            "shape_owner_get_transform",
        ],
    ),
    ("area_3d", "Area3D", &["is_monitoring"]),
    ("body_state_3d", "PhysicsDirectBodyState3D", &["get_transform"]),
    ("shape_3d", "CollisionShape3D", &["is_disabled"]),
    (
        "one_way_collider",
        "CollisionObject2D",
        &["get_shape_owner_one_way_collision_margin", "is_shape_owner_one_way_collision_enabled"],
    ),
    ("one_way_shape", "CollisionShape2D", &["get_one_way_collision_margin", "is_one_way_collision_enabled"]),
    ("body_3d", "PhysicsBody3D", &["get_collision_exceptions"]),
    (
        "rigid_body_3d",
        "RigidBody3D",
        &["get_angular_velocity", "get_linear_velocity", "get_mass", "set_angular_velocity", "set_linear_velocity"],
    ),
    (
        "physics_3d",
        "PhysicsServer3D",
        &[
            "area_get_shape",
            "area_get_shape_count",
            "area_get_shape_transform",
            "area_get_transform",
            "area_set_transform",
            "body_apply_central_force",
            "body_apply_torque",
            "body_get_collision_layer",
            "body_get_direct_state",
            "body_get_mode",
            "body_get_shape",
            "body_get_shape_count",
            "body_get_shape_transform",
            "body_get_space",
            "body_set_mode",
            "body_set_param",
            "body_set_state",
            "shape_get_data",
            "shape_get_type",
        ],
    ),
    (
        "engine",
        "Engine",
        &["get_max_fps", "is_in_physics_frame", "is_printing_error_messages", "set_print_error_messages"],
    ),
    ("viewport", "Viewport", &["get_viewport_rid"]),
    ("tween", "Tween", &["is_valid"]),
    ("tree", "SceneTree", &["get_current_scene"]),
    ("scene_state", "SceneState", &["get_node_type"]),
    (
        "ray_query_3d",
        "PhysicsRayQueryParameters3D",
        &[
            "get_collision_mask",
            "get_from",
            "get_to",
            "is_collide_with_bodies_enabled",
            "is_hit_from_inside_enabled",
            "set_from",
            "set_to",
        ],
    ),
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
    let mut look_ups = String::new();
    for (index, argument) in method.arguments.iter().enumerate() {
        // Holding a counted object keeps it alive. Any other could have been freed, and is looked up.
        let (kind, pointer) = match api.class(argument.kind()) {
            Some(class) if class.is_refcounted => (
                format!("&Gd<godot::classes::{}>", class.name),
                format!("std::ptr::from_ref(&a{index}.obj_sys()).cast()"),
            ),
            Some(class) => {
                look_ups +=
                    &format!("let Some(a{index}) = look_up(a{index}.instance_id_unchecked()) else {{ return }};");
                (format!("&Gd<godot::classes::{}>", class.name), format!("std::ptr::from_ref(&a{index}).cast()"))
            }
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
        Some(value) if api.class(value.kind()).is_some_and(|class| !class.is_refcounted) => {
            ("-> Option<InstanceId>".into(), "call_for_node", "object_id()")
        }
        Some(value) if value.kind() == "RID" => ("-> Rid".into(), "call_for_rid", "try_to().unwrap_or(Rid::Invalid)"),
        Some(value) if value.kind().starts_with("typedarray::") => {
            ("-> AnyArray".into(), "call_for_array", "try_to().unwrap_or_else(|_| VarArray::new().upcast_any_array())")
        }
        Some(value) => (format!("-> {}", rust_type(value)?), "call", "try_to().unwrap_or_default()"),
    };
    Some(format!(
        "pub(super) static {record}: Method = Method::new({class:?}, {name:?}, {hash});
        #[inline]
        pub fn {name}(object: &impl Handle<godot::classes::{class}>{parameters}) {returns} {{
            if !Internal::DirectCalls.holds() {{
                return {record}.call_by_name(object.object(), &[{variants}]).{convert};
            }}
            {look_ups}
            // SAFETY: the class and the types are those that the engine declares for this hash.
            unsafe {{ {record}.{call}(object.object(), &[{pointers}]) }}
        }}\n",
        class = class.name,
        hash = method.hash?,
        record = name.to_uppercase(),
    ))
}

fn rust_type(value: &Value) -> Option<&str> {
    Some(match value.kind() {
        kind @ ("bool" | "Vector2" | "Vector3" | "Transform2D" | "Transform3D" | "StringName" | "Variant"
        | "PackedInt32Array") => kind,
        "int" => "i64",
        "float" => "f64",
        "Dictionary" => "VarDictionary",
        "RID" => "Rid",
        _ => return None,
    })
}
