//! The autoload's rays, which meet the members of crowds too.

use godot::classes::{PhysicsRayQueryParameters2D, PhysicsRayQueryParameters3D};
use godot::prelude::*;

use super::{SpawnBudgetServer, with};
use crate::engine::messages;

#[godot_api(secondary)]
impl SpawnBudgetServer {
    /// As the space state's `intersect_ray`, but it also meets the members of crowds on the query's mask. For a member,
    /// `collider` is its crowd and `member` its id.
    #[func(gd_self)]
    fn intersect_ray(_this: Gd<Self>, query: Option<Gd<PhysicsRayQueryParameters3D>>) -> VarDictionary {
        with("SpawnBudget.intersect_ray", |service| match query {
            Some(query) => service.crowds.intersect_ray_3d(&query),
            None => no_query("intersect_ray", "3D"),
        })
    }

    /// The same in 2D.
    #[func(gd_self)]
    fn intersect_ray_2d(_this: Gd<Self>, query: Option<Gd<PhysicsRayQueryParameters2D>>) -> VarDictionary {
        with("SpawnBudget.intersect_ray_2d", |service| match query {
            Some(query) => service.crowds.intersect_ray_2d(&query),
            None => no_query("intersect_ray_2d", "2D"),
        })
    }
}

fn no_query(method: &str, dimension: &str) -> VarDictionary {
    messages::error(format!(
        "SpawnBudget.{method} hits nothing: its query is null. Pass a PhysicsRayQueryParameters{dimension}."
    ));
    VarDictionary::new()
}
