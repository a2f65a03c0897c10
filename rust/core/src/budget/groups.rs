//! Budget groups: each has a most of the frame's time, and none starves.

use rustc_hash::FxHashMap;

use super::Budget;

/// The default is the group of all that has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GroupId(pub i64);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GroupTime {
    pub max_milliseconds: f64,
    pub spent: f64,
    /// What its last item cost, which stands for its next.
    pub last_item: f64,
}

/// When one worker last served each group.
#[derive(Debug, Default)]
pub struct GroupTurns {
    served_in: FxHashMap<GroupId, u64>,
    last_frame: Option<u64>,
}

impl GroupTurns {
    /// The lowest goes first, and `None` has had its share of this frame. A worker's first item of a frame goes to the
    /// group that has waited longest, and a group's first need not fit its share.
    pub fn rank(&self, group: GroupId, budget: &Budget) -> Option<u64> {
        let (served_in, now) = (self.served_in.get(&group).copied(), Some(budget.frame_number));
        let time = budget.groups.get(&group).filter(|time| time.max_milliseconds > 0.0 && budget.raised_to.is_none());
        let has_had_its_share =
            served_in == now && time.is_some_and(|it| it.spent + it.last_item > it.max_milliseconds);
        (!has_had_its_share).then(|| if self.last_frame == now { 0 } else { served_in.map_or(0, |frame| frame + 1) })
    }

    pub fn note(&mut self, group: GroupId, budget: &Budget) {
        if self.served_in.len() > 2 * budget.groups.len() + 8 {
            self.served_in.retain(|group, _| budget.groups.contains_key(group) || *group == GroupId::default());
        }
        self.served_in.insert(group, budget.frame_number);
        self.last_frame = Some(budget.frame_number);
    }
}

impl Budget {
    /// `None` forgets the group.
    pub fn set_group(&mut self, group: GroupId, max_milliseconds: Option<f64>) {
        match max_milliseconds {
            Some(most) => self.groups.entry(group).or_default().max_milliseconds = most,
            None => drop(self.groups.remove(&group)),
        }
    }

    pub fn charge_group(&mut self, group: GroupId, milliseconds: f64) {
        if let Some(time) = self.groups.get_mut(&group) {
            (time.spent, time.last_item) = (time.spent + milliseconds, milliseconds);
        }
    }
}
