//! Drawing each prewarmed scene once where nobody sees it, so that its shaders are compiled.

use std::collections::VecDeque;
use std::rc::Rc;

use godot::classes::DisplayServer;
use godot::prelude::*;

use super::{SpawnParent, Spawner};
use crate::engine::{StateCell, nodes_from};
use crate::pool::Scene;
use crate::scheduler::Payer;
use crate::space::WarmUp;

#[derive(Default)]
pub(super) struct Warming {
    waiting: StateCell<VecDeque<(Rc<Scene>, Rc<SpawnParent>)>>,
    /// One at a time, so that a frame compiles the shaders of one scene at most.
    current: StateCell<Option<Box<dyn WarmUp>>>,
}

impl Warming {
    pub fn left(&self) -> usize {
        self.waiting.borrow().len() + usize::from(self.current.borrow().is_some())
    }

    pub fn can_begin(&self) -> bool {
        self.current.borrow().is_none() && !self.waiting.borrow().is_empty()
    }

    /// Once a frame.
    pub fn advance(&self) {
        let current = self.current.take().and_then(|mut current| current.goes_on().then_some(current));
        self.current.replace(current);
    }

    pub fn cancel(&self) {
        self.waiting.take().iter().for_each(|(scene, _)| scene.is_warm.set(false));
    }
}

impl Spawner {
    pub(super) fn plan_warming(&self, scene: &Rc<Scene>, parent: &Rc<SpawnParent>) {
        let draws = || DisplayServer::singleton().get_name() != "headless";
        if self.pool.settings.get().warms_shaders && draws() && !scene.is_warm.replace(true) {
            self.warming.waiting.borrow_mut().push_back((scene.clone(), parent.clone()));
        }
    }

    pub(super) fn begin_warming(&self) -> Option<Payer> {
        let (scene, spawn_parent) = self.warming.waiting.borrow_mut().pop_front()?;
        let holder: Option<Gd<Node>> = self.container_of(&spawn_parent);
        scene.is_warm.set(holder.is_some());
        let (dimension, holder) = scene.dimension().zip(holder)?;
        let nodes = nodes_from(self.pool.make_uncounted(&scene)?);
        self.warming.current.replace(dimension.new_warm_up(&nodes, &holder));
        Some(Payer::from(&scene.account))
    }
}
