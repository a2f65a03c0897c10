//! Finds the viewers and the cameras.

use std::cell::Cell;

use godot::classes::sub_viewport::UpdateMode;
use godot::classes::{SubViewport, Viewport};
use godot::prelude::*;
use spawn_budget_core::{Place, Viewers};

use super::dimension::{Dimension, ignored_viewers, viewer_group};
use super::{DIMENSIONS, spatial};
use crate::engine::internals::groups::{viewport_count, viewports};
use crate::engine::{StateCell, in_tree, scene_tree};

/// Up to this many viewports, all are asked for a camera in every frame.
const FEW_VIEWPORTS: i32 = 16;
/// With more, as when every enemy has one for its health bar, they are asked once in this many reads.
const READS_PER_SEARCH: u32 = 30;

#[derive(Default)]
pub struct ViewerReader {
    with_cameras: StateCell<Vec<Gd<Viewport>>>,
    reads_until_search: Cell<u32>,
    nodes: StateCell<Vec<Gd<Node>>>,
}

impl ViewerReader {
    pub fn group() -> &'static StringName {
        viewer_group()
    }

    pub fn read(&self, viewers: &mut Viewers) {
        let Some(tree) = scene_tree() else { return };
        self.search_viewports(&tree);
        let mut nodes = self.nodes.borrow_mut();
        viewers.clear();
        nodes.clear();
        for node in tree.get_nodes_in_group(Self::group()).iter_shared() {
            if let Some(member) = spatial(&node) {
                member.add_as_viewer(viewers);
                nodes.push(node);
            }
        }
        let shown: Vec<_> = self.with_cameras.borrow().iter().filter_map(in_tree).filter(is_updated).collect();
        for dimension in DIMENSIONS {
            add_cameras(dimension, &shown, viewers, &mut nodes);
            dimension.add_other_views(viewers);
        }
    }

    /// The viewer or camera that is nearest the place.
    pub fn node_near(&self, place: Place) -> Option<Gd<Node>> {
        let nodes: Vec<_> = self.nodes.borrow().iter().filter_map(in_tree).collect();
        let distance = |node: &Gd<Node>| {
            let its_place = spatial(node)?.place()?;
            (its_place.world == place.world).then(|| its_place.position.distance(place.position))
        };
        let measured = nodes.into_iter().filter_map(|node| Some((distance(&node)?, node)));
        // A distance is never negative, so its bits order as it does.
        measured.min_by_key(|(distance, _)| distance.to_bits()).map(|(_, node)| node)
    }

    /// Whether the node carries a viewer or a camera.
    pub fn is_carried_by(&self, node: &Node) -> bool {
        self.nodes.borrow().iter().any(|viewer| viewer.is_instance_valid() && node.is_ancestor_of(viewer))
    }

    fn search_viewports(&self, tree: &SceneTree) {
        let reads_left = self.reads_until_search.get();
        if reads_left > 0 && viewport_count(tree) > FEW_VIEWPORTS {
            self.reads_until_search.set(reads_left - 1);
            return;
        }
        self.reads_until_search.set(READS_PER_SEARCH);
        let mut found = viewports(tree);
        found.retain(|viewport| {
            viewport.get_parent().is_none()
                || DIMENSIONS.iter().any(|dimension| dimension.view_rank(viewport).is_some())
        });
        self.with_cameras.replace(found);
    }
}

/// Of the viewports that show one world, only those of the highest rank are added.
fn add_cameras(dimension: &dyn Dimension, shown: &[Gd<Viewport>], viewers: &mut Viewers, cameras: &mut Vec<Gd<Node>>) {
    let ranked: Vec<_> = shown
        .iter()
        .filter(|viewport| !viewport.is_in_group(ignored_viewers()))
        .filter_map(|viewport| Some((viewport, dimension.view_rank(viewport)?)))
        .collect();
    for &(viewport, rank) in &ranked {
        let is_outranked = ranked
            .iter()
            .any(|&(other, its_rank)| its_rank > rank && dimension.world_of(other) == dimension.world_of(viewport));
        if !is_outranked && let Some(camera) = dimension.add_camera(viewport, viewers) {
            cameras.push(camera);
        }
    }
}

fn is_updated(viewport: &Gd<Viewport>) -> bool {
    !viewport.clone().try_cast::<SubViewport>().is_ok_and(|view| view.get_update_mode() == UpdateMode::DISABLED)
}
