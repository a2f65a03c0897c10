//! The table of lives. A life is one row, in one [`LifeState`], from its spawn until the host is done with it.
//!
//! It comes in through `insert_life`, stops counting in [`Population::set_life_state`], and leaves through
//! [`Population::remove_life`]. A [`LifeId`] indexes the table directly, and a stale one finds nothing.
//!
//! `state` and `reason` say where a life stands. `groups` has the room for new ones, and `rings`, `despawns` and
//! `ceiling` decide which have to go.

mod ceiling;
mod despawns;
mod groups;
mod reason;
mod rings;
mod state;

use crate::population::{Host, Population};
use crate::requests::{Order, Refusal, RequestId};
use crate::sources::SourceId;
use crate::{GroupId, Place};

pub use despawns::Despawn;
pub(crate) use despawns::DespawnQueue;
pub(crate) use groups::Group;
pub use groups::GroupLimits;
pub use reason::Reason;
pub use rings::{DespawnRing, Rings};
pub use state::{End, LifeState};

slotmap::new_key_type! {
    pub struct LifeId;
}

#[derive(Debug)]
pub struct Life<T> {
    pub data: T,
    state: LifeState,
    pub source: Option<SourceId>,
    pub essential: bool,
    pub is_member: bool,
    pub group: GroupId,
    /// Where it was last seen.
    pub place: Place,
    pub(crate) ring: DespawnRing,
    /// The entry whose slot it holds, by its position in its source's list.
    pub entry: Option<usize>,
    /// It was killed, and its source has none left.
    pub was_the_last: bool,
    /// Its despawn for distance goes ahead even if a viewer comes back.
    is_banished: bool,
    /// Set while it waits in the despawn queue.
    despawn_reason: Option<Reason>,
    /// Its index in its source's list of lives.
    index_in_source: usize,
    /// How often the ring scan has come by.
    visits: u8,
    /// Half its despawn ring at the last look, before `ring_scale`. Reading the ring anew means reading its source.
    inner_half: f32,
}

impl<T> Life<T> {
    pub fn state(&self) -> LifeState {
        self.state
    }

    /// Whether its source spawned it of its own accord.
    pub fn holds_a_slot(&self) -> bool {
        self.ring == DespawnRing::OfSource
    }

    /// The entry whose slot it holds.
    pub fn slot(&self) -> Option<usize> {
        if self.holds_a_slot() { self.entry } else { None }
    }
}

impl<H: Host> Population<H> {
    /// Turns a waiting request into a life. `None` when it was cancelled meanwhile.
    pub fn begin_life(&mut self, request: RequestId, data: H::Life) -> Option<(LifeId, H::Request)> {
        let request = self.withdraw(request)?;
        Some((self.insert_life(request.order, data), request.data))
    }

    /// Starts a life that never waited. A refusal is left for the caller to count.
    pub fn begin_life_now(&mut self, order: Order, data: H::Life) -> Result<LifeId, Refusal> {
        self.room_for_instance(order.essential, order.group)?;
        self.admit();
        if let Some(source) = self.sources.edit(order.source) {
            source.slots.take(order.entry);
        }
        Ok(self.insert_life(order, data))
    }

    /// Takes a state that [`LifeState`]'s own methods gave. A life that has stopped counting never counts again.
    pub fn set_life_state(&mut self, id: LifeId, next: LifeState) {
        let Some(life) = self.lives.get_mut(id) else { return };
        let was_counted = life.state.is_counted();
        if !was_counted && next.is_counted() {
            return;
        }
        life.state = next;
        if was_counted && let Some(reason) = next.reason() {
            self.stop_counting(id, reason);
        }
    }

    /// Frees the row of a life that has ended. Any other stays.
    pub fn remove_life(&mut self, id: LifeId) -> Option<Life<H::Life>> {
        match self.lives.get(id)?.state {
            LifeState::Ended(_) => self.lives.remove(id),
            _ => None,
        }
    }

    /// A life that still counts.
    pub fn get_life(&self, id: LifeId) -> Option<&Life<H::Life>> {
        self.row(id).filter(|life| life.state.is_counted())
    }

    /// A life in any state.
    pub fn row(&self, id: LifeId) -> Option<&Life<H::Life>> {
        self.lives.get(id)
    }

    /// The host's data of a life in any state.
    pub fn life_data_mut(&mut self, id: LifeId) -> Option<&mut H::Life> {
        Some(&mut self.lives.get_mut(id)?.data)
    }

    /// Those that still count.
    pub fn lives(&self) -> impl Iterator<Item = (LifeId, &Life<H::Life>)> {
        self.lives.iter().filter(|(_, life)| life.state.is_counted())
    }

    /// It counts no more for its source's slots, however it ends. False if it held none.
    pub fn take_slot(&mut self, id: LifeId) -> bool {
        let Some(life) = self.life_mut(id).filter(|life| life.holds_a_slot()) else { return false };
        life.ring = DespawnRing::Never;
        let Some(source) = life.source else { return true };
        let entry = life.entry.take();
        if let Some(source) = self.sources.edit(Some(source)) {
            source.slots.give_up(entry);
        }
        true
    }

    /// Makes it its source's own, in a slot of that entry.
    pub fn give_slot(&mut self, id: LifeId, entry: usize) {
        if let Some(life) = self.lives.get_mut(id).filter(|life| life.state.is_counted())
            && let Some(source) = self.sources.edit(life.source)
        {
            life.ring = DespawnRing::OfSource;
            life.entry = Some(entry);
            source.slots.take(life.entry);
        }
    }

    fn life_mut(&mut self, id: LifeId) -> Option<&mut Life<H::Life>> {
        self.lives.get_mut(id).filter(|life| life.state.is_counted())
    }

    fn insert_life(&mut self, order: Order, data: H::Life) -> LifeId {
        self.totals.spawned += 1;
        self.counted_lives += 1;
        self.live_members += usize::from(order.is_member);
        self.count_member(order.group, 1);
        let id = self.lives.insert(Life {
            data,
            state: LifeState::Entering { postponed: None },
            source: order.source,
            essential: order.essential,
            is_member: order.is_member,
            group: order.group,
            place: order.destination.place(),
            ring: order.ring,
            entry: order.entry,
            was_the_last: false,
            is_banished: false,
            despawn_reason: None,
            index_in_source: 0,
            visits: 0,
            inner_half: 0.0,
        });
        if let Some(source) = self.sources.edit(order.source) {
            self.lives[id].index_in_source = source.lives.len();
            source.lives.push(id);
            source.slots.note_birth();
        }
        id
    }

    /// Gives back its room under the ceilings, in its group and in its source.
    fn stop_counting(&mut self, id: LifeId, reason: Reason) {
        let life = &mut self.lives[id];
        let Life { group, source, entry, index_in_source, .. } = *life;
        let is_a_kill_in_a_slot = reason.is_kill() && life.holds_a_slot();
        self.counted_lives -= 1;
        self.live_members -= usize::from(life.is_member);
        self.despawns.queued -= usize::from(life.despawn_reason.take().is_some());
        self.count_member(group, -1);

        let Some(source) = self.sources.edit(source) else { return };
        source.lives.swap_remove(index_in_source);
        if let Some(moved) = source.lives.get(index_in_source) {
            self.lives[*moved].index_in_source = index_in_source;
        }
        source.slots.give_up(entry);
        if is_a_kill_in_a_slot {
            source.note_kill(self.now, entry.unwrap_or(0));
            self.lives[id].was_the_last = source.is_wiped_out();
        }
    }
}
