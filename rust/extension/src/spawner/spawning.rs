//! One spawn, from a request to an announced life.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::spawner::{LifeId, Order, Refusal, RequestId};

use super::announce::Step;
use super::requests::{Origin, Progress, RequestData};
use super::{LifeData, LifeObserver, LiveInstance, SpawnParent, Spawner};
use crate::engine::{StateCell, Stopwatch, is_idle, messages, name};
use crate::pool::{Instance, Scene, SpawnProperties};
use crate::space::Pose;

#[expect(clippy::large_enum_variant, reason = "one lives on the stack for one call")]
pub(super) enum Admission {
    /// It goes on waiting until there is an instance, because `_init` may look at the counts, or cancel it.
    Waiting(RequestId),
    Immediate(Order, RequestData),
}

/// What is needed of a request while the population cannot be borrowed.
struct SpawnArgs {
    scene: Rc<Scene>,
    spawn_parent: Rc<SpawnParent>,
    pose: Pose,
    properties: SpawnProperties,
    source: Option<Gd<Node>>,
    observer: Option<Rc<dyn LifeObserver>>,
}

impl SpawnArgs {
    /// A source's properties are yet to be added.
    fn of(data: &RequestData) -> Option<Self> {
        let properties =
            if let Origin::Direct { properties, .. } = &data.origin { properties.clone() } else { Default::default() };
        let (scene, spawn_parent, observer) = (data.scene.clone(), data.spawn_parent.clone(), data.observer.clone());
        Some(Self { scene, spawn_parent, pose: data.pose?, properties, source: None, observer })
    }
}

struct Obtained {
    instance: Rc<Instance>,
    holder: Gd<Node>,
    was_pooled: bool,
    is_replicated: bool,
}

impl Spawner {
    /// What spawning the request is likely to cost.
    pub(super) fn predict_spawn(&self, scene: &Rc<Scene>, spawn_parent: &SpawnParent) -> f64 {
        let parked = spawn_parent.container_id().and_then(|holder| self.pool.peek(&self.pool.free_list(holder, scene)));
        let costs = &scene.costs;
        let reuse = parked.map(|it| if it.is_restored() { &costs.spawn_reused } else { &costs.restore_and_spawn });
        reuse.map(|meter| meter.predict()).filter(|cost| cost.is_finite()).unwrap_or_else(|| costs.spawn_new.predict())
    }

    /// `Ok(None)` where the instance did not outlive its own announcement.
    pub(super) fn spawn(&self, admission: Admission) -> Result<Option<Gd<Node>>, Refusal> {
        let stopwatch = Stopwatch::start();
        let args = self.args_for(&admission).ok_or(Refusal::Invalid)?;
        let costs = &args.scene.costs;
        let parked = args
            .spawn_parent
            .container_id()
            .and_then(|holder| self.pool.peek(&self.pool.free_list(holder, &args.scene)));
        let reuse_meter =
            if parked.is_some_and(|it| it.is_restored()) { &costs.spawn_reused } else { &costs.restore_and_spawn };

        let obtained = self.obtain(&args, matches!(admission, Admission::Immediate(..)))?;
        let Obtained { instance, holder, was_pooled, is_replicated } = &obtained;
        let live = self.begin_life(admission, &args, instance).inspect_err(|_| self.pool.give_back(instance))?;
        let at = if args.source.is_some() { args.pose.scaled(instance.authored_scale()) } else { args.pose };
        if *was_pooled {
            self.pool.wake(instance, holder, at, &args.properties);
        } else {
            self.pool.enter(instance, holder, at, &args.properties);
        }
        if *is_replicated {
            self.add_exit_marker(&args.spawn_parent);
        }
        self.finish_birth(&live, *was_pooled);
        (if *was_pooled { reuse_meter } else { &costs.spawn_new }).record(stopwatch);
        Ok(instance.root())
    }

    fn args_for(&self, admission: &Admission) -> Option<SpawnArgs> {
        let id = match admission {
            Admission::Immediate(_, data) => return SpawnArgs::of(data),
            Admission::Waiting(id) => *id,
        };
        let population = self.population.borrow();
        let request = population.get_request(id)?;
        let mut args = SpawnArgs::of(&request.data)?;
        if let (Origin::Source { entry, .. }, Some(source)) = (&request.data.origin, request.order.source) {
            let (entry, link) = (entry.clone(), population.get_source(source)?.data.link);
            drop(population);
            let layers = [&link.read(|it| it.options())?.properties, &entry.get(name!(c"properties")).try_to().ok()?];
            (args.source, args.properties) = (link.node(), SpawnProperties::of_source(link.node()?, layers));
        }
        Some(args)
    }

    /// A parked instance if there is one, else a new one. Only an immediate spawn can find its parent busy.
    fn obtain(&self, args: &SpawnArgs, is_immediate: bool) -> Result<Obtained, Refusal> {
        let SpawnArgs { scene, spawn_parent, .. } = args;
        if let Err(problem) = scene.dimension() {
            messages::error(format!(
                "Scene \"{}\" {problem} and is not spawned. Use a scene whose root is a Node3D.",
                scene.label()
            ));
            return Err(Refusal::Invalid);
        }
        if spawn_parent.replicates(scene) {
            return self.obtain_replicated(args);
        }
        let holder = self.container_of(spawn_parent).ok_or(Refusal::NoParent)?;
        let free_list = self.pool.free_list(holder.instance_id(), scene);
        let can_add = || !is_immediate || is_idle(&holder);
        let parked = self.pool.peek(&free_list).filter(|_| args.properties.allow_reuse(scene));
        if parked.is_some_and(|parked| !parked.needs_idle_parent() || can_add())
            && let Some(instance) = self.pool.take(&free_list)
        {
            return Ok(Obtained { instance, holder, was_pooled: true, is_replicated: false });
        }
        if !(holder.is_instance_valid() && can_add()) {
            return Err(Refusal::NoParent);
        }
        let instance = self.pool.build(scene, Some(&free_list)).ok_or(Refusal::Invalid)?;
        Ok(Obtained { instance, holder, was_pooled: false, is_replicated: false })
    }

    fn obtain_replicated(&self, args: &SpawnArgs) -> Result<Obtained, Refusal> {
        let holder = self.parent_as_holder(&args.spawn_parent).ok_or(Refusal::NoParent)?;
        let instance = self.pool.build(&args.scene, None).ok_or(Refusal::Invalid)?;
        if let Some(mut root) = instance.root() {
            // The names that Godot makes up contain "@", which does not replicate.
            let name = format!("{}_{}", root.get_name(), self.population.borrow().totals().spawned);
            root.set_name(&name);
        }
        Ok(Obtained { instance, holder, was_pooled: false, is_replicated: true })
    }

    /// The bookkeeping of a birth. It runs no user code.
    fn begin_life(
        &self,
        admission: Admission,
        args: &SpawnArgs,
        instance: &Rc<Instance>,
    ) -> Result<Rc<LiveInstance>, Refusal> {
        instance.root().ok_or(Refusal::Invalid)?;
        args.spawn_parent.parent_node().ok_or(Refusal::NoParent)?;
        let live = Rc::new(LiveInstance {
            id: Cell::new(LifeId::default()),
            instance: instance.clone(),
            spawn_parent: args.spawn_parent.clone(),
            source: Cell::new(args.source.clone().into()),
            observer: args.observer.clone(),
            handle: StateCell::default(),
            step: Cell::new(Step::SourceSpawned),
            is_being_born: Cell::new(true),
            postponed_end: Cell::new(None),
            end: Cell::new(None),
            owes_returned_hooks: Cell::new(true),
            is_unwanted: Cell::new(false),
            is_prepaid: Cell::new(false),
        });
        let life = LifeData { root: instance.spatial, live: live.clone() };
        let (id, data) = match admission {
            Admission::Waiting(request) => {
                self.population.borrow_mut().begin_life(request, life).ok_or(Refusal::Invalid)?
            }
            Admission::Immediate(order, data) => (self.population.borrow_mut().begin_life_now(order, life)?, data),
        };
        live.id.set(id);
        self.lives.borrow_mut().insert(instance.id, live.clone());
        live.observer.iter().for_each(|observer| observer.born(id));
        if let Origin::Direct { handle: Some(handle), .. } = data.origin {
            handle.progress.set(Progress::Spawned(id));
            live.handle.replace(Some(handle.object));
        }
        Ok(live)
    }

    fn finish_birth(&self, live: &Rc<LiveInstance>, was_pooled: bool) {
        if !live.instance.root().is_some_and(|root| root.is_inside_tree()) {
            // A setter in `properties` freed it, or its parent, before it could enter the tree.
            self.notice_exit(live.instance.id);
            live.instance.root().filter(|root| root.get_parent().is_none()).inspect(|_| live.instance.queue_free());
        }
        live.instance.call_spawned_hooks(&live.source_node().to_variant(), was_pooled, || live.end.get().is_none());
        self.announce(live);
        live.is_being_born.set(false);
        if let Some(reason) = live.postponed_end.take() {
            self.end(live, reason);
        }
    }
}
