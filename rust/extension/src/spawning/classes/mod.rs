//! The Godot classes of this layer: the requests that scripts hold, and the hidden `container` of instances.

mod container;
mod node_request;
mod request;

pub use container::{match_container, new_container};
pub use node_request::SpawnBudgetNodeRequest;
pub use request::{SpawnBudgetRequest, SpawnBudgetRequest2D};
