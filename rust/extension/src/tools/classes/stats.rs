//! The statistics as a Godot class, made from the list in `tools/stats.rs`.

use godot::classes::Json;
use godot::prelude::*;

use crate::tools::stats::{Stats, statistics};

macro_rules! declare {
    (|$($_input:ident),+| $($(#[doc = $help:literal])+ $name:ident: [$($type:tt)+] = $_value:expr,)+) => {
        /// A snapshot of SpawnBudget's numbers.
        ///
        /// Each is the number really used; none is smoothed.
        ///
        /// ```gdscript
        /// var stats := SpawnBudget.get_stats()
        /// print(stats.pool_hits, " reused, ", stats.new_allocations, " new")
        /// ```
        #[derive(GodotClass)]
        #[class(init, base = RefCounted)]
        pub struct SpawnBudgetStats {
            $($(#[doc = $help])+ #[var(no_set)] $name: $($type)+,)+
        }

        impl SpawnBudgetStats {
            pub fn of(stats: Stats) -> Gd<Self> {
                Gd::from_object(Self { $($name: stats.$name,)+ })
            }

            fn stats(&self) -> Stats {
                Stats { $($name: Clone::clone(&self.$name),)+ }
            }
        }
    };
}
statistics!(declare);

#[godot_api]
impl SpawnBudgetStats {
    /// Every statistic, by its name.
    #[func]
    fn to_dictionary(&self) -> VarDictionary {
        self.stats().to_dictionary()
    }

    /// Every statistic, as one JSON object.
    #[func]
    fn to_json(&self) -> GString {
        Json::stringify_ex(&self.to_dictionary().to_variant()).sort_keys(false).done()
    }
}
