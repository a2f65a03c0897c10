//! Generates the typed half of `engine::direct` from Godot's description of its API.
//!
//! `api` reads that description. `methods` writes the functions, and `getters` the table that a `Watchlist` uses.

mod api;
mod getters;
mod methods;

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build");
    // The version that the `godot` crate is built for. Later engines keep every method of it, with its signature.
    let api: api::Api = serde_json::from_str(&gdextension_api::version_4_4::load_extension_api_json())?;
    let folder = PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(folder.join("methods.rs"), methods::generate(&api)?)?;
    std::fs::write(folder.join("getters.rs"), getters::generate(&api))?;
    Ok(())
}
