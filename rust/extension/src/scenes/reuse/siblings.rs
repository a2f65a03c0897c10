//! An instance's place among its siblings, where that shows. The newest is last, and one that is right under the game's
//! own node is parked as an internal child, which `get_children()` leaves out.

use godot::classes::node::InternalMode;
use godot::prelude::*;

use crate::engine::{Valid, direct, emit, name};
use crate::scenes::Pool;
use crate::scenes::instance::Instance;
use crate::space::RootKind;

impl Pool {
    /// For one that has lost its scripts. False if the game has freed it meanwhile.
    pub fn leave_the_siblings(&self, instance: &Instance) -> bool {
        if instance.kind() == RootKind::Placeless {
            self.add_again(instance, InternalMode::BACK);
            instance.parts().for_each(|(part, node)| part.handlers.parked(&node));
        }
        instance.root().is_some()
    }

    pub fn make_last(&self, instance: &Instance) {
        if instance.kind() == RootKind::Placeless && instance.stripped.get() {
            self.add_again(instance, InternalMode::DISABLED);
        } else if instance.kind().minds_the_order()
            && let Some((root, mut parent)) = with_parent(instance)
        {
            parent.move_child(&root, -1);
        }
    }

    /// At the moment when the instance has its scripts, which it has not while it is really moved.
    pub fn tell_the_parent(&self, instance: &Instance, signal: &StringName) {
        if instance.kind() == RootKind::Placeless
            && let Some((root, mut parent)) = with_parent(instance)
        {
            let _ours = self.context.as_reentering(&root);
            parent.emit_signal(signal, vslice![root]);
        }
    }

    fn add_again(&self, instance: &Instance, mode: InternalMode) -> Option<()> {
        let (root, mut parent) = with_parent(instance)?;
        let blocks_signals = parent.is_blocking_signals();
        parent.set_block_signals(true);
        parent.remove_child(&root);
        if let Some(root) = root.valid().filter(|root| root.get_parent().is_none()) {
            parent.valid()?.add_child_ex(&root).internal(mode).done();
        }
        parent.valid()?.set_block_signals(blocks_signals);
        emit(parent.instance_id(), name!(c"child_order_changed"), &[]);
        Some(())
    }
}

fn with_parent(instance: &Instance) -> Option<(Gd<Node>, Gd<Node>)> {
    let root = instance.root().filter(direct::node::is_inside_tree)?;
    root.get_parent().map(|parent| (root, parent))
}
