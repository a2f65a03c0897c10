//! Turning what sources lack into requests.

use spawn_budget_core::Random;
use spawn_budget_core::sources::{Blocker, Draw, Shortfall, SourceId, share_among};

use super::{Choice, ReadySource, Sources};
use crate::scheduler::Payer;
use crate::spawning::Wish;

impl Sources {
    pub fn fill(&self) {
        let mut shortfalls = self.shortfalls.take();
        self.population.borrow_mut().survey(&mut shortfalls);
        self.requests.announce_cancellations();
        for &shortfall in &shortfalls {
            self.lives.scheduler.charged(Payer::default(), || self.fill_one(shortfall));
        }
        self.shortfalls.replace(shortfalls);
    }

    /// How many instances the sources lacked at this frame's filling.
    pub fn lacking(&self) -> usize {
        self.shortfalls.borrow().iter().map(|shortfall| shortfall.count).sum()
    }

    /// Spreads extra requests over the sources in range, past `max_alive`. Returns how many were accepted.
    pub fn request_stress(&self, count: usize) -> usize {
        let active: Vec<_> = self.nearest_first().into_iter().filter(|(id, _)| self.fills_itself(*id)).collect();
        let mut sources = Vec::new();
        for (id, _) in active {
            if let Ok(source) = self.ready(id, Vec::new())
                && source.choices.iter().all(|choice| source.crowd_for(choice).is_none())
            {
                // Extra requests are never essential, or nothing would bound them.
                sources.push(ReadySource { essential: false, ..source });
            }
        }
        let mut accepted = 0;
        for source in sources.iter().cycle().take(count) {
            let mut random = self.next_random(source.id);
            let choice = &source.choices[Choice::pick(&source.choices, &mut random)];
            if let Err(refusal) = self.order(source, choice, random, Default::default()) {
                self.requests.signal_refusal(Some(&choice.scene), refusal);
                break;
            }
            accepted += 1;
        }
        accepted
    }

    /// What has to be prewarmed for the source to fill without making an instance.
    pub fn prewarm_wishes(&self, id: SourceId) -> Vec<Wish> {
        let Some((link, spatial)) = self.find(id) else { return Vec::new() };
        let Some(options) = link.read(|it| it.options()) else { return Vec::new() };
        let parent = self.parents.find(spatial.dimension().kind(), options.spawn_parent, link.node().as_ref());
        if parent.is_none() {
            return Vec::new();
        }
        let choices = link.choices();
        let entries: Vec<_> = choices.iter().map(|choice| choice.rules).collect();
        let Some(max_alive) = self.population.borrow().get_source(id).map(|it| it.rules.max_alive) else {
            return Vec::new();
        };
        let mut wishes = Vec::new();
        for (choice, count) in choices.iter().zip(share_among(&entries, max_alive)) {
            if options.crowd_for(choice).is_set() {
                continue;
            }
            let scene = self.lives.pool.scene(&choice.scene);
            if options.is_direct_child {
                self.lives.pool.note_used_up(&scene);
            }
            wishes.push(Wish { scene, parent: parent.clone(), count, is_from_a_source: true });
        }
        wishes
    }

    fn fill_one(&self, shortfall: Shortfall) {
        let id = shortfall.source;
        let mut source = match self.ready(id, Vec::new()) {
            Ok(source) => source,
            Err(blocker) => return self.population.borrow_mut().set_back(id, blocker),
        };
        // It may have been moved in this very frame, which its notification has not yet told.
        if !self.population.borrow_mut().confirm_position(id, source.place) {
            return;
        }
        self.renumber(id, &mut source.choices);
        if self.next_draw(&source).is_none() {
            return;
        }
        let granted = self.population.borrow_mut().grant(shortfall);
        let count = match granted {
            Ok(count) => count,
            Err(Some(refusal)) => return self.requests.signal_refusal(Some(&source.choices[0].scene), refusal),
            Err(None) => return,
        };
        for _ in 0..count {
            let Some(draw) = self.next_draw(&source) else { break };
            let sequence = self.states.borrow().get(id).map(|state| state.random.clone());
            let mut random = self.next_random(id);
            let choice = &source.choices[draw.index(&mut random)];
            if !self.order_for_a_slot(&source, choice, random) {
                // The draw is undone, so that the sequence does not depend on how full the game was.
                if let Some((state, sequence)) = self.states.borrow_mut().get_mut(id).zip(sequence) {
                    state.random = sequence;
                }
                break;
            }
        }
    }

    /// `grant` does not know which entry will be drawn, so a source with members and instances is held back here.
    fn order_for_a_slot(&self, source: &ReadySource, choice: &Choice, random: Random) -> bool {
        if !self.has_room_for_a_member(source, choice) {
            if self.pending_of(source.id) == 0 {
                self.population.borrow_mut().set_back(source.id, Blocker::CrowdFull);
            }
            return false;
        }
        let ordered = self.order(source, choice, random, Default::default());
        if let Err(refusal) = ordered {
            self.population.borrow_mut().set_back(source.id, Blocker::NoRoom(refusal));
        }
        ordered.is_ok()
    }

    fn next_draw(&self, source: &ReadySource) -> Option<Draw> {
        let entries = source.choices.iter().map(|choice| (choice.index, choice.rules));
        self.population.borrow_mut().next_draw(source.id, entries)
    }

    fn fills_itself(&self, id: SourceId) -> bool {
        let population = self.population.borrow();
        population.is_source_in_range(id)
            && !population.is_source_driven(id)
            && population.get_source(id).is_some_and(|source| source.rules.enabled && source.rules.can_process)
    }
}
