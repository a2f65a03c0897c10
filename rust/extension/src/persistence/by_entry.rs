//! The ledger of a source or a director, whose things came from entries and return through a source.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use spawn_budget_core::saves::{EntryName, FileName, MemoryWriter, Record};
use spawn_budget_core::sources::SourceId;
use spawn_budget_core::{Bounds, Place, WorldId};

use super::poses::FirstPoses;
use super::{Anchor, Filing, Ledger, Status, Surroundings, Thing, ThingId};
use crate::lives::{Lives, Returning};
use crate::spawner::Spawner;

const MOST_RETURNS_PER_FRAME: usize = 256;
/// Even with viewers that stand still, a memory looks this often, because rings may be edited and levels moved.
const FRAMES_PER_LOOK: u32 = 30;

/// What a thing came from.
#[derive(Clone)]
pub struct Entry {
    pub name: Rc<EntryName>,
    /// The number of the entry among the slots of a source that fills itself.
    pub slot: Option<usize>,
}

#[derive(Default)]
pub struct ByEntry {
    /// Those that are away, the living before the corpses, and then by entry.
    away: BTreeSet<(bool, Rc<EntryName>, ThingId)>,
}

impl Filing for ByEntry {
    type Own = Entry;
    const IS_PLACED: bool = false;

    fn refile(&mut self, id: ThingId, thing: &mut Thing<Entry>, is_removed: bool) {
        for is_corpse in [false, true] {
            self.away.remove(&(is_corpse, thing.own.name.clone(), id));
        }
        if thing.status == Status::Away && !is_removed {
            self.away.insert((thing.is_corpse(), thing.own.name.clone(), id));
        }
    }

    fn slot(own: &Entry) -> Option<usize> {
        own.slot
    }

    fn authored_place(_own: &Entry) -> Option<Affine3A> {
        None
    }

    fn anchor(_own: &Entry) -> Option<&Rc<Anchor>> {
        None
    }
}

impl Ledger<ByEntry> {
    pub fn has_some_away(&self) -> bool {
        !self.filing().away.is_empty()
    }

    pub fn has_a_corpse_away(&self) -> bool {
        self.filing().away.last().is_some_and(|(is_corpse, ..)| *is_corpse)
    }

    /// Those that are alive and not yet back.
    pub fn away_count(&self) -> usize {
        let is_away = |thing: &&Thing<Entry>| matches!(thing.status, Status::Away | Status::Waiting(_));
        self.things().values().filter(is_away).filter(|thing| !thing.is_corpse()).count()
    }

    /// With its scene's UID.
    pub fn name_for(&self, name: &EntryName) -> Rc<EntryName> {
        Rc::new(EntryName { scene: FileName::clone(&self.file_of(&name.scene.path)), ..name.clone() })
    }

    pub fn entry_of(&self, id: ThingId) -> Option<Entry> {
        Some(self.things().get(id)?.own.clone())
    }

    /// A living one of that entry that is away, or else of another entry with the same scene.
    pub fn first_away(&self, entry: &Rc<EntryName>) -> Option<ThingId> {
        let filing = self.filing();
        let first_from = |name: Rc<EntryName>| {
            let mut keys = filing.away.range((false, name, ThingId::from(slotmap::KeyData::from_ffi(0)))..);
            keys.next().filter(|(is_corpse, name, _)| !is_corpse && name.scene.path == entry.scene.path)
        };
        let mut any = EntryName::default();
        any.scene.path.clone_from(&entry.scene.path);
        let own = first_from(entry.clone()).filter(|(_, name, _)| name == entry);
        own.or_else(|| first_from(Rc::new(any))).map(|(.., id)| *id)
    }

    /// The name of the crowd that it was a member of. Empty where its save does not say, and `None` for an instance.
    pub fn crowd_of(&self, id: ThingId) -> Option<String> {
        let things = self.things();
        let kept = things.get(id)?.kept.as_ref().filter(|kept| kept.health.is_some())?;
        Some(kept.member().map(|member| member.crowd.clone()).unwrap_or_default())
    }

    /// The entry of each scene that has some away.
    pub fn entries_away(&self) -> Vec<Rc<EntryName>> {
        let mut entries: Vec<_> = self.filing().away.iter().map(|(_, name, _)| name.clone()).collect();
        entries.dedup();
        entries
    }

    /// Those that are away within the source's ring of a viewer, and how far the viewers can go before another is.
    pub fn near_ones(&self, spawner: &Spawner, source: SourceId, only_corpses: bool) -> (Vec<ThingId>, f32) {
        let mut near = Vec::new();
        let mut leeway = f32::INFINITY;
        let Some(site) = Site::of(spawner, source) else { return (near, leeway) };
        let is_wanted = |(is_corpse, ..): &&(bool, _, _)| *is_corpse || !only_corpses;
        let away: Vec<_> = self.filing().away.iter().filter(is_wanted).map(|(.., id)| *id).collect();
        let frame = self.anchor.frame();
        for id in away {
            let position = self.position_of(id, frame, &site).unwrap_or(site.home.position);
            let distance = spawner.population.borrow().viewers.distance(Place { position, ..site.home });
            let Some(gap) = distance.map(|distance| distance - site.ring) else { break };
            leeway = leeway.min(gap);
            if gap <= 0.0 && near.len() < MOST_RETURNS_PER_FRAME {
                near.push(id);
            }
        }
        (near, leeway)
    }

    /// As [`Self::returning`]. `None` while its floor is not streamed in, which is then sent for.
    pub fn returning_through(self: &Rc<Self>, spawner: &Spawner, source: SourceId, id: ThingId) -> Option<Returning> {
        let site = Site::of(spawner, source)?;
        let has_floor = |position: Vec3| has_floor(spawner, site.home.world, position);
        if self.position_of(id, self.anchor.frame(), &site).is_none_or(has_floor) { self.returning(id) } else { None }
    }

    /// A corpse whose `release_after` has run out while it was away is gone. True if it was.
    pub fn drop_if_expired(&self, id: ThingId, now: f64) -> bool {
        let expires = |thing: &Thing<Entry>| thing.kept.as_ref()?.extra.as_ref().filter(|it| it.corpse)?.expires;
        let has_expired = self.things().get(id).and_then(expires).is_some_and(|expires| expires <= now);
        has_expired && self.remove(id).is_some()
    }

    /// All, with the present ones as they are now. `on_killed` gets those that read as killed. Runs user code.
    pub fn write_to(&self, lives: &Lives, writer: &mut MemoryWriter, mut on_killed: impl FnMut(&Entry, f64)) {
        let mut present = self.read_the_live(lives);
        for (id, thing) in self.things().iter() {
            let record = present.remove(&id).or_else(|| thing.kept.as_deref().cloned()).unwrap_or_default();
            match record.killed {
                // The kill of a corpse was counted when it died.
                Some(_) if thing.is_corpse() => {}
                Some(time) => on_killed(&thing.own, time),
                None => writer.add_of_entry(&thing.own.name, record),
            }
        }
    }

    /// In the world. No viewer may ever come near one that fell out of the world, so that one loses its place, and
    /// returns at its source.
    fn position_of(&self, id: ThingId, frame: Affine3A, site: &Site) -> Option<Vec3> {
        let kept = self.things().get(id)?.kept.as_deref().and_then(Record::position)?;
        let position = frame.transform_point3(kept.into());
        let offset = position - site.home.position;
        if site.up.is_some_and(|up| -offset.dot(up) > site.ring.max(offset.reject_from_normalized(up).length())) {
            self.edit(id, |thing| thing.kept.as_deref_mut().map(FirstPoses::forget_poses));
            return None;
        }
        Some(position)
    }
}

/// When a memory has to look for those that are away and near a viewer.
#[derive(Default)]
pub struct Lookout {
    /// The odometer's reading before which no viewer can be near one.
    asleep_until: Cell<f64>,
    frames: Cell<u32>,
}

impl Lookout {
    pub fn count_frame(&self) {
        self.frames.update(|frames| frames.wrapping_add(1));
    }

    pub fn is_its_turn(&self) -> bool {
        self.frames.get().is_multiple_of(FRAMES_PER_LOOK)
    }

    pub fn is_due(&self, around: Surroundings) -> bool {
        around.are_readings_void || around.travelled >= self.asleep_until.get() || self.is_its_turn()
    }

    /// `leeway` is how far the viewers can go before one is near.
    pub fn sleep(&self, around: Surroundings, leeway: f32) {
        self.asleep_until.set(around.travelled + f64::from(leeway));
    }
}

/// Where a source is.
struct Site {
    home: Place,
    /// Its `ring_spawn_in`.
    ring: f32,
    up: Option<Vec3>,
}

impl Site {
    fn of(spawner: &Spawner, source: SourceId) -> Option<Self> {
        let up = spawner.sources.up_of(source);
        let population = spawner.population.borrow();
        let rings = population.get_source(source)?.rules.rings.in_force(population.limits.ring_scale as f32);
        Some(Self { home: population.source_place(source)?, ring: rings.spawn_in, up })
    }
}

fn has_floor(spawner: &Spawner, world: WorldId, position: Vec3) -> bool {
    spawner.sources.placer.has_floor_under(world, Bounds::between(position, position).grown(1.0))
}
