//! A standard material ignores the colour of a MultiMesh's copy unless it is told to use it. So projectiles that have
//! colours are drawn with copies of their materials that do.

use godot::classes::{BaseMaterial3D, Material, Mesh, StandardMaterial3D};
use godot::prelude::*;

use crate::engine::names_in;

type Materials = Vec<Option<Gd<Material>>>;

const USES_COLORS: [&str; 2] = ["vertex_color_use_as_albedo", "vertex_color_is_srgb"];
/// A material gives no notice of an edit, so its copy takes over this many of its properties in each frame.
const PROPERTIES_PER_FRAME: usize = 4;
/// These are animated often enough to be taken over in every frame.
const LIVELY: [&str; 3] = ["albedo_color", "emission", "emission_energy_multiplier"];

type MeshLook = (Gd<Mesh>, Option<Gd<Material>>);

#[derive(Default)]
pub(super) struct Tinting {
    /// The mesh, and the materials that it is drawn with.
    made_from: Option<(Gd<Mesh>, Materials)>,
    look: Option<MeshLook>,
    /// Each original, with its copy.
    copies: Vec<[Gd<Material>; 2]>,
    properties: Vec<StringName>,
    cursor: usize,
}

impl Tinting {
    /// Call it once a frame.
    pub fn look_for(&mut self, mesh: Gd<Mesh>, overriding: Option<Gd<Material>>) -> MeshLook {
        let of_surfaces = || (0..mesh.get_surface_count()).map(|surface| mesh.surface_get_material(surface)).collect();
        let materials: Vec<_> = if overriding.is_some() { vec![overriding] } else { of_surfaces() };
        let source = Some((mesh.clone(), materials.clone()));
        if self.made_from != source {
            *self = Self { made_from: source, ..Self::default() };
            self.look = Some(self.copy_all(&mesh, &materials));
        }
        self.follow_originals();
        self.look.clone().unwrap_or((mesh, None))
    }

    fn copy_all(&mut self, mesh: &Gd<Mesh>, materials: &[Option<Gd<Material>>]) -> MeshLook {
        if let [only] = materials {
            return (mesh.clone(), Some(self.copy(only.as_ref())));
        }
        let mut mesh = mesh.duplicate_resource();
        for (surface, material) in materials.iter().enumerate() {
            mesh.surface_set_material(surface as i32, &self.copy(material.as_ref()));
        }
        (mesh, None)
    }

    /// A ShaderMaterial, and one that uses colours already, stays as it is.
    fn copy(&mut self, original: Option<&Gd<Material>>) -> Gd<Material> {
        let original = original.cloned().unwrap_or_else(|| StandardMaterial3D::new_gd().upcast());
        if original.clone().try_cast::<BaseMaterial3D>().is_err() || original.get(USES_COLORS[0]).booleanize() {
            return original;
        }
        let mut copy = original.duplicate_resource();
        for property in USES_COLORS {
            copy.set(property, &true.to_variant());
        }
        let is_followed =
            |name: &StringName| !["vertex_color", "resource_", "script"].iter().any(|start| name.begins_with(*start));
        self.properties = names_in(&original.get_property_list()).into_iter().filter(is_followed).collect();
        self.copies.push([original, copy.clone()]);
        copy
    }

    fn follow_originals(&mut self) {
        self.cursor = (self.cursor + PROPERTIES_PER_FRAME) % self.properties.len().max(1);
        let in_turn = self.properties.iter().cycle().skip(self.cursor).take(PROPERTIES_PER_FRAME).cloned();
        for property in LIVELY.map(StringName::from).into_iter().chain(in_turn) {
            for [original, copy] in &mut self.copies {
                let value = original.get(&property);
                if copy.get(&property) != value {
                    copy.set(&property, &value);
                }
            }
        }
    }
}
