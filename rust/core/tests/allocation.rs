//! A frame in the steady state allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use glam::Vec3;
use spawn_budget_core::crowds::{Roster, Simulation, Target, Threads, Toll};
use spawn_budget_core::lives::{DespawnRing, LifeState};
use spawn_budget_core::population::{Host, Limits, Population};
use spawn_budget_core::requests::{Destination, Order};
use spawn_budget_core::saves::Effect;
use spawn_budget_core::sources::{Shortfall, SourceRules};
use spawn_budget_core::{Budget, Place, WorldId};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged. Growing goes through `alloc` too.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Nothing;

impl Host for Nothing {
    type Source = ();
    type Request = ();
    type Life = ();
}

fn on_circle(turns: f32) -> Place {
    let (sine, cosine) = (turns * std::f32::consts::TAU).sin_cos();
    Place { world: WorldId(1), position: Vec3::new(cosine, 0.0, sine) * 300.0 }
}

fn frame(population: &mut Population<Nothing>, budget: &mut Budget, shortfalls: &mut Vec<Shortfall>, viewer: Place) {
    population.viewers.clear();
    population.viewers.add_member(viewer, Vec3::NEG_Z);
    population.advance(1.0 / 60.0);
    population.survey(shortfalls);
    for shortfall in shortfalls.iter() {
        let destination = Destination::At(population.source_place(shortfall.source).unwrap_or(viewer));
        let order = Order {
            destination,
            weight: 1.0,
            essential: false,
            ring: DespawnRing::OfSource,
            source: Some(shortfall.source),
            entry: Some(0),
            is_member: false,
            group: Default::default(),
        };
        for _ in 0..population.grant(*shortfall).unwrap_or(0) {
            assert!(population.request(order, ()).is_ok());
        }
    }
    population.scan(|_| None);
    population.enforce_ceiling(|_| None);
    population.rescore_if_due();
    loop {
        let despawn = population.next_despawn(|_| None);
        let spawn = population.next_to_spawn(&Budget::default()).map(|(request, _)| request);
        let Limits { despawns, spawns, .. } = &mut population.limits;
        let offers = [despawn.map(|_| despawns.offer(0.1)), spawn.map(|_| spawns.offer(0.1))];
        let Some(worker) = budget.next(&offers) else { break };
        [despawns, spawns][worker].used += 1;
        if worker == 0
            && let Some(despawn) = despawn
        {
            population.set_life_state(despawn.life, LifeState::Ended(despawn.reason));
            assert!(population.remove_life(despawn.life).is_some());
        } else {
            assert!(spawn.and_then(|request| population.begin_life(request, ())).is_some());
        }
    }
    budget.close_frame();
    population.close_frame();
}

#[test]
fn a_lap_of_filling_and_emptying_allocates_nothing_once_the_storage_has_grown() {
    let mut population = Population::default();
    let mut budget = Budget::default();
    let mut shortfalls = Vec::new();
    for index in 0..100 {
        population.add_source((), SourceRules::default(), on_circle(index as f32 / 100.0));
    }
    let mut allocations = [0; 3];
    let mut spawns = [0; 3];
    for lap in 0..3 {
        let allocations_before = ALLOCATIONS.get();
        let spawns_before = population.totals().spawned;
        for step in 0..2000 {
            frame(&mut population, &mut budget, &mut shortfalls, on_circle(step as f32 / 2000.0));
        }
        allocations[lap] = ALLOCATIONS.get() - allocations_before;
        spawns[lap] = population.totals().spawned - spawns_before;
    }
    assert!(allocations[0] > 0, "the counter counts");
    assert_eq!((allocations[2], spawns[2]), (0, 2400));
}

#[test]
fn crowds_that_chase_fight_and_burn_on_a_navmesh_allocate_nothing() {
    let mut all = Simulation::default();
    let kind = all.join(Roster::default());
    let region = all.navmesh.begin_region(Toll { layers: 1, enter_cost: 0.0, travel_cost: 1.0 }, None);
    let threads = Threads::default();
    for cell in 0..400 {
        let corner = Vec3::new((cell % 20) as f32 - 10.0, 0.0, (cell / 20) as f32 - 10.0);
        all.navmesh
            .add_polygon(region, &[Vec3::ZERO, Vec3::X, Vec3::X + Vec3::Z, Vec3::Z].map(|it| (corner + it) * 4.0));
        all.crowd(kind).add(corner * 4.0, None);
    }
    all.navmesh.open_region(region);
    all.crowd(kind).targets().push(Target { key: 1, position: Vec3::ZERO });
    let enemy = all.join(Roster::default());
    let guards: Vec<_> =
        (0..40).filter_map(|x| all.crowd(enemy).add(Vec3::new(x as f32 - 20.0, 0.0, 30.0), None)).collect();
    all.crowd(enemy).send(&guards, Vec3::Z * 20.0);
    all.crowd(enemy).set_enemies([kind]);
    for id in guards {
        let burn = Effect { duration: 99.0, speed_scale: 0.5, damage_per_second: 1.0, color: [1.0; 4] };
        all.crowd(enemy).apply_effect(id, 1, burn);
    }
    let mut blows = 0;
    let mut laps = [0; 3];
    for allocations in &mut laps {
        let before = ALLOCATIONS.get();
        for tick in 0..600 {
            all.crowd(kind).targets()[0].position = on_circle(tick as f32 / 600.0).position / 10.0;
            all.level.plan_tiles();
            all.level.cut_tiles();
            all.step(1.0 / 60.0, &[], &threads);
            blows += all.crowd(kind).blows().count();
            all.crowd(kind).harms().clear();
            all.crowd(enemy).harms().clear();
        }
        *allocations = ALLOCATIONS.get() - before;
    }
    assert!(blows > 0 && laps[0] > 0 && laps[2] == 0, "{laps:?}, {blows} blows");
}
