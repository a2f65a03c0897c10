//! One spawn, from a request to an announced life.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::spawner::{LifeId, Order, Refusal, RequestId};

use super::announce::Step;
use super::homes::is_idle;
use super::request::Progress;
use super::{Errand, Home, LifeData, Living, Origin, SpawnSource, Sponsor};
use crate::engine::{Stopwatch, Valid, messages};
use crate::pool::{Instance, Scene, SpawnProperties};
use crate::runtime::Runtime;

#[expect(clippy::large_enum_variant, reason = "one lives on the stack for one call")]
pub(super) enum Admission {
    /// It goes on waiting until there is an instance, because `_init` may look at the counts, or cancel it.
    Waiting(RequestId),
    Immediate(Order, Errand),
}

/// What is needed of an errand while the ledger cannot be borrowed.
struct Brief {
    scene: Rc<Scene>,
    home: Rc<Home>,
    transform: Transform3D,
    properties: SpawnProperties,
    source: Option<Gd<SpawnSource>>,
    sponsor: Option<Rc<dyn Sponsor>>,
}

impl Brief {
    fn of(errand: &Errand, source: Option<Gd<SpawnSource>>) -> Self {
        let properties = match (&errand.origin, &source) {
            (Origin::Direct { properties, .. }, _) => properties.clone(),
            (Origin::Source { entry, .. }, Some(source)) => SpawnProperties::of_source(
                source.clone().upcast(),
                [&source.bind().properties.0, &entry.bind().properties.0],
            ),
            (Origin::Source { .. }, None) => SpawnProperties::default(),
        };
        let (scene, home, sponsor) = (errand.scene.clone(), errand.home.clone(), errand.sponsor.clone());
        Self { scene, home, transform: errand.transform, properties, source, sponsor }
    }
}

struct Obtained {
    instance: Rc<Instance>,
    holder: Gd<Node>,
    was_pooled: bool,
    is_replicated: bool,
}

impl Runtime {
    /// What spawning the errand is likely to cost.
    pub(super) fn predict_spawn(&self, scene: &Rc<Scene>, home: &Home) -> f64 {
        let parked = home.container_id().and_then(|holder| self.pool.peek(&self.pool.shelf(holder, scene)));
        let costs = &scene.costs;
        let reuse = parked.map(|it| if it.is_restored() { &costs.spawn_reused } else { &costs.restore_and_spawn });
        reuse.map(|meter| meter.predict()).filter(|cost| cost.is_finite()).unwrap_or_else(|| costs.spawn_new.predict())
    }

    /// `Ok(None)` where the instance did not outlive its own announcement.
    pub(super) fn spawn(&self, admission: Admission) -> Result<Option<Gd<Node3D>>, Refusal> {
        let stopwatch = Stopwatch::start();
        let brief = self.brief_for(&admission).ok_or(Refusal::Invalid)?;
        let costs = &brief.scene.costs;
        let parked =
            brief.home.container_id().and_then(|holder| self.pool.peek(&self.pool.shelf(holder, &brief.scene)));
        let reuse_meter =
            if parked.is_some_and(|it| it.is_restored()) { &costs.spawn_reused } else { &costs.restore_and_spawn };

        let obtained = self.obtain(&brief, matches!(admission, Admission::Immediate(..)))?;
        let Obtained { instance, holder, was_pooled, is_replicated } = &obtained;
        let living = self.begin_life(admission, &brief, instance).inspect_err(|_| self.pool.give_back(instance))?;
        let mut at = brief.transform;
        if brief.source.is_some() {
            at.basis = at.basis * Basis::from_scale(instance.authored_scale());
        }
        if *was_pooled {
            self.pool.wake(instance, holder, at, &brief.properties);
        } else {
            self.pool.enter(instance, holder, at, &brief.properties);
        }
        if *is_replicated {
            self.post_canary(&brief.home);
        }
        self.finish_birth(&living, *was_pooled);
        (if *was_pooled { reuse_meter } else { &costs.spawn_new }).record(stopwatch);
        Ok(instance.root())
    }

    fn brief_for(&self, admission: &Admission) -> Option<Brief> {
        match admission {
            Admission::Immediate(_, errand) => Some(Brief::of(errand, None)),
            Admission::Waiting(id) => {
                let ledger = self.ledger.borrow();
                let request = ledger.get_request(*id)?;
                let source = request.order.source.and_then(|source| ledger.get_source(source)?.data.node.valid());
                Some(Brief::of(&request.data, source))
            }
        }
    }

    /// A parked instance if there is one, else a new one. Only an immediate spawn can find its parent busy.
    fn obtain(&self, brief: &Brief, is_immediate: bool) -> Result<Obtained, Refusal> {
        let Brief { scene, home, .. } = brief;
        if let Some(problem) = scene.root_problem() {
            messages::error(format!(
                "Scene \"{}\" {problem} and is not spawned. Use a scene whose root is a Node3D.",
                scene.label()
            ));
            return Err(Refusal::Invalid);
        }
        if home.replicates(scene) {
            return self.obtain_replicated(brief);
        }
        let holder = self.container_of(home).ok_or(Refusal::NoParent)?;
        let shelf = self.pool.shelf(holder.instance_id(), scene);
        let can_add = || !is_immediate || is_idle(&holder);
        let parked = self.pool.peek(&shelf).filter(|_| brief.properties.allow_reuse(scene));
        if parked.is_some_and(|parked| !parked.needs_idle_parent() || can_add())
            && let Some(instance) = self.pool.take(&shelf)
        {
            return Ok(Obtained { instance, holder, was_pooled: true, is_replicated: false });
        }
        if !(holder.is_instance_valid() && can_add()) {
            return Err(Refusal::NoParent);
        }
        let instance = self.pool.build(scene, Some(&shelf)).ok_or(Refusal::Invalid)?;
        Ok(Obtained { instance, holder, was_pooled: false, is_replicated: false })
    }

    fn obtain_replicated(&self, brief: &Brief) -> Result<Obtained, Refusal> {
        let holder = self.parent_as_holder(&brief.home).ok_or(Refusal::NoParent)?;
        let instance = self.pool.build(&brief.scene, None).ok_or(Refusal::Invalid)?;
        if let Some(mut root) = instance.root() {
            // The names that Godot makes up contain "@", which does not replicate.
            let name = format!("{}_{}", root.get_name(), self.ledger.borrow().totals().spawned);
            root.set_name(&name);
        }
        Ok(Obtained { instance, holder, was_pooled: false, is_replicated: true })
    }

    /// The bookkeeping of a birth. It runs no user code.
    fn begin_life(&self, admission: Admission, brief: &Brief, instance: &Rc<Instance>) -> Result<Rc<Living>, Refusal> {
        let root = instance.root().ok_or(Refusal::Invalid)?;
        brief.home.parent_node().ok_or(Refusal::NoParent)?;
        let living = Rc::new(Living {
            id: Cell::new(LifeId::default()),
            instance: instance.clone(),
            home: brief.home.clone(),
            source: Cell::new(brief.source.clone().into()),
            sponsor: brief.sponsor.clone(),
            handle: RefCell::default(),
            step: Cell::new(Step::SourceSpawned),
            is_being_born: Cell::new(true),
            postponed_end: Cell::new(None),
            end: Cell::new(None),
            owes_returned_hooks: Cell::new(true),
            is_unwanted: Cell::new(false),
            is_prepaid: Cell::new(false),
        });
        let data = LifeData { root, living: living.clone() };
        let (id, errand) = match admission {
            Admission::Waiting(request) => {
                self.ledger.borrow_mut().begin_life(request, data).ok_or(Refusal::Invalid)?
            }
            Admission::Immediate(order, errand) => (self.ledger.borrow_mut().begin_life_now(order, data)?, errand),
        };
        living.id.set(id);
        self.spawning.lives.borrow_mut().insert(instance.id, living.clone());
        living.sponsor.iter().for_each(|sponsor| sponsor.born(id));
        if let Origin::Direct { handle: Some(mut handle), .. } = errand.origin {
            handle.bind_mut().progress = Progress::Spawned(id);
            living.handle.replace(Some(handle));
        }
        Ok(living)
    }

    fn finish_birth(&self, living: &Rc<Living>, was_pooled: bool) {
        if !living.instance.root().is_some_and(|root| root.is_inside_tree()) {
            // A setter in `properties` freed it, or its parent, before it could enter the tree.
            self.notice_exit(living.instance.id);
            living.instance.root().filter(|root| root.get_parent().is_none()).inspect(|_| living.instance.queue_free());
        }
        living
            .instance
            .call_spawned_hooks(&living.source_node().to_variant(), was_pooled, || living.end.get().is_none());
        self.announce(living);
        living.is_being_born.set(false);
        if let Some(reason) = living.postponed_end.take() {
            self.end(living, reason);
        }
    }
}
