//! The getter behind each property that the pool is likely to restore.

use crate::api::{Api, Class, Property};

/// These classes, and all that extend them.
const FAMILIES: [&str; 5] = ["Node", "Material", "Shape2D", "Shape3D", "PrimitiveMesh"];
/// So common that their getters are listed under their own names too.
const BY_GETTER: [&str; 5] = ["CanvasItem", "CollisionObject2D", "CollisionObject3D", "Node3D", "VisualInstance3D"];
/// A skeleton has these properties for each bone, with the bone's number between the two words.
const OF_A_BONE: [(&str, &str); 7] = [
    ("bones/enabled", "is_bone_enabled"),
    ("bones/name", "get_bone_name"),
    ("bones/parent", "get_bone_parent"),
    ("bones/position", "get_bone_pose_position"),
    ("bones/rest", "get_bone_rest"),
    ("bones/rotation", "get_bone_pose_rotation"),
    ("bones/scale", "get_bone_pose_scale"),
];

/// Sorted by property.
pub fn generate(api: &Api) -> String {
    let mut rows = Vec::new();
    for class in &api.classes {
        if class.api_type == "core" && api.lineage(class).any(|base| FAMILIES.contains(&base.name.as_str())) {
            rows.extend(
                class
                    .properties
                    .iter()
                    .filter_map(|property| Some((property.name.as_str(), row(api, class, property)?))),
            );
        }
        if class.name == "Skeleton3D" {
            for (name, getter) in OF_A_BONE {
                let as_property = Property { name: name.into(), getter: Some(getter.into()), index: Some(0) };
                rows.extend(row(api, class, &as_property).map(|row| (name, row)));
            }
        }
        if BY_GETTER.contains(&class.name.as_str()) {
            for name in class.methods.iter().map(|method| &method.name) {
                let as_property = Property { name: name.clone(), getter: Some(name.clone()), index: None };
                if (name.starts_with("is_") || name.starts_with("get_"))
                    && let Some(row) = row(api, class, &as_property)
                {
                    rows.push((name.as_str(), row));
                }
            }
        }
    }
    rows.sort();
    let count = rows.len();
    format!("static GETTERS: [Getter; {count}] = [{}];", rows.into_iter().map(|(_, row)| row).collect::<String>())
}

/// `None` unless the getter takes nothing, or only the property's index.
fn row(api: &Api, class: &Class, property: &Property) -> Option<String> {
    let method = api.lineage(class).find_map(|base| base.method(property.getter.as_ref()?))?;
    let takes: Vec<_> = method.arguments.iter().map(|argument| argument.kind()).collect();
    let expected: &[&str] = if property.index.is_some() { &["int"] } else { &[] };
    if takes != expected {
        return None;
    }
    let plain = match method.return_value.as_ref()?.kind() {
        kind @ ("bool" | "int" | "float" | "Vector2" | "Vector2i" | "Vector3" | "Vector3i" | "Vector4" | "Rect2"
        | "Quaternion" | "AABB" | "Basis" | "Transform2D" | "Transform3D" | "Color") => {
            format!("Some(VariantType::{})", kind.to_uppercase())
        }
        _ => "None".into(),
    };
    Some(format!(
        "Getter {{ property: {:?}, method: Method::new({:?}, {:?}, {}), index: {:?}, plain: {plain} }},\n",
        property.name, class.name, method.name, method.hash?, property.index,
    ))
}
