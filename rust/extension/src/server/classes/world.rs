//! The autoload's methods for save games.

use godot::global::Error;
use godot::prelude::*;
use spawn_budget_core::saves::{LONGEST_WORLD, WorldError};

use super::{SpawnBudgetServer, with};
use crate::classes::Running;
use crate::engine::messages;
use crate::server::service::Service;

#[godot_api(secondary)]
impl SpawnBudgetServer {
    /// Every `SpawnBudgetMemory`, loaded or not, with the living as they are now, as JSON. Nothing is disturbed.
    #[func(gd_self)]
    fn save_world(_this: Gd<Self>) -> GString {
        with("SpawnBudget.save_world", |service| {
            service.crowds.announce_deaths_now(&service.spawner);
            GString::from(&service.memories.save(&service.spawner))
        })
    }

    /// Restores what `save_world` gave, before or after the level is loaded. Text that is damaged, too large or from a
    /// newer format gives an error and changes nothing.
    #[func(gd_self)]
    fn load_world(_this: Gd<Self>, text: GString) -> Error {
        let Some(service) = Service::for_call("SpawnBudget.load_world") else { return Error::ERR_UNAVAILABLE };
        let loaded = if text.len() > LONGEST_WORLD {
            Err(WorldError::TooLong)
        } else {
            service.crowds.announce_deaths_now(&service.spawner);
            service.memories.load(&service.spawner, &text.to_string())
        };
        let Err(cause) = loaded else { return Error::OK };
        messages::error(format!("SpawnBudget.load_world changed nothing, because {cause}."));
        match cause {
            WorldError::Newer(_) => Error::ERR_FILE_UNRECOGNIZED,
            WorldError::TooLong | WorldError::TooMany | WorldError::TooDeep => Error::ERR_INVALID_DATA,
            WorldError::Truncated | WorldError::Damaged(_) => Error::ERR_PARSE_ERROR,
        }
    }

    /// Names the saved state that belongs to a loaded level and has found no owner there. It stays in the next save.
    #[func(gd_self)]
    fn get_unclaimed_memories(_this: Gd<Self>) -> PackedStringArray {
        with("SpawnBudget.get_unclaimed_memories", |service| {
            service.memories.unclaimed(&service.spawner, true).iter().map(GString::from).collect()
        })
    }

    /// For a new game: every memory starts afresh, loaded or not.
    #[func(gd_self)]
    fn forget_world(_this: Gd<Self>) {
        with("SpawnBudget.forget_world", |service| {
            service.crowds.announce_deaths_now(&service.spawner);
            service.memories.replace(&service.spawner, Vec::new());
        });
    }
}
