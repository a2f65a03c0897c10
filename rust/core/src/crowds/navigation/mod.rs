//! A copy of a world's navigation regions and links, and the ways over them.
//!
//! Regions come and go one by one (`regions.rs`), and each polygon is tied to its neighbours as it is added
//! (`joining.rs`), so a change costs what it changes. `polygons.rs` finds points and walks, `links.rs` has the links,
//! and `flow.rs` the way to the nearest target.

mod flow;
mod joining;
mod links;
mod polygons;
mod regions;

use glam::IVec2;
use rustc_hash::FxHashMap;

pub(super) use flow::{Course, Flow};
pub use links::Link;
pub(super) use links::{Crossing, FIRST_CROSSING};
use polygons::Polygon;
use regions::Region;
pub use regions::{RegionId, Toll};

#[derive(Debug, Default)]
pub struct Navmesh {
    /// Regions are joined across gaps up to this wide.
    pub margin: f32,
    /// The end of a link has to be this near to a polygon.
    pub link_reach: f32,
    /// Regions may be missing yet. Members that are on none stand still meanwhile.
    pub is_incomplete: bool,
    polygons: Vec<Polygon>,
    vacant_polygons: Vec<u32>,
    regions: Vec<Region>,
    vacant_regions: Vec<u32>,
    /// The regions whose polygons are still to be taken out, oldest first.
    retired: std::collections::VecDeque<u32>,
    /// For each navigation layer, how many regions with polygons are open on it.
    open_counts: [u32; 32],
    /// How many there are, open or switched off.
    present_count: usize,
    /// Each polygon is filed under the cells of the smallest power of two that is as large as it is.
    cells: FxHashMap<(IVec2, u32), Vec<u32>>,
    /// A bit for each such power of two.
    sizes_in_use: u32,
    /// Whether any region has ever cost more or less than its length.
    has_tolls: bool,
    links: links::Links,
    /// Counts the changes that may change a way.
    pub(super) version: u32,
    /// Whether a region has been switched off since the last step.
    pub(super) has_closed_a_way: bool,
    ticks: u32,
}

impl Navmesh {
    /// Once in each step.
    pub(super) fn tick(&mut self) {
        self.ticks = self.ticks.wrapping_add(1);
        self.take_out_retired_polygons();
        self.attach_links();
    }

    fn note_change(&mut self) {
        self.version = self.version.wrapping_add(1);
    }
}
