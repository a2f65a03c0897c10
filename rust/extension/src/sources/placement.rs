//! A source's rules for where, and putting one point on the ground by them. The editor's preview uses these too.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use rand::RngExt;
use rand::seq::IndexedRandom;
use spawn_budget_core::sources::{Blocker, Sample, Scatter};
use spawn_budget_core::{Bounds, Random, Screen, WorldId};

use super::point_filter::PointFilter;
use crate::engine::ScriptErrors;
use crate::scheduler::CostMeter;
use crate::space::{Actors, DIMENSIONS, Dimension, Ground, GroundMode, GroundRules, Pose, Spatial, Spot};

/// The part of a source's properties that decides where.
pub struct Placement {
    pub scatter: Scatter,
    pub path: Option<Spatial>,
    pub ground: GroundRules,
    pub random_yaw: bool,
    pub min_viewer_distance: f32,
    pub avoid_view: bool,
    /// 0 is any.
    pub max_height_difference: f32,
    pub needs_a_path: bool,
    pub filter: Option<Rc<PointFilter>>,
    pub align_to_ground: f32,
    pub scales: [f32; 2],
}

impl Placement {
    /// The default scale takes no random number, so that it does not change the points that a seed gives.
    pub(super) fn vary(&self, pose: Pose, normal: Vec3, random: &mut Random) -> Pose {
        const LEAST_SCALE: f32 = 0.001;
        let pose = if self.align_to_ground > 0.0 { pose.tilted(normal, self.align_to_ground.min(1.0)) } else { pose };
        let [least, most] = self.scales;
        if self.scales == [1.0; 2] {
            pose
        } else {
            pose.scaled(Vec3::splat((least + random.random::<f32>() * (most - least)).max(LEAST_SCALE)))
        }
    }

    pub fn sample(&self, source: Affine3A, screens: &[Screen], random: &mut Random) -> Result<Vec3, Blocker> {
        let point = match self.scatter.sample(random) {
            Sample::Offset(offset) => Vec3::from(source.translation) + offset,
            Sample::OffScreen { margin } => {
                screens.choose(random).ok_or(Blocker::NoViewer)?.point_outside(margin, random)
            }
            Sample::Local(local) => source.transform_point3(local),
            Sample::OnPath { share, sideways } => {
                self.path.and_then(|path| path.beside_path(share, sideways)).ok_or(Blocker::NoPath)?
            }
        };
        Some(point).filter(|point| point.is_finite()).ok_or(Blocker::NotFinite)
    }
}

/// The part of a level that comes and goes.
pub trait Floors {
    /// Whether every floor under a body with these bounds is there. Those that are not are sent for.
    fn has_floor_under(&self, world: WorldId, body: Bounds) -> bool;
}

#[derive(Default)]
pub struct Placer {
    pub floors: OnceCell<Rc<dyn Floors>>,
    pub ground_masks: [Cell<u32>; DIMENSIONS.len()],
    pub max_attempts: Cell<usize>,
    /// What one attempt costs in each ground mode.
    meters: [CostMeter; 3],
    pub(super) script_errors: OnceCell<ScriptErrors>,
    grounds: [OnceCell<Box<dyn Ground>>; DIMENSIONS.len()],
}

impl Placer {
    pub fn with_mask(ground_mask: u32) -> Self {
        Self { ground_masks: DIMENSIONS.map(|_| Cell::new(ground_mask)), ..Self::default() }
    }

    /// The rules that hold wherever the viewers are.
    pub fn settle(
        &self,
        placement: &Placement,
        source: Spatial,
        point: Vec3,
        actors: &dyn Actors,
    ) -> Result<Spot, Blocker> {
        let rules = &placement.ground;
        let up = source.dimension().up();
        let mask = self.ground_masks[source.dimension().index()].get();
        let own_height = source.position().ok_or(Blocker::NotInTree)?.dot(up);
        // A path climbs and falls, so its own height is the better guide to the storey.
        let height = if matches!(placement.scatter, Scatter::Path { .. } | Scatter::ScreenEdge { .. }) {
            point.dot(up)
        } else {
            own_height
        };
        let spot = self.ground(source).settle(source, point, height, rules, mask, actors)?;
        let difference = (spot.position.dot(up) - rules.height_offset - own_height).abs();
        let most = placement.max_height_difference;
        if most > 0.0 && difference > most { Err(Blocker::TooHighOrLow) } else { Ok(spot) }
    }

    /// The layers that members stand on. 2D has no floor to follow.
    pub fn floor_mask(&self, dimension: &dyn Dimension) -> Option<u32> {
        (dimension.up() == Vec3::Y).then(|| self.ground_masks[dimension.index()].get())
    }

    /// True where nothing is streamed.
    pub fn has_floor_under(&self, world: WorldId, body: Bounds) -> bool {
        self.floors.get().is_none_or(|floors| floors.has_floor_under(world, body))
    }

    pub(super) fn meter(&self, mode: GroundMode) -> &CostMeter {
        &self.meters[mode as usize]
    }

    pub(super) fn ground(&self, source: Spatial) -> &dyn Ground {
        &**self.grounds[source.dimension().index()].get_or_init(|| source.dimension().new_ground())
    }
}
