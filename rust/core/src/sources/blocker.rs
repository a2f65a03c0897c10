//! The reasons why a source spawns nothing, with the texts that `get_blocker` returns.

use crate::Unit;
use crate::requests::Refusal;

/// Why a source spawns nothing. Each text names the cause, then the fix.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Blocker {
    #[error("The SpawnBudget autoload is missing. Enable the plugin in Project Settings > Plugins.")]
    NoServer,
    #[error("It is not in the scene tree. Add it to a level.")]
    NotInTree,
    #[error(
        "No usable entries. Add an entry that is enabled, has a scene with a Node3D root \
         and a weight or an exact_count above 0."
    )]
    NoEntries,
    #[error("It is switched off. Set enabled to true.")]
    Disabled,
    #[error("max_alive is 0. Raise it.")]
    NoneWanted,
    #[error("max_requests_per_evaluation is 0. Raise it.")]
    NoBatch,
    #[error(
        "It cannot process. Unpause the tree, or change the process_mode of this node or the ancestor that stops it."
    )]
    CannotProcess,
    #[error("This peer is not its multiplayer authority. Let the authority spawn, or turn authority_only off.")]
    NotAuthority,
    #[error("No viewer in its world. Add a current Camera3D, or put a Node3D in the group \"spawn_viewers\".")]
    NoViewer,
    #[error(
        "Out of range: the nearest viewer is {} away and it fills within {}. Come closer or raise ring_spawn_in.",
        .unit.show(*.distance, 1),
        .unit.show(*.ring, 1)
    )]
    OutOfRange { distance: f32, ring: f32, unit: Unit },
    #[error("Killed instances are waiting out respawn_delay. Lower it to refill sooner.")]
    RespawnDelay,
    #[error(
        "Killed instances stay dead because respawn_delay is negative. Call revive_slots(), or set it to 0 or more."
    )]
    StaysCleared,
    #[error("It is waiting out refill_interval. Lower it to refill sooner.")]
    RefillInterval,
    #[error("Its entries are at their alive_limit. Raise one, or add an entry that has none.")]
    AtAliveLimit,
    #[error(
        "There are too many instances: {}. Raise it {}, or mark this node essential.",
        .0.reason(),
        if *.0 == Refusal::GroupFull { "there" } else { "on SpawnBudget" }
    )]
    NoRoom(Refusal),
    #[error("The spawn budget is 0. Raise SpawnBudget.max_spawns_per_frame.")]
    NoBudget,
    #[error("SpawnBudget is switched off. Set SpawnBudget.enabled to true.")]
    ServerDisabled,
    #[error("The tree is paused, and the queue waits until it is not. Unpause it.")]
    Paused,
    #[error("No parent for its instances. Set spawn_parent or SpawnBudget.default_parent to a node in the tree.")]
    NoParent,
    #[error("A place or scale is past 10^18, or not a finite number. Correct its transform, scatter and scale.")]
    NotFinite,
    #[error("No path to scatter along. Set scatter_path to a Path3D in the tree whose curve has a length.")]
    NoPath,
    #[error(
        "No ground under its points. Put a collider on a layer of spawn_budget/placement/ground_collision_mask \
         within ground_trace_height, or set ground_mode to None."
    )]
    NoGround,
    #[error("The navigation map is not ready. If this lasts, bake the level's NavigationRegion3D.")]
    MapNotReady,
    #[error("The streamed scenes at its points are not there yet. If this lasts, enable their streamer.")]
    NotStreamedIn,
    #[error("No navmesh near its points. Move it onto the navmesh or raise navmesh_max_distance.")]
    OffNavmesh,
    #[error("No clear space at its points. Lower clearance_radius, widen the scatter area, or remove corpses.")]
    NoClearance,
    #[error("Its points lie inside a solid. Move it, or shrink the scatter area.")]
    InsideSolid,
    #[error("Its points are too near a viewer. Lower min_viewer_distance or widen the scatter area.")]
    TooNearViewer,
    #[error(
        "Its points are in view, or too near it. Turn avoid_view off, \
         or let the scatter area or screen_margin reach further out of view."
    )]
    InView,
    #[error("Its points lie beyond the despawn ring. Raise ring_despawn or shrink the scatter area.")]
    BeyondDespawnRing,
    #[error("The ground at its points is too steep. Raise max_ground_slope or move the scatter area.")]
    TooSteep,
    #[error("Its points lie too far above or below it. Raise max_height_difference or move it to their height.")]
    TooHighOrLow,
    #[error("No path leads from its points to a viewer. Connect the navmesh, or turn reachable_from_viewer off.")]
    Unreachable,
    #[error("reachable_from_viewer needs a navmesh. Bake a navigation region, or turn it off.")]
    NoNavmesh,
    #[error("Its point_filter refuses its points. Make the filter return true for some, or move the scatter area.")]
    Filtered,
    #[error(
        "Its point_filter failed and is not called again. \
         Set one whose object exists, that takes a point, and that returns true or false with no error."
    )]
    FilterFailed,
    #[error("Its points are not on allowed_tiles. Move it onto those cells, or widen the scatter area.")]
    OffTiles,
    #[error(
        "allowed_tiles is gone, or allowed_tile_data is not the name of a custom data layer in its TileSet. \
         Correct them."
    )]
    NoTiles,
    #[error(
        "Its target_crowd or an entry's crowd has been freed, or is not in the tree. \
         Add the crowd to the level, or clear target_crowd."
    )]
    NoCrowd,
    #[error(
        "Its empty slots are kept for those that its memory has left elsewhere. \
         Go near them, or call forget() on the memory."
    )]
    KeptForMemory,
    #[error("Its target_crowd is full, or an entry's crowd. Raise the crowd's capacity.")]
    CrowdFull,
    #[error(
        "Members could not get from its points to a target of their crowd. \
         Open a way, connect the navmesh, or put what they may break into the crowd's breakable_mask."
    )]
    ShutIn,
}

impl Blocker {
    /// Its text, with the classes and the setting of that dimension.
    pub fn worded(self, unit: Unit) -> String {
        match unit {
            Unit::Metres => self.to_string(),
            Unit::Pixels => self.to_string().replace("3D", "2D").replace("placement/ground_", "2d/ground_"),
        }
    }

    /// Whether another point might do better.
    pub fn depends_on_the_point(self) -> bool {
        use Blocker::*;
        matches!(self, NoGround | OffNavmesh | NoClearance | InsideSolid | TooNearViewer | InView | BeyondDespawnRing)
            || matches!(self, TooSteep | TooHighOrLow | Unreachable | Filtered | OffTiles | ShutIn)
    }

    /// Whether only an attempt to place something can show that it has gone.
    pub fn is_placement(self) -> bool {
        self.depends_on_the_point()
            || matches!(
                self,
                Self::NotFinite
                    | Self::NoPath
                    | Self::MapNotReady
                    | Self::NotStreamedIn
                    | Self::NoNavmesh
                    | Self::NoTiles
                    | Self::FilterFailed
            )
    }
}
