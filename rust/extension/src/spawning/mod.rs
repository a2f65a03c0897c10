//! From a request to a life. Each part holds those that it uses, and they are listed here from the lowest.
//!
//! - `Requests` is the queue: it accepts, refuses and cancels.
//! - `Parents` knows where instances go, and notices when that place leaves the tree.
//! - `Spawning` checks a request, gets its instance and puts it into the tree, at once or under the budget.
//! - `Prewarming` fills pools and stocks ahead of need.
//! - `Settling` raises the budget until all that is in range is there.

mod arrivals;
mod classes;
mod container;
mod obtaining;
mod parents;
mod prewarming;
mod requests;
mod settling;
mod shader_warming;
mod spawn;
mod submitting;
mod taking_back;
mod telegraphs;
mod worker;

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

use crate::engine::StateCell;
use crate::lives::{Lives, SharedPopulation};
use crate::scenes::Pool;
use crate::scheduler::Scheduler;

pub use classes::{SpawnBudgetNodeRequest, SpawnBudgetRequest, SpawnBudgetRequest2D};
pub use parents::Parents;
pub use prewarming::{PrewarmRequest, Prewarming, Wish};
pub use requests::Requests;
pub use settling::Settling;
pub use submitting::checked_weight;

pub struct Spawning {
    /// How many requests were spawned whatever the budget, because they had waited too long.
    pub overdue: Cell<u64>,
    /// What ranks a 2D request against a 3D one.
    pub pixels_per_metre: Cell<f32>,
    population: SharedPopulation,
    pool: Rc<Pool>,
    scheduler: Rc<Scheduler>,
    lives: Rc<Lives>,
    requests: Rc<Requests>,
    parents: Rc<Parents>,
    arrivals: StateCell<VecDeque<arrivals::Arrival>>,
    /// How many immediate spawns are on the stack.
    depth: Cell<u32>,
}

impl Spawning {
    pub fn new(lives: Rc<Lives>, requests: Rc<Requests>, parents: Rc<Parents>) -> Self {
        Self {
            overdue: Cell::default(),
            pixels_per_metre: Cell::default(),
            population: lives.population.clone(),
            pool: lives.pool.clone(),
            scheduler: lives.scheduler.clone(),
            lives,
            requests,
            parents,
            arrivals: StateCell::default(),
            depth: Cell::default(),
        }
    }
}
