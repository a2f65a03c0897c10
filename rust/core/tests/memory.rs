//! The saved world's text, and the grid that a streamer finds its records in.

mod support;

use glam::Vec3;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use spawn_budget_core::saves::{FileName, MOST_RECORDS, Memory, Record, WorldError, read_world, write_world};
use spawn_budget_core::streaming::BoundsGrid;
use spawn_budget_core::{Bounds, Random};

const RELEASED: &str = include_str!("../../../tests/released/saves/world_0_2.json");

#[test]
fn each_limit_and_fault_has_its_cause() {
    let with = |records: &str| {
        format!(r#"{{"format":1,"memories":[{{"key":"a","away":0,"scenes":[{{"path":""}}],"records":[{records}]}}]}}"#)
    };
    let many = |count| with(&vec![r#"{"name":"","scene":0}"#; count].join(","));
    let cause = |text: &str| read_world(text).err();
    assert_eq!(cause(&many(MOST_RECORDS + 1)), Some(WorldError::TooMany));
    assert_eq!(cause(&with(&"{},".repeat(3 * MOST_RECORDS))), Some(WorldError::TooMany));
    assert_eq!(cause(&"[".repeat(1 << 20)), Some(WorldError::TooDeep));
    assert_eq!(cause(&RELEASED[..RELEASED.len() / 2]), Some(WorldError::Truncated));
    assert_eq!(cause(r#"{"format":3.0,"places":{}}"#), Some(WorldError::Newer(3.0)));
    assert!(matches!(cause(&with(r#"{"name":"","scene":1}"#)), Some(WorldError::Damaged(_))));
    assert_eq!(cause(&format!("\u{feff}{}", RELEASED.replace('\n', "\r\n"))), None);
}

proptest! {
    #![proptest_config(support::seeded(64))]

    #[test]
    fn a_place_comes_back_to_the_last_bit(place in prop::array::uniform12(-1e9_f32..1e9), whole in -9_i8..9) {
        let record = Record { place: Some([whole.into(); 12]), ..Record::default() };
        let records = vec![Record { place: Some(place), ..Record::default() }, record];
        let memory = Memory { scenes: vec![FileName::default()], records, ..Memory::default() };
        let read = read_world(&write_world(std::slice::from_ref(&memory)).0).unwrap_or_default();
        prop_assert!(read[0].records.iter().map(|it| it.place).eq(memory.records.iter().map(|it| it.place)));
    }

    #[test]
    fn the_grid_finds_what_a_scan_finds(seed in 0_u64..1000) {
        let mut random = Random::seed_from_u64(seed);
        let mut any = || {
            let centre = Vec3::from([(); 3].map(|()| random.random_range(-2000.0..2000.0))).with_y(0.0);
            Bounds::between(centre, centre).grown(random.random_range(0.0_f32..10.0).exp2())
        };
        let mut all: Vec<_> = (0..600).map(|id| (id, any())).collect();
        let mut grid = BoundsGrid::default();
        for &(id, bounds) in &all {
            grid.insert(id, bounds);
        }
        for (id, bounds) in all.drain(..200) {
            grid.remove(id, bounds);
        }
        // The bounds of one that it holds, so that there is something to find.
        for region in [(); 10].map(|()| any()).into_iter().chain([all[0].1]) {
            let mut found = Vec::new();
            grid.for_each_touching(region, |id, _| found.push(id));
            found.sort_unstable();
            prop_assert!(all.iter().filter(|(_, it)| it.touches(&region)).map(|(id, _)| *id).eq(found));
        }
    }
}
