//! Where the engine calls back to about the pool.

use godot::prelude::*;

use crate::classes::SpawnBudgetCallbackReceiver;
use crate::scenes::handlers::lay_out_again;

#[godot_api(secondary)]
impl SpawnBudgetCallbackReceiver {
    #[func]
    fn lay_out_again(control: InstanceId) {
        lay_out_again(control);
    }
}
