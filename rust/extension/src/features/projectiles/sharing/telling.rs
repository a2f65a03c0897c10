//! What the authority tells one peer of a node's projectiles.

use std::rc::Rc;

use godot::classes::Engine;
use godot::obj::Singleton;
use rustc_hash::FxHashSet;
use spawn_budget_core::projectiles::ProjectileId;
use spawn_budget_core::wire::shots::{KINDS, Name, SentMotion, ShotNotice};
use spawn_budget_core::wire::{Interest, Number, Sender, Subject};

use super::replicas::Replicas;
use super::{Entry, as_sent, name_of};
use crate::features::projectiles::node::{Kind, Setup};
use crate::features::projectiles::set::{Projectile, ProjectileSet};
use crate::sharing::{Mirror, PeerView, Role, Shared};
use crate::spawner::Spawner;

/// Those that a peer lacks, and those that home in, are looked for once in so many turns.
const TURNS_PER_SEARCH: u32 = 4;
const BYTES_PER_PROJECTILE: usize = 32;

struct View {
    set: Rc<ProjectileSet>,
    known: FxHashSet<ProjectileId>,
    /// Those among them that the peer has wrong.
    stale: FxHashSet<ProjectileId>,
    /// By their places on the peer.
    kinds: Vec<Rc<Kind>>,
    next_kind: usize,
    time_scale: Option<f64>,
    turns: u32,
}

impl Shared for ProjectileSet {
    fn subject(&self) -> Subject {
        Subject::Projectiles
    }

    fn set_role(self: Rc<Self>, _spawner: &Spawner, role: Role) {
        self.sharing.role.set(role);
        self.sharing.time_scale.set(None);
        self.sharing.journal.take();
        self.sharing.gathered.take();
    }

    fn gather(&self, _spawner: &Spawner) {
        let mut journal = self.sharing.journal.take();
        if self.has_changes.take() {
            for Projectile { id, flight, kind, details } in self.store.borrow_mut().iter() {
                // One that has yet to fly is sent as it is then.
                if id < self.first_new.get() && std::mem::take(&mut details.is_changed) {
                    let name = name_of(id, kind, details.seed);
                    journal.push(Entry::About(
                        name,
                        flight.position(),
                        ShotNotice::Changed(name, as_sent(flight, kind, details)),
                    ));
                }
            }
        }
        self.sharing.gathered.replace(journal);
        let pace = |setup: Setup| {
            if setup.can_process { setup.time_scale * Engine::singleton().get_time_scale() } else { 0.0 }
        };
        self.sharing.gathered_time_scale.set(self.setup().map(pace));
    }

    fn new_view(self: Rc<Self>) -> Box<dyn PeerView> {
        Box::new(View {
            set: self,
            known: FxHashSet::default(),
            stale: FxHashSet::default(),
            kinds: Vec::new(),
            next_kind: 0,
            time_scale: None,
            turns: 0,
        })
    }

    fn new_mirror(self: Rc<Self>, _spawner: &Spawner) -> Box<dyn Mirror> {
        self.remove_where(|_, _, kind| kind.traits.is_a_replica && kind.traits.play_tag.is_none());
        Box::new(Replicas::new(self))
    }
}

impl PeerView for View {
    fn write(&mut self, _spawner: &Spawner, interest: &Interest, sender: &mut Sender, is_its_turn: bool) {
        let set = self.set.clone();
        if let Some(time_scale) = set.sharing.gathered_time_scale.get().filter(|now| self.time_scale != Some(*now)) {
            sender.push(&ShotNotice::TimeScale(Number::of(time_scale as f32)));
            if self.time_scale.replace(time_scale).is_none() {
                for name in set.sharing.recent_ends.borrow().iter() {
                    sender.push(&ShotNotice::Ended(*name));
                }
            }
        }
        for entry in set.sharing.gathered.borrow().iter() {
            self.tell(entry, interest, sender);
        }
        self.turns += u32::from(is_its_turn);
        if is_its_turn && self.turns % TURNS_PER_SEARCH == 1 {
            self.search(interest, sender);
        }
    }
}

impl View {
    fn tell(&mut self, entry: &Entry, interest: &Interest, sender: &mut Sender) {
        match entry {
            Entry::Fired { id, kind, flight, way: [from, way] } => {
                if sender.room() > 0 && interest.holds_any_of(*from, *way) && self.known.insert(*id) {
                    let kind = self.place_of(kind, sender);
                    sender.push(&ShotNotice::Fired(id.0, kind, flight.clone()));
                }
            }
            Entry::About(name, position, notice) => {
                let (id, is_known) = match *name {
                    Name::Id(id) => (Some(ProjectileId(id)), self.known.contains(&ProjectileId(id))),
                    Name::Seed(_) => (None, interest.holds(*position)),
                };
                // An end is owed whatever the budget. A change that finds no room is sent by a later search.
                if is_known && (sender.room() > 0 || matches!(notice, ShotNotice::Ended(_))) {
                    sender.push(notice);
                } else if let (true, Some(id), ShotNotice::Changed(..)) = (is_known, id, notice) {
                    self.stale.insert(id);
                }
            }
            Entry::ForAll(notice) => _ = sender.push(notice),
        }
    }

    /// Sends the nearest of those that it lacks or has wrong, as far as there is room.
    fn search(&mut self, interest: &Interest, sender: &mut Sender) {
        let set = self.set.clone();
        let mut store = set.store.borrow_mut();
        self.known.retain(|id| store.has(*id));
        self.stale.retain(|id| store.has(*id));
        let mut wanted = Vec::new();
        for Projectile { id, flight, kind, details } in store.iter().take_while(|it| it.id < set.first_new.get()) {
            let homes = details.extra.as_ref().is_some_and(|extra| extra.homing.target.is_some());
            let is_lacking = kind.traits.play_tag.is_none() && (!self.known.contains(&id) || self.stale.contains(&id));
            if (is_lacking || homes) && interest.holds(flight.position()) {
                wanted.push((!is_lacking, interest.distance_squared_to(flight.position()).to_bits(), id));
            }
        }
        let most = (sender.room() / BYTES_PER_PROJECTILE).min(wanted.len());
        if most < wanted.len() {
            wanted.select_nth_unstable(most);
            // The rest need not wait for the next search.
            self.turns = 0;
        }
        wanted[..most].sort_unstable_by_key(|(.., id)| *id);
        for (.., id) in &wanted[..most] {
            let Some(Projectile { flight, kind, details, .. }) = store.get(*id) else { continue };
            let (name, sent) = (name_of(*id, kind, details.seed), as_sent(flight, kind, details));
            self.stale.remove(id);
            if kind.traits.play_tag.is_none() && self.known.insert(*id) {
                let kind = self.place_of(kind, sender);
                sender.push(&ShotNotice::Fired(id.0, kind, sent));
            } else {
                sender.push(&ShotNotice::Changed(name, sent));
            }
        }
    }

    /// It is sent first, if the peer lacks it.
    fn place_of(&mut self, kind: &Rc<Kind>, sender: &mut Sender) -> u8 {
        if let Some(place) = self.kinds.iter().position(|known| known.motion == kind.motion) {
            return place as u8;
        }
        let place = self.next_kind;
        self.next_kind = (place + 1) % KINDS;
        if place == self.kinds.len() {
            self.kinds.push(kind.clone());
        }
        self.kinds[place] = kind.clone();
        sender.push(&ShotNotice::Kind(place as u8, SentMotion::of(&kind.motion)));
        place as u8
    }
}
