//! Members on a navmesh.

use glam::{Vec2, Vec3, Vec3Swizzles};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use spawn_budget_core::Random;
use spawn_budget_core::crowds::{Behavior, Link, Rules, Toll};

use crate::field::{FREE, Field, square};

fn level(x: f32, z: f32, size: f32) -> [Vec3; 4] {
    square(x, z, size, |_| 0.0)
}

/// Cells of 2 m, with walls across it that each have one door.
fn maze(random: &mut Random) -> (Vec<[Vec3; 4]>, impl Fn(Vec2) -> bool + use<>) {
    let doors: Vec<i32> = (0..16).map(|_| random.random_range(0..16)).collect();
    let is_open =
        move |x: i32, z: i32| (0..16).contains(&x) && (0..16).contains(&z) && (x % 4 != 3 || doors[x as usize] == z);
    let cells = (0..256).map(|cell| (cell % 16, cell / 16)).filter(|(x, z)| is_open(*x, *z));
    let polygons = cells.map(|(x, z)| level(x as f32 * 2.0, z as f32 * 2.0, 2.0)).collect();
    let is_on_it = move |at: Vec2| {
        let nudged = [Vec2::ONE, Vec2::NEG_ONE, Vec2::new(1.0, -1.0), Vec2::new(-1.0, 1.0)].map(|way| at + way * 0.01);
        nudged.iter().any(|at| is_open((at.x / 2.0).floor() as i32, (at.y / 2.0).floor() as i32))
    };
    (polygons, is_on_it)
}

#[test]
fn all_find_the_way_through_a_maze_and_none_leaves_it_whatever_shoves_them_and_however_often_it_is_baked() {
    for seed in 0..6 {
        let mut random = Random::seed_from_u64(seed);
        let (polygons, is_on_it) = maze(&mut random);
        let starts = (0..60).map(|index| Vec3::new(0.5 + (index % 5) as f32, 0.0, 1.0 + (index / 5) as f32 * 2.0));
        let mut field = Field::new(starts, Rules::default());
        let mut region = field.add_region(polygons.clone(), FREE, None);
        let target = Vec3::new(27.0, 0.0, 16.0);
        for tick in 0..4500 {
            if tick < 900 && tick % 100 == 7 {
                let centre = Vec3::new(3.0, 0.0, random.random_range(0.0..32.0));
                for id in field.crowd().touching_ball(centre, 20.0) {
                    field.crowd().push_away(id, centre, 60.0);
                }
            }
            if seed % 2 == 1 && tick % (10 + 30 * seed) == 0 {
                region = field.add_region(polygons.clone(), FREE, Some(region));
            }
            let before = field.positions();
            field.walk(1, &[target]);
            for (before, after) in before.iter().zip(field.positions()) {
                let is_clear = (0..=4).all(|part| is_on_it(before.lerp(after, part as f32 / 4.0).xz()));
                assert!(is_clear, "seed {seed}, tick {tick}: {before} to {after}");
            }
        }
        let late: Vec<_> = field.positions().into_iter().filter(|at| at.distance(target) > 14.0).collect();
        assert!(late.is_empty(), "seed {seed}: {late:?}");
    }
}

#[test]
fn a_bridge_and_the_path_below_it_stay_apart() {
    let ramp = |x: f32| ((12.0 - x.abs()) / 2.0).clamp(0.0, 4.0);
    let bridge = (-8..8).map(|x| square(x as f32 * 2.0, -1.0, 2.0, ramp));
    let path = (-4..4).map(|z| level(-1.0, z as f32 * 2.0 + 1.0, 2.0));
    let side = (0..7).map(|x| level(1.0 + x as f32 * 2.0, 7.0, 2.0));
    let link = (0..3).map(|z| level(13.0, 1.0 + z as f32 * 2.0, 2.0));
    let target = Vec3::new(0.0, 4.0, 0.0);
    let mut last = Vec3::new(0.0, 0.0, -6.0);
    let mut field = Field::new([last], Rules::default());
    field.add_region(bridge.chain(path).chain(side).chain(link), FREE, None);
    let mut furthest = 0.0_f32;
    for _ in 0..1500 {
        let blows = field.walk(1, &[target]);
        let at = field.positions()[0];
        assert!(at.distance(last) < 0.1 && (at.y > 3.0 || blows == 0), "{last} to {at}");
        last = at;
        furthest = furthest.max(at.x);
    }
    assert!(furthest > 12.9 && last.distance(target) < 1.3, "{last}");
}

#[test]
fn a_gap_between_regions_is_crossed_within_the_margin_and_not_beyond() {
    for (gap, arrives) in [(0.0, true), (0.2, true), (0.4, false)] {
        let mut field = Field::new([Vec3::new(1.0, 0.0, 0.5)], Rules::default());
        field.add_region([level(0.0, 0.0, 4.0)], FREE, None);
        field.add_region([level(4.0 + gap, 2.0, 6.0)], FREE, None);
        assert_eq!(field.walk(300, &[Vec3::new(9.0, 0.0, 3.0)]) > 0, arrives, "{gap}");
    }
}

/// Two banks of triangles, and between them slivers, such as baking leaves on a hill. Some of those are folded over.
fn seam_of_slivers(random: &mut Random) -> Vec<[Vec2; 3]> {
    let width = 10.0_f32.powf(random.random_range(-5.0..-1.3));
    let least = if width < 0.01 { -width } else { 0.3 * width };
    let mut along: Vec<f32> = (0..random.random_range(1..5)).map(|_| random.random_range(-5.0..5.0)).collect();
    along.push(along[0] + 0.13);
    along.sort_by(f32::total_cmp);
    let bulge = random.random_range(least..width);
    let inner = along.iter().map(|z| Vec2::new(bulge * (1.0 - (z / 6.0).powi(2)), *z));
    let [first, last] = [Vec2::new(0.0, -6.0), Vec2::new(0.0, 6.0)];
    let seam: Vec<_> = [first].into_iter().chain(inner).chain([last]).collect();
    let mut triangles = vec![[first, last, Vec2::new(-12.0, 0.0)]];
    triangles.extend(seam.windows(2).map(|pair| [pair[0], pair[1], Vec2::new(12.0, 0.0)]));
    let mut rest = seam;
    while rest.len() > 2 {
        let ear = random.random_range(1..rest.len() - 1);
        triangles.push([rest[ear - 1], rest[ear], rest[ear + 1]]);
        rest.remove(ear);
    }
    triangles.shuffle(random);
    triangles
}

#[test]
fn slivers_in_a_navmesh_stop_nobody() {
    let mut stuck = Vec::new();
    for seed in 0..600 {
        let mut random = Random::seed_from_u64(seed);
        let turn = Vec2::from_angle(random.random_range(0.0..6.3));
        let place = |at: Vec2| (turn.rotate(at) + Vec2::new(-36.0, 74.0)).extend(0.0).xzy();
        let side = if random.random() { 1.0 } else { -1.0 };
        let starts = (-4..=4).map(|index| place(Vec2::new(side * 2.0, index as f32)));
        let mut field = Field::new(starts, Rules::default());
        field.add_region(seam_of_slivers(&mut random).iter().map(|&[a, b, c]| [a, b, c, c].map(place)), FREE, None);
        let target = place(Vec2::new(side * -7.0, random.random_range(-2.0..2.0)));
        field.walk(360, &[target]);
        if field.positions().iter().any(|at| at.distance(target) > 4.0) {
            stuck.push(seed);
        }
    }
    assert!(stuck.is_empty(), "{} seeds: {stuck:?}", stuck.len());
}

#[test]
fn a_target_on_the_side_between_two_polygons_is_walked_to_straight() {
    let [a, b, c, d] = level(-30.0, -30.0, 60.0);
    let mut field = Field::new([Vec3::X * 5.0, Vec3::X * -5.0], Rules::default());
    field.add_region([[a, b, c, c], [a, c, d, d]], FREE, None);
    field.walk(120, &[Vec3::ZERO]);
    assert_eq!(field.crowd().within(Vec3::ZERO, 1.3).len(), 2);
}

#[test]
fn a_fast_member_keeps_its_speed_on_small_polygons() {
    for way in [Vec3::X, Vec3::new(1.0, 0.0, 1.0).normalize()] {
        let mut field = Field::new([Vec3::ONE.with_y(0.0)], Rules { behavior: Behavior::Manual, ..Rules::default() });
        field.add_region((0..6400).map(|cell| level((cell % 80) as f32, (cell / 80) as f32, 1.0)), FREE, None);
        let id = field.ids[0];
        field.crowd().set_velocity(id, way * 300.0);
        field.walk(12, &[]);
        assert!(field.positions()[0].distance(Vec3::ONE.with_y(0.0) + way * 60.0) < 0.1, "{:?}", field.positions());
    }
}

#[test]
fn a_chaser_takes_the_target_that_is_nearest_by_path_among_many() {
    // A corridor that doubles back, so that the start is 4 m from the far end.
    let cells = (0..20).flat_map(|x| [(x, 0), (x, 2)]).chain([(19, 1)]);
    let mut field = Field::new([Vec3::new(1.0, 0.0, 1.0)], Rules::default());
    field.add_region(cells.map(|(x, z)| level(x as f32 * 2.0, z as f32 * 2.0, 2.0)), FREE, None);
    let mut targets: Vec<_> = (0..38).map(|x| Vec3::new(x as f32 + 1.0, 0.0, 5.0)).collect();
    targets.push(Vec3::new(20.0, 0.0, 1.0));
    assert!(field.walk(500, &targets) > 0 && field.positions()[0].distance(targets[38]) < 1.3);
}

#[test]
fn costs_and_layers_choose_between_two_bridges() {
    let dear = [Toll { travel_cost: 9.0, ..FREE }, Toll { enter_cost: 40.0, ..FREE }, Toll { layers: 2, ..FREE }];
    for (toll, goes_round) in dear.map(|toll| (toll, true)).into_iter().chain([(FREE, false)]) {
        let mut field = Field::new([Vec3::new(-5.0, 0.0, 2.0)], Rules::default());
        field.add_region([level(-16.0, 0.0, 16.0), level(4.0, 0.0, 16.0), level(0.0, 12.0, 4.0)], FREE, None);
        field.add_region([level(0.0, 0.0, 4.0)], toll, None);
        let mut furthest = 0.0_f32;
        let mut blows = 0;
        for _ in 0..900 {
            blows += field.walk(1, &[Vec3::new(9.0, 0.0, 2.0)]);
            furthest = furthest.max(field.positions()[0].z);
        }
        assert!(blows > 0 && (furthest > 11.0) == goes_round, "{toll:?}: {furthest}");
    }
}

#[test]
fn a_link_is_crossed_only_in_its_direction_and_up_a_ledge_too() {
    for (is_reversed, is_bidirectional, arrives) in [(false, false, true), (true, false, false), (true, true, true)] {
        let mut field = Field::new((0..6).map(|z| Vec3::new(1.0, 0.0, 1.0 + z as f32)), Rules::default());
        field.add_floor();
        field.add_block([15.0, 1.5, 4.0], [9.0, 3.0, 9.0]);
        field.add_region([level(0.0, 0.0, 8.0), square(11.0, 0.0, 8.0, |_| 3.0)], FREE, None);
        let mut ends = [Vec3::new(7.5, 0.0, 7.0), Vec3::new(11.5, 3.0, 7.0)];
        if is_reversed {
            ends.reverse();
        }
        field.all.navmesh.set_link(1, Some(Link { ends, is_bidirectional, toll: FREE }));
        field.all.navmesh.set_link(2, Some(Link { ends: [ends[0], Vec3::splat(99.0)], is_bidirectional, toll: FREE }));
        field.walk(1200, &[Vec3::new(17.0, 3.0, 2.0)]);
        assert!(
            field.positions().iter().all(|at| (at.x > 11.0 && (at.y - 3.0).abs() < 0.05) == arrives),
            "{:?}",
            field.positions()
        );
    }
}

#[test]
fn a_link_takes_no_more_across_than_there_is_room_for() {
    let column = (0..150).map(|index| Vec3::new(-2.0 - (index / 12) as f32, 0.0, (index % 12) as f32 - 4.0));
    let mut field = Field::new(column, Rules::default());
    field.add_region([square(-21.0, -8.0, 20.0, |_| 0.0), square(1.0, 0.0, 3.0, |_| 0.0)], FREE, None);
    let ends = [Vec3::new(-1.5, 0.0, 1.5), Vec3::new(1.5, 0.0, 1.5)];
    field.all.navmesh.set_link(1, Some(Link { ends, is_bidirectional: true, toll: FREE }));
    field.walk(3000, &[Vec3::new(3.5, 0.0, 1.5)]);
    let across = field.positions().iter().filter(|at| at.x > -1.0).count();
    assert!((4..=25).contains(&across), "{across}");
}
