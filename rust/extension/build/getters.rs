//! The getter behind each property that the pool is likely to restore.

use crate::api::{Api, Class, Property};

const FAMILIES: [&str; 5] = ["Node", "Material", "Shape2D", "Shape3D", "PrimitiveMesh"];
/// So common that their getters are listed under their own names too.
const BY_GETTER: [&str; 3] = ["CanvasItem", "Node3D", "VisualInstance3D"];

/// Sorted by property.
pub fn generate(api: &Api) -> String {
    let is_wanted = |class: &&Class| {
        class.api_type == "core" && api.lineage(class).any(|base| FAMILIES.contains(&base.name.as_str()))
    };
    let mut rows: Vec<_> = (api.classes.iter().filter(is_wanted))
        .flat_map(|class| class.properties.iter().filter_map(move |it| Some((&it.name, row(api, class, it)?))))
        .collect();
    for class in api.classes.iter().filter(|class| BY_GETTER.contains(&class.name.as_str())) {
        let as_property = |name: &String| Property { name: name.clone(), getter: Some(name.clone()), index: None };
        let getters = class
            .methods
            .iter()
            .map(|method| &method.name)
            .filter(|it| it.starts_with("is_") || it.starts_with("get_"));
        rows.extend(getters.filter_map(|name| Some((name, row(api, class, &as_property(name))?))));
    }
    rows.sort();
    let count = rows.len();
    format!("static GETTERS: [Getter; {count}] = [{}];", rows.into_iter().map(|(_, row)| row).collect::<String>())
}

fn row(api: &Api, class: &Class, property: &Property) -> Option<String> {
    let method = api.lineage(class).find_map(|base| base.method(property.getter.as_ref()?))?;
    let takes: Vec<_> = method.arguments.iter().map(|argument| argument.kind()).collect();
    (takes == property.index.map(|_| "int").as_slice()).then_some(())?;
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
