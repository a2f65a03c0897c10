//! What sources, directors and streamers keep across distance, level changes and save games.
//!
//! - A `Ledger` has one `Thing` for each instance or member that is followed, and knows whether it is away, on its way,
//!   there or gone. Every feature that brings things back has one. `by_entry` is that of sources and directors.
//! - A `follower` goes with one thing through one life. It notes what the instance began with, reads what differs when
//!   it leaves, and gives that to the next instance: its `poses`, and its values (`instance_state`).
//! - `Memories` has the SpawnBudgetMemory nodes, finds out whose each is (`identity`, `succession`), and
//!   makes the saved world.

mod active_memory;
mod anchor;
mod by_entry;
mod classes;
mod fingerprint;
mod first_values;
mod follower;
mod guests;
mod identity;
mod inner_ids;
mod instance_state;
mod ledger;
mod member_keeper;
mod memories;
mod node_ids;
mod poses;
mod properties;
mod reporting;
mod saved_values;
mod source_memory;
mod subject;
mod succession;
mod taken_away;
mod unclaimed;
mod values;

pub use anchor::Anchor;
pub use by_entry::{ByEntry, Entry, Lookout};
pub use instance_state::MemorySettings;
pub use ledger::{Filing, Ledger, Status, Thing, ThingId, end_all};
pub use member_keeper::MemberKeeper;
pub use memories::Memories;
pub use node_ids::NodeIds;
pub use subject::{Loaded, MemoryCounts, Owner, Subject, SubjectNode, Surroundings};
pub use taken_away::PutBack;
pub use unclaimed::Unclaimed;
