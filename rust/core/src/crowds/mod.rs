//! Crowds: members are rows in packed arrays, which walk, keep apart, and can be hurt.
//!
//! - `members.rs` stores them, as a `body.rs` each, sorted by the cells of `grid.rs`. `rules.rs` is what they share.
//! - `stepping.rs` is one physics tick, in which `steering.rs` and `avoiding.rs` choose each member's velocity.
//! - `navigation.rs` keeps them on a `navmesh.rs` (made by `navmesh_building.rs`), where `flow.rs` finds the way.
//!   Off a navmesh, `terrain.rs` has the height of the ground.
//! - `queries.rs` finds members by place, and `drawing.rs` says how each looks.
//!
//! A step reads the last tick's bodies and writes each new one alone, so the result is the same on any number of
//! threads (`threads.rs`).

mod avoiding;
mod body;
mod drawing;
mod flow;
mod grid;
mod members;
mod navigation;
mod navmesh;
mod navmesh_building;
mod queries;
mod rules;
mod steering;
mod stepping;
mod terrain;
mod threads;

pub use drawing::{Action, Appearance, Clip, Clips, DrawTime};
pub use members::{Crowd, MOST_MEMBERS, MemberId, MemberState};
pub use navmesh::Navmesh;
pub use navmesh_building::NavmeshBuilder;
pub use queries::MemberHit;
pub use rules::{Behavior, Rules};
pub use stepping::Surroundings;
pub use threads::Threads;
