//! One node's projectiles, by id and by age.

use std::collections::VecDeque;

use slotmap::{DenseSlotMap, Key, KeyData};

use super::flight::Projectile;

/// The most that `capacity` may be.
pub const MOST_PROJECTILES: usize = 1 << 20;

slotmap::new_key_type! {
    pub struct ProjectileId;
}

impl ProjectileId {
    /// Never 0.
    pub fn number(self) -> i64 {
        self.data().as_ffi() as i64
    }

    /// A number that no id has gives an id that finds nothing.
    pub fn from_number(number: i64) -> Self {
        let id = Self::from(KeyData::from_ffi(number as u64));
        if id.number() == number { id } else { Self::default() }
    }
}

/// Packed, with O(1) firing and removal.
#[derive(Debug)]
pub struct Store<T> {
    pub flying: DenseSlotMap<ProjectileId, Projectile<T>>,
    /// Oldest first. An id that has gone is dropped when met.
    by_age: VecDeque<ProjectileId>,
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self { flying: DenseSlotMap::default(), by_age: VecDeque::new() }
    }
}

impl<T> Store<T> {
    pub fn reserve(&mut self, capacity: usize) {
        self.flying.reserve(capacity.saturating_sub(self.flying.len()));
        self.by_age.reserve((2 * capacity).saturating_sub(self.by_age.len()));
    }

    pub fn add(&mut self, projectile: Projectile<T>) -> ProjectileId {
        if self.by_age.len() >= 2 * self.flying.len().max(16) {
            self.by_age.retain(|id| self.flying.contains_key(*id));
        }
        let id = self.flying.insert(projectile);
        self.by_age.push_back(id);
        id
    }

    pub fn remove_oldest(&mut self) -> Option<Projectile<T>> {
        while let Some(id) = self.by_age.pop_front() {
            if let Some(projectile) = self.flying.remove(id) {
                return Some(projectile);
            }
        }
        None
    }
}
