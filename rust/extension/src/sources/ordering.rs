//! Making one request of a source, for the source itself, for a director or for a memory.

use std::rc::Rc;

use rand::{Rng, SeedableRng};
use spawn_budget_core::lives::DespawnRing;
use spawn_budget_core::requests::{Destination, Order, Refusal};
use spawn_budget_core::sources::{Blocker, SourceId};
use spawn_budget_core::{GroupId, Place, Random};

use super::source::SourceOptions;
use super::{Choice, Sources};
use crate::engine::messages;
use crate::lives::{
    Kept, LifeObserver, MemberHost, Placing, RequestData, Returning, SpawnOptions, SpawnParent, Telegraph,
};
use crate::space::Pose;
use crate::spawning::checked_weight;

/// A source has no more requests for members than this at once, so that asking for a horde makes no long frame.
const MOST_WAITING_MEMBERS: usize = 256;

/// A source that is ready to take orders.
pub struct ReadySource {
    pub id: SourceId,
    pub choices: Vec<Choice>,
    pub(super) options: SourceOptions,
    pub(super) parent: Rc<SpawnParent>,
    pub(super) place: Place,
    pub(super) weight: f32,
    pub(super) essential: bool,
}

impl ReadySource {
    /// `None` for an entry that makes instances.
    pub fn crowd_for<'a>(&'a self, choice: &'a Choice) -> Option<&'a Rc<dyn MemberHost>> {
        self.options.crowd_for(choice).host()
    }

    pub fn is_seeded(&self) -> bool {
        self.options.is_seeded
    }
}

/// For someone who orders from a source in its place. The default is the source's own order.
#[derive(Default)]
pub struct OrderOptions {
    pub observer: Option<Rc<dyn LifeObserver>>,
    pub essential: bool,
    pub telegraph: Option<Telegraph>,
    pub returning: Option<Returning>,
}

impl Sources {
    pub fn choices_of(&self, id: SourceId) -> Vec<Choice> {
        self.find(id).map(|(link, _)| link.choices()).unwrap_or_default()
    }

    /// `choices` replace the source's own entries, unless there are none.
    pub fn ready(&self, id: SourceId, choices: Vec<Choice>) -> Result<ReadySource, Blocker> {
        let (link, spatial) = self.find(id).ok_or(Blocker::NotInTree)?;
        let (node, place) = link.node().zip(spatial.place()).ok_or(Blocker::NotInTree)?;
        let options = link.read(|it| it.options()).ok_or(Blocker::NotInTree)?;
        let choices = if choices.is_empty() { link.choices() } else { choices };
        if choices.is_empty() {
            return Err(Blocker::NoEntries);
        }
        let is_driven = self.population.borrow().is_source_driven(id);
        let essential = options.is_essential;
        if !is_driven && !options.may_run_on(&node) {
            return Err(Blocker::NotAuthority);
        }
        let mut most_room = 0;
        for choice in &choices {
            most_room = options.crowd_for(choice).room().ok_or(Blocker::NoCrowd)?.max(most_room);
        }
        if most_room == 0 {
            return Err(Blocker::CrowdFull);
        }
        let kind = spatial.dimension().kind();
        let parent = self.parents.find(kind, options.spawn_parent, Some(&node)).ok_or(Blocker::NoParent)?;
        let weight = checked_weight(options.weight, || messages::describe(&node));
        Ok(ReadySource { id, choices, options, parent, place, weight, essential })
    }

    /// Queues one request for an observer. As for a source, a spell without room counts as one refusal.
    /// A refusal is signalled, which runs user code.
    pub fn order_if_room(&self, source: &ReadySource, choice: &Choice, random: Random, options: OrderOptions) -> bool {
        if !self.has_room_for_a_member(source, choice) {
            return false;
        }
        let essential = source.essential || options.essential || source.crowd_for(choice).is_some();
        let room = self.population.borrow_mut().claim_room(source.id, essential);
        let ordered = room.and_then(|_| self.order(source, choice, random, options).map_err(Some));
        if let Err(Some(refusal)) = ordered {
            self.requests.signal_refusal(Some(&choice.scene), refusal);
        }
        ordered.is_ok()
    }

    /// The generator for one request, from the source's own sequence.
    pub fn next_random(&self, id: SourceId) -> Random {
        Random::seed_from_u64(self.states.borrow_mut().get_mut(id).map_or(0, |state| state.random.next_u64()))
    }

    pub(super) fn order(
        &self,
        source: &ReadySource,
        choice: &Choice,
        random: Random,
        OrderOptions { observer, essential, telegraph, returning }: OrderOptions,
    ) -> Result<(), Refusal> {
        if self.find(source.id).is_none() {
            return Err(Refusal::NoParent);
        }
        let pose = returning.as_ref().and_then(|returning| returning.pose);
        let position = returning.as_ref().and_then(|returning| returning.position);
        let fills_a_slot = observer.is_none() && returning.is_none();
        let crowd = source.crowd_for(choice).cloned();
        let is_member = crowd.is_some();
        let order = Order {
            destination: match pose {
                Some(pose) => Destination::At(Place { position: position.unwrap_or(pose.position()), ..source.place }),
                None => Destination::Around(source.place),
            },
            weight: self.spawning.rank_weight(source.parent.kind, source.weight),
            essential: source.essential || essential || is_member,
            ring: if fills_a_slot { DespawnRing::OfSource } else { DespawnRing::Never },
            source: Some(source.id),
            entry: fills_a_slot.then_some(choice.index),
            group: if is_member { GroupId::default() } else { source.options.group.id },
            is_member,
        };
        let options = SpawnOptions {
            kept: if pose.is_some() { Kept::Nothing } else { Kept::Scale },
            is_direct_child: source.options.is_direct_child,
            group: source.options.group.clone(),
            crowd,
            observer,
            returning,
            ..SpawnOptions::plain(Some(choice.scene.clone()), Pose::Nowhere)
        };
        let data = RequestData {
            options: Rc::new(options),
            scene: self.lives.pool.scene(&choice.scene),
            parent: source.parent.clone(),
            pose,
            placing: Some(Placing {
                entry: choice.entry.clone(),
                summoner: choice.summoner,
                random,
                attempts: 0,
                anchor: None,
            }),
            telegraph,
        };
        let request = self.requests.add(order, data)?;
        // A member that returns to its place has nothing to wait for.
        if is_member && pose.is_some() {
            self.spawning.spawn_waiting(request);
        }
        Ok(())
    }

    /// True for an entry that makes instances.
    pub(super) fn has_room_for_a_member(&self, source: &ReadySource, choice: &Choice) -> bool {
        let Some(crowd) = source.crowd_for(choice) else { return true };
        self.pending_of(source.id) < crowd.room().unwrap_or(0).min(MOST_WAITING_MEMBERS)
    }

    pub(super) fn pending_of(&self, id: SourceId) -> usize {
        self.population.borrow().get_source(id).map_or(0, |it| it.pending())
    }

    pub(super) fn renumber(&self, id: SourceId, choices: &mut [Choice]) {
        if let Some(state) = self.states.borrow_mut().get_mut(id) {
            state.renumber(choices);
        }
    }
}
