//! Budget groups: each may have a limit on its share of the frame's time, and none starves.

use rustc_hash::FxHashMap;

use super::Budget;

/// The default id stands for all work that names no group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GroupId(pub i64);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GroupTime {
    pub max_milliseconds: f64,
    pub spent: f64,
    /// What its last item cost, which is the prediction for its next.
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
        let this_frame = Some(budget.frame_number);
        let served_in = self.served_in.get(&group).copied();
        if served_in == this_frame && budget.is_share_used_up(group) {
            return None;
        }
        if self.last_frame == this_frame {
            // The worker has done its first item of the frame, so the groups are equal.
            return Some(0);
        }
        Some(served_in.map_or(0, |frame| frame + 1))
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
        if let Some(most) = max_milliseconds {
            self.groups.entry(group).or_default().max_milliseconds = most;
        } else {
            self.groups.remove(&group);
        }
    }

    pub fn charge_group(&mut self, group: GroupId, milliseconds: f64) {
        if let Some(time) = self.groups.get_mut(&group) {
            time.spent += milliseconds;
            time.last_item = milliseconds;
        }
    }

    /// Whether one more item would pass the group's limit. No such limit applies while the ceiling is raised.
    fn is_share_used_up(&self, group: GroupId) -> bool {
        let Some(time) = self.groups.get(&group) else { return false };
        self.raised_to.is_none() && time.max_milliseconds > 0.0 && time.spent + time.last_item > time.max_milliseconds
    }
}
