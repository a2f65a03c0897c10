//! Spawns that are announced and marked at their point some time before they happen.

use godot::prelude::*;
use spawn_budget_core::spawner::{Destination, LifeId, Reason, RequestId};

use super::requests::Origin;
use super::{Kept, SpawnOptions, Spawner};
use crate::engine::{emit, name};

#[derive(Clone)]
pub struct Telegraph {
    seconds: f64,
    scene: Option<Gd<PackedScene>>,
    is_announced: bool,
    pub(super) marker: Option<LifeId>,
}

impl Telegraph {
    pub fn new(seconds: f64, scene: Option<Gd<PackedScene>>) -> Option<Self> {
        (seconds > 0.0).then_some(Self { seconds, scene, is_announced: false, marker: None })
    }

    pub(super) fn is_to_come(&self) -> bool {
        !self.is_announced
    }
}

impl Spawner {
    /// False for a request that needs no announcement, or has had it.
    pub(super) fn announce_spawn(&self, request: RequestId) -> bool {
        self.try_to_announce(request).is_some()
    }

    fn try_to_announce(&self, request: RequestId) -> Option<()> {
        let mut population = self.population.borrow_mut();
        let data = population.request_data_mut(request)?;
        let (telegraph, pose) = (data.telegraph.as_mut().filter(|it| it.is_to_come())?, data.pose?);
        telegraph.is_announced = true;
        // The point has been promised. It goes on moving with a floor, and no longer with its source.
        if let Origin::Source { deck, .. } = &mut data.origin {
            deck.take_if(|deck| !deck.is_a_floor);
        }
        let (Telegraph { seconds, scene, .. }, parent) = (telegraph.clone(), data.spawn_parent.parent_node());
        let listener = data.observer.as_ref().and_then(|observer| observer.node());
        population.hold(request, seconds);
        drop(population);
        if scene.is_some() {
            let plain = SpawnOptions::plain(scene, pose);
            let options = SpawnOptions { parent: parent.into(), essential: true, kept: Kept::Scale, ..plain };
            let marker = self
                .spawn_immediately(Ok(options))
                .and_then(|root| self.life_of(root.instance_id()))
                .map(|it| it.id.get());
            let is_kept = self
                .population
                .borrow_mut()
                .request_data_mut(request)
                .and_then(|data| data.telegraph.as_mut())
                .map(|it| it.marker = marker);
            self.remove_marker(marker.filter(|_| is_kept.is_none()));
        }
        let is_waiting = self.population.borrow().get_request(request).is_some();
        listener.filter(|_| is_waiting).inspect(|node| emit(*node, name!(c"spawn_announced"), &[pose.to_variant()]));
        Some(())
    }

    pub(super) fn remove_marker(&self, marker: Option<LifeId>) {
        marker.and_then(|life| self.life_by_id(life)).inspect(|live| _ = self.end(live, Reason::Cleared));
    }

    /// Keeps announced points, and their markers, on floors that move.
    pub fn move_markers(&self) {
        let held: Vec<_> = self.population.borrow().held().collect();
        for request in held {
            let read = self
                .population
                .borrow()
                .get_request(request)
                .and_then(|it| Some((it.order.destination, it.data.telegraph.as_ref()?.marker?)));
            if let Some((Destination::At(place), marker)) = read
                && let Some((position, marker)) = self.follow_deck(request, place.position).zip(self.life_by_id(marker))
            {
                marker.instance.spatial.inspect(|root| root.set_position(position));
            }
        }
    }
}
