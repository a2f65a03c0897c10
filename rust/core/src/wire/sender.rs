//! The authority's end of its link to one peer: the budget, and sending again what was lost.

use std::collections::VecDeque;

use serde::Serialize;

use super::packet::{Body, Piece, Update, Wish, encode, write_packet};

pub const LEAST_BYTES_PER_SECOND: f32 = 1000.0;
/// So that no packet has to be split on its way.
pub(super) const LONGEST_PAYLOAD: usize = 1100;
/// Our own header, and those of Godot's RPC, ENet, UDP and IP. They count against the budget.
const OVERHEAD: usize = 72;
const PIECE_HEADER: usize = 5;
/// No more chunks are on their way at once.
pub(super) const WINDOW: usize = 256;
pub(super) const LONGEST_NOTICE: usize = u16::MAX as usize;
/// One `Wish` cannot confirm more.
const MOST_UNCONFIRMED: usize = 64;
/// With more bytes of notices waiting, the peer has to start afresh.
const MOST_WAITING: usize = 1 << 20;
/// Of a second's budget, this share may be saved up. The rest comes evenly, so no second is over the budget.
const SAVED_SHARE: f32 = 0.075;
/// A peer that has confirmed nothing for so long is sent one packet in that time.
const SECONDS_TO_STALL: f64 = 1.0;

#[derive(Debug, PartialEq)]
enum State {
    Due,
    Sent,
    Confirmed,
}

#[derive(Debug)]
struct Chunk {
    bytes: Vec<u8>,
    state: State,
    first_sent_at: f64,
}

#[derive(Debug)]
struct Unconfirmed {
    number: u32,
    sent_at: f64,
    chunks: Vec<u32>,
    is_taken_for_lost: bool,
}

#[derive(Debug, Default)]
pub struct Sender {
    key: u64,
    token: u32,
    epoch: u32,
    now: f64,
    credit: f32,
    round_trip: f64,
    /// Since when it has waited for a confirmation, and when it last sent.
    waiting_since: Option<f64>,
    last_sent_at: f64,

    /// Notices, each after its length, that are in no chunk yet.
    unsent: VecDeque<u8>,
    chunks: VecDeque<Chunk>,
    first_chunk: u32,
    /// In bytes of the stream.
    pushed: u64,
    delivered: u64,
    is_overrun: bool,

    loose: VecDeque<Vec<u8>>,
    last_number: u32,
    unconfirmed: VecDeque<Unconfirmed>,
    lost: Vec<u32>,
}

impl Sender {
    pub fn new(key: u64, token: u32, epoch: u32) -> Self {
        Self { key, token, epoch, round_trip: 0.25, credit: 2.0 * OVERHEAD as f32, ..Self::default() }
    }

    pub fn token(&self) -> u32 {
        self.token
    }

    pub fn epoch(&self) -> u32 {
        self.epoch
    }

    pub fn now(&self) -> f64 {
        self.now
    }

    /// Then it has lost notices, and is of no more use.
    pub fn is_overrun(&self) -> bool {
        self.is_overrun
    }

    pub fn give_up(&mut self) {
        self.is_overrun = true;
    }

    pub fn advance(&mut self, seconds: f64, bytes_per_second: f32) {
        self.now += seconds;
        let most = (bytes_per_second * SAVED_SHARE).max(3.0 * OVERHEAD as f32);
        self.credit = (self.credit + (bytes_per_second - most) * seconds as f32).min(most);
        let patience = self.round_trip * 1.25 + 0.06;
        for index in 0..self.unconfirmed.len() {
            if self.now - self.unconfirmed[index].sent_at > patience {
                self.take_for_lost(index);
            }
        }
    }

    /// How many more bytes of notices and loose updates can go out now.
    pub fn room(&self) -> usize {
        if self.is_stalled() || self.chunks.len() >= WINDOW {
            return 0;
        }
        let due = self.chunks.iter().filter(|chunk| chunk.state == State::Due).map(|chunk| chunk.bytes.len());
        let waiting = self.unsent.len() + due.chain(self.loose.iter().map(Vec::len)).sum::<usize>();
        let credit = self.credit.max(0.0) as usize;
        credit.saturating_sub(waiting + OVERHEAD * credit.div_ceil(LONGEST_PAYLOAD))
    }

    /// It will arrive once, after those before it. Returns what `delivered` comes to then.
    pub fn push(&mut self, notice: &impl Serialize) -> u64 {
        let bytes = encode(notice);
        if bytes.len() > LONGEST_NOTICE || self.unsent.len() > MOST_WAITING {
            self.is_overrun = true;
        } else {
            self.unsent.extend((bytes.len() as u16).to_le_bytes());
            self.unsent.extend(&bytes);
            self.pushed += 2 + bytes.len() as u64;
        }
        self.pushed
    }

    pub fn delivered(&self) -> u64 {
        self.delivered
    }

    /// It goes out in the next `flush`, once. Returns the number that `take_lost` may give for it.
    pub fn push_loose(&mut self, update: &impl Serialize) -> u32 {
        self.loose.push_back(encode(update));
        self.last_number + self.loose.len() as u32
    }

    pub fn take_lost(&mut self) -> Vec<u32> {
        std::mem::take(&mut self.lost)
    }

    pub fn confirm(&mut self, wish: &Wish) {
        if wish.epoch != self.epoch {
            return;
        }
        let has_arrived =
            |number: u32| wish.latest.checked_sub(number).is_some_and(|age| age < 64 && wish.received >> age & 1 == 1);
        for packet in self.unconfirmed.iter().filter(|packet| has_arrived(packet.number)) {
            // Longer means that the peer stood still. Believing that would delay the next resend by as long.
            let round_trip = (self.now - packet.sent_at).min(SECONDS_TO_STALL);
            self.round_trip += (round_trip - self.round_trip) / 8.0;
            self.waiting_since = None;
            for index in &packet.chunks {
                if let Some(chunk) = self.chunks.get_mut(index.wrapping_sub(self.first_chunk) as usize) {
                    chunk.state = State::Confirmed;
                }
            }
        }
        self.unconfirmed.retain(|packet| !has_arrived(packet.number));
        while let Some(chunk) = self.chunks.pop_front_if(|chunk| chunk.state == State::Confirmed) {
            self.first_chunk += 1;
            self.delivered += chunk.bytes.len() as u64;
        }
    }

    /// The packets to send now, each with what it costs.
    pub fn flush(&mut self) -> Vec<(Vec<u8>, usize)> {
        let mut packets = Vec::new();
        loop {
            let loose = self.loose.pop_front().unwrap_or_default();
            let may_send = !self.is_stalled() || self.now - self.last_sent_at >= SECONDS_TO_STALL;
            let spare = (self.credit.max(0.0) as usize).saturating_sub(OVERHEAD).min(LONGEST_PAYLOAD);
            let chunks =
                self.take_chunks(if may_send { spare.saturating_sub(loose.len()) } else { 0 }, loose.is_empty());
            // The first tells the peer that it has been heard.
            let greets = self.last_number == 0;
            if loose.is_empty() && chunks.is_empty() && !greets {
                return packets;
            }
            let cost =
                OVERHEAD + loose.len() + chunks.iter().map(|piece| piece.bytes.len() + PIECE_HEADER).sum::<usize>();
            packets.push((self.seal(chunks, loose), cost));
            self.credit -= cost as f32;
        }
    }

    fn is_stalled(&self) -> bool {
        self.waiting_since.is_some_and(|since| self.now - since > SECONDS_TO_STALL)
    }

    /// Those that were lost come first. Alone in a packet, one of those may overdraw the budget by a little.
    fn take_chunks(&mut self, mut spare: usize, is_alone: bool) -> Vec<Piece> {
        let mut taken = Vec::new();
        for (chunk, index) in self.chunks.iter_mut().zip(self.first_chunk..) {
            if chunk.state != State::Due {
                continue;
            }
            if chunk.bytes.len() > spare && !(is_alone && spare > 0 && taken.is_empty()) {
                return taken;
            }
            spare = spare.saturating_sub(chunk.bytes.len() + PIECE_HEADER);
            chunk.state = State::Sent;
            let milliseconds_late = ((self.now - chunk.first_sent_at) * 1000.0).round() as u16;
            taken.push(Piece { index, milliseconds_late, bytes: chunk.bytes.clone() });
        }
        // A sliver of what waits is not worth a packet.
        let is_worth_it = spare >= self.unsent.len().min(2 * OVERHEAD);
        if !self.unsent.is_empty() && is_worth_it && self.chunks.len() < WINDOW {
            let bytes: Vec<_> = self.unsent.drain(..spare.min(self.unsent.len())).collect();
            let index = self.first_chunk + self.chunks.len() as u32;
            taken.push(Piece { index, milliseconds_late: 0, bytes: bytes.clone() });
            self.chunks.push_back(Chunk { bytes, state: State::Sent, first_sent_at: self.now });
        }
        taken
    }

    fn seal(&mut self, chunks: Vec<Piece>, loose: Vec<u8>) -> Vec<u8> {
        if self.unconfirmed.len() >= MOST_UNCONFIRMED {
            self.take_for_lost(0);
            self.unconfirmed.pop_front();
        }
        self.last_number += 1;
        self.last_sent_at = self.now;
        if !(chunks.is_empty() && loose.is_empty()) {
            self.waiting_since.get_or_insert(self.now);
        }
        let (number, indices) = (self.last_number, chunks.iter().map(|piece| piece.index).collect());
        self.unconfirmed.push_back(Unconfirmed {
            number,
            sent_at: self.now,
            chunks: indices,
            is_taken_for_lost: false,
        });
        write_packet(self.key, &Body::Update(Update { token: self.token, epoch: self.epoch, number, chunks, loose }))
    }

    /// It stays listed, because a late confirmation still tells how long the way is.
    fn take_for_lost(&mut self, index: usize) {
        let packet = &mut self.unconfirmed[index];
        if std::mem::replace(&mut packet.is_taken_for_lost, true) {
            return;
        }
        if self.lost.len() < WINDOW {
            self.lost.push(packet.number);
        }
        for index in &packet.chunks {
            if let Some(chunk) = self.chunks.get_mut(index.wrapping_sub(self.first_chunk) as usize)
                && chunk.state == State::Sent
            {
                chunk.state = State::Due;
            }
        }
    }
}
