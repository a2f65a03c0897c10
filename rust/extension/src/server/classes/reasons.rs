//! The autoload's `REASON_` constants. The core has their list.

use godot::prelude::*;

use super::SpawnBudgetServer;

macro_rules! declare {
    ($($(#[doc = $help:literal])+ $constant:ident: $_name:ident = $number:literal,)+) => {
        #[godot_api(secondary)]
        impl SpawnBudgetServer {
            $($(#[doc = $help])+ #[constant] const $constant: i64 = $number;)+
        }
    };
}
spawn_budget_core::reasons!(declare);
