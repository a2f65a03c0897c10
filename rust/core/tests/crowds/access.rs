use glam::Vec3;
use spawn_budget_core::crowds::{Access, Rules};

use crate::field::{FREE, Field, square};

fn is_open(field: &mut Field, point: Vec3, target: Vec3) -> bool {
    field.set_targets(&[target]);
    for _ in 0..30 {
        field.all.level.plan_tiles();
        field.all.level.cut_tiles();
        let access = field.crowd().access_from(point);
        if access != Access::LacksTiles {
            return access == Access::Open;
        }
    }
    panic!("it never had enough tiles");
}

fn house(size: f32, door: f32) -> Field {
    let mut field = Field::new([], Rules { breakable_mask: 2, ..Rules::default() });
    field.add_floor();
    field.add_house(size, door);
    field
}

#[test]
fn a_closed_house_shuts_one_in_and_shuts_one_out() {
    let outside = Vec3::Z * 9.0;
    for [point, target] in [[Vec3::ZERO, outside], [outside, Vec3::ZERO], [outside * 9.0, Vec3::ZERO]] {
        assert_eq!([0.0, 0.7, 1.2].map(|door| is_open(&mut house(8.0, door), point, target)), [false, false, true]);
    }
    assert!(is_open(&mut house(8.0, 0.0), Vec3::X * -3.0, Vec3::X * 3.0));
}

#[test]
fn a_target_in_a_closet_shuts_nobody_out() {
    assert!(is_open(&mut house(4.0, 0.0), Vec3::Z * 9.0, Vec3::ZERO));
}

#[test]
fn a_wall_that_they_may_break_is_a_way_whatever_other_layers_it_is_on() {
    for layers in [1, 2, 3] {
        for [point, target] in [[Vec3::ZERO, Vec3::Z * 9.0], [Vec3::Z * 9.0, Vec3::ZERO]] {
            let mut field = house(8.0, 2.0);
            field.layers = layers;
            field.add_block([0.0, 1.0, -4.0], [2.0, 2.0, 0.2]);
            assert_eq!(is_open(&mut field, point, target), layers != 1);
        }
    }
}

#[test]
fn a_gap_between_platforms_is_a_way_only_if_a_member_does_cross_it() {
    let mut opens = Vec::new();
    for gap in [0.1, 0.4, 0.7, 0.9, 1.1, 2.0] {
        for start in [-2.0, -2.3, -2.6] {
            let [point, target] = [Vec3::X * start, Vec3::X * 5.0];
            let mut field = Field::new([point], Rules::default());
            field.add_block([-2.5, -0.5, 0.0], [5.0, 1.0, 5.0]);
            field.add_block([2.5 + gap, -0.5, 0.0], [5.0, 1.0, 5.0]);
            opens.push(is_open(&mut field, point, target));
            let arrives = field.walk(300, &[target]) > 0;
            assert!(arrives || opens.last() == Some(&false), "a gap of {gap}, from {start}");
            assert_eq!(arrives, gap < 0.8, "a gap of {gap}");
        }
    }
    assert_eq!(opens[..6], [true; 6]);
}

#[test]
fn no_stride_is_long_enough_to_carry_a_small_member_off_the_brink() {
    for start in 0..20 {
        let mut field = Field::new([], Rules { radius: 0.2, ..Rules::default() });
        field.add_block([-2.5, -0.5, 0.0], [5.0, 1.0, 5.0]);
        field.add_block([6.5, -0.5, 0.0], [5.0, 1.0, 5.0]);
        assert!(!is_open(&mut field, Vec3::X * (-2.0 - 0.05 * start as f32), Vec3::X * 6.0), "from {start}");
    }
}

#[test]
fn a_point_with_no_ground_will_do_only_where_the_target_has_none() {
    let mut field = Field::new([], Rules::default());
    field.add_block([0.0, -0.5, 0.0], [20.0, 1.0, 20.0]);
    assert_eq!([0.0, 25.0].map(|x| is_open(&mut field, Vec3::X * 15.0, Vec3::X * x)), [false, true]);
}

#[test]
fn beside_a_navmesh_only_those_have_a_way_who_can_walk_onto_it() {
    let mut field = Field::new([], Rules::default());
    field.add_floor();
    field.add_region([square(-40.0, -40.0, 80.0, |_| 0.0)], FREE, None);
    field.add_block([41.0, 1.0, 0.0], [0.4, 2.0, 30.0]);
    let points = [Vec3::X * 43.0, Vec3::X * -43.0, Vec3::X * -55.0];
    assert_eq!(points.map(|point| is_open(&mut field, point, Vec3::ZERO)), [false, true, true]);
}

#[test]
fn one_that_a_wall_has_stopped_beyond_all_search_is_shut_in() {
    for (distance, access) in [(10.0, Access::Open), (120.0, Access::ShutIn)] {
        let mut field = Field::new([Vec3::X * (distance + 2.0)], Rules { speed: 1.0, ..Rules::default() });
        field.add_floor();
        field.add_block([distance, 1.0, 0.0], [0.4, 2.0, 20.0]);
        field.walk(300, &[Vec3::ZERO]);
        let ask = |_| {
            field.walk(1, &[Vec3::ZERO]);
            let id = field.ids[0];
            field.crowd().access_of(id)
        };
        assert_eq!((0..30).map(ask).find(|it| *it != Access::LacksTiles), Some(access));
    }
}
