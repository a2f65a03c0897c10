//! Which of two objects was made first, which only their ids show.

use godot::prelude::*;

/// Below it an id has the object's place in a table. Above, it has a count of all objects made, and one flag.
const COUNT_SHIFT: u32 = 24;

/// Ordered as the objects were made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Age(u64);

impl Age {
    pub fn of(object: InstanceId) -> Self {
        Self((object.to_i64() & i64::MAX) as u64 >> COUNT_SHIFT)
    }

    /// After every object so far, and before every later one.
    pub fn now() -> Self {
        Self::of(RefCounted::new_gd().instance_id_unchecked())
    }
}

pub(super) fn self_check(server: &Gd<Node>) -> bool {
    let ages = [Age::of(server.instance_id()), Age::now(), Age::now(), Age::now()];
    ages.is_sorted_by(|earlier, later| earlier < later)
}
