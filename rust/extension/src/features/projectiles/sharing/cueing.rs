//! An emitter on the authority: its starts and stops, and how it stood and aimed at each volley.

use std::collections::VecDeque;
use std::rc::Rc;

use glam::Vec3;
use godot::classes::Engine;
use godot::obj::Singleton;
use spawn_budget_core::patterns::{Muzzle, Sighting};
use spawn_budget_core::wire::shots::{Cue, EmitterNotice, Place, SentMuzzle, microseconds};
use spawn_budget_core::wire::{Interest, Sender, Subject};

use super::playback::Cued;
use crate::features::projectiles::patterns::Emitter;
use crate::sharing::{Mirror, PeerView, Role, Shared};
use crate::spawner::Spawner;

/// A peer that joins is told of so many seconds, whose projectiles may still fly.
pub(super) const SECONDS_REPLAYED: f64 = 6.0;
const MOST_CUES: usize = 128;

type Stance = (SentMuzzle, Option<[Place; 2]>);

/// The last play, for as long as a new peer needs it.
#[derive(Default)]
pub struct Cueing {
    /// Its `Start`, and what has been said since. Each is numbered, so that a peer is one number.
    start: Option<(u64, EmitterNotice)>,
    notices: VecDeque<(u64, EmitterNotice)>,
    count: u64,
    /// It goes on after the pattern has ended.
    clock: f64,
    ended_at: Option<f64>,
    is_paused: bool,
    last_stance: Option<Stance>,
    /// The stance that peers go on with by themselves.
    steady_stance: Option<Stance>,
}

struct View {
    emitter: Rc<Emitter>,
    sent: u64,
    is_greeted: bool,
}

impl Cueing {
    pub fn note_start(&mut self, seed: u64, tag: u32, pattern: String) {
        let count = self.count + 1;
        // Those of the play before stay, for a peer that has yet to be sent them.
        let notices = std::mem::take(&mut self.notices);
        let start = EmitterNotice::Start { seed, tag, pattern, clock: 0 };
        *self = Self { start: Some((count, start.clone())), notices, count: self.count, ..Self::default() };
        self.add(start);
    }

    pub fn note_stop(&mut self) {
        if self.start.is_some() && self.ended_at.is_none() {
            self.ended_at = Some(self.clock);
            self.add(EmitterNotice::Stop(microseconds(self.clock)));
        }
    }

    pub fn note_pause(&mut self) {
        if self.start.is_some() && !std::mem::replace(&mut self.is_paused, true) {
            self.steady_stance = None;
            self.add(EmitterNotice::Pause(microseconds(self.clock)));
        }
    }

    /// For each tick of a play, which ends at `until`. `at` is its first volley, or its end if it has none.
    pub fn note_tick(&mut self, [at, until]: [f64; 2], has_a_volley: bool, muzzle: &Muzzle, target: Option<Sighting>) {
        self.clock = until;
        let stance = (SentMuzzle::of(muzzle), target.map(|it| [it.position, it.velocity].map(Place::of)));
        let is_at_rest = muzzle.velocity == Vec3::ZERO && target.is_none_or(|it| it.velocity == Vec3::ZERO);
        let is_steady = is_at_rest && self.last_stance.replace(stance).is_none_or(|last| last == stance);
        let is_news = if self.steady_stance.is_some() { self.steady_stance != Some(stance) } else { has_a_volley };
        if std::mem::take(&mut self.is_paused) || is_news {
            self.steady_stance = is_steady.then_some(stance);
            let (at, until) = (microseconds(at), microseconds(until));
            self.add(EmitterNotice::Cue(Cue { at, until, muzzle: stance.0, target: stance.1, is_steady }));
        }
        self.last_stance = Some(stance);
    }

    fn add(&mut self, notice: EmitterNotice) {
        self.count += 1;
        self.notices.push_back((self.count, notice));
        if self.notices.len() > MOST_CUES {
            self.notices.pop_front();
        }
    }
}

impl Shared for Emitter {
    fn subject(&self) -> Subject {
        Subject::Emitter
    }

    fn set_role(self: Rc<Self>, _spawner: &Spawner, role: Role) {
        // One that is playing begins again, so that peers can follow from its start.
        let was_playing = self.is_playing() && self.role.get() != Role::Peer;
        let was_a_peer = self.role.replace(role) == Role::Peer;
        self.cueing.take();
        self.playback.take();
        if role != Role::Alone || was_a_peer {
            self.stop();
        }
        if (was_playing && role == Role::Authority) || (was_a_peer && self.autoplays.get()) {
            self.play_soon();
        }
    }

    fn gather(&self, _spawner: &Spawner) {
        let mut cueing = self.cueing.borrow_mut();
        if cueing.ended_at.is_some() {
            cueing.clock += 1.0 / f64::from(Engine::singleton().get_physics_ticks_per_second().max(1));
        }
    }

    fn new_view(self: Rc<Self>) -> Box<dyn PeerView> {
        Box::new(View { emitter: self, sent: 0, is_greeted: false })
    }

    fn new_mirror(self: Rc<Self>, _spawner: &Spawner) -> Box<dyn Mirror> {
        self.stop();
        self.playback.take();
        Box::new(Cued(self))
    }
}

impl PeerView for View {
    fn write(&mut self, _spawner: &Spawner, _interest: &Interest, sender: &mut Sender, _is_its_turn: bool) {
        let cueing = self.emitter.cueing.borrow();
        let Some((number, EmitterNotice::Start { seed, tag, pattern, .. })) = &cueing.start else {
            self.is_greeted = true;
            return;
        };
        let has_missed_some = cueing.notices.front().is_some_and(|(first, _)| *first > self.sent + 1);
        if !self.is_greeted || (has_missed_some && self.sent < *number) {
            let is_long_over = cueing.ended_at.is_some_and(|then| cueing.clock - then > SECONDS_REPLAYED);
            self.is_greeted = true;
            self.sent = if is_long_over { cueing.count } else { *number };
            if !is_long_over {
                sender.push(&EmitterNotice::Start {
                    seed: *seed,
                    tag: *tag,
                    pattern: pattern.clone(),
                    clock: microseconds(cueing.clock),
                });
            }
        }
        for (number, notice) in cueing.notices.iter().skip_while(|(number, _)| *number <= self.sent).collect::<Vec<_>>()
        {
            if sender.room() == 0 {
                return;
            }
            sender.push(notice);
            self.sent = *number;
        }
    }
}
