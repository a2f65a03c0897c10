//! Bodies: instances of `body_scene`, which follow their members so that the physics world has something there.

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;
use spawn_budget_core::lives::{LifeId, Reason};

use super::stand_ins::Stage;
use super::state::{CrowdState, Setup};
use crate::engine::StateCell;
use crate::space::Spatial;
use crate::spawner::Spawner;

/// What is read of a body once, and where it was last put.
#[derive(Clone, Copy)]
struct Follower {
    root: Spatial,
    scale: Vec3,
    has_health: bool,
    /// With its member's scale.
    place: Option<((Vec3, Vec2), f32)>,
}

#[derive(Default)]
pub(super) struct Followers(StateCell<FxHashMap<LifeId, Follower>>);

impl CrowdState {
    /// After the step. Runs user code.
    pub(super) fn move_bodies(&self, spawner: &Spawner, setup: &Setup) {
        let mut followers = self.followers.0.take();
        if self.bodies.is_empty() {
            return;
        }
        let bodies = self.bodies.all();
        if followers.len() > 2 * bodies.len() {
            followers.retain(|life, _| spawner.lives.is_counted(*life));
        }
        let look = self.look();
        let dimension = setup.node.dimension().crowds();
        for (member, stage) in bodies {
            let Stage::Live(life) = stage else { continue };
            let Some(mut follower) = followers.get(&life).copied().or_else(|| self.follower_of(spawner, life)) else {
                continue;
            };
            if follower.has_health {
                self.read_health(&spawner.lives, member);
            }
            let place = self.members(|members| members.place_of(member).zip(members.scale(member)));
            let is_dead =
                follower.has_health && self.members(|members| members.health(member)).is_some_and(|it| it <= 0.0);
            match place {
                Some(_) if is_dead => self.bodies.end(spawner, member, Reason::Released),
                Some(((position, facing), scale)) if place != follower.place => {
                    follower.root.set_global_pose(
                        dimension.pose_of(position, facing, look.as_ref()).scaled(follower.scale * scale),
                    );
                }
                Some(_) => {}
                None => self.bodies.end(spawner, member, Reason::Cleared),
            }
            follower.place = place;
            followers.insert(life, follower);
        }
        self.followers.0.replace(followers);
    }

    fn follower_of(&self, spawner: &Spawner, life: LifeId) -> Option<Follower> {
        let instance = spawner.lives.instance(life)?;
        let root = instance.spatial?;
        Some(Follower {
            root,
            scale: instance.authored_scale(),
            has_health: self.health_on(&root.node()?).is_some(),
            place: None,
        })
    }
}
