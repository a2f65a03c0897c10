//! One packet. In every version it begins with the version and the key, and ends with a CRC-32 of all before that.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Raise it with any change to what is sent, or to what a pattern makes of a seed.
pub const VERSION: u8 = 1;
pub const LONGEST_PACKET: usize = 20_000;
const HEADER: usize = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subject {
    Crowd,
    Projectiles,
    Emitter,
    Streamer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Body {
    Wish(Wish),
    /// The peer with this token no longer wants anything.
    Farewell(u32),
    Update(Update),
    /// The authority's answer to another version, or to another subject.
    Mismatch,
}

/// From a peer to the authority: that it wants updates, and which it has had.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wish {
    pub subject: Subject,
    /// Higher each time that the peer starts afresh.
    pub token: u32,
    pub epoch: u32,
    /// The highest number that it has had, and a bit for that and each of the 63 before.
    pub latest: u32,
    pub received: u64,
    /// What the subject has to say.
    pub request: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Update {
    pub token: u32,
    /// Higher each time that the authority starts afresh with that peer.
    pub epoch: u32,
    /// From 1.
    pub number: u32,
    pub chunks: Vec<Piece>,
    pub loose: Vec<u8>,
}

/// Of the stream of notices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub index: u32,
    /// Since it was first sent.
    pub milliseconds_late: u16,
    pub bytes: Vec<u8>,
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    Damaged,
    /// With its key and its version.
    OtherVersion(u64, u8),
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).unwrap_or_default()
}

/// It takes no more memory than a small multiple of the bytes.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
    rest.is_empty().then_some(value)
}

/// `key` tells which synchronizer it is for.
pub fn write_packet(key: u64, body: &Body) -> Vec<u8> {
    let mut bytes = [&[VERSION][..], &key.to_le_bytes(), &encode(body)].concat();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

pub fn read_packet(bytes: &[u8]) -> Result<(u64, Body), Refusal> {
    let (content, checksum) = bytes.split_last_chunk().ok_or(Refusal::Damaged)?;
    if bytes.len() > LONGEST_PACKET || crc32fast::hash(content) != u32::from_le_bytes(*checksum) {
        return Err(Refusal::Damaged);
    }
    let ([version, key @ ..], body) = content.split_first_chunk::<HEADER>().ok_or(Refusal::Damaged)?;
    let key = u64::from_le_bytes(*key);
    if *version != VERSION {
        return Err(Refusal::OtherVersion(key, *version));
    }
    Ok((key, decode(body).ok_or(Refusal::Damaged)?))
}
