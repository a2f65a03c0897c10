//! Which tier a client is in, and in which frames it runs.

mod rota;
mod tiers;
mod volumes;

pub use rota::{Rota, Shift};
pub use tiers::{Pace, Tiers};
pub use volumes::{Shape, Volume, Volumes};
