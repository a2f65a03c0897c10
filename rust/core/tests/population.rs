//! Drives the population with any sequence of operations, beside a plain model of what is waiting and what is live.

mod support;

use std::collections::BTreeMap;

use glam::Vec3;
use proptest::prelude::*;
use spawn_budget_core::lives::{Despawn, DespawnRing, Life, LifeId, LifeState, Reason};
use spawn_budget_core::population::{Host, Population};
use spawn_budget_core::requests::{Destination, Order, RequestId};
use spawn_budget_core::sources::{SourceId, SourceRules};
use spawn_budget_core::{Budget, Place, WorldId};

struct Numbers;

impl Host for Numbers {
    type Source = ();
    type Request = usize;
    type Life = ();
}

#[derive(Clone, Debug)]
enum Operation {
    Request { x: i8, weight: u8, essential: bool },
    SpawnNow { essential: bool },
    Cancel(usize),
    LeaveCorpse(usize),
    End(usize, bool),
    AddSource { x: i8, max_alive: usize },
    RemoveSource(usize),
    MoveViewer(i8),
    SetCeilings(usize, usize),
    Flush,
    Frame { spawns: usize, despawns: usize },
}

fn operation() -> impl Strategy<Value = Operation> {
    use Operation::*;
    prop_oneof![
        6 => (any::<i8>(), 1..4u8, prop::bool::weighted(0.1))
            .prop_map(|(x, weight, essential)| Request { x, weight, essential }),
        1 => any::<bool>().prop_map(|essential| SpawnNow { essential }),
        1 => any::<usize>().prop_map(Cancel),
        1 => any::<usize>().prop_map(LeaveCorpse),
        2 => any::<(usize, bool)>().prop_map(|(index, kill)| End(index, kill)),
        1 => (any::<i8>(), 0..20usize).prop_map(|(x, max_alive)| AddSource { x, max_alive }),
        1 => any::<usize>().prop_map(RemoveSource),
        1 => any::<i8>().prop_map(MoveViewer),
        1 => (0..40usize, 0..30usize).prop_map(|(population, queue)| SetCeilings(population, queue)),
        1 => Just(Flush),
        5 => (0..5usize, 0..5usize).prop_map(|(spawns, despawns)| Frame { spawns, despawns }),
    ]
}

fn at(x: f32) -> Place {
    Place { world: WorldId(1), position: Vec3::X * x }
}

fn order(x: f32, weight: f32, essential: bool, source: Option<SourceId>) -> Order {
    let ring = if source.is_some() { DespawnRing::OfSource } else { DespawnRing::ProjectDefault };
    Order {
        destination: Destination::At(at(x)),
        weight,
        essential,
        ring,
        source,
        entry: source.map(|_| 0),
        group: Default::default(),
        is_member: false,
    }
}

fn pick<T>(items: impl Iterator<Item = T>, index: usize) -> Option<T> {
    let mut items: Vec<_> = items.collect();
    if items.is_empty() {
        return None;
    }
    Some(items.swap_remove(index % items.len()))
}

/// Spawns the request whose turn it is, and returns its number.
fn spawn_next(population: &mut Population<Numbers>) -> Option<usize> {
    let (request, _) = population.next_to_spawn(&Budget::default())?;
    let (_, number) = population.begin_life(request, ())?;
    Some(number)
}

#[derive(Default)]
struct Game {
    population: Population<Numbers>,
    viewer: f32,
    /// By number, which is the order of arrival.
    waiting: BTreeMap<usize, (RequestId, Order)>,
    requests_made: usize,
    refusals: u64,
}

impl Game {
    fn request(&mut self, order: Order) {
        let limits = self.population.limits;
        let has_room = self.population.live_count() + self.waiting.len() < limits.max_population
            && self.waiting.len() < limits.max_queue_length;
        self.requests_made += 1;
        let accepted = self.population.request(order, self.requests_made);
        assert_eq!(accepted.is_ok(), has_room || order.essential);
        self.refusals += u64::from(accepted.is_err());
        if let Ok(id) = accepted {
            self.waiting.insert(self.requests_made, (id, order));
        }
    }

    fn collect_cancelled(&mut self) {
        for number in self.population.take_cancelled() {
            assert!(self.waiting.remove(&number).is_some(), "request {number} ended twice");
        }
    }

    fn frame(&mut self, spawns: usize, despawns: usize) {
        self.population.viewers.clear();
        // Facing up, so that nothing on the line is in view.
        self.population.viewers.add_member(at(self.viewer), Vec3::Y);
        self.population.advance(1.0);
        let mut shortfalls = Vec::new();
        self.population.survey(&mut shortfalls);
        self.collect_cancelled();
        for shortfall in shortfalls {
            let granted = self.population.grant(shortfall);
            self.refusals += u64::from(matches!(granted, Err(Some(_))));
            let x = self.population.source_place(shortfall.source).map_or(0.0, |place| place.position.x);
            for _ in 0..granted.unwrap_or(0) {
                self.request(order(x, 1.0, false, Some(shortfall.source)));
            }
        }
        self.population.scan(|_| None);
        self.population.enforce_ceiling(|_| None);
        self.collect_cancelled();
        self.population.rescore_if_due();
        for _ in 0..despawns {
            self.despawn();
        }
        for _ in 0..spawns {
            self.spawn();
        }
    }

    fn despawn(&mut self) {
        if let Some(Despawn { life, reason }) = self.population.next_despawn(|_| None) {
            let ended = end_life(&mut self.population, life, reason);
            assert!(ended.is_some_and(|life| reason != Reason::Population || !life.essential));
        }
    }

    fn spawn(&mut self) {
        let score = |order: &Order| (order.destination.place().position.x - self.viewer).abs() / order.weight;
        let scores = self.waiting.iter().map(|(number, (_, order))| (*number, score(order)));
        let best = scores.min_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(number, _)| number);
        let served = spawn_next(&mut self.population);
        assert_eq!(served, best, "lowest score first, then order of arrival");
        if let Some(number) = served {
            self.waiting.remove(&number);
        }
    }

    fn apply(&mut self, operation: Operation) {
        match operation {
            Operation::Request { x, weight, essential } => {
                self.request(order(x.into(), weight.into(), essential, None))
            }
            Operation::SpawnNow { essential } => {
                let has_room =
                    self.population.live_count() + self.waiting.len() < self.population.limits.max_population;
                assert_eq!(
                    self.population.begin_life_now(order(0.0, 1.0, essential, None), ()).is_ok(),
                    has_room || essential
                );
            }
            Operation::Cancel(index) => {
                if let Some((id, _)) = pick(self.waiting.values().copied(), index) {
                    assert!(self.population.cancel(id) && !self.population.cancel(id));
                }
            }
            Operation::End(index, kill) => {
                if let Some(id) = pick(self.population.lives().map(|(id, _)| id), index) {
                    let reason = if kill { Reason::Released } else { Reason::Unloaded };
                    assert!(end_life(&mut self.population, id, reason).is_some());
                    assert!(end_life(&mut self.population, id, reason).is_none());
                }
            }
            Operation::LeaveCorpse(index) => {
                if let Some(id) = pick(self.population.lives().map(|(id, _)| id), index) {
                    self.population.set_life_state(id, LifeState::Corpse);
                    assert!(self.population.get_life(id).is_none() && self.population.remove_life(id).is_none());
                }
            }
            Operation::AddSource { x, max_alive } => {
                self.population.add_source((), SourceRules { max_alive, ..SourceRules::default() }, at(x.into()));
            }
            Operation::RemoveSource(index) => {
                if let Some(id) = pick(self.population.source_ids(), index) {
                    self.population.remove_source(id);
                }
            }
            Operation::MoveViewer(x) => self.viewer = x.into(),
            Operation::SetCeilings(population, queue) => {
                self.population.limits.max_population = population;
                self.population.limits.max_queue_length = queue;
            }
            Operation::Flush => self.population.cancel_where(|_| true),
            Operation::Frame { spawns, despawns } => self.frame(spawns, despawns),
        }
        self.collect_cancelled();
    }

    fn check(&self) {
        let totals = self.population.totals();
        assert_eq!(totals.accepted, totals.spawned + totals.cancelled + self.population.waiting() as u64);
        assert_eq!((self.population.waiting(), totals.refused), (self.waiting.len(), self.refusals));
        assert!(self.population.despawns_waiting() <= self.population.live_count());
        for (id, source) in self.population.source_ids().filter_map(|id| Some((id, self.population.get_source(id)?))) {
            assert_eq!(source.live(), self.population.lives().filter(|(_, life)| life.source == Some(id)).count());
            assert_eq!(source.pending(), self.waiting.values().filter(|(_, order)| order.source == Some(id)).count());
            assert!(source.live() + source.pending() <= source.rules.max_alive);
        }
    }
}

fn end_life<H: Host>(population: &mut Population<H>, id: LifeId, reason: Reason) -> Option<Life<H::Life>> {
    population.set_life_state(id, LifeState::Ended(reason));
    population.remove_life(id)
}

proptest! {
    #![proptest_config(support::seeded(400))]

    #[test]
    fn ceilings_order_and_accounts_hold_for_any_sequence(operations in prop::collection::vec(operation(), 0..300)) {
        let mut game = Game::default();
        for operation in operations {
            game.apply(operation);
            game.check();
        }
        game.frame(0, 1000);
        let ordinary = game.population.lives().filter(|(_, life)| !life.essential).count();
        let waiting = game.waiting.values().filter(|(_, order)| !order.essential).count();
        prop_assert!(ordinary + waiting <= game.population.limits.max_population);
    }
}

fn watch_from(population: &mut Population<Numbers>, viewers: &[f32]) {
    population.viewers.clear();
    for &x in viewers {
        population.viewers.add_member(at(x), Vec3::NEG_Z);
    }
}

proptest! {
    #![proptest_config(support::seeded(64))]

    #[test]
    fn a_source_is_in_range_from_the_very_frame_in_which_a_viewer_crosses_its_ring(
        steps in prop::collection::vec((-3.0..3.0f32, -3.0..3.0f32, 0..60u8), 1..400),
    ) {
        let mut population = Population::<Numbers>::default();
        let mut viewers = [0.0, 100.0];
        let full = SourceRules { max_alive: 0, ..SourceRules::default() };
        let sources: Vec<_> = (-30..30).map(|index| population.add_source((), full, at(index as f32 * 7.0))).collect();
        for (first, second, event) in steps {
            viewers = [viewers[0] + first, viewers[1] + second];
            match event {
                0 => population.limits.ring_scale = f64::from(first.abs()),
                1 => population.move_source(sources[30], at(second * 50.0)),
                2 => viewers[0] = second * 60.0,
                _ => {}
            }
            watch_from(&mut population, &viewers[..if event > 56 { usize::from(event) - 57 } else { 2 }]);
            population.survey(&mut Vec::new());
            let ring = 45.0 * population.limits.ring_scale as f32;
            let is_near = |id: &&SourceId| population.source_distance(**id).is_some_and(|distance| distance <= ring);
            let near: Vec<_> = sources.iter().filter(is_near).collect();
            let in_range: Vec<_> = sources.iter().filter(|id| population.is_source_in_range(**id)).collect();
            prop_assert_eq!(&in_range, &near);
            prop_assert_eq!(population.active_sources(), near.len());
        }
    }
}

#[test]
fn a_long_queue_is_in_order_again_within_four_frames_of_a_jump() {
    let mut population = Population::<Numbers>::default();
    population.limits.max_population = 8192;
    watch_from(&mut population, &[0.0]);
    population.rescore_if_due();
    for number in (0..8192).map(|index| index * 37 % 8192) {
        assert!(population.request(order(number as f32, 1.0, false, None), number).is_ok());
    }
    watch_from(&mut population, &[9000.0]);
    for _ in 0..4 {
        population.rescore_if_due();
    }
    assert!(std::iter::from_fn(|| spawn_next(&mut population)).eq((0..8192).rev()));
}
