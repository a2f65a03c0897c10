//! How sources, memories and synchronizers find a crowd.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_paired::paired;

use super::crowd::{SpawnBudgetCrowd, SpawnBudgetCrowd2D};
use crate::features::crowds::memory::CrowdMemory;
use crate::lives::{MemberHost, MemberHostNode};
use crate::persistence::{Subject, SubjectNode};
use crate::sharing::{Shared, SharedNode};
use crate::space::{THREE_D, TWO_D};

#[paired]
#[godot_dyn]
impl MemberHostNode for SpawnBudgetCrowd {
    fn member_host(&self) -> Option<Rc<dyn MemberHost>> {
        godot::init::is_main_thread().then(|| self.state.clone() as Rc<dyn MemberHost>)
    }

    fn member_scene(&self) -> Option<InstanceId> {
        self.scene.as_ref().map(Gd::instance_id)
    }
}

#[paired]
#[godot_dyn]
impl SubjectNode for SpawnBudgetCrowd {
    fn subject(&self, level: Option<Gd<Node>>) -> Option<Rc<dyn Subject>> {
        Some(Rc::new(CrowdMemory::new(self.state.clone(), THREE_D, level)))
    }
}

#[paired]
#[godot_dyn]
impl SharedNode for SpawnBudgetCrowd {
    fn shared(&self) -> Rc<dyn Shared> {
        self.state.clone()
    }
}
