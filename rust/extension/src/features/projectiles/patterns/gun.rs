//! What each pattern of a playing tree fires with.

use std::cell::Cell;
use std::rc::{Rc, Weak};
use std::sync::{self, Arc};

use glam::Vec3;
use spawn_budget_core::patterns::{self, Built, Muzzle, Reading, Refusal, Rules};

use super::aim::Aiming;
use super::children::Child;
use crate::engine::{Link, StateCell};
use crate::features::projectiles::node::{Combat, Kind, Traits};
use crate::features::projectiles::set::ProjectileSet;
use crate::lives::NodeInLife;

pub type Pattern = patterns::Pattern<Gun>;

/// A pattern resource, whatever its class.
pub trait PatternResource {
    fn reading(&self) -> PatternReading;
}

#[derive(Clone, Copy)]
pub struct PatternKey(pub Link<dyn PatternResource>);

#[derive(Default)]
pub struct PatternReading {
    pub rules: Arc<Rules>,
    /// It lapses when the resource is edited.
    pub edition: sync::Weak<()>,
    pub projectiles: String,
    pub with: Vec<PatternKey>,
    pub next: Option<PatternKey>,
    pub child: Option<PatternKey>,
}

/// What all the patterns of one emitter have in common.
#[derive(Default)]
pub struct Battery {
    pub aiming: Aiming,
    /// How far the emitter has moved in this tick.
    pub shift: Rc<Cell<Vec3>>,
}

pub struct Gun {
    pub battery: Rc<Battery>,
    /// From the emitter. Empty is the emitter's own node.
    pub path: String,
    pub set: StateCell<Weak<ProjectileSet>>,
    /// A pattern that contains itself ends at the capacity, and does not recycle.
    pub refuses_when_full: Cell<bool>,
    shooter: Option<NodeInLife>,
    play_tag: Option<u32>,
    edition: sync::Weak<()>,
    /// The node's own kind, and the one that was made from it.
    kinds: StateCell<Option<[Rc<Kind>; 2]>>,
}

impl PartialEq for PatternKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

pub fn build(
    root: PatternKey,
    battery: &Rc<Battery>,
    shooter: Option<NodeInLife>,
    play_tag: Option<u32>,
) -> Result<Built<Gun>, Refusal> {
    Pattern::build(root, |key| {
        let PatternReading { rules, edition, projectiles: path, with, next, child } =
            key.0.read(|resource| resource.reading()).unwrap_or_default();
        let (set, refuses_when_full, kinds) = Default::default();
        let gun = Gun { battery: battery.clone(), path, set, refuses_when_full, shooter, play_tag, edition, kinds };
        Reading { rules, gun, with, next, child }
    })
}

impl Gun {
    pub fn is_outdated(&self) -> bool {
        self.edition.strong_count() == 0
    }

    /// `None` while its node is not in the tree.
    pub fn set(&self) -> Option<Rc<ProjectileSet>> {
        self.set.borrow().upgrade().filter(|set| set.is_present.get())
    }
}

/// That of the pattern's projectiles, given that of their node's own.
pub fn kind_of(pattern: &Pattern, own: &Rc<Kind>, muzzle: &Muzzle, is_on_a_peer: bool) -> Rc<Kind> {
    let Pattern { rules, gun, child, .. } = pattern;
    let mut kinds = gun.kinds.borrow_mut();
    let (is_mirrored, is_a_replica) = (muzzle.is_mirrored(), is_on_a_peer && gun.play_tag.is_some());
    kinds.take_if(|[made_from, made]| {
        !Rc::ptr_eq(made_from, own)
            || (made.traits.is_mirrored, made.traits.is_a_replica) != (is_mirrored, is_a_replica)
    });
    let make = || {
        let child = child.clone().map(|pattern| Child {
            pattern,
            when: rules.child_when,
            after: rules.child_after,
            ends_parent: rules.child_ends_parent,
        });
        let combat = if is_a_replica { Combat::default() } else { own.traits.combat };
        let traits = Traits { combat, shooter: gun.shooter, child, is_mirrored, play_tag: gun.play_tag, is_a_replica };
        let carrier = rules.launch.follows_emitter.then(|| gun.battery.shift.clone());
        [own.clone(), Kind::new(rules.motion(&own.motion, muzzle), carrier, traits)]
    };
    kinds.get_or_insert_with(make)[1].clone()
}
