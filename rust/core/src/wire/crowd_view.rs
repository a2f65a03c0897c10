//! What one peer knows of a crowd, and choosing what to tell it next.
//!
//! The peer takes each member to go straight on. The authority makes the same guess, and spends the budget on those of
//! whom it is most wrong for their distance. The longer one waits the more it counts, so nobody starves.

use std::collections::VecDeque;

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::Interest;
use super::members::{Arrival, Event, Guess, Look, Motion, Moves, Notice, Place, Stamp, Who};
use super::numbers::Number;
use super::packet::encode;
use super::sender::{LONGEST_PAYLOAD, Sender};
use crate::crowds::{Crowd, Happening, MOST_MEMBERS, MemberId, Outward};

/// A guess is judged by where it leads in so many seconds, which is about as long as a correction takes.
const LOOKAHEAD: f32 = 0.12;
const SECONDS_OF_DRIFT: f32 = 0.2;
/// An error of this much counts fully beside a viewer, and twice as much has to at `NEAR` metres. Beyond that it soon
/// counts for little, but never for less than one `MOST_LENIENCE`th.
const TOLERANCE: f32 = 0.07;
const NEAR: f32 = 16.0;
const MOST_LENIENCE: f32 = 200.0;
/// A smaller one is rounding. Up to twice `TOLERANCE`, a far one is mended only after `PATIENCE` seconds.
const LEAST_ERROR: f32 = 0.035;
const PATIENCE: f32 = 0.3;
/// What other faults count as, in metres.
const MISSING: f32 = 12.0;
const OTHER_LOOK: f32 = 0.3;
const OTHER_BEARING: f32 = 0.05;
/// One leaves this much further out than it arrives.
const LEEWAY: f32 = 1.1;
const SECONDS_PER_HEARTBEAT: f64 = 0.2;
const EVENTS_PER_NOTICE: usize = 32;
/// With more waiting, the wounds of each member are added up.
const MOST_UNMERGED: usize = 1024;
const LONGEST_TEXT: usize = 512;

/// A member's slot and number, and how it moves.
type Move = (u32, u32, Motion);

#[derive(Clone, Copy)]
struct Known {
    id: MemberId,
    slot: u32,
    guess: Guess,
    /// What the peer goes on with if the last move is lost.
    earlier_guess: Guess,
    outward: Outward,
    /// No move is sent before the stream is delivered up to here, or the slot's last member might get it.
    arrives_by: u64,
    /// The packet that held its last move.
    moved_in: u32,
    is_in_doubt: bool,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    known: Option<Known>,
    /// Its departure is waiting among the events.
    is_departing: bool,
    /// For how many seconds it has been wrong.
    waited: f32,
    /// Its velocity without the jostling, which would lead a guess astray.
    drift: Vec3,
}

#[derive(Default)]
pub struct CrowdView {
    /// By number.
    entries: Vec<Entry>,
    free_slots: Vec<u32>,
    slots: u32,
    events: VecDeque<Event>,
    /// The number of each whose departure is among those, in order.
    departing: VecDeque<u32>,
    merge_at: usize,
    looks: u32,
    last_look_at: f64,
    last_moves_at: f64,
    /// Each with how much it counts.
    wanted: Vec<(f32, u32)>,
}

impl CrowdView {
    /// Call it in every tick.
    pub fn note(&mut self, journal: &[Happening], interest: &Interest) {
        for happening in journal {
            let (Happening::Wound(id, _, at, _) | Happening::Death(id, at)) = *happening;
            let entry = self.entries.get_mut(id.number() as usize);
            let known = entry.map(|entry| &mut entry.known).filter(|known| known.is_some_and(|known| known.id == id));
            let who = match &known {
                Some(Some(known)) => Who::Slot(known.slot),
                _ if interest.holds(at) => Who::Stranger(id.0, Place::of(at)),
                _ => continue,
            };
            if let Happening::Wound(_, amount, _, flashes) = *happening {
                // The peer takes that off its health too.
                if let Some(Some(known)) = known {
                    known.outward.health -= amount;
                }
                self.events.push_back(Event::Wound { who, amount: Number::of(amount), flashes });
            } else {
                if let Some(known) = known {
                    *known = None;
                }
                self.events.push_back(Event::Death(who));
            }
        }
        if self.events.len() > self.merge_at.max(MOST_UNMERGED) {
            self.merge_wounds();
        }
    }

    /// `instance_of` gives the path of a promoted member's replicated node.
    pub fn write(
        &mut self,
        crowd: &Crowd,
        max_health: f32,
        interest: &Interest,
        sender: &mut Sender,
        instance_of: &dyn Fn(MemberId) -> Option<String>,
    ) {
        if self.events.len() > MOST_MEMBERS / 4 {
            sender.give_up();
        }
        if sender.room() == 0 {
            return;
        }
        self.looks += 1;
        let origin = Place::of(interest.viewers.first().copied().unwrap_or_default());
        let stamp = Stamp { look: self.looks, milliseconds: (crowd.now() * 1000.0).round() as u64, origin };
        let seconds = (sender.now() - std::mem::replace(&mut self.last_look_at, sender.now())) as f32;
        let any_moves = self.find_wanted(crowd, interest, sender, stamp.time(), seconds);
        // Half is kept for the living, so that they do not stand while a massacre is told.
        self.send_events(sender, if self.wanted.is_empty() { 0 } else { sender.room() / 2 });
        let (mut arrivals, mut moves) = self.choose(crowd, &stamp, sender, instance_of, max_health);
        self.send_arrivals(&mut arrivals, stamp, max_health, sender);
        let is_heartbeat_due = any_moves && sender.now() - self.last_moves_at >= SECONDS_PER_HEARTBEAT;
        if !moves.is_empty() || is_heartbeat_due {
            self.send_moves(&mut moves, stamp, sender);
        }
        self.send_events(sender, 0);
    }

    /// Fills `wanted`, and lets those depart that have gone. True if any that the peer knows is moving.
    fn find_wanted(&mut self, crowd: &Crowd, interest: &Interest, sender: &mut Sender, now: f64, seconds: f32) -> bool {
        let (lost, delivered) = (sender.take_lost(), sender.delivered());
        let [to_arrive, to_stay] = [1.0, LEEWAY].map(|share| (interest.distance * share).powi(2));
        let share_of_drift = 1.0 - (-seconds / SECONDS_OF_DRIFT).exp();
        let mut any_moves = false;
        self.wanted.clear();
        self.entries.resize(self.entries.len().max(crowd.numbers() as usize), Entry::default());
        for (entry, number) in self.entries.iter_mut().zip(0..) {
            let member = crowd.numbered(number);
            let distance_squared = member.map_or(f32::INFINITY, |(_, at, _)| interest.distance_squared_to(at));
            let velocity = member.map_or(Vec3::ZERO, |(.., velocity)| velocity);
            let is_under_way = entry.known.is_some() && velocity != Vec3::ZERO;
            entry.drift = if is_under_way { entry.drift.lerp(velocity, share_of_drift) } else { velocity };
            let has_gone =
                |known: &mut Known| distance_squared > to_stay || member.is_none_or(|(id, ..)| id != known.id);
            if let Some(known) = entry.known.take_if(has_gone) {
                self.events.push_back(Event::Departure(known.slot));
                entry.is_departing = true;
                self.departing.push_back(number);
            }
            let error = match (&mut entry.known, member) {
                (Some(known), Some((_, position, _))) if known.arrives_by <= delivered => {
                    known.is_in_doubt |= lost.contains(&known.moved_in);
                    any_moves |= known.guess.velocity != Vec3::ZERO;
                    let (of_motion, of_look) = errors_of(known, crowd, number, [position, entry.drift], now);
                    of_motion + of_look
                }
                // Not before its departure is in the stream, which would take it away again.
                (None, Some(_)) if distance_squared <= to_arrive && !entry.is_departing => MISSING,
                _ => 0.0,
            };
            if error < LEAST_ERROR {
                entry.waited = 0.0;
                continue;
            }
            entry.waited += seconds;
            let farness = distance_squared / (NEAR * NEAR);
            let lenience = match &entry.known {
                // Where the peer shows it counts too.
                Some(known) => farness.min(interest.distance_squared_to(known.guess.at(now)) / (NEAR * NEAR)).powi(3),
                None => farness.powi(2),
            };
            let weight = error / (TOLERANCE * (1.0 + lenience).min(MOST_LENIENCE));
            if weight >= 1.0 || error >= 2.0 * TOLERANCE || entry.waited >= PATIENCE {
                self.wanted.push((weight * (1.0 + 2.0 * entry.waited), number));
            }
        }
        any_moves
    }

    /// Those that count most, as far as there is room. Each comes with its number.
    fn choose(
        &mut self,
        crowd: &Crowd,
        stamp: &Stamp,
        sender: &Sender,
        instance_of: &dyn Fn(MemberId) -> Option<String>,
        max_health: f32,
    ) -> (Vec<(MemberId, Arrival)>, Vec<Move>) {
        const BYTES_PER_MOVE: usize = 10;
        const BYTES_PER_ARRIVAL: usize = 14;
        let mut room = sender.room().saturating_sub(3 * size_of::<Stamp>() / 2);
        let most = (room / BYTES_PER_MOVE).min(self.wanted.len());
        let by_weight = |one: &(f32, u32), other: &(f32, u32)| other.0.total_cmp(&one.0);
        if most < self.wanted.len() {
            self.wanted.select_nth_unstable_by(most, by_weight);
        }
        self.wanted[..most].sort_unstable_by(by_weight);
        let (mut arrivals, mut moves) = (Vec::new(), Vec::new());
        for &(_, number) in &self.wanted[..most] {
            let (BYTES_PER_ARRIVAL.., Some((id, position, _))) = (room, crowd.numbered(number)) else { break };
            let velocity = self.entries[number as usize].drift;
            let (outward, facing, is_attacking) = crowd.outward(number);
            let motion = Motion::of(stamp, position, velocity, facing, is_attacking);
            let entry = &mut self.entries[number as usize];
            let before = entry.known.map_or(plain(max_health), |known| known.outward);
            let look = (outward != before).then(|| look_of(crowd, id, &before, &outward, instance_of));
            room = room.saturating_sub(look.as_ref().map_or(0, |look| encode(look).len() + 3));
            entry.waited = 0.0;
            let Some(known) = &mut entry.known else {
                let slot = self.free_slots.pop().unwrap_or(self.slots);
                self.slots = self.slots.max(slot + 1);
                let guess = motion.guess(stamp);
                entry.known = Some(Known {
                    id,
                    slot,
                    guess,
                    earlier_guess: guess,
                    outward,
                    arrives_by: u64::MAX,
                    moved_in: 0,
                    is_in_doubt: false,
                });
                arrivals.push((id, Arrival { steps: (0, 0, slot as i32), motion, look }));
                room = room.saturating_sub(BYTES_PER_ARRIVAL);
                continue;
            };
            if let Some(look) = look {
                known.outward = outward;
                self.events.push_back(Event::Change(known.slot, look));
            }
            if errors_of(known, crowd, number, [position, velocity], stamp.time()).0 >= LEAST_ERROR / 2.0 {
                if !known.is_in_doubt {
                    known.earlier_guess = known.guess;
                }
                known.guess = motion.guess(stamp);
                known.is_in_doubt = false;
                moves.push((known.slot, number, motion));
                room = room.saturating_sub(BYTES_PER_MOVE);
            }
        }
        (arrivals, moves)
    }

    fn send_arrivals(
        &mut self,
        arrivals: &mut [(MemberId, Arrival)],
        stamp: Stamp,
        max_health: f32,
        sender: &mut Sender,
    ) {
        arrivals.sort_unstable_by_key(|(id, _)| *id);
        for batch in arrivals.chunks(2 * EVENTS_PER_NOTICE - 8) {
            let mut last = (0, 0, 0);
            let mut list = Vec::new();
            for (id, arrival) in batch {
                let own = (id.serial(), id.number() as i32, arrival.steps.2);
                list.push(Arrival { steps: (own.0 - last.0, own.1 - last.1, own.2 - last.2), ..arrival.clone() });
                last = own;
            }
            let arrives_by = sender.push(&Notice::Arrivals(stamp, Number::of(max_health), list));
            for (id, _) in batch {
                if let Some(known) = &mut self.entries[id.number() as usize].known {
                    known.arrives_by = arrives_by;
                }
            }
        }
    }

    fn send_moves(&mut self, moves: &mut [(u32, u32, Motion)], stamp: Stamp, sender: &mut Sender) {
        self.last_moves_at = sender.now();
        moves.sort_unstable_by_key(|(slot, ..)| *slot);
        if moves.is_empty() {
            sender.push_loose(&Moves(stamp, Vec::new()));
        }
        for batch in moves.chunks(LONGEST_PAYLOAD / 11) {
            let slots_before = std::iter::once(0).chain(batch.iter().map(|(slot, ..)| *slot));
            let list = batch.iter().zip(slots_before).map(|((slot, _, motion), before)| (slot - before, *motion));
            let packet = sender.push_loose(&Moves(stamp, list.collect()));
            for (_, number, _) in batch {
                if let Some(known) = &mut self.entries[*number as usize].known {
                    known.moved_in = packet;
                }
            }
        }
    }

    /// As long as more room than that is left. A slot is free once its end is in the stream.
    fn send_events(&mut self, sender: &mut Sender, room_to_leave: usize) {
        while !self.events.is_empty() && sender.room() > room_to_leave {
            let batch: Vec<_> = self.events.drain(..self.events.len().min(EVENTS_PER_NOTICE)).collect();
            for event in &batch {
                if let Event::Death(Who::Slot(slot)) | Event::Departure(slot) = event {
                    self.free_slots.push(*slot);
                }
                if let Event::Departure(_) = event
                    && let Some(number) = self.departing.pop_front()
                {
                    self.entries[number as usize].is_departing = false;
                }
            }
            sender.push(&Notice::Events(batch));
        }
    }

    /// A member's wounds become one, but none is moved over a change of its health.
    fn merge_wounds(&mut self) {
        let mut merged = VecDeque::<Event>::with_capacity(self.events.len());
        let mut places = FxHashMap::<i64, usize>::default();
        let key_of = |who: &Who| match who {
            Who::Slot(slot) => -1 - i64::from(*slot),
            Who::Stranger(id, _) => *id,
        };
        for event in self.events.drain(..) {
            if let Event::Change(slot, _) = &event {
                places.remove(&key_of(&Who::Slot(*slot)));
            }
            if let Event::Wound { who, amount, .. } = &event {
                let place = *places.entry(key_of(who)).or_insert(merged.len());
                if let Some(Event::Wound { amount: total, .. }) = merged.get_mut(place) {
                    *total = Number::of(total.get() + amount.get());
                    continue;
                }
            }
            merged.push_back(event);
        }
        self.merge_at = 2 * merged.len();
        self.events = merged;
    }
}

/// How wrong the peer is about where it is, and about its look.
#[inline]
fn errors_of(known: &Known, crowd: &Crowd, number: u32, [position, velocity]: [Vec3; 2], now: f64) -> (f32, f32) {
    let (outward, facing, is_attacking) = crowd.outward(number);
    let guess = &known.guess;
    let mut of_motion = (guess.at(now) - position + (guess.velocity - velocity) * LOOKAHEAD).length();
    if is_attacking != guess.is_attacking || facing.dot(guess.facing) < 0.85 {
        of_motion += OTHER_BEARING;
    }
    // However slowly it is taken to go on, a stop has to be told.
    if velocity == Vec3::ZERO && guess.velocity != Vec3::ZERO {
        of_motion += LEAST_ERROR;
    }
    if known.is_in_doubt {
        of_motion = of_motion.max(known.earlier_guess.at(now).distance(position)) + 2.0 * TOLERANCE;
    }
    let is_promotion = outward.is_promoted != known.outward.is_promoted;
    (
        of_motion,
        if is_promotion {
            MISSING
        } else if outward != known.outward {
            OTHER_LOOK
        } else {
            0.0
        },
    )
}

fn plain(health: f32) -> Outward {
    Outward { health, color: [255; 4], scale: 1.0, is_frozen: false, is_promoted: false, gesture: None }
}

fn look_of(
    crowd: &Crowd,
    id: MemberId,
    before: &Outward,
    now: &Outward,
    instance_of: &dyn Fn(MemberId) -> Option<String>,
) -> Look {
    let gesture = now.gesture.filter(|gesture| Some(*gesture) != before.gesture).and_then(|(index, since)| {
        let name = crowd.gesture_names().get(usize::from(index)).filter(|name| name.len() <= LONGEST_TEXT)?;
        Some((name.clone(), Number::of(crowd.now() as f32 - since)))
    });
    Look {
        health: (now.health != before.health).then(|| Number::of(now.health)),
        color: (now.color != before.color).then_some(now.color),
        scale: (now.scale != before.scale).then(|| Number::of(now.scale)),
        is_frozen: now.is_frozen,
        instance: if now.is_promoted { instance_of(id).filter(|path| path.len() <= LONGEST_TEXT) } else { None },
        gesture,
    }
}
