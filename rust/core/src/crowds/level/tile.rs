//! A square of the level, 16 m wide, with the walls and floors in each of its 64 cells.

use std::sync::atomic::AtomicU32;

use glam::{IVec2, Vec2, Vec3};

use super::Placed;
use super::forms::{Face, Form, Sides};
use crate::Bounds;
use crate::crowds::body::flat;
use crate::crowds::grid::nearest_whole;

const CELL_SIZE: f32 = 2.0;
const CELLS_ACROSS: i32 = 8;
/// What is this near to a cell is listed in it, whichever way a point on its edge is rounded.
pub(super) const OVERLAP: f32 = 0.02;
/// A face that is steeper than this, at about 78°, is no floor.
const LEAST_FLOOR_NORMAL: f32 = 0.2;
/// One that is steeper than 46° is a wall, as it is to a CharacterBody.
const LEAST_WALKABLE_NORMAL: f32 = 0.695;

#[inline]
pub(super) fn cell_of(at: Vec2) -> IVec2 {
    nearest_whole(at * CELL_SIZE.recip() - 0.5)
}

#[inline]
pub(super) fn tile_of(cell: IVec2) -> IVec2 {
    cell >> CELLS_ACROSS.ilog2()
}

/// The first and the last.
pub(super) fn tiles_under(bounds: Bounds) -> [IVec2; 2] {
    [bounds.min, bounds.max].map(|corner| tile_of(cell_of(flat(corner))))
}

pub(super) fn area_of(key: IVec2, [bottom, top]: [f32; 2]) -> Bounds {
    let [min, max] = [key, key + 1].map(|corner| corner.as_vec2() * CELLS_ACROSS as f32 * CELL_SIZE);
    Bounds { min: Vec3::new(min.x, bottom, min.y), max: Vec3::new(max.x, top, max.y) }
}

/// A bit for each cell of the tile that is between those two cells.
#[inline]
pub(super) fn cells_between(key: IVec2, [first, last]: [IVec2; 2]) -> u64 {
    let [first, last] =
        [first, last].map(|cell| (cell - key * CELLS_ACROSS).clamp(IVec2::ZERO, IVec2::splat(CELLS_ACROSS - 1)));
    let row = (0xff_u64 << first.x) & (0xff >> (7 - last.x));
    (row * 0x0101_0101_0101_0101) & (u64::MAX << (8 * first.y)) & (u64::MAX >> (56 - 8 * last.y))
}

#[inline]
fn each_bit(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = bits.trailing_zeros() as usize;
        bits &= bits.wrapping_sub(1);
        (lowest < 64).then_some(lowest)
    })
}

#[derive(Debug)]
pub(super) struct Wall {
    pub bounds: Bounds,
    pub layers: u64,
    pub solid: u64,
    pub form: Form,
    /// For a one-way shape, the direction of the motion that it stops.
    pub stops: Option<Vec2>,
}

#[derive(Debug)]
pub(super) struct Floor {
    pub face: Face,
    pub layers: u64,
    pub solid: u64,
}

/// Items, listed by the cells that each is in.
#[derive(Debug)]
pub(super) struct Cells<T> {
    occupied: u64,
    starts: Vec<u32>,
    entries: Vec<u32>,
    items: Vec<T>,
    /// By item: its cells.
    masks: Vec<u64>,
}

impl<T> Default for Cells<T> {
    fn default() -> Self {
        Self { occupied: 0, starts: Vec::new(), entries: Vec::new(), items: Vec::new(), masks: Vec::new() }
    }
}

impl<T> Cells<T> {
    /// One that is in several of the cells comes several times.
    #[inline]
    pub fn visit(&self, cells: u64, mut visit: impl FnMut(&T)) {
        for cell in each_bit(cells & self.occupied) {
            for entry in &self.entries[self.starts[cell] as usize..self.starts[cell + 1] as usize] {
                visit(&self.items[*entry as usize]);
            }
        }
    }

    fn clear(&mut self) {
        self.items.clear();
        self.masks.clear();
        self.occupied = 0;
    }

    fn add(&mut self, item: T, cells: u64) {
        self.items.push(item);
        self.masks.push(cells);
        self.occupied |= cells;
    }

    /// A counting sort, as in `Grid::sort`.
    fn finish(&mut self) {
        if self.occupied == 0 {
            return;
        }
        self.starts.clear();
        self.starts.resize(66, 0);
        for cell in self.masks.iter().flat_map(|mask| each_bit(*mask)) {
            self.starts[cell + 2] += 1;
        }
        for cell in 1..self.starts.len() {
            self.starts[cell] += self.starts[cell - 1];
        }
        self.entries.resize(self.starts[65] as usize, 0);
        for (mask, item) in self.masks.iter().zip(0..) {
            for cell in each_bit(*mask) {
                self.entries[self.starts[cell + 1] as usize] = item;
                self.starts[cell + 1] += 1;
            }
        }
    }
}

/// What one set of solids has in a tile.
#[derive(Debug, Default)]
pub(super) struct Contents {
    /// The prisms that cover the whole tile.
    pub slabs: Vec<Wall>,
    /// The top of a prism is a floor too.
    pub walls: Cells<Wall>,
    pub floors: Cells<Floor>,
    shape_count: usize,
}

#[derive(Debug)]
pub(super) struct Tile {
    /// The periods in which a member last used it, and in which one last used it or a neighbour.
    pub used_in: AtomicU32,
    pub kept_in: u32,
    /// The top of its highest wall.
    pub top: f32,
    pub contents: Box<[Contents; 2]>,
}

impl Tile {
    pub fn new(period: u32) -> Self {
        let used_in = AtomicU32::new(u32::MAX);
        Self { used_in, kept_in: period, top: f32::NEG_INFINITY, contents: Box::default() }
    }

    pub fn shape_count(&self) -> usize {
        self.contents.iter().map(|contents| contents.shape_count).sum()
    }

    /// Those that have more than slabs.
    pub fn cluttered_cells(&self) -> u64 {
        self.contents.iter().fold(0, |cells, contents| cells | contents.walls.occupied | contents.floors.occupied)
    }

    /// Fills one set's contents afresh. Returns the number of forms.
    pub fn cut(&mut self, key: IVec2, set: usize, solids: &[Placed]) -> usize {
        let contents = &mut self.contents[set];
        let count = contents.cut(key, solids);
        let walls = self.contents.iter().flat_map(|contents| contents.slabs.iter().chain(&contents.walls.items));
        self.top = walls.map(|wall| wall.bounds.max.y).fold(f32::NEG_INFINITY, f32::max);
        count
    }
}

impl Contents {
    fn cut(&mut self, key: IVec2, solids: &[Placed]) -> usize {
        const ANY_HEIGHT: [f32; 2] = [-1e7, 1e7];
        let area = area_of(key, ANY_HEIGHT).grown(OVERLAP);
        self.slabs.clear();
        self.walls.clear();
        self.floors.clear();
        self.shape_count = 0;
        for Placed { id, solid, .. } in solids.iter().filter(|placed| placed.bounds.touches(&area)) {
            for part in &solid.parts {
                let frame = solid.frame * part.frame;
                let bounds = part.geometry.bounds.transformed(frame);
                if !(bounds.touches(&area) && bounds.size().is_finite()) {
                    continue;
                }
                self.shape_count += 1;
                let stops = if part.is_one_way { flat(frame.z_axis.into()).try_normalize() } else { None };
                let within = Bounds { min: area.min.max(bounds.min), max: area.max.min(bounds.max) };
                part.geometry.visit_forms(frame, within, |form| {
                    let wall = Wall { bounds: form.bounds(), layers: solid.layers, solid: *id, form, stops };
                    if wall.bounds.touches(&area) {
                        self.add(key, area, wall);
                    }
                });
            }
        }
        self.walls.finish();
        self.floors.finish();
        self.walls.items.len() + self.floors.items.len()
    }

    fn add(&mut self, key: IVec2, area: Bounds, wall: Wall) {
        let cells = cells_under(key, &wall);
        match &wall.form {
            Form::Prism(prism) => {
                let [min, max] = [area.min, area.max].map(flat);
                let corners = [min, max, min.with_x(max.x), max.with_x(min.x)];
                if corners.into_iter().all(|corner| prism.covers(corner)) {
                    self.slabs.push(wall);
                } else if cells != 0 {
                    self.walls.add(wall, cells);
                }
            }
            Form::Face(face) => {
                let normal = face.normal().normalize_or_zero();
                let upward = if face.sides == Sides::Both { normal.y.abs() } else { normal.y };
                if upward > LEAST_FLOOR_NORMAL {
                    self.floors.add(Floor { face: *face, layers: wall.layers, solid: wall.solid }, cells);
                }
                if upward < LEAST_WALKABLE_NORMAL && normal != Vec3::ZERO {
                    self.walls.add(wall, cells);
                }
            }
        }
    }
}

fn cells_under(key: IVec2, wall: &Wall) -> u64 {
    const FEW: u32 = 6;
    const HALF_DIAGONAL: f32 = CELL_SIZE * 0.72;
    let bounds = wall.bounds.grown(OVERLAP);
    let cells = cells_between(key, [bounds.min, bounds.max].map(|corner| cell_of(flat(corner))));
    if cells.count_ones() <= FEW {
        return cells;
    }
    // A long wall at an angle is in few of the cells of its bounds.
    let centre =
        |cell: usize| ((key * CELLS_ACROSS + IVec2::new(cell as i32 % 8, cell as i32 / 8)).as_vec2() + 0.5) * CELL_SIZE;
    let near = each_bit(cells).filter(|cell| wall.form.distance_from_above(centre(*cell)) <= HALF_DIAGONAL);
    near.fold(0, |mask, cell| mask | 1 << cell)
}
