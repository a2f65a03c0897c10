//! Making a new instance, and putting it into the tree.

use std::rc::Rc;

use godot::classes::node::InternalMode;
use godot::prelude::*;

use super::findings::SceneTemplate;
use super::instance::Instance;
use super::pool::Pool;
use super::reuse::FreeList;
use super::scene::Scene;
use super::spawn_properties::SpawnProperties;
use super::strays::Strays;
use crate::engine::{Stopwatch, direct, nodes_from};
use crate::space::Pose;

impl Pool {
    /// A fresh instance, outside the tree. With a free list, it returns there when its life ends.
    pub fn build(&self, scene: &Rc<Scene>, free_list: Option<&Rc<FreeList>>) -> Option<Rc<Instance>> {
        if let Some(free_list) = free_list {
            free_list.note_use(self.now.get());
        }
        self.adopt(self.take_stocked_or_instantiate(scene)?, scene, free_list)
    }

    /// Puts a new instance into the tree, in place from the start so that it touches nothing at the origin.
    pub fn enter(&self, instance: &Instance, holder: &Gd<Node>, at: Pose, properties: &SpawnProperties) {
        self.note_life_begins(instance);
        if let Some(root) = instance.spatial {
            root.set_pose_under(holder, at);
        }
        properties.apply(instance, |_| true);
        if let Some(root) = instance.root() {
            direct::node::add_child(holder, &root, false, InternalMode::DISABLED.ord().into());
            instance.remember_name();
        }
    }

    /// For an instance from [`Pool::build`] or [`Pool::take`] whose spawn has been called off.
    pub fn give_back(&self, instance: &Rc<Instance>) {
        let Some(root) = instance.root() else { return };
        if !root.is_inside_tree() {
            self.free_unused_later(vec![root], &instance.scene);
        } else if instance.is_stripped() {
            self.free_later(instance);
        } else {
            instance.queue_free();
        }
    }

    /// A sample's nodes, and what frees those that its scripts have made once it is dropped.
    pub fn sample_nodes(&self, scene: &Scene) -> Option<(Vec<Gd<Node>>, impl Drop + use<>)> {
        let root = self.make_uncounted(scene)?;
        let strays = Strays::of(&root, &self.classes);
        Some((nodes_from(root), strays))
    }

    /// For a sample, which never lives and so is left out of `allocations`.
    pub(super) fn make_uncounted(&self, scene: &Scene) -> Option<Gd<Node>> {
        let stopwatch = Stopwatch::start();
        let root = scene.packed.instantiate()?;
        scene.costs.instantiate.record(stopwatch);
        Some(root)
    }

    pub(super) fn instantiate(&self, scene: &Scene) -> Option<Gd<Node>> {
        let root = self.make_uncounted(scene)?;
        self.allocations.update(|count| count + 1);
        self.note_new_instance();
        Some(root)
    }

    /// Wraps what `instantiate()` gave. It joins the free list only if it is fit for reuse.
    pub(super) fn adopt(
        &self,
        root: Gd<Node>,
        scene: &Rc<Scene>,
        free_list: Option<&Rc<FreeList>>,
    ) -> Option<Rc<Instance>> {
        let nodes = nodes_from(direct::alive(&root)?);
        let (template, free_list) = match self.template_of(scene, &nodes) {
            Ok(shared) if scene.is_unpoolable() => (shared, None),
            Ok(shared) => (shared, free_list),
            Err(own) => (own, None),
        };
        Some(Rc::new(Instance::new(nodes, scene, template, free_list)))
    }

    /// The scene's template. An instance unlike the first, as after a new `pack()`, fails with a template of its own.
    pub(super) fn template_of(
        &self,
        scene: &Scene,
        nodes: &[Gd<Node>],
    ) -> Result<Rc<SceneTemplate>, Rc<SceneTemplate>> {
        let read = || Rc::new(SceneTemplate::read(nodes, &self.classes));
        let Some(known) = scene.template.get() else {
            let first = read();
            if !first.options.pooled {
                // The report on a scene that opts out needs no nodes.
                first.examine_once(Vec::new);
            }
            return Ok(scene.template.get_or_init(|| first).clone());
        };
        let fits = known.parts.len() == nodes.len()
            && known.parts.iter().zip(nodes).all(|(part, node)| part.name == direct::node::get_name(node));
        if fits { Ok(known.clone()) } else { Err(read()) }
    }
}
