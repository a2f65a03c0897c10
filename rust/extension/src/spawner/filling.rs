//! Turning what sources lack into requests.

use std::rc::Rc;

use godot::prelude::*;
use rand::{Rng, SeedableRng};
use spawn_budget_core::spawner::{Blocker, DespawnRing, Destination, Draw, Order, Refusal, Shortfall, SourceId};
use spawn_budget_core::{Place, Random};

use super::requests::{Kept, Origin, RequestData};
use super::submitting::checked_weight;
use super::{Choice, Herd, LifeObserver, Recall, SourceNode, SpawnParent, Spawner, Telegraph};
use crate::engine::{Link, messages};
use crate::scheduler::{BudgetGroup, Payer};
use crate::space::{Pose, Spatial};

/// A source that is ready to take orders.
pub struct ReadySource {
    pub id: SourceId,
    pub choices: Vec<Choice>,
    pub is_seeded: bool,
    pub(super) herd: Option<Rc<dyn Herd>>,
    spawn_parent: Rc<SpawnParent>,
    place: Place,
    weight: f32,
    pub(super) essential: bool,
    pub(super) group: BudgetGroup,
    is_direct_child: bool,
}

impl ReadySource {
    pub fn makes_members(&self) -> bool {
        self.herd.is_some()
    }
}

/// For someone who orders from a source in its place.
pub struct OrderOptions {
    pub observer: Rc<dyn LifeObserver>,
    pub essential: bool,
    pub telegraph: Option<Telegraph>,
    pub recall: Option<Recall>,
}

impl Spawner {
    pub fn fill_sources(&self) {
        let mut shortfalls = self.shortfalls.take();
        self.population.borrow_mut().survey(&mut shortfalls);
        self.announce_cancellations();
        shortfalls.iter().for_each(|shortfall| self.scheduler.charged(Payer::default(), || self.fill(*shortfall)));
        self.shortfalls.replace(shortfalls);
    }

    pub fn request_stress(&self, count: usize) -> usize {
        let in_range: Vec<_> = self
            .sources_nearest_first()
            .into_iter()
            .map(|(id, _)| id)
            .filter(|id| self.is_source_active(*id))
            .collect();
        let ready_sources: Vec<_> =
            in_range.into_iter().filter_map(|id| self.ready_source(id, Vec::new()).ok()).collect();
        // Extra requests are never essential, or nothing would bound them.
        let ready_sources: Vec<_> = ready_sources
            .into_iter()
            .filter(|it| it.herd.is_none())
            .map(|ready_source| ReadySource { essential: false, ..ready_source })
            .collect();
        ready_sources.iter().cycle().take(count).take_while(|ready_source| self.order_extra(ready_source)).count()
    }

    pub(super) fn source(&self, id: SourceId) -> Option<(Link<dyn SourceNode>, Spatial)> {
        self.population.borrow().get_source(id).map(|source| (source.data.link, source.data.spatial))
    }

    pub fn choices_of(&self, id: SourceId) -> Vec<Choice> {
        self.source(id).map(|(link, _)| link.choices()).unwrap_or_default()
    }

    /// `choices` replace the source's own entries, unless there are none.
    pub fn ready_source(&self, id: SourceId, choices: Vec<Choice>) -> Result<ReadySource, Blocker> {
        let (link, spatial) = self.source(id).ok_or(Blocker::NotInTree)?;
        let ((node, place), source) =
            link.node().zip(spatial.place()).zip(link.read(|it| it.options())).ok_or(Blocker::NotInTree)?;
        let choices = if choices.is_empty() { link.choices() } else { choices };
        if choices.is_empty() {
            return Err(Blocker::NoEntries);
        }
        let (is_driven, essential) = {
            let population = self.population.borrow();
            (population.is_source_driven(id), population.get_source(id).is_some_and(|source| source.rules.essential))
        };
        if !is_driven && !source.may_run_on(&node) {
            return Err(Blocker::NotAuthority);
        }
        let herd = source.herd.map(|herd| herd.ok_or(Blocker::NoCrowd)).transpose()?;
        match herd.as_ref().map(|herd| herd.room()) {
            Some(None) => return Err(Blocker::NoCrowd),
            Some(Some(0)) => return Err(Blocker::CrowdFull),
            _ => {}
        }
        let spawn_parent =
            self.parent_for(spatial.dimension().kind(), source.spawn_parent, Some(&node)).ok_or(Blocker::NoParent)?;
        let weight = checked_weight(source.weight, || messages::describe(&node));
        Ok(ReadySource {
            id,
            choices,
            is_seeded: source.is_seeded,
            herd,
            spawn_parent,
            place,
            weight,
            essential,
            group: source.group,
            is_direct_child: source.is_direct_child,
        })
    }

    /// Queues one request for an observer. As for a source, a spell without room counts as one refusal.
    /// A refusal is signalled, which runs user code.
    pub fn order_if_room(
        &self,
        ready_source: &ReadySource,
        choice: &Choice,
        random: Random,
        options: OrderOptions,
    ) -> bool {
        if self.room_for_members(ready_source) == 0 {
            return false;
        }
        let room =
            self.population.borrow_mut().claim_room(ready_source.id, ready_source.essential || options.essential);
        let ordered = room.and_then(|_| {
            {
                let recall = options.recall.clone();
                self.order(ready_source, choice, random, Some(options), recall)
            }
            .map_err(Some)
        });
        ordered
            .inspect_err(|refusal| {
                refusal.iter().for_each(|refusal| self.signal_refusal(Some(&choice.scene), *refusal))
            })
            .is_ok()
    }

    /// The generator for one request, from the source's own sequence.
    pub fn next_random(&self, source: SourceId) -> Random {
        Random::seed_from_u64(
            self.population.borrow_mut().source_data_mut(source).map_or(0, |data| data.random.next_u64()),
        )
    }

    pub fn cancel_observed_by(&self, observer: Option<InstanceId>) {
        self.population
            .borrow_mut()
            .cancel_where(|request| request.data.observer.as_ref().is_some_and(|it| it.node() == observer));
        self.announce_cancellations();
    }

    /// Past `max_alive`, so exact counts and limits have no say.
    fn order_extra(&self, ready_source: &ReadySource) -> bool {
        let (mut random, choices) = (self.next_random(ready_source.id), &ready_source.choices);
        let choice = &choices[Choice::pick(choices, &mut random)];
        self.order(ready_source, choice, random, None, None)
            .inspect_err(|refusal| self.signal_refusal(Some(&choice.scene), *refusal))
            .is_ok()
    }

    fn next_draw(&self, source: &ReadySource) -> Option<Draw> {
        self.population
            .borrow_mut()
            .next_draw(source.id, source.choices.iter().map(|choice| (choice.index, choice.rules)))
    }

    /// A member that returns to its place is added at once.
    pub(super) fn order(
        &self,
        ready_source: &ReadySource,
        choice: &Choice,
        random: Random,
        options: Option<OrderOptions>,
        recall: Option<Recall>,
    ) -> Result<(), Refusal> {
        let mut population = self.population.borrow_mut();
        population.get_source(ready_source.id).ok_or(Refusal::NoParent)?;
        let (pose, is_its_own) = (recall.as_ref().and_then(|it| it.pose), options.is_none() && recall.is_none());
        let at = |pose: Pose| Destination::At(Place { position: pose.position(), ..ready_source.place });
        let order = Order {
            destination: pose.map_or(Destination::Around(ready_source.place), at),
            weight: self.rank_weight(ready_source.spawn_parent.kind, ready_source.weight),
            essential: ready_source.essential || options.as_ref().is_some_and(|options| options.essential),
            ring: if is_its_own { DespawnRing::OfSource } else { DespawnRing::Never },
            source: Some(ready_source.id),
            entry: is_its_own.then_some(choice.index),
            group: if ready_source.herd.is_some() { Default::default() } else { ready_source.group.id },
            is_member: ready_source.herd.is_some(),
        };
        let data = RequestData {
            scene: self.pool.scene(&choice.scene),
            spawn_parent: ready_source.spawn_parent.clone(),
            pose,
            origin: Origin::Source { entry: choice.entry.clone(), random, attempts: 0, deck: None },
            observer: options.as_ref().map(|options| options.observer.clone()),
            group: ready_source.group.clone(),
            is_staged: false,
            is_direct_child: ready_source.is_direct_child,
            kept: if pose.is_some() { Kept::Nothing } else { Kept::Scale },
            recall: recall.clone(),
            name: None,
            herd: ready_source.herd.clone(),
            telegraph: options.as_ref().and_then(|options| options.telegraph.clone()),
        };
        let request = population.request(order, data).map_err(|(refusal, _)| refusal)?;
        drop(population);
        options
            .iter()
            .map(|it| &it.observer)
            .chain(recall.iter().map(|it| &it.follower))
            .for_each(|it| it.accepted(request));
        (pose.is_some() && order.is_member).then(|| self.add_member(request));
        Ok(())
    }

    fn fill(&self, shortfall: Shortfall) {
        let mut ready_source = match self.ready_source(shortfall.source, Vec::new()) {
            Ok(ready_source) => ready_source,
            Err(blocker) => return self.population.borrow_mut().set_back(shortfall.source, blocker),
        };
        let mut population = self.population.borrow_mut();
        // It may have been moved in this very frame, which its notification has not yet told.
        if !population.confirm_position(shortfall.source, ready_source.place) {
            return;
        }
        population
            .source_data_mut(shortfall.source)
            .into_iter()
            .for_each(|data| data.renumber(&mut ready_source.choices));
        drop(population);
        if self.next_draw(&ready_source).is_none() {
            return;
        }
        let granted = self.population.borrow_mut().grant(shortfall);
        let order_next = |_| {
            let (draw, mut random) = (self.next_draw(&ready_source)?, self.next_random(shortfall.source));
            self.order(&ready_source, &ready_source.choices[draw.index(&mut random)], random, None, None).ok()
        };
        match granted {
            Ok(count) => drop((0..count.min(self.room_for_members(&ready_source))).try_for_each(order_next)),
            Err(Some(refusal)) => self.signal_refusal(Some(&ready_source.choices[0].scene), refusal),
            Err(None) => {}
        }
    }

    fn is_source_active(&self, id: SourceId) -> bool {
        let population = self.population.borrow();
        population.is_source_in_range(id)
            && !population.is_source_driven(id)
            && population.get_source(id).is_some_and(|source| source.rules.enabled && source.rules.can_process)
    }
}
