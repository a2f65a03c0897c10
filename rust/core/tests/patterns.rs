//! Patterns and flight, with no engine: seeded patterns are played at several tick rates and compared.

use std::rc::Rc;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec2, Vec3};
use rand::{RngExt, SeedableRng};
use spawn_budget_core::patterns::{
    Aim, Launch, MOST_DEPTH, Muzzle, Pattern, Reading, Refusal, Rules, Run, Shape, Shot, Sighting,
};
use spawn_budget_core::projectiles::{Details, Flight, Kind, Motion, ProjectileId, Store, Table};
use spawn_budget_core::{Random, Unit};

const SHAPES: [Shape; 7] =
    [Shape::Ring, Shape::Fan, Shape::Line, Shape::Random, Shape::Path, Shape::Cone, Shape::Sphere];

fn plain() -> Rules {
    let launch = Launch { scale: 1.0, ..Launch::default() };
    Rules {
        count: 8,
        layers: 1,
        speed: 10.0,
        spread: 60.0,
        volleys: 1,
        loops: 1,
        interval: 0.1,
        launch,
        ..Rules::default()
    }
}

fn alone(rules: Rules) -> Rc<Pattern<()>> {
    Rc::new(Pattern { rules: rules.into(), gun: (), with: Vec::new(), next: None, child: None })
}

fn random_pattern(random: &mut Random, depth: u32) -> Rc<Pattern<()>> {
    let mut maybe = |most: f32| if random.random_bool(0.5) { random.random_range(-most..most) } else { 0.0 };
    let curve = |bend: f32, table: fn(f32) -> f32| (bend > 0.0).then(|| Arc::new(Table::new(table)));
    let launch = Launch {
        acceleration: maybe(10.0),
        final_speed: maybe(8.0),
        turn_rate: maybe(180.0),
        speed_curve: curve(maybe(1.0), |share| if (0.1..0.2).contains(&share) { 0.0 } else { 1.0 }),
        turn_curve: curve(maybe(1.0), |share| 40.0 * (share * 20.0).sin()),
        ..plain().launch
    };
    let rules = Rules {
        start_radius: maybe(2.0),
        speed_step: maybe(0.2),
        speed_variation: maybe(2.0),
        angle_variation: maybe(20.0),
        angle: maybe(180.0),
        spin: maybe(30.0).into(),
        spin_acceleration: maybe(1.0).into(),
        delay: maybe(0.5).abs().into(),
        hold: maybe(0.3),
        offset: Vec2::new(maybe(1.0), maybe(1.0)),
        sway: curve(maybe(1.0), |share| 30.0 * (share * std::f32::consts::TAU).sin()).map(|table| (table, 0.7)),
        path: (0..6).map(|_| Vec2::new(maybe(2.0), maybe(2.0))).collect(),
        shape: SHAPES[random.random_range(0..7)],
        aim: [Aim::Forward, Aim::AtTarget, Aim::AheadOfTarget, Aim::Fixed][random.random_range(0..4)],
        locks_aim: random.random_bool(0.3),
        count: random.random_range(1..=6),
        layers: random.random_range(1..=2),
        volleys: random.random_range(0..8),
        loops: random.random_range(0..3),
        interval: [0.004, 1.0 / 60.0, 0.1, 0.25][random.random_range(0..4)],
        launch,
        ..plain()
    };
    let mut held = || if depth > 0 && random.random_bool(0.5) { Some(random_pattern(random, depth - 1)) } else { None };
    Rc::new(Pattern { rules: rules.into(), gun: (), with: held().into_iter().collect(), next: held(), child: None })
}

/// Where all are after a second and a half, from an emitter that moves and turns, at a target that moves.
fn play(pattern: &Rc<Pattern<()>>, own: &Motion, dimension: Unit, seed: u64, rate: u32) -> Vec<Vec3> {
    let pose_at = |time: f64| {
        let time = time as f32;
        Muzzle::of(Affine3A::from_rotation_translation(Quat::from_rotation_y(time), Vec3::X * 3.0 * time), dimension)
    };
    let velocity = Vec3::new(-2.0, 0.0, 1.0);
    let target_at =
        |time: f64| Some(Sighting { position: Vec3::new(5.0, 0.0, 9.0) + velocity * time as f32, velocity });
    let (mut run, mut store, seconds) = (Run::new(0.0, seed), Store::<(), ()>::default(), 1.0 / f64::from(rate));
    for tick in 0..rate * 3 / 2 {
        let span = f64::from(tick) * seconds..f64::from(tick + 1) * seconds;
        let muzzle_at = |time| pose_at(span.start).towards(&pose_at(span.end), ((time - span.start) / seconds) as f32);
        let mut volleys = Vec::new();
        run.advance(pattern, span.clone(), &muzzle_at, &target_at, &mut volleys);
        for volley in volleys {
            let kind = Kind::new(volley.pattern.rules.motion(own, &volley.muzzle), None, ());
            volley.shoot(usize::MAX, |shot| {
                let mut flight = Flight::new(shot.origin, shot.velocity, shot.heading, 3.0);
                flight.age = (span.start - volley.time) as f32 - shot.hold;
                store.add(flight, kind.clone(), Details::default());
            });
        }
        store.fly(ProjectileId::default(), seconds as f32, None, |_| {});
    }
    store.iter().map(|projectile| projectile.flight.position()).collect()
}

fn shots_of(rules: Rules, dimension: Unit, target: Option<Sighting>) -> Vec<Shot> {
    let (mut volleys, mut shots) = (Vec::new(), Vec::new());
    let pattern = alone(Rules { unit: Some(Unit::Metres), ..rules });
    Run::new(0.0, 1).advance(&pattern, 0.0..10.0, &|_| Muzzle::unturned(dimension), &|_| target, &mut volleys);
    for volley in volleys {
        volley.shoot(usize::MAX, |shot| shots.push(shot));
    }
    shots
}

/// In whole degrees, as a Node2D's rotation counts them.
fn angles_in_2d(rules: Rules) -> Vec<i32> {
    let angle = |shot: &Shot| shot.velocity.z.atan2(shot.velocity.x).to_degrees().round() as i32;
    shots_of(rules, Unit::Pixels, None).iter().map(|shot| angle(shot).rem_euclid(360)).collect()
}

#[test]
fn a_pattern_has_the_same_shape_at_30_60_and_144_ticks() {
    let mut compared = 0;
    for seed in 0..150 {
        let mut random = Random::seed_from_u64(seed);
        let pattern = random_pattern(&mut random, 2);
        let dimension = if seed % 2 == 0 { Unit::Metres } else { Unit::Pixels };
        let own = match seed % 5 {
            0 => Motion { gravity: Vec3::NEG_Y * 9.8, ..Motion::default() },
            _ => Motion::default(),
        };
        let [slow, usual, fast] = [30, 60, 144].map(|rate| play(&pattern, &own, dimension, seed, rate));
        for other in [slow, fast] {
            assert_eq!(other.len(), usual.len(), "seed {seed}");
            let furthest = other.iter().zip(&usual).map(|(one, other)| one.distance(*other)).fold(0.0, f32::max);
            // A tick's way at this speed is 0.33.
            assert!(furthest < if seed % 5 == 0 { 0.25 } else { 0.06 }, "seed {seed}: {furthest} apart");
        }
        compared += usual.len();
    }
    assert!(compared > 20_000, "{compared}");
}

#[test]
fn an_arc_with_drag_is_the_same_at_any_tick_rate() {
    let own = Motion { gravity: Vec3::NEG_Y * 9.8, drag: 1.5, ..Motion::default() };
    let [slow, fast] = [30, 144].map(|rate| play(&alone(plain()), &own, Unit::Metres, 1, rate));
    assert!(slow[0].y < -3.0 && slow[0].distance(fast[0]) < 1e-3, "{} and {}", slow[0], fast[0]);
}

#[test]
fn a_seed_gives_the_same_projectiles_and_another_gives_others() {
    for seed in 0..40 {
        let beside = random_pattern(&mut Random::seed_from_u64(seed), 2);
        let rules = Rules { shape: Shape::Random, ..plain() }.into();
        let pattern = Rc::new(Pattern { rules, gun: (), with: vec![beside], next: None, child: None });
        let [first, again, other] = [7, 7, 8].map(|seed| play(&pattern, &Motion::default(), Unit::Metres, seed, 60));
        assert!(first == again && first != other, "seed {seed}");
    }
}

#[test]
fn shapes_lie_as_they_are_described() {
    assert_eq!(angles_in_2d(Rules { count: 4, ..plain() }), [0, 90, 180, 270]);
    assert_eq!(angles_in_2d(Rules { shape: Shape::Fan, count: 3, ..plain() }), [330, 0, 30]);
    assert_eq!(
        angles_in_2d(Rules { count: 1, volleys: 4, spin: 10.0, spin_acceleration: 5.0, ..plain() }),
        [0, 10, 25, 45]
    );
    assert_eq!(angles_in_2d(Rules { count: 6, gap_count: 3, gap_position: 0.0, ..plain() }), [120, 180, 240]);
    let line = shots_of(
        Rules { shape: Shape::Line, count: 5, spread: 4.0, gap_count: 1, gap_position: 0.5, ..plain() },
        Unit::Metres,
        None,
    );
    assert_eq!(line.iter().map(|shot| shot.origin.x).collect::<Vec<_>>(), [2.0, 1.0, -1.0, -2.0]);
    assert!(line.iter().all(|shot| shot.velocity == Vec3::NEG_Z * 10.0));

    let sphere = shots_of(Rules { shape: Shape::Sphere, count: 200, ..plain() }, Unit::Metres, None);
    assert!(sphere.iter().map(|shot| shot.heading).sum::<Vec3>().length() < 1.0);
    let cone = shots_of(Rules { shape: Shape::Cone, count: 50, ..plain() }, Unit::Metres, None);
    let widest = cone.iter().map(|shot| shot.heading.angle_between(Vec3::NEG_Z)).fold(0.0, f32::max);
    assert!((widest.to_degrees() - 30.0).abs() < 0.01, "{widest}");
}

#[test]
fn a_shot_ahead_of_a_target_meets_it_and_one_that_cannot_goes_straight_at_it() {
    let rules = || Rules { count: 1, aim: Aim::AheadOfTarget, ..plain() };
    let position = Vec3::new(3.0, 2.0, -20.0);
    let shot = shots_of(rules(), Unit::Metres, Some(Sighting { position, velocity: Vec3::X * 6.0 }))[0];
    let seconds = position.z / shot.velocity.z;
    assert!((shot.velocity * seconds).distance(position + Vec3::X * 6.0 * seconds) < 1e-3);
    let shot = shots_of(rules(), Unit::Metres, Some(Sighting { position, velocity: Vec3::NEG_Z * 60.0 }))[0];
    assert!(shot.heading.distance(position.normalize()) < 1e-5);
}

/// Those beside a pattern, the next and the child.
type Held = (Vec<u32>, Option<u32>, Option<u32>);

/// Pattern `n` holds what `holds` gives for it.
fn build(rules: Rules, holds: fn(u32) -> Held) -> Result<(usize, bool), Refusal> {
    let rules = Arc::new(rules);
    let built = Pattern::build(0, |key| {
        let (with, next, child) = holds(*key);
        Reading { rules: rules.clone(), gun: (), with, next, child }
    })?;
    Ok((built.root.all().len(), built.contains_itself))
}

#[test]
fn a_pattern_that_contains_itself_is_cut_off_and_one_past_a_limit_is_refused() {
    assert_eq!(build(plain(), |_| (vec![], None, Some(0))), Ok((MOST_DEPTH + 1, true)));
    assert_eq!(build(plain(), |_| (vec![], Some(0), None)), Ok((MOST_DEPTH + 1, true)));
    assert_eq!(build(plain(), |_| (vec![0; 20], Some(0), Some(0))), Ok((256, true)));
    assert_eq!(build(plain(), |key| (vec![], (key < 50).then_some(key + 1), None)), Ok((51, false)));
    assert_eq!(build(plain(), |key| (vec![], None, Some(key + 1))), Err(Refusal::TooDeep));
    assert_eq!(build(plain(), |key| (vec![], Some(key + 1), None)), Err(Refusal::TooMany));
    let single = |rules| build(rules, |_| (vec![], None, None));
    assert_eq!(single(Rules { count: 1000, layers: 100, ..plain() }), Err(Refusal::VolleyTooLarge));
    assert_eq!(single(Rules { volleys: 0, interval: 0.0, ..plain() }), Err(Refusal::TooOften));
    assert_eq!(single(Rules { loops: 0, interval: 0.0, ..plain() }), Err(Refusal::TooOften));
    assert_eq!(single(Rules { volleys: 0, interval: 0.001, count: 2000, ..plain() }), Err(Refusal::TooDense));
    assert_eq!(single(Rules { volleys: 5, interval: 0.0, ..plain() }), Ok((1, false)));
}

#[test]
fn the_store_keeps_its_order_and_finds_every_id_through_any_removals() {
    let mut random = Random::seed_from_u64(3);
    let (mut store, mut expected) = (Store::<(), ()>::default(), Vec::new());
    let kind = Kind::new(Motion::default(), None, ());
    for step in 0..20_000 {
        match random.random_range(0..10) {
            0..5 => expected.push(store.add(
                Flight::new(Vec3::ZERO, Vec3::X, Vec3::X, 1e9),
                kind.clone(),
                Details::default(),
            )),
            5..8 if !expected.is_empty() => {
                let id = expected.remove(random.random_range(0..expected.len()));
                assert!(store.remove(id, &mut Vec::new()) && !store.has(id));
            }
            8 if !expected.is_empty() => {
                expected.remove(0);
                store.remove_oldest(&mut Vec::new());
            }
            _ => drop(store.fly(ProjectileId::default(), 0.01, None, |_| {})),
        }
        if step % 100 == 0 {
            assert_eq!(store.iter().map(|projectile| projectile.id).collect::<Vec<_>>(), expected);
            assert!(expected.iter().all(|id| store.has(*id)));
        }
    }
}
