//! Copies of the game's own shaders, to add our lines to.

use godot::classes::{ResourceLoader, Shader, ShaderInclude};
use godot::prelude::*;
use spawn_budget_core::ShaderText;

/// With its includes in it, because a copy has no folder for their paths to start from.
pub fn text_of(shader: &Shader) -> ShaderText {
    expanded(&shader.get_code(), &shader.get_path(), &mut Vec::new())
}

/// Godot includes each file once.
fn expanded(code: &GString, own_path: &GString, included: &mut Vec<GString>) -> ShaderText {
    ShaderText::new(&code.to_string()).with_includes(|written| {
        let path = GString::from(written);
        let path =
            if path.is_relative_path() { own_path.get_base_dir().path_join(written) } else { path }.simplify_path();
        if included.contains(&path) {
            return String::new();
        }
        included.push(path.clone());
        let mut loader = ResourceLoader::singleton();
        let file = if loader.exists(&path) { loader.load(&path) } else { None };
        match file.and_then(|file| file.try_cast::<ShaderInclude>().ok()) {
            Some(file) => expanded(&file.get_code(), &path, included).into_code(),
            // It may be behind an `#if` that is off, or be one of the engine's own.
            None => format!("#include \"{path}\""),
        }
    })
}

pub fn uniforms_of(shader: &Gd<Shader>) -> Vec<StringName> {
    let list = shader.clone().get_shader_uniform_list();
    list.iter_shared().filter_map(|it| it.try_to::<VarDictionary>().ok()?.get("name")?.try_to_relaxed().ok()).collect()
}

/// With the textures that a VisualShader keeps beside its code.
pub fn shader_from(text: ShaderText, original: &Gd<Shader>) -> Gd<Shader> {
    let mut shader = Shader::new_gd();
    shader.set_code(&text.into_code());
    for name in uniforms_of(original) {
        if let Some(texture) = original.get_default_texture_parameter(&name) {
            shader.set_default_texture_parameter(&name, &texture);
        }
    }
    shader
}
