//! One node's projectiles, in the order in which they were fired. That is the order of their ids, and of drawing.

use std::rc::Rc;

use glam::{Vec3, Vec3A};

use super::flight::{Flight, MOST_METRES, is_a_jump, is_in_range};
use super::kind::Kind;
use crate::Bounds;

/// The most that `capacity` may be.
pub const MOST_PROJECTILES: usize = 1 << 20;
pub const WHITE: [f32; 4] = [1.0; 4];
const RANGE: Vec3 = Vec3::splat(MOST_METRES);
const TICKS_PER_MENDING: u32 = 256;
/// Younger ones have not drifted, and so fly the same to the last bit whenever they are fired.
const AGE_OF_MENDING: f32 = 60.0;

/// It counts up from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProjectileId(pub i64);

/// What a tick seldom reads of a projectile.
#[derive(Debug)]
pub struct Details<Extra> {
    pub color: [f32; 4],
    /// `None` plays the animation.
    pub frame: Option<u16>,
    pub has_grazed: bool,
    /// Whether it has changed in a way that other peers cannot foresee.
    pub is_changed: bool,
    /// Of one that a pattern fired: the same in every run with that seed.
    pub seed: u64,
    /// Most have none, and stay small.
    pub extra: Option<Box<Extra>>,
}

impl<Extra> Default for Details<Extra> {
    fn default() -> Self {
        Self { color: WHITE, frame: None, has_grazed: false, is_changed: false, seed: 0, extra: None }
    }
}

pub struct Projectile<'a, Traits, Extra> {
    pub id: ProjectileId,
    pub flight: &'a mut Flight,
    pub kind: &'a Rc<Kind<Traits>>,
    pub details: &'a mut Details<Extra>,
}

/// What `Store::fly` found out on the way.
pub struct Flown {
    /// Around all their stretches.
    pub region: Bounds,
    /// Those whose last stretch this is.
    pub expiring: Vec<ProjectileId>,
}

/// One that has gone leaves a hole, so that the others keep their order. The holes are closed once they are many.
#[derive(Debug)]
pub struct Store<Traits, Extra> {
    ids: Vec<ProjectileId>,
    flights: Vec<Flight>,
    /// `None` is a hole.
    kinds: Vec<Option<Rc<Kind<Traits>>>>,
    details: Vec<Details<Extra>>,
    /// There are only holes before it.
    first: usize,
    count: usize,
    last_id: i64,
    ticks: u32,
}

impl<Traits, Extra> Default for Store<Traits, Extra> {
    fn default() -> Self {
        let (ids, flights, kinds, details) = Default::default();
        Self { ids, flights, kinds, details, first: 0, count: 0, last_id: 0, ticks: 0 }
    }
}

impl<Traits, Extra> Store<Traits, Extra> {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn next_id(&self) -> ProjectileId {
        ProjectileId(self.last_id + 1)
    }

    /// With room for the holes, so that filling up causes no spike.
    pub fn reserve(&mut self, capacity: usize) {
        let more = (2 * capacity + 64).saturating_sub(self.ids.len());
        self.ids.reserve(more);
        self.flights.reserve(more);
        self.kinds.reserve(more);
        self.details.reserve(more);
    }

    #[inline]
    pub fn add(&mut self, flight: Flight, kind: Rc<Kind<Traits>>, details: Details<Extra>) -> ProjectileId {
        if self.ids.len() >= 2 * self.count + 64 {
            self.close_holes();
        }
        let id = self.next_id();
        self.last_id = id.0;
        self.count += 1;
        self.ids.push(id);
        self.flights.push(flight);
        self.kinds.push(Some(kind));
        self.details.push(details);
        id
    }

    pub fn has(&self, id: ProjectileId) -> bool {
        self.index_of(id).is_some()
    }

    pub fn get(&mut self, id: ProjectileId) -> Option<Projectile<'_, Traits, Extra>> {
        let index = self.index_of(id)?;
        let kind = self.kinds[index].as_ref()?;
        Some(Projectile { id, flight: &mut self.flights[index], kind, details: &mut self.details[index] })
    }

    /// All whose id is that or later, the oldest first.
    #[inline]
    pub fn iter_from(&mut self, first: ProjectileId) -> impl Iterator<Item = Projectile<'_, Traits, Extra>> {
        let start = self.index_from(first);
        let flights = self.flights[start..].iter_mut().zip(&self.kinds[start..]);
        let rest = self.ids[start..].iter().zip(&mut self.details[start..]);
        flights.zip(rest).filter_map(|((flight, kind), (id, details))| {
            Some(Projectile { id: *id, flight, kind: kind.as_ref()?, details })
        })
    }

    #[inline]
    pub fn iter(&mut self) -> impl Iterator<Item = Projectile<'_, Traits, Extra>> {
        self.iter_from(ProjectileId::default())
    }

    /// Those from `first` on whose last stretch comes into the bounds. The test reads nothing else of the others.
    #[inline(never)]
    pub fn visit_in(&mut self, first: ProjectileId, bounds: Bounds, visit: &mut dyn FnMut(Projectile<Traits, Extra>)) {
        let (start, bounds) = (self.index_from(first), [bounds.min, bounds.max].map(Vec3A::from));
        for (flight, index) in self.flights[start..].iter_mut().zip(start..) {
            if flight.comes_into(bounds)
                && let Some(kind) = &self.kinds[index]
            {
                visit(Projectile { id: self.ids[index], flight, kind, details: &mut self.details[index] });
            }
        }
    }

    /// Each way to remove hands over the extras, because dropping one may run the game's code.
    pub fn remove(&mut self, id: ProjectileId, extras: &mut Vec<Box<Extra>>) -> bool {
        let Some(index) = self.index_of(id) else { return false };
        self.remove_at(index, extras);
        true
    }

    pub fn remove_oldest(&mut self, extras: &mut Vec<Box<Extra>>) {
        if self.count > 0 {
            self.remove_at(self.first, extras);
        }
    }

    #[inline]
    pub fn remove_where(
        &mut self,
        extras: &mut Vec<Box<Extra>>,
        mut goes: impl FnMut(ProjectileId, &Flight, &Kind<Traits>) -> bool,
    ) {
        for index in self.first..self.ids.len() {
            if let Some(kind) = &self.kinds[index]
                && goes(self.ids[index], &self.flights[index], kind)
            {
                self.remove_at(index, extras);
            }
        }
    }

    /// Moves all whose id is `first` or later. `meet` hears of each kind, perhaps more than once.
    pub fn fly(
        &mut self,
        first: ProjectileId,
        seconds: f32,
        bounds: Option<Bounds>,
        mut meet: impl FnMut(&Kind<Traits>),
    ) -> Flown {
        self.tidy();
        let mut region = Bounds::EMPTY;
        let mut expiring = Vec::new();
        let mut start = self.index_from(first);
        while start < self.ids.len() {
            let Some(kind) = &self.kinds[start] else {
                start += 1;
                continue;
            };
            let is_alike = |other: &&Option<Rc<_>>| other.as_ref().is_some_and(|other| Rc::ptr_eq(other, kind));
            let end = start + self.kinds[start..].iter().take_while(is_alike).count();
            meet(kind);
            let flights = &mut self.flights[start..end];
            let (mut around, has_an_end) = fly_alike(flights, kind, seconds);
            let is_in_range = is_in_range(around.min) && is_in_range(around.max);
            if has_an_end || !is_in_range || bounds.is_some_and(|bounds| bounds.with(around) != bounds) {
                let limits = bounds.unwrap_or(Bounds { min: -RANGE, max: RANGE });
                let limits = [limits.min.max(-RANGE), limits.max.min(RANGE)].map(Vec3A::from);
                for (flight, id) in flights.iter_mut().zip(&self.ids[start..end]) {
                    let is_inside = (flight.position.cmpgt(limits[0]) & flight.position.cmplt(limits[1])).all();
                    if (flight.has_outlived() || !is_inside) && is_at_its_end(flight, kind, bounds) {
                        expiring.push(*id);
                    }
                }
            }
            if !is_in_range {
                around = flights
                    .iter()
                    .fold(Bounds::EMPTY, |all, it| all.with(Bounds::between(it.previous(), it.position())));
            }
            region = region.with(around);
            start = end;
        }
        Flown { region, expiring }
    }

    pub fn shift_origin(&mut self, offset: Vec3) {
        for flight in &mut self.flights {
            flight.previous += Vec3A::from(offset);
            flight.position += Vec3A::from(offset);
        }
    }

    #[inline]
    fn index_from(&self, id: ProjectileId) -> usize {
        self.first + self.ids[self.first..].partition_point(|other| *other < id)
    }

    fn index_of(&self, id: ProjectileId) -> Option<usize> {
        let index = self.index_from(id);
        (self.ids.get(index) == Some(&id) && self.kinds[index].is_some()).then_some(index)
    }

    #[inline]
    fn remove_at(&mut self, index: usize, extras: &mut Vec<Box<Extra>>) {
        self.kinds[index] = None;
        self.count -= 1;
        if let Some(extra) = self.details[index].extra.take() {
            extras.push(extra);
        }
        while self.kinds.get(self.first).is_some_and(Option::is_none) {
            self.first += 1;
        }
    }

    fn tidy(&mut self) {
        let holes_between = self.ids.len() - self.first - self.count;
        if holes_between > self.count / 8 + 16 {
            self.close_holes();
        }
        self.ticks = self.ticks.wrapping_add(1);
        if self.ticks.is_multiple_of(TICKS_PER_MENDING) {
            for flight in self.flights[self.first..].iter_mut().filter(|flight| flight.age > AGE_OF_MENDING) {
                flight.mend_heading();
            }
        }
    }

    fn close_holes(&mut self) {
        let mut kept = 0;
        for index in self.first..self.ids.len() {
            if self.kinds[index].is_some() {
                self.ids[kept] = self.ids[index];
                self.flights[kept] = self.flights[index];
                self.kinds.swap(kept, index);
                self.details.swap(kept, index);
                kept += 1;
            }
        }
        self.first = 0;
        self.ids.truncate(kept);
        self.flights.truncate(kept);
        self.kinds.truncate(kept);
        self.details.truncate(kept);
    }
}

/// Returns the bounds of their stretches, and whether one may be at its end.
#[inline(never)]
fn fly_alike<Traits>(flights: &mut [Flight], kind: &Kind<Traits>, seconds: f32) -> (Bounds, bool) {
    let step = kind.step(seconds);
    let carried = Vec3A::from(kind.carrier.as_ref().map(|shift| shift.get()).unwrap_or_default());
    let jumped = if is_a_jump(carried.into(), Vec3::ZERO) { carried } else { Vec3A::ZERO };
    let (mut min, mut max, mut sum) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY, Vec3A::ZERO);
    let mut has_an_end = false;
    for flight in flights {
        let (previous, age) = (flight.position + jumped, flight.age + seconds);
        flight.previous = previous;
        if flight.age >= 0.0 {
            flight.fly(&step, &kind.motion);
        } else if age > 0.0 {
            begin_flight(flight, kind, age);
        }
        flight.age = age;
        flight.position += carried;
        has_an_end |= flight.has_outlived();
        min = min.min(previous.min(flight.position));
        max = max.max(previous.max(flight.position));
        // Not a number would slip through the bounds.
        sum += flight.position;
    }
    (Bounds { min: min.into(), max: max.into() }, has_an_end || sum.is_nan())
}

/// For the last so many seconds of a tick.
#[inline(never)]
fn begin_flight<Traits>(flight: &mut Flight, kind: &Kind<Traits>, seconds: f32) {
    flight.age = 0.0;
    flight.fly(&kind.step(seconds), &kind.motion);
}

/// One that is outside the bounds but on its way in lives on, so that an emitter may stand off the screen.
#[inline]
fn is_at_its_end<Traits>(flight: &mut Flight, kind: &Kind<Traits>, bounds: Option<Bounds>) -> bool {
    if !is_in_range(flight.position()) {
        flight.position = flight.previous;
        return true;
    }
    let has_left = |Bounds { min, max }| {
        let (is_below, is_above) = (flight.position().cmplt(min), flight.position().cmpgt(max));
        if !(is_below | is_above).any() || flight.age < 0.0 {
            return false;
        }
        let velocity = flight.velocity(&kind.motion);
        ((is_below & velocity.cmple(Vec3::ZERO)) | (is_above & velocity.cmpge(Vec3::ZERO))).any()
    };
    flight.has_outlived() || bounds.is_some_and(has_left)
}
