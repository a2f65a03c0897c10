//! A new life for an instance that the game took away and has put back, as a crate that was carried.

use std::rc::Rc;

use spawn_budget_core::Place;
use spawn_budget_core::lives::{DespawnRing, LifeId};
use spawn_budget_core::requests::{Destination, Order};
use spawn_budget_core::sources::SourceId;

use super::Spawning;
use crate::lives::{Admission, SpawnOptions};
use crate::scenes::Instance;

impl Spawning {
    /// It stays where it is. `options` name its parent, and `entry` the one of its source whose slot it takes.
    /// Follow it with `Lives::finish_birth`.
    pub fn take_back(
        &self,
        instance: &Rc<Instance>,
        options: &SpawnOptions,
        source: Option<SourceId>,
        entry: Option<usize>,
    ) -> Option<LifeId> {
        let parent = self.parents.find(instance.kind(), options.parent, None)?;
        let is_direct_child = instance.root()?.get_parent()?.instance_id() == parent.id();
        self.parents.holder_for(&parent, is_direct_child)?;
        let order = Order {
            destination: Destination::At(Place { world: parent.world, position: instance.position()? }),
            weight: 1.0,
            // It is there already, so no ceiling can keep it out.
            essential: true,
            ring: if source.is_some() { DespawnRing::OfSource } else { DespawnRing::Never },
            source,
            entry,
            group: options.group.id,
            is_member: false,
        };
        let life = self.lives.begin_instance(Admission::Immediate(order), options, instance, &parent, is_direct_child);
        let life = life.ok()?;
        // The pool has not seen what became of it meanwhile.
        instance.is_unwanted.set(true);
        parent.renew_exit_marker();
        self.lives.note_entered(life);
        Some(life)
    }
}
