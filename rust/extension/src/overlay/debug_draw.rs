//! Lines in the world: rings, waiting spawn points and tick volumes. They go straight to the renderer, and add no node to a level.

use std::f32::consts::TAU;

use godot::classes::base_material_3d::{Flags, ShadingMode, Transparency};
use godot::classes::rendering_server::{ArrayType, PrimitiveType, ShadowCastingSetting};
use godot::classes::{RenderingServer, StandardMaterial3D, World3D};
use godot::obj::IndexEnum;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::WorldId;
use spawn_budget_core::ticks::Shape;

use super::style::{BUSY, GOOD, MUTED, OVER};
use crate::engine::{ToEngine, transform_of};
use crate::runtime::Runtime;

/// Only the nearest sources are drawn: thousands of rings would say nothing.
const MOST_SOURCES: usize = 64;
const CIRCLE_SEGMENTS: usize = 64;
const WAITING_POINT: Color = Color::from_rgb(0.4, 0.85, 1.0);

#[derive(Default)]
pub struct Lines {
    ends: Vec<Vector3>,
    colors: Vec<Color>,
}

impl Lines {
    pub fn line(&mut self, from: Vector3, to: Vector3, color: Color) {
        if from.is_finite() && to.is_finite() {
            self.ends.extend([from, to]);
            self.colors.extend([color, color]);
        }
    }

    /// The circle that `x` and `z` span around `centre`.
    pub fn circle(&mut self, centre: Vector3, x: Vector3, z: Vector3, color: Color) {
        let at = |step: usize| {
            let (sine, cosine) = (step as f32 * TAU / CIRCLE_SEGMENTS as f32).sin_cos();
            centre + x * cosine + z * sine
        };
        (0..CIRCLE_SEGMENTS).for_each(|step| self.line(at(step), at(step + 1), color));
    }

    fn volume(&mut self, frame: Transform3D, shape: Shape, color: Color) {
        let axes = frame.basis.to_cols();
        for first in 0..3 {
            let [a, b, c] = [first, (first + 1) % 3, (first + 2) % 3];
            match shape {
                Shape::Sphere { radius } => self.circle(frame.origin, axes[a] * radius, axes[b] * radius, color),
                Shape::Box { size } => {
                    let [along, up, across] = [a, b, c].map(|axis| axes[axis] * size[axis] / 2.0);
                    for edge in [up + across, up - across, across - up, -up - across] {
                        self.line(frame.origin + edge - along, frame.origin + edge + along, color);
                    }
                }
            }
        }
    }

    fn marker(&mut self, at: Vector3, size: f32, color: Color) {
        self.line(at, at + Vector3::UP * size * 3.0, color);
        self.line(at - Vector3::RIGHT * size, at + Vector3::RIGHT * size, color);
        self.line(at - Vector3::BACK * size, at + Vector3::BACK * size, color);
    }
}

/// One mesh in one world.
struct Drawing {
    mesh: Rid,
    instance: Rid,
}

impl Drawing {
    fn new(world: WorldId) -> Option<Self> {
        let world = Gd::<World3D>::try_from_instance_id(InstanceId::try_from_i64(world.0)?).ok()?;
        let mut server = RenderingServer::singleton();
        let mesh = server.mesh_create();
        let instance = server.instance_create2(mesh, world.get_scenario());
        server.instance_geometry_set_cast_shadows_setting(instance, ShadowCastingSetting::OFF);
        Some(Self { mesh, instance })
    }

    fn show(&self, lines: &Lines, material: Rid) {
        let mut arrays = VarArray::new();
        arrays.resize(ArrayType::ENUMERATOR_COUNT, &Variant::nil());
        arrays.set(ArrayType::VERTEX.to_index(), &PackedVector3Array::from(lines.ends.as_slice()).to_variant());
        arrays.set(ArrayType::COLOR.to_index(), &PackedColorArray::from(lines.colors.as_slice()).to_variant());
        let mut server = RenderingServer::singleton();
        server.mesh_clear(self.mesh);
        server.mesh_add_surface_from_arrays(self.mesh, PrimitiveType::LINES, &arrays);
        server.mesh_surface_set_material(self.mesh, 0, material);
    }
}

impl Drop for Drawing {
    fn drop(&mut self) {
        let mut server = RenderingServer::singleton();
        server.free_rid(self.instance);
        server.free_rid(self.mesh);
    }
}

#[derive(Default)]
pub struct DebugDraw {
    drawings: FxHashMap<WorldId, Drawing>,
    material: Option<Gd<StandardMaterial3D>>,
}

impl DebugDraw {
    pub fn update(&mut self, runtime: &Runtime) {
        if !runtime.overlay.debug_draw.get() {
            return self.drawings.clear();
        }
        let mut worlds = gather(runtime);
        worlds.retain(|_, lines| !lines.ends.is_empty());
        self.drawings.retain(|world, _| worlds.contains_key(world));
        let material = self.material.get_or_insert_with(material).get_rid();
        for (world, lines) in worlds {
            let drawing = self.drawings.remove(&world).or_else(|| Drawing::new(world));
            self.drawings
                .extend(drawing.inspect(|drawing| drawing.show(&lines, material)).map(|drawing| (world, drawing)));
        }
    }
}

fn gather(runtime: &Runtime) -> FxHashMap<WorldId, Lines> {
    let mut worlds = FxHashMap::<WorldId, Lines>::default();
    let nearest = runtime.sources_nearest_first();
    let population = runtime.population.borrow();
    for (id, _) in nearest.into_iter().take(MOST_SOURCES) {
        let Some((source, place)) = population.get_source(id).zip(population.source_place(id)) else { continue };
        let (lines, centre) = (worlds.entry(place.world).or_default(), place.position.to_engine());
        let in_range = population.is_source_in_range(id);
        lines.marker(centre, 1.0, if in_range { GOOD } else { MUTED });
        if population.is_source_driven(id) {
            continue;
        }
        let rings = source.rules.rings.in_force(population.limits.ring_scale as f32);
        let all = [(rings.spawn_in, GOOD), (rings.keep_alive, BUSY), (rings.despawn, OVER)];
        let dormant = [(rings.spawn_in, MUTED.with_alpha(0.45))];
        for &(radius, color) in if in_range { &all[..] } else { &dormant[..] } {
            lines.circle(centre, Vector3::RIGHT * radius, Vector3::BACK * radius, color);
        }
    }
    for place in population.waiting_points() {
        worlds.entry(place.world).or_default().marker(place.position.to_engine(), 0.35, WAITING_POINT);
    }
    for (volume, tier) in runtime.ticks.volumes.all() {
        let color = tier.map_or(MUTED, |tier| [GOOD, BUSY, OVER][tier.min(2)]);
        worlds.entry(volume.world).or_default().volume(transform_of(volume.to_local.inverse()), volume.shape, color);
    }
    worlds
}

fn material() -> Gd<StandardMaterial3D> {
    let mut material = StandardMaterial3D::new_gd();
    material.set_shading_mode(ShadingMode::UNSHADED);
    material.set_transparency(Transparency::ALPHA);
    for flag in
        [Flags::ALBEDO_FROM_VERTEX_COLOR, Flags::SRGB_VERTEX_COLOR, Flags::DISABLE_DEPTH_TEST, Flags::DISABLE_FOG]
    {
        material.set_flag(flag, true);
    }
    material
}
