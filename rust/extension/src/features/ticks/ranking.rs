//! Giving each client its tier.

use std::rc::Rc;
use std::sync::Arc;

use godot::classes::Engine;
use godot::prelude::*;
use spawn_budget_core::Place;
use spawn_budget_core::sources::VIEW_MARGIN;
use spawn_budget_core::ticks::{Pace, Tiers};

use super::client_state::ClientState;
use super::hazards::Hazards;
use super::profile::Profile;
use super::{Surroundings, Ticks};
use crate::engine::{emit, messages, name};

/// Reading positions is what costs, so each client and volume is looked at once in this many frames.
const FRAMES_PER_LOOK: usize = 6;

/// What the last look at a client found.
pub(super) struct Ranking {
    pub volume: Option<InstanceId>,
    tiers: Arc<Tiers>,
    distance: Option<f32>,
    by_distance: Option<usize>,
    earned: usize,
    /// It earned tier 0, but `max_full_rate` nearer ones did too.
    is_crowded_out: bool,
}

impl Ticks {
    pub(super) fn rank(&self, around: Surroundings, clients: &[Rc<ClientState>], delta: f64) {
        let turn = self.frames.replace(self.frames.get() + 1) % FRAMES_PER_LOOK;
        if turn == 0 || self.volumes.has_changed() {
            self.volumes.measure(around.spawner);
        }
        let (mut contenders, mut last_profile) = (Vec::new(), None);
        for (index, client) in clients.iter().enumerate().filter(|(_, client)| client.is_present()) {
            if index % FRAMES_PER_LOOK == turn || client.ranking.borrow().is_none() {
                self.look_at(around, client, self.tiers_of(around, client, &mut last_profile));
            }
            if let Some(ranking) =
                client.ranking.borrow().as_ref().filter(|it| it.earned == 0 && it.tiers.max_full_rate > 0)
            {
                // One that has its place keeps it against a rival who is only a little nearer.
                let edge = if client.tier.get() == 0 { 1.0 + ranking.tiers.hysteresis } else { 1.0 };
                contenders.extend(
                    ranking.distance.map(|distance| (Arc::as_ptr(&ranking.tiers), (distance / edge).to_bits(), index)),
                );
            }
        }
        contenders.sort_unstable();
        for (place, (_, _, index)) in
            contenders.chunk_by(|a, b| a.0 == b.0).flat_map(|rivals| rivals.iter().enumerate())
        {
            clients[*index]
                .ranking
                .borrow_mut()
                .iter_mut()
                .for_each(|it| it.is_crowded_out = place >= it.tiers.max_full_rate);
        }
        let ticks_per_second = f64::from(Engine::singleton().get_physics_ticks_per_second());
        clients.iter().filter(|client| client.is_present()).enumerate().for_each(|(index, client)| {
            self.settle(around, client, delta, ticks_per_second, index % FRAMES_PER_LOOK == turn)
        });
    }

    /// Most clients share their profile with the one before, and a bind costs a system call.
    fn tiers_of(
        &self,
        _around: Surroundings,
        client: &ClientState,
        last: &mut Option<(Result<InstanceId, usize>, Arc<Tiers>)>,
    ) -> Arc<Tiers> {
        let own = client.profile.borrow().as_ref().map(|it| it.instance_id_unchecked()).ok_or(client.dimension.index());
        last.take_if(|(profile, _)| *profile != own);
        last.get_or_insert_with(|| (own, self.profile_of(client).dyn_bind().tiers())).1.clone()
    }

    fn profile_of(&self, client: &ClientState) -> Profile {
        let own = client.profile.borrow().clone();
        own.unwrap_or_else(|| self.default_profiles[client.dimension.index()].get(client.dimension.kind()))
    }

    fn look_at(&self, around: Surroundings, client: &ClientState, tiers: Arc<Tiers>) {
        let before = client.ranking.take();
        if !tiers.problems.is_empty() && before.as_ref().is_none_or(|before| !Arc::ptr_eq(&before.tiers, &tiers)) {
            let warnings = self.profile_of(client).dyn_bind().warnings();
            warnings.into_iter().for_each(messages::warn);
        }
        let place = client.anchor.and_then(|(anchor, world)| Some(Place { world, position: anchor.position()? }));
        let viewers = &around.spawner.population.borrow().viewers;
        let distance = place.and_then(|place| viewers.distance(place)).filter(|distance| distance.is_finite());
        let by_distance =
            distance.map(|distance| tiers.tier_by_distance(distance, before.as_ref().and_then(|it| it.by_distance)));
        let (volume, by_volume) = place.and_then(|place| self.volumes.at(place)).unzip();
        let is_unseen = place
            .zip(distance)
            .is_some_and(|(place, distance)| tiers.minds_the_view(distance) && !viewers.sees(place, VIEW_MARGIN));
        let earned =
            by_volume.flatten().or(by_distance).unwrap_or(0) + if is_unseen { tiers.out_of_view_tiers } else { 0 };
        let is_spared = tiers.spares_the_view && place.is_some_and(|place| viewers.sees(place, VIEW_MARGIN));
        let (earned, distance) = if is_spared { (0, None) } else { (earned, distance) };
        client.ranking.replace(Some(Ranking { volume, tiers, distance, by_distance, earned, is_crowded_out: false }));
    }

    fn settle(
        &self,
        _around: Surroundings,
        client: &ClientState,
        delta: f64,
        ticks_per_second: f64,
        is_its_turn: bool,
    ) {
        let (choices, is_awake) = (client.choices.get(), client.awake_for.get() > 0.0);
        if is_awake && choices.can_process {
            client.awake_for.update(|left| left - delta);
        }
        let ranking = client.ranking.borrow();
        let Some(Ranking { tiers, earned, is_crowded_out, .. }) = &*ranking else { return };
        let tier = if is_awake || !choices.enabled || !self.is_throttling() {
            0
        } else {
            (*earned).max((*is_crowded_out).into())
        };
        let pace = tiers.pace(tier, ticks_per_second);
        drop(ranking);
        match pace {
            Pace::Every(period) if is_its_turn || (client.pace.get() != pace && client.held_by.get().is_none()) => {
                let hazards = client.hazards.take().unwrap_or_else(|| Hazards::of(client, self));
                client.held_by.set(hazards.at_period(period as f32 / ticks_per_second as f32));
                client.hazards.replace(Some(hazards));
            }
            Pace::Every(_) => {}
            Pace::Full | Pace::Asleep => client.held_by.set(None),
        }
        client.set_pace(self, if client.held_by.get().is_some() { Pace::Full } else { pace });
        if client.tier.replace(tier) != tier {
            emit(client.node, name!(c"tier_changed"), &[(tier as i64).to_variant()]);
        }
    }
}
