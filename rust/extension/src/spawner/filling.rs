//! Turning what sources lack into requests.

use std::rc::Rc;

use godot::classes::multiplayer_peer::ConnectionStatus;
use godot::prelude::*;
use rand::{Rng, SeedableRng};
use spawn_budget_core::spawner::{Ask, Blocker, DespawnRing, Destination, Order, Refusal, SourceId, pick_weighted};
use spawn_budget_core::{Place, Random};

use super::submitting::checked_weight;
use super::{Choice, Errand, Home, Origin, SpawnSource, Sponsor};
use crate::engine::{Valid, messages};
use crate::runtime::{Runtime, in_tree};
use crate::viewers::place_of;

/// A source that is ready to take orders.
pub struct Supply {
    id: SourceId,
    choices: Vec<Choice>,
    home: Rc<Home>,
    place: Place,
    weight: f32,
    essential: bool,
}

/// For someone who orders from a source in its place.
pub struct Terms {
    pub sponsor: Rc<dyn Sponsor>,
    pub essential: bool,
    /// Without one, the source's own sequence is used.
    pub seed: Option<u64>,
}

impl Runtime {
    pub fn fill_sources(&self) {
        let mut asks = self.spawning.asks.take();
        self.ledger.borrow_mut().survey(&mut asks);
        self.tell_the_cancelled();
        asks.iter().for_each(|ask| self.charged(|| self.fill(*ask)));
        self.spawning.asks.replace(asks);
    }

    pub fn request_stress(&self, count: usize) -> usize {
        let in_range: Vec<_> = self
            .sources_nearest_first()
            .into_iter()
            .map(|(id, _)| id)
            .filter(|id| self.is_source_active(*id))
            .collect();
        let supplies: Vec<_> = in_range.into_iter().filter_map(|id| self.supply(id, Vec::new()).ok()).collect();
        // Extra requests are never essential, or nothing would bound them.
        let supplies: Vec<_> = supplies.into_iter().map(|supply| Supply { essential: false, ..supply }).collect();
        supplies.iter().cycle().take(count).take_while(|supply| self.order_or_signal(supply, None)).count()
    }

    pub fn source_node(&self, id: SourceId) -> Option<Gd<SpawnSource>> {
        self.ledger.borrow().get_source(id)?.data.node.valid()
    }

    /// `choices` replace the source's own entries, unless there are none.
    pub fn supply(&self, id: SourceId, choices: Vec<Choice>) -> Result<Supply, Blocker> {
        let node = self.source_node(id).as_ref().and_then(in_tree).ok_or(Blocker::NotInTree)?;
        let source = node.bind();
        let choices = if choices.is_empty() { source.choices() } else { choices };
        if choices.is_empty() {
            return Err(Blocker::NoEntries);
        }
        let (is_driven, essential) = {
            let ledger = self.ledger.borrow();
            (ledger.is_source_driven(id), ledger.get_source(id).is_some_and(|source| source.rules.essential))
        };
        if source.authority_only && !is_driven && !is_authority(node.upcast_ref()) {
            return Err(Blocker::NotAuthority);
        }
        let home = self.home_for(source.spawn_parent, Some(&node.clone().upcast())).ok_or(Blocker::NoParent)?;
        let weight = checked_weight(source.weight, || messages::describe(node.upcast_ref()));
        Ok(Supply { id, choices, home, place: place_of(&node.clone().upcast()), weight, essential })
    }

    /// Queues one request for a sponsor. As for a source, a spell without room counts as one refusal.
    pub fn order_if_room(&self, supply: &Supply, terms: Terms) -> bool {
        let room = self.ledger.borrow_mut().claim_room(supply.id, supply.essential || terms.essential);
        if let Err(Some(refusal)) = room {
            self.signal_refusal(Some(&supply.choices[0].scene), refusal);
        }
        room.is_ok() && self.order_or_signal(supply, Some(terms))
    }

    pub fn cancel_sponsored(&self, sponsor: Option<InstanceId>) {
        self.ledger
            .borrow_mut()
            .cancel_where(|request| request.data.sponsor.as_ref().is_some_and(|it| it.node() == sponsor));
        self.tell_the_cancelled();
    }

    /// Queues one request. A refusal is counted and signalled, which runs user code.
    fn order_or_signal(&self, supply: &Supply, terms: Option<Terms>) -> bool {
        self.order(supply, terms).inspect_err(|(refusal, scene)| self.signal_refusal(scene.as_ref(), *refusal)).is_ok()
    }

    fn order(&self, supply: &Supply, terms: Option<Terms>) -> Result<(), (Refusal, Option<Gd<PackedScene>>)> {
        let mut ledger = self.ledger.borrow_mut();
        let own = &mut ledger.source_data_mut(supply.id).ok_or((Refusal::NoParent, None))?.random;
        let mut random =
            Random::seed_from_u64(terms.as_ref().and_then(|terms| terms.seed).unwrap_or_else(|| own.next_u64()));
        let index = pick_weighted(supply.choices.iter().map(|choice| choice.weight), &mut random);
        let choice = &supply.choices[index.unwrap_or(0)];
        let order = Order {
            destination: Destination::Around(supply.place),
            weight: supply.weight,
            essential: supply.essential || terms.as_ref().is_some_and(|terms| terms.essential),
            ring: if terms.is_some() { DespawnRing::Never } else { DespawnRing::OfSource },
            source: Some(supply.id),
        };
        let errand = Errand {
            scene: self.pool.scene(&choice.scene),
            home: supply.home.clone(),
            transform: Transform3D::IDENTITY,
            origin: Origin::Source { entry: choice.entry.clone(), random, attempts: 0 },
            sponsor: terms.as_ref().map(|terms| terms.sponsor.clone()),
        };
        ledger.request(order, errand).map_err(|(refusal, _)| (refusal, Some(choice.scene.clone())))?;
        terms.inspect(|terms| terms.sponsor.accepted());
        Ok(())
    }

    fn fill(&self, ask: Ask) {
        let supply = match self.supply(ask.source, Vec::new()) {
            Ok(supply) => supply,
            Err(blocker) => return self.ledger.borrow_mut().set_back(ask.source, blocker),
        };
        let mut ledger = self.ledger.borrow_mut();
        // It may have been moved in this very frame, which its notification has not yet told.
        if !ledger.confirm_position(ask.source, supply.place) {
            return;
        }
        let granted = ledger.grant(ask);
        drop(ledger);
        match granted {
            Ok(count) => drop((0..count).try_for_each(|_| self.order(&supply, None))),
            Err(Some(refusal)) => self.signal_refusal(Some(&supply.choices[0].scene), refusal),
            Err(None) => {}
        }
    }

    fn is_source_active(&self, id: SourceId) -> bool {
        let ledger = self.ledger.borrow();
        ledger.is_source_in_range(id)
            && !ledger.is_source_driven(id)
            && ledger.get_source(id).is_some_and(|source| source.rules.enabled && source.rules.can_process)
    }
}

/// Unlike `is_multiplayer_authority()`, this is quiet without a peer or with one that has been closed.
pub fn is_authority(node: &Node) -> bool {
    let Some(peer) = node.get_multiplayer().and_then(|multiplayer| multiplayer.get_multiplayer_peer()) else {
        return true;
    };
    peer.get_connection_status() != ConnectionStatus::DISCONNECTED
        && peer.get_unique_id() == node.get_multiplayer_authority()
}
