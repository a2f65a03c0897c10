//! Drawing each prewarmed scene once where nobody sees it, so that its shaders are compiled.

use std::collections::VecDeque;
use std::rc::Rc;

use godot::classes::DisplayServer;
use godot::prelude::*;

use super::Parents;
use crate::engine::StateCell;
use crate::lives::SpawnParent;
use crate::scenes::{Pool, Scene, WarmUp, new_warm_up};
use crate::scheduler::Payer;

#[derive(Default)]
pub(super) struct ShaderWarming {
    waiting: StateCell<VecDeque<(Rc<Scene>, Rc<SpawnParent>)>>,
    /// One at a time, so that a frame compiles the shaders of one scene at most.
    current: StateCell<Option<Box<dyn WarmUp>>>,
}

impl ShaderWarming {
    pub fn plan(&self, scene: &Rc<Scene>, parent: &Rc<SpawnParent>) {
        if DisplayServer::singleton().get_name() != "headless" && !scene.is_warm.replace(true) {
            self.waiting.borrow_mut().push_back((scene.clone(), parent.clone()));
        }
    }

    pub fn left(&self) -> usize {
        self.waiting.borrow().len() + usize::from(self.current.borrow().is_some())
    }

    pub fn can_begin(&self) -> bool {
        self.current.borrow().is_none() && !self.waiting.borrow().is_empty()
    }

    pub fn begin_next(&self, pool: &Pool, parents: &Parents) -> Option<Payer> {
        let (scene, parent) = self.waiting.borrow_mut().pop_front()?;
        let holder = parents.container_of(&parent);
        scene.is_warm.set(holder.is_some());
        let (dimension, holder) = scene.dimension().zip(holder)?;
        let (nodes, _strays) = pool.sample_nodes(&scene)?;
        self.current.replace(new_warm_up(dimension, &nodes, &holder));
        Some(Payer::from(&scene.account))
    }

    /// Once a frame.
    pub fn advance(&self) {
        if let Some(mut current) = self.current.take()
            && current.goes_on()
        {
            self.current.replace(Some(current));
        }
    }

    pub fn cancel(&self) {
        for (scene, _) in self.waiting.take() {
            scene.is_warm.set(false);
        }
    }
}
