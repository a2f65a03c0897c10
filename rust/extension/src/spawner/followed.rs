//! Requests that a feature makes for a place of its own choosing, and follows.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::Place;
use spawn_budget_core::spawner::{Destination, RequestId};

use super::{Kept, LifeObserver, SpawnOptions, Spawner};

use crate::space::Pose;

pub struct Followed {
    /// It has no ring, whatever these say.
    pub options: SpawnOptions,
    /// Without a parent in the options, it gets the one that a source here would have.
    pub cause: Gd<Node>,
    /// Puts it right under its parent, with this name. It may be staged all the same.
    pub name: Option<GString>,
    /// Where it counts as being in the queue.
    pub nearest_point: Vec3,
}

impl Followed {
    pub fn near((scene, pose): (&Gd<PackedScene>, Pose), cause: Gd<Node>) -> Self {
        let options = SpawnOptions { kept: Kept::Scale, ..SpawnOptions::plain(Some(scene.clone()), pose) };
        Self { options, cause, name: None, nearest_point: pose.position() }
    }
}

impl Spawner {
    /// Where there is no room it is not counted as refused. Runs no user code.
    pub fn request_followed(&self, followed: Followed, observer: Rc<dyn LifeObserver>) -> Option<RequestId> {
        let Followed { options, cause, name, nearest_point } = followed;
        self.population
            .borrow()
            .room_in_queue(options.essential, options.group.id)
            .ok()
            .filter(|_| options.pose.is_in_reach())?;
        let parent = self.parent_for(options.pose.kind(), options.parent, Some(&cause))?.parent_node()?;
        let (mut order, mut data) =
            self.prepare(Ok(SpawnOptions { parent: (&parent).into(), despawn_distance: 0.0, ..options }))?;
        order.destination = Destination::At(Place { position: nearest_point, ..order.destination.place() });
        (data.observer, data.is_direct_child, data.name) = (Some(observer), name.is_some(), name);
        self.population.borrow_mut().request(order, data).ok()
    }

    /// One that is being taken down may still have it.
    pub(super) fn free_the_name(&self, parent: &Gd<Node>, name: &GString) {
        let holder = parent.get_node_or_null(&NodePath::from(name)).filter(|it| !self.is_alive(it.instance_id()));
        holder.inspect(|node| node.clone().set_name(&format!("Gone{}", node.instance_id())));
    }

    pub fn move_request(&self, request: RequestId, pose: Pose) {
        self.population.borrow_mut().request_data_mut(request).into_iter().for_each(|data| data.pose = Some(pose));
    }

    /// Of the instances and corpses that are no scenery.
    pub fn places_of_actors(&self) -> Vec<Place> {
        let lives = self.lives.borrow();
        let actors = lives.values().filter(|it| it.is_present() && !it.is_scenery());
        actors
            .filter_map(|it| Some(Place { world: it.spawn_parent.world, position: it.instance.position()? }))
            .collect()
    }

    /// The viewer or camera that is nearest the place.
    pub fn viewer_near(&self, place: Place) -> Option<Gd<Node>> {
        self.viewers.node_near(place)
    }
}
