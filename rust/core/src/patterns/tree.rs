//! A pattern with all that it holds, and the limits on that.

use std::rc::Rc;
use std::sync::Arc;

use super::rules::Rules;
use crate::projectiles::MOST_PROJECTILES;

/// The most that `count` may be, and the most projectiles in one volley.
pub const MOST_COUNT: u32 = 1 << 16;
pub const MOST_LAYERS: u32 = 256;
/// How many times one pattern may lie inside another.
pub const MOST_DEPTH: usize = 8;
const MOST_PATTERNS: usize = 256;
const MOST_VOLLEYS_PER_SECOND: f64 = 10_000.0;

#[derive(Debug)]
pub struct Pattern<Gun> {
    pub rules: Arc<Rules>,
    /// What it fires with.
    pub gun: Gun,
    pub with: Vec<Rc<Self>>,
    pub next: Option<Rc<Self>>,
    pub child: Option<Rc<Self>>,
}

/// One pattern as the engine has it, with the keys of those that it holds.
pub struct Reading<Key, Gun> {
    pub rules: Arc<Rules>,
    pub gun: Gun,
    pub with: Vec<Key>,
    pub next: Option<Key>,
    pub child: Option<Key>,
}

pub struct Built<Gun> {
    pub root: Rc<Pattern<Gun>>,
    /// Then it has been cut off at the limits.
    pub contains_itself: bool,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("its patterns lie more than {MOST_DEPTH} deep in each other. Use fewer levels of with and child")]
    TooDeep,
    #[error("it holds more than {MOST_PATTERNS} patterns. Use volleys and loops in place of copies")]
    TooMany,
    #[error("count times layers is over {MOST_COUNT}. Lower one of them")]
    VolleyTooLarge,
    #[error("it has more than {MOST_VOLLEYS_PER_SECOND} volleys in a second. Raise interval")]
    TooOften,
    #[error("it fires more than {MOST_PROJECTILES} projectiles in a second. Lower count, or raise interval")]
    TooDense,
}

/// The most in any one second.
#[derive(Default)]
struct Load {
    volleys: f64,
    projectiles: f64,
}

struct Builder<Key, Read> {
    read: Read,
    lineage: Vec<Key>,
    patterns: usize,
    contains_itself: bool,
}

impl<Gun> Pattern<Gun> {
    pub fn build<Key: Clone + PartialEq>(
        root: Key,
        read: impl FnMut(&Key) -> Reading<Key, Gun>,
    ) -> Result<Built<Gun>, Refusal> {
        let mut builder = Builder { read, lineage: Vec::new(), patterns: 0, contains_itself: false };
        let root = builder.build(root, 0)?;
        root.check()?;
        Ok(Built { root, contains_itself: builder.contains_itself })
    }

    /// Itself first.
    pub fn all(self: &Rc<Self>) -> Vec<Rc<Self>> {
        let held = self.with.iter().chain(&self.next).chain(&self.child);
        std::iter::once(self.clone()).chain(held.flat_map(Self::all)).collect()
    }

    /// A child runs once for each projectile, so only the node's capacity can limit all of those together.
    fn check(self: &Rc<Self>) -> Result<(), Refusal> {
        let all = self.all();
        if all.iter().any(|it| u64::from(it.rules.count) * u64::from(it.rules.layers) > MOST_COUNT.into()) {
            return Err(Refusal::VolleyTooLarge);
        }
        for root in all.iter().filter_map(|pattern| pattern.child.as_ref()).chain([self]) {
            let Load { volleys, projectiles } = root.load(1.0);
            if volleys > MOST_VOLLEYS_PER_SECOND {
                return Err(Refusal::TooOften);
            }
            if projectiles > MOST_PROJECTILES as f64 {
                return Err(Refusal::TooDense);
            }
        }
        Ok(())
    }

    /// Where it begins so many times in a second.
    fn load(&self, starts: f64) -> Load {
        let Rules { volleys, loops, interval, count, layers, .. } = *self.rules;
        let rounds = (starts * times(loops)).min((1.0 / self.round_seconds()).ceil().max(1.0));
        let own = (rounds * times(volleys)).min((1.0 / interval).ceil().max(1.0));
        let mut load = Load { volleys: own, projectiles: own * f64::from(count) * f64::from(layers) };
        for other in self.with.iter().chain(&self.next) {
            let Load { volleys, projectiles } = other.load(rounds);
            load.volleys += volleys;
            load.projectiles += projectiles;
        }
        load
    }

    fn round_seconds(&self) -> f64 {
        let whole = |pattern: &Rc<Self>| repeated(pattern.round_seconds(), pattern.rules.loops);
        let own = self.rules.delay + repeated(self.rules.interval, self.rules.volleys);
        self.with.iter().map(whole).fold(own, f64::max) + self.next.as_ref().map_or(0.0, whole)
    }
}

fn times(count: u64) -> f64 {
    if count == 0 { f64::INFINITY } else { count as f64 }
}

fn repeated(seconds: f64, count: u64) -> f64 {
    if seconds > 0.0 { seconds * times(count) } else { 0.0 }
}

impl<Key: Clone + PartialEq, Gun, Read: FnMut(&Key) -> Reading<Key, Gun>> Builder<Key, Read> {
    fn build(&mut self, key: Key, depth: usize) -> Result<Rc<Pattern<Gun>>, Refusal> {
        let Reading { rules, gun, with, next, child } = (self.read)(&key);
        self.patterns += 1;
        self.lineage.push(key);
        let mut beside = Vec::new();
        for key in with {
            beside.extend(self.build_held(Some(key), depth + 1)?);
        }
        let child = self.build_held(child, depth + 1)?;
        // One that follows is no deeper, unless the chain has come round.
        let comes_round = next.as_ref().is_some_and(|key| self.lineage.contains(key));
        let next = self.build_held(next, depth + usize::from(comes_round))?;
        self.lineage.pop();
        Ok(Rc::new(Pattern { rules, gun, with: beside, next, child }))
    }

    fn build_held(&mut self, key: Option<Key>, depth: usize) -> Result<Option<Rc<Pattern<Gun>>>, Refusal> {
        let Some(key) = key else { return Ok(None) };
        self.contains_itself |= self.lineage.contains(&key);
        if depth <= MOST_DEPTH && self.patterns < MOST_PATTERNS {
            return self.build(key, depth).map(Some);
        }
        if self.contains_itself {
            return Ok(None);
        }
        Err(if depth > MOST_DEPTH { Refusal::TooDeep } else { Refusal::TooMany })
    }
}
