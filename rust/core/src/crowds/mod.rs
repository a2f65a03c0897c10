//! Members: rows in packed arrays that walk, keep apart, and can be hurt.
//!
//! A step reads the last tick's bodies and writes each new one alone, so the result is the same on any number of threads.

mod avoiding;
mod body;
mod figures;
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

pub use figures::{Action, Clip, Clips, Figure, Moment};
pub use members::{Crowd, MOST_MEMBERS, MemberId};
pub use navmesh::Navmesh;
pub use navmesh_building::NavmeshBuilder;
pub use queries::MemberHit;
pub use rules::{Behavior, Rules};
pub use stepping::Surroundings;
pub use threads::Threads;
