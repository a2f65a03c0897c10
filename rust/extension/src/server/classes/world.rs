//! The autoload's methods for save games.

use godot::global::Error;
use godot::prelude::*;
use spawn_budget_core::saves::{LONGEST_WORLD, WorldError};

use super::{SpawnBudgetServer, with};
use crate::engine::messages;

#[godot_api(secondary)]
impl SpawnBudgetServer {
    /// Every `SpawnBudgetMemory`, loaded or not, with the living as they are now, as JSON. Nothing is disturbed.
    #[func(gd_self)]
    fn save_world(_this: Gd<Self>) -> GString {
        with("SpawnBudget.save_world", |it| GString::from(&it.memories.save(&it.spawner)))
    }

    /// Restores what `save_world` gave, before or after the level is loaded. Text that is damaged, too large or from a
    /// newer format gives an error and changes nothing.
    #[func(gd_self)]
    fn load_world(_this: Gd<Self>, text: GString) -> Error {
        let loaded = with("SpawnBudget.load_world", |it| {
            Some(if text.len() > LONGEST_WORLD {
                Err(WorldError::TooLong)
            } else {
                it.memories.load(&it.spawner, &text.to_string())
            })
        });
        let Some(Err(cause)) = loaded else { return loaded.map_or(Error::ERR_UNAVAILABLE, |_| Error::OK) };
        messages::error(format!("SpawnBudget.load_world changed nothing, because {cause}."));
        match cause {
            WorldError::Newer(_) => Error::ERR_FILE_UNRECOGNIZED,
            WorldError::TooLong | WorldError::TooMany | WorldError::TooDeep => Error::ERR_INVALID_DATA,
            WorldError::Truncated | WorldError::Damaged(_) => Error::ERR_PARSE_ERROR,
        }
    }

    /// For a new game: every memory starts afresh, loaded or not.
    #[func(gd_self)]
    fn forget_world(_this: Gd<Self>) {
        with("SpawnBudget.forget_world", |it| it.memories.replace(&it.spawner, Vec::new()));
    }
}
