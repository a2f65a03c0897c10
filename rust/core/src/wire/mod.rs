//! Co-op: what the authority sends to each peer, and how.
//!
//! A `packet.rs` may be lost, doubled or late. Over those, `sender.rs` and `receiver.rs` keep one peer's budget, and
//! carry notices, which all arrive in order, and loose updates, which may not.
//!
//! What is in those depends on what is shared. `members.rs` has a crowd's, which `crowd_view.rs` chooses and
//! `crowd_mirror.rs` shows. `shots.rs` has those of projectiles and emitters, and `things.rs` a streamer's. All are made
//! of `numbers.rs`.

mod crowd_mirror;
mod crowd_view;
mod members;
mod numbers;
mod packet;
mod receiver;
mod sender;
pub mod shots;
pub mod things;

use glam::Vec3;

pub use crowd_mirror::{CrowdMirror, Mirrored};
pub use crowd_view::CrowdView;
pub use numbers::{Direction, Number, Point};
pub use packet::{
    Body, LONGEST_PACKET, Refusal, Subject, Update, VERSION, Wish, decode, encode, read_packet, write_packet,
};
pub use receiver::{Delivery, Receiver};
pub use sender::{LEAST_BYTES_PER_SECOND, Sender};

/// Where one peer is looking.
#[derive(Clone, Debug, Default)]
pub struct Interest {
    /// With none, all is of interest.
    pub viewers: Vec<Vec3>,
    pub distance: f32,
}

impl Interest {
    /// From the nearest viewer. 0 where there is none.
    #[inline]
    pub fn distance_squared_to(&self, point: Vec3) -> f32 {
        let Some((first, others)) = self.viewers.split_first() else { return 0.0 };
        let to = |viewer: &Vec3| viewer.distance_squared(point);
        others.iter().map(to).fold(to(first), f32::min)
    }

    #[inline]
    pub fn holds(&self, point: Vec3) -> bool {
        self.distance_squared_to(point) <= self.distance * self.distance
    }

    /// Whether any of the straight way does.
    pub fn holds_any_of(&self, from: Vec3, way: Vec3) -> bool {
        let nearest =
            |viewer: &Vec3| from + way * ((*viewer - from).dot(way) / way.length_squared().max(1e-9)).clamp(0.0, 1.0);
        self.holds(from) || self.viewers.iter().any(|viewer| self.holds(nearest(viewer)))
    }
}
