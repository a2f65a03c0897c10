//! The shape of an instance: where its root and its bodies stand, and which of its children are gone.

use glam::{Affine3A, Vec3};
use spawn_budget_core::saves::{PartPose, Record};

use super::Anchor;
use crate::scenes::{Instance, Pool};
use crate::space::{Spatial, Turn, spatial};

/// One that is nearer than this to where it was has not moved.
const SAME_PLACE: f32 = 1e-4;

/// A node's transform under its parent, as the node has it.
#[derive(Clone, Copy)]
struct LocalPose {
    frame: Affine3A,
    turn: Option<Turn>,
    is_top_level: bool,
}

impl LocalPose {
    fn of(node: Spatial) -> Option<Self> {
        Some(Self { frame: node.local_pose()?.frame(), turn: node.unusual_turn(), is_top_level: node.is_top_level() })
    }

    fn is_like(&self, other: &Self) -> bool {
        self.frame.abs_diff_eq(other.frame, SAME_PLACE) && self.turn == other.turn
    }
}

/// How an instance stood before its `_ready`.
#[derive(Clone, Default)]
pub struct FirstPoses {
    root: Option<LocalPose>,
    /// The root's, in the anchor's space.
    home: Option<Affine3A>,
    /// By the index of each part that can move.
    parts: Vec<(usize, LocalPose)>,
    /// The parts that its own scripts removed as it began, and will remove again.
    lost_at_birth: Vec<String>,
}

impl FirstPoses {
    pub fn before_ready(instance: &Instance) -> Self {
        let mut first = Self { root: instance.spatial.and_then(LocalPose::of), ..Self::default() };
        if instance.starts_as_authored() {
            for (index, part) in instance.movable_parts() {
                first.parts.extend(LocalPose::of(part).map(|pose| (index, pose)));
            }
        }
        first
    }

    /// Frees the children that were gone, and puts the rest where they stood. Runs user code.
    pub fn after_ready(&mut self, instance: &Instance, kept: &Record, anchor: &Anchor, pool: &Pool) {
        self.lost_at_birth = instance.lost_parts();
        let kept_home = kept.extra.as_ref().and_then(|extra| extra.home).or(kept.place);
        self.home = kept_home.map(|home| Affine3A::from_cols_array(&home)).or_else(|| self.find_home(instance, anchor));
        for path in kept.extra.iter().flat_map(|extra| &extra.freed) {
            if let Some(child) = instance.part_at(path) {
                child.free();
            }
        }

        let Some(root) = instance.spatial else { return };
        let place = kept.place.map(|place| Affine3A::from_cols_array(&place));
        let has_moved = |place: &Affine3A| anchor.place_of(root).is_some_and(|it| !it.abs_diff_eq(*place, SAME_PLACE));
        let new_pose = place.filter(has_moved).and_then(|place| anchor.pose_of(place, root.dimension()));
        let parts = kept.extra.as_ref().map_or(&[][..], |extra| &extra.parts);
        if new_pose.is_some() || !parts.is_empty() {
            pool.move_cleanly(instance, || {
                if let Some(pose) = new_pose {
                    root.set_frame(pose.frame());
                }
                for part in parts {
                    put_part(instance, part, anchor);
                }
            });
        }
        if let Some(turn) = kept.extra.as_ref().and_then(|extra| extra.turn) {
            root.set_turn(turn);
        }
    }

    pub fn note_freed_parts(&self, instance: &Instance, record: &mut Record) {
        for path in instance.lost_parts() {
            if self.lost_at_birth.binary_search(&path).is_err() {
                record.extra_mut().freed.push(path);
            }
        }
        if let Some(extra) = &mut record.extra {
            extra.freed.sort_unstable();
            extra.freed.dedup();
        }
    }

    /// `is_placed` is for a thing whose level says where it begins, so that only a move has to be kept.
    pub fn note_poses(&self, instance: &Instance, anchor: &Anchor, is_placed: bool, record: &mut Record) {
        let Some(root) = instance.spatial else { return };
        // One that has flown to infinity keeps what it had.
        let Some((now, place)) = LocalPose::of(root).zip(anchor.place_of(root)) else { return };
        let has_stayed = self.root.is_some_and(|first| first.is_like(&now));
        let home = if is_placed { None } else { self.home.filter(|home| !home.abs_diff_eq(place, SAME_PLACE)) };
        let turn = if is_placed && has_stayed { None } else { now.turn };
        record.place = (!is_placed || !has_stayed).then(|| place.to_cols_array());

        let mut parts = record.extra.as_mut().map(|extra| std::mem::take(&mut extra.parts)).unwrap_or_default();
        for (index, part) in instance.movable_parts() {
            let Some(pose) = LocalPose::of(part) else { continue };
            let path = instance.path_of_part(index);
            parts.retain(|earlier| earlier.path != path);
            let first = self.parts.binary_search_by_key(&index, |(index, _)| *index).map(|at| self.parts[at].1);
            let place = if pose.is_top_level { anchor.place_of(part) } else { Some(pose.frame) };
            if let Some(place) = place.filter(|place| place.is_finite() && !first.is_ok_and(|it| it.is_like(&pose))) {
                parts.push(PartPose { path, place: place.to_cols_array(), turn: pose.turn });
            }
        }
        let body = if parts.is_empty() { None } else { instance.position() };
        let body = body.map(|body| anchor.frame().inverse().transform_point3(body)).filter(|body| body.is_finite());
        let reach = if parts.is_empty() || !is_placed { None } else { instance.box_around_bodies() };
        let reach = reach.map(|reach| reach.transformed(anchor.frame().inverse())).filter(|it| it.size().is_finite());

        if record.extra.is_some() || home.is_some() || turn.is_some() || !parts.is_empty() {
            let extra = record.extra_mut();
            extra.home = home.map(|home| home.to_cols_array());
            extra.turn = turn;
            extra.parts = parts;
            extra.body = body.map(|body| body.to_array());
            extra.reach = reach.map(|reach| [reach.min.into(), reach.max.into()]);
        }
    }

    /// For a member of a crowd.
    pub fn note_position(position: Option<Vec3>, anchor: &Anchor, record: &mut Record) {
        let place = position.map(|position| anchor.frame().inverse() * Affine3A::from_translation(position));
        record.place = place.filter(Affine3A::is_finite).map(|place| place.to_cols_array());
    }

    /// It will come back where a new one would.
    pub fn forget_poses(record: &mut Record) {
        record.place = None;
        if let Some(extra) = &mut record.extra {
            extra.home = None;
            extra.turn = None;
            extra.body = None;
            extra.reach = None;
            extra.parts.clear();
        }
    }

    fn find_home(&self, instance: &Instance, anchor: &Anchor) -> Option<Affine3A> {
        let first = self.root?;
        let parent = instance.root()?.get_parent().as_ref().and_then(spatial).filter(|_| !first.is_top_level);
        let parent_frame = parent.and_then(|parent| parent.frame()).unwrap_or_default();
        Some(anchor.frame().inverse() * parent_frame * first.frame).filter(Affine3A::is_finite)
    }
}

fn put_part(instance: &Instance, kept: &PartPose, anchor: &Anchor) {
    let Some(part) = instance.part_at(&kept.path).as_ref().and_then(spatial) else { return };
    let place = Affine3A::from_cols_array(&kept.place);
    let pose = part.dimension().pose_of(if part.is_top_level() { anchor.frame() * place } else { place });
    if pose.is_in_reach() {
        part.set_local_pose(pose);
    }
    if let Some(turn) = kept.turn {
        part.set_turn(turn);
    }
}
