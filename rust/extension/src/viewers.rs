//! Finds the viewers and the cameras.

use std::cell::{Cell, RefCell};

use glam::Vec4;
use godot::classes::sub_viewport::UpdateMode;
use godot::classes::{Camera3D, SubViewport, Viewport};
use godot::prelude::*;
use spawn_budget_core::Place;

use crate::engine::{ToCore, name, world_of};
use crate::runtime::{Runtime, in_tree};

/// Up to this many viewports, all are asked for a camera in every frame.
const FEW_VIEWPORTS: i32 = 16;
/// With more, as when every enemy has one for its health bar, they are asked once in this many reads.
const READS_PER_SEARCH: u32 = 30;

pub fn viewer_group() -> &'static StringName {
    name!(c"spawn_viewers")
}

#[derive(Default)]
pub struct ViewerReader {
    with_cameras: RefCell<Vec<Gd<Viewport>>>,
    reads_until_search: Cell<u32>,
    nodes: RefCell<Vec<Gd<Node>>>,
}

impl ViewerReader {
    pub fn read(&self, runtime: &Runtime) {
        let Some(tree) = runtime.tree() else { return };
        self.search_viewports(&tree);
        let viewers = &mut runtime.population.borrow_mut().viewers;
        let mut nodes = self.nodes.borrow_mut();
        viewers.clear();
        nodes.clear();
        for member in
            tree.get_nodes_in_group(viewer_group()).iter_shared().filter_map(|node| node.try_cast::<Node3D>().ok())
        {
            if let Some(member) = in_tree(&member) {
                viewers.add_member(place_of(&member), -member.get_global_basis().col_c().to_core());
                nodes.push(member.upcast());
            }
        }
        for camera in self.with_cameras.borrow().iter().filter_map(active_camera) {
            let frustum = camera.get_frustum();
            let plane = |index| frustum.get(index).map_or(Vec4::ZERO, |plane| plane.normal.to_core().extend(plane.d));
            viewers.add_camera(place_of(&camera.clone().upcast()), std::array::from_fn(plane));
            nodes.push(camera.upcast());
        }
    }

    /// Whether the node carries a viewer or a camera, as a player's vehicle does.
    pub fn is_carried_by(&self, node: &Node) -> bool {
        self.nodes.borrow().iter().any(|viewer| viewer.is_instance_valid() && node.is_ancestor_of(viewer))
    }

    fn search_viewports(&self, tree: &Gd<SceneTree>) {
        let group = name!(c"_viewports");
        let reads_left = self.reads_until_search.get();
        if reads_left > 0 && tree.get_node_count_in_group(group) > FEW_VIEWPORTS {
            return self.reads_until_search.set(reads_left - 1);
        }
        self.reads_until_search.set(READS_PER_SEARCH);
        let viewports = tree.get_nodes_in_group(group);
        let viewports = viewports.iter_shared().filter_map(|node| node.try_cast::<Viewport>().ok());
        let mut with_cameras = self.with_cameras.borrow_mut();
        with_cameras.clear();
        with_cameras
            .extend(viewports.filter(|viewport| viewport.get_parent().is_none() || viewport.get_camera_3d().is_some()));
    }
}

/// The node must be in the tree.
pub fn place_of(node: &Gd<Node3D>) -> Place {
    Place { world: world_of(node.upcast_ref()), position: node.get_global_position().to_core() }
}

fn active_camera(viewport: &Gd<Viewport>) -> Option<Gd<Camera3D>> {
    let viewport = in_tree(viewport).filter(|viewport| !viewport.is_3d_disabled())?;
    let is_off =
        viewport.clone().try_cast::<SubViewport>().is_ok_and(|view| view.get_update_mode() == UpdateMode::DISABLED);
    viewport.get_camera_3d().filter(|camera| !is_off && camera.is_inside_tree())
}
