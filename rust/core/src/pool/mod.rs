//! What the pool can learn about a script without running it.

mod outline;
mod source_text;
mod tokens;

pub use outline::Outline;
pub use tokens::TokenFile;
