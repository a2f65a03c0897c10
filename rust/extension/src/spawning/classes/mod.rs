//! The Godot classes of this layer: the requests that scripts hold, and `callbacks` about parents.

mod callbacks;
mod node_request;
mod request;

pub use node_request::SpawnBudgetNodeRequest;
pub use request::{SpawnBudgetRequest, SpawnBudgetRequest2D};
