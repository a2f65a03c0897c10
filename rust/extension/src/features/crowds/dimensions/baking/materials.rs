//! A shader that looks like a StandardMaterial3D. Its uniforms have the names of that class's properties.

use godot::classes::{BaseMaterial3D, ImageTexture, Shader, ShaderMaterial};
use godot::prelude::*;
use rustc_hash::FxHashMap;

const BODY: &str = include_str!("model.gdshaderinc");
/// Each property, with the render mode for each of its values.
const RENDER_MODES: [(&str, &[&str]); 6] = [
    ("blend_mode", &["blend_mix", "blend_add", "blend_sub", "blend_mul", "blend_premul_alpha"]),
    ("cull_mode", &["cull_back", "cull_front", "cull_disabled"]),
    ("shading_mode", &["unshaded", "", "vertex_lighting"]),
    ("diffuse_mode", &["diffuse_burley", "diffuse_lambert", "diffuse_lambert_wrap", "diffuse_toon"]),
    ("specular_mode", &["specular_schlick_ggx", "specular_toon", "specular_disabled"]),
    ("transparency", &["", "", "", "", "depth_prepass_alpha"]),
];
const FILTERS: [&str; 6] =
    ["nearest", "linear", "nearest_mipmap", "linear_mipmap", "nearest_mipmap_anisotropic", "linear_mipmap_anisotropic"];
const UNSUPPORTED: &str = "next_pass billboard_mode grow uv1_triplanar rim_enabled clearcoat_enabled \
    anisotropy_enabled heightmap_enabled subsurf_scatter_enabled backlight_enabled refraction_enabled detail_enabled \
    distance_fade_mode";

pub(super) struct Materials {
    poses: Gd<ImageTexture>,
    /// By their code.
    shaders: FxHashMap<String, Gd<Shader>>,
}

impl Materials {
    pub fn new(poses: &Gd<ImageTexture>) -> Self {
        Self { poses: poses.clone(), shaders: FxHashMap::default() }
    }

    pub fn lost_features(material: &BaseMaterial3D) -> Option<String> {
        let lost: Vec<_> = UNSUPPORTED.split(' ').filter(|property| material.get(*property).booleanize()).collect();
        (!lost.is_empty()).then(|| lost.join(", "))
    }

    pub fn like(&mut self, original: &BaseMaterial3D, has_vertex_colors: bool) -> Gd<ShaderMaterial> {
        let shader = self.shaders.entry(code_for(original, has_vertex_colors)).or_insert_with_key(|code| {
            let mut shader = Shader::new_gd();
            shader.set_code(code);
            shader
        });
        let mut material = ShaderMaterial::new_gd();
        material.set_shader(&*shader);
        for name in BODY.lines().filter_map(uniform_name) {
            let value = if name == "poses" { self.poses.to_variant() } else { original.get(name) };
            material.set_shader_parameter(name, &value);
        }
        material
    }
}

/// `None` for a line that declares no uniform.
fn uniform_name(line: &str) -> Option<&str> {
    line.strip_prefix("uniform ")?.split([':', ';']).next()?.split_whitespace().last()
}

fn code_for(material: &BaseMaterial3D, has_vertex_colors: bool) -> String {
    let is_on = |property: &str| material.get(property).booleanize();
    let number = |property: &str| material.get(property).try_to::<i64>().unwrap_or(0) as usize;
    let modes = RENDER_MODES.iter().filter_map(|(property, modes)| modes.get(number(property)).copied());
    let modes: Vec<_> = modes.filter(|mode| !mode.is_empty()).collect();
    let switches = [
        ("NORMAL_ENABLED", is_on("normal_enabled")),
        ("EMISSION_ENABLED", is_on("emission_enabled")),
        ("AO_ENABLED", is_on("ao_enabled")),
        ("ORM", material.is_class("ORMMaterial3D")),
        ("TRANSPARENT", is_on("transparency")),
        ("SCISSOR", matches!(number("transparency"), 2 | 3)),
        // A member's own colour is multiplied in, and is sRGB as every Color in Godot is.
        ("SRGB_COLORS", !has_vertex_colors || is_on("vertex_color_is_srgb")),
    ];
    let defines: String =
        switches.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| format!("#define {name}\n")).collect();
    let filter = FILTERS.get(number("texture_filter")).unwrap_or(&FILTERS[3]);
    let sampling = format!("filter_{filter}, repeat_{}", if is_on("texture_repeat") { "enable" } else { "disable" });
    format!("shader_type spatial;\nrender_mode {};\n{defines}{}", modes.join(", "), BODY.replace("SAMPLING", &sampling))
}
