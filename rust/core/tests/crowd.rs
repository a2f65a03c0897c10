//! Properties of a crowd's step, on seeded levels.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use rand::{RngExt, SeedableRng};
use spawn_budget_core::Random;
use spawn_budget_core::crowds::{Behavior, Crowd, MemberId, Navmesh, NavmeshBuilder, Rules, Surroundings, Threads};

const TICK: f32 = 1.0 / 60.0;

fn crowd_of(positions: impl IntoIterator<Item = Vec3>, rules: Rules) -> (Crowd, Vec<MemberId>) {
    let mut crowd = Crowd::default();
    crowd.rules = rules;
    let ids = positions.into_iter().filter_map(|position| crowd.add(position, None)).collect();
    (crowd, ids)
}

fn scattered(count: usize, half: f32, random: &mut Random) -> Vec<Vec3> {
    (0..count).map(|_| Vec3::new(random.random_range(-half..half), 0.0, random.random_range(-half..half))).collect()
}

fn step(crowd: &mut Crowd, target: Vec3, navmesh: Option<&Arc<Navmesh>>) {
    crowd.step(TICK, Surroundings { targets: &[target], navmesh, ..Surroundings::default() }, &Threads::default());
}

fn walk(crowd: &mut Crowd, ticks: usize, target: Vec3, navmesh: Option<&Arc<Navmesh>>) {
    for _ in 0..ticks {
        step(crowd, target, navmesh);
    }
}

fn square(x: f32, z: f32, size: f32, height: impl Fn(f32) -> f32) -> [Vec3; 4] {
    [(0.0, 0.0), (size, 0.0), (size, size), (0.0, size)].map(|(a, b)| Vec3::new(x + a, height(x + a), z + b))
}

fn mesh_of(squares: impl IntoIterator<Item = [Vec3; 4]>) -> Arc<Navmesh> {
    let mut builder = NavmeshBuilder::new(0.25);
    for (corners, region) in squares.into_iter().zip(0..) {
        builder.add(&corners, region);
    }
    Arc::new(builder.join(usize::MAX).unwrap_or_default())
}

/// Cells of 2 m, with walls across it that each have one door.
fn maze(random: &mut Random) -> (Arc<Navmesh>, impl Fn(Vec2) -> bool + use<>) {
    let doors: Vec<i32> = (0..16).map(|_| random.random_range(0..16)).collect();
    let is_open =
        move |x: i32, z: i32| (0..16).contains(&x) && (0..16).contains(&z) && (x % 4 != 3 || doors[x as usize] == z);
    let cells = (0..256).map(|cell| (cell % 16, cell / 16)).filter(|(x, z)| is_open(*x, *z));
    let mesh = mesh_of(cells.map(|(x, z)| square(x as f32 * 2.0, z as f32 * 2.0, 2.0, |_| 0.0)));
    let is_on_it = move |at: Vec2| {
        let nudged = [Vec2::ONE, Vec2::NEG_ONE, Vec2::new(1.0, -1.0), Vec2::new(-1.0, 1.0)].map(|way| at + way * 0.01);
        nudged.iter().any(|at| is_open((at.x / 2.0).floor() as i32, (at.y / 2.0).floor() as i32))
    };
    (mesh, is_on_it)
}

#[test]
fn all_find_the_way_through_a_maze_and_none_leaves_it_whatever_shoves_them() {
    for seed in 0..6 {
        let mut random = Random::seed_from_u64(seed);
        let (mesh, is_on_it) = maze(&mut random);
        let starts = (0..60).map(|index| Vec3::new(0.5 + (index % 5) as f32, 0.0, 1.0 + (index / 5) as f32 * 2.0));
        let (mut crowd, ids) = crowd_of(starts, Rules::default());
        let target = Vec3::new(27.0, 0.0, 16.0);
        for tick in 0..4500 {
            if tick < 900 && tick % 100 == 7 {
                crowd.push_within(Vec3::new(3.0, 0.0, random.random_range(0.0..32.0)), 20.0, 60.0);
            }
            let before: Vec<_> = ids.iter().filter_map(|id| crowd.position(*id)).collect();
            step(&mut crowd, target, Some(&mesh));
            for (before, after) in before.iter().zip(ids.iter().filter_map(|id| crowd.position(*id))) {
                let is_clear = (0..=4).all(|part| is_on_it(before.lerp(after, part as f32 / 4.0).xz()));
                assert!(is_clear, "seed {seed}, tick {tick}: {before} to {after}");
            }
        }
        let late: Vec<_> =
            ids.iter().filter_map(|id| crowd.position(*id)).filter(|at| at.distance(target) > 14.0).collect();
        assert!(late.is_empty() && crowd.count() == ids.len(), "seed {seed}: {late:?}");
    }
}

#[test]
fn a_bridge_and_the_path_below_it_stay_apart() {
    let ramp = |x: f32| ((12.0 - x.abs()) / 2.0).clamp(0.0, 4.0);
    let bridge = (-8..8).map(|x| square(x as f32 * 2.0, -1.0, 2.0, ramp));
    let path = (-4..4).map(|z| square(-1.0, z as f32 * 2.0 + 1.0, 2.0, |_| 0.0));
    let side = (0..7).map(|x| square(1.0 + x as f32 * 2.0, 7.0, 2.0, |_| 0.0));
    let link = (0..3).map(|z| square(13.0, 1.0 + z as f32 * 2.0, 2.0, |_| 0.0));
    let mesh = mesh_of(bridge.chain(path).chain(side).chain(link));
    let target = Vec3::new(0.0, 4.0, 0.0);
    let (mut crowd, ids) = crowd_of([Vec3::new(0.0, 0.0, -6.0)], Rules::default());
    let mut last = Vec3::new(0.0, 0.0, -6.0);
    let mut furthest = 0.0_f32;
    for _ in 0..1500 {
        step(&mut crowd, target, Some(&mesh));
        let at = crowd.position(ids[0]).unwrap_or(Vec3::NAN);
        assert!(at.distance(last) < 0.1, "{last} to {at}");
        assert!(at.y > 3.0 || crowd.attacks_on(0, &[target]) == 0);
        last = at;
        furthest = furthest.max(at.x);
    }
    assert!(furthest > 12.9 && last.distance(target) < 1.3, "{last}");
}

#[test]
fn a_gap_between_regions_is_crossed_within_the_margin_and_not_beyond() {
    for (gap, arrives) in [(0.0, true), (0.2, true), (0.4, false)] {
        let mesh = mesh_of([square(0.0, 0.0, 4.0, |_| 0.0), square(4.0 + gap, 2.0, 6.0, |_| 0.0)]);
        let (mut crowd, ids) = crowd_of([Vec3::new(1.0, 0.0, 0.5)], Rules::default());
        let target = Vec3::new(9.0, 0.0, 3.0);
        walk(&mut crowd, 300, target, Some(&mesh));
        assert_eq!(crowd.position(ids[0]).is_some_and(|at| at.distance(target) < 1.3), arrives, "{gap}");
    }
}

#[test]
fn a_packed_crowd_comes_to_rest_around_its_target_and_keeps_apart() {
    for seed in 0..8 {
        let (mut crowd, ids) = crowd_of(scattered(1500, 40.0, &mut Random::seed_from_u64(seed)), Rules::default());
        let positions = |crowd: &Crowd| ids.iter().filter_map(|id| crowd.position(*id)).collect::<Vec<_>>();
        walk(&mut crowd, 2400, Vec3::ZERO, None);
        let settled = positions(&crowd);
        let mut travel = 0.0;
        for _ in 0..60 {
            step(&mut crowd, Vec3::ZERO, None);
            travel += ids.iter().filter_map(|id| crowd.velocity(*id)).map(|it| it.length() * TICK).sum::<f32>();
        }
        assert!(travel / 1500.0 < 0.002, "seed {seed}: {travel} m in a second");
        assert!(settled.iter().all(|at| at.length() < 24.0 && crowd.within(*at, 0.6).len() == 1), "seed {seed}");
        walk(&mut crowd, 900, Vec3::X * 500.0, None);
        assert!(positions(&crowd).iter().zip(settled).all(|(now, then)| now.x > then.x + 5.0), "seed {seed}");
    }
}

#[test]
fn one_seed_gives_one_run_on_any_number_of_threads() {
    let run = |threads, seed| {
        let threads = Threads::new(threads);
        let rules = Rules { seed, ..Rules::default() };
        let (mut crowd, ids) = crowd_of(scattered(9000, 60.0, &mut Random::seed_from_u64(1)), rules);
        let mesh = mesh_of(
            (0..36).map(|cell| square((cell % 6 * 20 - 60) as f32, (cell / 6 * 20 - 60) as f32, 20.0, |_| 0.0)),
        );
        for tick in 0..60 {
            let targets = &[Vec3::X * tick as f32 * 0.1];
            crowd.step(TICK, Surroundings { targets, navmesh: Some(&mesh), ..Surroundings::default() }, &threads);
        }
        ids.iter().map(|id| crowd.position(*id)).collect::<Vec<_>>()
    };
    assert!(run(1, 7) == run(4, 7) && run(1, 7) != run(1, 8));
}

#[test]
fn each_dies_once_no_id_returns_and_queries_agree_with_a_scan() {
    let mut random = Random::seed_from_u64(3);
    let mut crowd = Crowd::default();
    let mut ever = Vec::new();
    let mut died = Vec::new();
    crowd.rules.capacity = 300;
    for _ in 0..6000 {
        let point = scattered(1, 30.0, &mut random)[0];
        let radius = random.random_range(0.0..12.0);
        let any = ever.get(random.random_range(0..=ever.len())).copied().unwrap_or_default();
        match random.random_range(0..10) {
            0..4 => {
                if let Some(id) = crowd.add(point, None) {
                    ever.push(id);
                }
            }
            4 => crowd.set_position(any, point),
            5 | 6 => {
                let is_fatal = crowd.hurt(any, 0.6);
                if is_fatal {
                    crowd.kill(any, true);
                }
            }
            7 => step(&mut crowd, point, None),
            _ => crowd.prepare_for_queries(),
        }
        died.extend(crowd.deaths.drain(..).map(|(id, _)| id));
        let distance = |id: &MemberId| crowd.position(*id).map_or(f32::NAN, |at| at.distance_squared(point));
        let mut scanned: Vec<_> = crowd.ids().filter(|id| distance(id) <= radius * radius).collect();
        scanned.sort_unstable();
        assert_eq!(crowd.within(point, radius), scanned);
        assert_eq!(
            crowd.nearest(point, radius),
            scanned.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b)))
        );
    }
    assert!(died.len() > 100);
    died.extend(crowd.ids());
    died.sort_unstable();
    ever.sort_unstable();
    assert!(died == ever && ever.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn a_sweep_meets_the_member_that_small_steps_meet() {
    let mut random = Random::seed_from_u64(4);
    let (mut crowd, ids) = crowd_of(scattered(400, 20.0, &mut random), Rules::default());
    step(&mut crowd, Vec3::ZERO, None);
    let mut hits = 0;
    for _ in 0..300 {
        let [from, to] = [(); 2].map(|()| scattered(1, 25.0, &mut random)[0].with_y(random.random_range(-2.0..5.0)));
        let is_in = |id: &MemberId, point: Vec3| {
            crowd
                .position(*id)
                .is_some_and(|at| at.xz().distance(point.xz()) < 0.499 && (-0.099..1.899).contains(&point.y))
        };
        let first =
            (0..=500).map(|it| it as f32 / 500.0).find(|share| ids.iter().any(|id| is_in(id, from.lerp(to, *share))));
        let hit = crowd.sweep(from, to, 0.1, |_| true);
        assert!(first.is_none_or(|share| hit.is_some_and(|hit| hit.share <= share)));
        if let Some(hit) = hit
            && let Some(at) = crowd.position(hit.member)
        {
            let point = from.lerp(to, hit.share);
            assert!(at.xz().distance(point.xz()) < 0.501 && (-0.101..1.901).contains(&point.y));
            hits += 1;
        }
    }
    assert!((100..300).contains(&hits));
}

#[test]
fn thousands_on_one_spot_spread_out() {
    let (mut crowd, _) = crowd_of([Vec3::ZERO; 2000], Rules { behavior: Behavior::Manual, ..Rules::default() });
    walk(&mut crowd, 900, Vec3::ZERO, None);
    assert!(crowd.within(Vec3::ZERO, 3.0).len() < 100);
    assert_eq!(crowd.within(Vec3::ZERO, 1000.0).len(), 2000);
}

#[test]
fn a_member_takes_at_most_128_bytes() {
    for capacity in [10_000, 66_000, 100_000] {
        let positions = scattered(capacity, 500.0, &mut Random::seed_from_u64(1));
        let (mut crowd, _) = crowd_of(positions, Rules { capacity, ..Rules::default() });
        step(&mut crowd, Vec3::ZERO, None);
        assert_eq!(crowd.count(), capacity);
        assert!(crowd.bytes() <= 128 * capacity, "{}", crowd.bytes() / capacity);
    }
}

#[test]
fn a_target_on_the_side_between_two_polygons_is_walked_to_straight() {
    let [a, b, c, d] = square(-30.0, -30.0, 60.0, |_| 0.0);
    let mut builder = NavmeshBuilder::new(0.0);
    builder.add(&[a, b, c], 0);
    builder.add(&[a, c, d], 0);
    let mesh = builder.join(2).map(Arc::new);
    let (mut crowd, _) = crowd_of([Vec3::X * 5.0, Vec3::X * -5.0], Rules::default());
    walk(&mut crowd, 120, Vec3::ZERO, mesh.as_ref());
    assert_eq!(crowd.within(Vec3::ZERO, 1.3).len(), 2);
}
