//! The lamps of a level. Compatibility and Mobile let only a few light each thing that they draw, so members are drawn
//! in groups by the lamps near them.

use godot::classes::light_3d::Param;
use godot::classes::{Light3D, RenderingServer};
use godot::prelude::*;
use spawn_budget_core::Bounds;
use spawn_budget_core::crowds::Districts;

use crate::engine::{cast, direct};
use crate::space::{Spatial, ToCore};

/// The tree is gone through again and again, so many nodes in a frame.
const NODES_PER_FRAME: usize = 24;
const FRAMES_PER_READING: u32 = 8;
/// A lamp may come this far between two readings.
const LEEWAY: f32 = 0.5;

#[derive(Default)]
pub struct Lamps {
    pub districts: Option<Districts>,
    /// `None` until the first frame.
    are_limited: Option<bool>,
    known: Vec<InstanceId>,
    /// The way down to where the search has come: each node, with its next child.
    trail: Vec<(InstanceId, i32)>,
    bounds: Vec<Bounds>,
    frames: u32,
}

impl Lamps {
    /// Once a frame. `reach` is that of the largest member.
    pub fn watch(&mut self, crowd: Spatial, reach: f32) {
        if !matches!(crowd, Spatial::ThreeD(_)) {
            return;
        }
        let is_first = self.are_limited.is_none();
        let is_limited = || RenderingServer::singleton().get_current_rendering_method() != "forward_plus";
        if !*self.are_limited.get_or_insert_with(is_limited) {
            return;
        }
        if self.trail.is_empty()
            && let Some(root) = crowd.node().and_then(|node| node.get_tree_or_null()?.get_root())
        {
            self.trail.push((root.instance_id(), 0));
            if is_first {
                let found = root.find_children_ex("*").type_("Light3D").owned(false).done();
                self.known = found.iter_shared().map(|lamp| lamp.instance_id()).collect();
            }
        }
        for _ in 0..NODES_PER_FRAME {
            self.search_on();
        }
        if self.frames.is_multiple_of(FRAMES_PER_READING) {
            self.read(reach);
        }
        self.frames = self.frames.wrapping_add(1);
    }

    fn search_on(&mut self) {
        let Some((parent, next)) = self.trail.pop() else { return };
        let node = direct::from_id::<Node>(parent).filter(|node| next < node.get_child_count());
        let Some(child) = node.and_then(|node| node.get_child(next)) else { return };
        let id = child.instance_id_unchecked();
        self.trail.extend([(parent, next + 1), (id, 0)]);
        if cast::<Light3D>(&child).is_some() && !self.known.contains(&id) {
            self.known.push(id);
        }
    }

    fn read(&mut self, reach: f32) {
        self.known.retain(|id| id.lookup_validity());
        let lamps = self.known.iter().filter_map(|id| direct::from_id::<Light3D>(*id));
        let lit =
            lamps.filter(|it| it.is_inside_tree() && it.is_visible_in_tree() && !it.is_class("DirectionalLight3D"));
        let bounds_of = |lamp: Gd<Light3D>| {
            let position = lamp.get_global_position().to_core();
            Bounds::between(position, position).grown(lamp.get_param(Param::RANGE) + reach + LEEWAY)
        };
        let bounds: Vec<_> = lit.map(bounds_of).filter(|bounds| bounds.size().is_finite()).collect();
        let has_moved = |(now, then): (&Bounds, &Bounds)| !now.min.abs_diff_eq(then.min, LEEWAY / 2.0);
        if bounds.len() != self.bounds.len() || bounds.iter().zip(&self.bounds).any(has_moved) {
            self.districts = Districts::around(&bounds);
            self.bounds = bounds;
        }
    }
}
