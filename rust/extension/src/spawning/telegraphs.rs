//! Spawns that are announced, and marked at their point, some time before they happen.

use spawn_budget_core::requests::{Destination, RequestId};

use super::Spawning;
use crate::engine::{emit, name};
use crate::lives::{Kept, SpawnOptions, Telegraph};

impl Spawning {
    /// Keeps announced points, and their markers, on floors that move.
    pub fn move_markers(&self) {
        let held: Vec<_> = self.population.borrow().held().collect();
        for request in held {
            let mut population = self.population.borrow_mut();
            let destination = population.get_request(request).map(|it| it.order.destination);
            let Some(Destination::At(place)) = destination else { continue };
            let Some(data) = population.request_data_mut(request) else { continue };
            let Some(marker) = data.marker() else { continue };
            let Some(position) = data.follow_anchor(place.position) else { continue };
            drop(population);
            if let Some(root) = self.lives.instance(marker).and_then(|instance| instance.spatial) {
                root.set_position(position);
            }
        }
    }

    /// Holds the request back for its warning time. False for one that needs no announcement, or has had it.
    pub(super) fn announce_spawn(&self, request: RequestId) -> bool {
        let mut population = self.population.borrow_mut();
        let Some(data) = population.request_data_mut(request) else { return false };
        let Some(pose) = data.pose else { return false };
        let Some(telegraph) = data.telegraph.as_mut().filter(|it| !it.is_announced) else { return false };
        telegraph.is_announced = true;
        let Telegraph { seconds, scene, .. } = telegraph.clone();
        // The point has been promised. It goes on moving with a floor, and no longer with its source.
        if let Some(placing) = &mut data.placing {
            placing.anchor.take_if(|anchor| !anchor.is_a_floor);
        }
        let parent = data.parent.node().into();
        let listener = data.options.observer.as_ref().and_then(|observer| observer.node());
        population.hold(request, seconds);
        drop(population);

        if scene.is_some() {
            let options =
                SpawnOptions { parent, essential: true, kept: Kept::Scale, ..SpawnOptions::plain(scene, pose) };
            self.spawn_marker(request, options);
        }
        let is_waiting = self.population.borrow().get_request(request).is_some();
        if is_waiting && let Some(listener) = listener {
            emit(listener, name!(c"spawn_announced"), &[pose.to_variant()]);
        }
        true
    }

    fn spawn_marker(&self, request: RequestId, options: SpawnOptions) {
        let marker = self.spawn_immediately(Ok(options)).and_then(|root| self.lives.life_of(root.instance_id()));
        let mut population = self.population.borrow_mut();
        if let Some(telegraph) = population.request_data_mut(request).and_then(|data| data.telegraph.as_mut()) {
            telegraph.marker = marker;
        } else {
            // The marker's own script has cancelled the request.
            drop(population);
            self.requests.remove_marker(marker);
        }
    }
}
