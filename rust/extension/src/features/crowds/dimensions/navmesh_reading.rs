//! Copying a world's navigation regions for its crowds, a slice in each tick. Only a region that has changed is read
//! again.

use std::collections::VecDeque;

use godot::classes::{NavigationRegion2D, NavigationRegion3D, NavigationServer2D, NavigationServer3D};
use godot::prelude::*;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use spawn_budget_core::crowds::RegionId;
use spawn_budget_paired::paired;

use super::link_reading::{Extras2D, Extras3D};
use super::region_sources::{RegionSource2D, RegionSource3D};
use crate::engine::{direct, in_tree, messages, muted};
use crate::features::crowds::readers::{NavmeshReader, Reading, share_of};
use crate::space::{METRE_2D, METRE_3D, ToCore, world_2d, world_3d};

/// A region joins its map a physics frame or two after its node enters the tree.
const TICKS_TO_WAIT: u32 = 2;
/// Counted, and not timed, so that a seeded run is the same on any machine. A polygon counts 1.
const WORK_PER_TICK: usize = 96;
/// The crowds stand still until the first reading is done, so that one may take the time that their step would.
const FIRST_WORK_PER_TICK: usize = 1536;
const WORK_PER_REGION: usize = 3;
const NEIGHBOURS_PER_WORK: usize = 32;
const REGIONS_LISTED_PER_TICK: usize = 1024;
/// So few regions are listed in every round. More are listed when the server has built its map again.
const FEW_REGIONS: usize = 512;
/// So few region nodes are looked at in every tick.
const FEW_NODES: usize = 4;

#[paired]
struct Region3D {
    owner: InstanceId,
    /// As the navmesh has it, or is getting it.
    source: Option<RegionSource3D>,
    id: Option<RegionId>,
    listed_in: u32,
    is_queued: bool,
}

#[paired]
/// The region whose polygons are being added.
struct Loading3D {
    rid: Rid,
    id: RegionId,
    source: RegionSource3D,
    next_polygon: i32,
    /// False for one that has only moved, which nobody waits for.
    is_awaited: bool,
}

#[paired]
#[derive(Default)]
pub(super) struct Reader3D {
    ticks: usize,
    ticks_to_wait: u32,
    /// The map, and its iteration when the last listing began.
    version: Option<(Rid, u32)>,
    regions: IndexMap<Rid, Region3D, FxBuildHasher>,
    /// Those that are a node of their own, and the grids that own the others.
    nodes: Vec<Rid>,
    grids: Vec<InstanceId>,
    /// The server's list, and how much of it has been gone through.
    listing: Option<(Array<Rid>, usize)>,
    listings: u32,
    is_listing_awaited: bool,
    /// How many regions have yet to be compared with their cells since the map changed.
    unchecked: usize,
    /// Each with whether members wait for it.
    queue: VecDeque<(Rid, bool)>,
    loading: Option<Loading3D>,
    extras: Extras3D,
}

#[paired]
impl NavmeshReader for Reader3D {
    fn watch(&mut self, reading: &Reading, ticks_per_round: usize) {
        let Some(map) = world_3d(reading.node).map(|world| world.get_navigation_map()) else { return };
        if self.ticks == 0 {
            self.look_again();
        }
        self.ticks += 1;
        self.watch_owners(reading, map, ticks_per_round);
        if self.ticks_to_wait > 0 {
            self.ticks_to_wait -= 1;
        } else {
            self.list_regions(reading, map, ticks_per_round);
            self.load_regions(reading);
        }
        self.extras.watch(reading, map, self.ticks, ticks_per_round);
        let is_loading = self.loading.as_ref().is_some_and(|it| it.is_awaited)
            || self.queue.iter().any(|(_, is_awaited)| *is_awaited);
        reading.simulation.borrow_mut().navmesh.is_incomplete = self.is_listing_awaited || is_loading;
    }

    fn look_again(&mut self) {
        self.ticks_to_wait = TICKS_TO_WAIT;
        self.is_listing_awaited = true;
        self.listing = None;
    }
}

#[paired]
impl Reader3D {
    /// Asks the nodes, which know of a change before the server does.
    fn watch_owners(&mut self, reading: &Reading, map: Rid, ticks_per_round: usize) {
        let is_gone = |owner: &InstanceId| owner_in_tree(*owner).is_none();
        let mut gone: Vec<_> = self.grids.extract_if(.., |grid| is_gone(grid)).collect();
        let ticks_per_round = if self.nodes.len() <= FEW_NODES { 1 } else { ticks_per_round };
        for index in share_of(self.nodes.len(), self.ticks, ticks_per_round) {
            let rid = self.nodes[index];
            let Some(owner) = self.regions.get(&rid).map(|region| region.owner) else { continue };
            let node = owner_in_tree(owner).and_then(|node| node.try_cast::<NavigationRegion3D>().ok());
            if node.is_some_and(|node| node.get_navigation_map() == map) {
                self.compare(reading, rid);
            } else {
                gone.push(owner);
            }
        }
        if !gone.is_empty() {
            self.remove_regions(reading, |region| gone.contains(&region.owner));
            self.look_again();
        }
    }

    /// Takes over the region's layers and costs, and queues it if its mesh or its place is another.
    fn compare(&mut self, reading: &Reading, rid: Rid) {
        let Some(region) = self.regions.get_mut(&rid) else { return };
        let Some(owner) = owner_in_tree(region.owner) else { return };
        let (toll, source) = RegionSource3D::of(rid, owner);
        let (has_its_mesh, has_its_place) = match (&source, &region.source) {
            (Some(now), Some(before)) => (now.has_the_mesh_of(before), now.frame == before.frame),
            (now, before) => (now.is_none() && before.is_none(), true),
        };
        let navmesh = &mut reading.simulation.borrow_mut().navmesh;
        if let Some(id) = region.id {
            navmesh.set_toll(id, toll);
            if !has_its_mesh {
                navmesh.mark_outdated(id);
            }
        }
        if let Some(loading) = self.loading.as_ref().filter(|loading| loading.rid == rid) {
            navmesh.set_toll(loading.id, toll);
        }
        let is_current = has_its_mesh && has_its_place;
        if !is_current && !region.is_queued {
            region.is_queued = true;
            self.queue.push_back((rid, !has_its_mesh));
        }
    }

    fn list_regions(&mut self, reading: &Reading, map: Rid, ticks_per_round: usize) {
        let server = NavigationServer3D::singleton();
        if self.listing.is_none() {
            let version = Some((map, server.map_get_iteration_id(map)));
            let is_new_version = std::mem::replace(&mut self.version, version) != version;
            let is_its_turn = self.regions.len() <= FEW_REGIONS && self.ticks.is_multiple_of(ticks_per_round);
            if !(is_new_version || is_its_turn || self.is_listing_awaited) {
                return;
            }
            let joins_regions = server.map_get_use_edge_connections(map);
            let navmesh = &mut reading.simulation.borrow_mut().navmesh;
            navmesh.margin = if joins_regions { server.map_get_edge_connection_margin(map) / METRE_3D } else { 0.0 };
            navmesh.link_reach = server.map_get_link_connection_radius(map) / METRE_3D;
            self.listing = Some((server.map_get_regions(map), 0));
            self.listings += 1;
            if is_new_version && !self.grids.is_empty() {
                self.unchecked = self.regions.len();
            }
        }
        let Some((list, done)) = self.listing.take() else { return };
        let end = list.len().min(done + REGIONS_LISTED_PER_TICK);
        for index in done..end {
            self.note_listed(list.at(index));
        }
        if end < list.len() {
            self.listing = Some((list, end));
            return;
        }
        let listing = self.listings;
        self.is_listing_awaited = false;
        self.remove_regions(reading, |region| region.listed_in != listing);
    }

    fn note_listed(&mut self, rid: Rid) {
        if let Some(known) = self.regions.get_mut(&rid) {
            known.listed_in = self.listings;
            return;
        }
        let server = NavigationServer3D::singleton();
        // It may have been freed since the list was made.
        if !muted(|| server.region_get_map(rid)).is_valid() {
            return;
        }
        let Some(owner) = InstanceId::try_from_i64(server.region_get_owner_id(rid) as i64) else {
            messages::warn(
                "Crowds cannot walk on a navigation region that has no node. Use a NavigationRegion3D for it.".into(),
            );
            return;
        };
        let Some(node) = owner_in_tree(owner) else { return };
        if node.is_dynamic_class_of::<NavigationRegion3D>() {
            self.nodes.push(rid);
        } else if !self.grids.contains(&owner) {
            self.grids.push(owner);
        }
        self.regions.insert(rid, Region3D { owner, source: None, id: None, listed_in: self.listings, is_queued: true });
        self.queue.push_back((rid, true));
    }

    fn remove_regions(&mut self, reading: &Reading, is_removed: impl Fn(&Region3D) -> bool) {
        // Kept until the borrow has ended, because they hold resources.
        let removed: Vec<_> = self.regions.extract_if(.., |_, region| is_removed(region)).collect();
        let loading = self.loading.take_if(|loading| !self.regions.contains_key(&loading.rid));
        if removed.is_empty() {
            return;
        }
        self.nodes.retain(|rid| self.regions.contains_key(rid));
        let navmesh = &mut reading.simulation.borrow_mut().navmesh;
        for id in removed.iter().filter_map(|(_, region)| region.id).chain(loading.as_ref().map(|it| it.id)) {
            navmesh.remove_region(id);
        }
    }

    fn load_regions(&mut self, reading: &Reading) {
        let is_first =
            !reading.simulation.borrow().navmesh.is_present() || self.queue.len() * 2 > self.regions.len().max(2);
        let most = if is_first { FIRST_WORK_PER_TICK } else { WORK_PER_TICK };
        let mut work = 0;
        while work < most {
            if self.loading.is_some() {
                work += self.load_a_polygon(reading);
            } else if let Some((rid, is_awaited)) = self.queue.pop_front() {
                self.begin_loading(reading, rid, is_awaited);
                work += WORK_PER_REGION;
            } else if self.unchecked > 0 {
                // A tile that is swapped for another keeps its region.
                self.unchecked -= 1;
                if let Some((&rid, _)) = self.regions.get_index(self.unchecked) {
                    self.compare(reading, rid);
                }
                work += WORK_PER_REGION.max(most / WORK_PER_TICK * WORK_PER_REGION);
            } else {
                break;
            }
        }
    }

    fn begin_loading(&mut self, reading: &Reading, rid: Rid, is_awaited: bool) {
        let Some(region) = self.regions.get_mut(&rid) else { return };
        let Some(owner) = owner_in_tree(region.owner) else { return };
        let (toll, source) = RegionSource3D::of(rid, owner);
        region.is_queued = false;
        region.source.clone_from(&source);
        let navmesh = &mut reading.simulation.borrow_mut().navmesh;
        if let Some(source) = source {
            self.loading =
                Some(Loading3D { rid, id: navmesh.begin_region(toll, region.id), source, next_polygon: 0, is_awaited });
        } else if let Some(id) = region.id.take() {
            navmesh.remove_region(id);
        }
    }

    /// Returns the work that it took.
    fn load_a_polygon(&mut self, reading: &Reading) -> usize {
        let Some(Loading3D { rid, id, source, next_polygon, .. }) = &mut self.loading else { return 1 };
        if *next_polygon >= source.count.min(source.polygons.get_polygon_count()) {
            reading.simulation.borrow_mut().navmesh.open_region(*id);
            if let Some(region) = self.regions.get_mut(rid) {
                region.id = Some(*id);
            }
            self.loading = None;
            return 0;
        }
        let corner = |index: &i32| Some((source.frame * source.vertices.get(*index as usize)?).to_core());
        let corners: Vec<_> = source.polygons.get_polygon(*next_polygon).as_slice().iter().filter_map(corner).collect();
        *next_polygon += 1;
        1 + reading.simulation.borrow_mut().navmesh.add_polygon(*id, &corners) / NEIGHBOURS_PER_WORK
    }
}

fn owner_in_tree(owner: InstanceId) -> Option<Gd<Node>> {
    in_tree(&direct::from_id::<Node>(owner)?)
}
