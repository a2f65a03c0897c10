//! Members among themselves, and the questions that are asked about them.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Quat, Vec3, Vec3Swizzles};
use rand::{RngExt, SeedableRng};
use spawn_budget_core::Random;
use spawn_budget_core::crowds::{Behavior, Geometry, Harm, MemberId, Roster, Rules, Shape, Simulation, Threads};

use crate::field::{FREE, Field, TICK, scattered, square};

#[test]
fn a_packed_crowd_comes_to_rest_around_its_target_and_keeps_apart() {
    for seed in 0..4 {
        let mut field = Field::new(scattered(1500, 40.0, &mut Random::seed_from_u64(seed)), Rules::default());
        field.walk(3000, &[Vec3::ZERO]);
        let settled = field.positions();
        let mut travel = 0.0;
        for _ in 0..60 {
            field.walk(1, &[Vec3::ZERO]);
            let crowd = field.all.crowd(field.kind);
            travel += field.ids.iter().filter_map(|id| crowd.velocity(*id)).map(|it| it.length() * TICK).sum::<f32>();
        }
        assert!(travel / 1500.0 < 0.002, "seed {seed}: {travel} m in a second");
        assert!(
            settled.iter().all(|at| at.length() < 24.0 && field.crowd().within(*at, 0.6).len() == 1),
            "seed {seed}"
        );
        field.walk(900, &[Vec3::X * 500.0]);
        assert!(field.positions().iter().zip(settled).all(|(now, then)| now.x > then.x + 5.0), "seed {seed}");
    }
}

#[test]
fn those_who_come_from_one_side_ring_their_target_and_come_to_rest() {
    for count in [24, 100, 300, 900] {
        let column = (0..count).map(|index| Vec3::new(30.0 + (index / 10) as f32, 0.0, (index % 10) as f32 - 4.5));
        let mut field = Field::new(column, Rules::default());
        field.walk(3600 + 4 * count, &[Vec3::ZERO]);
        let before = field.positions();
        let mut quarters = [0; 4];
        for at in &before {
            quarters[((at.xz().to_angle() / FRAC_PI_2).round() as i32).rem_euclid(4) as usize] += 1;
        }
        assert!(quarters.iter().all(|it| *it >= count / 8), "{quarters:?}");
        field.walk(60, &[Vec3::ZERO]);
        let moving = field.positions().iter().zip(before).filter(|(now, then)| now.distance(*then) > 0.1).count();
        assert!(moving <= count / 50, "{moving} of {count} still move");
    }
}

#[test]
fn each_strikes_as_it_comes_within_reach_and_then_at_its_interval() {
    let mut field = Field::new([Vec3::X], Rules { attack_interval: 0.5, ..Rules::default() });
    assert_eq!([1, 29, 1, 300].map(|ticks| field.walk(ticks, &[Vec3::ZERO])), [1, 0, 1, 10]);
    // Stepping out of reach and back brings the next blow no sooner.
    assert_eq!([Vec3::X * -3.0, Vec3::ZERO].map(|target| field.walk(5, &[target])), [0, 0]);
}

#[test]
fn one_seed_gives_one_run_on_any_number_of_threads() {
    let run = |threads, seed| {
        let mut field =
            Field::new(scattered(9000, 60.0, &mut Random::seed_from_u64(1)), Rules { seed, ..Rules::default() });
        field.threads = Threads::new(threads);
        let squares =
            (0..36).map(|cell| square((cell % 6 * 20 - 60) as f32, (cell / 6 * 20 - 60) as f32, 20.0, |_| 0.0));
        field.add_region(squares, FREE, None);
        field.add_block([10.0, 1.0, 0.0], [0.5, 2.0, 30.0]);
        for tick in 0..90 {
            field.walk(1, &[Vec3::X * tick as f32 * 0.1]);
        }
        field.positions()
    };
    assert!(run(1, 7) == run(4, 7) && run(1, 7) != run(1, 8));
}

#[test]
fn each_dies_once_no_id_returns_and_queries_agree_with_a_scan() {
    let mut random = Random::seed_from_u64(3);
    let mut field = Field::new([], Rules { capacity: 300, ..Rules::default() });
    let other = field.all.join(Roster::default());
    let mut ever = Vec::new();
    let mut died = Vec::new();
    for _ in 0..6000 {
        let point = scattered(1, 30.0, &mut random)[0];
        let radius = random.random_range(0.0..12.0);
        let any = ever.get(random.random_range(0..=ever.len())).copied().unwrap_or_default();
        match random.random_range(0..41) {
            0..16 => ever.extend(field.crowd().add(point, None)),
            16..20 => field.crowd().set_position(any, point),
            20..28 => {
                assert!(!field.all.crowd(other).hurt(Harm { member: any, amount: 9.0, flashes: true }));
                let is_fatal = field.crowd().hurt(Harm { member: any, amount: 0.6, flashes: true });
                if is_fatal {
                    field.crowd().kill(any, true);
                }
            }
            28..32 => _ = field.walk(1, &[point]),
            32..34 => _ = field.all.crowd(other).add(point, None),
            34 => {
                let mut elsewhere = Simulation::default();
                let kind = elsewhere.join(field.all.leave(field.kind));
                field.kind = field.all.join(elsewhere.leave(kind));
            }
            _ => {}
        }
        let mut crowd = field.crowd();
        died.extend(crowd.deaths().drain(..).map(|(id, _)| id));
        let distance = |id: &MemberId| crowd.position(*id).map_or(f32::NAN, |at| at.distance_squared(point));
        let mut scanned: Vec<_> = crowd.ids().filter(|id| distance(id) <= radius * radius).collect();
        scanned.sort_unstable();
        let nearest = scanned.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        assert_eq!((crowd.within(point, radius), crowd.nearest(point, radius)), (scanned, nearest));
    }
    assert!(died.len() > 100);
    died.extend(field.crowd().ids());
    died.sort_unstable();
    ever.sort_unstable();
    assert!(died == ever && ever.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn a_sweep_meets_the_member_that_small_steps_meet() {
    let mut random = Random::seed_from_u64(4);
    let mut field = Field::new(scattered(400, 20.0, &mut random), Rules::default());
    field.walk(1, &[Vec3::ZERO]);
    let positions = field.positions();
    let mut hits = 0;
    for _ in 0..300 {
        let [from, to] = [(); 2].map(|()| scattered(1, 25.0, &mut random)[0].with_y(random.random_range(-2.0..5.0)));
        let is_in = |at: &Vec3, point: Vec3| at.xz().distance(point.xz()) < 0.499 && (-0.099..1.899).contains(&point.y);
        let first = (0..=500)
            .map(|it| it as f32 / 500.0)
            .find(|share| positions.iter().any(|at| is_in(at, from.lerp(to, *share))));
        let hit = field.all.sweep([from, to], 0.1, 0.0, 1, |_| true);
        assert!(first.is_none_or(|share| hit.is_some_and(|hit| hit.share <= share)));
        if let Some(hit) = hit
            && let Some(at) = field.crowd().position(hit.member)
        {
            let point = from.lerp(to, hit.share);
            assert!(at.xz().distance(point.xz()) < 0.501 && (-0.101..1.901).contains(&point.y));
            hits += 1;
        }
    }
    assert!((100..300).contains(&hits));
}

#[test]
fn a_hull_of_a_boxs_corners_touches_those_that_the_box_does() {
    let mut random = Random::seed_from_u64(5);
    let mut field = Field::new(scattered(600, 10.0, &mut random), Rules::default());
    let mut total = 0;
    for round in 0..200 {
        let half = Vec3::from([(); 3].map(|()| random.random_range(0.05..4.0)));
        let mut points = scattered(20, 1.0, &mut random);
        points.extend((0..8).map(|corner| Vec3::from([1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 }))));
        let tilt = if round % 2 == 0 { 0.0 } else { random.random_range(0.0..3.0) };
        let turn = Quat::from_rotation_y(random.random_range(0.0..6.0)) * Quat::from_rotation_x(tilt);
        let frame = Affine3A::from_rotation_translation(turn, Vec3::Y * random.random_range(-1.0..4.0));
        let by_box = field.crowd().touching(&Geometry::new(Shape::Box(half)), frame);
        let hull = Shape::Hull(points.iter().map(|point| *point * half).collect());
        assert_eq!(field.crowd().touching(&Geometry::new(hull), frame), by_box, "round {round}");
        total += by_box.len();
    }
    assert!(total > 2000);
}

#[test]
fn thousands_on_one_spot_spread_out() {
    let mut field = Field::new([Vec3::ZERO; 2000], Rules { behavior: Behavior::Manual, ..Rules::default() });
    field.walk(900, &[Vec3::ZERO]);
    assert!(field.crowd().within(Vec3::ZERO, 3.0).len() < 100);
    assert_eq!(field.crowd().within(Vec3::ZERO, 1000.0).len(), 2000);
}

#[test]
fn a_giant_keeps_the_small_out_of_its_body() {
    let mut field = Field::new(scattered(300, 10.0, &mut Random::seed_from_u64(6)), Rules::default());
    let kind = field.all.join(Roster::default());
    let mut giants = field.all.crowd(kind);
    *giants.rules() = Rules { radius: 3.0, behavior: Behavior::Manual, ..Rules::default() };
    let giant = giants.add(Vec3::X * 4.0, None).unwrap_or_default();
    field.walk(900, &[Vec3::ZERO]);
    let at = field.all.crowd(kind).position(giant).unwrap_or(Vec3::NAN);
    assert!(field.crowd().within(at, 2.7).is_empty() && !field.crowd().within(at, 4.5).is_empty());
}

#[test]
fn a_member_takes_at_most_160_bytes() {
    for capacity in [10_000, 66_000, 100_000] {
        let positions = scattered(capacity, 500.0, &mut Random::seed_from_u64(1));
        let mut field = Field::new(positions, Rules { capacity, ..Rules::default() });
        field.walk(1, &[Vec3::ZERO]);
        assert_eq!(field.crowd().count(), capacity);
        assert!(field.all.bytes() <= 160 * capacity, "{}", field.all.bytes() / capacity);
    }
}
