//! The cells of a search over the ground, each about as wide as a member, and the strides between them.

use glam::{IVec2, IVec3, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::body::{NO_POLYGON, flat};
use super::grid::nearest_whole;
use super::walker::Walker;
use super::walking::{Footing, Stride, Walking};

/// Spots in one cell whose heights differ by more than this are on different storeys.
pub(super) const STOREY: f32 = 1.0;
const NEIGHBOURS: [[i32; 2]; 8] = [[1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, 1], [-1, -1], [1, -1]];

/// A value for each cell of each storey that a search has reached.
#[derive(Debug)]
pub(super) struct Spots<T> {
    pub cell_size: f32,
    pub map: FxHashMap<IVec3, (Footing, T)>,
}

impl<T> Spots<T> {
    pub fn new(walker: &Walker) -> Self {
        Self { cell_size: (2.0 * walker.radius).max(0.5), map: FxHashMap::default() }
    }

    pub fn len(&self) -> usize {
        self.map.len()
    }

    #[inline]
    fn cell_of(&self, at: Vec2) -> IVec2 {
        nearest_whole(at / self.cell_size)
    }

    #[inline]
    pub fn get(&self, point: Vec3) -> Option<&(Footing, T)> {
        let cell = self.cell_of(flat(point));
        let storey = point.y / STOREY;
        let storeys =
            [storey.round(), if storey.round() <= storey { storey.round() + 1.0 } else { storey.round() - 1.0 }];
        let in_storey = |storey: f32| self.map.get(&cell.extend(storey as i32));
        storeys.into_iter().filter_map(in_storey).find(|(footing, _)| (footing.y - point.y).abs() <= STOREY)
    }

    /// Those in the point's cell and in the eight around it.
    pub fn around(&self, point: Vec3) -> impl Iterator<Item = &(Footing, T)> {
        let offsets = NEIGHBOURS.into_iter().chain([[0, 0]]);
        offsets.filter_map(move |[x, z]| self.get(point + Vec3::new(x as f32, 0.0, z as f32) * self.cell_size))
    }

    pub fn area(&self) -> f32 {
        self.len() as f32 * self.cell_size.powi(2)
    }

    pub fn insert(&mut self, footing: Footing, value: T) {
        let key = self.cell_of(footing.at).extend((footing.y / STOREY).round() as i32);
        self.map.insert(key, (footing, value));
    }

    /// The stride from a spot into one of its eight neighbours, unless that `is_known` or cannot be reached. The outer
    /// `None` is for a level that has yet to be read.
    #[inline]
    pub fn stride_on(
        &self,
        walking: &Walking,
        from: Footing,
        neighbour: usize,
        is_known: impl Fn(&T) -> bool,
    ) -> Option<Option<Stride>> {
        let cell = self.cell_of(from.at) + IVec2::from(NEIGHBOURS[neighbour]);
        let centre = cell.as_vec2() * self.cell_size;
        let is_known_at = |y| self.get(Vec3::new(centre.x, y, centre.y)).is_some_and(|(_, value)| is_known(value));
        if is_known_at(from.y) {
            return Some(None);
        }
        let stride = walking.stride(from, centre)?;
        let is_new = stride.end.y == from.y || !is_known_at(stride.end.y);
        Some((self.cell_of(stride.end.at) == cell && !stride.has_escaped && is_new).then_some(stride))
    }
}

/// A search from a target goes the other way than members do, and they cannot climb what it drops from.
pub(super) fn can_go_back(walking: &Walking, from: Footing, stride: &Stride) -> Option<bool> {
    // A drop this sheer saves the stride back.
    let is_a_drop = from.y - stride.end.y > walking.walker.step + stride.end.at.distance(from.at);
    if is_a_drop || (stride.is_careful && !walking.stands_on_the_floor(stride.end)?) {
        return Some(false);
    }
    // A spot in a crack would lead on into the void.
    let has_floor = |footing: Footing| walking.has_floor_at(footing.at, footing.y);
    if from.polygon == NO_POLYGON && !walking.walker.flies() && has_floor(from)? != has_floor(stride.end)? {
        return Some(false);
    }
    // Only the way back tells a slope from a ledge.
    let goes_down = from.y - stride.end.y > walking.walker.step;
    Some(
        !(stride.is_hindered || goes_down)
            || walking.stride(stride.end, from.at)?.end.at.distance(from.at) <= 0.3 * walking.walker.radius,
    )
}
