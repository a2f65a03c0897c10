//! Requests that a feature makes for a place of its own choosing, and follows.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::Place;
use spawn_budget_core::spawner::RequestId;

use super::{Kept, LifeObserver, SpawnOptions, Spawner};
use crate::engine::NodeRef;
use crate::space::Pose;

impl Spawner {
    /// Under the parent that a source at `cause` would have, and with no ring. Where there is no room it is not counted as
    /// refused. Runs no user code.
    pub fn request_followed(
        &self,
        (scene, pose): (&Gd<PackedScene>, Pose),
        cause: &Gd<Node>,
        observer: Rc<dyn LifeObserver>,
    ) -> Option<RequestId> {
        self.population.borrow().room_in_queue(false, Default::default()).ok().filter(|_| pose.is_finite())?;
        let parent = self.parent_for(pose.kind(), NodeRef::default(), Some(cause))?.parent_node()?;
        let plain = SpawnOptions::plain(Some(scene.clone()), pose);
        let (order, mut data) = self.prepare(Ok(SpawnOptions {
            parent: (&parent).into(),
            despawn_distance: 0.0,
            kept: Kept::Scale,
            ..plain
        }))?;
        data.observer = Some(observer);
        self.population.borrow_mut().request(order, data).ok()
    }

    pub fn move_request(&self, request: RequestId, pose: Pose) {
        self.population.borrow_mut().request_data_mut(request).into_iter().for_each(|data| data.pose = Some(pose));
    }

    /// The viewer or camera that is nearest the place.
    pub fn viewer_near(&self, place: Place) -> Option<Gd<Node>> {
        self.viewers.node_near(place)
    }
}
