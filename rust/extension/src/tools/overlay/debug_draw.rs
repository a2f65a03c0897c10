//! Lines in the world: rings, waiting spawn points and tick volumes.
//!
//! They go straight to the renderer, and add no node to a level.

use std::f32::consts::TAU;

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::WorldId;
use spawn_budget_core::ticks::Shape;

use super::dimensions::{self, LineDrawing, new_line_drawing};
use super::style::{BUSY, GOOD, MUTED, OVER};
use crate::tools::context::ToolContext;

/// Only the nearest sources are drawn: thousands of rings would say nothing.
const MOST_SOURCES: usize = 64;
const CIRCLE_SEGMENTS: usize = 64;
const WAITING_POINT: Color = Color::from_rgb(0.4, 0.85, 1.0);

#[derive(Default)]
struct Lines(dimensions::Lines);

impl Lines {
    pub fn line(&mut self, from: Vec3, to: Vec3, color: Color) {
        if from.is_finite() && to.is_finite() {
            self.0.push(([from, to], color));
        }
    }

    /// The circle that `x` and `z` span around `centre`.
    pub fn circle(&mut self, centre: Vec3, x: Vec3, z: Vec3, color: Color) {
        let at = |step: usize| {
            let (sine, cosine) = (step as f32 * TAU / CIRCLE_SEGMENTS as f32).sin_cos();
            centre + x * cosine + z * sine
        };
        for step in 0..CIRCLE_SEGMENTS {
            self.line(at(step), at(step + 1), color);
        }
    }

    /// Seen from the ground a level circle is one thin line, so it gets posts and a rail.
    fn fence(&mut self, centre: Vec3, radius: f32, color: Color) {
        const HEIGHT: Vec3 = Vec3::new(0.0, 3.0, 0.0);
        for level in [centre, centre + HEIGHT] {
            self.circle(level, Vec3::X * radius, Vec3::Z * radius, color);
        }
        for step in 0..CIRCLE_SEGMENTS {
            let (sine, cosine) = (step as f32 * TAU / CIRCLE_SEGMENTS as f32).sin_cos();
            let foot = centre + Vec3::new(cosine, 0.0, sine) * radius;
            self.line(foot, foot + HEIGHT, color);
        }
    }

    fn volume(&mut self, frame: Affine3A, shape: Shape, color: Color) {
        let [x, y, z, origin] = frame.to_cols_array_2d().map(Vec3::from);
        let axes = [x, y, z];
        for first in 0..3 {
            let [a, b, c] = [first, (first + 1) % 3, (first + 2) % 3];
            match shape {
                Shape::Sphere { radius } => self.circle(origin, axes[a] * radius, axes[b] * radius, color),
                Shape::Box { size } => {
                    let [along, up, across] = [a, b, c].map(|axis| axes[axis] * size[axis] / 2.0);
                    for edge in [up + across, up - across, across - up, -up - across] {
                        self.line(origin + edge - along, origin + edge + along, color);
                    }
                }
            }
        }
    }

    fn marker(&mut self, at: Vec3, size: f32, color: Color) {
        self.line(at, at + Vec3::Y * size * 3.0, color);
        self.line(at - Vec3::X * size, at + Vec3::X * size, color);
        self.line(at - Vec3::Z * size, at + Vec3::Z * size, color);
    }
}

#[derive(Default)]
pub struct DebugDraw {
    drawings: FxHashMap<WorldId, Box<dyn LineDrawing>>,
}

impl DebugDraw {
    pub fn update(&mut self, context: &ToolContext) {
        if !context.display.debug_draw.get() {
            self.drawings.clear();
            return;
        }
        let mut worlds = gather(context);
        worlds.retain(|_, lines| !lines.0.is_empty());
        self.drawings.retain(|world, _| worlds.contains_key(world));

        for (world, lines) in worlds {
            if let Some(drawing) = self.drawings.remove(&world).or_else(|| new_line_drawing(world)) {
                drawing.show(&lines.0);
                self.drawings.insert(world, drawing);
            }
        }
    }
}

fn gather(context: &ToolContext) -> FxHashMap<WorldId, Lines> {
    let mut worlds = FxHashMap::<WorldId, Lines>::default();
    let nearest = context.spawner.sources.nearest_first();
    let population = context.spawner.population.borrow();
    for (id, _) in nearest.into_iter().take(MOST_SOURCES) {
        let Some(source) = population.get_source(id) else { continue };
        let Some(place) = population.source_place(id) else { continue };
        let lines = worlds.entry(place.world).or_default();
        let centre = place.position;
        let in_range = population.is_source_in_range(id);
        lines.marker(centre, 1.0, if in_range { GOOD } else { MUTED });
        if population.is_source_driven(id) {
            continue;
        }
        let rings = source.rules.rings.in_force(population.limits.ring_scale as f32);
        if in_range {
            lines.fence(centre, rings.spawn_in, GOOD);
            lines.fence(centre, rings.keep_alive, BUSY);
            lines.fence(centre, rings.despawn, OVER);
        } else {
            lines.circle(centre, Vec3::X * rings.spawn_in, Vec3::Z * rings.spawn_in, MUTED.with_alpha(0.45));
        }
    }
    for place in population.waiting_points() {
        worlds.entry(place.world).or_default().marker(place.position, 0.35, WAITING_POINT);
    }
    for (volume, tier) in context.ticks.volumes.all() {
        let color = tier.map_or(MUTED, |tier| [GOOD, BUSY, OVER][tier.min(2)]);
        worlds.entry(volume.world).or_default().volume(volume.to_local.inverse(), volume.shape, color);
    }
    worlds
}
