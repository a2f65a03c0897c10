//! Chi-squared tests: each sample falls into one of several cells that should be equally likely.

use std::f32::consts::TAU;

use glam::Vec3;
use rand::SeedableRng;
use spawn_budget_core::Random;
use spawn_budget_core::sources::{Sample, Scatter, pick_weighted, share_by_weight};

const SAMPLES: usize = 64_000;
const CELLS: usize = 64;
/// An even spread over 64 cells passes this once in a thousand seeds.
const LIMIT_FOR_63_DEGREES: f64 = 103.4;
/// The same, for three outcomes.
const LIMIT_FOR_2_DEGREES: f64 = 13.8;

fn chi_squared(counts: &[usize], shares: impl Iterator<Item = f64>) -> f64 {
    counts
        .iter()
        .zip(shares)
        .map(|(count, share)| (*count as f64 - share * SAMPLES as f64).powi(2) / (share * SAMPLES as f64))
        .sum()
}

/// `cell_of` gives two coordinates from 0 to 1, in which the samples should be uniform.
fn spread(scatter: Scatter, cell_of: impl Fn(Sample) -> (f32, f32)) -> f64 {
    let mut random = Random::seed_from_u64(1);
    let mut counts = [0; CELLS];
    for _ in 0..SAMPLES {
        let (u, v) = cell_of(scatter.sample(&mut random));
        assert!((-1e-4..1.0001).contains(&u) && (-1e-4..1.0001).contains(&v), "({u}, {v}) is outside the shape");
        counts[((u * 8.0) as usize).min(7) * 8 + ((v * 8.0) as usize).min(7)] += 1;
    }
    chi_squared(&counts, std::iter::repeat(1.0 / CELLS as f64))
}

fn point(sample: Sample) -> Vec3 {
    match sample {
        Sample::Offset(point) | Sample::Local(point) => point,
        Sample::OnPath { share, sideways } => Vec3::new(share, 0.0, sideways),
        Sample::OffScreen { .. } => unreachable!("only a screen gives it a place"),
    }
}

fn by_area(inner: f32, outer: f32) -> impl Fn(Sample) -> (f32, f32) {
    move |sample| {
        let at = point(sample);
        ((at.length_squared() - inner * inner) / (outer * outer - inner * inner), at.z.atan2(at.x) / TAU + 0.5)
    }
}

#[test]
fn a_disc_and_a_ring_are_uniform_by_area() {
    for inner_radius in [0.0, 10.0] {
        assert!(
            spread(Scatter::Circle { inner_radius, radius: 15.0 }, by_area(inner_radius, 15.0)) < LIMIT_FOR_63_DEGREES
        );
    }
}

#[test]
fn the_test_would_notice_a_disc_that_is_uniform_by_radius() {
    let by_radius = |sample| (point(sample).length() / 15.0, by_area(0.0, 15.0)(sample).1);
    assert!(spread(Scatter::Circle { inner_radius: 0.0, radius: 15.0 }, by_radius) > LIMIT_FOR_63_DEGREES);
}

#[test]
fn a_box_is_uniform_by_volume() {
    let extents = Vec3::new(15.0, 2.0, 5.0);
    for (first, second) in [(0, 1), (1, 2), (0, 2)] {
        let axes = |sample| {
            let share = point(sample) / extents / 2.0 + 0.5;
            (share[first], share[second])
        };
        assert!(spread(Scatter::Box { extents }, axes) < LIMIT_FOR_63_DEGREES);
    }
}

#[test]
fn a_path_is_uniform_along_and_to_both_sides() {
    let along_and_across = |sample| {
        let at = point(sample);
        (at.x, (at.z - at.z.signum()) / 4.0 + 0.5)
    };
    assert!(spread(Scatter::Path { inner_radius: 1.0, radius: 3.0 }, along_and_across) < LIMIT_FOR_63_DEGREES);
}

#[test]
fn picks_follow_their_weights_and_never_take_an_unusable_one() {
    let mut random = Random::seed_from_u64(1);
    let mut counts = [0; 6];
    for _ in 0..SAMPLES {
        counts[pick_weighted([6.0, 3.0, 1.0, 0.0, -2.0, f32::NAN], &mut random).unwrap()] += 1;
    }
    assert!(chi_squared(&counts[..3], [0.6, 0.3, 0.1].into_iter()) < LIMIT_FOR_2_DEGREES);
    assert_eq!(counts[3..], [0, 0, 0]);
    assert_eq!(pick_weighted([0.0], &mut random), None);
}

#[test]
fn shares_add_up_to_the_total() {
    assert_eq!(share_by_weight(&[3.0, 0.0, 1.0], 8), [6, 0, 2]);
    assert_eq!(share_by_weight(&[1.0, 1.0, 1.0], 10), [3, 4, 3]);
}

#[test]
fn the_same_seed_gives_the_same_points() {
    let points = |seed| {
        let mut random = Random::seed_from_u64(seed);
        [(); 8].map(|()| Scatter::Box { extents: Vec3::ONE }.sample(&mut random))
    };
    assert_eq!(points(7), points(7));
    assert_ne!(points(7), points(8));
}
