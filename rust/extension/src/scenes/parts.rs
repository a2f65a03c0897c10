//! An instance's authored nodes as a memory sees them: which can move, which have gone, and their paths.

use godot::prelude::*;
use spawn_budget_core::Bounds;

use super::instance::Instance;
use super::staging::Pieces;
use crate::engine::direct;
use crate::space::{Spatial, spatial};

impl Instance {
    /// False under `RESET_NONE`, where a life may begin with what the last one left.
    pub fn starts_as_authored(&self) -> bool {
        self.template.options.full_reset || self.holder.is_none()
    }

    /// The moving bodies below its root and the nodes above those, each with its index, in order.
    pub fn movable_parts(&self) -> Vec<(usize, Spatial)> {
        let is_in_place = |index: &&usize| self.is_under_its_parent(**index);
        let with_node = |index: &usize| Some((*index, spatial(&self.node(*index)?)?));
        self.template.movable.iter().filter(is_in_place).filter_map(with_node).collect()
    }

    /// In the world, around the origins of its moving bodies. `None` where it has none below its root.
    pub fn box_around_bodies(&self) -> Option<Bounds> {
        let origins = self.movable_parts().into_iter().filter_map(|(_, part)| part.position());
        origins.filter(|origin| origin.is_finite()).map(|origin| Bounds::between(origin, origin)).reduce(Bounds::with)
    }

    /// The paths of the authored nodes that have been freed or taken out of it, sorted, and without their children.
    pub fn lost_parts(&self) -> Vec<String> {
        let mut lost = self.read_pieces(Pieces::lost_slices).unwrap_or_default();
        let Some(root) = self.root() else { return lost };
        let mut pending = self.template.parts[0].children.clone();
        while let Some(index) = pending.pop() {
            let part = &self.template.parts[index];
            let is_there = self.node(index).is_some_and(|node| {
                !direct::object::is_queued_for_deletion(&node)
                    && (self.is_under_its_parent(index) || root.is_ancestor_of(&node))
            });
            if is_there {
                pending.extend(&part.children);
            } else if !part.is_unowned {
                lost.push(self.path_of_part(index));
            }
        }
        lost.sort_unstable();
        lost
    }

    /// From its root, as the scene has it.
    pub fn path_of_part(&self, index: usize) -> String {
        self.template.path_to(index)
    }

    /// Only a node that the scene has, so that a save can name nothing else.
    pub fn part_at(&self, path: &str) -> Option<Gd<Node>> {
        if let Some(index) = self.index_at(path) {
            return self.node(index);
        }
        let node = if self.came_in_stages() { self.root()?.get_node_or_null(path)? } else { return None };
        self.read_pieces(|pieces| pieces.has_slice(&node))?.then_some(node)
    }

    /// `None` for one that did not come in stages. The scenery of one that did is not among its parts.
    fn read_pieces<R>(&self, read: impl FnOnce(&Pieces) -> R) -> Option<R> {
        let pieces = self.pieces.take();
        let result = pieces.as_deref().map(read);
        self.pieces.set(pieces);
        result
    }

    fn index_at(&self, path: &str) -> Option<usize> {
        let parts = &self.template.parts;
        let mut index = 0;
        for name in path.split('/') {
            let name = StringName::from(name);
            index = parts[index].children.iter().copied().find(|child| parts[*child].name == name)?;
        }
        Some(index)
    }

    fn is_under_its_parent(&self, index: usize) -> bool {
        let parent = self.template.parts[index].parent.map(|parent| self.node_id(parent));
        self.node(index).is_some_and(|node| direct::node::get_parent(&node) == parent)
    }
}
