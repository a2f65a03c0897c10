//! Crowds: members are rows in packed arrays, which walk, keep apart, and can be hurt. All the crowds of a world are
//! kinds in one `simulation.rs`.
//!
//! - Each member is a `body.rs`, sorted by the cells of `grid.rs`. `kind.rs` and `rules.rs` have what one crowd's members
//!   share, and `members.rs` adds, changes and removes them.
//! - `stepping.rs` is one physics tick. In it `steering.rs` makes each member's decision, with `chasing.rs` for where
//!   to go, `avoiding.rs` for the others, `walking.rs` and `floors.rs` for the level, and `crossing.rs` for links.
//! - `level/` and `navigation/` are copies of the world's colliders and navmesh.
//! - Crowds with the same targets share a `pursuit.rs`, with a `ring.rs` around each target and the `detours.rs` round
//!   walls that no navmesh knows. `access.rs` and `rooms.rs` tell who is shut in. They all search over `spots.rs`.
//! - `orders.rs` and `fighting.rs` come before a crowd's own behaviour, and `collecting.rs` takes the place of all walking.
//! - Only some members have `scales.rs`, `effects.rs` or `gestures.rs`. `saving.rs` says what a save keeps.
//! - `mirroring.rs` reads members for other peers, and shows those of another.
//! - `queries.rs` finds members by place, and `choosing.rs` those nearest the targets.
//! - `drawing.rs` says how each looks, and `grouping.rs` which are drawn together.
//!
//! A step reads the last tick's bodies and writes each new one alone, so the result is the same on any number of
//! threads (`threads.rs`).

mod access;
mod avoiding;
mod body;
mod chasing;
mod choosing;
mod collecting;
mod crossing;
mod detours;
mod drawing;
mod effects;
mod fighting;
mod floors;
mod gestures;
mod grid;
mod grouping;
mod kind;
mod level;
mod members;
mod mirroring;
mod navigation;
mod orders;
mod pursuit;
mod queries;
mod ring;
mod rooms;
mod rules;
mod saving;
mod scales;
mod simulation;
mod spots;
mod steering;
mod stepping;
mod threads;
mod walker;
mod walking;

pub use access::Access;
pub use choosing::{Candidate, Choice};
pub use drawing::{Action, Appearance, Clip, Clips, DrawTime};
pub use gestures::MOST_GESTURES;
pub use grouping::{Districts, Group, Groups, ZONES, zone_of};
pub use kind::{Harm, MOST_MEMBERS, MemberId, Victim};
pub use level::{Geometry, Level, OBSTACLE_SHIFT, Part, Shape, Sides, Solid};
pub use members::Crowd;
pub use mirroring::{Happening, Outward};
pub use navigation::{Link, Navmesh, RegionId, Toll};
pub use orders::MOST_ERRANDS;
pub use pursuit::Target;
pub use queries::MemberHit;
pub use rules::{Behavior, Rules};
pub use saving::is_in_reach;
pub use simulation::{KindId, Roster, Simulation};
pub use threads::Threads;
