//! Members among colliders, with no navmesh.

use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles};
use rand::{RngExt, SeedableRng};
use spawn_budget_core::Random;
use spawn_budget_core::crowds::{Behavior, Rules, Shape};

use crate::field::{Field, scattered, turned};

fn corners_of(half: Vec3) -> Vec<Vec3> {
    (0..8).map(|corner| half * Vec3::from([1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 }))).collect()
}

#[test]
fn nobody_overlaps_a_wall_by_a_quarter_of_its_radius_and_all_find_their_way_round() {
    for seed in 0..12 {
        let mut random = Random::seed_from_u64(seed);
        let radius = [0.2, 0.4, 0.9][seed as usize % 3];
        let ring = (0..40).map(|index| Quat::from_rotation_y(index as f32 * 0.157) * Vec3::X * 32.0);
        let mut field = Field::new(ring, Rules { radius, reach: radius + 0.8, ..Rules::default() });
        field.add_floor();
        let mut walls = Vec::new();
        for centre in scattered(14, 18.0, &mut random).into_iter().filter(|it| it.length() > 8.0) {
            let half =
                Vec3::new(random.random_range(1.0..5.0), random.random_range(0.5..3.0), random.random_range(0.01..0.6));
            let frame = turned(centre, random.random_range(0.0..3.2));
            field.add_shape(if seed % 2 == 0 { Shape::Box(half) } else { Shape::Hull(corners_of(half)) }, frame);
            walls.push((frame.inverse(), half.xz()));
        }
        for tick in 0..3000 {
            if tick < 900 && tick % 150 == 149 {
                let centre = scattered(1, 20.0, &mut random)[0];
                for id in field.crowd().touching_ball(centre, 12.0) {
                    field.crowd().push_away(id, centre, 40.0);
                }
            }
            field.walk(1, &[Vec3::ZERO]);
            for (at, (to_wall, half)) in
                field.positions().into_iter().flat_map(|at| walls.iter().map(move |wall| (at, wall)))
            {
                let distance = (to_wall.transform_point3(at).xz().abs() - *half).max(Vec2::ZERO).length();
                assert!(
                    distance >= 0.75 * radius && at.y.abs() < 0.01,
                    "seed {seed}, tick {tick}: {at} is {distance} away"
                );
            }
        }
        let late: Vec<_> = field.positions().into_iter().filter(|at| at.length() > 3.0 + 12.0 * radius).collect();
        assert!(late.is_empty(), "seed {seed}: {late:?}");
    }
}

#[test]
fn stairs_and_ramps_are_climbed_and_a_low_wall_and_a_steep_slope_are_not() {
    let arrives = |build: &dyn Fn(&mut Field)| {
        let mut field = Field::new([Vec3::new(-8.0, 0.0, 0.0)], Rules::default());
        field.add_block([0.0, -0.5, 0.0], [40.0, 1.0, 4.0]);
        field.add_block([10.0, 1.0, 0.0], [10.0, 2.0, 4.0]);
        build(&mut field);
        field.walk(600, &[Vec3::new(10.0, 2.0, 0.0)]);
        field.positions()[0].distance(Vec3::new(9.0, 2.0, 0.0)) < 0.3
    };
    let stairs = |rise: f32| {
        move |field: &mut Field| {
            for step in 1..(2.0 / rise) as usize {
                let height = 2.0 - step as f32 * rise;
                field.add_block([5.15 - 0.3 * step as f32, height / 2.0, 0.0], [0.3, height, 4.0]);
            }
        }
    };
    let ramp = |degrees: f32| {
        move |field: &mut Field| {
            let turn = Quat::from_rotation_z(degrees.to_radians());
            let centre = Vec3::new(5.0, 2.0, 0.0) + turn * Vec3::new(-4.0, -0.1, 0.0);
            field.add_shape(Shape::Box(Vec3::new(4.0, 0.1, 2.0)), Affine3A::from_rotation_translation(turn, centre));
        }
    };
    assert_eq!([0.125, 0.25, 0.5].map(|rise| arrives(&stairs(rise))), [true, true, false]);
    assert_eq!([20.0, 44.0, 55.0].map(|degrees| arrives(&ramp(degrees))), [true, true, false]);
}

#[test]
fn a_door_twice_as_wide_lets_about_twice_as_many_through() {
    let [narrow, wide] = [2.0, 4.0].map(|width: f32| {
        let pen = (0..900).map(|index| Vec3::new(-2.0 - (index / 30) as f32, 0.0, (index % 30) as f32 - 14.5));
        let mut field = Field::new(pen, Rules::default());
        for side in [-1.0, 1.0] {
            field.add_block([0.0, 1.0, side * (50.0 + width / 2.0)], [0.4, 2.0, 100.0]);
        }
        field.walk(1200, &[Vec3::new(40.0, 0.0, 0.0)]);
        field.positions().iter().filter(|at| at.x > 0.0).count() as f32
    });
    assert!(narrow > 40.0 && (1.6..2.8).contains(&(wide / narrow)), "{narrow} and {wide}");
}

#[test]
fn a_wall_that_is_built_on_members_or_slides_into_them_moves_them_out() {
    let mut field = Field::new(scattered(60, 4.0, &mut Random::seed_from_u64(1)), Rules::default());
    field.add_floor();
    field.walk(30, &[]);
    let wall = field.add_block([0.0, 1.0, 0.0], [3.0, 2.0, 20.0]);
    for tick in 0..120 {
        let x = tick as f32 * 0.05;
        field.all.level.move_solid(wall, Affine3A::from_translation(Vec3::new(x, 1.0, 0.0)));
        field.walk(1, &[]);
        assert!(field.positions().iter().all(|at| (at.x - x).abs() >= 1.8), "tick {tick}");
    }
}

#[test]
fn a_crowd_that_queues_at_a_door_comes_to_rest() {
    let column = (0..200).map(|index| Vec3::new(12.0 + (index / 14) as f32, 0.0, (index % 14) as f32 - 6.5));
    let mut field = Field::new(column, Rules::default());
    field.add_floor();
    field.add_house(8.0, 1.6);
    field.walk(3000, &[Vec3::ZERO]);
    let mut distances = vec![0.0; 200];
    for _ in 0..120 {
        let before = field.positions();
        field.walk(1, &[Vec3::ZERO]);
        for (index, now) in field.positions().into_iter().enumerate() {
            distances[index] += now.distance(before[index]);
        }
    }
    assert!(field.positions().iter().filter(|at| at.abs().max_element() < 4.0).count() > 20);
    assert!(distances.iter().filter(|distance| **distance > 0.5).count() <= 3);
}

#[test]
fn they_go_round_a_house_to_the_wall_that_they_may_break() {
    let mut field = Field::new([Vec3::Z * 9.0], Rules { breakable_mask: 2, ..Rules::default() });
    field.add_floor();
    field.add_house(8.0, 2.0);
    field.layers = 3;
    field.add_block([0.0, 1.0, -4.0], [2.0, 2.0, 0.2]);
    assert!(field.walk(900, &[Vec3::ZERO]) > 0);
    assert!(field.positions()[0].z < -4.3, "{:?}", field.positions());
}

#[test]
fn one_that_falls_along_a_wall_lands() {
    let mut field = Field::new([Vec3::new(-3.0, 6.0, 0.0)], Rules::default());
    field.add_floor();
    field.add_block([-4.0, 3.0, 0.0], [4.0, 6.0, 60.0]);
    field.add_block([0.0, 5.0, 0.0], [2.0, 10.0, 400.0]);
    field.walk(240, &[Vec3::X * 9.0]);
    assert!(field.positions()[0].y < 0.01, "{:?}", field.positions());
}

#[test]
fn a_wall_that_has_no_place_or_no_size_stops_nobody() {
    let mut field = Field::new([Vec3::X * -4.0], Rules::default());
    field.add_floor();
    let door = field.add_block([0.0, 1.0, 0.0], [0.2, 2.0, 300.0]);
    assert_eq!(field.walk(200, &[Vec3::X * 4.0]), 0);
    field.all.level.move_solid(door, Affine3A::from_translation(Vec3::NAN));
    field.add_block([1.0, 1.0, 0.0], [f32::NAN; 3]);
    field.add_block([f32::INFINITY, 1.0, 0.0], [1.0; 3]);
    assert!(field.walk(200, &[Vec3::X * 4.0]) > 0);
}

#[test]
fn a_convex_shape_of_many_points_that_lie_nearly_in_planes_is_a_wall() {
    for seed in 0..6 {
        let mut random = Random::seed_from_u64(seed);
        let tilt = Quat::from_rotation_x(random.random_range(0.0..0.1));
        let on_a_cylinder = |_| {
            let turn = Quat::from_rotation_y(random.random_range(0..64) as f32 * std::f32::consts::TAU / 64.0);
            tilt * turn * Vec3::new(3.0, random.random_range(-4..=4) as f32, 0.0) + Vec3::X * 60.0
        };
        let mut field = Field::new([Vec3::X * 50.0], Rules { behavior: Behavior::Manual, ..Rules::default() });
        field.add_shape(Shape::Hull((0..1500).map(on_a_cylinder).collect()), Affine3A::IDENTITY);
        let id = field.ids[0];
        field.crowd().set_velocity(id, Vec3::X * 3.0);
        field.walk(150, &[]);
        let distance = field.positions()[0].distance(Vec3::X * 60.0);
        assert!((3.2..3.6).contains(&distance), "seed {seed}: {distance}");
    }
}

#[test]
fn with_no_navmesh_a_ramp_to_a_platform_is_found_whatever_its_size_and_place() {
    let mut failed = Vec::new();
    for seed in 0..60 {
        let mut random = Random::seed_from_u64(seed);
        let (width, length) = (random.random_range(1.6..6.0), random.random_range(3.5..9.0_f32));
        let height = random.random_range(1.0..2.6_f32);
        let yaw = if seed % 2 == 0 { 0.0 } else { random.random_range(0.0..6.3) };
        let place = turned(scattered(1, 1.0, &mut random)[0], yaw);
        let starts = [[-4.0, -12.0], [9.0, 1.0], [-2.0, 8.0], [-16.0, 0.0]].map(|[x, z]| Vec3::new(x, 0.0, z));
        let mut field = Field::new(starts.map(|at| place.transform_point3(at)), Rules::default());
        field.add_floor();
        let half = Vec3::new(3.0, height / 2.0, 3.0);
        field.add_shape(Shape::Box(half), place * Affine3A::from_translation(Vec3::Y * half.y));
        let middle_of_its_top = Affine3A::from_translation(Vec3::new(-3.0 - length / 2.0, half.y, 0.0));
        let slab = Affine3A::from_rotation_z(height.atan2(length)) * Affine3A::from_translation(Vec3::Y * -0.25);
        let size = Vec3::new(length.hypot(height), 0.5, width);
        field.add_shape(Shape::Box(size / 2.0), place * middle_of_its_top * slab);
        field.walk(1500, &[place.transform_point3(Vec3::Y * height)]);
        for at in field.positions().into_iter().filter(|at| at.y < height - 0.1) {
            let at = place.inverse().transform_point3(at);
            failed.push(format!("seed {seed}, {width:.1} by {length:.1} by {height:.1}: {at:.2}"));
        }
    }
    assert!(failed.is_empty(), "{} {failed:#?}", failed.len());
}
