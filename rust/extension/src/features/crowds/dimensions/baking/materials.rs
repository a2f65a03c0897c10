//! The materials of a baked mesh. A StandardMaterial3D becomes a shader that looks like it, whose uniforms have the
//! names of that class's properties.

use godot::classes::{BaseMaterial3D, ImageTexture, Material, Shader, ShaderMaterial, StandardMaterial3D};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::own_shaders::OwnShaders;
use super::rig::Part;
use crate::space::text_of;

pub(super) const POSING: &str = include_str!("posing.gdshaderinc");
/// How the renderer draws a surface that has no material.
const OF_NONE: &str = "shader_type spatial;\nvoid fragment() { ALBEDO = vec3(0.6); ROUGHNESS = 0.8; METALLIC = 0.2; }";
const MOST_PASSES: usize = 8;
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
const UNSUPPORTED: &str = "billboard_mode uv1_triplanar rim_enabled clearcoat_enabled \
    anisotropy_enabled heightmap_enabled subsurf_scatter_enabled backlight_enabled refraction_enabled detail_enabled \
    distance_fade_mode";

pub(super) struct Materials {
    poses: Gd<ImageTexture>,
    /// By their code.
    shaders: FxHashMap<String, Gd<Shader>>,
    own_shaders: OwnShaders,
    of_none: Gd<Material>,
}

impl Materials {
    pub fn new(poses: &Gd<ImageTexture>) -> Self {
        let (mut shader, mut of_none) = (Shader::new_gd(), ShaderMaterial::new_gd());
        shader.set_code(OF_NONE);
        of_none.set_shader(&shader);
        Self {
            poses: poses.clone(),
            shaders: FxHashMap::default(),
            own_shaders: OwnShaders::default(),
            of_none: of_none.upcast(),
        }
    }

    /// With its next passes, and the part's overlay. Also says whether it reads the vertices' colours.
    pub fn of_surface(
        &mut self,
        part: &Part,
        surface: i32,
        has_colors: bool,
        remarks: &mut Vec<String>,
    ) -> (Gd<ShaderMaterial>, bool) {
        let first = part.node.get_active_material(surface).unwrap_or_else(|| self.of_none.clone());
        let passes_from =
            |first| std::iter::successors(first, |it: &Gd<Material>| it.get_next_pass()).take(MOST_PASSES);
        let keeps_colors = has_colors && reads_vertex_colors(&first);
        let mut baked = self.pass_like(&first, part, keeps_colors, remarks);
        let result = baked.clone();
        for original in passes_from(first.get_next_pass()).chain(passes_from(part.node.get_material_overlay())) {
            let next = self.pass_like(&original, part, keeps_colors, remarks);
            baked.set_next_pass(&next);
            baked = next;
        }
        (result, keeps_colors)
    }

    fn pass_like(
        &mut self,
        original: &Gd<Material>,
        part: &Part,
        has_colors: bool,
        remarks: &mut Vec<String>,
    ) -> Gd<ShaderMaterial> {
        let name = part.node.get_name();
        let baked = match original.clone().try_cast::<BaseMaterial3D>() {
            Ok(standard) => {
                let lost: Vec<_> = UNSUPPORTED.split(' ').filter(|it| standard.get(*it).booleanize()).collect();
                if !lost.is_empty() {
                    remarks.push(format!("the material of \"{name}\" is baked without {}.", lost.join(", ")));
                }
                Ok(self.like(&standard, has_colors))
            }
            Err(other) => self.own_shaders.like(other, part, has_colors),
        };
        let mut baked = baked.unwrap_or_else(|cause| {
            remarks.push(format!("\"{name}\" is drawn plainly, because {cause}"));
            self.like(&StandardMaterial3D::new_gd(), has_colors)
        });
        baked.set_shader_parameter("crowd_poses", &self.poses.to_variant());
        baked.set_render_priority(original.get_render_priority());
        baked
    }

    fn like(&mut self, original: &BaseMaterial3D, has_vertex_colors: bool) -> Gd<ShaderMaterial> {
        let shader = self.shaders.entry(code_for(original, has_vertex_colors)).or_insert_with_key(|code| {
            let mut shader = Shader::new_gd();
            shader.set_code(code);
            shader
        });
        let mut material = ShaderMaterial::new_gd();
        material.set_shader(&*shader);
        for name in BODY.lines().filter_map(uniform_name) {
            material.set_shader_parameter(name, &original.get(name));
        }
        material
    }
}

fn reads_vertex_colors(material: &Gd<Material>) -> bool {
    match material.clone().try_cast::<ShaderMaterial>() {
        Ok(own) => own.get_shader().is_some_and(|shader| text_of(&shader).has_word("COLOR")),
        Err(other) => other.get("vertex_color_use_as_albedo").booleanize(),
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
        ("GROW", is_on("grow")),
        ("ORM", material.is_class("ORMMaterial3D")),
        ("TRANSPARENT", is_on("transparency")),
        ("SCISSOR", matches!(number("transparency"), 2 | 3)),
        ("SRGB_COLORS", !has_vertex_colors || is_on("vertex_color_is_srgb")),
    ];
    let defines: String =
        switches.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| format!("#define {name}\n")).collect();
    let filter = FILTERS.get(number("texture_filter")).unwrap_or(&FILTERS[3]);
    let sampling = format!("filter_{filter}, repeat_{}", if is_on("texture_repeat") { "enable" } else { "disable" });
    format!(
        "shader_type spatial;\nrender_mode {};\n{defines}{POSING}{}",
        modes.join(", "),
        BODY.replace("SAMPLING", &sampling)
    )
}
