//! Reuse: parking an instance in the tree, restoring it, and waking it as if it were new.

mod added;
mod exceptions;
mod free_list;
mod park;
mod restore;
mod siblings;
mod suspension;
mod tweens;
mod upkeep;
mod wake;

pub use exceptions::Exceptions;
pub use free_list::FreeList;
pub use suspension::Suspension;
pub use tweens::Tweens;
pub use upkeep::Sampled;
