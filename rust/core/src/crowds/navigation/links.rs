//! Navigation links: ways from one polygon to another that lead over no polygon.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::{Navmesh, Toll};
use crate::crowds::body::NO_POLYGON;

const MOST_CROSSINGS: u32 = 1 << 16;
/// A body that is on a link has this, plus the index of the crossing, in place of a polygon.
pub(in crate::crowds) const FIRST_CROSSING: u32 = NO_POLYGON - MOST_CROSSINGS;
/// An end is moved this far into its polygon, so that a member which walks to it is sure to get there.
const INSET: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub ends: [Vec3; 2],
    pub is_bidirectional: bool,
    pub toll: Toll,
}

/// One direction of a link that has a polygon at both ends.
#[derive(Clone, Copy, Debug)]
pub(in crate::crowds) struct Crossing {
    pub ends: [Vec3; 2],
    pub polygons: [u32; 2],
    pub toll: Toll,
}

#[derive(Debug, Default)]
pub(super) struct Links {
    /// Each keeps its index for as long as it is there.
    all: Vec<Option<Link>>,
    indices: FxHashMap<u64, usize>,
    /// Two for each.
    crossings: Vec<Option<Crossing>>,
    /// By polygon: the crossings that end in it.
    arrivals: FxHashMap<u32, Vec<u32>>,
    /// The navmesh's version for which the crossings were made.
    version: u32,
}

impl Navmesh {
    /// Adds, changes or removes the one with that key.
    pub fn set_link(&mut self, key: u64, link: Option<Link>) {
        let Links { all, indices, .. } = &mut self.links;
        let link = link.filter(|link| link.ends.iter().all(|end| end.is_finite()));
        let known = indices.get(&key).copied();
        if known.and_then(|index| all[index]) == link {
            return;
        }
        let index = known.or_else(|| all.iter().position(Option::is_none)).unwrap_or(all.len());
        if 2 * index >= MOST_CROSSINGS as usize {
            return;
        }
        all.resize(all.len().max(index + 1), None);
        all[index] = link;
        if link.is_some() {
            indices.insert(key, index);
        } else {
            indices.remove(&key);
        }
        self.note_change();
    }

    #[inline]
    pub(in crate::crowds) fn crossing(&self, index: u32, layers: u32) -> Option<&Crossing> {
        self.links.crossings.get(index as usize)?.as_ref().filter(|crossing| crossing.toll.layers & layers != 0)
    }

    /// Each with its index.
    pub(in crate::crowds) fn crossings(&self, layers: u32) -> impl Iterator<Item = (&Crossing, u32)> {
        (0..self.links.crossings.len() as u32).filter_map(move |index| Some((self.crossing(index, layers)?, index)))
    }

    pub(super) fn arrivals_in(&self, polygon: u32) -> &[u32] {
        self.links.arrivals.get(&polygon).map_or(&[], Vec::as_slice)
    }

    pub(in crate::crowds) fn attach_links(&mut self) {
        if self.links.version == self.version {
            return;
        }
        let crossings: Vec<_> = self.links.all.iter().flat_map(|link| self.crossings_of(*link)).collect();
        self.links.arrivals.clear();
        for (crossing, index) in crossings.iter().zip(0..) {
            if let Some(crossing) = crossing {
                self.links.arrivals.entry(crossing.polygons[1]).or_default().push(index);
            }
        }
        self.links.crossings = crossings;
        self.links.version = self.version;
    }

    fn crossings_of(&self, link: Option<Link>) -> [Option<Crossing>; 2] {
        let Some(Link { ends, is_bidirectional, toll }) = link else { return [None; 2] };
        let attach = |end: Vec3| {
            let (polygon, point) = self.locate(end, self.link_reach, u32::MAX)?;
            let inside = point.move_towards(self.polygons[polygon as usize].centre, INSET);
            ((point.y - end.y).abs() <= self.link_reach + INSET).then_some((polygon, inside))
        };
        let [Some(start), Some(end)] = ends.map(attach) else { return [None; 2] };
        let between =
            |from: (u32, Vec3), to: (u32, Vec3)| Crossing { ends: [from.1, to.1], polygons: [from.0, to.0], toll };
        [Some(between(start, end)), is_bidirectional.then(|| between(end, start))]
    }
}
