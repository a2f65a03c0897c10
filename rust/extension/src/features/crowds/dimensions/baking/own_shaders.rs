//! The game's own ShaderMaterials in a baked mesh. Each keeps its code and its uniforms, and lines are added that pose
//! the vertex before that code sees it, and tint and flash the result.

use godot::classes::shader::Mode;
use godot::classes::{Material, Shader, ShaderMaterial};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::materials::POSING;
use super::rig::Part;
use crate::space::{shader_from, text_of, uniforms_of};

const DECLARATIONS: &str = "uniform float crowd_part_joint;";
/// The code sees the vertex in its own mesh's space, as it did in the scene. The part's place goes into the matrices.
const IN_THE_PART: &str = "mat4 crowd_part = crowd_joint(crowd_part_joint, INSTANCE_CUSTOM.xy);
mat4 crowd_pose = crowd_skin(CUSTOM0, CUSTOM1, INSTANCE_CUSTOM.xy);
if (determinant(crowd_part) != 0.0) { crowd_pose = inverse(crowd_part) * crowd_pose; }
MODELVIEW_MATRIX = MODELVIEW_MATRIX * crowd_part;
MODELVIEW_NORMAL_MATRIX = MODELVIEW_NORMAL_MATRIX * crowd_for_normals(crowd_part);";
/// For `world_vertex_coords`.
const IN_THE_WORLD: &str = "mat4 crowd_part = crowd_joint(crowd_part_joint, INSTANCE_CUSTOM.xy);
mat4 crowd_pose = MODEL_MATRIX * crowd_skin(CUSTOM0, CUSTOM1, INSTANCE_CUSTOM.xy) * inverse(MODEL_MATRIX);";
const POSE: &str = "mat4 crowd_model = MODEL_MATRIX * crowd_part;
mat3 crowd_model_normal = crowd_for_normals(crowd_model);
VERTEX = (crowd_pose * vec4(VERTEX, 1.0)).xyz;
NORMAL = normalize((CUSTOM1.y > 0.0 ? mat3(crowd_pose) : crowd_for_normals(crowd_pose)) * NORMAL);
crowd_flash = INSTANCE_CUSTOM.w;";
const POSE_TANGENTS: &str = "TANGENT = normalize(mat3(crowd_pose) * TANGENT);
BINORMAL = normalize(mat3(crowd_pose) * BINORMAL);";
const RENAMES: [[&str; 2]; 2] = [["MODEL_MATRIX", "crowd_model"], ["MODEL_NORMAL_MATRIX", "crowd_model_normal"]];
const TINT: &str = "ALBEDO *= OUTPUT_IS_SRGB ? COLOR.rgb : crowd_linear(COLOR.rgb);";
const FLASH: &str = "ALBEDO = mix(ALBEDO, vec3(1.0), crowd_flash);\nEMISSION += vec3(0.6 * crowd_flash);";

#[derive(Default)]
pub(super) struct OwnShaders {
    /// By the original, and whether the mesh keeps its colours. Each with the names of its instance uniforms.
    copies: FxHashMap<(InstanceId, bool), (Gd<Shader>, Vec<String>)>,
}

impl OwnShaders {
    /// The error names the cause and the fix.
    pub fn like(
        &mut self,
        original: Gd<Material>,
        part: &Part,
        has_colors: bool,
    ) -> Result<Gd<ShaderMaterial>, String> {
        let original = original.try_cast::<ShaderMaterial>().map_err(|other| {
            format!("it has a {}. Use a StandardMaterial3D or a ShaderMaterial.", other.get_class())
        })?;
        let shader = original.get_shader().filter(|shader| shader.get_mode() == Mode::SPATIAL);
        let shader = shader.ok_or("its ShaderMaterial has no spatial shader. Give it one.")?;
        let key = (shader.instance_id(), has_colors);
        let (copy, instance_uniforms) = match self.copies.get(&key) {
            Some(known) => known.clone(),
            None => posed(&shader, has_colors)?,
        };
        let mut material = ShaderMaterial::new_gd();
        material.set_shader(&copy);
        for name in uniforms_of(&shader) {
            material.set_shader_parameter(&name, &original.get_shader_parameter(&name));
        }
        for name in &instance_uniforms {
            material.set_shader_parameter(name, &part.node.get_instance_shader_parameter(name));
        }
        material.set_shader_parameter("crowd_part_joint", &(part.first_joint as f32).to_variant());
        self.copies.insert(key, (copy, instance_uniforms));
        Ok(material)
    }
}

fn posed(original: &Gd<Shader>, has_colors: bool) -> Result<(Gd<Shader>, Vec<String>), &'static str> {
    let mut text = text_of(original);
    if (0..4).any(|index| text.has_word(&format!("CUSTOM{index}"))) {
        return Err("its shader reads a CUSTOM array, and those hold the bones. Move that data to UV2 or COLOR.");
    }
    let instance_uniforms = text.share_instance_uniforms();
    let space = if text.has_word("world_vertex_coords") { IN_THE_WORLD } else { IN_THE_PART };
    let has_tangents = ["NORMAL_MAP", "TANGENT", "BINORMAL", "ANISOTROPY"].iter().any(|word| text.has_word(word));
    let tangents = if has_tangents { POSE_TANGENTS } else { "" };
    // Where the mesh has colours, the renderer multiplies the member's own into those.
    let tint = if has_colors { "" } else { TINT };
    text.declare(&format!("{DECLARATIONS}\n{POSING}"));
    text.wrap("vertex", [&format!("{space}\n{POSE}\n{tangents}"), ""], &RENAMES);
    text.wrap("fragment", ["", &format!("{tint}\n{FLASH}")], &[]);
    let copy = shader_from(text, original);
    // A shader that does not compile has no uniforms.
    if uniforms_of(&copy).is_empty() {
        return Err("its shader does not compile with the lines that pose it. Correct it, or use a simpler one.");
    }
    Ok((copy, instance_uniforms))
}
