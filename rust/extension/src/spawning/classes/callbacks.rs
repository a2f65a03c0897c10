//! Where the engine calls back to about parents.

use godot::prelude::*;

use crate::classes::{Running, SpawnBudgetCallbackReceiver};
use crate::engine::direct;
use crate::spawning::Parents;

#[godot_api(secondary)]
impl SpawnBudgetCallbackReceiver {
    #[func]
    fn parent_exiting(parent: InstanceId) {
        if let Some(parents) = Parents::current() {
            parents.close(parent);
        }
    }

    #[func]
    fn container_freeing(container: InstanceId, parent: InstanceId) {
        let Some(parents) = Parents::current() else { return };
        parents.close_if_held_by(parent, container);
        if let Some(container) = direct::from_id(container) {
            parents.lives.pool.detach_unwanted(&container);
        }
    }
}
