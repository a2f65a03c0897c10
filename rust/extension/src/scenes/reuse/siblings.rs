//! An instance's place among its siblings, where that shows. The newest is last, and one that is right under the game's
//! own node is parked as an internal child, which `get_children()` leaves out.

use godot::classes::node::InternalMode;
use godot::prelude::*;

use crate::engine::{Valid, direct, emit, muted, name};
use crate::scenes::instance::Instance;
use crate::scenes::pool::Pool;
use crate::space::RootKind;

impl Pool {
    /// Emits the parent's `child_entered_tree` or `child_exiting_tree`. `add_again` really moves the root, but at a
    /// moment when it has no script, so the signal is blocked there.
    pub(super) fn tell_the_parent(&self, instance: &Instance, signal: &StringName) {
        if instance.kind() == RootKind::Placeless
            && let Some((root, mut parent)) = instance.root_and_parent()
        {
            let _reentering = self.context.as_reentering(&root);
            parent.emit_signal(signal, vslice![root]);
        }
    }
}

impl Instance {
    /// For one that has lost its scripts. False if the game has freed it meanwhile.
    pub(super) fn leave_the_siblings(&self) -> bool {
        if self.kind() == RootKind::Placeless {
            self.add_again(InternalMode::BACK);
            self.tell_handlers_it_is_parked();
        }
        self.root().is_some()
    }

    /// Makes a parked one the last of its siblings, where that shows. False while their parent is busy.
    pub(super) fn try_to_come_last(&self) -> bool {
        let is_internal = self.kind() == RootKind::Placeless && self.is_stripped();
        if !self.kind().minds_the_order() || is_internal {
            return true;
        }
        let Some((root, parent)) = self.root_and_parent() else { return true };
        muted(|| direct::node::move_child(&parent, &root, -1));
        direct::node::get_index(&root, false) == direct::node::get_child_count(&parent, false) - 1
    }

    /// Undoes [`Self::leave_the_siblings`].
    pub(super) fn join_the_siblings(&self) {
        if self.kind() == RootKind::Placeless && self.is_stripped() {
            self.add_again(InternalMode::DISABLED);
        }
    }

    /// Only `add_child` sets whether a child is internal.
    fn add_again(&self, mode: InternalMode) {
        let Some((root, mut parent)) = self.root_and_parent() else { return };
        let blocked_signals = parent.is_blocking_signals();
        parent.set_block_signals(true);
        parent.remove_child(&root);
        if let Some(root) = root.valid()
            && root.get_parent().is_none()
            && parent.is_instance_valid()
        {
            parent.add_child_ex(&root).internal(mode).done();
        }
        if parent.is_instance_valid() {
            parent.set_block_signals(blocked_signals);
            emit(parent.instance_id(), name!(c"child_order_changed"), &[]);
        }
    }

    /// `None` outside the tree.
    fn root_and_parent(&self) -> Option<(Gd<Node>, Gd<Node>)> {
        let root = self.root().filter(direct::node::is_inside_tree)?;
        let parent = direct::from_id(direct::node::get_parent(&root)?)?;
        Some((root, parent))
    }
}
