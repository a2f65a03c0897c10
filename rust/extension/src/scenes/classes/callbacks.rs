//! Where the engine calls back to about the pool.

use godot::prelude::*;

use crate::classes::{SpawnBudgetCallbackReceiver, find_part};
use crate::scenes::Pool;
use crate::scenes::handlers::lay_out_again;

#[godot_api(secondary)]
impl SpawnBudgetCallbackReceiver {
    #[func]
    fn node_added(node: Variant) {
        if let Some(pool) = find_part::<Pool>()
            && let Some(node) = node.object_id_unchecked()
        {
            pool.note_node_added(node);
        }
    }

    #[func]
    fn lay_out_again(control: InstanceId) {
        lay_out_again(control);
    }
}
