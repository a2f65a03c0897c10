//! Giving each client its tier.

use std::rc::Rc;
use std::sync::Arc;

use godot::classes::Engine;
use godot::prelude::*;
use spawn_budget_core::Place;
use spawn_budget_core::sources::VIEW_MARGIN;
use spawn_budget_core::ticks::{Pace, Tiers};

use super::Ticks;
use super::client_state::ClientState;
use super::hazards::Hazards;
use super::profile::Profile;
use crate::engine::{emit, messages, name};
use crate::spawner::Spawner;

/// Reading positions is what costs, so each client and volume is looked at once in this many frames.
const FRAMES_PER_LOOK: usize = 6;

/// What the last look at a client found.
pub(super) struct Ranking {
    pub volume: Option<InstanceId>,
    tiers: Arc<Tiers>,
    /// To the nearest viewer. `None` for one that `max_full_rate` does not apply to.
    distance: Option<f32>,
    /// The tier that its distance alone gives, which the hysteresis starts from.
    by_distance: Option<usize>,
    /// The tier that its volume or its distance gives, with those for being out of view.
    earned: usize,
    /// It earned tier 0, but `max_full_rate` nearer ones did too.
    is_crowded_out: bool,
}

/// A client that has earned tier 0 under a profile with a `max_full_rate`. They sort by profile, then by distance.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    tiers: *const Tiers,
    distance_bits: u32,
    index: usize,
}

impl Candidate {
    fn of(client: &ClientState, index: usize) -> Option<Self> {
        let ranking = client.ranking.borrow();
        let ranking = ranking.as_ref().filter(|it| it.earned == 0 && it.tiers.max_full_rate > 0)?;
        // One that is in tier 0 keeps it against another that is only a little nearer.
        let advantage = if client.tier.get() == 0 { 1.0 + ranking.tiers.hysteresis } else { 1.0 };
        let distance_bits = (ranking.distance? / advantage).to_bits();
        Some(Self { tiers: Arc::as_ptr(&ranking.tiers), distance_bits, index })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum ProfileKey {
    Own(InstanceId),
    /// With the index of the dimension.
    Default(usize),
}

impl Ticks {
    /// Runs user code.
    pub(super) fn rank(&self, spawner: &Spawner, clients: &[Rc<ClientState>], delta: f64) {
        let turn = self.frames.replace(self.frames.get() + 1) % FRAMES_PER_LOOK;
        if turn == 0 || self.volumes.has_changed() {
            self.volumes.measure(spawner);
        }
        let mut candidates = Vec::new();
        let mut last_profile = None;
        for (index, client) in clients.iter().enumerate().filter(|(_, client)| client.is_present()) {
            if index % FRAMES_PER_LOOK == turn || client.ranking.borrow().is_none() {
                self.look_at(spawner, client, self.tiers_of(client, &mut last_profile));
            }
            if let Some(candidate) = Candidate::of(client, index) {
                candidates.push(candidate);
            }
        }
        mark_crowded_out(clients, candidates);
        let ticks_per_second = f64::from(Engine::singleton().get_physics_ticks_per_second());
        for (index, client) in clients.iter().filter(|client| client.is_present()).enumerate() {
            self.apply_tier(client, delta, ticks_per_second, index % FRAMES_PER_LOOK == turn);
        }
    }

    /// `last` keeps the answer, because most clients share their profile with the one before, and a bind costs a
    /// system call.
    fn tiers_of(&self, client: &ClientState, last: &mut Option<(ProfileKey, Arc<Tiers>)>) -> Arc<Tiers> {
        let key = match &*client.profile.borrow() {
            Some(profile) => ProfileKey::Own(profile.instance_id_unchecked()),
            None => ProfileKey::Default(client.dimension.index()),
        };
        if let Some((last_key, tiers)) = last
            && *last_key == key
        {
            return tiers.clone();
        }
        let tiers = self.profile_of(client).dyn_bind().tiers();
        *last = Some((key, tiers.clone()));
        tiers
    }

    fn profile_of(&self, client: &ClientState) -> Profile {
        let own = client.profile.borrow().clone();
        own.unwrap_or_else(|| self.default_profiles[client.dimension.index()].get(client.dimension.kind()))
    }

    fn look_at(&self, spawner: &Spawner, client: &ClientState, tiers: Arc<Tiers>) {
        let before = client.ranking.take();
        if !tiers.problems.is_empty() && before.as_ref().is_none_or(|before| !Arc::ptr_eq(&before.tiers, &tiers)) {
            let warnings = self.profile_of(client).dyn_bind().warnings();
            for warning in warnings {
                messages::warn(warning);
            }
        }
        let place = client.anchor.and_then(|(anchor, world)| Some(Place { world, position: anchor.position()? }));
        let viewers = &spawner.population.borrow().viewers;
        let distance = place.and_then(|place| viewers.distance(place)).filter(|distance| distance.is_finite());
        let by_distance =
            distance.map(|distance| tiers.tier_by_distance(distance, before.as_ref().and_then(|it| it.by_distance)));
        let (volume, by_volume) = place.and_then(|place| self.volumes.at(place)).unzip();
        let mut earned = by_volume.flatten().or(by_distance).unwrap_or(0);
        if let Some(place) = place
            && distance.is_some_and(|distance| tiers.minds_the_view(distance))
            && !viewers.sees(place, VIEW_MARGIN)
        {
            earned += tiers.out_of_view_tiers;
        }
        let is_spared = tiers.spares_the_view && place.is_some_and(|place| viewers.sees(place, VIEW_MARGIN));
        let (earned, distance) = if is_spared { (0, None) } else { (earned, distance) };
        client.ranking.replace(Some(Ranking { volume, tiers, distance, by_distance, earned, is_crowded_out: false }));
    }

    /// Sets its tier and its pace, and emits `tier_changed`. On its turn, its hazards are weighed again.
    fn apply_tier(&self, client: &ClientState, delta: f64, ticks_per_second: f64, is_its_turn: bool) {
        let settings = client.settings.get();
        let is_awake = client.awake_for.get() > 0.0;
        if is_awake && settings.can_process {
            client.awake_for.update(|left| left - delta);
        }
        let ranking = client.ranking.borrow();
        let Some(Ranking { tiers, earned, is_crowded_out, .. }) = &*ranking else { return };
        let tier = if is_awake || !settings.enabled || !self.is_throttling() {
            0
        } else {
            (*earned).max(usize::from(*is_crowded_out))
        };
        let pace = tiers.pace(tier, ticks_per_second);
        drop(ranking);
        match pace {
            Pace::Every(period) if is_its_turn || (client.pace.get() != pace && !client.is_held.get()) => {
                let hazards = client.hazards.take().unwrap_or_else(|| Hazards::of(client, self));
                let cause = hazards.at_period(period as f32 / ticks_per_second as f32);
                client.is_held.set(cause.is_some());
                client.cause.replace(cause.or_else(|| hazards.in_scripts.clone()));
                client.hazards.replace(Some(hazards));
            }
            Pace::Every(_) => {}
            Pace::Full | Pace::Asleep => {
                client.is_held.set(false);
                client.cause.take();
            }
        }
        client.set_pace(self, if client.is_held.get() { Pace::Full } else { pace });
        if client.tier.replace(tier) != tier {
            emit(client.node, name!(c"tier_changed"), &[(tier as i64).to_variant()]);
        }
    }
}

/// Leaves tier 0 to the nearest `max_full_rate` candidates of each profile.
fn mark_crowded_out(clients: &[Rc<ClientState>], mut candidates: Vec<Candidate>) {
    candidates.sort_unstable();
    for of_one_profile in candidates.chunk_by(|a, b| a.tiers == b.tiers) {
        for (nearer_ones, candidate) in of_one_profile.iter().enumerate() {
            if let Some(ranking) = &mut *clients[candidate.index].ranking.borrow_mut() {
                ranking.is_crowded_out = nearer_ones >= ranking.tiers.max_full_rate;
            }
        }
    }
}
