//! A peer's end of its link to the authority: putting notices in order, and saying what has arrived.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::packet::{Body, Piece, Subject, Update, Wish, decode, write_packet};
use super::sender::{LONGEST_PAYLOAD, WINDOW};

/// Between two wishes: while it has had no answer or has a request, and with nothing to say.
const SECONDS_WHILE_EAGER: f64 = 0.1;
const SECONDS_WHILE_IDLE: f64 = 0.5;
/// A confirmation may be lost too, so each is sent twice, and at most this often.
const SECONDS_PER_CONFIRMATION: f64 = 0.03;

#[derive(Debug, Default)]
pub struct Delivery {
    /// The authority has started afresh, so all that it said before is void.
    pub is_a_new_start: bool,
    pub loose: Vec<u8>,
    pub notices: Vec<(Vec<u8>, f64)>,
}

impl Delivery {
    /// Each with the seconds by which a lost packet has held it up.
    pub fn notices<T: DeserializeOwned>(&self) -> impl Iterator<Item = (T, f64)> {
        self.notices.iter().filter_map(|(bytes, seconds_late)| Some((decode(bytes)?, *seconds_late)))
    }
}

#[derive(Debug)]
pub struct Receiver {
    key: u64,
    subject: Subject,
    token: u32,
    /// 0 until the authority has answered.
    epoch: u32,
    latest: u32,
    received: u64,
    confirmations_owed: u8,
    seconds_since_wish: f64,
    next_chunk: u32,
    now: f64,
    /// Each with the time at which it would have come without a loss.
    early: BTreeMap<u32, (Vec<u8>, f64)>,
    /// The start of a notice.
    stream: Vec<u8>,
}

impl Receiver {
    pub fn new(key: u64, subject: Subject, token: u32) -> Self {
        let (early, stream) = Default::default();
        let seconds_since_wish = f64::INFINITY;
        Self {
            key,
            subject,
            token,
            epoch: 0,
            latest: 0,
            received: 0,
            confirmations_owed: 0,
            seconds_since_wish,
            next_chunk: 0,
            now: 0.0,
            early,
            stream,
        }
    }

    /// `None` for one that is outdated, or has come before.
    pub fn accept(&mut self, update: Update) -> Option<Delivery> {
        let is_too_long = |piece: &Piece| piece.bytes.len() > LONGEST_PAYLOAD;
        if update.token != self.token || update.epoch < self.epoch.max(1) || update.chunks.iter().any(is_too_long) {
            return None;
        }
        let is_a_new_start = update.epoch > self.epoch;
        if is_a_new_start {
            *self = Self { epoch: update.epoch, ..Self::new(self.key, self.subject, self.token) };
        }
        let is_new = self.note_arrival(update.number);
        if !is_new && !is_a_new_start {
            return None;
        }
        for Piece { index, milliseconds_late, bytes } in update.chunks {
            if (index.wrapping_sub(self.next_chunk) as usize) < WINDOW {
                self.early.insert(index, (bytes, self.now - f64::from(milliseconds_late) / 1000.0));
            }
        }
        Some(Delivery { is_a_new_start, notices: self.take_notices(), loose: update.loose })
    }

    /// Call it in each tick. `request` is asked for only when a wish is due.
    pub fn wish(&mut self, seconds: f64, is_eager: bool, request: impl FnOnce() -> Vec<u8>) -> Option<Vec<u8>> {
        self.now += seconds;
        self.seconds_since_wish += seconds;
        let pause = match (self.confirmations_owed, is_eager || self.epoch == 0) {
            (1.., _) => SECONDS_PER_CONFIRMATION,
            (0, true) => SECONDS_WHILE_EAGER,
            (0, false) => SECONDS_WHILE_IDLE,
        };
        if self.seconds_since_wish < pause {
            return None;
        }
        self.seconds_since_wish = 0.0;
        self.confirmations_owed = self.confirmations_owed.saturating_sub(1);
        let Self { subject, token, epoch, latest, received, .. } = *self;
        Some(write_packet(self.key, &Body::Wish(Wish { subject, token, epoch, latest, received, request: request() })))
    }

    pub fn farewell(&self) -> Vec<u8> {
        write_packet(self.key, &Body::Farewell(self.token))
    }

    fn note_arrival(&mut self, number: u32) -> bool {
        self.confirmations_owed = 2;
        if number > self.latest {
            self.received = self.received.checked_shl(number - self.latest).unwrap_or(0);
            self.latest = number;
        }
        let bit = 1_u64.checked_shl(self.latest - number).unwrap_or(0);
        let is_new = bit != 0 && self.received & bit == 0;
        self.received |= bit;
        is_new
    }

    fn take_notices(&mut self) -> Vec<(Vec<u8>, f64)> {
        let mut notices = Vec::new();
        while let Some((bytes, due_at)) = self.early.remove(&self.next_chunk) {
            self.stream.extend(bytes);
            self.next_chunk = self.next_chunk.wrapping_add(1);
            let mut rest = &self.stream[..];
            while let Some((length, after)) = rest.split_first_chunk()
                && let Some((notice, after)) = after.split_at_checked(u16::from_le_bytes(*length).into())
            {
                notices.push((notice.to_vec(), self.now - due_at));
                rest = after;
            }
            self.stream = rest.to_vec();
        }
        notices
    }
}
