//! Room under the ceilings: the server's, each group's own, and what groups have reserved.

use crate::GroupId;
use crate::population::{Host, MOST_INSTANCES, Population};
use crate::requests::Refusal;

/// 0 is none, for both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GroupLimits {
    pub max_population: usize,
    pub reserved_population: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Group {
    limits: GroupLimits,
    /// Live or waiting.
    pub members: usize,
}

impl Group {
    fn unused_reserve(&self) -> usize {
        let GroupLimits { max_population, reserved_population } = self.limits;
        let reserve = if max_population > 0 { reserved_population.min(max_population) } else { reserved_population };
        reserve.saturating_sub(self.members)
    }
}

impl<H: Host> Population<H> {
    /// `None` forgets the group.
    pub fn set_group(&mut self, id: GroupId, limits: Option<GroupLimits>) {
        if let Some(limits) = limits {
            self.groups.entry(id).or_default().limits = limits;
        } else {
            self.groups.remove(&id);
        }
    }

    /// How many more instances there is room for, or why there is none. It counts no refusal.
    pub fn room_for_instance(&self, essential: bool, group: GroupId) -> Result<usize, Refusal> {
        if essential {
            let taken = self.counted_lives + self.waiting();
            return room_or(MOST_INSTANCES.saturating_sub(taken), Refusal::Population);
        }
        let own = self.groups.get(&group).copied().unwrap_or_default();
        let own_ceiling = if own.limits.max_population > 0 { own.limits.max_population } else { usize::MAX };
        let in_group = room_or(own_ceiling.saturating_sub(own.members), Refusal::GroupFull)?;
        let reserved_by_others = self.groups.values().map(Group::unused_reserve).sum::<usize>() - own.unused_reserve();
        let free = self.limits.max_population.saturating_sub(self.under_the_ceiling());
        // Where the reserves add up to more than there is, each group still gets its own while any room is left.
        let of_own_reserve = own.unused_reserve().min(free);
        let room = free.saturating_sub(reserved_by_others).max(of_own_reserve);
        room_or(room.min(in_group), Refusal::Population)
    }

    /// The same, for requests that wait.
    pub fn room_in_queue(&self, essential: bool, group: GroupId) -> Result<usize, Refusal> {
        let room = self.room_for_instance(essential, group)?;
        let reserve = self.groups.get(&group).map_or(0, Group::unused_reserve);
        let places = self.limits.max_queue_length.saturating_sub(self.waiting()).max(reserve);
        room_or(if essential { room } else { room.min(places) }, Refusal::QueueFull)
    }

    pub(crate) fn count_member(&mut self, group: GroupId, change: isize) {
        if let Some(group) = self.groups.get_mut(&group) {
            group.members = group.members.saturating_add_signed(change);
        }
    }
}

fn room_or(room: usize, refusal: Refusal) -> Result<usize, Refusal> {
    if room > 0 { Ok(room) } else { Err(refusal) }
}
