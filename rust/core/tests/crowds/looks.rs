use glam::Vec3;
use proptest::prelude::*;
use rand::SeedableRng;
use spawn_budget_core::ShaderText;
use spawn_budget_core::crowds::{Districts, ZONES, zone_of};
use spawn_budget_core::{Bounds, Random};

use crate::field::scattered;

#[test]
fn no_district_is_reached_by_more_lamps_than_can_light_it() {
    for seed in 0..20 {
        let mut random = Random::seed_from_u64(seed);
        let lamps: Vec<_> =
            scattered(80, 100.0, &mut random).into_iter().map(|at| Bounds::between(at, at).grown(6.0)).collect();
        let districts = Districts::around(&lamps).unwrap();
        let mut of_points = vec![Bounds::EMPTY; districts.count() as usize];
        for point in scattered(4000, 110.0, &mut random) {
            let bounds = &mut of_points[districts.of(point) as usize];
            *bounds = bounds.with(Bounds::between(point, point));
        }
        let most = of_points.iter().map(|bounds| lamps.iter().filter(|lamp| lamp.touches(bounds)).count()).max();
        assert!(most <= Some(8) && districts.count() < 80, "seed {seed}: {most:?} in {}", districts.count());
    }
}

#[test]
fn the_bounds_of_a_far_zone_keep_away_from_the_camera() {
    let mut zones = [Bounds::EMPTY; ZONES as usize];
    for point in scattered(20_000, 200.0, &mut Random::seed_from_u64(1)) {
        let bounds = &mut zones[zone_of(point, Vec3::ZERO) as usize];
        *bounds = bounds.with(Bounds::between(point, point));
    }
    for (zone, bounds) in zones.iter().enumerate().skip(1) {
        let distance = Vec3::ZERO.clamp(bounds.min, bounds.max).length();
        assert!(distance >= 8.0 * (1 << ((zone - 1) / 4)) as f32, "zone {zone} is {distance} away");
    }
}

fn words_of(text: ShaderText) -> String {
    text.into_code().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn lines_are_added_to_the_real_functions_whatever_the_comments_say() {
    let code = "// shader_type;\r\nshader_type spatial; /* void vertex() { */ #include \"res://a.inc\"\n\
                void my_vertex() { A; } void\nvertex ( ) { if (A) { AB; } // }\n}";
    let mut text = ShaderText::new(code);
    text.declare("D");
    text.wrap("vertex", ["1", "2"], &[["A", "Z"]]);
    text.wrap("fragment", ["3", "4"], &[]);
    assert_eq!(
        words_of(text),
        "shader_type spatial; D #include \"res://a.inc\" void my_vertex() { A; } \
         void vertex ( ) { 1 if (Z) { AB; } 2 } void fragment() { 3 4 }"
    );
}

#[test]
fn includes_are_read_and_instance_uniforms_become_plain_ones() {
    let code = "  # include \"a\" // \"b\"\ninstance uniform vec4 tint : source_color, instance_index(1) = vec4(1.0); int instance;";
    let mut text = ShaderText::new(code).with_includes(|path| format!("<{path}>"));
    assert_eq!(text.share_instance_uniforms(), ["tint"]);
    assert_eq!(words_of(text), "<a> uniform vec4 tint : source_color = vec4(1.0); int instance;");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn editing_broken_code_loses_no_added_line(code in "(void |vertex|instance |uniform |shader_type|[(){};:=/*\"é\n ]){0,40}") {
        let mut text = ShaderText::new(&code);
        text.share_instance_uniforms();
        text.wrap("vertex", ["", ""], &[["uniform", "é"]]);
        text.declare("D");
        prop_assert!(text.has_word("D"));
    }
}
