//! The material for many sprites from one sheet: that of their node, with lines that pick each one's frame and flash it.

use godot::classes::{CanvasItem, CanvasItemMaterial, Material, Shader, ShaderMaterial};
use godot::prelude::*;

use super::shader_copies::{shader_from, text_of, uniforms_of};
use crate::engine::cast;

const DECLARATIONS: &str = "uniform vec2 spawn_budget_cells;\nvarying float spawn_budget_flash;";
const PICK_THE_FRAME: &str =
    "UV = (UV + INSTANCE_CUSTOM.xy) / spawn_budget_cells;\nspawn_budget_flash = INSTANCE_CUSTOM.w;";
const FLASH: &str = "COLOR.rgb = mix(COLOR.rgb, vec3(1.0), spawn_budget_flash);";
/// By the values of a CanvasItemMaterial's properties.
const BLEND_MODES: [&str; 5] = ["blend_mix", "blend_add", "blend_sub", "blend_mul", "blend_premul_alpha"];
const LIGHT_MODES: [&str; 3] = ["", ", unshaded", ", light_only"];

pub struct SpriteMaterial {
    material: Gd<ShaderMaterial>,
    made_from: Option<Source>,
    cells: Vector2i,
    /// Those of the game's shader, and the ones among them that the node has for itself.
    uniforms: Vec<StringName>,
    instance_uniforms: Vec<StringName>,
}

#[derive(PartialEq)]
enum Source {
    Modes { blend: usize, light: usize },
    Shader(Gd<Shader>),
}

impl Default for SpriteMaterial {
    fn default() -> Self {
        Self {
            material: ShaderMaterial::new_gd(),
            made_from: None,
            cells: Vector2i::ZERO,
            uniforms: Vec::new(),
            instance_uniforms: Vec::new(),
        }
    }
}

impl SpriteMaterial {
    pub fn rid(&self) -> Rid {
        self.material.get_rid()
    }

    /// Once a frame, because a script may set a uniform at any time.
    pub fn follow(&mut self, node: Gd<CanvasItem>, cells: Vector2i) {
        let material = material_of(node.clone());
        let own = material.clone().and_then(|it| it.try_cast::<ShaderMaterial>().ok());
        let modes = material.and_then(|it| it.try_cast::<CanvasItemMaterial>().ok());
        let [blend, light] = modes.map_or([0; 2], |it| [it.get_blend_mode().ord(), it.get_light_mode().ord()]);
        let plain = Source::Modes { blend: blend as usize, light: light as usize };
        let source = own.as_ref().and_then(|own| own.get_shader()).map_or(plain, Source::Shader);
        if self.made_from.as_ref() != Some(&source) || self.cells != cells {
            self.make_from(&source);
            self.material.set_shader_parameter("spawn_budget_cells", &cells.to_vector2().to_variant());
            self.made_from = Some(source);
            self.cells = cells;
        }
        let Some(own) = own else { return };
        for name in &self.uniforms {
            self.material.set_shader_parameter(name, &own.get_shader_parameter(name));
        }
        for name in &self.instance_uniforms {
            self.material.set_shader_parameter(name, &node.get_instance_shader_parameter(name));
        }
    }

    fn make_from(&mut self, source: &Source) {
        let original = match source {
            Source::Shader(shader) => shader.clone(),
            Source::Modes { blend, light } => {
                let (blend, light) = (BLEND_MODES[blend % BLEND_MODES.len()], LIGHT_MODES[light % LIGHT_MODES.len()]);
                let mut shader = Shader::new_gd();
                shader.set_code(&format!("shader_type canvas_item;\nrender_mode {blend}{light};"));
                shader
            }
        };
        let mut text = text_of(&original);
        self.uniforms = uniforms_of(&original);
        self.instance_uniforms = text.share_instance_uniforms().iter().map(StringName::from).collect();
        text.declare(DECLARATIONS);
        text.wrap("vertex", [PICK_THE_FRAME, ""], &[]);
        text.wrap("fragment", ["", FLASH], &[]);
        self.material.set_shader(&shader_from(text, &original));
    }
}

fn material_of(mut item: Gd<CanvasItem>) -> Option<Gd<Material>> {
    while item.get_use_parent_material() {
        item = cast(&item.get_parent()?)?;
    }
    item.get_material()
}
